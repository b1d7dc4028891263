/* SPDX-License-Identifier: BSD-2-Clause */
/* Histograms as text. */
#pragma once

#include "report/output.h"

#define NR_LOG2_BARS (HIST_BUCKETS / HIST_STEPS + 3)

/* The samples from @low_ns up to, but not including, @high_ns, which may be NEVER. */
struct bar {
	u64 low_ns;
	u64 high_ns;
	u64 count;
	u64 time_ns; /* an estimate of their sum */
};

struct histogram_style {
	bool by_time;	 /* a bar's length is the time spent in it, not its count */
	bool hide_empty; /* between the first and last bar in use too */
};

/* Fills in a bar for each power of two from the minimum to the maximum, and returns how many. */
size_t log2_bars(const struct dist *dist, struct bar bars[NR_LOG2_BARS]);

void print_bars(const struct output *output, const char *heading, const struct bar *bars,
		size_t count, struct histogram_style style);

/* One line of count, total, avg, min and max, and percentiles if there is a histogram. */
void print_statistics(const struct output *output, const struct dist *dist);

/* Its log2 bars, then its statistics. @heading must be printable. */
void print_histogram(const struct output *output, const char *heading, const struct dist *dist,
		     struct histogram_style style);
