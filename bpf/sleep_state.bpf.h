/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* The kind of sleep that a task is in. Every tool takes it from here, so that they agree. */
#pragma once

#include "events.h"
#include "states.h"
#include "task.bpf.h"

/* PREEMPT_RT, for a spinlock; and since 6.1, the freezer. The kernel shows both as D. */
#define TASK_RTLOCK_WAIT 0x1000
#define TASK_FROZEN 0x8000

COLD enum left_state deeper_sleep_state(const struct task_struct *p)
{
	u32 state = p->__state;

	/* Idle kernel threads sleep uninterruptibly too. */
	if (state & TASK_NOLOAD)
		return LEFT_IDLE;
	if (state & TASK_DEAD)
		return LEFT_DEAD;
	if (state & TASK_PARKED_BIT)
		return LEFT_PARKED;
	if (state & (TASK_STOPPED_BIT | TASK_TRACED_BIT))
		return state & TASK_TRACED_BIT ? LEFT_TRACED : LEFT_STOPPED;
	/* A wakeup that is under way has overwritten the state. */
	if (!(state & (TASK_UNINTERRUPTIBLE | TASK_RTLOCK_WAIT | TASK_FROZEN)))
		return LEFT_SLEEPING;
	return BPF_CORE_READ_BITFIELD_PROBED((struct task_struct___states *)p, in_iowait)
		       ? LEFT_IOWAIT
		       : LEFT_BLOCKED;
}

/* Of a task that is not runnable. */
INLINE enum left_state sleep_state(const struct task_struct *p)
{
	return usually(p->__state & TASK_INTERRUPTIBLE) ? LEFT_SLEEPING : deeper_sleep_state(p);
}
