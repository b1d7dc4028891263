/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * The table of target threads. A thread lives in the array slot that the low bits of its tid
 * name, or, if another has that slot, in a hash map that grows on demand. Task storage would be
 * simpler, but it costs twice as much and fails in bursts of wakeups.
 *
 * A program that keeps more for each thread defines, before it includes this:
 *   THREAD_TYPE              its own type, which starts with a struct thread
 *   THREAD_ADOPTED(t, task)  sets up the rest of that type; the slot may be dirty
 *   THREAD_UPDATED(t, task)  follows a change of its name, cgroup or tid
 *   THREAD_LEAVING(t, task)  it lives on, but is no longer a target
 *   THREAD_CHANGING(task)    runs before a task joins or leaves the targets, or is renamed or moved
 */
#pragma once

#include "targets.bpf.h"

#ifndef THREAD_TYPE
#define THREAD_TYPE struct thread
#endif
#ifndef THREAD_CHANGING
#define THREAD_CHANGING(task) ((void)0)
#endif
#ifndef THREAD_ADOPTED
#define THREAD_ADOPTED(t, task)
#endif
#ifndef THREAD_UPDATED
#define THREAD_UPDATED(t, task)
#endif
#ifndef THREAD_LEAVING
#define THREAD_LEAVING(t, task)
#endif

struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(map_flags, BPF_F_MMAPABLE);
	__uint(key_size, sizeof(u32));
	__uint(value_size, sizeof(THREAD_TYPE));
} threads SEC(".maps");

/* Keyed by the task_struct's address. */
struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__uint(key_size, sizeof(u64));
	__uint(value_size, sizeof(THREAD_TYPE));
} extra_threads SEC(".maps");

u64 blank_thread[sizeof(THREAD_TYPE) / sizeof(u64)];

INLINE struct thread *thread_slot(u32 tid)
{
	u32 key = tid & config.thread_mask;

	return bpf_map_lookup_elem(&threads, &key);
}

INLINE struct thread *thread_find_extra(const struct task_struct *p)
{
	struct thread *t;
	u64 key = (u64)p;

	if (!control.nr_extra_threads)
		return NULL;
	t = bpf_map_lookup_elem(&extra_threads, &key);
	return t && t->task == (u64)p ? t : NULL;
}

/* The entry that @p got while its tid was @tid, if any. */
INLINE struct thread *thread_find(const struct task_struct *p, u32 tid)
{
	struct thread *t = thread_slot(tid);

	return t && t->task == (u64)p ? t : thread_find_extra(p);
}

INLINE void thread_free(struct thread *t)
{
	u64 key = t->task;
	bool extra = t->flags & THREAD_EXTRA;

	barrier();
	t->task = 0;
	if (rarely(extra) && !bpf_map_delete_elem(&extra_threads, &key))
		__sync_fetch_and_add(&control.nr_extra_threads, -1);
}

/* Returns an entry that others leave alone until its ->task is set to @p. */
INLINE struct thread *thread_alloc(const struct task_struct *p)
{
	struct thread *t = thread_slot(p->pid);
	u64 address = (u64)p, claimed = (u64)((const char *)p + 1), owner;

	if (!t)
		return NULL;
	owner = __sync_val_compare_and_swap(&t->task, 0, claimed);
	__asm__ volatile("" : "+r"(owner));
	if (usually(!owner)) {
		t->flags = 0;
		return t;
	}
	/* Another CPU is adopting the same task. */
	if (owner == (u64)p || owner == claimed)
		return NULL;
	if (bpf_map_update_elem(&extra_threads, &address, blank_thread, BPF_NOEXIST))
		return NULL;
	__sync_fetch_and_add(&control.nr_extra_threads, 1);
	t = bpf_map_lookup_elem(&extra_threads, &address);
	if (t)
		t->flags = THREAD_EXTRA;
	return t;
}

/* Completes an entry from thread_alloc() that has its identity and state. */
INLINE void thread_publish(struct thread *t, const struct task_struct *p, u64 css_set)
{
	t->css_set = css_set;
	t->tally.seq = 0;
	t->confirmed_stamp = 0;
	t->kernel_tid = p->pid;
	t->cpu = task_cpu(p);
	THREAD_ADOPTED(t, p);
	barrier();
	t->task = (u64)p;
}

/* @refused: it was a target before now, but found no room. */
INLINE struct thread *thread_adopt(const struct task_struct *p, const struct identity *who,
				   u64 css_set, bool refused)
{
	struct thread *t = thread_alloc(p);
	enum phase phase = task_phase(p);

	if (!t)
		return NULL;
	if (refused && phase != PHASE_RUNNING && trace_has_started())
		phase = PHASE_UNKNOWN;
	task_found(&t->state, bpf_ktime_get_ns(), phase, task_switches(p));
	t->who = *who;
	thread_publish(t, p, css_set);
	return t;
}

/* Hands user space a copy of an entry that is about to go. */
INLINE void thread_send(struct thread *t, const struct task_struct *p, enum notice_kind kind)
{
	struct notice *notice = trace_is_on() ? notice_new(kind, sizeof(THREAD_TYPE)) : NULL;

	if (notice) {
		t->cpu = task_cpu(p);
		bpf_probe_read_kernel(notice + 1, sizeof(THREAD_TYPE), t);
		bpf_ringbuf_submit(notice, 0);
	}
}

/* The thread lives on outside the targets. User space accounts for the spans that this cuts. */
INLINE void thread_leave(struct thread *t, const struct task_struct *p)
{
	thread_send(t, p, NOTICE_THREAD_LEFT);
	THREAD_LEAVING(t, p);
	thread_free(t);
}

INLINE void thread_update(struct thread *t, const struct task_struct *p, const struct identity *who,
			  u64 css_set)
{
	t->css_set = css_set;
	/* An exiting task has given up its numbers. */
	if (p->flags & PF_EXITING)
		return;
	if (t->who.comm_words[0] == who->comm_words[0] && t->who.cgroup == who->cgroup &&
	    t->who.comm_words[1] == who->comm_words[1] && t->who.born_ns == who->born_ns)
		return;
	t->who = *who;
	t->kernel_tid = p->pid;
	barrier();
	/* What it has tallied so far stays under its old identity. */
	t->tally.seq = 0;
	THREAD_UPDATED(t, p);
}

/* Decides afresh whether @p is a target, and returns its entry if so. @comm: any new name. */
COLD struct thread *thread_review(const struct task_struct *p, const char *comm)
{
	u32 tid = p->pid;
	struct thread *t = thread_find(p, tid);
	struct identity who;
	bool is_target, was_target;
	u64 css_set;

	if (trace_has_ended() || !tid)
		return t;
	css_set = task_identify(p, comm, &who);
	is_target = (p->flags & PF_EXITING) ? t || tid_is_target(tid) : task_is_target(p, &who);
	if (t || is_target)
		THREAD_CHANGING(p);
	was_target = tid_bit_assign(target_word(tid), tid, is_target);
	if (!t)
		return is_target ? thread_adopt(p, &who, css_set, was_target) : NULL;
	if (!is_target) {
		thread_leave(t, p);
		return NULL;
	}
	thread_update(t, p, &who, css_set);
	return t;
}

INLINE bool thread_is_current(const struct thread *t, const struct task_struct *p, u64 css_set)
{
	return t && t->task == (u64)p && t->css_set == css_set;
}

/* The cheap test that most events of tasks outside the targets end at. */
INLINE bool task_may_be_target(const struct task_struct *p, u32 tid)
{
	return !config.target.any || tid_is_target(tid) || (tid && task_may_have_moved_in(p, tid));
}

COLD struct thread *thread_elsewhere(const struct task_struct *p, u64 css_set)
{
	struct thread *t = thread_find_extra(p);

	return thread_is_current(t, p, css_set) ? t : thread_review(p, NULL);
}

/* The entry of @p, or NULL if it is no target or found no room (see thread_was_refused()). */
INLINE struct thread *thread_of(const struct task_struct *p)
{
	u32 tid = p->pid;
	struct thread *t;
	u64 css_set;

	if (!task_may_be_target(p, tid))
		return NULL;
	css_set = (u64)p->cgroups;
	/* Keeps the load here, where the verifier meets it once: see css_set_cpu_cgroup(). */
	__asm__ volatile("" : "+r"(css_set));
	t = thread_slot(tid);
	if (usually(thread_is_current(t, p, css_set)))
		return t;
	return tid ? thread_elsewhere(p, css_set) : NULL;
}

/* As thread_of(), but it leaves adopting and reviewing to others, and so is quick to verify. */
INLINE struct thread *thread_known(const struct task_struct *p)
{
	u32 tid = p->pid;

	return !config.target.any || tid_is_target(tid) ? thread_find(p, tid) : NULL;
}

/*
 * Adopts a newborn task if its parent, which is current, has all the answers; else returns NULL.
 * One that was cloned into another cgroup is set right by its first thread_of().
 */
INLINE struct thread *thread_inherit(const struct task_struct *p)
{
	const struct task_struct *current = bpf_get_current_task_btf();
	const struct thread *parent = thread_find(current, current->pid);
	u32 tid = p->pid;
	bool is_sibling = tid != p->tgid;
	struct thread *t;

	if (rarely(!parent || (is_sibling && p->tgid != current->tgid) || trace_has_ended()))
		return NULL;
	if (config.target.any &&
	    (config.target.tids || config.target.nr_comms ||
	     (!is_sibling && (config.target.pids || config.target.nr_cgroups))))
		return NULL;
	/* A census may have come first. */
	t = thread_find_extra(p) ? NULL : thread_alloc(p);
	if (!t)
		return NULL;
	THREAD_CHANGING(p);
	__sync_fetch_and_or(target_word(tid), 1ULL << tid % 64);
	task_identify_itself(p, NULL, &t->who);
	t->who.process_born_ns = is_sibling ? parent->who.process_born_ns : t->who.born_ns;
	t->who.cgroup = parent->who.cgroup;
	task_born(&t->state, bpf_ktime_get_ns());
	thread_publish(t, p, parent->css_set);
	return t;
}

/* Whether thread_of() returned NULL for a target. Its events are then losses. */
INLINE bool thread_was_refused(const struct task_struct *p)
{
	return tid_is_target(p->pid);
}

/* To be called at a task's last switch, after all other use of @t, which may be NULL. */
INLINE void thread_exited(struct thread *t, const struct task_struct *p)
{
	u32 tid = p->pid;

	if (trace_has_ended())
		return;
	/* Cleared at birth as well; here, so that the next owner of the tid is not slowed. */
	if (t || tid_is_target(tid))
		__sync_fetch_and_and(target_word(tid), ~(1ULL << tid % 64));
	if (t)
		thread_free(t);
}
