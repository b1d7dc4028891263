// SPDX-License-Identifier: BSD-2-Clause
/* The text of `stat`: a line for each event of each row, in perf's order. */
#include <math.h>

#include "report/grid.h"
#include "stat/rows.h"
#include "util/number.h"

struct view {
	const struct report *report;
	const struct stat_layout *layout;
	struct grid *grid;
	size_t limit; /* of rows */
	size_t most_left_out;
	bool shows_cpus;
	bool shows_shares;
	bool shows_other;
};

static const struct count *count_of(const struct row *row, size_t event)
{
	return (const struct count *)row->data + event;
}

static void add_count(struct grid *grid, const struct count *count, const struct stat_event *event)
{
	enum count_status status = count_status(count, event);
	double value = count_value(count, event);

	if (status != COUNTED)
		grid_right(grid, "<%s>", count_status_name(status));
	else if (event_is_time(event))
		grid_right(grid, "%s", duration(round(value)).text);
	else if (event->unit)
		grid_right(grid, "%.2f %s", value, event->unit);
	else if (event->scale != 1 || (value < 10 && value != round(value)))
		grid_right(grid, "%.2f", value);
	else
		grid_right(grid, "%s", grouped_digits(round(value)).text);
}

static void add_metric(const struct view *view, const struct row *row, size_t event)
{
	enum metric_style style = view->layout->metrics[event].style;
	double value = stat_metric(view->report, row, event);

	if (isnan(value))
		grid_right(view->grid, "%s", view->layout->metric_only ? "-" : "");
	else if (style == METRIC_SHARE)
		grid_right(view->grid, "%.2f%%", 100 * value);
	else if (style == METRIC_RATE)
		grid_right(view->grid, "%s", rounded(value).text);
	else
		grid_right(view->grid, "%.3f", value);
}

static void start_headings(const struct view *view)
{
	grid_line(view->grid, STYLE_BOLD);
	if (view->report->grouping != GROUP_NONE)
		grid_left(view->grid, "%s", grouping_heading(view->report->grouping));
	if (view->shows_cpus)
		grid_right(view->grid, "CPUS");
}

static void start_line(struct view *view, const struct row *row, bool as_core)
{
	const struct report *report = view->report;
	AUTO_FREE char *label = as_core ? group_name(GROUP_CORE, report->machine, NULL, row->cpu)
					: row_label(report, row);

	view->shows_other |= row->other;
	grid_line(view->grid,
		  row->is_total && report->grouping != GROUP_NONE ? STYLE_BOLD : STYLE_PLAIN);
	if (report->grouping != GROUP_NONE)
		grid_left(view->grid, "%s", label);
	if (view->shows_cpus && row->nr_cpus)
		grid_right(view->grid, "%u", row->nr_cpus);
	else if (view->shows_cpus)
		grid_right(view->grid, "%s", "");
}

static void add_headings(const struct view *view)
{
	start_headings(view);
	grid_right(view->grid, "COUNT");
	grid_left(view->grid, "EVENT");
	grid_right(view->grid, "METRIC");
	grid_left(view->grid, "%s", "");
	if (view->layout->repeated)
		grid_right(view->grid, "SPREAD");
	if (view->shows_shares)
		grid_right(view->grid, "COUNTED");
}

static void add_line(struct view *view, const struct row *row, size_t index)
{
	const struct stat_layout *layout = view->layout;
	const struct stat_event *event = &layout->list->events[index];
	const struct count *count = count_of(row, index);
	AUTO_FREE char *name = text_printable(event->name);
	bool counted = count_status(count, event) == COUNTED;

	start_line(view, row,
		   event->percore && layout->grouping == GROUP_CPU &&
			   !layout->percore_show_thread && !row->is_total);
	add_count(view->grid, count, event);
	grid_left(view->grid, "%s", name);
	add_metric(view, row, index);
	grid_left(view->grid, "%s",
		  isnan(stat_metric(view->report, row, index)) ? ""
							       : layout->metrics[index].meaning);
	if (layout->repeated && counted && !isnan(count->spread))
		grid_right(view->grid, "+- %.2f%%", 100 * count->spread);
	else if (layout->repeated)
		grid_right(view->grid, "%s", "");
	if (view->shows_shares && count->running_ns < count->enabled_ns)
		grid_right(view->grid, "%s",
			   percentage((double)count->running_ns / count->enabled_ns).text);
}

static bool is_shown(const struct view *view, const struct row *row, size_t index)
{
	const struct stat_event *event = &view->layout->list->events[index];
	const struct count *count = count_of(row, index);

	if (event->unsupported || stat_is_elsewhere(view->layout, count))
		return false;
	if (event->partial && grouping_is_by_cpu(view->report->grouping) && !count->enabled_ns)
		return false;
	return !view->layout->hide_zeroes || count->raw || count->estimate ||
	       count->running_ns < count->enabled_ns;
}

static int by_count(const void *a, const void *b, void *index)
{
	const struct row *left = *(const struct row *const *)a,
			 *right = *(const struct row *const *)b;
	double x = count_of(left, *(size_t *)index)->estimate;
	double y = count_of(right, *(size_t *)index)->estimate;

	return (x < y) - (x > y) ?: strverscmp(left->name, right->name);
}

static void add_event(struct view *view, size_t index)
{
	const struct report *report = view->report;
	AUTO_FREE const struct row **rows = xcalloc(report->nr_rows, sizeof(*rows));
	size_t count = 0;

	for (size_t i = 0; i < report->nr_rows && report->grouping != GROUP_NONE; i++) {
		if (is_shown(view, report->rows[i], index))
			rows[count++] = report->rows[i];
	}
	if (!grouping_is_by_cpu(report->grouping) && !view->layout->own_order)
		qsort_r(rows, count, sizeof(*rows), by_count, &index);
	if (index && report->grouping != GROUP_NONE)
		grid_line(view->grid, STYLE_PLAIN);
	for (size_t i = 0; i < count && i < view->limit; i++)
		add_line(view, rows[i], index);
	add_line(view, report->total, index);
	view->most_left_out = max_u64(view->most_left_out, count - min_u64(count, view->limit));
}

static void add_unit(struct view *view, const struct row *row)
{
	for (size_t i = 0; i < view->layout->list->nr_events; i++) {
		if (row->is_total || is_shown(view, row, i))
			add_line(view, row, i);
	}
	if (!row->is_total && view->layout->list->nr_events > 1)
		grid_line(view->grid, STYLE_PLAIN);
}

static void add_metrics(struct view *view, const struct row *row)
{
	start_line(view, row, false);
	for (size_t i = 0; i < view->layout->list->nr_events; i++)
		add_metric(view, row, i);
}

static void add_metric_headings(const struct view *view)
{
	start_headings(view);
	for (size_t i = 0; i < view->layout->list->nr_events; i++) {
		AUTO_FREE char *heading = text_printable(view->layout->metrics[i].heading);

		grid_right(view->grid, "%s", heading);
	}
}

static void add_each_row(struct view *view, void (*add)(struct view *view, const struct row *row))
{
	const struct report *report = view->report;
	size_t count = report->grouping == GROUP_NONE ? 0 : report->nr_rows;

	for (size_t i = 0; i < count && i < view->limit; i++)
		add(view, report->rows[i]);
	add(view, report->total);
	view->most_left_out = count - min_u64(count, view->limit);
}

static bool goes_by_event(enum grouping grouping)
{
	return grouping == GROUP_NONE || grouping == GROUP_THREAD || grouping == GROUP_PROCESS ||
	       grouping == GROUP_COMM || grouping == GROUP_CPU;
}

static void print_footer(const struct view *view, const struct output *output)
{
	const char *dim = output_style(output, STYLE_DIM),
		   *plain = output_style(output, STYLE_PLAIN);

	if (view->shows_other)
		fprintf(output->file,
			"%s(other) is what no task answers for, mostly on idle CPUs.%s\n", dim,
			plain);
	if (view->most_left_out)
		fprintf(output->file, "%sThe total holds more rows; --top %zu shows all.%s\n", dim,
			view->limit + view->most_left_out, plain);
}

void stat_print(const struct output *output, const struct report *report)
{
	const struct stat_layout *layout = layout_of(report);
	bool by_cpu = grouping_is_by_cpu(report->grouping);
	struct view view = {
		report,
		layout,
		grid_new(),
		output->top ?: (by_cpu ? MAX_CPUS : DEFAULT_TEXT_ROWS),
		.shows_cpus = by_cpu && report->grouping != GROUP_CPU,
	};

	for (size_t i = 0; i < layout->list->nr_events; i++)
		view.shows_shares |= count_of(report->total, i)->running_ns <
				     count_of(report->total, i)->enabled_ns;
	if (layout->metric_only) {
		add_metric_headings(&view);
		add_each_row(&view, add_metrics);
	} else if (goes_by_event(report->grouping)) {
		add_headings(&view);
		for (size_t i = 0; i < layout->list->nr_events; i++)
			add_event(&view, i);
	} else {
		add_headings(&view);
		add_each_row(&view, add_unit);
	}
	grid_print(view.grid, output);
	print_footer(&view, output);
}
