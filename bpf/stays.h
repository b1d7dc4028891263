/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* What it takes to name who held the CPU during a delay, in the kernel or from a file. */
#pragma once

#include "account.h"

#define NR_SLICES 128

/* A CPU's latest switch-ins. */
struct cpu_history {
	u64 count;
	struct {
		u64 start_ns;
		u64 task;
	} slices[NR_SLICES];
};

INLINE void history_add(struct cpu_history *history, u64 now, u32 task)
{
	u64 at = history->count++ % NR_SLICES;

	history->slices[at].start_ns = now;
	history->slices[at].task = task;
}

/* The part of a delay that was spent on one CPU's queue. */
struct stay {
	u64 from_ns;
	u64 to_ns;
	u64 cpu;
};

struct stays {
	struct stay longest;
	u64 moved_ns;
};

/* A queued task leaves the queue of @cpu, to run or for another queue. */
INLINE void stay_ends(struct stays *stays, const struct task_state *t, u32 cpu, u64 now)
{
	u64 ready_ns = max_u64(t->ready_ns, t->edge_ns);
	u64 from_ns = min_u64(now, max_u64(ready_ns, stays->moved_ns));

	if (stays->longest.from_ns < ready_ns ||
	    now - from_ns > stays->longest.to_ns - stays->longest.from_ns)
		stays->longest = (struct stay){ from_ns, now, cpu };
	stays->moved_ns = now;
}
