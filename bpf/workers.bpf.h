/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* For `why`: tells of kernel workers and interrupt threads that waited long for a CPU. */
#pragma once

#include "runqueue.bpf.h"
#include "tracer.bpf.h"

/*
 * Workers need no entry in the table of threads: the kernel notes when each was queued. But since
 * 6.12 it takes that note when it moves one that is asleep, so these bound the wait too.
 */
u64 unbound_worker_woken_ns[1024];

INLINE u64 *worker_woken_ns(const struct task_struct *p)
{
	return &unbound_worker_woken_ns[(u32)p->pid % ARRAY_SIZE(unbound_worker_woken_ns)];
}

INLINE bool is_unbound_worker(const struct task_struct *p)
{
	return rarely(p->flags & PF_WQ_WORKER) && more_of(p)->nr_cpus_allowed > 1;
}

COLD void check_worker(const struct task_struct *p, u64 now, u64 clock, bool open)
{
	struct long_wait *wait;
	struct notice *notice;
	u64 queued, delay;

	if (!bpf_core_field_exists(more_of(p)->sched_info))
		return;
	queued = more_of(p)->sched_info.last_queued;
	delay = clock - queued;
	if (!queued || (s64)delay < (s64)LATE_WORKER_NS || !trace_is_on())
		return;
	if (is_unbound_worker(p))
		delay = min_u64(delay, now - min_u64(now, *worker_woken_ns(p)));
	if (delay < LATE_WORKER_NS || (!(p->flags & PF_WQ_WORKER) && !serves_interrupts(p->comm)))
		return;
	notice = notice_new(NOTICE_LATE_WORKER, sizeof(*wait));
	if (!notice)
		return;
	wait = (struct long_wait *)(notice + 1);
	*wait = (struct long_wait){
		.ns = delay, .end_ns = now, .tid = task_tid(p), .cpu = task_cpu(p), .open = open
	};
	bpf_probe_read_kernel_str(wait->comm, sizeof(wait->comm), p->comm);
	bpf_ringbuf_submit(notice, 0);
}
