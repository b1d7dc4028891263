/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* The tally of `stat`: the scheduler's figures, and a share of each CPU's perf events. */
#pragma once

#include "tracer.h"

#define MAX_SHARED_COUNTERS 64

#define LOST_SHARE LOST_TOOL
#define LOST_CPU (LOST_TOOL + 1)

enum sched_figure {
	SCHED_CLOCK,
	SCHED_SWITCHES, /* the idle task's too, which are of neither kind below */
	SCHED_VOLUNTARY,
	SCHED_INVOLUNTARY,
	SCHED_MIGRATIONS,
	SCHED_WAKEUPS,
	SCHED_DELAY,
	NR_SCHED_FIGURES,
};

/* As read(2) and bpf_perf_event_read_value() return it. */
struct reading {
	u64 value;
	u64 enabled_ns;
	u64 running_ns;
};

struct stat_config {
	u64 timed;	 /* a bit for each counter whose times are read too */
	u32 nr_counters; /* that are shared out among the tasks */
	u32 nr_cpus;	 /* counter N of CPU C has the key N * nr_cpus + C */
};

struct stat_tally {
	struct tally head;
	u64 figures[NR_SCHED_FIGURES];
	struct reading counters[];
};
