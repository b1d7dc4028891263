// SPDX-License-Identifier: BSD-2-Clause
/* The text report of `func`, and its lines for slow calls. */
#include <json-c/json.h>

#include "func/rows.h"
#include "symbols/stacks.h"

static void print_split(FILE *file, u64 ns, const struct off_cpu *off_cpu)
{
	struct split split = split_of(ns, off_cpu);
	double whole = ns ?: 1;

	fprintf(file, "  on CPU %s (%s)  waiting for a CPU %s (%s)  asleep %s (%s)\n",
		duration(split.on_cpu_ns).text, percentage(split.on_cpu_ns / whole).text,
		duration(split.queued_ns).text, percentage(split.queued_ns / whole).text,
		duration(split.asleep_ns).text, percentage(split.asleep_ns / whole).text);
}

static void print_calls(const struct output *output, const struct func_settings *settings,
			const char *name, const struct func_row *row)
{
	struct histogram_style style = { .hide_empty = settings->hide_empty };
	AUTO_FREE char *heading = text_printable(name);
	struct bar bars[HIST_BUCKETS];

	if (settings->linear.width_ns && row->latency.moments.count) {
		size_t count = linear_bars(&settings->linear, row, bars);
		bool from_zero = !settings->linear.min_ns;

		print_bars(output, heading, bars + from_zero, count - from_zero, style);
		print_statistics(output, &row->latency);
	} else {
		print_histogram(output, heading, &row->latency, style);
	}
	if (settings->split && row->latency.moments.count)
		print_split(output->file, row->latency.moments.total_ns, &row->off_cpu);
	if (!row->unfinished)
		return;
	fprintf(output->file, "  unfinished: %llu call%s, %s so far", row->unfinished,
		plural(row->unfinished), duration(row->unfinished_ns).text);
	if (row->unfinished > 1 && row->longest_open_ns)
		fprintf(output->file, ", the oldest for %s", duration(row->longest_open_ns).text);
	fputc('\n', output->file);
}

static void print_each_row(const struct output *output, const struct report *report)
{
	const struct func_view *view = report->context;
	size_t count;
	AUTO_FREE const struct row **rows = table_rows(output, report, &count);

	for (size_t i = 0; i < count; i++) {
		AUTO_FREE char *label = row_label(report, rows[i]);
		bool grouped = report->grouping != GROUP_NONE;
		AUTO_FREE char *heading = xasprintf("%s%s%s", rows[i]->item_name,
						    grouped ? " in " : "", grouped ? label : "");

		fputc('\n', output->file);
		print_calls(output, view->settings, heading, rows[i]->data);
	}
}

void func_print(const struct output *output, const struct report *report)
{
	const struct func_view *view = report->context;
	const struct functions *functions = view->functions;
	bool table = functions->count > 1 || report->grouping != GROUP_NONE;

	if (!report->nr_rows) {
		fputs("No call was made.\n", output->file);
		return;
	}
	if (table)
		print_table(output, report);
	if (functions->count == 1) {
		fputs(table ? "\n" : "", output->file);
		print_calls(output, view->settings, functions->by_number[0]->name,
			    report->total->data);
	}
	if (table && view->settings->hist_per_row)
		print_each_row(output, report);
}

static void add_number(struct json_object *object, const char *key, u64 number)
{
	json_object_object_add(object, key, json_object_new_uint64(number));
}

static struct json_object *json_of_call(const struct func_view *view, const struct slow_call *call,
					u64 end_ns, const struct stack_names *stack)
{
	struct json_object *object = json_object_new_object(), *inner;
	struct split split = split_of(call->ns, &call->off_cpu);

	json_object_object_add(object, "function",
			       json_of_name(view->functions->by_number[call->function]->name));
	json_object_object_add(object, "name", json_of_name(call->who.comm));
	add_number(object, "tid", call->who.tid);
	add_number(object, "pid", call->who.pid);
	add_number(object, "cpu", call->cpu);
	add_number(object, "start_ns", end_ns - call->ns);
	add_number(object, "latency_ns", call->ns);
	if (view->settings->split) {
		json_object_object_add(object, "split", inner = json_object_new_object());
		add_number(inner, "on_cpu_ns", split.on_cpu_ns);
		add_number(inner, "queued_ns", split.queued_ns);
		add_number(inner, "asleep_ns", split.asleep_ns);
	}
	if (stack) {
		json_object_object_add(object, "stack", inner = json_object_new_array());
		for (size_t i = 0; i < stack->count; i++)
			json_object_array_add(inner, json_of_name(stack->names[i]));
	}
	return object;
}

void func_print_slow_call(const struct output *output, const struct report *report,
			  const struct slow_call *call, u64 end_ns, const struct stack_names *stack)
{
	const struct func_view *view = report->context;
	AUTO_FREE char *function = text_printable(view->functions->by_number[call->function]->name);
	AUTO_FREE char *comm = text_printable(call->who.comm);
	/* These lines would spoil a table. */
	FILE *file = output->format == FORMAT_CSV ? stderr : output->file;

	if (output->format == FORMAT_JSON) {
		fputs("{\"schema\":1,\"tool\":\"func\",\"call\":", file);
		json_print(file, json_of_call(view, call, end_ns, stack));
		fputs("}\n", file);
		return;
	}
	fprintf(file, "%s  %7s  %s in %s:%u on CPU %u\n",
		output_moment(output, report->machine, end_ns).text, duration(call->ns).text,
		function, comm, call->who.tid, call->cpu);
	if (view->settings->split)
		print_split(file, call->ns, &call->off_cpu);
	for (size_t i = 0; stack && i < stack->count; i++) {
		AUTO_FREE char *name = text_printable(stack->names[i]);

		fprintf(file, "    %s\n", name);
	}
}
