/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* For `why -g`: samples the stacks of the targets, and of whatever keeps them waiting. */
#pragma once

#include "runqueue.bpf.h"
#include "stacks.bpf.h"

/* A holder's stack is of interest once a target has waited this long. */
#define SAMPLED_WAIT_NS NSEC_PER_MSEC

struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__uint(max_entries, 1);
	__type(key, struct sample_key);
	__type(value, u64);
} samples SEC(".maps");

INLINE void watch_for_samples(struct ledger *ledger, const struct task_struct *p)
{
	u32 tid = p->pid;

	if (ledger)
		ledger->watched[tid % ARRAY_SIZE(ledger->watched)] = tid;
}

/* Whether the target @tid has been queued on this CPU for long, and not by a quota. */
__noinline int waits_here(u32 tid, u64 now)
{
	struct waiter *w = (struct waiter *)thread_slot(tid);
	const struct cfs_rq___why *queue;

	if (!tid || !w || !w->thread.task || w->open.part != PART_QUEUED ||
	    w->open.cpu != bpf_get_smp_processor_id() || now < w->open.ready_ns + SAMPLED_WAIT_NS)
		return false;
	queue = (const void *)w->run_queue;
	return !kernel_has_quotas() || !queue || !BPF_CORE_READ(queue, throttle_count);
}

SEC("perf_event")
int on_sample(void *ctx)
{
	struct ledger *ledger = this_ledger();
	struct sample_key key = { 0 };
	u64 now = bpf_ktime_get_ns(), one = 1, *count;
	bool is_target = tid_is_target(bpf_get_current_pid_tgid());
	int waiting = 0;

	if (!ledger || !trace_is_on() || !(u32)bpf_get_current_pid_tgid())
		return 0;
	for (u32 i = 0; i < ARRAY_SIZE(ledger->watched) && !waiting; i++)
		waiting = waits_here(ledger->watched[i], now);
	if (!is_target && !waiting)
		return 0;
	if (ledger->softirq_since_ns)
		key.role = SAMPLE_SOFTIRQ;
	else if (waiting && (!is_target || why_config.kinship != KIN_TARGETS))
		key.role = SAMPLE_HOLDER;
	else
		key.role = SAMPLE_TARGET;
	key.stack = stack_capture(ctx, key.role == SAMPLE_SOFTIRQ ? STACK_KERNEL
								  : STACK_KERNEL | STACK_USER);
	bpf_get_current_comm(key.comm, sizeof(key.comm));
	if (!bpf_map_update_elem(&samples, &key, &one, BPF_NOEXIST))
		return 0;
	count = bpf_map_lookup_elem(&samples, &key);
	if (count)
		__sync_fetch_and_add(count, 1);
	else
		lose(LOST_SAMPLE, 1);
	return 0;
}
