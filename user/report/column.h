/* SPDX-License-Identifier: BSD-2-Clause */
/* A tool's columns: the one table behind its merging, sorting, text, CSV, JSON and help. */
#pragma once

#include <stddef.h>

#include "report/dist.h"

struct report;
struct row;
struct json_object;

enum cell_type {
	CELL_EMPTY, /* "-" in text, null in JSON */
	CELL_COUNT,
	CELL_DURATION,
	CELL_MOMENT,
	CELL_SHARE, /* from 0 to 1 */
	CELL_REAL,
	CELL_TEXT,
	CELL_DIST, /* a JSON stat, or a CSV field for each of its numbers */
	CELL_JSON, /* JSON only: the printer takes over the object */
};

struct cell {
	enum cell_type type;
	bool at_least; /* the true figure may be larger: ">" in text */
	union {
		u64 number;
		double real;
		const char *text;
		const struct dist *dist;
		struct json_object *json;
	};
};

/* How a stored column's values combine when rows do. */
struct merger {
	void (*merge)(void *into, const void *from);
	void (*release)(void *value);
};

extern const struct merger merge_sum;  /* of u64 */
extern const struct merger merge_max;  /* of u64 */
extern const struct merger merge_dist; /* of struct dist */

/*
 * A column is stored (it has a merger, and its value is at @offset in the row's data), derived
 * (it has @derive, which runs after merging), or both. It is printed wherever it has a name.
 */
struct column {
	const char *heading; /* in the text table */
	const char *key;     /* in JSON and CSV; dots nest objects, a backslash escapes one */
	const char *sort;    /* for --sort, which puts large numbers first */
	const char *help;

	enum cell_type type; /* of a stored u64, or CELL_DIST; text aligns left */
	size_t offset;
	const struct merger *merger;
	struct cell (*derive)(const struct report *report, const struct row *row,
			      const struct column *column);
	u64 argument; /* for @derive */
};

/* A tool's rows. It may be built at run time, and must outlast the reports that use it. */
struct schema {
	const char *tool;
	const char *title; /* "Scheduling delay", to be followed by "of TARGETS for TIME" */
	size_t data_size;
	const struct column *columns;
	size_t nr_columns;
	const char *default_sort; /* also breaks ties; NULL keeps the groups' own order */

	/* Rows may be split further by an item, such as a function. */
	const char *item_key;	  /* in JSON: "function" */
	const char *item_heading; /* "FUNCTION" */
	char *(*item_name)(const struct report *report, u64 item);

	/* Whether the row has nothing that is worth a line of the text table. */
	bool (*is_dull)(const struct row *row);
};

#define for_each_column(column, schema)                         \
	for (const struct column *(column) = (schema)->columns; \
	     (column) < (schema)->columns + (schema)->nr_columns; (column)++)

#define STORED_SUM(data_type, field, cell_type) \
	.type = (cell_type), .offset = offsetof(data_type, field), .merger = &merge_sum
#define STORED_DIST(data_type, field) \
	.type = CELL_DIST, .offset = offsetof(data_type, field), .merger = &merge_dist

/* The figures of a distribution. */
enum dist_figure {
	DIST_COUNT,
	DIST_TOTAL,
	DIST_MIN,
	DIST_AVG,
	DIST_MAX,
	DIST_P50, /* these need its histogram */
	DIST_P90,
	DIST_P99,
	DIST_P999,
	NR_DIST_FIGURES,
};

#define FIGURE_OF(data_type, field, figure) \
	.offset = offsetof(data_type, field), .derive = derive_figure, .argument = (figure)

/* "count", "total_ns", ... */
const char *dist_figure_key(enum dist_figure figure);
u64 dist_figure(const struct dist *dist, enum dist_figure figure);
struct cell derive_figure(const struct report *report, const struct row *row,
			  const struct column *column);

struct cell column_cell(const struct report *report, const struct row *row,
			const struct column *column);

/* The column that has this sort key, or NULL. */
const struct column *schema_sort_column(const struct schema *schema, const char *key);

static inline struct cell cell_number(enum cell_type type, u64 number)
{
	return (struct cell){ .type = type, .number = number };
}

static inline struct cell cell_text(const char *text)
{
	return (struct cell){ .type = text ? CELL_TEXT : CELL_EMPTY, .text = text };
}

static inline struct cell cell_share(u64 part, u64 whole)
{
	return whole ? (struct cell){ .type = CELL_SHARE, .real = (double)part / whole }
		     : (struct cell){ 0 };
}
