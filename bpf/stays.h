/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* What it takes to name who held the CPU during a delay, in the kernel or from a file. */
#pragma once

#include "events.h"

#define NR_SLICES 128
#define NR_LEVELS 7

/* Each lasts until the next begins. */
struct slices {
	u64 count;
	struct {
		u64 start_ns;
		u64 task;
	} at[NR_SLICES];
};

/*
 * Who ran on a CPU. The first level has its latest switch-ins. The others have only the tasks that
 * ran at multiples of 16 us, 131 us and so on, and each reaches back eight times as far.
 */
struct cpu_history {
	u64 last_ns;
	struct slices levels[NR_LEVELS];
};

INLINE void slices_add(struct slices *slices, u64 start_ns, u32 task)
{
	u64 at = slices->count++ % NR_SLICES;

	slices->at[at].start_ns = start_ns;
	slices->at[at].task = task;
}

INLINE void history_add(struct cpu_history *history, u64 now, u32 prev, u32 next)
{
	u64 last_ns = history->last_ns;

	history->last_ns = now;
	slices_add(&history->levels[0], now, next);
	for (u32 level = 1, shift = 14; level < NR_LEVELS && (now ^ last_ns) >> shift;
	     level++, shift += 3)
		slices_add(&history->levels[level], ((last_ns >> shift) + 1) << shift, prev);
}

/* The finest level that reaches back to @from_ns. */
INLINE u32 history_level(const struct cpu_history *history, u64 from_ns)
{
	for (u32 level = 0; level < NR_LEVELS - 1; level++) {
		const struct slices *slices = &history->levels[level];
		u64 count = slices->count;

		if (count < NR_SLICES || slices->at[count % NR_SLICES].start_ns <= from_ns)
			return level;
	}
	return NR_LEVELS - 1;
}

/*
 * Slice @age, counted back from the one that is running, which samples do not have yet. Returns
 * false if there is none so old.
 */
INLINE bool history_slice(const struct cpu_history *history, u64 level, u32 age,
			  struct raw_event *slice)
{
	const struct slices *slices = &history->levels[age && level < NR_LEVELS ? level : 0];
	u64 back = age + !(age && level), at = (slices->count - back) % NR_SLICES;

	slice->time_ns = slices->at[at].start_ns;
	slice->task = slices->at[at].task;
	return back <= slices->count && back <= NR_SLICES;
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
