/* SPDX-License-Identifier: BSD-2-Clause */
/* The rows of `latency`: their columns, and how tallies and open spans become them. */
#pragma once

#include "latency.h"
#include "report/report.h"

struct worst_delay {
	struct longest_delay delay;
	bool cut;
};

static inline bool worst_delay_goes_on(const struct worst_delay *worst, const struct report *report)
{
	return worst->cut && worst->delay.end_ns == report->end_ns;
}

struct latency_row {
	struct dist delay;
	struct dist series[NR_SERIES];
	u64 unfinished_delay_ns;
	u64 unfinished_preempt_ns;
	u64 unfinished_wait_ns;
	u64 unfinished_run_ns;
	struct worst_delay worst; /* whole or not */
	struct worst_delay worst_whole;
};

extern const struct schema latency_schema;

size_t latency_tally_size(const struct latency_config *config);

void latency_row_add_tally(struct latency_row *row, const struct latency_config *config,
			   const struct latency_tally *tally);

void latency_row_add_open(struct latency_row *row, const struct latency_config *config,
			  const struct thread *thread, u64 now_ns);
