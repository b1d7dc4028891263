// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Scheduling delay, wait and run time, tallied in the kernel. */
#include "latency.h"

#define TALLY_TYPE struct latency_tally
#include "tracer.bpf.h"

const volatile struct latency_config latency_config = {};

INLINE void tally_spans(struct thread *t, struct tally *tally, const struct spans *ended, u64 now)
{
	count_losses(ended);
	if (latency_add((struct latency_tally *)tally, &latency_config, ended, now, &t->who))
		thread_tally_release(t, tally);
}

INLINE void switch_out(struct thread *t, const struct task_struct *prev, bool preempt, u64 now)
{
	struct tally *tally = thread_tally(t);
	struct spans ended;

	if (rarely(!tally))
		return;
	ended = task_switch_out(&t->state, now, task_stays_runnable(prev, preempt),
				task_switches(prev));
	tally_spans(t, tally, &ended, now);
	if (rarely(prev->__state == TASK_DEAD)) {
		tally->flags |= TALLY_LAST;
		thread_exited(t, prev);
	}
}

INLINE void switch_in(struct thread *t, const struct task_struct *next, u64 now)
{
	struct tally *tally = thread_tally(t);
	struct spans ended;

	if (rarely(!tally))
		return;
	ended = task_switch_in(&t->state, now, task_switches(next));
	tally_spans(t, tally, &ended, now);
}

SEC("tp_btf/sched_switch")
int BPF_PROG(on_switch, bool preempt, struct task_struct *prev, struct task_struct *next)
{
	struct thread *t = thread_of(prev);
	u64 now = 0;

	if (t) {
		now = bpf_ktime_get_ns();
		switch_out(t, prev, preempt, now);
	}
	t = thread_of(next);
	if (t)
		switch_in(t, next, now ?: bpf_ktime_get_ns());
	else if (rarely(thread_was_refused(next)))
		lose(LOST_NO_ROOM, 1);
	return 0;
}

SEC("tp_btf/sched_wakeup")
int BPF_PROG(on_wakeup, struct task_struct *p)
{
	thread_woken(p);
	return 0;
}
