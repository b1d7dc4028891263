/* SPDX-License-Identifier: BSD-2-Clause */
/* The live stream's own state, which its two files share. */
#pragma once

#include "events/merge.h"
#include "events/state.h"
#include "symbols/stacks.h"

struct live {
	struct tracer tracer;
	struct stream *stream;
	struct merge *merge;
	struct ring_buffer *doorbell;
	struct stacks *stacks;
	u64 expired_ns; /* when those of dead processes were last let go */
	u64 kernel_text;
	s64 clock_offset_ns; /* from our monotonic clock to the programs', erring to the past */
	bool to_terminal;
	bool finishing;
	u32 until_lag_check;

	/* The latest roll call, and how much of it has been passed on. */
	struct described *roll;
	size_t roll_size;
	size_t roll_at;
};

/* live_stacks.c: the stream's number for the stack that the kernel calls @id. */
int live_stack(struct live *live, u64 id, u32 *number);

/* live_info.c: describes this machine and this trace in stream->info. */
void live_describe(struct live *live);

struct context_config kernel_context_config(void);

#define BUILD_ID_TEXT_SIZE (2 * MAX_BUILD_ID + 1)

/* Returns @text, or NULL if there is no id. */
const char *build_id_text(const struct build_id *id, char text[BUILD_ID_TEXT_SIZE]);

/* Of the running kernel, in hex, for the caller to free; or NULL. */
char *kernel_build_id(void);
