/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * How `why` books every nanosecond of a thread, once. Each event books the time since the one
 * before. A report's end is a cut: user space books up to it, and the next event from it.
 */
#pragma once

#include "blame.h"
#include "events.h"

struct why_config {
	u32 nr_cpus;
	u8 kinship;
	bool stacks;
};

/*
 * A reading of a run queue's throttle clock, which runs while a quota holds the queue back. Its
 * lowest bit says that it was running.
 */
#define THROTTLE_RUNS 1

/* What has not been booked yet. */
struct unbooked {
	u64 from_ns;
	u64 ready_ns; /* if later than that, it was asleep until then */
	u64 throttle; /* when it began to wait for the CPU */
	u64 user_ns;  /* the kernel's counts, as far as they are booked */
	u64 system_ns;
	u16 cpu;
	u8 part;  /* what it is doing; PART_QUEUED stands for throttled too */
	u8 sleep; /* the part for its last sleep */
	bool memory_stall;
};

/* What the kernel said of a thread just before a cut. */
struct sighting {
	u64 at_ns;
	u64 throttle;
	u64 user_ns;
	u64 system_ns;
	struct idle_view view;
};

struct waiter {
	struct thread thread;
	struct unbooked open;
	u64 run_queue;	  /* whose throttle clock was read */
	u64 run_delay_ns; /* the kernel's count, when it fell asleep */
	struct wait wait;
	struct sighting seen[2]; /* the last, and the one before */

	/* For user space, if an event comes between a cut and its look at the thread. */
	struct unbooked at_cut;
	u64 cut_ns;
};

/* A kernel worker that waited long, whether it is a target or not. */
#define NOTICE_LATE_WORKER NOTICE_TOOL
#define LATE_WORKER_NS (20 * NSEC_PER_MSEC)

/* Whose stack a sample shows. */
enum sample_role {
	SAMPLE_HOLDER,
	SAMPLE_SOFTIRQ,
	SAMPLE_TARGET,
	NR_SAMPLE_ROLES,
};

struct sample_key {
	u64 stack;
	u64 role;
	char comm[COMM_LEN];
};

#define LOST_SAMPLE LOST_TOOL

INLINE u64 waiting_since(const struct unbooked *open)
{
	return max_u64(open->from_ns, open->ready_ns);
}

INLINE u64 throttled_between(u64 before, u64 after, u64 at_most)
{
	s64 ns = (after | THROTTLE_RUNS) - (before | THROTTLE_RUNS);

	return usually(ns <= 0) ? 0 : min_u64(ns, at_most);
}

INLINE const struct sighting *waiter_sighting(const struct waiter *w, u64 moment)
{
	return w->seen[0].at_ns <= moment ? &w->seen[0] : &w->seen[1];
}

/* The throttle clock at @moment, carried forward from its last reading. */
INLINE u64 throttle_at(const struct unbooked *open, const struct sighting *seen, u64 moment)
{
	u64 read_ns = waiting_since(open), throttle = open->throttle;

	if (seen->at_ns > read_ns) {
		read_ns = seen->at_ns;
		throttle = seen->throttle;
	}
	if ((throttle & THROTTLE_RUNS) && moment > read_ns)
		return (throttle + moment - read_ns) | THROTTLE_RUNS;
	return throttle;
}

/* Leaves the time before @cut_ns to user space. */
SHARED int waiter_cut(struct waiter *w, u64 cut_ns)
{
	const struct sighting *seen;

	if (!w)
		return 0;
	seen = waiter_sighting(w, cut_ns);
	w->at_cut = w->open;
	__asm__ volatile("" ::: "memory");
	w->cut_ns = cut_ns;
	__asm__ volatile("" ::: "memory");
	if (w->open.part == PART_QUEUED) {
		u64 throttle = throttle_at(&w->open, seen, cut_ns);

		w->wait.throttled_ns += throttled_between(w->open.throttle, throttle, NEVER);
		w->open.throttle = throttle;
	}
	w->open.user_ns = max_u64(w->open.user_ns, seen->user_ns);
	w->open.system_ns = max_u64(w->open.system_ns, seen->system_ns);
	w->open.from_ns = cut_ns;
	return 0;
}

INLINE void book_part(struct why_tally *tally, u64 part, u64 ns)
{
	__asm__ volatile("" : "+r"(part));
	if (usually(part < NR_PARTS))
		tally->sums.part_ns[part] += ns;
}

/* Books the sleep that came before a wait, up to @now at most. */
INLINE void book_sleep(struct why_tally *tally, struct unbooked *open, u64 now)
{
	u64 until = min_u64(open->ready_ns, now);

	if (until <= open->from_ns)
		return;
	book_part(tally, open->sleep, until - open->from_ns);
	if (rarely(open->memory_stall))
		tally->sums.memory_stall_ns += until - open->from_ns;
	open->from_ns = until;
}

/* Books all up to @now as @part, apart from a sleep that is known to have ended. */
INLINE void book_rest(struct why_tally *tally, struct unbooked *open, enum part part, u64 now)
{
	book_sleep(tally, open, now);
	if (usually(now > open->from_ns)) {
		book_part(tally, part, now - open->from_ns);
		open->from_ns = now;
	}
}

/*
 * Books a queued thread up to @now, when its throttle clock reads @throttle. Returns the start of
 * the time that it was queued throughout, or @now if a quota took part of it.
 */
INLINE u64 book_wait(struct why_tally *tally, struct waiter *w, struct ledger *ledger, u64 now,
		     u64 throttle)
{
	u64 from, throttled_ns;

	book_sleep(tally, &w->open, now);
	from = w->open.from_ns;
	if (rarely(now <= from))
		return now;
	throttled_ns = throttled_between(w->open.throttle, throttle, now - from);
	w->open.from_ns = now;
	blame_wait(tally, &w->wait, &w->thread.who, ledger, from, now, throttled_ns);
	return throttled_ns ? now : from;
}

INLINE void book_cpu_times(struct why_tally *tally, struct unbooked *open, u64 user_ns,
			   u64 system_ns)
{
	if (user_ns > open->user_ns) {
		tally->sums.user_ns += user_ns - open->user_ns;
		open->user_ns = user_ns;
	}
	if (system_ns > open->system_ns) {
		tally->sums.system_ns += system_ns - open->system_ns;
		open->system_ns = system_ns;
	}
}

INLINE void waiter_queue(struct waiter *w, u64 now, u32 cpu, u64 throttle)
{
	w->open.ready_ns = now;
	w->open.throttle = throttle;
	w->open.cpu = cpu;
	w->open.part = PART_QUEUED;
	w->wait.leader.ns = 0;
	w->wait.throttled_ns = 0;
}

INLINE enum part sleep_part(enum left_state state)
{
	if (state == LEFT_IOWAIT)
		return PART_IO;
	return state == LEFT_BLOCKED ? PART_BLOCKED : PART_SLEEPING;
}

INLINE void waiter_sleep(struct waiter *w, enum part part, bool memory_stall)
{
	w->open.part = part;
	w->open.sleep = part;
	w->open.memory_stall = memory_stall;
}

/* Offers the thread's wait, of @ns up to @now, as one of the worst. */
SHARED int book_long_wait(struct why_tally *tally, const struct waiter *w, u64 ns, u64 now,
			  bool open)
{
	struct long_wait *worst = tally && w ? worst_make_room(tally->worst, ns) : 0;

	if (!worst)
		return 0;
	worst->ns = ns;
	worst->end_ns = now;
	worst->throttled_ns = min_u64(w->wait.throttled_ns, ns);
	worst->holder = w->wait.leader.holder;
	if (!w->wait.leader.ns)
		worst->holder.flags = HOLDER_UNKNOWN;
	__builtin_memcpy(worst->comm, w->thread.who.comm, COMM_LEN);
	worst->tid = w->thread.who.tid;
	worst->cpu = w->open.cpu;
	worst->cut = w->open.ready_ns < w->thread.state.edge_ns;
	worst->open = open;
	return 0;
}

/* Adds the @delay that a switch-in has ended, after book_wait(). */
INLINE void book_delay(struct why_tally *tally, const struct waiter *w, struct span delay, u64 now)
{
	if (usually(delay.kind == SPAN_WHOLE)) {
		moments_add(&tally->delay, delay.ns);
		if (hist_add(&tally->hist, delay.ns))
			tally->full = true;
	}
	if (rarely(delay.ns > tally->worst[NR_WORST - 1].ns))
		book_long_wait(tally, w, delay.ns, now, false);
}
