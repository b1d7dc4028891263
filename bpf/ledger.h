/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* A CPU's ledger: who held it lately, and when it was idle. Kept live, or from a recording. */
#pragma once

#include "tracer.h"

/* Verified once, whatever the number of calls. The verifier takes its pointers to be nullable. */
#ifdef __bpf__
#define SHARED __attribute__((noinline))
#else
#define SHARED static inline
#endif

/* Samples are taken at the multiples of 4.2 ms, a period that no timer shares. */
#define TICK_SHIFT 22
#define IDLE_TICKS 64
#define RECENT_SLICES 256
#define TICK_SLICES 512

/* The kernel's ten softirqs, then this. */
#define IRQ_HARD 10
#define NR_IRQ_KINDS 11

#define HOLDER_IDLE 1
#define HOLDER_TARGET 2
#define HOLDER_IRQ_THREAD 4
#define HOLDER_UNKNOWN 8
#define HOLDER_MAYBE_IDLE 16 /* for part of the slice: a recording left that out */

/* The threads of a process that have one name. */
struct holder {
	u64 key;
	u64 cgroup;
	union {
		char comm[COMM_LEN];
		u64 comm_words[2];
	};
	u32 pid;    /* 0 if it is not known which of the processes of that name */
	__s16 prio; /* the kernel's: under 100 is real-time, and 120 is nice 0 */
	u8 policy;
	u8 flags;
};

#define IRQ_SHARE_SHIFT 16

struct slice {
	u64 start_ns;
	u64 end_ns;
	struct holder holder;
	u32 irq_share; /* of the slice that went to interrupts, as a binary fraction */
	u32 irq_kind;  /* that took most of that */
};

/* Bit N stands for N ticks before @tick. */
struct idle_view {
	u64 tick;
	u64 own;       /* the task's own CPU was idle */
	u64 allowed;   /* another CPU that the task may use was idle */
	u64 forbidden; /* one that it may not use was */
};

struct ledger {
	u64 since_ns;	/* of the open slice */
	u64 idle_ticks; /* bit N: it was idle N ticks before the last one that has been closed */
	u64 running_cgroup; /* of the open slice, if a target has it */
	bool idle;	    /* likewise */
	bool offline;
	bool isolated;
	bool sent_packet; /* the task has queued one for this CPU's next softirq */
	u32 running_tid;
	u64 nr_recent;
	u64 nr_ticks;

	u64 ran_ns; /* of the targets, since the start */
	u64 queued_ns;

	u64 softirq_since_ns; /* 0 outside one */
	u64 hardirq_since_ns;
	u64 irq_total_ns; /* in the open slice */
	u64 irq_ns[NR_IRQ_KINDS];
	u32 softirq; /* the kind that runs */

	u64 run_queue;	   /* the address of the kernel's */
	u64 clock_skew_ns; /* from the run queue's clock to ours; 0 until known */
	u64 view_affinity;
	struct idle_view view; /* the last one taken, for a task of that affinity */
	u32 watched[32];       /* tids of targets that were queued here, while stacks are sampled */

	struct slice recent[RECENT_SLICES];
	struct slice ticks[TICK_SLICES]; /* those that spanned a tick, which reach further back */
};

INLINE void holder_seal(struct holder *holder)
{
	const u64 odd = 0x9e3779b97f4a7c15;

	holder->key =
		((holder->comm_words[0] * odd + holder->comm_words[1]) * odd + holder->cgroup) *
			odd +
		holder->pid;
}

/* The key that it has once its pid is forgotten. */
INLINE u64 holder_name_key(const struct holder *holder)
{
	return holder->key - holder->pid;
}

#define NAME_START(a, b, c, d) ((u8)(a) | (u8)(b) << 8 | (u8)(c) << 16 | (u32)(u8)(d) << 24)

/* For a kernel thread: ksoftirqd, ktimers, irq/N, or one that polls for packets. */
INLINE bool serves_interrupts(const char *comm)
{
	u32 start = NAME_START(comm[0], comm[1], comm[2], comm[3]);

	return start == NAME_START('k', 's', 'o', 'f') || start == NAME_START('k', 't', 'i', 'm') ||
	       start == NAME_START('i', 'r', 'q', '/') || start == NAME_START('n', 'a', 'p', 'i') ||
	       (start == NAME_START('b', 'a', 'c', 'k') && comm[8] == 'n'); /* backlog_napi */
}

INLINE struct slice *ledger_recent(struct ledger *ledger, u64 number)
{
	return &ledger->recent[number % RECENT_SLICES];
}

/* The caller fills in its holder, then calls ledger_close(). */
INLINE struct slice *ledger_open_slice(struct ledger *ledger)
{
	return ledger_recent(ledger, ledger->nr_recent);
}

/* Which of the 64 ticks up to @tick found the CPU idle. */
INLINE u64 ledger_idle_ticks(const struct ledger *ledger, u64 tick)
{
	u64 closed = ledger->since_ns >> TICK_SHIFT, open = tick - closed;

	if (tick < closed)
		return closed - tick < IDLE_TICKS ? ledger->idle_ticks >> (closed - tick) : 0;
	if (open >= IDLE_TICKS)
		return ledger->idle ? ~0ULL : 0;
	return ledger->idle_ticks << open | (ledger->idle ? (1ULL << open) - 1 : 0);
}

/* Moves the open slice's interrupt time into @slice, and if it is not NULL into @sums. */
SHARED int ledger_close_irqs(struct ledger *ledger, struct slice *slice, u64 (*sums)[NR_IRQ_KINDS])
{
	u64 most = 0, length;

	if (!ledger || !slice)
		return 0;
	/* They are such a thread's work, and do not interrupt it. */
	if (!sums || (slice->holder.flags & HOLDER_IRQ_THREAD))
		sums = &ledger->irq_ns; /* which is cleared */
	__asm__ volatile("" : "+r"(sums));
	for (u32 kind = 0; kind < NR_IRQ_KINDS; kind++) {
		u64 ns = ledger->irq_ns[kind];

		if (!ns)
			continue;
		if (ns > most) {
			most = ns;
			slice->irq_kind = kind;
		}
		(*sums)[kind] += ns;
		ledger->irq_ns[kind] = 0;
	}
	length = max_u64(slice->end_ns - slice->start_ns, ledger->irq_total_ns);
	slice->irq_share = (ledger->irq_total_ns << IRQ_SHARE_SHIFT) / (length ?: 1);
	ledger->irq_total_ns = 0;
	return 0;
}

/*
 * Threads of one process that take turns make one slice, so that a wait for them is one step. If
 * this returns true, the open slice has been ended so; if not, it is for ledger_close().
 */
INLINE bool ledger_extend(struct ledger *ledger, u32 pid, const u64 *comm_words, u8 flags, u64 now)
{
	struct slice *last = ledger_recent(ledger, ledger->nr_recent - 1);

	if (last->holder.pid != pid || !pid || last->holder.flags != flags ||
	    last->holder.comm_words[0] != comm_words[0] ||
	    last->holder.comm_words[1] != comm_words[1] || last->irq_share ||
	    ledger->irq_total_ns || (now ^ ledger->since_ns) >> TICK_SHIFT)
		return false;
	last->end_ns = ledger->since_ns = now;
	return true;
}

/*
 * Ends the open slice. The interrupts that it suffered are added to @irq_sums, which may be NULL.
 * Returns whether it spanned a tick.
 */
INLINE bool ledger_close(struct ledger *ledger, struct slice *slice, u64 now,
			 u64 (*irq_sums)[NR_IRQ_KINDS])
{
	u64 since = ledger->since_ns;
	bool ticked = (now ^ since) >> TICK_SHIFT;

	slice->start_ns = since;
	slice->end_ns = now;
	slice->irq_share = 0;
	if (rarely(ledger->irq_total_ns))
		ledger_close_irqs(ledger, slice, irq_sums);
	if (rarely(ticked)) {
		ledger->idle = slice->holder.flags & (HOLDER_IDLE | HOLDER_MAYBE_IDLE);
		ledger->idle_ticks = ledger_idle_ticks(ledger, now >> TICK_SHIFT);
		ledger->ticks[ledger->nr_ticks % TICK_SLICES] = *slice;
		ledger->nr_ticks++;
	}
	ledger->since_ns = now;
	ledger->nr_recent++;
	return ticked;
}

/*
 * The number of the first slice that ends after @moment, among the last @size - 1 of the @count
 * in @slices; or @count. Unused entries end at 0. It has no branch, to spare the verifier.
 */
INLINE u64 slices_search(const struct slice *slices, u64 size, u64 count, u64 moment)
{
	u64 before = count - size;

#pragma unroll
	for (u64 step = size / 2; step; step /= 2) {
		u64 ended = (slices[(before + step) % size].end_ns - moment - 1) >> 63;

		__asm__ volatile("" : "+r"(ended));
		before += step * ended;
	}
	return before + 1;
}

/* The slice that held @moment or, further back, a moment near it; NULL if that is forgotten too. */
INLINE struct slice *ledger_slice_at(struct ledger *ledger, u64 moment)
{
	u64 oldest_ns = ledger_recent(ledger, ledger->nr_recent + 1)->start_ns, number;

	if (rarely(moment < oldest_ns)) {
		struct slice *slice;

		number = slices_search(ledger->ticks, TICK_SLICES, ledger->nr_ticks, moment);
		slice = &ledger->ticks[number % TICK_SLICES];
		if (number != ledger->nr_ticks)
			return slice->start_ns <= moment + (1 << TICK_SHIFT) ? slice : 0;
		/* There has been no tick since. */
		moment = oldest_ns + moment % ((ledger->since_ns - oldest_ns) | 1);
	}
	number = slices_search(ledger->recent, RECENT_SLICES, ledger->nr_recent, moment);
	return number == ledger->nr_recent ? 0 : ledger_recent(ledger, number);
}

/* Adds what the CPU of @other did to the view of a task that waits on the CPU of @own. */
INLINE void idle_view_add(struct idle_view *view, const struct ledger *own,
			  const struct ledger *other, bool is_own, bool allowed)
{
	u64 idle = other->offline ? 0 : ledger_idle_ticks(other, view->tick);

	if (is_own)
		view->own = idle;
	else if (allowed)
		view->allowed |= idle;
	/* Isolated CPUs are closed to ordinary tasks by design, and not by their pinning. */
	else if (!other->isolated || own->isolated)
		view->forbidden |= idle;
}
