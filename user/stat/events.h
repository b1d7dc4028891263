/* SPDX-License-Identifier: BSD-2-Clause */
/* What -e asks for: the events that a report shows, and the perf counters that feed them. */
#pragma once

#include "stat/names.h"
#include "stat/pmu.h"

struct stat_event {
	char *name;
	struct event_code code; /* TYPE_NONE and NO_FIGURE for an event of one PMU's own */
	char *variant;		/* "cpu_core:u": a ratio takes two events of the same variant */
	char *unit;		/* or NULL */
	double scale;		/* from a count to that unit */
	bool percore;
	bool hardware;	  /* it may have to take turns on its PMU */
	bool partial;	  /* its PMU covers only some CPUs */
	bool unsupported; /* known once its counters have been opened */
};

/* A perf event, to be opened on each CPU of its PMU. Merged ones feed the same event. */
struct counter {
	size_t event;
	struct perf_event_attr attr;
	const struct pmu *pmu; /* or NULL */
};

struct event_list {
	struct pmus pmus;
	bool no_merge;
	bool hybrid_merge;

	struct stat_event *events;
	size_t nr_events;
	struct counter *counters;
	size_t nr_counters;
};

/* Adds the comma-separated events. Returns what is wrong, for the caller to free; or NULL. */
char *event_list_parse(struct event_list *list, const char *text);

void event_list_add_defaults(struct event_list *list);
void event_list_free(struct event_list *list);

/* Whether it counts nanoseconds. */
bool event_is_time(const struct stat_event *event);
