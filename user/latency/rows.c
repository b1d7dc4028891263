// SPDX-License-Identifier: BSD-2-Clause
/* The rows of `latency`. */
#include "latency/rows.h"

static void merge_worst(void *into, const void *from)
{
	struct worst_delay *worst = into;
	const struct worst_delay *other = from;

	if (other->delay.ns > worst->delay.ns)
		*worst = *other;
}

static const struct merger keep_worst = { merge_worst };

size_t latency_tally_size(const struct latency_config *config)
{
	size_t last = max_u64(config->preempt_hist, max_u64(config->wait_hist, config->run_hist));
	size_t size = sizeof(struct latency_tally) + (last + 1) * sizeof(struct hist);

	/* Neighbours belong to different CPUs, so they must not share a cache line. */
	return (size + 63) & ~63UL;
}

static void add_series(struct dist *dist, const struct latency_tally *tally, enum series series,
		       bool has_hist, u8 hist)
{
	dist_add_series(dist, &tally->series[series], has_hist ? &tally->hists[hist] : NULL);
}

void latency_row_add_tally(struct latency_row *row, const struct latency_config *config,
			   const struct latency_tally *tally)
{
	struct moments delay = tally->series[SERIES_WAKEUP];
	bool split = config->preempt_hist;

	if (!split)
		moments_merge(&delay, &tally->series[SERIES_PREEMPT]);
	dist_add_series(&row->delay, &delay, &tally->hists[0]);
	if (split)
		add_series(&row->delay, tally, SERIES_PREEMPT, true, config->preempt_hist);
	add_series(&row->series[SERIES_WAKEUP], tally, SERIES_WAKEUP, split, 0);
	add_series(&row->series[SERIES_PREEMPT], tally, SERIES_PREEMPT, split,
		   config->preempt_hist);
	add_series(&row->series[SERIES_WAIT], tally, SERIES_WAIT, config->wait_hist,
		   config->wait_hist);
	add_series(&row->series[SERIES_RUN], tally, SERIES_RUN, config->run_hist, config->run_hist);

	row->unfinished_delay_ns += tally->cut_delay_ns;
	row->unfinished_preempt_ns += tally->cut_preempt_ns;
	row->unfinished_wait_ns += tally->cut_wait_ns;
	row->unfinished_run_ns += tally->cut_run_ns;
	if (tally->longest.ns > row->worst_whole.delay.ns) {
		row->worst_whole.delay = tally->longest;
		merge_worst(&row->worst, &row->worst_whole);
	}
	if (tally->longest_cut.ns)
		merge_worst(&row->worst, &(struct worst_delay){ tally->longest_cut, .cut = true });
}

void latency_row_add_open(struct latency_row *row, const struct latency_config *config,
			  const struct thread *thread, u64 now_ns)
{
	struct spans open = task_open_spans(&thread->state, now_ns);

	/* A row without samples has the same keys as the others. */
	row->delay.has_hist = true;
	row->series[SERIES_WAKEUP].has_hist = config->preempt_hist;
	row->series[SERIES_PREEMPT].has_hist = config->preempt_hist;
	row->series[SERIES_WAIT].has_hist = config->wait_hist;
	row->series[SERIES_RUN].has_hist = config->run_hist;

	row->unfinished_delay_ns += open.delay.ns;
	row->unfinished_preempt_ns += open.preempted ? open.delay.ns : 0;
	row->unfinished_wait_ns += open.wait.ns;
	row->unfinished_run_ns += open.run.ns;
	merge_worst(&row->worst,
		    &(struct worst_delay){ { open.delay.ns, now_ns, thread->who }, true });
}

static u64 all_delay(const struct latency_row *row)
{
	return row->delay.moments.total_ns + row->unfinished_delay_ns;
}

static u64 all_run(const struct latency_row *row)
{
	return row->series[SERIES_RUN].moments.total_ns + row->unfinished_run_ns;
}

enum figure {
	RUN,
	DELAY,
	PREEMPTED,
	MAX,
	BEGAN,
	ENDED,
	TID
};

static struct cell time_spent(const struct report *report, const struct row *row,
			      const struct column *column)
{
	const struct latency_row *data = row->data;

	if (column->argument == PREEMPTED)
		return cell_share(data->series[SERIES_PREEMPT].moments.total_ns +
					  data->unfinished_preempt_ns,
				  all_delay(data));
	return cell_number(CELL_DURATION,
			   column->argument == RUN ? all_run(data) : all_delay(data));
}

static struct cell of_worst(const struct report *report, const struct row *row,
			    const struct column *column)
{
	const struct worst_delay *worst = (const void *)((const char *)row->data + column->offset);

	if (!worst->delay.ns)
		return (struct cell){ 0 };
	switch (column->argument) {
	case MAX:
		return (struct cell){ CELL_DURATION, worst->cut, .number = worst->delay.ns };
	case BEGAN:
		return cell_number(CELL_MOMENT, worst->delay.end_ns - worst->delay.ns);
	case ENDED:
		return worst_delay_goes_on(worst, report)
			       ? cell_text("not yet")
			       : cell_number(CELL_MOMENT, worst->delay.end_ns);
	default:
		return cell_number(CELL_COUNT, worst->delay.who.tid);
	}
}

static bool is_dull(const struct row *row)
{
	const struct latency_row *data = row->data;

	return !all_delay(data) && !all_run(data);
}

#define DIST(field) STORED_DIST(struct latency_row, field)
#define SUM(field) STORED_SUM(struct latency_row, field, CELL_DURATION)
#define OF_DELAY(figure) FIGURE_OF(struct latency_row, delay, figure)
#define WORST(field, figure) \
	.offset = offsetof(struct latency_row, field), .derive = of_worst, .argument = (figure)

static const struct column columns[] = {
	{ "RUN", .sort = "runtime", .derive = time_spent, .argument = RUN,
	  .help = "time on a CPU" },
	{ "DELAY", .sort = "total", .derive = time_spent, .argument = DELAY,
	  .help = "time spent ready to run but waiting for a CPU, unfinished delays included" },
	{ "COUNT", .sort = "switch", OF_DELAY(DIST_COUNT),
	  .help = "delays: one for each time slice" },
	{ "AVG", .sort = "avg", OF_DELAY(DIST_AVG), .help = "mean delay" },
	{ "P99", .sort = "p99", OF_DELAY(DIST_P99),
	  .help = "99th percentile of the delays, within 7%" },
	{ "MAX", .sort = "max", WORST(worst, MAX), .merger = &keep_worst,
	  .help = "longest delay; \">\" marks one cut by the start or end of the trace" },
	{ "MAX BEGAN", WORST(worst, BEGAN), .help = "when it began, in seconds since boot" },
	{ "MAX ENDED", WORST(worst, ENDED), .help = "when it ended" },
	{ "PREEMPT", .derive = time_spent, .argument = PREEMPTED,
	  .help = "share of DELAY that began with a preemption, not a wakeup" },

	{ .key = "delay", DIST(delay) },
	{ .key = "wakeup_delay", DIST(series[SERIES_WAKEUP]) },
	{ .key = "preempt_delay", DIST(series[SERIES_PREEMPT]) },
	{ .key = "wait", DIST(series[SERIES_WAIT]) },
	{ .key = "run", DIST(series[SERIES_RUN]) },
	{ .key = "unfinished.delay_ns", SUM(unfinished_delay_ns) },
	{ .key = "unfinished.wait_ns", SUM(unfinished_wait_ns) },
	{ .key = "unfinished.run_ns", SUM(unfinished_run_ns) },
	{ SUM(unfinished_preempt_ns) },
	{ .key = "max_delay.start_ns", WORST(worst_whole, BEGAN), .merger = &keep_worst },
	{ .key = "max_delay.end_ns", WORST(worst_whole, ENDED) },
	{ .key = "max_delay.tid", WORST(worst_whole, TID) },
};

const struct schema latency_schema = {
	.tool = "latency",
	.title = "Scheduling delay",
	.data_size = sizeof(struct latency_row),
	.columns = columns,
	.nr_columns = ARRAY_SIZE(columns),
	.default_sort = "total,runtime",
	.is_dull = is_dull,
};
