/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* What the program of `offcpu` keeps for a thread, and its tally. */
#pragma once

#include "hist.h"
#include "tracer.h"

/* Why a task is off the CPU. */
enum off_state {
	OFF_SLEEPING,
	OFF_BLOCKED,
	OFF_IO,
	OFF_IDLE,
	OFF_STOPPED,
	OFF_PREEMPTED,
	NR_OFF_STATES,
};

struct offcpu_config {
	u64 min_block_ns;
	u32 states; /* a bit for each that is wanted */
	bool wakers;
};

/* What sets one block apart from the thread's others. */
struct block_site {
	u64 stack;
	u64 waker_stack;
	union {
		char waker[COMM_LEN]; /* empty if no wakeup was seen */
		u64 waker_words[2];
	};
	u64 state;
};

struct offcpu_thread {
	struct thread thread;
	struct block_site site; /* of the block that it is in */
};

struct longest_block {
	u64 ns;
	u64 start_ns;
	u32 tid;
	bool cut;
};

struct blocks {
	struct moments whole;
	u64 cut_ns;
	struct longest_block longest;
};

/* Time off the CPU that is in no row. */
struct time_apart {
	u64 queued_ns; /* after wakeups */
	u64 preempted_ns;
	u64 filtered_ns;
};

/* A thread's blocks at one site, on one CPU. A CPU's own tally has those that found no room. */
struct offcpu_tally {
	struct tally head;
	struct block_site site;
	struct blocks blocked;
	struct blocks preempted;
	struct time_apart apart;
};

/* A stretch off the CPU, up to the wakeup if there is one. */
struct block {
	struct span span;
	u64 start_ns;
	u64 queued_ns; /* from the wakeup on */
};

/* Of the spans that a switch-in ended at @now, or that are open then. */
INLINE struct block block_of(const struct spans *spans, u64 now)
{
	u64 queued_ns = spans->preempted ? 0 : min_u64(spans->delay.ns, spans->wait.ns);

	return (struct block){ { spans->wait.ns - queued_ns, spans->wait.kind },
			       now - spans->wait.ns,
			       queued_ns };
}

INLINE bool state_is_wanted(const volatile struct offcpu_config *config, u64 state)
{
	return config->states >> state & 1;
}

INLINE bool block_is_wanted(const volatile struct offcpu_config *config, u64 state,
			    const struct block *block)
{
	return block->span.ns && block->span.ns >= config->min_block_ns &&
	       state_is_wanted(config, state);
}

INLINE void tally_block(struct offcpu_tally *tally, u64 state, const struct block *block, u32 tid)
{
	struct blocks *blocks = state == OFF_PREEMPTED ? &tally->preempted : &tally->blocked;
	bool cut = block->span.kind == SPAN_CUT;

	tally->apart.queued_ns += block->queued_ns;
	if (rarely(cut))
		blocks->cut_ns += block->span.ns;
	else
		moments_add(&blocks->whole, block->span.ns);
	if (rarely(block->span.ns > blocks->longest.ns))
		blocks->longest =
			(struct longest_block){ block->span.ns, block->start_ns, tid, cut };
}

INLINE void tally_unwanted(struct offcpu_tally *tally, u64 state, const struct block *block)
{
	tally->apart.queued_ns += block->queued_ns;
	if (state == OFF_PREEMPTED)
		tally->apart.preempted_ns += block->span.ns;
	else
		tally->apart.filtered_ns += block->span.ns;
}
