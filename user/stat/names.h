/* SPDX-License-Identifier: BSD-2-Clause */
/* The events that have the same name on every machine. */
#pragma once

#include <linux/perf_event.h>

#include "stat.h"

#define TYPE_NONE (~0U)
#define NO_FIGURE NR_SCHED_FIGURES

/* The kernel's code for an event, the scheduler figure that stands for it, or both. */
struct event_code {
	u32 type; /* PERF_TYPE_*, or TYPE_NONE */
	u64 config;
	enum sched_figure figure;
};

/* A software, hardware, cache or raw ("r1a8") event. */
bool event_code_named(const char *name, struct event_code *code);

static inline bool event_code_needs_core_pmu(struct event_code code)
{
	return code.type == PERF_TYPE_HARDWARE || code.type == PERF_TYPE_HW_CACHE ||
	       code.type == PERF_TYPE_RAW;
}
