// SPDX-License-Identifier: BSD-2-Clause
/* `profile` against loads with known calls, and its manners toward ftrace's other users. */
#include "live.h"
#include "util/file.h"

#define TRACEFS "/sys/kernel/tracing/"
/* EXIT is a function that never returns, within 5 calls of the kernel's entry. */
#ifdef __aarch64__
#define GETPPID SYS "getppid"
#define EXIT SYS "exit_group"
#else
#define GETPPID "__do_sys_getppid"
#define EXIT "do_exit"
#endif
#define NANOSLEEP SYS "clock_nanosleep"

/* The first use of the top level allocates its buffer, for good and in whole pages. */
static const char *ftrace_state(void)
{
	return run_ok("cd " TRACEFS "; cat current_tracer trace_clock tracing_on tracing_thresh "
		      "tracing_cpumask max_graph_depth set_ftrace_filter set_ftrace_notrace "
		      "set_ftrace_pid set_ftrace_notrace_pid set_graph_function set_graph_notrace "
		      "options/function-fork options/sleep-time options/funcgraph-irqs; "
		      "sed 's/.*expanded: 1408.*/1410/' buffer_size_kb; ls instances")
		->out;
}

#define calls_of(report, function) sum_of(report, function, "latency/count")

static long double sum_of(struct json_object *report, const char *function, const char *figure)
{
	long double sum = 0;

	for_each_json(row, report, "rows") {
		if (!strcmp(string(row, "function"), function))
			sum += number(row, figure);
	}
	return sum;
}

static struct job *stopped(struct job *job)
{
	while (!strstr(file_text(text("/proc/%d/stat", job->pid)), ") T "))
		sleep_ms(5);
	return job;
}

TEST(a_sleep_is_one_call_and_all_is_put_back, GUESTS)
{
	const char *before = ftrace_state();
	struct json_object *report =
		report_of(run("waitscope profile -j --graph-opts depth=5 -- sleep 0.1"));
	struct json_object *sleep = row_named(report, NANOSLEEP);

	assert_equal(number(sleep, "latency/count"), 1);
	assert_between(number(sleep, "latency/total_ns"), 100 * MS,
		       number(report, "end_ns") - number(report, "start_ns"));
	assert_between(number(sleep, "self_ns"), 1, number(sleep, "latency/total_ns") - 99 * MS);
	assert_equal(number(row_named(report, EXIT), "unfinished/count"), 1);
	assert_equal(number(report, "lost/total"), 0);
	assert_string_equal(ftrace_state(), before);
}

TEST(the_function_that_slept_is_named, GUESTS)
{
	struct json_object *report = report_of(
		run("waitscope profile -j -s asleep -T '*nanosleep,schedule' -- sleep 0.1"));

	assert_string_equal(string(report, "rows/0/function"), "do_nanosleep");
	assert_between(number(report, "rows/0/asleep_ns"), 50 * MS,
		       number(report, "rows/0/latency/total_ns"));
}

TEST(defaults_lose_nothing_and_sleep_can_be_left_out, GUEST_6_1)
{
	struct json_object *report =
		report_of(run("waitscope profile -j -s self --graph-opts nosleep-time -- sleep 1"));

	assert_equal(number(report, "lost/total"), 0);
	assert_at_least(length(report, "rows"), 300);
	assert_at_least(number(report, "rows/0/self_ns"), number(report, "rows/1/self_ns"));
	assert_between(number(row_named(report, NANOSLEEP), "latency/total_ns"), 1, 500 * MS);
}

/* In a pid namespace, where our numbers are not ftrace's. */
TEST(children_count_and_an_unrelated_copy_does_not, GUEST_6_1)
{
	struct json_object *report;

	job_start("sh -c 'while :; do syscalls 5; sleep 0.1; done'");
	report =
		report_of(run("unshare -pf --mount-proc waitscope profile -j --per-comm -T " GETPPID
			      " -- sh -c 'for i in $(seq 20); do syscalls 10 2; done'"));
	assert_equal(number(row_named(report, "syscalls"), "latency/count"), 400);
	assert_equal(number(row_named(report, "syscalls"), "threads"), 40);
	assert_equal(number(report, "lost/total"), 0);
}

TEST(a_process_has_its_later_threads_and_intervals_sum, GUEST_6_12)
{
	struct job *load = stopped(job_start("syscalls -w 500 4"));
	struct job *tracer = tracer_start("profile -j -I 20ms --per-cpu -G " GETPPID " -T " GETPPID
					  ",__task_pid_nr_ns -p %d",
					  load->pid);
	long double calls = 0, inner = 0, total = 0, self = 0;

	kill(load->pid, SIGCONT);
	for_each_json(report, reports_in(expect_status(job_wait(tracer), 0)->out), "") {
		calls += calls_of(report, GETPPID);
		inner += calls_of(report, "__task_pid_nr_ns");
		self += number(report, "total/self_ns");
		total += sum_of(report, GETPPID, "latency/total_ns");
	}
	assert_equal(calls, 2000);
	assert_equal(inner, 2000);
	assert_equal(self, total);
}

TEST(an_overrun_is_counted, GUEST_6_1)
{
	struct job *load = stopped(job_start("syscalls -w 5000 2"));
	struct job *tracer = tracer_start("profile -j -m 8K -T " GETPPID " -t %d", load->pid);
	struct json_object *report;

	kill(tracer->pid, SIGSTOP);
	stopped(tracer);
	job_stop(load, SIGCONT);
	report = report_of(job_stop(tracer, SIGCONT));
	assert_at_least(number(report, "lost/overrun"), 5000);
	/* A call is two events, and one call may have lost only its entry. */
	assert_between(2 * calls_of(report, GETPPID) + number(report, "lost/overrun"), 10000,
		       10002);
}

TEST(a_cgroup_and_a_threshold_choose_the_calls, GUEST_6_12)
{
	struct test_cgroup cgroup = cpu_cgroup("profiled");
	struct job *tracer = tracer_start("profile -j --per-cgroup --graph-opts thresh=20000 -c %s "
					  "-T '" SYS "*' -N '*wait*,*exec*'",
					  cgroup.dir);
	struct json_object *report;

	run_ok("sleep 0.03");
	run_ok("%s", inside(cgroup, "sh -c 'sleep 0.03; sleep 0.03'"));
	report = report_of(job_stop(tracer, SIGTERM));
	assert_equal(calls_of(report, NANOSLEEP), 2);
	assert_string_equal(string(report, "rows/0/name"), cgroup.path);
	assert_at_least(number(report, "total/latency/min_ns"), 20 * MS);
}

static pid_t guardian_of(const struct job *tracer)
{
	return read_number(0, "/proc/%d/task/%d/children", tracer->pid, tracer->pid);
}

TEST(a_killed_run_is_cleaned_up, GUESTS)
{
	const char *before = ftrace_state();
	const char *options = "-a -G " GETPPID " -T " GETPPID " --graph-opts depth=3,noirqs";
	struct job *tracer = tracer_start("profile %s", options);

	assert_contains(expect_status(run("waitscope profile -a"), 1)->err, "another");
	assert_at_least(guardian_of(tracer), 2);
	kill(guardian_of(tracer), SIGKILL);
	job_stop(tracer, SIGKILL);
	assert_string_not_equal(ftrace_state(), before);

	/* This run undoes the first one's changes, and its guardian undoes its own. */
	job_stop(tracer_start("profile %s", options), SIGKILL);
	while (*file_text("/run/waitscope-profile"))
		sleep_ms(20);
	assert_string_equal(ftrace_state(), before);
}

TEST(refusals_change_nothing, GUESTS)
{
	const char *before = ftrace_state();

	assert_contains(
		expect_status(run("waitscope profile -T vfs_read -N nosuch true"), 125)->err,
		"-N: no traceable function matches \"nosuch\"");
	assert_string_equal(ftrace_state(), before);

	guest_setting(TRACEFS "current_tracer", "nop");
	run_ok("cd " TRACEFS "; echo " GETPPID
	       " >set_ftrace_filter; echo function >current_tracer");
	assert_contains(run("waitscope profile true")->err, "someone is running");
	assert_contains(file_text(TRACEFS "current_tracer"), "function");
	run_ok("cd " TRACEFS "; echo nop >current_tracer; echo >set_ftrace_filter");

	guest_setting("/proc/sys/kernel/ftrace_enabled", "0");
	assert_string_equal(
		expect_status(run("waitscope profile true"), 125)->err,
		"waitscope: tracing of kernel functions is switched off: sysctl kernel.ftrace_enabled=1");
}

TEST(bad_usage_is_explained, HOST)
{
	static const char *const cases[][2] = {
		{ "-d 1", "insist with -a" },
		{ "--graph-opts depth true", "no whole number" },
		{ "--graph-opts tail true", "nosleep-time" },
		{ "-m 16 true", "like 512K or 64M" },
		{ "-T vfs_read:traceoff true", "no kernel function" },
		{ "-s size true", "total, avg, max, count, self, asleep, name" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
		assert_contains(expect_status(run("waitscope profile %s", cases[i][0]), 2)->err,
				cases[i][1]);
}
