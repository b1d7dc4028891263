/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * How events reach user space. Each CPU writes to two rings of slots that user space has mapped:
 * one lane for the hooks that run with interrupts off, and one for those that an interrupt can
 * break into. A lane thus has one writer at a time, needs no lock or copy, and is in time order.
 */
#pragma once

#include "events.h"
#include "stays.h"

enum {
	LANE_SCHEDULER,
	LANE_PROCESS,
	LANES_PER_CPU,
};

#define SLOTS_FOR(size) (((size) + sizeof(struct raw_event) - 1) / sizeof(struct raw_event))

/* No hook writes more than this at a time. */
#define LANE_BURST 256

/* How to tell that a CPU is in an interrupt: see context.bpf.h. */
struct context_config {
	s64 from_run_queue; /* to x86's preempt count; 0 if that is not known */
	u32 hard_bits;	    /* in the count, of hard interrupts and NMIs */
};

struct cpu_context {
	u64 count_address;
	u32 raiser; /* the task that last raised a softirq; 0 for an interrupt */
};

/* The first cache line has what every event writes. */
struct lane {
	u64 head;      /* slots written */
	u64 published; /* twice the head, plus one while a hook that read the clock is at work */
	u64 alarm;     /* the head at which the writer next looks at the tail */
	u64 now_ns;    /* of the hook at work */
	u32 first;     /* slot */
	u32 mask;
	u32 cpu;
	struct cpu_context context;

	u64 tail __attribute__((aligned(64))); /* slots read; only user space writes it */
	u64 rung_tail;			       /* plus one, when the doorbell was last rung */
	u64 lost;			       /* events, since the last EVENT_LOST */
	/* Targets that wait for this CPU. While any does, other tasks' switches are sent too. */
	u32 nr_waiting;
};

#define LOST_STACK LOST_TOOL

/* In a lane, a switch has the halves of its stack's id in @value and @extra. */
struct events_config {
	u64 slower_ns; /* if set, accounting is done in the kernel, and only long delays are sent */
	bool stacks;
	bool throttling;
};

struct slow_note {
	struct spans ended;
	struct stay stay;
};
