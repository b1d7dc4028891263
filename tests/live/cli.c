// SPDX-License-Identifier: BSD-2-Clause
/* What all tools share: errors, exit statuses, signals, and the three outputs. */
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "latency.h"

TEST(bad_input_is_named, HOST)
{
	static const struct {
		const char *arguments;
		int status;
		const char *message;
	} cases[] = {
		{ "latency -p abc", 2, "\"abc\"" },
		{ "latency -p 4194303", 1, "no process 4194303" },
		{ "latency -t 4194303", 1, "no thread 4194303" },
		{ "latency -p 4194303 true", 125, "no process 4194303" },
		{ "latency -c /no/such", 1, "no cgroup \"/no/such\"" },
		{ "latency -c '/\033[2J'", 1, "no cgroup \"/?[2J\"" },
		{ "latency -c /usr", 1, "no cgroup \"/usr\"" },
		{ "latency -C 999", 1, "no CPU 999" },
		{ "latency -C 3-1", 2, "\"3-1\"" },
		{ "latency -d 5x", 2, "\"5x\"" },
		{ "latency -d -1", 2, "\"-1\"" },
		{ "latency -d 0.0000001", 2, "the least is 1ms" },
		{ "latency -I 0", 2, "\"0\"" },
		{ "latency -I 0.5", 2, "the least is 1ms" },
		{ "latency -s size", 2, "\"size\" is not one of runtime, total" },
		{ "latency --hist sleep", 2, "\"sleep\"" },
		{ "latency -p", 2, "--per-thread" },
		{ "latency -s max -p", 2, "--per-thread" },
		{ "latency --top 3 -jp", 2, "requires an argument" },
		{ "latency --sort max -p", 2, "--per-thread" },
		{ "latency 1 10", 2, "-I 1s -d 10" },
		{ "latency -j -x,", 2, "exclude" },
		{ "latency --per-thread -A", 2, "exclude" },
		{ "latency --user no-such-user true", 125, "no user \"no-such-user\"" },
		{ "latency -o /no/such/file true", 125, "/no/such/file" },
		{ "latency -o /dev/full -d 10ms", 1, "No space left" },
		{ "latency --no-such-option", 2, "--no-such-option" },
		{ "latency -L", 2, "--hist-per-row --per-thread" },
		{ "latency --pids", 2, "--per-thread" },
		{ "latency -p 1 4321", 2, "join ids with commas" },
		{ "latency -p ' '", 2, "is no task id" },
		{ "latency -x -j", 2, "cannot separate" },
		{ "latency --help >/dev/full", 1, "No space left" },
		{ "-d 1", 2, "a command comes before" },
		{ "runqlat", 2, "waitscope latency" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct job *job =
			expect_status(run("waitscope %s", cases[i].arguments), cases[i].status);

		assert_contains(job->err, cases[i].message);
		assert_string_equal(job->out, "");
	}
}

TEST(the_exit_status_is_the_workloads, HOST)
{
	write_file("plain", "");
	assert_contains(expect_status(run("waitscope latency sh -c 'exit 7'"), 7)->out, "total");
	expect_status(run("waitscope latency -- sh -c 'kill -9 $$'"), 137);
	expect_status(run("waitscope latency -- ./plain"), 126);
	expect_status(run("prlimit --data=4000000 waitscope record -- true"), 125);
	expect_status(run("waitscope latency -- no-such-program"), 127);
	expect_status(run("waitscope latency -d 50ms -- sleep 100"), 128 + SIGTERM);
	expect_status(run("waitscope latency -d 50ms -- load -w spin 100000"), 128 + SIGTERM);
}

TEST(a_failed_run_leaves_the_output_file_alone, HOST)
{
	write_file("old", "precious");
	expect_status(run("waitscope latency -o old -- no-such-program"), 127);
	expect_status(run("waitscope latency -o new -C 999"), 1);
	assert_string_equal(file_text("old"), "precious");
	assert_int_not_equal(access("new", F_OK), 0);
	assert_string_equal(run_ok("waitscope latency -j -o old -- echo hello")->out, "hello");
	assert_string_equal(string(reports_in(file_text("old")), "0/tool"), "latency");
}

TEST(the_input_is_never_the_output, HOST)
{
	run_ok("waitscope record -- true && cp waitscope.data copy && ln waitscope.data link");
	assert_contains(expect_status(run("waitscope latency -i waitscope.data -o link"), 2)->err,
			"would overwrite the recording");
	run_ok("cmp waitscope.data copy");
}

TEST(closed_streams_do_not_spoil_the_report, HOST)
{
	run_ok("waitscope latency -j -o report <&- 2>&- -- test ! -e /proc/self/fd/0");
	assert_string_equal(string(reports_in(file_text("report")), "0/tool"), "latency");
	assert_contains(expect_status(run("waitscope latency -d 1ms >&-"), 1)->err,
			"cannot write to standard output");
}

TEST(ids_may_come_from_pidof_or_pgrep, HOST)
{
	pid_t one = job_start("sleep 1000")->pid, two = job_start("sleep 1000")->pid;

	assert_string_equal(
		string(report_of(run("waitscope latency -j -d 1ms -p '%d %d\n'", one, two)),
		       "target"),
		text("pids %d,%d", one, two));
}

TEST(the_workload_runs_as_it_would_without_us, HOST)
{
	static const char *const probes[] = {
		"grep -E '^Sig(Blk|Ign)' /proc/self/status",
		"ls /proc/self/fd",
		"cat /proc/self/limits",
		"cut -d' ' -f18,19,40,41 /proc/self/stat",
		"sh -c 'env | grep -v ^_= | sort | cksum'",
	};

	for (size_t i = 0; i < ARRAY_SIZE(probes); i++)
		assert_string_equal(run_ok("waitscope latency -o report -- %s", probes[i])->out,
				    run_ok("%s", probes[i])->out);
	assert_string_equal(run_ok("waitscope latency -o report --user nobody -- id -un")->out,
			    "nobody");
}

TEST(signals_end_the_trace_with_a_report, HOST)
{
	static const int signals[] = { SIGINT, SIGTERM, SIGHUP };
	struct job *job;

	for (size_t i = 0; i < ARRAY_SIZE(signals); i++)
		assert_true(
			has(report_of(job_stop(tracer_start("latency -j"), signals[i])), "total"));
	job = job_await(tracer_start("latency -- load crowd 1 100000"), "crowd is up");
	assert_contains(expect_status(job_stop(job, SIGINT), 128 + SIGINT)->out,
			"Scheduling delay");
	job = job_start("trap '' INT; exec waitscope latency -- load crowd 1 100000");
	expect_status(job_stop(job_await(job, "crowd is up"), SIGINT), 128 + SIGTERM);
}

TEST(a_closed_pipe_ends_the_trace_quietly, HOST)
{
	static const char *const options[] = { "-I 10ms", "-j -I 10ms", "" };

	for (size_t i = 0; i < ARRAY_SIZE(options); i++) {
		struct job *job =
			run_ok("{ waitscope latency %s; echo status $? >&2; } | head -c %d",
			       options[i], *options[i] ? 10 : 0);

		assert_contains(job->err, "Ctrl-C ends it\nstatus 0");
	}
}

/* A full pipe, whose reading end the test holds. */
static int full_pipe(const char *path)
{
	static const char page[4096];
	int fd = mkfifo(path, 0600) ? -1 : open(path, O_RDWR | O_NONBLOCK | O_CLOEXEC);

	assert_at_least(fd, 0);
	while (write(fd, page, sizeof(page)) > 0)
		;
	return fd;
}

TEST(a_signal_ends_the_run_though_the_pipe_is_full, HOST)
{
	static const char *const commands[] = { "latency -I 1ms", "latency -j", "script" };
	struct job *jobs[ARRAY_SIZE(commands)];
	int fd = full_pipe("pipe");

	for (size_t i = 0; i < ARRAY_SIZE(commands); i++) {
		jobs[i] = job_await(
			job_start("waitscope %s -- load crowd 1 100000 >pipe", commands[i]),
			"crowd is up");
		kill(jobs[i]->pid, SIGTERM);
	}
	for (size_t i = 0; i < ARRAY_SIZE(commands); i++) {
		assert_contains(expect_status(job_wait(jobs[i]), 125)->err, "output is cut short");
		assert_int_not_equal(kill(-jobs[i]->pid, 0), 0);
	}
	close(fd);
}

TEST(a_slow_reader_loses_nothing, HOST)
{
	int fd = full_pipe("pipe");
	struct job *job = job_start("waitscope latency -j -I 1ms --per-thread -- "
				    "load storm 10000 >pipe"),
		   *reader;
	long double slices = 0;

	/* The storm, more than the tables hold, is over before the first byte is read. */
	job_await(job, "involuntary");
	reader = job_start("tr -d '\\0' <pipe");
	expect_status(job_wait(job), 0);
	close(fd);
	for_each_json(report, reports_in(job_wait(reader)->out), "") {
		assert_null(find_row(report, "name", "(other)"));
		slices += number(report, "total/delay/count") + number(report, "lost/total");
	}
	assert_at_least(slices, 10000);
}

TEST(a_final_p_may_be_the_workloads_or_a_value, HOST)
{
	assert_string_equal(run_ok("waitscope latency -o report echo a -p")->out, "a -p");
	run_ok("waitscope latency -d 1ms -o -p");
	assert_contains(file_text("-p"), "Scheduling delay");
}

TEST(a_duration_of_whole_intervals_has_no_sliver, HOST)
{
	assert_between(length(reports_in(run_ok("waitscope latency -j -I 100 -d 0.3")->out), ""), 1,
		       3);
}

TEST(names_stay_text, HOST)
{
	static const char load[] = "load -n \"$(printf '=1,\"\\033\\377\\n\\303\\251')\" cycle 3";
	const char *csv = run_ok("exec waitscope latency -x, -- %s", load)->out;
	const char *table = run_ok("exec waitscope latency -- %s", load)->out;

	row_named(report_of(run("exec waitscope latency -j -- %s", load)),
		  "=1,\"\033\\xff\n\303\251");
	assert_contains(csv, "\n\"'=1,\"\"\\x1b\\xff\\x0a\303\251\",");
	assert_contains(csv, "name,tid,pid,threads,delay.count,delay.total_ns,");
	assert_contains(table, "\n=1,\"\\x1b\\xff\\x0a\303\251:");
	assert_lacks(table, "\033");
}

TEST(the_report_fits_the_screen_and_sorts, HOST)
{
	static const char loads[] =
		"sh -c 'for n in 1 2 3 4 5 6 7 8 9 10 11 12; do "
		"load -n fifteen-long-$n cycle $((n * n)) 0 100; done' >/dev/null";
	struct json_object *report;
	char *rest;

	run_ok("waitscope latency --wall-clock -o report %s", loads);
	rest = text("%s", file_text("report"));
	assert_contains(rest, " more rows are in the total; --top ");
	assert_contains(rest, "\nWorst delay: ");
	for (char *line; (line = strsep(&rest, "\n"));)
		assert_between(strlen(line), 0, strstr(line, "Worst delay") ? 1000 : 100);

	run_ok("waitscope latency -j -s name --top 2 -o report %s", loads);
	report = get(reports_in(file_text("report")), "0");
	assert_equal(length(report, "rows"), 2);
	assert_string_equal(string(report, "rows/1/name"), "fifteen-long-2");
}

TEST(histograms_are_chosen_by_name, HOST)
{
	const char *out =
		run_ok("waitscope latency --hist run,preempt --hist-per-row --weight time "
		       "load cycle 20")
			->out;

	assert_contains(out, "\nRun time, drawn by time spent\n");
	assert_contains(out, "\nRun time of load:");
	assert_contains(out, "\nDelay after a preemption");
	assert_lacks(out, "Wait time");
}

TEST(an_obstacle_gets_one_line, HOST | GUEST_6_1)
{
	struct job *job =
		expect_status(run("setpriv --bounding-set=-all waitscope latency -d 1"), 1);

	assert_contains(job->err, "needs root");
	assert_lacks(job->err, "\n");
	job = expect_status(run("unshare -m sh -c 'mount -t tmpfs none /sys/kernel/btf && "
				"exec waitscope latency -d 1'"),
			    1);
	assert_contains(job->err, "CONFIG_DEBUG_INFO_BTF");
	assert_lacks(job->err, "\n");
	if (place != HOST)
		return;
	assert_contains(run("setarch --uname-2.6 waitscope latency")->err, "too old");
	assert_contains(run_ok("waitscope check")->out, "\nlatency    yes");
	job = expect_status(run("setpriv --bounding-set=-all waitscope check"), 1);
	assert_contains(job->out, "\nlatency    no: tracing needs root");
}
