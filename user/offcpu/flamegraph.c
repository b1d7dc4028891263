// SPDX-License-Identifier: BSD-2-Clause
/* A flame graph as one SVG file. It is complete without its script, for viewers that run none. */
#include "offcpu/flamegraph.h"

#include <unistr.h>

#define WIDTH 1200
#define MARGIN 10
#define LINE 17
#define GLYPH_WIDTH 7.3
/* Narrower frames are left out, so that the file stays fit for a browser. */
#define MIN_SHARE 1e-5

extern const char flamegraph_script[];
__asm__(".pushsection .rodata\n"
	"flamegraph_script: .incbin \"user/offcpu/flamegraph.js\"\n"
	".byte 0\n"
	".popsection");

struct graph {
	FILE *file;
	u64 total_ns;
	int floor; /* where the lowest frames stand */
};

struct box {
	const char *name;
	size_t length;
	u64 start_ns;
	u64 ns;
	int depth;
	char kind; /* its class: user, kernel, waker, preempted, or none of them */
};

/* @text is printable UTF-8. XML has no place for the two non-characters among that. */
static void put_text(FILE *file, const char *text, size_t length, size_t max_characters)
{
	for (size_t at = 0; at < length && max_characters--;) {
		ucs4_t character;

		at += u8_mbtouc(&character, (const uint8_t *)text + at, length - at);
		if (character < 0x80 && !strchr("<>&\"", character))
			fputc_unlocked(character, file);
		else
			fprintf(file, "&#%u;", (character | 1) == 0xffff ? 0xfffd : character);
	}
}

static void put_box(const struct graph *graph, const struct box *box)
{
	double scale = (double)(WIDTH - 2 * MARGIN) / (graph->total_ns ?: 1);
	double x = MARGIN + box->start_ns * scale, width = box->ns * scale;
	size_t room = width > 4 * GLYPH_WIDTH ? (width - 6) / GLYPH_WIDTH : 0;
	int y = graph->floor - (box->depth + 1) * LINE;
	AUTO_FREE char *figures =
		xasprintf(" (%s, %s)", duration(box->ns).text,
			  percentage((double)box->ns / (graph->total_ns ?: 1)).text);
	FILE *file = graph->file;
	unsigned int shade;

	HASH_VALUE(box->name, box->length, shade);
	fprintf(file,
		"<g class=\"%c\" data-start=\"%llu\" data-ns=\"%llu\" data-depth=\"%d\"><title>",
		box->kind, box->start_ns, box->ns, box->depth);
	put_text(file, box->name, box->length, SIZE_MAX);
	put_text(file, figures, strlen(figures), SIZE_MAX);
	fputs("</title>", file);
	fprintf(file, "<rect x=\"%.2f\" y=\"%d\" width=\"%.2f\" height=\"%d\" opacity=\"0.%u\"/>",
		x, y, width, LINE - 1, 65 + shade % 35);
	fprintf(file, "<text x=\"%.2f\" y=\"%d\">", x + 3, y + LINE - 5);
	put_text(file, box->name, box->length, room);
	fputs("</text></g>\n", file);
}

static bool has_name(const struct box *box, const char *name)
{
	return box->length == strlen(name) && !memcmp(box->name, name, box->length);
}

/* Sets the kind of @box, and returns the kind that all frames above it are to have, or 0. */
static char classify(struct box *box, char inherited)
{
	size_t suffix = strlen(FOLDED_KERNEL);
	bool kernel = box->length > suffix &&
		      !memcmp(box->name + box->length - suffix, FOLDED_KERNEL, suffix);

	box->length -= kernel ? suffix : 0;
	box->kind = box->depth == 1 ? 'n' : inherited ?: kernel ? 'k' : 'u';
	if (box->depth > 1 && has_name(box, FOLDED_WAKER)) {
		box->kind = 'n';
		return 'w';
	}
	if (box->depth == 2 && has_name(box, FOLDED_PREEMPTED))
		return box->kind = 'p';
	return inherited;
}

/* Draws what stands on a frame: @lines, whose paths agree up to @offset. */
static void put_tower(const struct graph *graph, const struct folded_line *lines, size_t count,
		      size_t offset, struct box box, char inherited)
{
	for (size_t first = 0, end; first < count; first = end, box.start_ns += box.ns) {
		const char *name = lines[first].path + offset;
		size_t length = strcspn(name, ";"), above = first + !name[length];

		box.name = name;
		box.length = length;
		box.ns = 0;
		for (end = first; end < count && !strncmp(lines[end].path + offset, name, length) &&
				  strchr(";", lines[end].path[offset + length]);
		     end++)
			box.ns += lines[end].ns;
		if (box.ns >= graph->total_ns * MIN_SHARE) {
			char kind = classify(&box, inherited);

			put_box(graph, &box);
			put_tower(graph, lines + above, end - above, offset + length + 1,
				  (struct box){ .start_ns = box.start_ns, .depth = box.depth + 1 },
				  kind);
		}
	}
}

/* Returns how many lines it has, and draws them if @file is not NULL. The second is the legend. */
static int put_caption(FILE *file, const char *caption)
{
	int lines = 0;

	for (size_t length; *caption; caption += length + strspn(caption + length, "\n"), lines++) {
		length = strcspn(caption, "\n");
		if (!file)
			continue;
		fprintf(file, "<text x=\"%d\" y=\"%d\"%s>", MARGIN,
			(lines + 1 + !!lines) * LINE + 4, lines ? "" : " font-weight=\"bold\"");
		put_text(file, caption, length, SIZE_MAX);
		fputs("</text>\n", file);
	}
	return lines;
}

static void put_head(FILE *file, int height)
{
	fprintf(file,
		"<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
		"<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%d\">\n"
		"<style>\n"
		"svg { background: #fff; font: 12px monospace }\n"
		"#frames g, .button { cursor: pointer }\n"
		"#frames g:hover rect { stroke: #000 }\n"
		".u rect, tspan.u { fill: #6db3f2 } .k rect, tspan.k { fill: #f2a65a }\n"
		".w rect, tspan.w { fill: #74c69d } .p rect, tspan.p { fill: #ef7f7f }\n"
		".n rect { fill: #c4c4c4 } #frames .found rect { fill: #e05ce0 }\n"
		".below { opacity: 0.5 } .hidden { display: none }\n"
		".button { fill: #0550ae; text-anchor: end }\n"
		"</style>\n"
		"<text x=\"%d\" y=\"%d\"><tspan class=\"u\">&#9632;</tspan> user "
		"<tspan class=\"k\">&#9632;</tspan> kernel <tspan class=\"w\">&#9632;</tspan> waker "
		"<tspan class=\"p\">&#9632;</tspan> preempted</text>\n"
		"<text id=\"reset\" class=\"button hidden\" x=\"%d\" y=\"%d\">Reset (Esc)</text>\n"
		"<text id=\"search\" class=\"button\" x=\"%d\" y=\"%d\">Search (/)</text>\n"
		"<text id=\"found\" x=\"%d\" y=\"%d\"/>\n"
		"<text id=\"details\" x=\"%d\" y=\"%d\"/>\n",
		WIDTH, height, MARGIN, 2 * LINE + 4, WIDTH - 110, 2 * LINE + 4, WIDTH - MARGIN,
		2 * LINE + 4, WIDTH / 3, 2 * LINE + 4, MARGIN, height - 8);
}

void flamegraph_write(FILE *file, const char *caption, const struct folded_line *lines,
		      size_t count)
{
	struct graph graph = { file };
	u64 depth = 0;

	for (size_t i = 0; i < count; i++) {
		u64 frames = 1;

		for (const char *at = lines[i].path; *at; at++)
			frames += *at == ';';
		depth = max_u64(depth, frames);
		graph.total_ns += lines[i].ns;
	}
	graph.floor = (depth + put_caption(NULL, caption) + 3) * LINE;
	put_head(file, graph.floor + LINE + MARGIN);
	put_caption(file, caption);
	fputs("<g id=\"frames\">\n", file);
	put_box(&graph, &(struct box){ "all", strlen("all"), 0, graph.total_ns, 0, 'n' });
	put_tower(&graph, lines, count, 0, (struct box){ .depth = 1 }, 0);
	fprintf(file,
		"</g>\n<script><![CDATA[\nconst WIDTH = %d, MARGIN = %d, GLYPH_WIDTH = %g;\n%s]]></script>\n"
		"</svg>\n",
		WIDTH, MARGIN, GLYPH_WIDTH, flamegraph_script);
}
