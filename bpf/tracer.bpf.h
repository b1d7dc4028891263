/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * The base of every program: include it once. It adds the hooks that follow each task's life,
 * and leaves sched_switch, and sched_wakeup through thread_woken(), to the program.
 *
 * A program that must act on these events defines, before it includes this:
 *   THREAD_BORN(t, task)     @t is NULL if the new task is no target
 *   THREAD_CENSUS(t, task)   at the start, before each report, and at other times; likewise
 */
#pragma once

#include "tallies.bpf.h"

#ifndef THREAD_BORN
#define THREAD_BORN(t, task)
#endif
#ifndef THREAD_CENSUS
#define THREAD_CENSUS(t, task)
#endif

/* Does sched_wakeup's work. Returns the thread if this wakeup started a delay. */
INLINE struct thread *thread_woken(const struct task_struct *p)
{
	struct thread *t = thread_known(p);
	bool asleep = t && task_can_wake(&t->state);

	if (t && config.from_waking)
		task_wakeup_from_waking(&t->state);
	else if (asleep)
		task_wakeup(&t->state, bpf_ktime_get_ns());
	return asleep ? t : NULL;
}

INLINE void count_losses(const struct spans *ended)
{
	if (rarely(ended->lost))
		lose(ended->loss, ended->lost);
}

SEC("tp_btf/sched_waking")
int BPF_PROG(on_waking, struct task_struct *p)
{
	struct thread *t = thread_known(p);

	if (t)
		task_waking(&t->state, bpf_ktime_get_ns());
	return 0;
}

/* The parent is current here, so this serves as the fork event too. */
SEC("tp_btf/sched_wakeup_new")
int BPF_PROG(on_birth, struct task_struct *p)
{
	u32 tid = p->pid;
	struct thread *t;

	if (config.target.workload)
		lineage_assign(tid, lineage_has((u32)bpf_get_current_pid_tgid()));
	t = thread_inherit(p);
	if (rarely(!t)) {
		t = thread_review(p, NULL);
		if (t && !trace_has_ended())
			task_born(&t->state, bpf_ktime_get_ns());
	}
	THREAD_BORN(t, p);
	return 0;
}

SEC("tp_btf/task_rename")
int BPF_PROG(on_rename, struct task_struct *p, const char *comm)
{
	thread_review(p, comm);
	return 0;
}

/* A thread that calls exec takes over its leader's tid, and leaves its entry under the old one. */
INLINE void thread_renumbered(struct thread *t, const struct task_struct *p, u32 old_tid)
{
	struct thread *old = thread_slot(old_tid), *leader = thread_slot(p->pid);

	tid_bit_assign(target_word(old_tid), old_tid, false);
	/* The leader has been given another tid, perhaps before its last switch. */
	if (leader && leader != t && leader->task && leader->task != (u64)p &&
	    leader->kernel_tid == p->pid) {
		lose(LOST_SWITCH, 1);
		thread_free(leader);
	}
	if (!old || old->task != (u64)p || old == t)
		return;
	if (t && t->state.switches == old->state.switches)
		t->state = old->state;
	else
		lose(LOST_SWITCH, 1);
	thread_free(old);
}

SEC("tp_btf/sched_process_exec")
int BPF_PROG(on_exec, struct task_struct *p, int old_tid)
{
	bool starts_workload = task_is_workload(p);
	struct thread *t;

	if (trace_has_ended() || (!starts_workload && p->pid == old_tid))
		return 0;
	if (starts_workload)
		lineage_assign(p->pid, true);
	t = thread_review(p, NULL);
	if (p->pid != old_tid)
		thread_renumbered(t, p, old_tid);
	return 0;
}

/* Frees the entry of a task whose last switch we did not see, before its address is reused. */
SEC("tp_btf/sched_process_free")
int BPF_PROG(on_free, struct task_struct *p)
{
	u32 tid = p->pid;
	struct thread *t = rarely(tid_is_target(tid)) ? thread_find(p, tid) : NULL;

	if (!t || trace_has_ended())
		return 0;
	lose(LOST_SWITCH, task_missed_slices(&t->state, task_switches(p)) ?: 1);
	thread_exited(t, p);
	return 0;
}

SEC("tp_btf/cgroup_attach_task")
int BPF_PROG(on_cgroup_attach, struct cgroup *cgroup, const char *path, struct task_struct *p,
	     bool whole_process)
{
	struct notice *notice;

	thread_review(p, NULL);
	if (!whole_process || BPF_CORE_READ(p, signal, nr_threads) == 1)
		return 0;
	notice = notice_new(NOTICE_PROCESS_MOVED, 0);
	if (notice)
		bpf_ringbuf_submit(notice, 0);
	return 0;
}

/* Its cpu.stat goes with it, but its cpu controller's state lasts until rmdir returns. */
INLINE void read_quota(const struct cgroup *cgroup, struct quota *quota)
{
	struct cgroup_subsys_state *const *subsys = cgroup->subsys;
	struct task_group___quota *group = NULL;

	*quota = (struct quota){ 0 };
	if (!bpf_core_field_exists(group->cfs_bandwidth))
		return;
	subsys += bpf_core_enum_value(enum cgroup_subsys_id, cpu_cgrp_id);
	bpf_probe_read_kernel(&group, sizeof(group), subsys);
	quota->limit_ns = BPF_CORE_READ(group, cfs_bandwidth.quota);
	quota->period_ns = BPF_CORE_READ(group, cfs_bandwidth.period);
	quota->periods = BPF_CORE_READ(group, cfs_bandwidth.nr_periods);
	quota->throttled_periods = BPF_CORE_READ(group, cfs_bandwidth.nr_throttled);
	quota->throttled_ns = BPF_CORE_READ(group, cfs_bandwidth.throttled_time);
	if (quota->limit_ns == NEVER)
		quota->limit_ns = 0;
}

INLINE int notice_cgroup(enum notice_kind kind, const struct cgroup *cgroup, const char *path)
{
	struct cgroup_notice *body;
	struct notice *notice;

	if (BPF_CORE_READ(cgroup, root, hierarchy_id) != config.cgroup_hierarchy)
		return 0;
	notice = notice_new(kind, sizeof(*body));
	if (!notice)
		return 0;
	body = (struct cgroup_notice *)(notice + 1);
	body->id = BPF_CORE_READ(cgroup, kn, id);
	read_quota(cgroup, &body->quota);
	bpf_probe_read_kernel_str(body->path, sizeof(body->path), path);
	bpf_ringbuf_submit(notice, 0);
	return 0;
}

SEC("tp_btf/cgroup_mkdir")
int BPF_PROG(on_cgroup_mkdir, struct cgroup *cgroup, const char *path)
{
	return notice_cgroup(NOTICE_CGROUP_MADE, cgroup, path);
}

/* The last chance to learn its name. */
SEC("tp_btf/cgroup_rmdir")
int BPF_PROG(on_cgroup_rmdir, struct cgroup *cgroup, const char *path)
{
	return notice_cgroup(NOTICE_CGROUP_REMOVED, cgroup, path);
}

/* Picks up the tasks that exist at the start. Before a report, it checks the open spans. */
SEC("iter/task")
int census(struct bpf_iter__task *ctx)
{
	struct task_struct *p = ctx->task;
	struct thread *t;
	u32 stamp;

	if (!p)
		return 0;
	if (!control.census_ns)
		control.census_ns = bpf_ktime_get_ns();
	t = thread_known(p);
	/* An exiting task's last switch may be behind it, and then nothing would free a new entry.
	 */
	if (!(p->flags & PF_EXITING)) {
		if (control.targets_changed ||
		    (t ? t->css_set != (u64)BPF_CORE_READ(p, cgroups)
		       : !trace_has_started() || task_may_be_target(p, p->pid)))
			t = thread_review(p, NULL);
		THREAD_CENSUS(t, p);
	}
	if (!t)
		return 0;
	t->cpu = task_cpu(p);
	stamp = thread_stamp(t);
	if (t->state.switches != task_switches(p) ||
	    (t->state.phase == PHASE_RUNNING) != !!p->on_cpu)
		stamp = 0;
	t->confirmed_stamp = stamp;
	return 0;
}
