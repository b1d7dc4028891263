/* SPDX-License-Identifier: BSD-2-Clause */
/* The measurement behind `why`, for every tool that presents it. */
#pragma once

#include "trace/runner.h"
#include "why/rows.h"

struct why;

/* What the targets did on one CPU, during a report. */
struct why_cpu {
	u64 ran_ns;
	u64 queued_ns;
	double steal; /* the share of its busy time that the hypervisor took */
};

/*
 * Sets the schema, source, context and conclusion of @tool, which is otherwise the caller's.
 * Call it once the options are parsed, and why_free() after run_tool().
 */
struct why *why_new(struct tool *tool, const struct options *options);
void why_free(struct why *why);

/* By CPU number, for the report that was concluded last. */
const struct why_cpu *why_cpus(const struct why *why, size_t *count);

/* For a command's check. */
bool why_check(char **detail);

/*
 * Also gathers what only the report of `why` shows: limits, the serial part, and with @stacks
 * samples of those. Call it before run_tool().
 */
void why_gather_evidence(struct why *why, bool stacks);

/* Whether the options choose some tasks, and not all. */
bool why_has_targets(const struct options *options);
