/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * Which tasks are targets. The decision is made when a task is born, renamed or moved, and kept
 * as a bit for each tid, so that an event of any other task costs one test.
 */
#pragma once

#include "task.bpf.h"

#define NR_REJECTED 8192

u64 target_bits[MAX_TIDS / 64];

/* By tid, a css_set found to be outside the target cgroups. */
u64 rejected_css_sets[NR_REJECTED];

/* A bit for each tid that descends from the workload. */
struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(map_flags, BPF_F_MMAPABLE);
	__type(key, u32);
	__type(value, u64);
} lineage SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__type(key, u32);
	__type(value, u32);
} target_ids SEC(".maps");

/* Returns the bit's old value. */
INLINE bool tid_bit_assign(u64 *word, u32 tid, bool value)
{
	u64 bit = 1ULL << tid % 64;

	if (!!(*word & bit) == value)
		return value;
	if (value)
		return __sync_fetch_and_or(word, bit) & bit;
	return __sync_fetch_and_and(word, ~bit) & bit;
}

INLINE u64 *target_word(u32 tid)
{
	return &target_bits[(u64)tid / 64 % ARRAY_SIZE(target_bits)];
}

INLINE bool tid_is_target(u32 tid)
{
	return *target_word(tid) >> tid % 64 & 1;
}

INLINE bool task_is_workload(const struct task_struct *p)
{
	return config.target.workload && task_tid(p) == control.workload_pid;
}

INLINE u64 *lineage_word(u32 tid)
{
	u32 key = tid / 64;

	return config.target.workload ? bpf_map_lookup_elem(&lineage, &key) : NULL;
}

INLINE bool lineage_has(u32 tid)
{
	u64 *word = lineage_word(tid);

	return word && (*word >> tid % 64 & 1);
}

INLINE void lineage_assign(u32 tid, bool value)
{
	u64 *word = lineage_word(tid);

	if (word)
		tid_bit_assign(word, tid, value);
}

INLINE u32 target_id_flags(u32 id)
{
	u32 *flags = bpf_map_lookup_elem(&target_ids, &id);

	return flags ? *flags : 0;
}

__noinline int cgroup_is_named(u64 id)
{
	KEEP_ROLLED
	for (u32 i = 0; i < MAX_TARGET_CGROUPS && i < config.target.nr_cgroups; i++) {
		if (control.cgroups[i] == id)
			return true;
	}
	return false;
}

__noinline int css_set_is_target(u64 address)
{
	struct cgroup *cgroup;

	if (!config.target.nr_cgroups)
		return true;
	cgroup = (struct cgroup *)css_set_cgroup(address, config.target.cgroup_hierarchy);
	for (u32 i = 0; i < MAX_CGROUP_DEPTH && cgroup; i++) {
		if (cgroup_is_named(BPF_CORE_READ(cgroup, kn, id)))
			return true;
		/* A cgroup starts with its own css. */
		cgroup = (struct cgroup *)BPF_CORE_READ(cgroup, self.parent);
	}
	return false;
}

/* Moving a process fires one event for all its threads, so each checks for itself. */
INLINE bool task_may_have_moved_in(const struct task_struct *p, u32 tid)
{
	return config.target.nr_cgroups && rejected_css_sets[tid % NR_REJECTED] != (u64)p->cgroups;
}

INLINE bool task_is_target(const struct task_struct *p, const struct identity *who)
{
	u32 tid = p->pid;
	bool matches;

	if (!config.target.any)
		return true;
	matches = (!config.target.workload || lineage_has(tid)) &&
		  target_has_ids(&config.target, who, target_id_flags) &&
		  target_has_comm(&config.target, who);
	if (config.target.nr_cgroups) {
		u64 css_set = (u64)BPF_CORE_READ(p, cgroups);

		matches = matches && css_set_is_target(css_set);
		rejected_css_sets[tid % NR_REJECTED] = matches ? 0 : css_set;
	}
	return matches;
}
