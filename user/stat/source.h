/* SPDX-License-Identifier: BSD-2-Clause */
/* Where the figures of `stat` come from: the BPF program and the perf events. */
#pragma once

#include "stat/counters.h"
#include "stat/rows.h"
#include "trace/tracer.h"

struct stat_source {
	struct tracer tracer;
	struct event_list *list;
	struct counters *counters;
	struct stat_config config;
	bool hides_zero_rows;
};

/* Whether the options cover every task. */
bool stat_is_system_wide(const struct options *options);

/* Whether counters have to be shared out among tasks, rather than read for whole CPUs. */
bool stat_shares_counters(const struct options *options);

void stat_source_init(struct stat_source *source, struct event_list *list);

/* To follow the tracer's start. */
void stat_source_started(struct stat_source *source);
