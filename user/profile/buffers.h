/* SPDX-License-Identifier: BSD-2-Clause */
/* Reads function_graph's binary events from every CPU's buffer, and merges them in time. */
#pragma once

#include "base.h"

struct tracefs_instance;
struct buffers;

struct graph_event {
	u64 time_ns;
	u64 function; /* its address */
	u32 tid;      /* the kernel's */
	u32 cpu;
	u32 depth;
	bool is_return;

	/* Of a return. */
	s64 duration_ns;
	u32 too_deep; /* a running count of the task's calls that found its return stack full */

	/* Events were overwritten up to this time, starting no later than this event. */
	u64 blind_until_ns;
};

/* NULL after an error message. */
struct buffers *buffers_open(struct tracefs_instance *instance);
void buffers_close(struct buffers *buffers);

/* Begins a pass over the events from before @horizon_ns, which must not be in the future. */
void buffers_begin(struct buffers *buffers, u64 horizon_ns);

/* The pass's next event, or NULL at its end. */
const struct graph_event *buffers_next(struct buffers *buffers);

/* How many events the kernel has dropped since the last call. */
u64 buffers_take_overruns(struct buffers *buffers);
