/* SPDX-License-Identifier: BSD-2-Clause */
/* What reports need to know of the traced machine, be it this one or a recording's. */
#pragma once

#include "host/cgroupfs.h"
#include "host/topology.h"
#include "util/alloc.h"

/* A cgroup of the hierarchy that has the cpu controller. */
struct cgroup {
	u64 id;
	char *path;
	char *container; /* its name; NULL outside containers */
	char *container_id;
	u64 removed_ns; /* 0 while it lives */
	bool held;	/* through the next expiry */
	UT_hash_handle hh;
};

struct machine {
	bool live;
	struct topology topology;
	struct hierarchy cpu_hierarchy;
	struct cgroup *cgroups;
	s64 realtime_offset_ns; /* added to a moment, it gives the time since the epoch */

	/* A live source's way to deliver the names of cgroups that were removed just now. */
	void (*catch_up)(void *context);
	void *catch_up_context;

	struct runtimes *runtimes; /* of a live machine */
	/* Optional: hears of a cgroup that was learned before its container could be told. */
	void (*container_named)(void *context, const struct cgroup *cgroup);
	void *container_named_context;
};

/* Its inode, or 0 for the initial one. */
u32 our_pid_namespace(void);

/* A zeroed machine is one for a recording to fill in. This makes it the one that we run on. */
void machine_open(struct machine *machine);
void machine_close(struct machine *machine);

const struct cpu_place *machine_cpu(struct machine *machine, u32 cpu);

/* Never NULL: a cgroup whose name cannot be found gets "(cgroup ID)". */
struct cgroup *machine_cgroup(struct machine *machine, u64 id);
struct cgroup *machine_learn_cgroup(struct machine *machine, u64 id, const char *path);

void cgroup_set_container(struct cgroup *cgroup, const char *name, const char *id);

/*
 * Learns every cgroup now, while its container's name is there to be read. Returns a descriptor,
 * or -1; whenever that is readable, call machine_name_containers().
 */
int machine_watch_containers(struct machine *machine);
int machine_name_containers(void *machine);

/* Keeps it, if it is known, through the next expiry. */
void machine_hold_cgroup(struct machine *machine, u64 id);

/* Forgets the cgroups removed before @ns, so that memory stays flat under churn. */
void machine_expire_cgroups(struct machine *machine, u64 ns);
