// SPDX-License-Identifier: BSD-2-Clause
/* Reading and merging the values that columns describe. */
#include "report/column.h"

#include "report/report.h"

static void sum(void *into, const void *from)
{
	*(u64 *)into += *(const u64 *)from;
}

static void keep_larger(void *into, const void *from)
{
	*(u64 *)into = max_u64(*(u64 *)into, *(const u64 *)from);
}

static void merge_dists(void *into, const void *from)
{
	dist_merge(into, from);
}

static void release_dist(void *value)
{
	dist_free(value);
}

const struct merger merge_sum = { sum };
const struct merger merge_max = { keep_larger };
const struct merger merge_dist = { merge_dists, release_dist };

const char *dist_figure_key(enum dist_figure figure)
{
	static const char *const keys[NR_DIST_FIGURES] = {
		"count",  "total_ns", "min_ns", "avg_ns",  "max_ns",
		"p50_ns", "p90_ns",   "p99_ns", "p999_ns",
	};

	return keys[figure];
}

u64 dist_figure(const struct dist *dist, enum dist_figure figure)
{
	static const double ranks[] = { 0.5, 0.9, 0.99, 0.999 };

	switch (figure) {
	case DIST_COUNT:
		return dist->moments.count;
	case DIST_TOTAL:
		return dist->moments.total_ns;
	case DIST_MIN:
		return moments_min(&dist->moments);
	case DIST_AVG:
		return dist_avg(dist);
	case DIST_MAX:
		return dist->moments.max_ns;
	default:
		return dist_percentile(dist, ranks[figure - DIST_P50]);
	}
}

struct cell derive_figure(const struct report *report, const struct row *row,
			  const struct column *column)
{
	const struct dist *dist = (const void *)((const char *)row->data + column->offset);
	enum dist_figure figure = column->argument;

	if ((figure > DIST_TOTAL && !dist->moments.count) ||
	    (figure >= DIST_P50 && !dist->has_hist))
		return (struct cell){ 0 };
	return cell_number(figure == DIST_COUNT ? CELL_COUNT : CELL_DURATION,
			   dist_figure(dist, figure));
}

struct cell column_cell(const struct report *report, const struct row *row,
			const struct column *column)
{
	const void *value = (const char *)row->data + column->offset;

	if (column->derive)
		return column->derive(report, row, column);
	if (column->type == CELL_DIST)
		return (struct cell){ .type = CELL_DIST, .dist = value };
	return cell_number(column->type, *(const u64 *)value);
}

const struct column *schema_sort_column(const struct schema *schema, const char *key)
{
	for_each_column(column, schema) {
		if (column->sort && !strcmp(column->sort, key))
			return column;
	}
	return NULL;
}
