// SPDX-License-Identifier: BSD-2-Clause
/* Distributions, rows, and the values that users type and read. */
#include "latency/rows.h"
#include "report/histogram.h"
#include "test.h"

TEST(every_value_is_inside_its_bucket, UNIT)
{
	for (u32 bucket = 0; bucket < HIST_BUCKETS; bucket++) {
		assert_equal(hist_bucket(hist_bucket_low(bucket)), bucket);
		assert_equal(hist_bucket(hist_bucket_low(bucket + 1) - 1), bucket);
	}
	assert_equal(hist_bucket(NEVER), HIST_BUCKETS - 1);
}

static int by_value(const void *a, const void *b)
{
	return (*(const u64 *)a > *(const u64 *)b) - (*(const u64 *)a < *(const u64 *)b);
}

TEST(totals_are_exact_and_percentiles_within_7_percent, UNIT)
{
	for (unsigned int seed = 0; seed < 50; seed++) {
		struct dist halves[2] = { 0 };
		struct bar bars[NR_LOG2_BARS];
		u64 samples[1000], total = 0, in_bars = 0;
		unsigned int random = seed;

		for (size_t i = 0; i < ARRAY_SIZE(samples); i++) {
			samples[i] = (u64)rand_r(&random) << 10 >> rand_r(&random) % 42;
			dist_add(&halves[i % 2], samples[i]);
			total += samples[i];
		}
		dist_merge(&halves[0], &halves[1]);
		qsort(samples, ARRAY_SIZE(samples), sizeof(*samples), by_value);
		assert_equal(dist_figure(halves, DIST_TOTAL), total);
		assert_equal(dist_figure(halves, DIST_MIN), samples[0]);
		assert_equal(dist_figure(halves, DIST_MAX), samples[999]);
		assert_near(dist_figure(halves, DIST_P50), samples[499], 0.07);
		assert_near(dist_figure(halves, DIST_P99), samples[989], 0.07);
		assert_near(dist_figure(halves, DIST_P999), samples[998], 0.07);
		for (size_t i = log2_bars(halves, bars); i--;)
			in_bars += bars[i].count;
		assert_equal(in_bars, 1000);
		dist_free(&halves[0]);
		dist_free(&halves[1]);
	}
}

TEST(a_histogram_says_when_it_is_full, UNIT)
{
	static struct hist hist;
	u32 added = 1;

	while (!hist_add(&hist, 1000))
		added++;
	assert_equal(added, 65535);
}

static void assert_label(const struct report *report, size_t at, const char *expected)
{
	AUTO_FREE char *label = row_label(report, report->rows[at]);

	assert_string_equal(label, expected);
}

TEST(threads_are_counted_once_and_a_starved_one_leads, UNIT)
{
	const struct tally a = { { 1, .tid = 10, .comm = "pool" } },
			   renamed = { { 1, .tid = 10, .comm = "job" } },
			   b = { { 2, .tid = 10, .comm = "pool" } };
	struct thread starved = { .who = { 3, .tid = 12, .comm = "starved" } };
	struct machine machine = { 0 };
	struct report *report = report_new(&latency_schema, GROUP_COMM, &machine);

	dist_add(&((struct latency_row *)report_row(report, &a)->data)->delay, 500);
	report_row(report, &renamed);
	report_row(report, &a);
	report_row(report, &b);
	task_found(&starved.state, 1000, PHASE_PREEMPTED, 0);
	latency_row_add_open(report_row(report, &(struct tally){ starved.who })->data,
			     &(struct latency_config){ 0 }, &starved, 9000);
	report_finish(report, NULL);
	assert_label(report, 0, "starved:12");
	assert_label(report, 1, "pool:(2)");
	assert_label(report, 2, "job:10");
	assert_equal(((struct latency_row *)report->total->data)->worst.delay.ns, 8000);
	report_free(report);
}

TEST(a_thread_counts_once_in_each_of_many_rows, UNIT)
{
	struct machine machine = { 0 };
	struct report *report = report_new(&latency_schema, GROUP_COMM, &machine);

	for (u32 i = 0; i < 3000; i++)
		report_row(report, &(struct tally){ { 1, .tid = 10 + i % 3, .comm = "pool" },
						    .item = i * 37 % 100 });
	report_finish(report, NULL);
	assert_equal(report->nr_rows, 100);
	for (size_t i = 0; i < report->nr_rows; i++)
		assert_equal(report->rows[i]->nr_threads, 3);
	report_free(report);
}

TEST(times_parse_with_their_units, UNIT)
{
	static const char *const bad[] = { "",	  "s",	"-1s",	"1e3s", "0x1s",
					   "1 s", "1x", "nans", "7",	"99999999999h" };
	u64 ns;

	assert_true(parse_time("1.5ms", 0, &ns) && ns == 1500000);
	assert_true(parse_time("0.1", NSEC_PER_SEC, &ns) && ns == 100000000);
	assert_true(parse_time("2m", 0, &ns) && ns == 120 * NSEC_PER_SEC);
	for (size_t i = 0; i < ARRAY_SIZE(bad); i++)
		assert_false(parse_time(bad[i], 0, &ns));
}

TEST(cpu_lists_round_trip, UNIT)
{
	static const char *const bad[] = { "", "1,", "2-1", "1-", "-1", "8192", "1-2-3", "a" };
	struct cpu_set set = { 0 };
	AUTO_FREE char *list = NULL;

	assert_true(parse_cpu_list("8191,0,2-5,6,63-64", &set));
	list = cpu_list_string(&set);
	assert_string_equal(list, "0,2-6,63-64,8191");
	for (size_t i = 0; i < ARRAY_SIZE(bad); i++)
		assert_false(parse_cpu_list(bad[i], &set));
}

TEST(figures_have_three_digits, UNIT)
{
	assert_string_equal(duration(0).text, "0");
	assert_string_equal(duration(999).text, "999ns");
	assert_string_equal(duration(1000).text, "1.00us");
	assert_string_equal(duration(1046).text, "1.05us");
	assert_string_equal(duration(9996).text, "10.0us");
	assert_string_equal(duration(12349999999).text, "12.3s");
	assert_string_equal(duration(NEVER).text, "18446744074s");
	assert_string_equal(moment(7000012999, 0).text, "7.000012");
	assert_string_equal(percentage(0.426).text, "43%");
	assert_string_equal(duration(999600).text, "1.00ms");
	assert_string_equal(duration(99960000).text, "100ms");
	assert_string_equal(duration(7200 * NSEC_PER_SEC).text, "7200s");
	assert_string_equal(percentage(0.9999).text, ">99.9%");
	assert_string_equal(percentage(0.004).text, "0.4%");
}
