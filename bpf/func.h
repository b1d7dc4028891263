/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* What func.bpf.c and its loader exchange. */
#pragma once

#include "hist.h"
#include "tracer.h"

#define FUNCTION_BITS 16
#define MAX_FUNCTIONS ((1 << FUNCTION_BITS) - 1)
#define MAX_CALL_DEPTH 256
#define NEAR_CALLS 3  /* of a thread's stack, in its own entry */
#define PAGE_CALLS 16 /* the rest are in a hash map, in pages of this many */
#define MAX_LINEAR_BUCKETS (HIST_BUCKETS - 2) /* between the two open ends */

#define TEMPLATE_SECTION "template"

/* Stands for the function's number in the programs that the loader copies for each function. */
#define FUNCTION_PLACEHOLDER 0x66756e6366756e63ULL

/* In a uprobe's cookie, above the function's number: other functions end at this place too. */
#define COOKIE_SHARED_EXIT (1ULL << FUNCTION_BITS)

enum func_loss {
	LOST_ENTRY = LOST_TOOL,
	LOST_RETURN,
	LOST_DEPTH,
	LOST_TALLY,
	LOST_SLOW_CALL,
	LOST_STACK,
};

#define NOTICE_SLOW_CALL NOTICE_TOOL

/* Buckets of one width from @min_ns on, between one for all below and one for all above. */
struct linear_scale {
	u64 min_ns;
	u64 width_ns; /* 0 if there are none */
	u32 count;
};

INLINE u64 linear_bucket(const volatile struct linear_scale *scale, u64 ns)
{
	if (ns < scale->min_ns)
		return 0;
	return min_u64((ns - scale->min_ns) / scale->width_ns, scale->count) + 1;
}

struct func_config {
	struct linear_scale linear;
	u64 slower_ns; /* 0 if no call is reported by itself */
	u32 holds_per_cpu;
	u32 thread_hold_mask;
	bool split;
	bool by_thread;	      /* rows tell threads apart */
	bool follows_cgroups; /* a thread's cgroup matters */
	bool stacks;
	bool plain; /* none of the above options is on, and no CPUs are named */
};

/* A thread's time off the CPU so far. */
struct off_cpu {
	u64 wait_ns;
	u64 delay_ns; /* the part of it spent ready to run */
};

/*
 * A call in flight. Its id is the stack pointer above the function's number, which an entry
 * shares with its own return and with no other that is pending.
 */
struct call {
	u64 id; /* 0 while it is being filled in */
	u64 start_ns;
	struct off_cpu off_cpu;
};

INLINE u64 call_id(u64 stack_pointer, u32 function)
{
	return stack_pointer << FUNCTION_BITS | function;
}

INLINE u32 call_function(u64 id)
{
	return id & MAX_FUNCTIONS;
}

/* Kept apart, since the kernel runs a uprobe from within functions that may be probed too. */
enum side {
	SIDE_KERNEL,
	SIDE_USER,
	NR_SIDES,
};

struct call_stack {
	u32 depth;
	u32 has_pages;
	struct call near[NEAR_CALLS];
};

struct call_page {
	struct call calls[PAGE_CALLS];
};

struct call_page_key {
	u64 task;
	u32 side;
	u32 page;
};

struct func_thread {
	struct thread thread;
	struct off_cpu off_cpu;
	u64 unhooked_ns; /* when it was last seen with no kretprobe pending */
	struct call_stack stacks[NR_SIDES];
} __attribute__((aligned(64)));

/* A CPU's hold on its tally for one function. */
struct cpu_hold {
	struct tally_ref ref;
	u32 busy; /* programs that are at work on a return from that function on that CPU */
};

struct func_tally {
	struct tally head;
	u64 owner; /* the thread's ->task */
	struct moments latency;
	struct off_cpu off_cpu;
	u64 cut_count; /* of calls that began before the trace */
	u64 cut_ns;
	struct hist hist;
	struct hist linear[]; /* one, if there is such a scale */
};

struct slow_call {
	struct identity who;
	u64 ns;
	struct off_cpu off_cpu;
	u64 stack;
	u32 function;
	u32 cpu;
};
