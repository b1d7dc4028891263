// SPDX-License-Identifier: BSD-2-Clause
/* The reports of `offcpu` for people. */
#include "offcpu/view.h"

#include "offcpu/flamegraph.h"
#include "symbols/print.h"

#define DEFAULT_STACKS 5

static void print_summary(FILE *file, const struct report *report)
{
	const struct time_apart *apart = &((const struct offcpu_rows *)report->context)->apart;
	const struct offcpu_row *total = report->total->data;
	u64 preempted_ns = total->preempted.moments.total_ns + total->unfinished_preempted_ns;

	fprintf(file, "Blocked for %s", duration(row_time(report->total) - preempted_ns).text);
	if (apart->filtered_ns)
		fprintf(file, " (%s more is filtered out)", duration(apart->filtered_ns).text);
	fprintf(file, "; preempted for %s; queued after wakeups for %s.\n",
		duration(preempted_ns + apart->preempted_ns).text, duration(apart->queued_ns).text);
}

static void print_stack(const struct output *output, const struct frames *stack, bool frameless)
{
	print_frames(output, "kernel", stack->names, stack->nr_kernel, NULL);
	print_frames(output, "user", stack->names + stack->nr_kernel,
		     stack->count - stack->nr_kernel, frameless ? "(no frame pointer)" : NULL);
}

static void print_heading(const struct output *output, const struct report *report,
			  const struct row *row)
{
	const struct site *site = row_site(report, row);
	const struct offcpu_row *data = row->data;
	u64 count = data->blocked.moments.count + data->preempted.moments.count;
	bool unfinished = data->unfinished_blocked_ns || data->unfinished_preempted_ns;
	AUTO_FREE char *label = row_label(report, row);

	fprintf(output->file, "\n%s%5s  %-8s %s%s %s", output_style(output, STYLE_BOLD),
		percentage((double)row_time(row) / row_time(report->total)).text,
		duration(row_time(row)).text, label, output_style(output, STYLE_PLAIN),
		!site			? "off the CPU"
		: site->state == OFF_IO ? "in I/O"
					: off_state_names[site->state]);
	if (count)
		fprintf(output->file, " %llu%s time%s", count, unfinished ? "+" : "",
			plural(count + unfinished));
	fprintf(output->file, "; longest %s%s, began %s\n", data->longest.cut ? ">" : "",
		duration(data->longest.ns).text,
		output_moment(output, report->machine, data->longest.start_ns).text);
}

static void print_row(const struct output *output, const struct report *report,
		      const struct row *row)
{
	const struct site *site = row_site(report, row);

	print_heading(output, report, row);
	if (!site || !site->stack.count)
		print_frames(output, "", (const char *[]){ "(no stack)" }, 1, NULL);
	if (!site)
		return;
	print_stack(output, &site->stack, site->frameless);
	if (site->waker) {
		print_frames(output, "woken by", &site->waker, 1, NULL);
		print_stack(output, &site->waker_stack, false);
	}
}

/* As most of a machine's threads do. They would bury the ones that had work to do. */
static bool slept_throughout(const struct report *report, const struct row *row)
{
	const struct site *site = row_site(report, row);
	const struct offcpu_row *data = row->data;

	return site && (site->state == OFF_SLEEPING || site->state == OFF_IDLE) &&
	       !data->blocked.moments.count && data->longest.start_ns <= report->start_ns &&
	       data->longest.start_ns + data->longest.ns >= report->end_ns;
}

void offcpu_print(const struct output *output, const struct report *report)
{
	size_t limit = output->top ?: DEFAULT_STACKS, shown = 0, nr_dull = 0, room_for_dull;
	u64 shown_ns = 0;

	for (size_t i = 0; i < report->nr_rows; i++)
		nr_dull += slept_throughout(report, report->rows[i]);
	room_for_dull = output->top ? limit : limit - min_u64(limit, report->nr_rows - nr_dull);
	print_summary(output->file, report);
	for (size_t i = 0; i < report->nr_rows && shown < limit; i++) {
		if (slept_throughout(report, report->rows[i])) {
			if (!room_for_dull)
				continue;
			room_for_dull--;
			nr_dull--;
		}
		print_row(output, report, report->rows[i]);
		shown_ns += row_time(report->rows[i]);
		shown++;
	}
	if (shown == report->nr_rows)
		return;
	fprintf(output->file, "\n%s%s in %zu more stack%s", output_style(output, STYLE_DIM),
		duration(row_time(report->total) - shown_ns).text, report->nr_rows - shown,
		plural(report->nr_rows - shown));
	if (nr_dull)
		fprintf(output->file, " (%zu asleep throughout)", nr_dull);
	fprintf(output->file, "; --top %zu shows all.%s\n", report->nr_rows,
		output_style(output, STYLE_PLAIN));
}

void offcpu_draw(FILE *file, const struct report *report)
{
	struct output words = { 0 };
	AUTO_FREE char *text = NULL;
	struct folded_line *lines;
	size_t size, count;

	words.file = xopen_memstream(&text, &size);
	print_title(&words, report);
	print_summary(words.file, report);
	print_notes(&words, report, words.file);
	if (fclose(words.file))
		out_of_memory();
	lines = fold_report(report, &count);
	flamegraph_write(file, text, lines, count);
	folded_free(lines, count);
}
