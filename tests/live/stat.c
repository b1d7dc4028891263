// SPDX-License-Identifier: BSD-2-Clause
/* `stat` against perf stat, and against loads with known counts. */
#include <unistd.h>

#include "live.h"

/* Only the load makes this call, once in each round. */
#define MARK "syscalls:sys_enter_getsid"

static long double count(struct json_object *row, const char *event)
{
	return number(row, text("counters/%s/value", event));
}

/* Each lost slice may have held @per_slice events. */
static void assert_count(struct json_object *report, struct json_object *row, const char *event,
			 long double expected, long double slack, long double per_slice)
{
	long double low = expected - slack - per_slice * number(report, "lost/total");

	if (count(row, event) < low || count(row, event) > expected + slack)
		FAIL("%s is %Lg, not from %Lg to %Lg", event, count(row, event), low,
		     expected + slack);
}

/* perf's CSV has "COUNT,UNIT,EVENT,..". */
static long double perf_count(const char *csv, const char *event)
{
	const char *at = strstr(csv, text(",%s,", event));

	assert_non_null(at);
	while (at > csv && at[-1] != '\n')
		at--;
	return strtold(at, NULL);
}

TEST(counts_agree_with_perf, HOST)
{
	static const char *const events[] = {
		"cs", "migrations", "faults", MARK, "minor-faults", "faults:u", "sched:sched_switch"
	};
	const char *list = "task-clock", *csv;
	struct json_object *report;

	for (size_t i = 0; i < ARRAY_SIZE(events); i++)
		list = text("%s,%s", list, events[i]);
	/* perf would mount tracefs and leave it there. */
	report = report_of(run("waitscope stat -j --comm faults -e %s -- unshare -m "
			       "perf stat -x, -o perf.csv -e %s -- faults 500 50 0 1",
			       list, list));
	csv = file_text("perf.csv");
	assert_at_least(perf_count(csv, "faults"), 5000);
	for (size_t i = 0; i < ARRAY_SIZE(events); i++)
		assert_count(report, get(report, "total"), events[i], perf_count(csv, events[i]),
			     perf_count(csv, events[i]) / 100,
			     strstr(events[i], "faults") ? 60 : 1);
}

static size_t busy_reports(struct json_object *reports)
{
	size_t busy = 0;

	for_each_json(report, reports, "")
		busy += count(get(report, "total"), "faults") >= 100 &&
			count(get(report, "total"), "task-clock") >= 50 * MS;
	return busy;
}

static struct json_object *reports_so_far(const struct job *job)
{
	const char *out = file_text(job->out_path), *end = strrchr(out, '\n');

	return reports_in(text("%.*s", end ? (int)(end - out) : 0, out));
}

TEST(a_task_that_never_switches_counts_in_each_interval, GUEST_6_12)
{
	struct job *tracer =
		tracer_start("stat -j --comm faults -I 100 -e task-clock,cpu-clock,faults,cs");
	struct job *load = job_start("chrt -f 1 faults 100000000 0 3 3");
	long double task_clock = 0, cpu_clock = 0;
	size_t unswitched = 0;

	for (int polls = 0; polls < 300 && busy_reports(reports_so_far(tracer)) < 5; polls++)
		sleep_ms(100);
	job_stop(load, SIGKILL);
	for_each_json(report, reports_in(job_stop(tracer, SIGINT)->out), "") {
		struct json_object *total = get(report, "total");

		unswitched +=
			!count(total, "cs") && count(total, "faults") && count(total, "task-clock");
		task_clock += count(total, "task-clock");
		cpu_clock += count(total, "cpu-clock");
	}
	assert_at_least(unswitched, 1);
	assert_near(task_clock, cpu_clock, 0.1);
}

TEST(each_name_gets_its_own_counts, EVERYWHERE)
{
	struct job *job = run("waitscope stat -j --per-comm -e faults," MARK ",cs,wakeups,"
			      "voluntary-switches,involuntary-switches,migrations,task-clock,"
			      "sched-delay,bus-cycles -- sh -c 'faults 200 1000 0 1 & "
			      "load -n spinner spin 300 0 2; wait'");
	struct json_object *report = report_of(job), *row = row_named(report, "faults");
	struct json_object *spinner = row_named(report, "spinner");

	assert_count(report, row, MARK, 200, 0, 1);
	assert_count(report, row, "faults", 2050, 50, 60);
	assert_count(report, row, "migrations", 200, 5, 1);
	assert_equal(count(row, "cs"),
		     count(row, "voluntary-switches") + count(row, "involuntary-switches"));
	assert_count(report, row, "wakeups", count(row, "voluntary-switches"), 40, 1);
	assert_equal(count(spinner, MARK), 0);
	assert_at_least(count(spinner, "sched-delay") + 20 * MS * number(report, "lost/total"),
			150 * MS);
	if (place != HOST) {
		assert_string_equal(string(row, "counters/bus-cycles/status"), "not supported");
		assert_false(has(row, "counters/bus-cycles/value"));
	}
}

#ifdef __x86_64__
/* No guest has a core PMU, but this one is read as those are: with its times on 6.1 only. */
TEST(an_event_of_a_pmu_is_shared_out_too, GUESTS)
{
	struct json_object *report = report_of(
		run("waitscope stat -j --per-comm -e task-clock,msr/tsc,name=tsc/ -- sh -c "
		    "'load -n short spin 100; load -n long spin 300; true'"));
	struct json_object *rows[] = { row_named(report, "short"), row_named(report, "long") };

	assert_near(number(rows[1], "counters/tsc/running_ns"), count(rows[1], "task-clock"), 0.25);
	assert_near(count(rows[0], "tsc") / count(rows[0], "task-clock"),
		    count(rows[1], "tsc") / count(rows[1], "task-clock"), 0.25);
}
#else
/* QEMU's PMU has seven counters, and a cycle is a nanosecond. */
TEST(hardware_events_that_take_turns_are_scaled, GUESTS)
{
	const char *events = "task-clock";
	struct json_object *row;

	for (int i = 0; i < 12; i++)
		events = text("%s,cycles/name=c%d/", events, i);
	row = row_named(
		report_of(run("waitscope stat -j --per-comm -e %s -- load spin 3000", events)),
		"load");
	for (int i = 0; i < 12; i++) {
		assert_near(count(row, text("c%d", i)), count(row, "task-clock"), 0.25);
		assert_between(number(row, text("counters/c%d/raw", i)) /
				       count(row, text("c%d", i)),
			       0.3, 0.9);
	}
}
#endif

static int perf_descriptors(pid_t pid)
{
	return strtol(run_ok("ls -l /proc/%d/fd | grep -c perf_event", pid)->out, NULL, 10);
}

TEST(cgroups_share_the_cpus_descriptors, HOST | GUEST_6_1)
{
	struct test_cgroup small = cpu_cgroup("small"), large = cpu_cgroup("large");
	struct job *tracer = tracer_start("stat -j --per-cgroup -e faults," MARK);
	struct job *other = job_start("%s", inside(small, "faults 100 100"));
	struct json_object *report;

	run_ok("%s", inside(large, "faults 300 100"));
	job_wait(other);
	assert_equal(perf_descriptors(tracer->pid), 2 * sysconf(_SC_NPROCESSORS_ONLN));
	report = report_of(job_stop(tracer, SIGINT));
	assert_count(report, row_named(report, small.path), MARK, 100, 0, 1);
	assert_count(report, row_named(report, large.path), MARK, 300, 0, 1);
}

static const struct {
	const char *grouping;
	const char *last_row;
	int cpus;
} units[] = {
	{ "cpu", "CPU3" },	{ "core", "S1-D1-C0", 2 },
	{ "cluster", NULL, 2 }, { "cache", NULL, 2 },
	{ "die", "S1-D1", 2 },	{ "socket", "S1", 2 },
	{ "node", "N1", 2 },	{ "thread" },
	{ "process" },		{ "comm" },
	{ "cgroup" },
};

/* All at once, on one run of the load. */
TEST(every_grouping_sums_to_the_same_total, GUEST_6_12)
{
	struct job *tracers[ARRAY_SIZE(units)];

	for (size_t i = 0; i < ARRAY_SIZE(units); i++) {
		tracers[i] = job_start("waitscope stat -j --per-%s -e " MARK, units[i].grouping);
		/* The first two patch the kernel's text, which QEMU may get wrong while CPUs are
		 * busy. */
		if (i < 2)
			job_await(tracers[i], "waitscope: tracing");
	}
	for (size_t i = 0; i < ARRAY_SIZE(units); i++)
		job_await(tracers[i], "waitscope: tracing");
	run_ok("faults 60 0 0 2");
	run_ok("faults 40 0 3 3");
	for (size_t i = 0; i < ARRAY_SIZE(units); i++) {
		struct json_object *report = report_of(job_stop(tracers[i], SIGINT)), *last = NULL;
		long double sum = 0;

		for_each_json(row, report, "rows") {
			sum += count(row, MARK);
			last = row;
		}
		assert_equal(sum, 100);
		assert_equal(count(get(report, "total"), MARK), 100);
		if (units[i].last_row) {
#ifdef __x86_64__ /* QEMU numbers arm64's dies and caches otherwise */
			assert_string_equal(string(last, "name"), units[i].last_row);
#endif
			assert_equal(count(last, MARK), units[i].cpus ? 70 : 40);
		}
		if (units[i].cpus)
			assert_equal(number(last, "cpus"), units[i].cpus);
	}
}

TEST(system_wide_threads_have_no_zero_rows, HOST)
{
	struct json_object *report =
		report_of(run("waitscope stat -a -j --per-thread -e " MARK " -- faults 50 100"));

	assert_at_least(length(report, "rows"), 1);
	for_each_json(row, report, "rows")
		assert_at_least(count(row, MARK), 1);
}

TEST(a_cpu_that_went_offline_is_a_loss_and_then_counts_again, GUEST_6_1)
{
	struct job *tracers[] = { tracer_start("stat -j -I 200 -A -e " MARK),
				  tracer_start("stat -j -I 200 --per-comm -e " MARK) };

	run_ok("faults 30 0 1 1");
	for (size_t i = 0; i < ARRAY_SIZE(tracers); i++)
		kill(tracers[i]->pid, SIGSTOP);
	guest_setting("/sys/devices/system/cpu/cpu1/online", "0");
	write_file("/sys/devices/system/cpu/cpu1/online", "1");
	for (size_t i = 0; i < ARRAY_SIZE(tracers); i++) {
		kill(tracers[i]->pid, SIGCONT);
		job_await(tracers[i], "\"cpu_hotplug\":1");
	}
	run_ok("faults 20 0 1 1");
	for (size_t i = 0; i < ARRAY_SIZE(tracers); i++) {
		long double marks = 0, losses = 0;

		for_each_json(report, reports_in(job_stop(tracers[i], SIGINT)->out), "") {
			marks += count(get(report, "total"), MARK);
			losses += number(report, "lost/cpu_hotplug");
		}
		assert_equal(marks, 50);
		assert_equal(losses, 1);
	}
}

TEST(repeats_start_alike_and_are_averaged, HOST)
{
	struct job *job = run("waitscope stat -r 3 -j -e " MARK " -- sh -c "
			      "'echo $(ulimit -n; nice; grep SigBlk /proc/self/status) >>runs; "
			      "exec faults $(wc -l <runs)00 100'");
	struct json_object *report = report_of(job);

	assert_string_equal(run_ok("sort -u runs | wc -l")->out, "1");
	assert_equal(number(report, "runs"), 3);
	assert_count(report, get(report, "total"), MARK, 200, 1, 1);
	assert_between(number(report, "total/counters/" MARK "/spread"), 0.2, 0.4);
}

/* The first run leaves a child behind, which makes its marks during the second. */
TEST(a_repeat_does_not_count_what_an_earlier_run_left_behind, HOST)
{
	struct json_object *report;

	run_ok("mkfifo go done");
	report = report_of(run("waitscope stat -r 2 -j -e " MARK " -- sh -c "
			       "'if mkdir first; then (read x <go; faults 900 100; echo >done) & "
			       "else echo >go; read x <done; fi; exec faults 100 100'"));
	assert_equal(number(report, "runs"), 2);
	assert_count(report, get(report, "total"), MARK, 100, 1, 1);
}

TEST(each_repeat_has_the_whole_duration, HOST)
{
	struct json_object *report = report_of(run("waitscope stat -r 4 -d 50ms -j -e task-clock"));

	assert_equal(number(report, "runs"), 4);
	assert_at_least(number(report, "end_ns") - number(report, "start_ns"), 50e6);
}

/* A run is interrupted under way, or cannot start as its target has gone. */
TEST(a_series_that_is_cut_short_reports_its_whole_runs, HOST)
{
	struct job *target = job_start("sleep 1000");
	struct job *job = job_await(
		job_start(
			"waitscope stat -r 9 -j --per-core -e " MARK " -- sh -c "
			"'echo >>runs; [ $(wc -l <runs) -lt 3 ] || { echo third; exec sleep 1000; }; "
			"exec faults 100 100'"),
		"\nthird");
	struct json_object *report = get(reports_in(job_stop(job, SIGTERM)->out), "0");

	assert_equal(number(report, "runs"), 2);
	assert_count(report, get(report, "total"), MARK, 100, 0, 1);
	assert_at_least(number(report, "rows/0/cpus"), 1);
	job = job_await(job_start("waitscope stat -r 9999 -j -p %d -- echo ran", target->pid),
			"ran\nran\n");
	job_stop(target, SIGKILL);
	assert_between(number(get(reports_in(job_wait(job)->out), "0"), "runs"), 1, 9998);
}

TEST(a_series_ends_with_its_cgroup, HOST)
{
	struct test_cgroup brief = cpu_cgroup("brief");
	struct job *job = run("waitscope stat -r 9 -j -c %1$s -- sh -c 'mkdir first || rmdir %1$s'",
			      brief.dir);
	struct json_object *report = get(reports_in(expect_status(job, 125)->out), "0");

	assert_contains(job->err, "no cgroup");
	assert_equal(number(report, "runs"), 2);
	assert_contains(job->out, "ended during the trace");
}

/* The signal comes while waitscope waits for the first run's workload to go. */
TEST(a_signal_between_runs_ends_the_series, HOST)
{
	struct job *job = run(
		"waitscope stat -r 9 -d 300ms -j -- sh -c "
		"'trap \"trap : TERM; kill $PPID; sleep 0.1; exit 3\" TERM; while :; do sleep 0.01; done'");

	assert_equal(number(get(reports_in(expect_status(job, 3)->out), "0"), "runs"), 1);
}

TEST(text_csv_and_usage_errors, HOST)
{
	assert_contains(run_ok("waitscope stat -- true")->out, "CPUs utilized");
	assert_contains(run_ok("waitscope stat --metric-only -A -d 10ms")->out, "FAULT/s\nCPU0 ");
	assert_contains(run_ok("waitscope stat -x, -e cs -- true")->out, "name,counters.cs.value,");
	assert_contains(expect_status(run("waitscope stat -e sched:none"), 2)->err,
			"no tracepoint");
	assert_contains(expect_status(run("waitscope stat -r 2"), 2)->err, "something that ends");
	assert_contains(expect_status(run("waitscope stat --sort cycles -e cs"), 2)->err,
			"one of cs");
	assert_contains(expect_status(run("waitscope stat -G a"), 2)->err, "--per-cgroup");
	expect_status(run("waitscope stat -r 2 -- ./absent"), 127);
}
