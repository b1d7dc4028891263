// SPDX-License-Identifier: BSD-2-Clause
/* The pages of `top` that are plain text: one row in full, and the keys. */
#include "report/grid.h"
#include "report/histogram.h"
#include "top/view.h"

/* Apart from the holders and the histogram's bars. */
#define FIXED_LINES 8
#define LEAST_BARS 3

const char help_text[] =
	"c g p t n       group by container, cgroup, process, thread or task name\n"
	"< > Left Right  sort by the previous or the next column (s: the next)\n"
	"/               filter by a row's or its container's name; Esc clears it\n"
	"Up Down k j     choose a row; also PgUp, PgDn, Home and End\n"
	"Enter           the row's delay histogram, and who held its CPU\n"
	"Space           pause, and go on\n"
	"q               quit\n"
	"\n"
	"WAITING  time queued for a CPU or throttled by a quota, summed over threads\n"
	"SHARE    that, as a part of the time that the row wanted to run\n"
	"MAX      the longest delay\n"
	"ACCOUNT  the row's wall time: # running  Q queued  T throttled  I I/O\n"
	"         B blocked  . sleeping  ? unknown\n"
	"CAUSE    as `waitscope why` names it; + if there is a second\n"
	"\n"
	"The strip has a mark for each interval, the latest on the right: the mean\n"
	"number of tasks that were queued. CPUs that share a line show their worst.\n";

static void print_account(FILE *out, const struct why_row *row)
{
	const enum cause_kind *causes = row->verdict.causes;

	for (int part = 0; part < NR_PARTS; part++)
		fprintf(out, "%-9s %6s%s", part_name(part), duration(row->sums.part_ns[part]).text,
			part == PART_THROTTLED ? "\n" : "   ");
	fprintf(out, "\nCause: %s", causes[0] == CAUSE_NONE ? "none" : "");
	for (int i = 0; i < NR_CAUSES && causes[i] != CAUSE_NONE; i++)
		fprintf(out, "%s%s %s", i ? ", " : "", cause_name(causes[i]),
			percentage(row->verdict.shares[causes[i]]).text);
	if (causes[0] != CAUSE_NONE)
		fputs(" of the time that it wanted to run", out);
	fputs("\n\n", out);
}

static void add_holder(struct grid *grid, const struct report *report, const struct blamed *blamed,
		       u64 queued_ns)
{
	bool has_cgroup = blamed->kind == BLAMED_TASK || blamed->kind == BLAMED_CGROUP;
	const struct cgroup *cgroup =
		has_cgroup ? machine_cgroup(report->machine, blamed->holder.cgroup) : NULL;
	AUTO_FREE char *where = text_printable(cgroup ? cgroup->container ?: cgroup->path : "");
	AUTO_FREE char *name = text_printable(blamed_name(blamed));

	grid_line(grid, STYLE_PLAIN);
	if (blamed->kind == BLAMED_TASK)
		grid_left(grid, "%s:%u%s", name, blamed->holder.pid, blamed->own ? " (own)" : "");
	else
		grid_left(grid, "%s", name);
	grid_right(grid, "%s", duration(blamed->ns).text);
	grid_right(grid, "%s", percentage((double)blamed->ns / max_u64(queued_ns, 1)).text);
	grid_left(grid, "%s", where);
}

static void print_holders(const struct output *output, const struct report *report,
			  const struct why_row *row, size_t count)
{
	struct grid *grid = grid_new();

	grid_line(grid, STYLE_PLAIN);
	grid_left(grid, "WHO HELD ITS CPU");
	grid_right(grid, "FOR");
	grid_right(grid, "SHARE");
	grid_left(grid, "IN");
	for (size_t i = 0; i < count; i++)
		add_holder(grid, report, &row->holders.all[i], row->sums.part_ns[PART_QUEUED]);
	grid_print(grid, output);
	fputc('\n', output->file);
}

/* Where there are too many bars, the shortest delays share the first: the tail matters more. */
static void print_delays(const struct output *output, const struct dist *delay, size_t room)
{
	struct bar bars[NR_LOG2_BARS], *first = bars;
	size_t count = log2_bars(delay, bars);
	AUTO_FREE char *heading = xasprintf(
		"Delay: count %llu  avg %s  p50 %s  p99 %s  max %s", delay->moments.count,
		duration(dist_avg(delay)).text, duration(dist_percentile(delay, 0.5)).text,
		duration(dist_percentile(delay, 0.99)).text, duration(delay->moments.max_ns).text);

	for (; count > room; count--, first++) {
		first[1].low_ns = first->low_ns;
		first[1].count += first->count;
	}
	print_bars(output, heading, first, count, (struct histogram_style){ 0 });
}

char *detail_text(const struct report *report, const struct row *row, int nr_lines)
{
	size_t room = max_u64(nr_lines, FIXED_LINES + LEAST_BARS) - FIXED_LINES;
	const struct why_row *data = row->data;
	size_t nr_holders = min_u64(data->holders.count, room / 3), size;
	AUTO_FREE char *label = row_label(report, row);
	char *text;
	struct output output = { .file = xopen_memstream(&text, &size) };

	fprintf(output.file, "%s\n", label);
	print_account(output.file, data);
	print_holders(&output, report, data, nr_holders);
	print_delays(&output, &data->delay, room - nr_holders);
	fclose(output.file);
	return text;
}
