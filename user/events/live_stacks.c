// SPDX-License-Identifier: BSD-2-Clause
/* Turns the stacks that the kernel takes into the stream's, with what another machine needs. */
#include "events/live.h"
#include "symbols/kernel.h"

#define NAMED_STACK_BYTES (32 << 20)

/* Returns false for a frame of the tracing itself. */
static bool name_frame(struct live *live, const struct frame *from, bool in_kernel,
		       struct stream_frame *frame, char *build_id)
{
	const struct symbol *symbol = NULL;

	*frame = (struct stream_frame){ from->address, .path = in_kernel ? NULL : "" };
	if (in_kernel) {
		symbol = symtab_find(stacks_kernel_symbols(live->stacks), from->address);
	} else if (from->binary) {
		symbol = symtab_find(binary_symbols(from->binary), from->address);
		frame->path = from->binary->path;
		frame->build_id = build_id_text(&from->binary->build_id, build_id);
	}
	if (symbol) {
		frame->symbol = symbol->name;
		frame->symbol_offset = from->address - symbol->address;
	}
	return !in_kernel || !symbol || !kernel_symbol_is_tracing(symbol->name);
}

int live_stack(struct live *live, u64 id, u32 *number)
{
	const struct stack *stack = stacks_get(live->stacks, id);
	struct stream_frame frames[2 * MAX_STACK_DEPTH];
	char build_ids[2 * MAX_STACK_DEPTH][BUILD_ID_TEXT_SIZE];
	size_t count = 0;

	*number = stack ? stack->index + 1 : 0;
	if (!stack || stack_find(live->stream, *number))
		return 0;
	/* Here they can be named again, so a long run need not keep them all. */
	if (live->stream->state->stack_bytes > NAMED_STACK_BYTES)
		stacks_table_free(live->stream);
	for (int i = 0; i < stack->nr_kernel + stack->nr_user; i++) {
		/* All that is further in than a frame of the tracing is the tracing's too. */
		if (name_frame(live, &stack->frames[i], i < stack->nr_kernel, &frames[count],
			       build_ids[count]))
			count++;
		else
			count = 0;
	}
	return stream_define_stack(live->stream, *number, frames, count);
}
