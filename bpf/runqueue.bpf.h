/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* What `why` reads from the run queues: throttle clocks, and which other CPUs were idle. */
#pragma once

#include "runqueue.h"
#include "task.bpf.h"
#include "waiter.h"

const volatile struct why_config why_config = {};

struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(map_flags, BPF_F_MMAPABLE);
	__uint(key_size, sizeof(u32));
	__uint(value_size, sizeof(struct ledger));
} ledgers SEC(".maps");

INLINE struct ledger *ledger_of(u32 cpu)
{
	return bpf_map_lookup_elem(&ledgers, &cpu);
}

INLINE struct ledger *this_ledger(void)
{
	return ledger_of(bpf_get_smp_processor_id());
}

INLINE const struct task_struct___why *more_of(const struct task_struct *p)
{
	return (const void *)p;
}

/* Its cgroup's queue on its CPU. The verifier is slow over each use: see TASK_READ. */
INLINE const struct cfs_rq___why *queue_of(const struct task_struct *p)
{
	const void *queue = p->se.cfs_rq;

	/* Keeps the load here, and not in each branch that needs it. */
	__asm__ volatile("" : "+r"(queue));
	return queue;
}

/* The same for cold code, which must then read it with @probe. */
INLINE const struct cfs_rq___why *probed_queue_of(const struct task_struct *p)
{
	return (const void *)BPF_CORE_READ(p, se.cfs_rq);
}

INLINE u64 queue_clock(const struct task_struct *p)
{
	const struct cfs_rq___why *queue = probed_queue_of(p);

	return BPF_CORE_READ(queue, rq, clock);
}

INLINE bool kernel_has_quotas(void)
{
	return bpf_core_field_exists(((struct cfs_rq___why *)0)->throttle_count);
}

/* A queue whose type the verifier does not know takes a slower, probing read. */
#define FIELD(probe, pointer, field) ((probe) ? BPF_CORE_READ(pointer, field) : (pointer)->field)

INLINE u64 throttle_ended_ns(const struct cfs_rq___why *queue, bool probe)
{
	const struct cfs_rq___old *old = (const void *)queue;

	if (bpf_core_field_exists(queue->throttled_clock_self_time))
		return FIELD(probe, queue, throttled_clock_self_time);
	if (bpf_core_field_exists(queue->throttled_clock_pelt_time))
		return FIELD(probe, queue, throttled_clock_pelt_time);
	return FIELD(probe, old, throttled_clock_task_time);
}

/* Negative if the clock of this throttled queue has yet to start. */
INLINE s64 throttle_current_ns(const struct cfs_rq___why *queue)
{
	const struct rq___why *rq = BPF_CORE_READ(queue, rq);
	const struct cfs_rq___old *old = (const void *)queue;
	const struct rq___old *old_rq = (const void *)rq;
	u64 since, clock;

	if (bpf_core_field_exists(queue->throttled_clock_self)) {
		since = BPF_CORE_READ(queue, throttled_clock_self);
		clock = BPF_CORE_READ(rq, clock);
		if (!since)
			return -1;
	} else if (bpf_core_field_exists(queue->throttled_clock_pelt)) {
		since = BPF_CORE_READ(queue, throttled_clock_pelt);
		clock = BPF_CORE_READ(rq, clock_pelt) - BPF_CORE_READ(rq, lost_idle_time);
	} else {
		since = BPF_CORE_READ(old, throttled_clock_task);
		clock = BPF_CORE_READ(old_rq, clock_task);
	}
	return max_u64(clock, since) - since;
}

/* The reading of the queue at @address, which is throttled. */
__noinline u64 throttled_queue_clock(u64 address)
{
	const struct cfs_rq___why *queue = (const void *)address;
	u64 ended;
	s64 current;

	if (!kernel_has_quotas())
		return 0;
	ended = throttle_ended_ns(queue, true) & ~THROTTLE_RUNS;
	current = throttle_current_ns(queue);
	return current < 0 ? ended : (ended + current) | THROTTLE_RUNS;
}

INLINE u64 queue_throttle_clock(const struct cfs_rq___why *queue, bool probe)
{
	if (!kernel_has_quotas())
		return 0;
	if (rarely(FIELD(probe, queue, throttle_count)))
		return throttled_queue_clock(address_of(queue));
	return throttle_ended_ns(queue, probe) & ~THROTTLE_RUNS;
}

/* They hold back neither real-time tasks nor those of sched_ext, though both have a queue. */
INLINE bool task_obeys_quotas(const struct task_struct *p)
{
	return p->prio >= MAX_RT_PRIO && !(bpf_core_field_exists(more_of(p)->scx.flags) &&
					   (more_of(p)->scx.flags & SCX_TASK_QUEUED));
}

INLINE u64 throttle_clock(const struct task_struct *p)
{
	return usually(task_obeys_quotas(p)) ? queue_throttle_clock(queue_of(p), false) : 0;
}

/*
 * The queue that the cgroup of @p has on the CPU of @to, or NULL. A task group has an array of
 * them or, in later kernels, a per-CPU variable; those lie as far apart as the CPUs' run queues.
 */
INLINE const struct cfs_rq___why *queue_on(const struct task_struct *p, const struct ledger *to,
					   u32 cpu)
{
	const struct cfs_rq___why *own = probed_queue_of(p), *other = NULL;
	const struct task_group___why *group = BPF_CORE_READ(own, tg);

	bpf_probe_read_kernel(&other, sizeof(other), BPF_CORE_READ(group, cfs_rq) + cpu);
	if (BPF_CORE_READ(other, tg) != group)
		other = (const void *)own + (to->run_queue - (u64)BPF_CORE_READ(own, rq));
	return BPF_CORE_READ(other, tg) == group ? other : NULL;
}

INLINE u64 affinity_word(u64 mask_address, u32 cpu)
{
	u64 word = 0;

	bpf_probe_read_kernel(&word, sizeof(word), (u64 *)mask_address + cpu / 64);
	return word;
}

__noinline int view_add_cpus(struct idle_view *view, u32 own_cpu, u32 first, u64 allowed)
{
	struct ledger *own = ledger_of(own_cpu);

	if (!view || !own)
		return 0;
	for (u32 i = 0; i < 64 && i < why_config.nr_cpus; i++) {
		struct ledger *other = ledger_of(first + i);

		if (other)
			idle_view_add(view, own, other, first + i == own_cpu, allowed >> i & 1);
	}
	return 0;
}

/* A thread that the kernel binds to a CPU has no pinning that anyone could undo. */
INLINE bool task_is_bound(const struct task_struct *p)
{
	return (p->flags & PF_KTHREAD) &&
	       ((p->flags & PF_NO_SETAFFINITY) || more_of(p)->nr_cpus_allowed == 1);
}

COLD void view_take(struct idle_view *view, const struct task_struct *p, u32 cpu, u64 now)
{
	u64 mask_address = address_of(&more_of(p)->cpus_mask);

	*view = (struct idle_view){ .tick = now >> TICK_SHIFT };
	for (u32 first = 0; first < MAX_CPUS && first < why_config.nr_cpus; first += 64)
		view_add_cpus(view, cpu, first, affinity_word(mask_address, first));
	if (task_is_bound(p))
		view->forbidden = 0;
}

/* A CPU looks at the others once a tick for each affinity, however many tasks wait on it. */
COLD void blame_other_cpus(struct why_tally *tally, struct ledger *ledger,
			   const struct task_struct *p, u64 from, u64 now)
{
	u32 cpu = task_cpu(p);
	u64 affinity = affinity_word(address_of(&more_of(p)->cpus_mask), cpu) * 31 +
		       2 * more_of(p)->nr_cpus_allowed + task_is_bound(p);

	if (ledger->view.tick != now >> TICK_SHIFT || ledger->view_affinity != affinity) {
		ledger->view_affinity = affinity;
		view_take(&ledger->view, p, cpu, now);
	}
	tally->prio = p->policy == SCHED_IDLE ? IDLE_POLICY_PRIO : p->prio;
	blame_idle_cpus(tally, &ledger->view, from, now);
}

__noinline int cpu_runs_cgroup(u32 cpu, u64 cgroup)
{
	struct ledger *ledger = ledger_of(cpu);

	return ledger && ledger->running_cgroup == cgroup;
}

/* How many targets of @cgroup are on a CPU now. */
__noinline int count_running(u64 cgroup)
{
	int count = 0;

	for (u32 cpu = 0; cpu < MAX_CPUS && cpu < why_config.nr_cpus; cpu++)
		count += cpu_runs_cgroup(cpu, cgroup);
	return count;
}
