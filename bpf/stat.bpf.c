// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/*
 * Counts the scheduler's events, and shares out perf events that count on whole CPUs: what one
 * gained since the last switch belongs to the task that ran meanwhile.
 */
#include "stat.h"

#include "migrations.h"

struct stat_thread {
	struct thread thread;
	u64 migrations; /* the kernel's count, at the last switch-in */
};

int charge_current(void);

#define TALLY_TYPE struct stat_tally
#define THREAD_TYPE struct stat_thread
#define THREAD_ADOPTED(t, task) (((struct stat_thread *)(t))->migrations = task_migrations(task))
#define THREAD_CHANGING(task) ((u64)(task) == bpf_get_current_task() ? charge_current() : 0)
#define CPU_FLUSH() charge_current()
#define task_migrations(task) (((struct task_struct___migrations *)(task))->se.nr_migrations)
#include "tracer.bpf.h"

const volatile struct stat_config stat_config = {};

/* A CPU's counters, as they stood when they were last read. */
struct meter {
	u64 task; /* that has run since then, unless a switch was missed */
	u64 since_ns;
	u64 busy;
	struct reading last[MAX_SHARED_COUNTERS];
};

struct {
	__uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
	__uint(max_entries, 1);
	__type(key, u32);
	__type(value, struct meter);
} meters SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_PERF_EVENT_ARRAY);
	__type(key, u32);
	__type(value, u32);
} counters SEC(".maps");

INLINE struct meter *this_meter(void)
{
	u32 key = 0;

	return bpf_map_lookup_elem(&meters, &key);
}

/* A read fails on a CPU outside the counter's PMU. A CPU that comes back gets new counters. */
INLINE void read_counter(u32 index, u32 key, struct reading *last, struct reading *sum)
{
	struct reading now;

	if (stat_config.timed >> index & 1) {
		if (bpf_perf_event_read_value(&counters, key, (void *)&now, sizeof(now)))
			return;
		if (rarely(now.enabled_ns < last->enabled_ns))
			*last = (struct reading){ 0 };
		sum->enabled_ns += now.enabled_ns - last->enabled_ns;
		sum->running_ns += now.running_ns - last->running_ns;
		last->enabled_ns = now.enabled_ns;
		last->running_ns = now.running_ns;
	} else {
		now.value = bpf_perf_event_read(&counters, key);
		if ((s64)now.value < 0)
			return;
		if (rarely(now.value < last->value))
			last->value = 0;
	}
	sum->value += now.value - last->value;
	last->value = now.value;
}

/* Adds what the meter has gained to @head, and starts it afresh. */
static __attribute__((noinline)) void charge(struct meter *meter, struct tally *head, u64 now,
					     bool is_task)
{
	struct stat_tally *tally = (struct stat_tally *)head;
	u32 key = bpf_get_smp_processor_id();

	if (is_task && now > meter->since_ns)
		tally->figures[SCHED_CLOCK] += now - meter->since_ns;
	meter->since_ns = now;
	for (u32 i = 0; i < MAX_SHARED_COUNTERS && i < stat_config.nr_counters; i++) {
		read_counter(i, key, &meter->last[i], &tally->counters[i]);
		key += stat_config.nr_cpus;
	}
}

/* For what no target thread answers for, such as interrupts on an idle CPU. */
INLINE struct tally *ownerless_tally(const struct meter *meter)
{
	if (config.target.any || meter->since_ns < control.start_ns || trace_has_ended() ||
	    !on_target_cpu())
		return scratch_tally();
	return cpu_tally();
}

INLINE bool meter_is_for(const struct meter *meter, const struct task_struct *p)
{
	return meter->task == (u64)p && meter->since_ns >= control.start_ns;
}

/* Brings the running task's figures up to date without a switch. */
__noinline int charge_current(void)
{
	struct task_struct *p = bpf_get_current_task_btf();
	struct meter *meter = this_meter();
	struct tally *tally;
	struct thread *t;
	bool owned;

	/* Unlike a switch, this can be interrupted by itself. */
	if (!meter || meter->busy)
		return 0;
	meter->busy = true;
	barrier();
	t = thread_find(p, p->pid);
	owned = t && meter_is_for(meter, p);
	tally = owned ? thread_tally(t) : ownerless_tally(meter);
	if (tally)
		charge(meter, tally, bpf_ktime_get_ns(), owned);
	meter->task = address_of(p);
	barrier();
	meter->busy = false;
	return 0;
}

/* Returns whether the meter was charged to @t. */
INLINE bool switch_out(struct meter *meter, struct thread *t, const struct task_struct *prev,
		       bool preempt, u64 now)
{
	struct stat_tally *tally = (struct stat_tally *)thread_tally(t);
	bool owned = meter_is_for(meter, prev);
	struct spans ended;

	if (rarely(!tally))
		return true;
	ended = task_switch_out(&t->state, now, task_stays_runnable(prev, preempt),
				task_switches(prev));
	count_losses(&ended);
	tally->figures[SCHED_SWITCHES]++;
	if (t->state.phase == PHASE_PREEMPTED)
		tally->figures[SCHED_INVOLUNTARY]++;
	else
		tally->figures[SCHED_VOLUNTARY]++;
	if (usually(owned && !ended.lost))
		charge(meter, &tally->head, now, true);
	else if (!ended.lost && meter->since_ns >= control.start_ns)
		lose(LOST_SHARE, 1);
	if (rarely(prev->__state == TASK_DEAD)) {
		tally->head.flags |= TALLY_LAST;
		thread_exited(t, prev);
	}
	return owned && !ended.lost;
}

INLINE void switch_in(struct thread *t, const struct task_struct *next, u64 now)
{
	struct stat_tally *tally = (struct stat_tally *)thread_tally(t);
	struct stat_thread *own = (struct stat_thread *)t;
	struct spans ended;

	if (rarely(!tally))
		return;
	if (t->state.phase == PHASE_WOKEN || t->state.phase == PHASE_ASLEEP)
		tally->figures[SCHED_WAKEUPS]++;
	ended = task_switch_in(&t->state, now, task_switches(next));
	count_losses(&ended);
	tally->figures[SCHED_DELAY] += ended.delay.ns;
	/* Like perf, count one however often it was moved while it waited. */
	if (rarely(own->migrations != task_migrations(next))) {
		own->migrations = task_migrations(next);
		tally->figures[SCHED_MIGRATIONS]++;
	}
}

/* Global, so that the verifier reads it once. */
__noinline int charge_nobody(u64 now, bool count_switch)
{
	struct meter *meter = this_meter();
	struct tally *tally = meter ? ownerless_tally(meter) : NULL;

	if (!tally)
		return 0;
	((struct stat_tally *)tally)->figures[SCHED_SWITCHES] += count_switch;
	charge(meter, tally, now, false);
	return 0;
}

SEC("tp_btf/sched_switch")
int BPF_PROG(on_switch, bool preempt, struct task_struct *prev, struct task_struct *next)
{
	struct thread *out = thread_of(prev), *in = thread_of(next);
	struct meter *meter;
	u64 now;

	if (rarely(!in && thread_was_refused(next)))
		lose(LOST_NO_ROOM, 1);
	if (config.target.any && !out && !in)
		return 0;
	meter = this_meter();
	if (!meter)
		return 0;
	now = bpf_ktime_get_ns();
	if (!out || !switch_out(meter, out, prev, preempt, now))
		charge_nobody(now, !out);
	meter->task = (u64)next;
	if (in)
		switch_in(in, next, now);
	return 0;
}

SEC("tp_btf/sched_wakeup")
int BPF_PROG(on_wakeup, struct task_struct *p)
{
	thread_woken(p);
	return 0;
}
