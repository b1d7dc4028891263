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
#define THREAD_LEAVING(t, task) calls_abandon_all((struct func_thread *)(t), NEAR_CALLS)

INLINE void calls_reset(struct func_thread *t)
{
	for (int side = 0; side < NR_SIDES; side++) {
		t->stacks[side].depth = 0;
		t->stacks[side].has_pages = false;
		t->stacks[side].near[0].id = 0;
	}
}

INLINE void calls_abandon_all(struct func_thread *t, u32 keep);

#include "threads.bpf.h"

const volatile struct func_config func_config = {};

/* Two addresses within an aligned block of this size are on the same kernel stack. */
#define KERNEL_STACK_SIZE 16384

struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__type(key, struct call_page_key);
	__type(value, struct call_page);
} call_pages SEC(".maps");

struct call_page blank_page;

INLINE struct call_stack *stack_of(struct func_thread *t, enum side side)
{
	return side == SIDE_USER ? &t->stacks[SIDE_USER] : &t->stacks[SIDE_KERNEL];
}

/* NULL if it has no page. */
INLINE struct call *call_at(struct func_thread *t, enum side side, u64 index)
{
	struct call_page_key key;
	struct call_page *page;

	barrier_var(index);
	if (usually(index < NEAR_CALLS))
		return &stack_of(t, side)->near[index];
	key = (struct call_page_key){ t->thread.task, side, (index - NEAR_CALLS) / PAGE_CALLS };
	page = bpf_map_lookup_elem(&call_pages, &key);
	return page ? &page->calls[(index - NEAR_CALLS) % PAGE_CALLS] : NULL;
}

INLINE struct call *calls_top(struct func_thread *t, enum side side)
{
	u32 depth = stack_of(t, side)->depth;

	return depth ? call_at(t, side, depth - 1) : NULL;
}

/* The functions from here on that are not inline are global, so that the verifier reads each once.
 */

__noinline int calls_add_page(struct func_thread *t, u32 side, u32 index)
{
	struct call_page_key key = { t ? t->thread.task : 0, side,
				     (index - NEAR_CALLS) / PAGE_CALLS };

	return !bpf_map_update_elem(&call_pages, &key, &blank_page, BPF_NOEXIST);
}

__noinline int calls_drop_pages(struct func_thread *t, u32 side)
{
	struct call_page_key key = { t ? t->thread.task : 0, side, 0 };

	KEEP_ROLLED
	for (u32 page = 0; page < MAX_CALL_DEPTH / PAGE_CALLS; page++) {
		key.page = page;
		if (bpf_map_delete_elem(&call_pages, &key))
			break;
	}
	return 0;
}

INLINE struct call *calls_push(struct func_thread *t, enum side side)
{
	struct call_stack *stack = stack_of(t, side);
	u32 index = stack->depth;
	struct call *call;

	if (rarely(index >= MAX_CALL_DEPTH))
		return NULL;
	call = call_at(t, side, index);
	if (rarely(!call)) {
		stack->has_pages = true;
		calls_add_page(t, side, index);
		call = call_at(t, side, index);
		if (!call)
			return NULL;
	}
	call->id = 0;
	barrier();
	stack->depth = index + 1;
	barrier();
	return call;
}

/* Keeps the first @keep calls. Pages stay until the outermost one is all that is left. */
INLINE void calls_cut(struct func_thread *t, enum side side, u32 keep)
{
	struct call_stack *stack = stack_of(t, side);

	if (!keep)
		stack->near[0].id = 0;
	barrier();
	stack->depth = keep;
	if (rarely(stack->has_pages) && keep <= 1) {
		stack->has_pages = false;
		calls_drop_pages(t, side);
	}
}

/* Gives up on all but the first @keep calls. */
__noinline int calls_abandon(struct func_thread *t, u32 side, u32 keep)
{
	if (!t || stack_of(t, side)->depth <= keep)
		return 0;
	lose(LOST_RETURN, stack_of(t, side)->depth - keep);
	calls_cut(t, side, keep);
	return 0;
}

/* The thread's entry is about to go. User space can account for the first @keep of its calls. */
INLINE void calls_abandon_all(struct func_thread *t, u32 keep)
{
	KEEP_ROLLED
	for (u32 side = 0; side < NR_SIDES; side++) {
		calls_abandon(t, side, keep);
		if (stack_of(t, side)->has_pages)
			calls_drop_pages(t, side);
	}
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

/* From the top of a stack down, for the latest call with an id. */
struct call_search {
	u64 id;
	u32 depth; /* up to and including the call that is looked at */
	u32 alive; /* the calls that the machine's stack has not been unwound past */
};

/* Returns whether the search is over. */
__noinline int calls_search_one(struct func_thread *t, u32 side, struct call_search *search)
{
	struct call *call =
		t && search && search->depth ? call_at(t, side, search->depth - 1) : NULL;

	if (!call || call->id == search->id)
		return true;
	if (search->alive == search->depth && call_is_within(side, call->id, search->id) &&
	    !calls_are_level(call->id, search->id))
		search->alive--;
	search->depth--;
	return false;
}

/* The verifier follows every turn of a loop, so two short ones make the long one. */
__noinline int calls_search_page(struct func_thread *t, u32 side, struct call_search *search)
{
	KEEP_ROLLED
	for (u32 i = 0; i < PAGE_CALLS; i++) {
		if (calls_search_one(t, side, search))
			return true;
	}
	return false;
}

/* Abandons the calls that @id shows to be over. Returns the depth of the one with that id, or 0. */
__noinline u32 calls_unwind(struct func_thread *t, u32 side, u64 id)
{
	u32 depth = t ? stack_of(t, side)->depth : 0;
	struct call_search search = { id, depth, depth };

	KEEP_ROLLED
	for (u32 i = 0; i < MAX_CALL_DEPTH / PAGE_CALLS; i++) {
		if (calls_search_page(t, side, &search))
			break;
	}
	calls_abandon(t, side, search.alive);
	return search.depth;
}

/* Makes the call with this id the top one. Returns whether there is such a call. */
__noinline int calls_surface(struct func_thread *t, u32 side, u64 id)
{
	u32 depth = calls_unwind(t, side, id);
	struct call *top, *call, copy;

	if (!t || !depth)
		return false;
	top = calls_top(t, side);
	call = call_at(t, side, depth - 1);
	if (!top || !call || !calls_are_level(top->id, id)) {
		calls_abandon(t, side, depth);
		return true;
	}
	/* A function and the one that it tail-called end together, in either order. */
	copy = *top;
	*top = *call;
	*call = copy;
	return true;
}
