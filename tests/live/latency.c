// SPDX-License-Identifier: BSD-2-Clause
/* `latency` against loads with known answers. The kernel's own counters are the reference. */
#include "live.h"
#include "util/file.h"

/* The kernel's counters that a load printed, sent to stderr beside a JSON report. */
static struct json_object *counters_in(const struct job *job)
{
	return reports_in(strchr(job->err, '{') ?: "");
}

static long double switches(struct json_object *counters)
{
	return number(counters, "voluntary") + number(counters, "involuntary");
}

static long double all_of(struct json_object *row, const char *span)
{
	return number(row, text("%s/total_ns", span)) + number(row, text("unfinished/%s_ns", span));
}

/* A task is switched a few more times after it has printed its counters. */
static void assert_slices(struct json_object *report, struct json_object *row,
			  struct json_object *counters)
{
	assert_between(number(row, "delay/count"),
		       switches(counters) - number(report, "lost/total") - 8,
		       switches(counters) + 20);
}

TEST(two_spinners_wait_for_each_other, EVERYWHERE)
{
	struct job *job = run("waitscope latency --per-thread -j -- load spin 2000 0 2");
	struct json_object *report = report_of(job);

	assert_equal(length(report, "rows"), 2);
	for_each_json(counters, counters_in(job), "") {
		struct json_object *row = row_of_tid(report, number(counters, "tid"));

		assert_near(all_of(row, "run") + all_of(row, "delay"), 2 * SECONDS, 0.15);
		assert_at_least(number(row, "preempt_delay/total_ns"), 0.85 * SECONDS);
		assert_at_least(all_of(row, "run"), 0.9 * number(counters, "cpu_ns"));
		assert_between(number(row, "wakeup_delay/count"), 0, 10);
		assert_slices(report, row, counters);
	}
}

TEST(every_short_slice_counts, EVERYWHERE)
{
	struct job *job = run("waitscope latency -j -- load cycle 500 1000 1000");
	struct json_object *report = report_of(job), *row = row_named(report, "load");

	assert_slices(report, row, get(counters_in(job), "0"));
	assert_at_least(number(row, "delay/count") + number(report, "lost/total"), 490);
	assert_near(all_of(row, "run"), number(counters_in(job), "0/cpu_ns"),
		    place == HOST ? 0.1 : 0.5);
	assert_equal(number(row, "delay/count"),
		     number(row, "wakeup_delay/count") + number(row, "preempt_delay/count"));
	assert_equal(number(row, "delay/total_ns"),
		     number(row, "wakeup_delay/total_ns") + number(row, "preempt_delay/total_ns"));
}

TEST(futex_ping_pong_has_a_wakeup_for_each_sleep, EVERYWHERE)
{
	struct job *job = run("waitscope latency --per-thread -j -- load futex 2000 0 1");
	struct json_object *report = report_of(job);

	assert_equal(length(counters_in(job), ""), 2);
	for_each_json(counters, counters_in(job), "") {
		struct json_object *row = row_of_tid(report, number(counters, "tid"));

		/* A sleeper that is woken while its CPU looks for other work leaves it runnable. */
		assert_between(number(row, "wakeup_delay/count"),
			       0.98 * number(counters, "voluntary") - number(report, "lost/total") -
				       8,
			       number(counters, "voluntary") + 8);
		assert_slices(report, row, counters);
	}
}
