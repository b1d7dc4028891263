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

INLINE void switch_out(struct thread *t, struct tally *tally, bool runnable, u32 switches, u64 now)
{
	struct spans ended = task_switch_out(&t->state, now, runnable, switches);

	tally_spans(t, tally, &ended, now);
}

INLINE void switch_in(struct thread *t, struct tally *tally, u32 switches, u64 now)
{
	struct spans ended = task_switch_in(&t->state, now, switches);

	tally_spans(t, tally, &ended, now);
}

/*
 * The same two again, out of line. The inline copies run only for plain switches, so the compiler
 * strips them of all that deals with losses and cut spans.
 */
COLD void odd_switch_out(struct thread *t, struct tally *tally, const struct task_struct *prev,
			 bool preempt, u64 now)
{
	switch_out(t, tally, task_stays_runnable(prev, preempt), task_switches(prev), now);
}

COLD void odd_switch_in(struct thread *t, struct tally *tally, u32 switches, u64 now)
{
	switch_in(t, tally, switches, now);
}

INLINE void leave_cpu(struct thread *t, const struct task_struct *prev, bool preempt, u64 now)
{
	struct tally *tally = thread_tally(t);
	u32 switches;

	if (rarely(!tally))
		return;
	switches = task_switches(prev);
	if (usually(task_switch_out_is_plain(&t->state, now, switches)))
		switch_out(t, tally, task_stays_runnable(prev, preempt), switches, now);
	else
		odd_switch_out(t, tally, prev, preempt, now);
	if (rarely(prev->__state == TASK_DEAD)) {
		thread_tally_vacate(t, tally);
		thread_exited(t, prev);
	}
}

INLINE void take_cpu(struct thread *t, const struct task_struct *next, u64 now)
{
	struct tally *tally = thread_tally(t);
	u32 switches = task_switches(next);

	if (rarely(!tally))
		return;
	if (usually(task_switch_in_is_plain(&t->state, now, switches)))
		switch_in(t, tally, switches, now);
	else
		odd_switch_in(t, tally, switches, now);
}

SEC("tp_btf/sched_switch")
int BPF_PROG(on_switch, bool preempt, struct task_struct *prev, struct task_struct *next)
{
	struct thread *t = thread_of(prev);
	u64 now = 0;

	if (t) {
		now = bpf_ktime_get_ns();
		leave_cpu(t, prev, preempt, now);
	}
	t = thread_of(next);
	if (t)
		take_cpu(t, next, now ?: bpf_ktime_get_ns());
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
