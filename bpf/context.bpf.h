/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Whether a hook runs for the current task, or for an interrupt that broke into it. */
#pragma once

#include "lanes.h"
#include "preempt.h"
#include "runqueue.h"
#include "task.bpf.h"

const volatile struct context_config context_config = {};

#ifdef __TARGET_ARCH_x86
/*
 * The count is a per-CPU variable. To name one takes CONFIG_KALLSYMS_ALL, so this goes by its
 * distance from the run queue, which is another.
 */
COLD void find_preempt_count(struct cpu_context *context)
{
	const struct task_struct *current = (void *)bpf_get_current_task();
	const struct cfs_rq___why *queue;

	if (!bpf_core_field_exists(current->se.cfs_rq))
		return;
	queue = (const void *)BPF_CORE_READ(current, se.cfs_rq);
	context->count_address = (u64)BPF_CORE_READ(queue, rq) + context_config.from_run_queue;
}

INLINE u32 preempt_count(struct cpu_context *context, const struct task_struct *current)
{
	u64 word;

	if (!context_config.from_run_queue)
		return 0;
	if (rarely(!context->count_address))
		find_preempt_count(context);
	/* The helper copies a whole word quickest, and zeroes it on failure. */
	bpf_probe_read_kernel(&word, sizeof(word), (void *)context->count_address);
	return word;
}
#else
INLINE u32 preempt_count(struct cpu_context *context, const struct task_struct *current)
{
	return ((const struct thread_info___arm64 *)&current->thread_info)->preempt.count;
}
#endif

/* A softirq is the work of whoever raised it: the receipt of a local packet is its sender's. */
INLINE void softirq_raised(struct cpu_context *context, const struct task_struct *current)
{
	u32 count = preempt_count(context, current);

	if (count & context_config.hard_bits)
		context->raiser = 0;
	else if (!(count & SOFTIRQ_OFFSET))
		context->raiser = current->pid;
}

INLINE bool in_interrupt(struct cpu_context *context, const struct task_struct *current)
{
	u32 count;

	if (!current->pid)
		return true;
	count = preempt_count(context, current);
	if (usually(!(count & (context_config.hard_bits | SOFTIRQ_OFFSET))))
		return false;
	return (count & context_config.hard_bits) || context->raiser != current->pid;
}
