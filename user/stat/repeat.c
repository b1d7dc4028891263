// SPDX-License-Identifier: BSD-2-Clause
/* The mean and spread of several runs' reports. */
#include "stat/repeat.h"

#include <json-c/json.h>
#include <math.h>

#include "stat/count.h"
#include "util/text.h"

/* A run that lacks the row adds nothing, and so counts as zero. */
struct sums {
	long double values;
	long double squares;
};

struct series {
	struct count count;
	struct sums sums;
};

struct repeated_row {
	char *name;
	struct tally source; /* of the row in the last run that had it */
	u32 nr_threads;
	UT_hash_handle hh;
	struct series series[];
};

struct repeat {
	size_t nr_counts;
	u64 nr_runs;
	struct sums elapsed;
	u64 end_ns;
	s64 realtime_offset_ns;
	struct repeated_row *rows;
	struct repeated_row *total;
	struct report *losses; /* and notes */
};

static struct repeated_row *row_new(const struct repeat *repeat, const char *name)
{
	struct repeated_row *row =
		xcalloc(1, sizeof(*row) + repeat->nr_counts * sizeof(struct series));

	row->name = xstrdup(name);
	return row;
}

static void row_free(struct repeated_row *row)
{
	free(row->name);
	free(row);
}

struct repeat *repeat_new(size_t nr_counts)
{
	struct repeat *repeat = xcalloc(1, sizeof(*repeat));

	repeat->nr_counts = nr_counts;
	repeat->total = row_new(repeat, "");
	repeat->losses = report_new(NULL, GROUP_NONE, NULL);
	return repeat;
}

void repeat_free(struct repeat *repeat)
{
	if (!repeat)
		return;
	hash_destroy(repeat->rows, row_free);
	row_free(repeat->total);
	report_free(repeat->losses);
	free(repeat);
}

static void sums_add(struct sums *sums, long double value)
{
	sums->values += value;
	sums->squares += value * value;
}

/* The standard error as a share of the mean, which is what perf prints. */
static double spread(const struct sums *sums, u64 count)
{
	long double mean = sums->values / count;

	if (count < 2)
		return NAN;
	if (!mean)
		return 0;
	return sqrtl(fmaxl(sums->squares / count - mean * mean, 0) / (count - 1)) / mean;
}

static void add_row(const struct repeat *repeat, struct repeated_row *into, const struct row *from)
{
	const struct count *counts = from->data;

	into->source = (struct tally){ from->who, from->cpu,
				       from->nr_cpus || from->other ? TALLY_CPU : 0 };
	into->nr_threads = from->nr_threads;
	for (size_t i = 0; i < repeat->nr_counts; i++) {
		count_merge(&into->series[i].count, &counts[i]);
		into->series[i].count.borrowed = counts[i].borrowed;
		sums_add(&into->series[i].sums,
			 count_value(&counts[i], &(struct stat_event){ .scale = 1 }));
	}
}

static void add_note(struct report *notes, const char *note)
{
	for (size_t i = 0; i < notes->nr_notes; i++) {
		if (!strcmp(notes->notes[i], note))
			return;
	}
	report_note(notes, "%s", note);
}

void repeat_add(struct repeat *repeat, const struct report *report)
{
	for (size_t i = 0; i < report->nr_rows; i++) {
		struct repeated_row *row;

		HASH_FIND_STR(repeat->rows, report->rows[i]->name, row);
		if (!row) {
			row = row_new(repeat, report->rows[i]->name);
			HASH_ADD_KEYPTR(hh, repeat->rows, row->name, strlen(row->name), row);
		}
		add_row(repeat, row, report->rows[i]);
	}
	add_row(repeat, repeat->total, report->total);
	sums_add(&repeat->elapsed, report->end_ns - report->start_ns);
	for (size_t i = 0; i < report->nr_losses; i++)
		report_lose(repeat->losses, report->losses[i].kind, report->losses[i].count);
	for (size_t i = 0; i < report->nr_notes; i++)
		add_note(repeat->losses, report->notes[i]);
	repeat->end_ns = report->end_ns;
	repeat->realtime_offset_ns = report->machine->realtime_offset_ns;
	repeat->nr_runs++;
}

static void set_mean(const struct repeat *repeat, struct row *row, const struct repeated_row *from)
{
	struct count *counts = row->data;
	u64 runs = repeat->nr_runs;

	for (size_t i = 0; i < repeat->nr_counts; i++) {
		const struct count *sum = &from->series[i].count;

		counts[i] = (struct count){
			(sum->raw + runs / 2) / runs,
			sum->enabled_ns / runs,
			sum->running_ns / runs,
			sum->covered_ns / runs,
			sum->estimate / runs,
			spread(&from->series[i].sums, runs),
			sum->assumed,
			sum->borrowed,
		};
	}
}

static void describe_runs(const struct repeat *repeat, struct report *report)
{
	double elapsed = spread(&repeat->elapsed, repeat->nr_runs);

	report->machine->realtime_offset_ns = repeat->realtime_offset_ns;
	report->end_ns = repeat->end_ns;
	report->start_ns = report->end_ns - (u64)(repeat->elapsed.values / repeat->nr_runs);
	report_add_json(report, "runs", json_object_new_uint64(repeat->nr_runs));
	report_add_json(report, "elapsed_spread",
			isnan(elapsed) ? NULL : json_object_new_double(elapsed));
	if (!isnan(elapsed))
		report_note(report,
			    "Each figure is the mean of %llu runs, which took %s +- %.2f%%.",
			    repeat->nr_runs, duration(report->end_ns - report->start_ns).text,
			    100 * elapsed);
	for (size_t i = 0; i < repeat->losses->nr_notes; i++)
		add_note(report, repeat->losses->notes[i]);
	for (size_t i = 0; i < repeat->losses->nr_losses; i++)
		report_lose(report, repeat->losses->losses[i].kind,
			    repeat->losses->losses[i].count);
}

void repeat_average(const struct repeat *repeat, struct report *report, const char *sort_keys)
{
	for_each_entry(from, repeat->rows) {
		struct row *row = from->source.flags ? report_row(report, &from->source)
						     : report_named_row(report, from->name, 0);

		row->who = from->source.who;
		row->nr_threads = from->nr_threads;
		set_mean(repeat, row, from);
	}
	describe_runs(repeat, report);
	report_finish(report, sort_keys);
	/* The total's spread does not follow from its rows'. */
	set_mean(repeat, report->total, repeat->total);
}
