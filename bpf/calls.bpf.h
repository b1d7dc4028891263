/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * Each thread's stack of calls in flight. Returns can go missing (longjmp, exceptions, a kretprobe
 * out of slots), so a return is matched by its id, never just by its turn.
 *
 * An interrupt uses the stack of the thread that it hit. It leaves the stack as it found it, so
 * a push need only take its place before it fills it in.
 */
#pragma once

#include "func.h"

#define THREAD_TYPE struct func_thread
#define THREAD_ADOPTED(t, task) calls_reset((struct func_thread *)(t))

INLINE void calls_reset(struct func_thread *t)
{
	t->stacks[SIDE_KERNEL].depth = 0;
	t->stacks[SIDE_USER].depth = 0;
}

#include "threads.bpf.h"

const volatile struct func_config func_config = {};

/* Two addresses within an aligned block of this size are on the same kernel stack. */
#define KERNEL_STACK_SIZE 16384

struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__uint(max_entries, 16384);
	__type(key, struct far_call_key);
	__type(value, struct call);
} far_calls SEC(".maps");

INLINE struct call_stack *stack_of(struct func_thread *t, enum side side)
{
	return side == SIDE_USER ? &t->stacks[SIDE_USER] : &t->stacks[SIDE_KERNEL];
}

/* NULL if there was no room for it. */
INLINE struct call *call_at(struct func_thread *t, enum side side, u64 index)
{
	struct far_call_key key;

	barrier_var(index);
	if (usually(index < NEAR_CALLS))
		return &stack_of(t, side)->near[index];
	key = (struct far_call_key){ t->thread.task, side, index };
	return bpf_map_lookup_elem(&far_calls, &key);
}

INLINE struct call *calls_top(struct func_thread *t, enum side side)
{
	u64 depth = stack_of(t, side)->depth;

	return depth ? call_at(t, side, depth - 1) : NULL;
}

INLINE struct call *calls_push(struct func_thread *t, enum side side)
{
	u64 index = stack_of(t, side)->depth;

	if (rarely(index >= NEAR_CALLS)) {
		struct far_call_key key = { t->thread.task, side, index };

		if (index >= MAX_CALL_DEPTH ||
		    bpf_map_update_elem(&far_calls, &key, blank_thread, BPF_ANY))
			return NULL;
	}
	stack_of(t, side)->depth = index + 1;
	barrier();
	return call_at(t, side, index);
}

INLINE void calls_pop(struct func_thread *t, enum side side, struct call *top)
{
	u64 index = stack_of(t, side)->depth - 1;

	if (top)
		top->id = 0;
	if (rarely(index >= NEAR_CALLS)) {
		struct far_call_key key = { t->thread.task, side, index };

		bpf_map_delete_elem(&far_calls, &key);
	}
	barrier();
	stack_of(t, side)->depth = index;
}

/* The steps of the loops below are global, so that the verifier reads each once. */

__noinline u64 call_id_at(struct func_thread *t, u32 side, u64 index)
{
	struct call *call = t ? call_at(t, side, index) : NULL;

	return call ? call->id : 0;
}

/* Whether the call @old was made at or below the place on the stack where @new is. */
INLINE bool call_is_within(enum side side, u64 old, u64 new)
{
	if (side == SIDE_KERNEL && (old ^ new) >= call_id(KERNEL_STACK_SIZE, 0))
		return false;
	return old && old <= (new | MAX_FUNCTIONS);
}

INLINE bool calls_are_level(u64 a, u64 b)
{
	return (a ^ b) <= MAX_FUNCTIONS;
}

/* Gives up on the top call, unless @keep are all that is left. Returns whether it did. */
__noinline int calls_abandon_top(struct func_thread *t, u32 side, u64 keep)
{
	if (!t || stack_of(t, side)->depth <= keep)
		return false;
	calls_pop(t, side, calls_top(t, side));
	lose(LOST_RETURN, 1);
	return true;
}

/* Likewise, if the stack has since been unwound past it, to where @id is. */
__noinline int calls_abandon_unwound(struct func_thread *t, u32 side, u64 id)
{
	u64 top = t ? call_id_at(t, side, stack_of(t, side)->depth - 1) : 0;

	return call_is_within(side, top, id) && !calls_are_level(top, id) &&
	       calls_abandon_top(t, side, 0);
}

__noinline int calls_abandon_above(struct func_thread *t, u32 side, u64 keep)
{
	for (u32 i = 0; i < MAX_CALL_DEPTH && calls_abandon_top(t, side, keep); i++)
		;
	return 0;
}

__noinline int calls_unwind(struct func_thread *t, u32 side, u64 id)
{
	for (u32 i = 0; i < MAX_CALL_DEPTH && calls_abandon_unwound(t, side, id); i++)
		;
	return 0;
}

/* How many calls there are up to and including the latest with this id, or 0. */
__noinline u64 calls_find(struct func_thread *t, u32 side, u64 id)
{
	u64 depth = t ? stack_of(t, side)->depth : 0;

	for (u32 i = 0; i < MAX_CALL_DEPTH && depth; i++, depth--) {
		if (call_id_at(t, side, depth - 1) == id)
			return depth;
	}
	return 0;
}

/* Makes the call with this id the top one. Returns whether there is such a call. */
__noinline int calls_surface(struct func_thread *t, u32 side, u64 id)
{
	struct call *top, *call, copy;
	u64 depth;

	if (!t)
		return false;
	calls_unwind(t, side, id);
	depth = calls_find(t, side, id);
	if (!depth)
		return false;
	top = calls_top(t, side);
	call = call_at(t, side, depth - 1);
	if (!top || !call || !calls_are_level(top->id, id)) {
		calls_abandon_above(t, side, depth);
		return true;
	}
	/* A function and the one that it tail-called end together, in either order. */
	copy = *top;
	*top = *call;
	*call = copy;
	return true;
}
