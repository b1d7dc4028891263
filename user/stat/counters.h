/* SPDX-License-Identifier: BSD-2-Clause */
/* The open perf events: a descriptor for each counter on each CPU, whatever the targets. */
#pragma once

#include "stat/events.h"

struct counters;

/* Opens them on @cpus, and marks the events that are unsupported. NULL after an error message. */
struct counters *counters_open(struct event_list *list, const struct cpu_set *cpus, u32 nr_cpus);
void counters_close(struct counters *counters);

/* Opens one CPU's afresh. Returns -1 after an error message. */
int counters_open_cpu(struct counters *counters, struct event_list *list, u32 cpu);

/* Or -1, if it does not count there. */
int counters_fd(const struct counters *counters, size_t counter, u32 cpu);

/* What it has gained since the last call. False if it does not count there. */
bool counters_take(struct counters *counters, size_t counter, u32 cpu, struct reading *gain);

/* Whether the CPU, which is online, has been so since the counters were opened. */
bool counters_cover(const struct counters *counters, u32 cpu);
