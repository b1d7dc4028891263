// SPDX-License-Identifier: BSD-2-Clause
/* `diff` on the reports that the tools really save. */
#include "live.h"

static struct json_object *saved(const char *path)
{
	return get(reports_in(file_text(path)), "0");
}

TEST(figures_are_those_of_the_saved_reports, HOST)
{
	struct json_object *diff;

	run_ok("waitscope latency -j -o a.json -- load cycle 20");
	run_ok("waitscope latency -j -o b.json -I 20 -- load cycle 200");
	diff = report_of(run("waitscope diff -j a.json - <b.json"));
	assert_equal(number(diff, "total/figures/delay.p99/before"),
		     number(saved("a.json"), "total/delay/p99_ns"));
	assert_equal(number(row_named(diff, "load"), "figures/delay.total/before"),
		     number(saved("a.json"), "total/delay/total_ns"));
	assert_at_least(number(diff, "after/reports"), 2);
	assert_string_equal(string(report_of(run("waitscope diff -j a.json a.json")), "verdict"),
			    "no clear change");
	assert_at_least(
		number(diff, "total/figures/delay.count/after") + number(diff, "after/lost"), 195);
	assert_contains(
		expect_status(run("waitscope diff a.json b.json --fail-if 'delay.count>+20%%'"), 3)
			->err,
		"failed: delay.count>+20%");
	run_ok("waitscope diff a.json a.json --fail-if 'delay.p99>+0%%'");
	assert_contains(run_ok("waitscope diff -x, a.json b.json")->out,
			"\n\"load\",\"delay.count\",");
}

TEST(each_tool_gets_its_verdict, HOST)
{
	static const char *const tools[][2] = {
		{ "why", "time.waiting" },
		{ "stat -r 2", "sched-delay" },
		{ "func libc:clock_nanosleep", "latency.p99" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(tools); i++) {
		struct json_object *diff;

		run_ok("waitscope %s -j -o a.json -- load cycle 5", tools[i][0]);
		diff = report_of(run("waitscope diff -j a.json a.json"));
		assert_string_equal(string(diff, "verdict"), "no clear change");
		assert_at_least(length(diff, "reasons"), 3);
		assert_equal(number(diff, text("total/figures/%s/change", tools[i][1])), 0);
	}
}

static void assert_refused(const char *arguments, int status, const char *why)
{
	assert_contains(expect_status(run("waitscope diff %s", arguments), status)->err, why);
}

TEST(reports_that_cannot_be_compared_say_why, HOST)
{
	run_ok("waitscope latency -j -o comm.json -- true");
	run_ok("waitscope latency -j -A -o cpu.json -- true");
	run_ok("waitscope latency -o table.txt -- true");
	run_ok("waitscope stat -j -e cs -o cs.json -- true");
	run_ok("waitscope stat -j -e faults -o faults.json -- true");
	assert_refused("comm.json cs.json", 1, "a report of latency, and cs.json one of stat");
	assert_refused("comm.json cpu.json", 1, "grouped by \"comm\"");
	assert_refused("cs.json faults.json", 1, "no figure in common");
	assert_refused("comm.json table.txt", 1, "table.txt, line 1: not JSON");
	assert_refused("comm.json absent", 1, "cannot read absent");
	assert_refused("comm.json", 2, "two files");
	assert_refused("cs.json cs.json --sort cycles", 2, "try cs");
}
