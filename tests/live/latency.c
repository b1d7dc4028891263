// SPDX-License-Identifier: BSD-2-Clause
/* `latency` against loads with known answers. The kernel's own counters are the reference. */
#include <unistd.h>

#include "latency.h"

TEST(two_spinners_wait_for_each_other, EVERYWHERE)
{
	struct job *job = run("waitscope latency --per-thread -j -- load spin 2000 0 2");
	struct json_object *report = report_of(job);

	assert_equal(length(report, "rows"), 2);
	for_each_json(counters, counters_in(job->err), "") {
		struct json_object *row = row_of_tid(report, number(counters, "tid"));

		assert_between(all_of(row, "run") + all_of(row, "delay"), 1.5 * SECONDS,
			       number(report, "end_ns") - number(report, "start_ns"));
		assert_at_least(number(row, "preempt_delay/total_ns"), 0.7 * SECONDS);
		assert_between(all_of(row, "run"), 0.75 * number(counters, "cpu_ns"),
			       1.4 * SECONDS);
		assert_between(number(row, "wakeup_delay/count"), 0, 20);
		assert_slices(report, row, counters);
	}
}

TEST(every_short_slice_counts, EVERYWHERE)
{
	struct job *job = run("waitscope latency -j -- load cycle 500 1000 1000");
	struct json_object *report = report_of(job), *row = row_named(report, "load");

	assert_slices(report, row, get(counters_in(job->err), "0"));
	assert_at_least(number(row, "delay/count") + number(report, "lost/total"), 250);
	assert_between(all_of(row, "run"), 0.4 * SECONDS,
		       2 * number(counters_in(job->err), "0/cpu_ns"));
	assert_equal(number(row, "delay/count"),
		     number(row, "wakeup_delay/count") + number(row, "preempt_delay/count"));
	assert_equal(number(row, "delay/total_ns"),
		     number(row, "wakeup_delay/total_ns") + number(row, "preempt_delay/total_ns"));
}

TEST(futex_ping_pong_has_a_wakeup_for_each_sleep, EVERYWHERE)
{
	struct job *job = run("waitscope latency --per-thread -j -- load futex 2000 0 1");
	struct json_object *report = report_of(job);

	assert_equal(length(counters_in(job->err), ""), 2);
	for_each_json(counters, counters_in(job->err), "") {
		struct json_object *row = row_of_tid(report, number(counters, "tid"));

		/* A sleeper that is woken while its CPU looks for other work leaves it runnable. */
		assert_between(number(row, "wakeup_delay/count"),
			       0.9 * number(counters, "voluntary") - number(report, "lost/total") -
				       8,
			       number(counters, "voluntary") + 8);
		assert_slices(report, row, counters);
	}
}

/* /proc/PID/schedstat: time on a CPU, time queued, and slices. */
static void read_schedstat(pid_t pid, long double figures[3])
{
	char *at = text("%s", file_text(text("/proc/%d/schedstat", pid)));

	for (int i = 0; i < 3; i++)
		figures[i] = strtoull(at, &at, 10);
}

/* Stopped at both ends, the task has no span that the trace cuts but its two stops. */
TEST(slices_equal_the_kernels, GUESTS)
{
	struct job *load = load_on_hold("-s cycle 300 1000 1000");
	struct job *tracer = tracer_start("latency -j -p %d", load->pid);
	long double before[3], after[3];
	struct json_object *report, *row;

	read_schedstat(load->pid, before);
	kill(load->pid, SIGCONT);
	sleep_ms(600);
	await_stopped(load->pid);
	read_schedstat(load->pid, after);
	report = report_of(job_stop(tracer, SIGINT));
	row = row_named(report, "load");

	assert_equal(number(report, "lost/total"), 0);
	/* 6.1 leaves out a slice that follows a preemption outside TASK_RUNNING. */
	assert_between(number(row, "delay/count") - (after[2] - before[2]), 0,
		       place == GUEST_6_1 ? number(row, "preempt_delay/count") : 0);
	assert_equal(number(row, "run/count"), number(row, "delay/count"));
	assert_equal(number(row, "wait/count"), number(row, "delay/count") - 1);
	assert_near(all_of(row, "run") + all_of(row, "delay"),
		    after[0] + after[1] - before[0] - before[1], 0.1);
	assert_equal(all_of(row, "run") + all_of(row, "wait"),
		     number(report, "end_ns") - number(report, "start_ns"));
}

TEST(each_of_30000_short_threads_has_a_row, HOST)
{
	struct job *job = run_ok("waitscope latency --per-thread -x, -- load storm 30000");
	size_t lines = 0;

	for (const char *at = job->out; (at = strstr(at, "\n\"load\",")); at++)
		lines++;
	assert_equal(lines, 30001);
	assert_contains(run_ok("waitscope latency -- load storm 30000")->out, "load:(30001) ");
}

TEST(a_crowd_beyond_the_slots_is_counted, HOST)
{
	struct json_object *report = report_of(run("waitscope latency -j -- load crowd 18000 2"));

	assert_equal(number(report, "lost/no_room"), 0);
	assert_equal(number(row_named(report, "load"), "threads"), 18001);
	assert_at_least(number(report, "total/delay/count") + number(report, "lost/total"),
			3 * 18000);
}

TEST(an_idle_machine_has_no_idle_row_and_no_long_sample, EVERYWHERE)
{
	struct json_object *report = report_of(run("waitscope latency -j --per-thread -d 300ms"));
	long double wall = number(report, "end_ns") - number(report, "start_ns");

	assert_between(wall, 300 * MS, 5 * SECONDS);
	assert_at_least(length(report, "rows"), 10);
	for_each_json(row, report, "rows") {
		assert_lacks(string(row, "name"), "swapper");
		assert_between(all_of(row, "run") + all_of(row, "wait"), 0, wall);
		assert_between(all_of(row, "delay"), 0, all_of(row, "wait"));
	}
}

TEST(a_task_starved_throughout_heads_the_report, GUESTS)
{
	struct test_cgroup cgroup = cpu_cgroup("starved");
	struct job *victim = job_start("%s", inside(cgroup, "load -n victim spin 100000 1"));
	struct json_object *report, *row;

	job_await(job_start("until grep -q victim /proc/%d/comm; do :; done; echo up", victim->pid),
		  "up");
	/* A tick's overdraft on this quota takes seconds to repay. */
	do {
		cgroup_set_quota(cgroup, 1000, 1000000);
		report =
			report_of(run("waitscope latency -j -d 200ms --comm victim,sh,live-tests"));
		row = row_named(report, "victim");
	} while (all_of(row, "run"));
	assert_string_equal(string(report, "rows/0/name"), "victim");
	assert_equal(number(row, "delay/count"), 0);
	assert_equal(number(row, "unfinished/delay_ns"),
		     number(report, "end_ns") - number(report, "start_ns"));
}

TEST(a_sleeper_moved_while_asleep_waits_once_on_its_new_cpu, EVERYWHERE)
{
	struct job *load = job_start("taskset -c 0 load -w cycle 50 0 2000"), *tracer;
	struct json_object *report;

	await_stopped(load->pid);
	tracer = tracer_start("latency -j -A -p %d", load->pid);
	run_ok("taskset -p 2 %d", load->pid);
	kill(load->pid, SIGCONT);
	report = report_of(job_wait(tracer));
	assert_equal(length(report, "rows"), 1);
	assert_equal(number(report, "rows/0/cpu"), 1);
	assert_between(number(row_named(report, "CPU1"), "wait/count") +
			       number(report, "lost/total"),
		       45, switches(get(counters_in(job_wait(load)->out), "0")) + 25);
}

TEST(a_reused_tid_is_another_row, GUEST_6_12)
{
	struct json_object *report = report_of(run(
		"waitscope latency -j --per-thread --comm twin -- sh -c '"
		"for i in 1 2; do echo 20000 >/proc/sys/kernel/ns_last_pid; load -n twin cycle 3 0 50000; "
		"[ $i = 2 ] || sleep 2; done'"));

	assert_equal(length(report, "rows"), 2);
	for_each_json(row, report, "rows") {
		assert_equal(number(row, "tid"), 20001);
		assert_between(all_of(row, "wait"), 3 * MS, 1.5 * SECONDS);
	}
}

static void assert_consistent(struct json_object *stat)
{
	long double in_buckets = 0;

	for_each_json(bucket, stat, "buckets")
		in_buckets += number(bucket, "2");
	assert_equal(in_buckets, number(stat, "count"));
	assert_between(number(stat, "avg_ns"), number(stat, "min_ns"), number(stat, "max_ns"));
	assert_between(number(stat, "p99_ns"), number(stat, "p50_ns"), number(stat, "max_ns"));
}

TEST(intervals_sum_to_the_whole, HOST | GUEST_6_12)
{
	static const char *const stats[] = { "delay", "wakeup_delay", "preempt_delay", "wait",
					     "run" };
	struct job *job =
		run_ok("waitscope latency -j -I 10ms --hist wakeup,wait,run -- load pipe %d 0 1",
		       place == HOST ? 10000 : 2000);
	struct json_object *reports = reports_in(job->out), *counters = counters_in(job->err);
	long double seen = 0, end = number(reports, "0/start_ns");

	assert_at_least(length(reports, ""), 3);
	for_each_json(report, reports, "") {
		assert_equal(number(report, "start_ns"), end);
		end = number(report, "end_ns");
		seen += number(report, "total/delay/count") + number(report, "lost/total");
		for_each_json(row, report, "rows") {
			for (size_t i = 0; i < ARRAY_SIZE(stats); i++)
				assert_consistent(get(row, stats[i]));
		}
	}
	assert_between(seen - switches(get(counters, "0")) - switches(get(counters, "1")), -25, 50);
}

/* Over 65,535 samples land in one bucket, which is more than a tally's counter holds. */
TEST(full_tallies_lose_nothing, HOST)
{
	static const char *const groupings[] = { "--per-comm", "--per-cpu" };

	for (size_t i = 0; i < ARRAY_SIZE(groupings); i++) {
		struct json_object *report = report_of(
			run("waitscope latency -j %s -- load pipe 250000 0 0", groupings[i]));

		assert_consistent(get(report, "total/delay"));
		assert_at_least(number(report, "total/delay/count") + number(report, "lost/total"),
				499000);
	}
}

TEST(tiny_tables_account_for_every_slice, GUEST_6_1)
{
	struct job *load = load_on_hold("crowd 60 20");
	struct job *full = tracer_start("latency -j -p %d", load->pid);
	struct job *tiny = tracer_start("latency -j --per-thread --max-threads 4 -p %d", load->pid);
	struct json_object *truth, *report;
	long double in_rows = 0;

	kill(load->pid, SIGCONT);
	truth = report_of(job_wait(full));
	report = report_of(job_wait(tiny));
	for_each_json(row, report, "rows")
		in_rows += number(row, "delay/count");
	assert_equal(number(truth, "lost/total"), 0);
	assert_at_least(number(report, "lost/no_room"), 100);
	assert_equal(in_rows + number(report, "lost/total"), number(truth, "total/delay/count"));
}

/* A stopped tracer cannot drain its ring, so threads fall back on their CPU's tally. */
TEST(what_does_not_fit_goes_to_other, HOST)
{
	struct job *load = load_on_hold("storm 8000");
	struct job *tracer = tracer_start("latency -j --per-thread -p %d", load->pid);
	struct json_object *report;

	kill(tracer->pid, SIGSTOP);
	job_stop(load, SIGCONT);
	report = report_of(job_stop(tracer, SIGCONT));
	assert_at_least(number(row_named(report, "(other)"), "delay/count"), 2000);
	assert_equal(number(report, "lost/no_room"), 0);
	assert_at_least(number(report, "total/delay/count") + number(report, "lost/total"),
			8000 + switches(get(counters_in(load->out), "0")) - 25);
}

TEST(a_cpu_that_goes_offline_keeps_its_counts, GUEST_6_12)
{
	struct job *tracer = tracer_start("latency -j --per-core -I 100ms --comm early,late");
	struct job *whole = tracer_start("latency -j -A --comm early,late");
	long double in_intervals = 0;
	struct json_object *report;

	run_ok("taskset -c 3 load -n early cycle 50 0 5000");
	guest_setting("/sys/devices/system/cpu/cpu3/online", "0");
	sleep_ms(300);
	write_file("/sys/devices/system/cpu/cpu3/online", "1");
	run_ok("taskset -c 3 load -n late cycle 50 0 5000");
	report = report_of(job_stop(whole, SIGINT));
	for_each_json(interval, reports_in(expect_status(job_stop(tracer, SIGINT), 0)->out), "")
		in_intervals += number(interval, "total/delay/count");
	assert_at_least(number(row_named(report, "CPU3"), "delay/count"), 60);
	assert_equal(in_intervals, number(report, "total/delay/count"));
}

#ifdef __aarch64__
#define LAST_CACHE "-L2-ID"
#else
#define LAST_CACHE "-L3-ID"
#endif

TEST(topology_rows_have_perfs_labels, GUEST_6_12)
{
	static const struct {
		const char *option, *label;
	} cases[] = {
		{ "core", "S1-D" }, { "cluster", "-CLS" }, { "cache", LAST_CACHE },
		{ "die", "S1-D" },  { "socket", "S1" },	   { "node", "N1" },
	};
	struct job *load = load_on_hold("futex 100 2 3"), *tracers[ARRAY_SIZE(cases)];

	run_ok("taskset -p 4 %d", load->pid);
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
		tracers[i] = job_start("waitscope latency -j --per-%s -p %d", cases[i].option,
				       load->pid);
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
		job_await(tracers[i], "tracing");
	kill(load->pid, SIGCONT);
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct json_object *report = report_of(job_wait(tracers[i]));

		assert_string_equal(string(report, "group"), cases[i].option);
		assert_equal(length(report, "rows"), 1);
		assert_contains(string(report, "rows/0/name"), cases[i].label);
		assert_equal(number(report, "rows/0/cpus"), 2);
		assert_equal(number(report, "rows/0/delay/count"),
			     number(report_of(tracers[0]), "total/delay/count"));
	}
}

TEST(a_delay_from_waking_is_longer, HOST)
{
	struct job *load = load_on_hold("pipe 2000 0 1");
	struct job *wakeup = tracer_start("latency -j -p %d", load->pid);
	struct job *waking = tracer_start("latency -j --from waking -p %d", load->pid);
	struct json_object *late, *early;

	kill(load->pid, SIGCONT);
	late = report_of(job_wait(wakeup));
	early = report_of(job_wait(waking));
	assert_equal(number(early, "total/delay/count"), number(late, "total/delay/count"));
	assert_at_least(number(early, "total/wakeup_delay/total_ns"),
			number(late, "total/wakeup_delay/total_ns") + 100 * US);
	assert_between(all_of(get(early, "total"), "delay"), 0,
		       all_of(get(early, "total"), "wait"));
}

TEST(exec_from_a_second_thread_leaves_nothing_open, HOST | GUEST_6_1)
{
	struct json_object *report =
		report_of(run("waitscope latency -j -- sh -c 'load exec; sleep 0.3'"));

	assert_at_least(
		number(row_named(report, "exe"), "delay/count") + number(report, "lost/total"), 18);
	assert_between(number(row_named(report, "load"), "unfinished/wait_ns") +
			       number(row_named(report, "load"), "unfinished/run_ns"),
		       0, 250 * MS);
}
