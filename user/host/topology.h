/* SPDX-License-Identifier: BSD-2-Clause */
/* Where each CPU sits: its core, cluster, last-level cache, die, socket and NUMA node. */
#pragma once

#include "util/parse.h"

struct cpu_place {
	bool present;
	int socket;
	int die;
	int cluster;
	int core;
	int cache_level;
	int cache;
	int node;
};

/* Empty until it is read from the machine or filled in from a recording. */
struct topology {
	struct cpu_place *cpus;
	u32 nr_cpus;
};

/* @which is "online", "present" or "possible". */
int cpus_read(const char *which, struct cpu_set *set);

/* Adds the CPUs that are online and not yet known. Those that went offline keep their place. */
void topology_read(struct topology *topology);

/* Makes room for @cpu. */
struct cpu_place *topology_place(struct topology *topology, u32 cpu);

void topology_free(struct topology *topology);
