// SPDX-License-Identifier: BSD-2-Clause
/* Chooses and computes each event's metric. */
#include "stat/metrics.h"

#include <math.h>

#include "util/alloc.h"

#define CACHE_MISS ((u64)PERF_COUNT_HW_CACHE_RESULT_MISS << 16)

static const struct ratio {
	u64 part;
	u64 whole;
	const char *key;
	const char *heading;
	const char *meaning;
	enum metric_style style;
} hardware_ratios[] = {
	{ PERF_COUNT_HW_INSTRUCTIONS, PERF_COUNT_HW_CPU_CYCLES, "instructions_per_cycle", "IPC",
	  "per cycle" },
	{ PERF_COUNT_HW_BRANCH_MISSES, PERF_COUNT_HW_BRANCH_INSTRUCTIONS, "branch_miss_share",
	  "BR-MISS", "of branches", METRIC_SHARE },
	{ PERF_COUNT_HW_CACHE_MISSES, PERF_COUNT_HW_CACHE_REFERENCES, "cache_miss_share",
	  "CACHE-MISS", "of cache references", METRIC_SHARE },
	{ PERF_COUNT_HW_STALLED_CYCLES_FRONTEND, PERF_COUNT_HW_CPU_CYCLES, "frontend_stall_share",
	  "FE-STALL", "of cycles", METRIC_SHARE },
	{ PERF_COUNT_HW_STALLED_CYCLES_BACKEND, PERF_COUNT_HW_CPU_CYCLES, "backend_stall_share",
	  "BE-STALL", "of cycles", METRIC_SHARE },
};

static struct metric named(const struct stat_event *event, const char *key, const char *heading,
			   const char *meaning)
{
	return (struct metric){ xasprintf("%s%s", key, event->variant),
				xasprintf("%s%s", heading, event->variant), meaning,
				.divisor = PER_ELAPSED };
}

static bool find_partner(const struct event_list *list, const struct stat_event *event, u64 config,
			 size_t *index)
{
	for (*index = 0; *index < list->nr_events; ++*index) {
		const struct stat_event *other = &list->events[*index];

		if (other->code.type == event->code.type && other->code.config == config &&
		    !strcmp(other->variant, event->variant))
			return true;
	}
	return false;
}

/* The default events must fit one screen side by side. */
static const char *short_name(const char *name)
{
	static const char *const names[][2] = {
		{ "context-switches", "SWITCH" },
		{ "voluntary-switches", "VOL" },
		{ "involuntary-switches", "INVOL" },
		{ "wakeups", "WAKE" },
		{ "cpu-migrations", "MIGR" },
		{ "page-faults", "FAULT" },
		{ "branches", "BRANCH" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		if (!strcmp(name, names[i][0]))
			return names[i][1];
	}
	return name;
}

static struct metric choose(const struct event_list *list, const struct stat_event *event)
{
	struct event_code code = event->code;
	struct metric metric;
	size_t partner;

	if (code.figure == SCHED_CLOCK)
		return named(event, "cpus_utilized", "UTILIZED", "CPUs utilized");
	if (code.figure == SCHED_DELAY)
		return named(event, "tasks_waiting", "WAITING", "tasks waiting for a CPU");
	if (event_is_time(event))
		return named(event, "cpus_clocked", "CLOCKED", "CPUs");
	/* The task clock knows neither modes nor kinds of core. */
	if (code.type == PERF_TYPE_HARDWARE && code.config == PERF_COUNT_HW_CPU_CYCLES &&
	    !*event->variant) {
		metric = named(event, "ghz", "GHZ", "GHz");
		metric.divisor = list->nr_events;
		return metric;
	}
	for (size_t i = 0; i < ARRAY_SIZE(hardware_ratios) && code.type == PERF_TYPE_HARDWARE;
	     i++) {
		const struct ratio *ratio = &hardware_ratios[i];

		if (ratio->part != code.config ||
		    !find_partner(list, event, ratio->whole, &partner))
			continue;
		metric = named(event, ratio->key, ratio->heading, ratio->meaning);
		metric.style = ratio->style;
		metric.divisor = partner;
		return metric;
	}
	if (code.type == PERF_TYPE_HW_CACHE && (code.config & CACHE_MISS) &&
	    find_partner(list, event, code.config & ~CACHE_MISS, &partner))
		return (struct metric){ xasprintf("%s_share", event->name), xstrdup(event->name),
					"of accesses", METRIC_SHARE, .divisor = partner };
	return (struct metric){ xasprintf("%s_per_second", event->name),
				xasprintf("%s/s", short_name(event->name)), "per second",
				METRIC_RATE, .divisor = PER_ELAPSED };
}

struct metric metric_of(const struct event_list *list, size_t event)
{
	struct metric metric = choose(list, &list->events[event]);

	metric.event = event;
	return metric;
}

static double known_value(const struct event_list *list, const struct count *counts, size_t index)
{
	if (index == list->nr_events)
		return counts[index].estimate;
	if (count_status(&counts[index], &list->events[index]) != COUNTED)
		return NAN;
	return count_value(&counts[index], &list->events[index]);
}

double metric_value(const struct metric *metric, const struct event_list *list,
		    const struct count *counts, u64 elapsed_ns)
{
	double divisor = metric->divisor == PER_ELAPSED
				 ? (double)elapsed_ns
				 : known_value(list, counts, metric->divisor);

	if (metric->style == METRIC_RATE)
		divisor /= NSEC_PER_SEC;
	return divisor > 0 ? known_value(list, counts, metric->event) / divisor : NAN;
}
