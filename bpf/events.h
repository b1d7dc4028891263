/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Scheduler events as their producers state them: the BPF program, and the readers of files. */
#pragma once

#include "tracer.h"

/* Recordings hold these numbers: add at the end only. */
enum event_kind {
	EVENT_SWITCH,
	EVENT_WAKING,
	EVENT_WAKEUP,
	EVENT_WAKEUP_NEW,
	EVENT_MIGRATE,
	EVENT_FORK,
	EVENT_EXEC,
	EVENT_EXIT,
	EVENT_RENAME,
	EVENT_LOST,
	NR_EVENT_KINDS,

	/* Notes tell the stream what it needs to follow the events. No consumer sees them. */
	NOTE_TASK = NR_EVENT_KINDS, /* a struct task_note follows; @state is the task's phase */
	NOTE_COUNT,	/* the task has been switched out @value times, which is not as expected */
	NOTE_CHECK,	/* the same count, taken at the end of the trace */
	NOTE_GONE,	/* it has died, in a switch that is left out */
	NOTE_THROTTLED, /* a quota caused @value microseconds of the delay that ends next */
	NOTE_SLOW,	/* a struct slow_note follows, and then a slot for each slice */
};

/* What a switch left a task in. Recordings hold these numbers too. */
enum left_state {
	LEFT_RUNNABLE,	/* R: it yielded, or was preempted on its way to user mode */
	LEFT_PREEMPTED, /* R+ */
	LEFT_SLEEPING,	/* S */
	LEFT_BLOCKED,	/* D */
	LEFT_IOWAIT,	/* D, and waiting for I/O */
	LEFT_IDLE,	/* I: a kernel thread without work */
	LEFT_STOPPED,	/* T */
	LEFT_TRACED,	/* t */
	LEFT_PARKED,	/* P */
	LEFT_DEAD,	/* X or Z: its last switch */
	NR_LEFT_STATES,
};

INLINE bool left_runnable(enum left_state state)
{
	return state <= LEFT_PREEMPTED;
}

/*
 * Tasks go by their key: the tid in the initial pid namespace, or whatever a file has for it.
 * Key 0 is the idle task. Priorities are the kernel's: 120 for nice 0, -1 for a deadline task.
 *
 *   kind           task           other                 value
 *   SWITCH         leaves         takes over            stack, or 0
 *   WAKING etc.    is woken       was on this CPU       the CPU that it is to run on
 *   MIGRATE        is moved       was on this CPU       the CPU from, << 16, and the CPU to
 *   FORK           the child      the parent            the CPU that it is to run on
 *   EXEC           calls it       its key until now
 *   EXIT, RENAME   the task
 *   LOST                                                how many events, on this CPU
 */
struct raw_event {
	u64 time_ns;
	u32 task;
	u32 other;
	u32 value;
	__s16 prio;	  /* of @task, in a switch, wakeup or migration */
	__s16 other_prio; /* in a switch */
	u16 cpu;
	u8 kind;
	u8 state;  /* a switch's enum left_state; in a waking, WOKEN_BY_INTERRUPT or 0 */
	u32 extra; /* slots of this size that follow a note */
};

#define WOKEN_BY_INTERRUPT 1

#define TASK_TRACED 1  /* a target of the trace, so that all its events are there */
#define TASK_KERNEL 2  /* a kernel thread */
#define TASK_EXITING 4 /* it has given up its numbers, so any earlier note knows better */
#define TASK_CENSUS 8  /* the note dates from before the start, and its phase overrides ours */

/* The phase, CPU and count say where to pick up a task that the stream has not been following. */
struct task_note {
	struct identity who;
	u32 flags;
	u32 switches;
	u32 cpu;
	u32 unused;
};

/* Whoever is handed a NOTE_TASK is handed the head of one of these. */
struct described {
	struct raw_event head;
	struct task_note note;
};
