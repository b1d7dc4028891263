/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * The rows of `stat`. A row's data is a struct count for each event, then one for the task
 * clock, which metrics need whether or not it is shown.
 */
#pragma once

#include "report/output.h"
#include "stat/metrics.h"

struct stat_layout {
	struct schema schema;
	const struct event_list *list;
	enum grouping grouping;
	bool metric_only;
	bool repeated;
	bool percore_show_thread;
	bool hide_zeroes;
	bool own_order; /* --sort was given */

	/* Set by stat_layout_build(). */
	struct metric *metrics; /* one for each event */
	struct column *columns;
};

void stat_layout_build(struct stat_layout *layout);
void stat_layout_free(struct stat_layout *layout);

static inline const struct stat_layout *layout_of(const struct report *report)
{
	return container_of(report->schema, struct stat_layout, schema);
}

/* Whether the row's figure is that of another row, and is not to be shown again. */
bool stat_is_elsewhere(const struct stat_layout *layout, const struct count *count);

double stat_metric(const struct report *report, const struct row *row, size_t event);

/* In a finished report by CPU, gives each CPU its whole core's count of the percore events. */
void stat_sum_cores(struct report *report);

/* view.c */
void stat_print(const struct output *output, const struct report *report);
