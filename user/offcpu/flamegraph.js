// SPDX-License-Identifier: BSD-2-Clause
// Zoom and search for the flame graph. flamegraph.c defines WIDTH, MARGIN and GLYPH_WIDTH.
const byId = (id) => document.getElementById(id);

// In the order drawn: each frame comes before all that stands on it.
const frames = Array.from(byId("frames").children, (node) => {
	const [title, rect, label] = node.children;
	const start = Number(node.dataset.start);

	return {
		node, rect, label, start,
		end: start + Number(node.dataset.ns),
		depth: Number(node.dataset.depth),
		title: title.textContent,
		name: title.textContent.replace(/ \([^(]*\)$/, ""),
	};
});
const all = frames[0];

function zoom(to) {
	const scale = (WIDTH - 2 * MARGIN) / (to.end - to.start || 1);

	for (const frame of frames) {
		const start = Math.max(frame.start, to.start);
		const width = (Math.min(frame.end, to.end) - start) * scale;
		const x = MARGIN + (start - to.start) * scale;
		const room = width > 4 * GLYPH_WIDTH ? (width - 6) / GLYPH_WIDTH : 0;

		frame.node.classList.toggle("hidden", width <= 0);
		frame.node.classList.toggle("below", frame.depth < to.depth);
		if (width <= 0)
			continue;
		frame.rect.setAttribute("x", x);
		frame.rect.setAttribute("width", width);
		frame.label.setAttribute("x", x + 3);
		frame.label.textContent = Array.from(frame.name).slice(0, room).join("");
	}
	byId("reset").classList.toggle("hidden", to === all && !byId("found").textContent);
}

// Names are full of brackets, so text that occurs as it is goes before a regular expression.
function matcher(text) {
	const literal = (name) => name.includes(text);

	if (frames.some((frame) => literal(frame.name)))
		return literal;
	try {
		const pattern = new RegExp(text);

		return (name) => pattern.test(name);
	} catch {
		return literal;
	}
}

function search(text) {
	const matches = text ? matcher(text) : () => false;
	let ns = 0, counted = 0;

	for (const frame of frames) {
		const found = frame !== all && matches(frame.name);

		frame.node.classList.toggle("found", found);
		// A match that stands on another adds no time.
		if (found && frame.start >= counted) {
			ns += frame.end - frame.start;
			counted = frame.end;
		}
	}
	byId("found").textContent =
		text ? `${(100 * ns / (all.end || 1)).toFixed(1)}% of the time matches ${text}` : "";
	if (text)
		byId("reset").classList.remove("hidden");
}

function ask() {
	const text = prompt("Search for text, or a regular expression:");

	if (text !== null)
		search(text);
}

function reset() {
	search("");
	zoom(all);
}

for (const frame of frames) {
	frame.node.onclick = () => zoom(frame);
	frame.node.onmouseenter = () => byId("details").textContent = frame.title;
}
byId("search").onclick = ask;
byId("reset").onclick = reset;
addEventListener("keydown", (event) => {
	if (event.key === "Escape") {
		reset();
	} else if (event.key === "/" || (event.key === "f" && (event.ctrlKey || event.metaKey))) {
		event.preventDefault();
		ask();
	}
});
