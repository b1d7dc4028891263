/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Reading a task_struct: its state, ids and cgroups, across the kernels that we support. */
#pragma once

#include "control.bpf.h"

#define MAX_PID_NS_LEVEL 32
#define MAX_CGROUP_HIERARCHIES 32
#define MAX_CGROUP_DEPTH 64

/* The verifier allows arithmetic on an address only after it has passed through memory. */
INLINE u64 address_of(const void *pointer)
{
	u64 address = 0;

	bpf_probe_read_kernel(&address, sizeof(address), &pointer);
	return address;
}

INLINE u32 task_switches(const struct task_struct *p)
{
	return p->nvcsw + p->nivcsw;
}

/* sched_switch's prev_state can be stale, and since 6.12 a sleeper can stay on_rq. */
INLINE u32 task_leaving_state(const struct task_struct *prev, bool preempt)
{
	return preempt ? TASK_RUNNING : prev->__state;
}

INLINE bool task_stays_runnable(const struct task_struct *prev, bool preempt)
{
	return task_leaving_state(prev, preempt) == TASK_RUNNING;
}

INLINE u32 task_cpu(const struct task_struct *p)
{
	if (bpf_core_field_exists(p->thread_info.cpu))
		return p->thread_info.cpu;
	return p->cpu;
}

/* The phase of a task whose last event we did not see. */
INLINE enum phase task_phase(const struct task_struct *p)
{
	if (p->on_cpu)
		return PHASE_RUNNING;
	if (p->__state == TASK_RUNNING)
		return PHASE_PREEMPTED;
	if (bpf_core_field_exists(p->se.sched_delayed) && p->se.sched_delayed)
		return PHASE_ASLEEP;
	/* Under proxy execution, a task that sleeps on a mutex stays queued too. */
	if (bpf_core_field_exists(p->blocked_on) && BPF_CORE_READ(p, blocked_on))
		return PHASE_ASLEEP;
	/* Preempted on its way to sleep. */
	return p->on_rq ? PHASE_PREEMPTED : PHASE_ASLEEP;
}

/* The number that our pid namespace has for the struct pid at @address, or 0. */
__noinline u32 pid_in_our_namespace(u64 address)
{
	struct pid *pid = (struct pid *)address;
	u32 level;

	if (!config.pid_ns || !pid)
		return 0;
	level = BPF_CORE_READ(pid, level);
	for (u32 i = 1; i <= MAX_PID_NS_LEVEL && i <= level; i++) {
		struct upid *upid = (void *)pid + bpf_core_field_offset(pid->numbers) +
				    i * bpf_core_type_size(struct upid);

		if (BPF_CORE_READ(upid, ns, ns.inum) == config.pid_ns)
			return BPF_CORE_READ(upid, nr);
	}
	return 0;
}

INLINE u32 task_tid(const struct task_struct *p)
{
	return config.pid_ns ? pid_in_our_namespace((u64)BPF_CORE_READ(p, thread_pid)) : p->pid;
}

INLINE u32 task_pid(const struct task_struct *p)
{
	return config.pid_ns ? pid_in_our_namespace((u64)BPF_CORE_READ(p, group_leader, thread_pid))
			     : p->tgid;
}

enum cgroup_subsys_id {
	cpu_cgrp_id,
};

/*
 * The id of the css_set's cgroup in the hierarchy that has the cpu controller. Since 6.4 the
 * verifier searches all of the kernel's types for each pointer that a program loads from a task,
 * which would be most of our start-up. So only hot code loads them @direct.
 */
INLINE u64 css_set_cpu_cgroup(struct css_set *set, bool direct)
{
	struct cgroup_subsys_state **subsys, *css = NULL;

	if (!config.cgroup_hierarchy)
		return direct ? set->dfl_cgrp->kn->id : BPF_CORE_READ(set, dfl_cgrp, kn, id);
	subsys = set->subsys;
	subsys += bpf_core_enum_value(enum cgroup_subsys_id, cpu_cgrp_id);
	if (direct)
		return (*subsys)->cgroup->kn->id;
	bpf_probe_read_kernel(&css, sizeof(css), subsys);
	return BPF_CORE_READ(css, cgroup, kn, id);
}

INLINE u64 task_cgroup(const struct task_struct *p)
{
	return css_set_cpu_cgroup(p->cgroups, true);
}

INLINE void identity_set_comm(struct identity *who, const char *comm)
{
	who->comm_words[0] = 0;
	who->comm_words[1] = 0;
	bpf_probe_read_kernel_str(who->comm, sizeof(who->comm), comm);
}

/* All that takes no pointer to read. @comm is the name that the task is about to get, or NULL. */
INLINE void task_identify_itself(const struct task_struct *p, const char *comm,
				 struct identity *who)
{
	const volatile u64 *words = (const u64 *)p->comm;

	who->born_ns = p->start_time;
	who->tid = task_tid(p);
	who->pid = task_pid(p);
	if (comm || !config.comm_is_padded) {
		identity_set_comm(who, comm ?: p->comm);
		return;
	}
	who->comm_words[0] = words[0];
	who->comm_words[1] = words[1];
}

/* Returns the task's css_set. */
INLINE u64 task_identify(const struct task_struct *p, const char *comm, struct identity *who)
{
	struct css_set *set = BPF_CORE_READ(p, cgroups);

	task_identify_itself(p, comm, who);
	who->process_born_ns = BPF_CORE_READ(p, group_leader, start_time);
	who->cgroup = css_set_cpu_cgroup(set, false);
	return (u64)set;
}

/* The cgroup that the css_set at @address has in one hierarchy; this finds named ones too. */
__noinline u64 css_set_cgroup(u64 address, u32 hierarchy)
{
	struct css_set *set = (struct css_set *)address;
	struct list_head *head = (void *)set + bpf_core_field_offset(set->cgrp_links);
	struct list_head *at = head;

	if (!config.target.nr_cgroups)
		return 0;
	for (u32 i = 0; i < MAX_CGROUP_HIERARCHIES; i++) {
		struct cgrp_cset_link *link = NULL;
		struct cgroup *cgroup;

		bpf_probe_read_kernel(&at, sizeof(at), &at->next);
		if (at == head)
			break;
		link = (void *)at - bpf_core_field_offset(link->cgrp_link);
		cgroup = BPF_CORE_READ(link, cgrp);
		if (BPF_CORE_READ(cgroup, root, hierarchy_id) == hierarchy)
			return (u64)cgroup;
	}
	return 0;
}
