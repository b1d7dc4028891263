/* SPDX-License-Identifier: BSD-2-Clause */
/* The text report of `latency`. */
#pragma once

#include "latency/rows.h"
#include "report/histogram.h"

/* The histograms on offer: the series, then all delays. */
#define HIST_DELAY NR_SERIES

struct latency_view {
	u32 hists; /* a bit for each */
	bool per_row;
	struct histogram_style style;
};

void latency_print(const struct output *output, const struct report *report,
		   const struct latency_view *view);
