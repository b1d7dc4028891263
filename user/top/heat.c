// SPDX-License-Identifier: BSD-2-Clause
/* The history behind the heat strip. */
#include "top/heat.h"

void heat_init(struct heat *heat, const struct cpu_set *cpus)
{
	*heat = (struct heat){ 0 };
	for (u32 cpu = 0; cpu < MAX_CPUS; cpu++) {
		if (cpu_set_has(cpus, cpu))
			*array_push(heat->cpus, heat->nr_cpus) = cpu;
	}
	heat->queued = xcalloc(heat->nr_cpus * HEAT_HISTORY, sizeof(*heat->queued));
}

void heat_free(struct heat *heat)
{
	free(heat->cpus);
	free(heat->queued);
}

static float *interval_at(const struct heat *heat, u64 number)
{
	return &heat->queued[number % HEAT_HISTORY * heat->nr_cpus];
}

void heat_add(struct heat *heat, const struct why_cpu *cpus, size_t count, u64 interval_ns)
{
	float *queued = interval_at(heat, heat->nr_intervals++);

	for (size_t i = 0; i < heat->nr_cpus; i++)
		queued[i] = heat->cpus[i] < count && interval_ns
				    ? (double)cpus[heat->cpus[i]].queued_ns / interval_ns
				    : 0;
}

double heat_worst(const struct heat *heat, size_t from, size_t to, u64 age, u32 *cpu)
{
	const float *queued = interval_at(heat, heat->nr_intervals - 1 - age);
	size_t worst = from;

	for (size_t i = from; i < to; i++)
		worst = queued[i] > queued[worst] ? i : worst;
	*cpu = heat->cpus[worst];
	return age < min_u64(heat->nr_intervals, HEAT_HISTORY) ? queued[worst] : 0;
}

int heat_level(double queued)
{
	static const double thresholds[NR_HEAT_LEVELS - 1] = { 0.001, 0.01, 0.1, 0.5, 2 };
	int level = 0;

	while (level < NR_HEAT_LEVELS - 1 && queued >= thresholds[level])
		level++;
	return level;
}
