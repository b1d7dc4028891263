/* SPDX-License-Identifier: BSD-2-Clause */
/* The rules that name the cause of a row's waiting. */
#pragma once

#include "why/rows.h"

/* A wait this long is worth a mention, however small its share. */
#define STALL_NS (50 * NSEC_PER_MSEC)

struct circumstances {
	u64 duration_ns;     /* of the report */
	double steal;	     /* the hypervisor's share of the busy time of the targets' CPUs */
	bool recorded;	     /* affinities are unknown, and throttled time is among the queued */
	bool may_have_quota; /* in a recording: none is ruled out */
	u64 throttled_ns;    /* in a recording: what the limit on its cgroup has counted */
};

struct verdict verdict_of(const struct why_row *row, const struct circumstances *circumstances);

/* Whether it spent long queued on a CPU that was idle, which only a quota brings about. */
bool looks_throttled(const struct why_row *row);

/* Time lost to one kind of interrupt, running or queued. */
u64 irq_lost_ns(const struct why_sums *sums, u32 kind);
