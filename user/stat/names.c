// SPDX-License-Identifier: BSD-2-Clause
/* The events that have the same name on every machine, as perf spells them. */
#include "stat/names.h"

#include <strings.h>

#include "util/alloc.h"

#define OURS(figure)                         \
	{                                    \
		TYPE_NONE, 0, SCHED_##figure \
	}
#define BOTH(name, figure)                                               \
	{                                                                \
		PERF_TYPE_SOFTWARE, PERF_COUNT_SW_##name, SCHED_##figure \
	}
#define SOFTWARE(name)                                              \
	{                                                           \
		PERF_TYPE_SOFTWARE, PERF_COUNT_SW_##name, NO_FIGURE \
	}
#define HARDWARE(name)                                              \
	{                                                           \
		PERF_TYPE_HARDWARE, PERF_COUNT_HW_##name, NO_FIGURE \
	}

static const struct {
	const char *name;
	struct event_code code;
	const char *alias;
} plain_events[] = {
	{ "task-clock", BOTH(TASK_CLOCK, CLOCK) },
	{ "context-switches", BOTH(CONTEXT_SWITCHES, SWITCHES), "cs" },
	{ "cpu-migrations", BOTH(CPU_MIGRATIONS, MIGRATIONS), "migrations" },
	{ "voluntary-switches", OURS(VOLUNTARY) },
	{ "involuntary-switches", OURS(INVOLUNTARY) },
	{ "wakeups", OURS(WAKEUPS) },
	{ "sched-delay", OURS(DELAY) },
	{ "cpu-clock", SOFTWARE(CPU_CLOCK) },
	{ "page-faults", SOFTWARE(PAGE_FAULTS), "faults" },
	{ "minor-faults", SOFTWARE(PAGE_FAULTS_MIN) },
	{ "major-faults", SOFTWARE(PAGE_FAULTS_MAJ) },
	{ "alignment-faults", SOFTWARE(ALIGNMENT_FAULTS) },
	{ "emulation-faults", SOFTWARE(EMULATION_FAULTS) },
	{ "cgroup-switches", SOFTWARE(CGROUP_SWITCHES) },
	{ "cycles", HARDWARE(CPU_CYCLES), "cpu-cycles" },
	{ "instructions", HARDWARE(INSTRUCTIONS) },
	{ "cache-references", HARDWARE(CACHE_REFERENCES) },
	{ "cache-misses", HARDWARE(CACHE_MISSES) },
	{ "branches", HARDWARE(BRANCH_INSTRUCTIONS), "branch-instructions" },
	{ "branch-misses", HARDWARE(BRANCH_MISSES) },
	{ "bus-cycles", HARDWARE(BUS_CYCLES) },
	{ "stalled-cycles-frontend", HARDWARE(STALLED_CYCLES_FRONTEND), "idle-cycles-frontend" },
	{ "stalled-cycles-backend", HARDWARE(STALLED_CYCLES_BACKEND), "idle-cycles-backend" },
	{ "ref-cycles", HARDWARE(REF_CPU_CYCLES) },
};

static bool cache_event_named(const char *name, struct event_code *code)
{
	static const char *const caches[PERF_COUNT_HW_CACHE_MAX] = {
		"L1-dcache-", "L1-icache-", "LLC-", "dTLB-", "iTLB-", "branch-", "node-",
	};
	static const char *const outcomes[PERF_COUNT_HW_CACHE_OP_MAX][2] = {
		{ "loads", "load-misses" },
		{ "stores", "store-misses" },
		{ "prefetches", "prefetch-misses" },
	};

	for (u64 cache = 0; cache < ARRAY_SIZE(caches); cache++) {
		size_t length = strlen(caches[cache]);

		if (strncasecmp(name, caches[cache], length) != 0)
			continue;
		for (u64 i = 0; i < 2 * ARRAY_SIZE(outcomes); i++) {
			*code = (struct event_code){ PERF_TYPE_HW_CACHE,
						     cache | i / 2 << 8 | i % 2 << 16, NO_FIGURE };
			if (!strcasecmp(name + length, outcomes[i / 2][i % 2]))
				return true;
		}
	}
	return false;
}

bool event_code_named(const char *name, struct event_code *code)
{
	size_t digits = *name == 'r' ? strspn(name + 1, "0123456789abcdefABCDEF") : 0;

	for (size_t i = 0; i < ARRAY_SIZE(plain_events); i++) {
		*code = plain_events[i].code;
		if (!strcmp(name, plain_events[i].name) ||
		    (plain_events[i].alias && !strcmp(name, plain_events[i].alias)))
			return true;
	}
	if (digits && digits <= 16 && !name[1 + digits]) {
		*code = (struct event_code){ PERF_TYPE_RAW, strtoull(name + 1, NULL, 16),
					     NO_FIGURE };
		return true;
	}
	return cache_event_named(name, code);
}
