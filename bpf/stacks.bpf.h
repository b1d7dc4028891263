/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * Stack capture. A stack's id is a 64-bit hash of its addresses, and each stack goes to user space
 * when it is first seen. Unlike a stack-trace map, that has no table to fill up or collide in, and
 * user space learns of a stack while its process is still there to be looked at.
 */
#pragma once

#include "stack_fields.h"
#include "stack_record.h"
#include "task.bpf.h"

#define NR_SENT_STACKS 32768
/* A program can be preempted or interrupted by another that takes a stack too. */
#define NR_STACK_BUFFERS 4

struct stack_buffer {
	u64 busy;
	struct stack_record record;
};

struct {
	__uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
	__uint(max_entries, NR_STACK_BUFFERS);
	__type(key, u32);
	__type(value, struct stack_buffer);
} stack_buffers SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_RINGBUF);
	__uint(max_entries, 1024 * 1024);
} new_stacks SEC(".maps");

/* Each id has two places here. One that is pushed out is merely sent again. */
u64 sent_stacks[NR_SENT_STACKS];

INLINE u64 stack_hash(u64 hash, u64 word)
{
	hash = (hash ^ word) * 0x9e3779b97f4a7c15ULL;
	return hash ^ hash >> 32;
}

/* User addresses mean something only within one run of one program. */
INLINE u64 stack_seed(const struct task_struct *p)
{
	return stack_hash(stack_hash(p->tgid, p->group_leader->start_time),
			  ((const struct task_struct___stacks *)p)->self_exec_id);
}

/* Returns the number of a free buffer, now ours, or NR_STACK_BUFFERS. */
__noinline u32 stack_buffer_claim(void)
{
	for (u32 i = 0; i < NR_STACK_BUFFERS; i++) {
		u32 key = i;
		struct stack_buffer *buffer = bpf_map_lookup_elem(&stack_buffers, &key);

		if (buffer && !__sync_lock_test_and_set(&buffer->busy, 1))
			return i;
	}
	return NR_STACK_BUFFERS;
}

INLINE bool stack_was_sent(u64 id)
{
	return sent_stacks[id % NR_SENT_STACKS] == id ||
	       sent_stacks[(id >> 32) % NR_SENT_STACKS] == id;
}

INLINE u64 stack_send(struct stack_record *record, u64 count, u64 id, u64 task)
{
	struct task_struct *p = (struct task_struct *)task;
	u64 *place = &sent_stacks[id % NR_SENT_STACKS];

	record->id = id;
	record->time_ns = bpf_ktime_get_ns();
	record->pid =
		config.pid_ns
			? pid_in_our_namespace((u64)BPF_CORE_READ(p, group_leader, thread_pid))
			: BPF_CORE_READ(p, tgid);
	barrier_var(count);
	if (count > ARRAY_SIZE(record->addresses) ||
	    bpf_ringbuf_output(&new_stacks, record,
			       __builtin_offsetof(struct stack_record, addresses) + count * 8, 0))
		return STACK_LOST;
	if (*place && (!sent_stacks[(id >> 32) % NR_SENT_STACKS] || (record->time_ns & 1024)))
		place = &sent_stacks[(id >> 32) % NR_SENT_STACKS];
	*place = id;
	return id;
}

/* Returns the id of the stack in a buffer, which it frees. A @task of 0 is the current one. */
__noinline u64 stack_buffer_finish(u32 index, u64 seed, u64 task)
{
	struct stack_buffer *buffer = bpf_map_lookup_elem(&stack_buffers, &index);
	u64 id = seed, count;

	if (!buffer)
		return STACK_LOST;
	count = buffer->record.nr_kernel + buffer->record.nr_user;
	for (u64 i = 0; i < ARRAY_SIZE(buffer->record.addresses); i++) {
		if (i >= *(volatile u16 *)&buffer->record.nr_kernel + buffer->record.nr_user)
			break;
		id = stack_hash(id, buffer->record.addresses[i]);
	}
	if (!count)
		id = STACK_LOST;
	else if (rarely(!stack_was_sent(id)))
		id = stack_send(&buffer->record, count, id, task ?: bpf_get_current_task());
	barrier();
	buffer->busy = 0;
	return id;
}

/* The verifier must see this bound on the very register that is used. */
INLINE u64 *stack_after(struct stack_buffer *buffer, u64 nr_kernel)
{
	barrier_var(nr_kernel);
	return buffer->record.addresses + (nr_kernel & MAX_STACK_DEPTH);
}

/* How many addresses a helper that returned @size has written. */
INLINE u32 stack_depth(long size)
{
	return size < 0 ? 0 : (u64)size / sizeof(u64);
}

INLINE u64 stack_read(void *ctx, u64 *addresses, u64 flags)
{
	return stack_depth(bpf_get_stack(ctx, addresses, MAX_STACK_DEPTH * sizeof(u64), flags));
}

INLINE u64 stack_read_user(void *ctx, u64 *addresses)
{
	return stack_read(ctx, addresses, BPF_F_USER_STACK);
}

/* Goes on from the kernel's half, which is in @buffer. */
INLINE u64 stack_complete(void *ctx, u32 index, struct stack_buffer *buffer, u64 nr_kernel,
			  bool with_user)
{
	struct task_struct *p = bpf_get_current_task_btf();
	u64 nr_user = 0;

	if (with_user && p->mm)
		nr_user = stack_read_user(ctx, stack_after(buffer, nr_kernel));
	buffer->record.nr_kernel = nr_kernel;
	buffer->record.nr_user = nr_user;
	buffer->record.frame_pointer = 0;
	return stack_buffer_finish(index, nr_user ? stack_seed(p) : 1, 0);
}

/*
 * The id of the current task's stack, or STACK_LOST, which the caller is to count. @halves is
 * STACK_KERNEL, STACK_USER or both. It works in every kind of tracing program.
 */
INLINE u64 stack_capture(void *ctx, u32 halves)
{
	u32 index = stack_buffer_claim();
	struct stack_buffer *buffer = bpf_map_lookup_elem(&stack_buffers, &index);
	u64 nr_kernel = 0;

	if (!buffer)
		return STACK_LOST;
	if (halves & STACK_KERNEL)
		nr_kernel = stack_read(ctx, buffer->record.addresses, 0);
	return stack_complete(ctx, index, buffer, nr_kernel, halves & STACK_USER);
}

/* The same for @p, which is asleep. The kernel leaves the scheduler's functions out of it. */
INLINE u64 stack_of_sleeper(struct task_struct *p)
{
	u32 index = stack_buffer_claim();
	struct stack_buffer *buffer = bpf_map_lookup_elem(&stack_buffers, &index);
	struct pt_regs___stacks *regs = (void *)bpf_task_pt_regs(p);
	u64 nr_kernel, instruction = p->mm ? regs_instruction(regs) : 0;

	if (!buffer)
		return STACK_LOST;
	nr_kernel = stack_depth(
		bpf_get_task_stack(p, buffer->record.addresses, MAX_STACK_DEPTH * sizeof(u64), 0));
	*stack_after(buffer, nr_kernel) = instruction;
	buffer->record.nr_kernel = nr_kernel;
	buffer->record.nr_user = !!instruction;
	buffer->record.frame_pointer = instruction ? regs_frame_pointer(regs) : 0;
	/* The frames that user space will add are this thread's, at this sleep. */
	return stack_buffer_finish(
		index,
		instruction ? stack_hash(stack_seed(p), (u64)p->pid << 32 | task_switches(p)) : 1,
		address_of(p));
}
