/* SPDX-License-Identifier: BSD-2-Clause */
/* The history behind the heat strip: for each CPU and interval, how many tasks were queued. */
#pragma once

#include "why/why.h"

#define HEAT_HISTORY 512
#define NR_HEAT_LEVELS 6

struct heat {
	u32 *cpus; /* the numbers of those shown */
	size_t nr_cpus;
	float *queued; /* a ring of HEAT_HISTORY intervals, of nr_cpus each */
	u64 nr_intervals;
};

void heat_init(struct heat *heat, const struct cpu_set *cpus);
void heat_free(struct heat *heat);

/* @cpus, of which there are @count, are by CPU number. */
void heat_add(struct heat *heat, const struct why_cpu *cpus, size_t count, u64 interval_ns);

/* Among the CPUs at the positions @from up to @to, the most that one had queued, @age ago. */
double heat_worst(const struct heat *heat, size_t from, size_t to, u64 age, u32 *cpu);

/* From 0, for next to nothing, to NR_HEAT_LEVELS - 1. */
int heat_level(double queued);
