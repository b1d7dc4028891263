// SPDX-License-Identifier: BSD-2-Clause
/* `schedstat`: reports of made-up snapshots on the host, and real recordings in the guests. */
#include "live.h"
#include "util/file.h"

#define SWITCH "/proc/sys/kernel/sched_schedstats"

/* A domain line's counters: the Nth is @base + N * @step. */
static const char *counters(int version, u32 base, u32 step)
{
	const char *line = "";

	for (u32 n = 1; n <= (version < 17 ? 36 : 45); n++)
		line = text("%s %u", line, base + n * step);
	return line;
}

/* A CPU's line, @n seconds into a steady load. */
static const char *cpu(int number, u64 n)
{
	return text("cpu%d 0 0 %llu %llu %llu %llu %llu %llu %llu\n", number, 800 * n, 200 * n,
		    500 * n, 50 * n, 600000000 * n, 150000000 * n * (number + 1), 600 * n);
}

static const char *domain(int level, const char *mask, u32 step)
{
	return text("domain%d %s%s\n", level, mask, counters(16, 0, step));
}

static void snapshot(const char *path, int version, u64 jiffies, const char *lines)
{
	write_file(path, text("version %d\ntimestamp %llu\n%s", version, jiffies, lines));
}

/* Files a and b, and both in @path: one CPU, whose domain's Nth counter grows by N * @step. */
static void simple_pair(const char *path, int version, u32 step)
{
	const char *start = version < 17 ? "domain0 3" : "domain0 SMT 3";

	snapshot("a", version, 1000, text("%s%s%s\n", cpu(0, 1), start, counters(version, 7, 0)));
	snapshot("b", version, 1250,
		 text("%s%s%s\n", cpu(0, 2), start, counters(version, 7, step)));
	run_ok("cat a b >%s", path);
}

static struct json_object *report_a_b(const char *options)
{
	return report_of(run("waitscope schedstat report -j %s a b", options));
}

static void assert_refused(const char *arguments, const char *cause)
{
	struct job *job = expect_status(run("waitscope schedstat %s", arguments), 1);

	assert_contains(job->err, cause);
	assert_string_equal(job->out, "");
}

TEST(each_version_has_its_own_order, HOST)
{
	static const struct {
		int version, busy, idle, newidle_gained, wake_remote;
	} cases[] = { { 15, 9, 1, 21, 34 }, { 16, 1, 9, 21, 34 }, { 17, 1, 12, 30, 43 } };

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct json_object *fields;

		simple_pair("both", cases[i].version, 1);
		fields = get(report_a_b(""), "rows/1/counters");
		assert_equal(number(fields, "busy_lb_count"), cases[i].busy);
		assert_equal(number(fields, "idle_lb_count"), cases[i].idle);
		assert_equal(number(fields, "newidle_lb_gained"), cases[i].newidle_gained);
		assert_equal(number(fields, "ttwu_wake_remote"), cases[i].wake_remote);
		assert_equal(has(fields, "idle_lb_imbalance_util"), cases[i].version == 17);
		assert_equal(has(fields, "idle_lb_imbalance"), cases[i].version < 17);
	}
}

TEST(derived_figures_and_highlights, HOST)
{
	const char *rest = "0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0";
	const char *out;

	snapshot("a", 16, 1000, text("%s%s%s", cpu(0, 1), domain(0, "1,00000001", 0), cpu(32, 1)));
	snapshot("b", 16, 1250,
		 text("%sdomain0 1,00000001 90 60 22 0 10 0 0 0 3 2 2 0 0 0 0 0 %s\n%s", cpu(0, 2),
		      rest, cpu(32, 2)));
	out = run_ok("waitscope schedstat report a b | tr -s ' '")->out;
	assert_contains(out, "CPU 32 had the most run delay: 4.95s");
	assert_contains(out, "mostly failed in domain 0 of CPU 0: 24 of 32 attempts");
	assert_contains(out, "Time elapsed (in jiffies) : 250\n");
	assert_contains(out, "CPU <ALL CPUS SUMMARY>: mean of 2 CPUs");
	assert_contains(out, "run_delay : 2550000000 ( 425.00% )");
	assert_contains(out, "sched_goidle : 200 ( 25.00% )");
	assert_contains(out, "CPU 0, DOMAIN 0 CPUS 0,32\n");
	assert_contains(out, "busy_lb_count : 90 $ 2.78 $");
	assert_contains(out, "*busy_lb_success_count : 8\n*busy_lb_avg_pulled : 1.25\n");
	assert_contains(out, "*idle_lb_success_count : 0\n");
	assert_lacks(out, "sched_yield");
	assert_contains(run_ok("waitscope schedstat report -v a b")->out, "sched_yield");
	assert_contains(run_ok("waitscope schedstat report -x, a b")->out,
			"\n0,\"0\",2,\"0,32\",busy_lb_count,90,,2.7778,250\n");
	assert_equal(number(report_a_b("-C 32"), "summary/0/counters/run_delay"), 4950 * MS);
	assert_refused("report -C 5 a b", "no CPU 5");
}

TEST(a_cpu_that_never_switched_is_not_called_idle, HOST)
{
	struct json_object *report;

	snapshot("a", 16, 1000, text("%s%s%s", cpu(0, 1), cpu(1, 1), cpu(2, 1)));
	snapshot("b", 16, 1250, text("%s%s%s", cpu(0, 9), cpu(1, 1), cpu(2, 2)));
	report = report_a_b("");
	assert_contains(string(report, "highlights/2"), "4.80s on CPU 0, and 600ms on CPU 2.");
	assert_contains(string(report, "highlights/1"), "No switch on CPU 1");
}

TEST(counters_wrap_and_rebuilt_domains_do_not, HOST)
{
	struct json_object *report;

	snapshot("a", 16, 4294967290,
		 text("cpu0 0 0 4294967000 0 0 0 5 5 5\ndomain0 3%s\n%s%s",
		      counters(16, 4294967295, 0), cpu(1, 1), domain(0, "3", 50)));
	snapshot("b", 16, 4,
		 text("cpu0 0 0 4 0 0 0 9000000005 6 7\n%s%s%s", domain(0, "3", 1), cpu(1, 2),
		      domain(0, "3", 2)));
	report = report_a_b("");
	assert_equal(number(report, "jiffies"), 10);
	assert_equal(number(report, "rows/0/counters/sched_count"), 300);
	assert_equal(number(report, "rows/0/counters/rq_cpu_time"), 9 * SECONDS);
	assert_equal(number(report, "rows/1/counters/busy_lb_count"), 2);
	assert_equal(length(report, "rows"), 3);
	assert_equal(number(report, "lost/domains"), 1);
	assert_contains(string(report, "notes/0"), "domains of CPU 1, which were rebuilt");
}

/* CPUs 0 and 1 share a core, so CPU 2's only domain is their second. CPU 3 goes, and 4 comes. */
TEST(cpus_and_domains_match_by_identity, HOST)
{
	struct json_object *report;

	for (u32 n = 1; n <= 2; n++)
		snapshot(n == 1 ? "a" : "b", 16, 1000 * n,
			 text("%s%s%s%s%s%s%s%s%s", cpu(0, n), domain(0, "3", n),
			      domain(1, "7", 10 * n), cpu(1, n), domain(0, "3", 2 * n),
			      domain(1, "7", 20 * n), cpu(2, n), domain(0, "7", 60 * n),
			      cpu(2 + n, n)));
	report = report_a_b("");
	assert_equal(length(report, "summary"), 3);
	assert_equal(number(report, "summary/1/mean_of"), 2);
	assert_equal(number(report, "summary/1/counters/busy_lb_count"), 1.5);
	assert_equal(number(report, "summary/2/mean_of"), 3);
	assert_equal(number(report, "summary/2/counters/busy_lb_count"), 30);
	assert_equal(number(report, "lost/cpus"), 2);
	assert_string_equal(string(report, "notes/0"),
			    "Left out: CPU 3, in the first snapshot only.");
}

TEST(a_diff_shows_changes_and_spans_versions, HOST)
{
	struct json_object *row;

	simple_pair("none", 15, 0);
	simple_pair("schedstat.data.old", 17, 4);
	simple_pair("schedstat.data", 17, 3);
	assert_contains(run_ok("waitscope schedstat diff | tr -s ' '")->out,
			"busy_lb_count : 4, 3 | -25.00% | $ 62.50, 83.33 $\n");
	assert_contains(run_ok("waitscope schedstat diff none | tr -s ' '")->out,
			"alb_count : 0, 102 | new |\n");
	assert_contains(run_ok("waitscope schedstat diff -x, none")->out,
			"alb_count,0,102,,,,,250,250,new\n");
	row = get(report_of(run("waitscope schedstat diff -j none")), "summary/1");
	assert_string_equal(string(row, "change_percent/idle_lb_count"), "new");
	assert_equal(number(row, "counters/idle_lb_imbalance_load/1"), 45);
	assert_contains(json_object_to_json_string(get(row, "counters/idle_lb_imbalance")), "null");
}

TEST(copies_from_mail_and_editors_read_like_clean_ones, HOST)
{
	static const char *const edits[] = {
		"sed 's/$/ \\r/'",
		"sed '1s/^/\\xef\\xbb\\xbf/'",
		"tr '\\n' '\\r'",
		"sed 'G; s/^/> /'",
		"sed '1i root@web:~# cat /proc/schedstat\n$a root@web:~#'",
		"tr ' ' '\\t' | head -c -1",
	};
	const char *clean;

	simple_pair("both", 17, 3);
	clean = run_ok("waitscope schedstat report -j both")->out;
	for (size_t i = 0; i < ARRAY_SIZE(edits); i++) {
		run_ok("(cat a | %s) >c; (cat b | %s) >d", edits[i], edits[i]);
		assert_string_equal(run_ok("waitscope schedstat report -j c d")->out, clean);
	}
}

TEST(bad_input_is_refused_with_its_cause, HOST)
{
	simple_pair("both", 16, 1);
	run_ok("sed s/16/18/ a >v18; head -c -9 b >cut; fold -sw60 b >folded; sed 3d b >holed");
	run_ok("sed '3s/^c//' b >garbled; (echo waitscope-schedstat 1; cat both) >unended");
	run_ok("echo waitscope-schedstat 2 >future");
	snapshot("rebooted", 16, 5000, cpu(0, 0));
	assert_refused("report v18 b", "v18, line 1: unknown schedstat version 18");
	assert_refused("report a cut", "cut, line 4: the line is cut");
	assert_refused("report a folded", "the line is cut");
	assert_refused("report a holed", "a line is missing above domain0");
	assert_refused("report a garbled", "garbled, line 3");
	assert_refused("report b a", "swapped");
	assert_refused("report a rebooted", "different boots");
	assert_refused("report a", "one snapshot");
	assert_refused("report both both", "schedstat diff");
	assert_refused("report unended", "is cut");
	assert_refused("report future", "unknown recording format 2");
	assert_refused("report /dev/null", "no line \"version N\"");
	assert_refused("diff", "cannot read schedstat.data.old");
	assert_contains(expect_status(run("waitscope schedstat reprot"), 2)->err, "record, report");
}

TEST(a_recording_counts_a_load_and_restores_the_switch, GUESTS)
{
	struct json_object *report, *mean;

	guest_setting(SWITCH, "0");
	write_file("schedstat.data", "earlier");
	report = report_of(run("waitscope schedstat -j -- load pipe 1000 0 0"));
	mean = get(report, "summary/0");
	assert_equal(read_number(-1, SWITCH), 0);
	assert_string_equal(file_text("schedstat.data.old"), "earlier");
	assert_at_least(number(row_named(report, "CPU0"), "counters/sched_count"), 2000);
	assert_equal(number(mean, "mean_of"), place == GUEST_6_1 ? 2 : 4);
	assert_equal(length(report, "summary"), place == GUEST_6_1 ? 2 : 3);
	assert_equal(length(report, "notes"), 0);
	assert_true(json_object_equal(report, report_of(run("waitscope schedstat report -j"))));

	expect_status(run("waitscope schedstat record nosuch"), 127);
	assert_string_equal(file_text("schedstat.data.old"), "earlier");
}

TEST(overlapping_recordings_outlast_a_hotplug, GUEST_6_12)
{
	struct job *first, *second;
	struct json_object *report;

	guest_setting(SWITCH, "0");
	first = tracer_start("schedstat record -o first");
	second = tracer_start("schedstat record -o second");
	expect_status(job_stop(first, SIGINT), 0);
	assert_equal(read_number(-1, SWITCH), 1);
	guest_setting("/sys/devices/system/cpu/cpu3/online", "0");
	write_file("/sys/devices/system/cpu/cpu3/online", "1");
	expect_status(job_stop(second, SIGTERM), 0);
	assert_equal(read_number(-1, SWITCH), 0);

	report = report_of(run("waitscope schedstat report -j second"));
	assert_equal(length(report, "rows"), 4);
	assert_equal(number(report, "lost/domains"), 8);
	assert_contains(string(report, "notes/0"), "CPUs 0-3, which were rebuilt");
}
