// SPDX-License-Identifier: BSD-2-Clause
/* The text report of `latency`: the table, the worst delay, then the histograms. */
#include "latency/view.h"

static void print_worst(const struct output *output, const struct report *report)
{
	const struct latency_row *total = report->total->data;
	const struct longest_delay *worst = &total->worst.delay;
	AUTO_FREE char *comm = NULL;
	AUTO_FREE char *place = NULL;
	const struct cgroup *cgroup;

	if (!worst->ns)
		return;
	comm = text_printable(worst->who.comm);
	cgroup = machine_cgroup(report->machine, worst->who.cgroup);
	place = text_printable(cgroup->container ?: cgroup->path);
	fprintf(output->file, "\nWorst delay: %s%s%s%s%s for %s:%u, from %s",
		output_style(output, STYLE_BOLD), total->worst.cut ? "over " : "",
		duration(worst->ns).text, output_style(output, STYLE_PLAIN),
		worst_delay_goes_on(&total->worst, report) ? " and still waiting" : "", comm,
		worst->who.tid,
		output_moment(output, report->machine, worst->end_ns - worst->ns).text);
	/* A perf.data has no cgroups. */
	if (worst->who.cgroup)
		fprintf(output->file, ", in %s %s", cgroup->container ? "container" : "cgroup",
			place);
	fputc('\n', output->file);
}

static void print_histograms(const struct output *output, const struct report *report,
			     const struct row *row, const struct latency_view *view)
{
	static const struct {
		int hist;
		const char *title;
	} hists[] = {
		{ HIST_DELAY, "Delay" },
		{ SERIES_WAKEUP, "Delay after a wakeup" },
		{ SERIES_PREEMPT, "Delay after a preemption" },
		{ SERIES_WAIT, "Wait time" },
		{ SERIES_RUN, "Run time" },
	};
	const struct latency_row *data = row->data;
	AUTO_FREE char *label = row->is_total ? NULL : row_label(report, row);

	for (size_t i = 0; i < ARRAY_SIZE(hists); i++) {
		int hist = hists[i].hist;
		AUTO_FREE char *heading = NULL;

		if (!(view->hists >> hist & 1))
			continue;
		heading = xasprintf("%s%s%s", hists[i].title, label ? " of " : "", label ?: "");
		fputc('\n', output->file);
		print_histogram(output, heading,
				hist == HIST_DELAY ? &data->delay : &data->series[hist],
				view->style);
	}
}

void latency_print(const struct output *output, const struct report *report,
		   const struct latency_view *view)
{
	size_t count;
	AUTO_FREE const struct row **rows = table_rows(output, report, &count);

	if (!report->nr_rows) {
		fputs("No task matched.\n", output->file);
		return;
	}
	print_table(output, report);
	print_worst(output, report);
	print_histograms(output, report, report->total, view);
	for (size_t i = 0; i < count && view->per_row; i++)
		print_histograms(output, report, rows[i], view);
}
