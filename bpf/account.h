/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * The accounting core: the state machine that turns one task's scheduler events into spans.
 * The BPF programs and the readers of recordings run this same code.
 *
 *     switched out         woken           switched in        switched out
 *     ----|------------------|------------------|------------------|----
 *         |<--------------- wait -------------->|<------ run ----->|
 *                            |<----- delay ---->|
 */
#pragma once

#include "base.h"

enum phase {
	PHASE_RUNNING,
	PHASE_ASLEEP,
	PHASE_WOKEN,
	PHASE_PREEMPTED,
	PHASE_UNKNOWN, /* off the CPU, after events that nobody saw */
};

struct task_state {
	u64 since_ns;  /* of the last switch; 0 if it came before we looked */
	u64 ready_ns;  /* when it became runnable, in PHASE_WOKEN and PHASE_PREEMPTED */
	u64 edge_ns;   /* when its trace began: a span that starts earlier is cut */
	u64 waking_ns; /* of the last sched_waking, if that event is followed */
	u32 switches;  /* the kernel's count of its switch-outs, which exposes any that we miss */
	u32 phase;
};

enum loss {
	LOST_SWITCH,  /* slices whose switch the kernel did not deliver */
	LOST_WAKEUP,  /* slices whose wakeup it did not deliver */
	LOST_CLOCK,   /* spans that ended before they began */
	LOST_NO_ROOM, /* slices of tasks that the thread table could not hold */
	LOST_NOTICE,  /* notices that did not fit the ring buffer */
	LOST_TOOL,    /* a tool numbers its own causes from here */
	LOST_MAX = 16,
};

enum span_kind {
	SPAN_NONE,
	SPAN_WHOLE, /* a sample */
	SPAN_CUT,   /* by the start or end of the trace: time, but no sample */
};

struct span {
	u64 ns;
	enum span_kind kind;
};

/* The spans that an event ended. */
struct spans {
	struct span run;
	struct span wait;
	struct span delay;
	bool preempted; /* the delay began with a switch, not a wakeup */
	u32 lost;
	enum loss loss;
};

INLINE bool task_is_queued(const struct task_state *t)
{
	return t->phase == PHASE_WOKEN || t->phase == PHASE_PREEMPTED;
}

/* Picks up a task in mid-life. */
INLINE void task_found(struct task_state *t, u64 now, enum phase phase, u32 switches)
{
	*t = (struct task_state){ .edge_ns = now, .switches = switches, .phase = phase };
}

/* A new task is ready from birth, and its first wait is that delay. */
INLINE void task_born(struct task_state *t, u64 now)
{
	*t = (struct task_state){ .since_ns = now, .ready_ns = now, .phase = PHASE_WOKEN };
}

/* sched_waking can precede the task's own switch-out, so it changes no phase. */
INLINE void task_waking(struct task_state *t, u64 now)
{
	t->waking_ns = now;
}

/* Wakeups also fire for tasks that never left the CPU or the queue. Those start no delay. */
INLINE bool task_can_wake(const struct task_state *t)
{
	return t->phase == PHASE_ASLEEP;
}

INLINE void task_wakeup(struct task_state *t, u64 now)
{
	if (rarely(!task_can_wake(t)))
		return;
	t->ready_ns = now;
	/* User space reads open spans without a lock. */
	__asm__ volatile("" ::: "memory");
	t->phase = PHASE_WOKEN;
}

/* A sched_wakeup whose delay counts from the sched_waking before it, if that was delivered. */
INLINE void task_wakeup_from_waking(struct task_state *t)
{
	if (t->waking_ns)
		task_wakeup(t, max_u64(t->waking_ns, t->since_ns));
	t->waking_ns = 0;
}

INLINE void spans_lose(struct spans *ended, enum loss loss, u32 count)
{
	ended->loss = loss;
	ended->lost = count;
}

INLINE struct span task_span(const struct task_state *t, u64 from_ns, u64 now)
{
	if (usually(from_ns >= t->edge_ns))
		return (struct span){ now - from_ns, SPAN_WHOLE };
	return (struct span){ now - min_u64(now, t->edge_ns), SPAN_CUT };
}

/* How many times the task was switched in unseen, given the kernel's count of switch-outs. */
INLINE u32 task_missed_slices(const struct task_state *t, u32 switches)
{
	s32 missed = (s32)(switches - t->switches) - (t->phase == PHASE_RUNNING);

	return missed > 0 ? missed : 0;
}

/* Whether this switch-out ends a whole span, as nearly all do. */
INLINE bool task_switch_out_is_plain(const struct task_state *t, u64 now, u32 switches)
{
	return t->phase == PHASE_RUNNING && t->switches + 1 == switches && now >= t->since_ns &&
	       t->since_ns >= t->edge_ns;
}

INLINE bool task_switch_in_is_plain(const struct task_state *t, u64 now, u32 switches)
{
	return t->switches == switches && task_is_queued(t) && now >= t->ready_ns &&
	       t->ready_ns >= t->since_ns && t->since_ns >= t->edge_ns;
}

/* @switches includes this one. */
INLINE struct spans task_switch_out(struct task_state *t, u64 now, bool runnable, u32 switches)
{
	struct spans ended = { 0 };

	if (rarely(t->phase != PHASE_RUNNING || t->switches + 1 != switches))
		spans_lose(&ended, LOST_SWITCH, task_missed_slices(t, switches));
	else if (rarely(now < t->since_ns))
		spans_lose(&ended, LOST_CLOCK, 1);
	else
		ended.run = task_span(t, t->since_ns, now);

	t->since_ns = now;
	t->ready_ns = now;
	t->switches = switches;
	t->phase = runnable ? PHASE_PREEMPTED : PHASE_ASLEEP;
	return ended;
}

/* Every switch-in, seen or not, ends as one delay (whole or cut) or as one loss. */
INLINE struct spans task_switch_in(struct task_state *t, u64 now, u32 switches)
{
	struct spans ended = { 0 };

	if (rarely(t->switches != switches || !task_is_queued(t))) {
		if (t->switches == switches && t->phase == PHASE_ASLEEP && now >= t->since_ns) {
			ended.wait = task_span(t, t->since_ns, now);
			spans_lose(&ended, LOST_WAKEUP, 1);
		} else {
			spans_lose(&ended, t->phase == PHASE_UNKNOWN ? LOST_NO_ROOM : LOST_SWITCH,
				   task_missed_slices(t, switches) + 1);
		}
		t->switches = switches;
	} else if (rarely(now < t->ready_ns || t->ready_ns < t->since_ns)) {
		spans_lose(&ended, LOST_CLOCK, 1);
	} else if (usually(t->since_ns >= t->edge_ns)) {
		ended.wait = (struct span){ now - t->since_ns, SPAN_WHOLE };
		ended.delay = (struct span){ now - t->ready_ns, SPAN_WHOLE };
	} else {
		ended.wait = task_span(t, t->since_ns, now);
		ended.delay = task_span(t, t->ready_ns, now);
	}
	ended.preempted = t->phase == PHASE_PREEMPTED;

	t->since_ns = now;
	t->phase = PHASE_RUNNING;
	return ended;
}

INLINE struct span task_open_span(const struct task_state *t, u64 from_ns, u64 now)
{
	return (struct span){ now - min_u64(now, max_u64(from_ns, t->edge_ns)), SPAN_CUT };
}

/* The spans that are still open at @now. */
INLINE struct spans task_open_spans(const struct task_state *t, u64 now)
{
	struct spans open = { .preempted = t->phase == PHASE_PREEMPTED };

	if (t->phase == PHASE_RUNNING)
		open.run = task_open_span(t, t->since_ns, now);
	else if (t->phase != PHASE_UNKNOWN)
		open.wait = task_open_span(t, t->since_ns, now);
	if (task_is_queued(t))
		open.delay = task_open_span(t, max_u64(t->ready_ns, t->since_ns), now);
	return open;
}
