/* SPDX-License-Identifier: BSD-2-Clause */
/* The groupings: how a thread or a CPU maps to a row, and what that row is called. */
#pragma once

#include "host/machine.h"

enum grouping {
	GROUP_COMM,
	GROUP_THREAD,
	GROUP_PROCESS,
	GROUP_CGROUP,
	GROUP_CONTAINER,
	GROUP_CPU,
	GROUP_CORE,
	GROUP_CLUSTER,
	GROUP_CACHE,
	GROUP_DIE,
	GROUP_SOCKET,
	GROUP_NODE,
	GROUP_NONE, /* everything in one row, or in one for each item */
};

/* By container, the group of all tasks that are in none. */
#define HOST_ROW_NAME "(host)"

/* As in JSON and after --per-: "comm". */
const char *grouping_name(enum grouping grouping);

/* Over the column of names: "TASK". */
const char *grouping_heading(enum grouping grouping);

static inline bool grouping_is_by_cpu(enum grouping grouping)
{
	return grouping >= GROUP_CPU && grouping <= GROUP_NODE;
}

static inline bool grouping_shows_containers(enum grouping grouping)
{
	return grouping >= GROUP_THREAD && grouping <= GROUP_CONTAINER;
}

/* What tells one group from another: some numbers, a text, or both. */
struct group_key {
	u64 numbers[2];
	const char *text; /* never NULL; may point into the identity or the machine */
	bool other;	  /* the figures cannot be told apart by this grouping */
};

/* @who is NULL for figures that belong to a CPU and no one thread. */
struct group_key group_key(enum grouping grouping, struct machine *machine,
			   const struct identity *who, u32 cpu);

/* The name of the group that has this member, for the caller to free. */
char *group_name(enum grouping grouping, struct machine *machine, const struct identity *who,
		 u32 cpu);

/* How many CPUs share the group of @cpu, among @among if that is not NULL. */
u32 group_count_cpus(enum grouping grouping, struct machine *machine, u32 cpu,
		     const struct cpu_set *among);
