// SPDX-License-Identifier: BSD-2-Clause
/* `func` on user functions whose calls and times are known. */
#include "live.h"

/* The path of a program that is built for these tests only. */
static const char *variant(const char *name)
{
	return text("%s/../func/%s", run_ok("dirname $(which calls)")->out, name);
}

static long double calls_to(struct json_object *report, const char *function)
{
	return number(row_named(report, function), "latency/count");
}

static struct json_object *last_of(struct json_object *array)
{
	return json_object_array_get_idx(array, length(array, "") - 1);
}

static void assert_refused(const char *arguments, int status, const char *words)
{
	assert_contains(expect_status(run("waitscope func %s", arguments), status)->err, words);
}

TEST(each_level_of_a_recursion_has_its_own_time, EVERYWHERE)
{
	struct json_object *lines = reports_in(
		run_ok("waitscope func :recurse --slower 5ms -j -- calls recurse 1 5 10000")->out);
	long double inner = 0, total = 0;

	assert_equal(length(lines, ""), 6);
	for (int level = 0; level < 5; level++) {
		long double ns = number(lines, text("%d/call/latency_ns", level));

		assert_at_least(ns, inner + 10 * MS);
		inner = ns;
		total += ns;
	}
	assert_equal(number(lines, "5/total/latency/count"), 5);
	assert_equal(number(lines, "5/total/latency/total_ns"), total);
	assert_between(number(lines, "5/total/latency/max_ns"), 50 * MS,
		       number(lines, "5/end_ns") - number(lines, "5/start_ns"));
}

TEST(a_deep_recursion_is_counted_or_lost, HOST)
{
	struct json_object *hooked = report_of(
		run("waitscope func :recurse --attach uretprobe -j -- calls recurse 20 200"));
	struct json_object *exits =
		report_of(run("waitscope func :recurse -j -- calls recurse 20 300"));

	assert_at_least(calls_to(hooked, "recurse"), 20 * 64);
	assert_equal(calls_to(hooked, "recurse") + number(hooked, "lost/total"), 20 * 200);
	assert_equal(calls_to(exits, "recurse"), 20 * 256);
	assert_equal(number(exits, "lost/too_deep"), 20 * 44);
	assert_equal(number(exits, "lost/total"), 20 * 44);
}

/* Most of these are kept outside the thread's own entry. */
TEST(deep_calls_in_flight_are_unfinished, HOST)
{
	struct job *tracer = tracer_start("func calls:dive --comm func-diver -I 20ms -j");
	struct json_object *report;

	run_ok("sh -c 'ln -s $(which calls) func-diver'");
	job_start("./func-diver dive 40");
	job_await(tracer, "\"unfinished\":{\"count\":40");
	report = last_of(reports_in(job_stop(tracer, SIGINT)->out));
	assert_equal(number(report, "total/unfinished/count"), 40);
}

TEST(a_process_is_all_its_threads_and_a_thread_is_one, HOST)
{
	struct job *load = job_await(job_start("calls threads"), "ready");
	long tid = strtol(file_text(load->out_path), NULL, 10);
	struct job *process = tracer_start("func :tick --per-thread -j -p %d", load->pid);
	struct job *thread = tracer_start("func :tick -j -t %ld", tid);
	struct json_object *report;

	job_stop(load, SIGUSR1);
	report = report_of(job_wait(process));
	assert_equal(number(report, "total/latency/count"), 400);
	assert_equal(length(report, "rows"), 4);
	assert_equal(number(row_of_tid(report, tid), "latency/count"), 100);
	assert_equal(calls_to(report_of(job_wait(thread)), "tick"), 100);
}

TEST(a_workload_is_its_children_and_no_other_copy, HOST)
{
	struct job *other = job_start("calls recurse 1000000 1 200");
	struct json_object *report = report_of(run(
		"waitscope func calls:recurse -j -- sh -c 'for i in $(seq 50); do calls recurse 10 1; done'"));

	assert_equal(calls_to(report, "recurse"), 500);
	assert_equal(number(report, "lost/total"), 0);
	job_stop(other, SIGKILL);
}

TEST(missed_entries_and_returns_spoil_no_later_call, HOST)
{
	static const char *const mechanisms[] = { "uretprobe", "exits" };

	for (size_t i = 0; i < ARRAY_SIZE(mechanisms); i++) {
		struct json_object *report = report_of(
			run("waitscope func :leap,divide --attach %s -j -- calls leaps 10",
			    mechanisms[i]));

		assert_equal(calls_to(report, "leap"), 10);
		assert_at_least(number(row_named(report, "leap"), "latency/min_ns"), 2 * MS);
		assert_equal(calls_to(report, "divide"), 1);
		assert_equal(number(report, "lost/missed_return"), 10);
		assert_equal(number(report, "lost/missed_entry"), 1);
		assert_equal(number(report, "total/unfinished/count"), 0);
	}
}

TEST(a_path_is_resolved_where_the_target_is, HOST)
{
	struct test_cgroup cgroup = cgroup_of("", "func");
	struct job *load, *by_pid, *by_cgroup;

	run_ok("sh -c 'cp %s server && cp $(which calls) theirs'", variant("throws"));
	load = job_await(
		job_start("%s", inside(cgroup, "unshare -m sh -c \"mount --bind theirs server && "
					       "GATED=1 exec ./server ticks 70\"")),
		"ready");
	by_pid = tracer_start("func ./server:tick -j -p %d", load->pid);
	by_cgroup = tracer_start("func ./server:tick -j -c %s", cgroup.dir);
	job_stop(load, SIGUSR1);
	assert_equal(calls_to(report_of(job_wait(by_pid)), "tick"), 70);
	assert_equal(calls_to(report_of(job_stop(by_cgroup, SIGINT)), "tick"), 70);
}

TEST(every_kind_of_executable_and_clone_is_found, HOST)
{
	const char *programs[] = { "calls", variant("calls-fixed"), variant("calls-static") };

	for (size_t i = 0; i < ARRAY_SIZE(programs); i++) {
		struct json_object *report = report_of(
			run("waitscope func :tail_caller,tick,cloned,twin %s -j -- %s kinds 25",
			    i == 1 ? "--attach exits" : "", programs[i]));

		assert_equal(calls_to(report, "tail_caller"), 25);
		assert_equal(calls_to(report, "tick"), 25);
		assert_equal(calls_to(report, "cloned"), 25);
		assert_equal(calls_to(report, "twin"), i ? 50 : 25);
		assert_equal(number(report, "lost/total"), 0);
	}
}

TEST(a_library_is_found_among_the_mappings, HOST)
{
	struct job *load = job_await(job_start("env GATED=1 calls kinds 30"), "ready");
	struct job *tracer = tracer_start("func libc:getsid :tick -j -p %d", load->pid);
	struct json_object *report;

	assert_refused(text("libc:memcpy -p %d", load->pid), 1, "IFUNC");
	job_stop(load, SIGUSR1);
	report = report_of(job_wait(tracer));
	assert_equal(calls_to(report, "libc:getsid"), 30);
	assert_equal(calls_to(report, ":tick"), 30);
}

TEST(exceptions_pass_and_go_is_refused, HOST)
{
	const char *throws = variant("throws");
	struct json_object *report =
		report_of(run("waitscope func :shop::order -j -- %s 40", throws));

	assert_equal(calls_to(report, "shop::order(int, bool)"), 40);
	assert_equal(number(report, "lost/missed_return"), 40);
	assert_equal(number(report, "lost/total"), 40);
	assert_refused(text(":shop::forward -- %s", throws), 125, "would crash the program");
	assert_refused(text(":main.descend -- %s", variant("grows")), 125, "is a Go program");
}

TEST(a_sleep_and_a_spin_split_in_opposite_ways, HOST)
{
	struct json_object *report =
		report_of(run("waitscope func :nap,spin --split -j -- calls nap-spin 20 5000"));
	struct json_object *nap = row_named(report, "nap"), *spin = row_named(report, "spin");
	long double lost = number(report, "lost/total");

	assert_at_least(number(nap, "latency/min_ns"), 5 * MS);
	assert_at_least(number(spin, "latency/min_ns"), 5 * MS);
	assert_at_least(number(nap, "split/asleep_ns"), (20 - lost) * 4 * MS);
	assert_at_least(number(spin, "split/on_cpu_ns"),
			2 * number(nap, "split/on_cpu_ns") * !lost);
	assert_between(number(spin, "split/asleep_ns"), 0, (1 + 10 * lost) * MS);
	for_each_json(row, report, "rows")
		assert_equal(number(row, "split/on_cpu_ns") + number(row, "split/queued_ns") +
				     number(row, "split/asleep_ns"),
			     number(row, "latency/total_ns"));
}

TEST(spinners_on_one_cpu_wait_for_it, HOST)
{
	struct json_object *report = report_of(run(
		"waitscope func calls:spin --split -A -j -- taskset -c 0 calls spinners 4 100000"));
	struct json_object *row = row_named(report, "CPU0");

	assert_equal(number(row, "latency/count"), 4);
	assert_at_least(number(row, "split/queued_ns"), 0.4 * number(row, "latency/total_ns"));
}

/* More calls than a 16-bit counter holds, from threads that share CPUs, across many intervals. */
TEST(intervals_sum_to_the_whole, HOST)
{
	static const char *const options[] = { "-I 10ms", "--per-thread -I 10ms",
					       "--bucket-range 1s" };

	for (size_t i = 0; i < ARRAY_SIZE(options); i++) {
		long double count = 0, in_buckets = 0;

		for_each_json(report,
			      reports_in(run_ok("waitscope func :tick %s -j -- calls ticks 40000 4",
						options[i])
						 ->out),
			      "") {
			count += number(report, "total/latency/count");
			assert_equal(number(report, "lost/total"), 0);
			for_each_json(bucket, report,
				      i == 2 ? "total/linear_buckets" : "total/latency/buckets")
				in_buckets += number(bucket, "2");
		}
		assert_equal(count, 160000);
		assert_equal(in_buckets, 160000);
	}
}

TEST(calls_in_flight_are_unfinished, HOST)
{
	struct job *tracer = tracer_start("func calls:recurse,nap --comm func-napper -I 20ms -j");
	struct json_object *report;

	run_ok("sh -c 'ln -s $(which calls) func-napper'");
	job_start("./func-napper nap-spin 1 100000000");
	job_await(tracer, "\"unfinished\":{\"count\":1");
	report = last_of(reports_in(job_stop(tracer, SIGINT)->out));
	assert_equal(number(row_named(report, "nap"), "unfinished/count"), 1);
	assert_at_least(number(report, "total/unfinished/total_ns"), 1);
	assert_equal(number(report, "total/latency/count"), 0);
}

TEST(text_has_linear_buckets_slow_calls_and_stacks, HOST)
{
	const char *out = run_ok("waitscope func -b -T :recurse -n --bucket-range 100000000 "
				 "--min-latency 1000 --max-latency 1s --hide-empty --slower 1ms -g "
				 "calls recurse 1 3 1000")
				  ->out;

	assert_contains(out, "recurse in calls:");
	assert_contains(out, "\n    recurse\n    recurse\n    repeat\n    main\n");
	assert_contains(out, "1.00us - 100ms");
	assert_lacks(out, "900ms");
	assert_contains(out, "count 3  total");
	out = run_ok("waitscope func ':t*' --hist-per-row --per-comm -- calls kinds 3")->out;
	assert_contains(out, "FUNCTION");
	assert_contains(out, "\ntwin in calls:");
}

TEST(a_flood_of_slow_calls_is_printed_or_lost, HOST)
{
	struct json_object *report;

	run_ok("waitscope func :tick --slower 1ns -j -o lines -- calls ticks 30000 2");
	report = get(reports_in(run_ok("grep -v '\"call\"' lines")->out), "0");
	assert_equal(number(report, "total/latency/count"), 60000);
	assert_equal(strtol(run_ok("grep -c '\"call\"' lines")->out, NULL, 10) +
			     number(report, "lost/slow_call"),
		     60000);
}

TEST(bad_names_are_explained, HOST)
{
	assert_string_equal(run_ok("waitscope func --list 'calls:t[aw]*'")->out,
			    "calls:tail_caller\ncalls:twin");
	assert_refused("calls:recures", 1, "near names: recurse");
	assert_refused("calls:tick_inlined", 1, "was inlined");
	assert_refused("calls:_start", 1, "has no return");
	assert_refused("nowhere:tick", 1, "no program or library \"nowhere\"");
	assert_refused("/etc/passwd:tick", 1, "no ELF file");
	assert_refused(":tick", 1, "add -p PID");
	assert_refused("", 2, "name a function");
	assert_refused("calls:", 2, "lacks a function");
	assert_refused("calls:tick -g", 2, "--slower");
	assert_refused("calls:tick --attach kprobe", 2, "for kernel functions");
	assert_refused("calls:tick --sort asleep", 2, "needs --split");
	assert_refused("calls:tick --bucket-range 1 --max-latency 1s", 2, "widen");
	assert_refused("-e sys_enter", 2, "two tracepoints");
}
