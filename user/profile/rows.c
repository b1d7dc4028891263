// SPDX-License-Identifier: BSD-2-Clause
/* The rows of `profile`, and its text report. */
#include "profile/rows.h"

#include "report/grid.h"

#define NR_LEADERS 5

struct function {
	char *name;
	u32 item;
	UT_hash_handle hh;
};

struct address {
	u64 address;
	u32 item;
	UT_hash_handle hh;
};

/* Takes over @name. */
static u32 item_named(struct catalog *catalog, char *name)
{
	struct function *function;

	HASH_FIND_STR(catalog->by_name, name, function);
	if (function) {
		free(name);
		return function->item;
	}
	function = xcalloc(1, sizeof(*function));
	function->name = name;
	function->item = catalog->count;
	*array_push(catalog->names, catalog->count) = name;
	HASH_ADD_KEYPTR(hh, catalog->by_name, name, strlen(name), function);
	return function->item;
}

u32 catalog_item(struct catalog *catalog, u64 address)
{
	struct address *known;

	HASH_FIND(hh, catalog->by_address, &address, sizeof(address), known);
	if (known)
		return known->item;
	known = xcalloc(1, sizeof(*known));
	known->address = address;
	known->item = item_named(catalog, catalog->name_of(catalog->context, address));
	HASH_ADD(hh, catalog->by_address, address, sizeof(address), known);
	return known->item;
}

static void function_free(struct function *function)
{
	free(function->name);
	free(function);
}

void catalog_free(struct catalog *catalog)
{
	hash_destroy(catalog->by_name, function_free);
	hash_destroy(catalog->by_address, free);
	free(catalog->names);
}

static char *item_name(const struct report *report, u64 item)
{
	return xstrdup(((const struct catalog *)report->context)->names[item]);
}

/* Calls nest, so these two mean nothing when summed over functions. */
static struct cell total_time(const struct report *report, const struct row *row,
			      const struct column *column)
{
	const struct profile_row *data = row->data;

	if (row->is_total)
		return (struct cell){ 0 };
	return (struct cell){ CELL_DURATION, data->unfinished,
			      .number = data->latency.moments.total_ns + data->unfinished_ns };
}

static struct cell average(const struct report *report, const struct row *row,
			   const struct column *column)
{
	return row->is_total ? (struct cell){ 0 } : derive_figure(report, row, column);
}

#define FIGURE(figure) FIGURE_OF(struct profile_row, latency, figure)
#define SUM(field, type) STORED_SUM(struct profile_row, field, type)

static const struct column columns[] = {
	{ "TOTAL", .sort = "total", .derive = total_time,
	  .help = "time from entry to return; \">\" marks a sum with calls that have not returned" },
	{ "AVG", .sort = "avg", .derive = average, .argument = DIST_AVG,
	  .offset = offsetof(struct profile_row, latency), .help = "mean time of a call" },
	{ "MAX", .sort = "max", FIGURE(DIST_MAX), .help = "longest call" },
	{ "COUNT", .sort = "count", FIGURE(DIST_COUNT), .help = "calls that returned" },
	{ .key = "latency", STORED_DIST(struct profile_row, latency) },
	{ "SELF", "self_ns", "self", SUM(self_ns, CELL_DURATION),
	  .help = "their time outside the traced functions that they called" },
	{ NULL, "asleep_ns", "asleep", SUM(asleep_ns, CELL_DURATION) },
	{ .key = "unfinished.count", SUM(unfinished, CELL_COUNT) },
	{ .key = "unfinished.total_ns", SUM(unfinished_ns, CELL_DURATION) },
};

const struct schema profile_schema = {
	.tool = "profile",
	.title = "Kernel functions",
	.data_size = sizeof(struct profile_row),
	.columns = columns,
	.nr_columns = ARRAY_SIZE(columns),
	.default_sort = "total",
	.item_key = "function",
	.item_heading = "FUNCTION",
	.item_name = item_name,
};

static u64 time_at(const struct row *row, size_t offset)
{
	return *(const u64 *)((const char *)row->data + offset);
}

static int by_time_at(const void *left, const void *right, void *offset)
{
	u64 a = time_at(*(struct row *const *)left, *(size_t *)offset);
	u64 b = time_at(*(struct row *const *)right, *(size_t *)offset);

	return (a < b) - (a > b);
}

/* The top of the table is often one chain of callers. This says where the time itself went. */
static void print_leaders(const struct output *output, const struct report *report,
			  const char *heading, size_t offset)
{
	AUTO_FREE struct row **rows = xcalloc(report->nr_rows, sizeof(*rows));
	u64 whole_ns = time_at(report->total, offsetof(struct profile_row, self_ns));
	struct grid *grid;

	if (!whole_ns || !time_at(report->total, offset))
		return;
	memcpy(rows, report->rows, report->nr_rows * sizeof(*rows));
	qsort_r(rows, report->nr_rows, sizeof(*rows), by_time_at, &offset);
	fprintf(output->file, "\n%s:\n", heading);
	grid = grid_new();
	for (size_t i = 0; i < min_u64(NR_LEADERS, report->nr_rows) && time_at(rows[i], offset);
	     i++) {
		AUTO_FREE char *function = text_printable(rows[i]->item_name);
		AUTO_FREE char *group = row_label(report, rows[i]);
		u64 ns = time_at(rows[i], offset);

		grid_line(grid, STYLE_PLAIN);
		grid_left(grid, "  %s%s%s", function, *group ? " in " : "", group);
		grid_right(grid, "%s", duration(ns).text);
		grid_right(grid, "%s", percentage((double)ns / whole_ns).text);
	}
	grid_print(grid, output);
}

void profile_print(const struct output *output, const struct report *report)
{
	if (!report->nr_rows) {
		fputs("The targets called no traced function.\n", output->file);
		return;
	}
	print_table(output, report);
	if (report->nr_rows <= (output->top ?: DEFAULT_TEXT_ROWS))
		return;
	print_leaders(output, report, "Most self time", offsetof(struct profile_row, self_ns));
	print_leaders(output, report, "The time in schedule, by the function that went to sleep",
		      offsetof(struct profile_row, asleep_ns));
}
