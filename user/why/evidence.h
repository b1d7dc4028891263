/* SPDX-License-Identifier: BSD-2-Clause */
/* The evidence that `why` reads from /proc and the cgroup files. */
#pragma once

#include "why/findings.h"

/* In the kernel's USER_HZ, since boot. */
struct cpu_ticks {
	u64 busy;
	u64 steal;
	u64 all;
};

/* Reads the CPUs that @proc_stat lists, and leaves the others as they are. */
void cpu_ticks_parse(const char *proc_stat, struct cpu_ticks *cpus, size_t nr_cpus);

/* The hypervisor's share of the time that the CPU had work, or 0 if there was too little to tell.
 */
double steal_between(const struct cpu_ticks *before, const struct cpu_ticks *after);

/* How long some task has stalled on "memory" or "io" since boot, in microseconds; or -1. */
s64 pressure_total_us(const char *resource);

/* Of the limits on the cgroup at @path or its ancestors, the one that throttled most; or NULL. */
const struct limit *limit_over(const struct limit *limits, size_t count, const char *path);

void weights_read(struct weights *weights, const struct hierarchy *hierarchy, const char *own_path,
		  const char *other_path);
