/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * Events name tasks by number. This remembers what user space has been told of each, and sends a
 * note ahead of an event when that is out of date. It holds for targets and other tasks alike.
 */
#pragma once

#include "lanes.bpf.h"
#include "threads.bpf.h"

#define NR_TOLD 32768

/* A cache line each, as the threads of one program run side by side. */
struct told {
	u64 task;
	u64 css_set;
	u32 switches;
	bool traced;
} __attribute__((aligned(64)));

/* Tasks that share an entry only cost more notes. */
static struct told told[NR_TOLD];

INLINE struct told *told_of(u32 tid)
{
	return &told[tid % NR_TOLD];
}

INLINE bool is_known(const struct told *entry, const struct task_struct *p)
{
	return entry->task == (u64)p && entry->css_set == (u64)p->cgroups;
}

INLINE bool is_as_told(const struct told *entry, const struct task_struct *p, u32 tid, u32 switches)
{
	if (!is_known(entry, p))
		return false;
	/* A task leaves the targets by a new name or cgroup, and is then no longer known. */
	if (config.target.any && !entry->traced)
		return !tid_is_target(tid);
	return entry->switches == switches;
}

/* A task that has just left the targets has one more event, whose note says so. */
INLINE bool task_was_traced(const struct task_struct *p)
{
	const struct told *entry = told_of(p->pid);

	return entry->traced && entry->task == (u64)p;
}

INLINE void describe(struct described *out, const struct task_struct *p, const char *comm)
{
	u32 tid = p->pid;

	out->head.kind = NOTE_TASK;
	out->head.extra = SLOTS_FOR(sizeof(out->note));
	out->head.task = tid;
	out->head.prio = p->prio;
	out->head.state = task_phase(p);
	task_identify(p, comm, &out->note.who);
	out->note.switches = task_switches(p);
	out->note.cpu = task_cpu(p);
	out->note.flags = (!config.target.any || tid_is_target(tid) ? TASK_TRACED : 0) |
			  (p->flags & PF_KTHREAD ? TASK_KERNEL : 0) |
			  (p->flags & PF_EXITING ? TASK_EXITING : 0) |
			  (trace_has_started() ? 0 : TASK_CENSUS);
}

/* @leaving: this is its switch out, which the kernel has counted already. */
COLD void tell(struct lane *lane, const struct task_struct *p, const char *comm, bool leaving)
{
	struct described out = { .head = { .time_ns = lane->now_ns, .cpu = lane->cpu } };
	struct told *entry = told_of(p->pid);

	describe(&out, p, comm);
	out.note.switches -= leaving;
	lane_copy(lane, &out, SLOTS_FOR(sizeof(out)));
	/* Only a switch reads the count under the run queue's lock, so leave it to the next. */
	if (entry->task != (u64)p)
		entry->switches = out.note.switches ? ~0U : 0;
	entry->traced = out.note.flags & TASK_TRACED;
	entry->css_set = (u64)p->cgroups;
	entry->task = (u64)p;
}

INLINE struct told *introduce(struct lane *lane, const struct task_struct *p, u32 tid, bool leaving)
{
	struct told *entry = told_of(tid);

	if (rarely(!is_known(entry, p) ||
		   (config.target.any && entry->traced != tid_is_target(tid))))
		tell(lane, p, p->comm, leaving);
	return entry;
}

/* The kernel's count exposes every switch that user space misses, for whatever reason. */
INLINE void introduce_at_switch(struct lane *lane, const struct task_struct *p, u32 tid,
				bool leaving)
{
	struct told *entry;
	u32 switches;

	if (!tid)
		return;
	entry = introduce(lane, p, tid, leaving);
	if (config.target.any && !entry->traced)
		return;
	switches = task_switches(p);
	if (rarely(entry->switches != switches - leaving))
		lane_note(lane, NOTE_COUNT, tid, switches - leaving);
	entry->switches = switches;
}

/* For a change that the next event must make up for, if its own note is lost. */
INLINE void forget(const struct task_struct *p)
{
	told_of(p->pid)->css_set = 0;
}
