// SPDX-License-Identifier: BSD-2-Clause
/* The rows of `func`. */
#include "func/rows.h"

#include <json-c/json.h>

struct func_row *func_row_at(struct report *report, const struct tally *source)
{
	struct func_row *row = report_row(report, source)->data;

	/* A row without samples has the same keys as the others. */
	row->latency.has_hist = true;
	return row;
}

void func_row_add_tally(struct func_row *row, const struct func_tally *tally, bool linear)
{
	dist_add_series(&row->latency, &tally->latency, &tally->hist);
	for (u32 i = 0; linear && i < HIST_BUCKETS; i++) {
		if (tally->linear[0].counts[i])
			dist_add_bucket(&row->linear, i, tally->linear[0].counts[i]);
	}
	row->off_cpu.wait_ns += tally->off_cpu.wait_ns;
	row->off_cpu.delay_ns += tally->off_cpu.delay_ns;
	row->unfinished += tally->cut_count;
	row->unfinished_ns += tally->cut_ns;
}

void func_row_add_open(struct func_row *row, u64 ns)
{
	row->unfinished++;
	row->unfinished_ns += ns;
	row->longest_open_ns = max_u64(row->longest_open_ns, ns);
}

struct split split_of(u64 ns, const struct off_cpu *off_cpu)
{
	u64 wait = min_u64(off_cpu->wait_ns, ns), queued = min_u64(off_cpu->delay_ns, wait);

	return (struct split){ ns - wait, queued, wait - queued };
}

size_t linear_bars(const struct linear_scale *scale, const struct func_row *row,
		   struct bar bars[HIST_BUCKETS])
{
	bars[0] = (struct bar){ 0, scale->min_ns };
	for (u32 i = 1; i <= scale->count + 1; i++)
		bars[i] = (struct bar){ bars[i - 1].high_ns, scale->min_ns + i * scale->width_ns };
	bars[scale->count + 1].high_ns = NEVER;
	for (u32 i = 0; i < row->linear.nr_buckets; i++)
		bars[row->linear.buckets[i].index].count = row->linear.buckets[i].count;
	return scale->count + 2;
}

static struct cell linear_buckets(const struct report *report, const struct row *row,
				  const struct column *column)
{
	const struct func_view *view = report->context;
	const struct func_row *data = row->data;
	struct json_object *buckets = json_object_new_array();
	struct bar bars[HIST_BUCKETS];
	size_t count = linear_bars(&view->settings->linear, data, bars);

	for (const struct bar *bar = bars; bar < bars + count; bar++) {
		u64 high = bar->high_ns == NEVER ? data->latency.moments.max_ns + 1 : bar->high_ns;
		struct json_object *bucket;

		if (!bar->count)
			continue;
		bucket = json_object_new_array();
		json_object_array_add(bucket, json_object_new_uint64(bar->low_ns));
		json_object_array_add(bucket, json_object_new_uint64(high));
		json_object_array_add(bucket, json_object_new_uint64(bar->count));
		json_object_array_add(buckets, bucket);
	}
	return (struct cell){ CELL_JSON, .json = buckets };
}

static struct cell split_part(const struct report *report, const struct row *row,
			      const struct column *column)
{
	const struct func_row *data = row->data;
	u64 total = data->latency.moments.total_ns;
	struct split split = split_of(total, &data->off_cpu);
	u64 part = *(const u64 *)((const char *)&split + column->argument);

	return column->key ? cell_number(CELL_DURATION, part) : cell_share(part, total);
}

static struct cell all_time(const struct report *report, const struct row *row,
			    const struct column *column)
{
	const struct func_row *data = row->data;

	return cell_number(CELL_DURATION, data->latency.moments.total_ns + data->unfinished_ns);
}

static char *function_name(const struct report *report, u64 item)
{
	const struct func_view *view = report->context;

	return xstrdup(view->functions->by_number[item]->name);
}

#define FIGURE(figure) FIGURE_OF(struct func_row, latency, figure)
#define SUM(field, type) STORED_SUM(struct func_row, field, type)
#define PART(field) .derive = split_part, .argument = offsetof(struct split, field)

static const struct column columns[] = {
	{ .sort = "total", .derive = all_time },
	{ "TOTAL", FIGURE(DIST_TOTAL), .help = "time in the calls that ended, callees included" },
	{ "COUNT", .sort = "count", FIGURE(DIST_COUNT), .help = "those calls" },
	{ "AVG", .sort = "avg", FIGURE(DIST_AVG), .help = "their mean time" },
	{ "MIN", .sort = "min", FIGURE(DIST_MIN), .help = "the shortest" },
	{ "P99", .sort = "p99", FIGURE(DIST_P99), .help = "the 99th percentile, within 7%" },
	{ "MAX", .sort = "max", FIGURE(DIST_MAX), .help = "the longest" },
	{ "ON-CPU", .sort = "on-cpu", PART(on_cpu_ns),
	  .help = "with --split, the share of TOTAL spent running" },
	{ "QUEUED", .sort = "queued", PART(queued_ns),
	  .help = "the share spent waiting for a CPU" },
	{ "ASLEEP", .sort = "asleep", PART(asleep_ns),
	  .help = "the share spent asleep or blocked" },
	{ "OPEN", .sort = "unfinished", .type = CELL_COUNT,
	  .offset = offsetof(struct func_row, unfinished),
	  .help = "unfinished calls: cut by the start or end of the trace" },
	{ "OPEN FOR", .type = CELL_DURATION, .offset = offsetof(struct func_row, unfinished_ns),
	  .help = "their time so far, which the default order counts in" },

	{ .key = "latency", STORED_DIST(struct func_row, latency) },
	{ .key = "unfinished.count", SUM(unfinished, CELL_COUNT) },
	{ .key = "unfinished.total_ns", SUM(unfinished_ns, CELL_DURATION) },
	{ .key = "unfinished.max_ns",
	  .type = CELL_DURATION,
	  .merger = &merge_max,
	  .offset = offsetof(struct func_row, longest_open_ns) },
	{ .key = "split.on_cpu_ns", PART(on_cpu_ns) },
	{ .key = "split.queued_ns", PART(queued_ns) },
	{ .key = "split.asleep_ns", PART(asleep_ns) },
	{ .key = "linear_buckets", .type = CELL_JSON, .derive = linear_buckets },
	{ STORED_DIST(struct func_row, linear) },
	{ SUM(off_cpu.wait_ns, CELL_DURATION) },
	{ SUM(off_cpu.delay_ns, CELL_DURATION) },
};

_Static_assert(ARRAY_SIZE(columns) <= MAX_FUNC_COLUMNS, "raise MAX_FUNC_COLUMNS");

const struct schema func_schema = {
	.tool = "func",
	.title = "Function latency",
	.data_size = sizeof(struct func_row),
	.columns = columns,
	.nr_columns = ARRAY_SIZE(columns),
	.default_sort = "total,count",
	.item_key = "function",
	.item_heading = "FUNCTION",
	.item_name = function_name,
};

void func_view_init(struct func_view *view, const struct func_settings *settings,
		    const struct functions *functions)
{
	*view = (struct func_view){ settings, functions, func_schema };
	view->schema.columns = view->columns;
	view->schema.nr_columns = 0;
	if (settings->events.count)
		view->schema.title = "Time between tracepoints";
	for_each_column(column, &func_schema) {
		if ((column->derive != split_part || settings->split) &&
		    (column->derive != linear_buckets || settings->linear.width_ns))
			view->columns[view->schema.nr_columns++] = *column;
	}
}
