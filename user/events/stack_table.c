// SPDX-License-Identifier: BSD-2-Clause
/* The stacks that switches name by number. */
#include "events/state.h"

#define MAX_STACK_BYTES (256 << 20)

/* The stack, its frames and their strings follow, in the same allocation. */
struct known_stack {
	u32 id;
	size_t size;
	UT_hash_handle hh;
};

static size_t size_of(const char *text)
{
	return text ? strlen(text) + 1 : 0;
}

static const char *keep(char **room, const char *text)
{
	char *copy = *room;

	if (!text)
		return NULL;
	*room = stpcpy(copy, text) + 1;
	return copy;
}

static struct known_stack *find(const struct stream *stream, u32 id)
{
	struct known_stack *known;

	HASH_FIND(hh, stream->state->stacks, &id, sizeof(id), known);
	return known;
}

int stream_define_stack(struct stream *stream, u32 id, const struct stream_frame *frames,
			size_t nr_frames)
{
	struct stream_state *state = stream->state;
	struct known_stack *known = find(stream, id);
	struct stream_stack *stack;
	size_t size = sizeof(*known) + sizeof(*stack) + nr_frames * sizeof(*frames);
	char *room;

	if (known) {
		state->stack_bytes -= known->size;
		HASH_DELETE(hh, state->stacks, known);
		free(known);
	}
	for (size_t i = 0; i < nr_frames; i++)
		size += size_of(frames[i].symbol) + size_of(frames[i].path) +
			size_of(frames[i].build_id);
	if (state->stack_bytes + size > MAX_STACK_BYTES)
		return fail("%s has more than %d MB of stacks, which is more than can be held",
			    stream->info.path ?: "the trace", MAX_STACK_BYTES >> 20);
	state->stack_bytes += size;
	known = xcalloc(1, size);
	*known = (struct known_stack){ id, size };
	stack = (struct stream_stack *)(known + 1);
	stack->serial = ++state->nr_stack_serials;
	stack->nr_frames = nr_frames;
	room = (char *)&stack->frames[nr_frames];
	for (size_t i = 0; i < nr_frames; i++) {
		stack->frames[i] = frames[i];
		stack->frames[i].symbol = keep(&room, frames[i].symbol);
		stack->frames[i].path = keep(&room, frames[i].path);
		stack->frames[i].build_id = keep(&room, frames[i].build_id);
	}
	HASH_ADD(hh, state->stacks, id, sizeof(id), known);
	return 0;
}

const struct stream_stack *stack_find(const struct stream *stream, u32 id)
{
	const struct known_stack *known = find(stream, id);

	return known ? (const struct stream_stack *)(known + 1) : NULL;
}

void stacks_table_free(struct stream *stream)
{
	hash_destroy(stream->state->stacks, free);
	stream->state->stack_bytes = 0;
}
