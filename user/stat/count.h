/* SPDX-License-Identifier: BSD-2-Clause */
/* One event's figure in one row, scaled for the time that its counters were off their PMU. */
#pragma once

#include "stat/events.h"

/* All zeroes is empty. */
struct count {
	u64 raw;
	u64 enabled_ns;
	u64 running_ns;
	u64 covered_ns;	 /* the enabled time of the readings that ran at all */
	double estimate; /* for that time */
	double spread;	 /* of repeated runs: the standard error, as a share of the mean */
	bool assumed;	 /* its times are not its own, so a zero may mean that it never counted */
	bool borrowed;	 /* a copy of the figure of this CPU's core */
};

enum count_status {
	COUNTED,
	NOT_COUNTED,
	NOT_SUPPORTED,
};

void count_add(struct count *count, struct reading reading);
void count_merge(struct count *into, const struct count *from);

/* For a count whose own times are unknown: takes it to have run for @share of them. */
void count_assume_share(struct count *count, double share);

enum count_status count_status(const struct count *count, const struct stat_event *event);
const char *count_status_name(enum count_status status);

/* In the event's unit. */
double count_value(const struct count *count, const struct stat_event *event);
