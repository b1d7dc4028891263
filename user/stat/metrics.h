/* SPDX-License-Identifier: BSD-2-Clause */
/* The figure that is derived from each event: a rate, or its ratio to another event. */
#pragma once

#include "stat/count.h"

enum metric_style {
	METRIC_PLAIN,
	METRIC_RATE,
	METRIC_SHARE,
};

struct metric {
	char *key;	     /* in JSON */
	char *heading;	     /* for --metric-only */
	const char *meaning; /* follows the number */
	enum metric_style style;
	size_t event;
	size_t divisor; /* an index of the row's counts, or PER_ELAPSED */
};

#define PER_ELAPSED ((size_t)-1)

struct metric metric_of(const struct event_list *list, size_t event);

/* From one row's @counts. NAN if either side is unknown. */
double metric_value(const struct metric *metric, const struct event_list *list,
		    const struct count *counts, u64 elapsed_ns);
