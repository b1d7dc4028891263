/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * The tally of `why`, and how a wait is divided among those who held the CPU. The work for a
 * wait is bounded, however many tasks are queued: see blame_stretch().
 */
#pragma once

#include "hist.h"
#include "ledger.h"

/* What a thread's wall time is divided into. */
enum part {
	PART_RUNNING,
	PART_QUEUED,
	PART_THROTTLED,
	PART_IO,
	PART_BLOCKED,
	PART_SLEEPING,
	PART_UNKNOWN,
	NR_PARTS,
};

/* Which holders count as a waiting thread's own. */
enum kinship {
	KIN_TARGETS,
	KIN_CGROUP,
	KIN_PROCESS,
	KIN_COMM,
};

/* All of these are sums. */
struct why_sums {
	u64 part_ns[NR_PARTS];

	/* Of the queued time. The rest was behind holders that are not known. */
	u64 behind_own_ns;
	u64 behind_neighbour_ns;
	u64 behind_idle_ns;
	u64 behind_irq_ns[NR_IRQ_KINDS];

	u64 interrupted_ns[NR_IRQ_KINDS]; /* of the running time */
	u64 memory_stall_ns;		  /* of the blocked and I/O time */
	u64 user_ns;			  /* as the kernel's tick samples them */
	u64 system_ns;

	/* Ticks spent queued behind a task, and those at which another CPU was idle, in 64ths. */
	u64 queued_ticks;
	u64 allowed_idle_ticks;
	u64 brief_idle_ticks;	  /* the same, in waits too brief to move the task for */
	u64 forbidden_idle_ticks; /* while no allowed one was */
};

struct held {
	struct holder holder;
	u64 ns;
};

struct long_wait {
	u64 ns;
	u64 end_ns;
	u64 throttled_ns;
	struct holder holder; /* for most of the rest, if any one did */
	char comm[COMM_LEN];
	u32 tid;
	u16 cpu;
	bool cut;  /* by the start of the trace */
	bool open; /* at the end of the report */
};

#define TALLY_HOLDERS 6
#define TALLY_NAMES 4
#define TALLY_CGROUPS 4
#define NR_WORST 3

/* A tally whose every holder has this much makes way for a new one, with room for more. */
#define HOLDER_WORTH_KEEPING_NS (4 * NSEC_PER_MSEC)

/* SCHED_IDLE weighs less than nice 19, whose priority is 139. */
#define IDLE_POLICY_PRIO 140

struct why_tally {
	struct tally head;
	struct why_sums sums;
	struct moments delay;
	u32 peak_running; /* threads of its cgroup, when a quota stopped it */
	u8 prio;	  /* at its last wait that spanned a tick, or 0 */
	bool full;
	struct held holders[TALLY_HOLDERS];
	struct held names[TALLY_NAMES]; /* of the holders that found no room above */
	struct {
		u64 id;
		u64 ns;
	} cgroups[TALLY_CGROUPS]; /* likewise */
	struct long_wait worst[NR_WORST];
	struct hist hist;
};

/* The wait that a thread is in. */
struct wait {
	struct held leader; /* of a weighted majority vote, and its lead */
	u64 throttled_ns;
	u64 unblamed_ns; /* of the stretch at hand */
	u8 kinship;
	u8 only; /* enum holder_filter */
};

enum holder_filter {
	ANY_HOLDER,
	SAME_CGROUP,
	OTHER_CGROUPS,
};

INLINE bool holder_is_kin(const struct holder *holder, const struct identity *who, u8 kinship)
{
	if (kinship == KIN_TARGETS)
		return holder->flags & HOLDER_TARGET;
	if (kinship == KIN_CGROUP)
		return holder->cgroup == who->cgroup;
	if (kinship == KIN_PROCESS)
		return holder->pid == who->pid;
	return holder->comm_words[0] == who->comm_words[0] &&
	       holder->comm_words[1] == who->comm_words[1];
}

SHARED int tally_add_cgroup(struct why_tally *tally, u64 id, u64 ns)
{
	for (u32 i = 0; tally && i < TALLY_CGROUPS; i++) {
		if (tally->cgroups[i].id == id || !tally->cgroups[i].ns) {
			tally->cgroups[i].id = id;
			tally->cgroups[i].ns += ns;
			break;
		}
	}
	return 0;
}

INLINE bool held_add(struct held *list, u32 count, u64 key, u64 ns)
{
#pragma unroll
	for (u32 i = 0; i < count; i++) {
		if (list[i].holder.key == key && list[i].ns) {
			list[i].ns += ns;
			return true;
		}
	}
	return false;
}

INLINE struct held *held_least(struct held *list, u32 count)
{
	struct held *least = list;

	for (u32 i = 1; i < count; i++) {
		if (list[i].ns < least->ns)
			least = &list[i];
	}
	return least;
}

/* The lightest name, be it the new one, is known only by its cgroup from here on. */
SHARED int tally_add_name(struct why_tally *tally, const struct holder *holder, u64 ns)
{
	struct held *least;

	if (!tally || !holder || held_add(tally->names, TALLY_NAMES, holder_name_key(holder), ns))
		return 0;
	least = held_least(tally->names, TALLY_NAMES);
	if (least->ns >= ns)
		return tally_add_cgroup(tally, holder->cgroup, ns);
	if (least->ns)
		tally_add_cgroup(tally, least->holder.cgroup, least->ns);
	least->holder = *holder;
	least->holder.key = holder_name_key(holder);
	least->holder.pid = 0;
	least->ns = ns;
	return 0;
}

/* The lightest process, be it the new one, is known only by its name from here on. */
SHARED int tally_add_new_holder(struct why_tally *tally, const struct holder *holder, u64 ns)
{
	struct held *least;

	if (!tally || !holder)
		return 0;
	least = held_least(tally->holders, TALLY_HOLDERS);
	if (least->ns >= HOLDER_WORTH_KEEPING_NS)
		tally->full = true;
	if (least->ns >= ns)
		return tally_add_name(tally, holder, ns);
	if (least->ns)
		tally_add_name(tally, &least->holder, least->ns);
	least->holder = *holder;
	least->ns = ns;
	return 0;
}

INLINE void wait_vote(struct wait *wait, const struct holder *holder, u64 ns)
{
	struct held *leader = &wait->leader;

	if (leader->ns && leader->holder.key == holder->key) {
		leader->ns += ns;
	} else if (leader->ns >= ns) {
		leader->ns -= ns;
	} else {
		leader->holder = *holder;
		leader->ns = ns - leader->ns;
	}
}

/* Blames @slice for @ns of the wait of @who. */
INLINE void blame_slice(struct why_tally *tally, struct wait *wait, const struct identity *who,
			const struct slice *slice, u64 ns)
{
	const struct holder *holder = &slice->holder;
	struct why_sums *sums = &tally->sums;

	if (rarely(holder->flags & HOLDER_UNKNOWN))
		return;
	wait_vote(wait, holder, ns);
	if (!held_add(tally->holders, TALLY_HOLDERS, holder->key, ns))
		tally_add_new_holder(tally, holder, ns);
	if (rarely(slice->irq_share)) {
		u64 irq_ns = ns * slice->irq_share >> IRQ_SHARE_SHIFT, kind = slice->irq_kind;

		if (kind < NR_IRQ_KINDS)
			sums->behind_irq_ns[kind] += irq_ns;
		ns -= irq_ns;
	}
	if (holder->flags & HOLDER_IDLE)
		sums->behind_idle_ns += ns;
	else if (rarely(holder->flags & HOLDER_IRQ_THREAD))
		sums->behind_irq_ns[IRQ_HARD] += ns;
	else if (holder_is_kin(holder, who, wait->kinship))
		sums->behind_own_ns += ns;
	else
		sums->behind_neighbour_ns += ns;
}

/* Likewise, within the wait's filter and what is left of its stretch. */
SHARED int blame_part(struct why_tally *tally, struct wait *wait, const struct identity *who,
		      const struct slice *slice, u64 ns)
{
	if (!tally || !wait || !who || !slice)
		return 0;
	if (rarely(wait->only != ANY_HOLDER) &&
	    ((slice->holder.flags & HOLDER_IDLE) ||
	     (slice->holder.cgroup == who->cgroup) != (wait->only == SAME_CGROUP)))
		return 0;
	ns = min_u64(ns, wait->unblamed_ns);
	wait->unblamed_ns -= ns;
	if (ns)
		blame_slice(tally, wait, who, slice, ns);
	return 0;
}

struct stretch {
	u64 from_ns;
	u64 to_ns;
};

/* Blames all of @stretch on the holder at one moment in it, picked at random. */
SHARED int blame_sample(struct why_tally *tally, struct wait *wait, const struct identity *who,
			struct ledger *ledger, const struct stretch *stretch)
{
	u64 ns, dice;

	if (!ledger || !stretch)
		return 0;
	ns = stretch->to_ns - stretch->from_ns;
	dice = stretch->to_ns * 0x9e3779b97f4a7c15 >> 48;
	return blame_part(tally, wait, who,
			  ledger_slice_at(ledger, stretch->from_ns + (ns * dice >> 16)), ns);
}

#define MAX_BLAME_STEPS 16

/*
 * A stretch of a few slices is divided exactly. One of many is divided by evenly spread samples,
 * which favour no holder; the longer it is, the more steps it is worth.
 */
SHARED int blame_stretch(struct why_tally *tally, struct wait *wait, const struct identity *who,
			 struct ledger *ledger, const struct stretch *stretch)
{
	u64 from, to, steps, stride, last;
	struct stretch part;

	if (!ledger || !stretch)
		return 0;
	from = stretch->from_ns;
	to = stretch->to_ns;
	last = ledger->nr_recent - 1;
	if (rarely(ledger_recent(ledger, last)->start_ns >= to))
		last = slices_search(ledger->recent, RECENT_SLICES, ledger->nr_recent, to - 1);
	steps = min_u64(4 + ((to - from) >> 17), MAX_BLAME_STEPS);
	if (ledger->nr_recent - last + steps < RECENT_SLICES &&
	    ledger_recent(ledger, last - steps)->end_ns <= from) {
		for (u32 i = 0; i < MAX_BLAME_STEPS; i++) {
			struct slice *slice = ledger_recent(ledger, last - i);

			if (slice->end_ns <= from)
				break;
			blame_part(tally, wait, who, slice,
				   min_u64(slice->end_ns, to) - max_u64(slice->start_ns, from));
		}
		return 0;
	}
	steps = min_u64(1 + ((to - from) >> 21), MAX_BLAME_STEPS);
	stride = (to - from + steps - 1) / steps;
	part.to_ns = from;
	for (u32 i = 0; i < MAX_BLAME_STEPS; i++) {
		part.from_ns = part.to_ns;
		if (part.from_ns >= to)
			break;
		part.to_ns = min_u64(part.from_ns + stride, to);
		blame_sample(tally, wait, who, ledger, &part);
	}
	return 0;
}

/*
 * The kernel tells how much of a wait was throttled, but not which part. It was not while a task
 * of the same cgroup ran, and it was while the CPU idled; of the rest, the end was queued.
 */
INLINE void blame_throttled(struct why_tally *tally, struct wait *wait, const struct identity *who,
			    struct ledger *ledger, const struct stretch *stretch)
{
	struct slice idle = { .holder.flags = HOLDER_IDLE };

	wait->only = SAME_CGROUP;
	blame_stretch(tally, wait, who, ledger, stretch);
	wait->only = OTHER_CGROUPS;
	blame_stretch(tally, wait, who, ledger, stretch);
	wait->only = ANY_HOLDER;
	blame_part(tally, wait, who, &idle, wait->unblamed_ns);
}

/* Adds the time from @from to @to, which @who spent waiting for the CPU of @ledger. */
INLINE void blame_wait(struct why_tally *tally, struct wait *wait, const struct identity *who,
		       struct ledger *ledger, u64 from, u64 to, u64 throttled_ns)
{
	struct slice *last = ledger_recent(ledger, ledger->nr_recent - 1);
	u64 queued_ns = to - from - throttled_ns;
	struct stretch stretch;

	tally->sums.part_ns[PART_QUEUED] += queued_ns;
	if (usually(!throttled_ns && last->start_ns <= from)) {
		blame_slice(tally, wait, who, last, queued_ns);
		return;
	}
	stretch = (struct stretch){ from, to };
	wait->unblamed_ns = queued_ns;
	if (!throttled_ns) {
		blame_stretch(tally, wait, who, ledger, &stretch);
		return;
	}
	tally->sums.part_ns[PART_THROTTLED] += throttled_ns;
	wait->throttled_ns += throttled_ns;
	blame_throttled(tally, wait, who, ledger, &stretch);
}

/* The kernel's sched_migration_cost: it holds a shorter wait to be cheaper than a move. */
#define BRIEF_WAIT_NS (500 * NSEC_PER_USEC)

/* Notes what the other CPUs did at the ticks of a wait. Its last 64 stand for a longer one. */
SHARED int blame_idle_cpus(struct why_tally *tally, const struct idle_view *view, u64 from, u64 to)
{
	u64 ticks, seen, mask, allowed;

	if (!tally || !view || view->tick <= from >> TICK_SHIFT)
		return 0;
	ticks = view->tick - (from >> TICK_SHIFT);
	seen = min_u64(ticks, IDLE_TICKS);
	mask = ~0ULL >> (IDLE_TICKS - seen) & ~view->own;
	ticks *= IDLE_TICKS;
	allowed = ticks * __builtin_popcountll(view->allowed & mask) / seen;
	tally->sums.queued_ticks += ticks * __builtin_popcountll(mask) / seen;
	if (to - from < BRIEF_WAIT_NS)
		tally->sums.brief_idle_ticks += allowed;
	else
		tally->sums.allowed_idle_ticks += allowed;
	tally->sums.forbidden_idle_ticks +=
		ticks * __builtin_popcountll(view->forbidden & ~view->allowed & mask) / seen;
	return 0;
}

/* Makes room for a wait of @ns among the @worst, longest first; NULL if it is too short. */
INLINE struct long_wait *worst_make_room(struct long_wait *worst, u64 ns)
{
	if (ns <= worst[NR_WORST - 1].ns)
		return 0;
#pragma unroll
	for (u32 at = NR_WORST - 1; at; at--) {
		if (ns <= worst[at - 1].ns)
			return &worst[at];
		worst[at] = worst[at - 1];
	}
	return worst;
}
