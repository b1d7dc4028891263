// SPDX-License-Identifier: BSD-2-Clause
/* Who is traced: workloads, ids, names, cgroups, CPUs and pid namespaces. */
#include "latency.h"

TEST(a_workload_is_its_descendants_and_nothing_else, EVERYWHERE)
{
	struct json_object *report;

	job_start("load -n stranger cycle 100000");
	report = report_of(run("waitscope latency -j -- sh -c '"
			       "(load -n orphan cycle 20 &); load -n child cycle 100'"));
	assert_at_least(number(row_named(report, "child"), "delay/count"), 80);
	assert_at_least(number(row_named(report, "orphan"), "delay/count"), 1);
	assert_null(find_row(report, "name", "stranger"));
	assert_null(find_row(report, "name", "waitscope"));
}

TEST(a_pid_has_its_later_threads_and_a_tid_does_not, HOST | GUEST_6_1)
{
	struct job *load = load_on_hold("crowd 5 10");
	struct job *by_pid = tracer_start("latency -j --per-process -p %d", load->pid);
	struct job *by_tid = tracer_start("latency -j --per-process -t %d", load->pid);
	struct json_object *report;

	kill(load->pid, SIGCONT);
	report = report_of(job_wait(by_pid));
	assert_equal(length(report, "rows"), 1);
	assert_equal(number(report, "rows/0/pid"), load->pid);
	assert_equal(number(report, "rows/0/threads"), 6);
	assert_equal(number(report_of(job_wait(by_tid)), "rows/0/threads"), 1);
}

TEST(beside_other_kinds_a_command_only_sets_the_time, HOST)
{
	struct job *load = job_start("load -n watched cycle 100000");
	struct json_object *report =
		report_of(run("waitscope latency -j -p %d sleep 0.2", load->pid));

	assert_equal(number(report, "rows/0/pid"), load->pid);
	assert_null(find_row(report, "name", "sleep"));
	report = report_of(run("waitscope latency -j -a sleep 0.1"));
	assert_true(find_row(report, "name", "watched") && find_row(report, "name", "sleep"));
	report = report_of(run("waitscope latency -j --comm a-name-longer-than-a-comm -- sh -c '"
			       "load cycle 5; load -n a-name-longer-than-a-comm cycle 5'"));
	assert_equal(length(report, "rows"), 1);
	assert_string_equal(string(report, "rows/0/name"), "a-name-longer-t");
}

TEST(a_task_that_leaves_the_targets_keeps_its_open_span, HOST)
{
	struct json_object *report =
		report_of(run("waitscope latency -j --comm sh -- sh -c '"
			      "i=0; while [ $i -lt 5000 ]; do i=$((i+1)); done; "
			      "exec sleep 0.3'"));
	struct json_object *row = row_named(report, "sh");

	assert_equal(length(report, "rows"), 1);
	assert_between(all_of(row, "run") + all_of(row, "wait"),
		       number(report, "lost/total") ? 0 : MS,
		       number(report, "end_ns") - number(report, "start_ns") - 300 * MS);
}

TEST(a_cpu_list_keeps_what_happens_there, HOST | GUEST_6_1)
{
	struct job *tracer = tracer_start("latency -j -C 1 --comm zero,one");
	struct json_object *report;

	run_ok("taskset -c 0 load -n zero cycle 30; taskset -c 1 load -n one cycle 30");
	report = report_of(job_stop(tracer, SIGTERM));
	assert_equal(length(report, "rows"), 1);
	assert_at_least(
		number(row_named(report, "one"), "delay/count") + number(report, "lost/total"), 25);
}

/* Its timer wakes it from outside: the current task then is the idle one, or a stranger. */
TEST(a_cgroup_has_its_later_children_but_no_sibling, EVERYWHERE)
{
	struct test_cgroup parent = cpu_cgroup("a"), sibling = cpu_cgroup("ab"), child;
	struct job *tracer = tracer_start("latency -j --per-cgroup -c %s", parent.dir), *load;
	struct json_object *report;

	child = cpu_cgroup("a/child");
	job_start("%s", inside(sibling, "load cycle 100000"));
	load = run_ok("%s", inside(child, "load cycle 300 1000 1000"));
	report = report_of(job_stop(tracer, SIGINT));
	assert_equal(length(report, "rows"), 1);
	assert_string_equal(string(report, "rows/0/cgroup"), child.path);
	assert_slices(report, row_named(report, child.path), get(counters_in(load->out), "0"));
}

TEST(a_process_moved_in_and_out_takes_all_its_threads, HOST | GUEST_6_12)
{
	struct test_cgroup in = cpu_cgroup("in"), out = cpu_cgroup("out");
	struct job *load = job_await(job_start("load crowd 4 100000"), "crowd is up");
	struct job *tracer = tracer_start("latency -j --per-cgroup -c %s", in.path);
	struct json_object *report;

	write_file(text("%s/cgroup.procs", in.dir), text("%d", load->pid));
	sleep_ms(200);
	write_file(text("%s/cgroup.procs", out.dir), text("%d", load->pid));
	sleep_ms(200);
	report = report_of(job_stop(tracer, SIGINT));
	assert_equal(length(report, "rows"), 1);
	assert_equal(number(row_named(report, in.path), "threads"), 5);
	assert_at_least(number(report, "total/delay/count"), 40);
}

/* They are asleep throughout, so no event of their own tells of the moves. */
TEST(sleeping_threads_move_with_their_process, HOST)
{
	struct test_cgroup in = cpu_cgroup("in"), out = cpu_cgroup("out");
	struct job *load = job_await(job_start("load crowd 2 1 100000000"), "crowd is up");
	struct job *tracer = tracer_start("latency -j --per-thread -c %s", in.path);
	struct json_object *report;
	long double wall;

	write_file(text("%s/cgroup.procs", in.dir), text("%d", load->pid));
	sleep_ms(200);
	write_file(text("%s/cgroup.procs", out.dir), text("%d", load->pid));
	sleep_ms(300);
	report = report_of(job_stop(tracer, SIGINT));
	wall = number(report, "end_ns") - number(report, "start_ns");
	assert_equal(length(report, "rows"), 3);
	for_each_json(row, report, "rows")
		assert_between(all_of(row, "wait"), 100 * MS, wall - 200 * MS);
}

/*
 * Makes 6,000 cgroups, each with a task, and removes them. Returns the tracer's heap in kB. That
 * holds the last two seconds' cgroups, so the pace is bounded.
 */
static u64 heap_after_cgroups(const struct job *tracer, const char *parent, char round)
{
	run_ok("sh -c 'for i in $(seq 6000); do d=%s/%c$i; mkdir $d; (echo 0 >$d/cgroup.procs); "
	       "until rmdir $d; do :; done; [ $((i %% 100)) != 0 ] || sleep 0.05; done'",
	       parent, round);
	return job_heap_kb(tracer);
}

TEST(removed_cgroups_are_forgotten_unless_the_report_names_them, HOST)
{
	struct test_cgroup parent = cpu_cgroup("churn"), first = cpu_cgroup("churn/first");
	struct job *plain = tracer_start("latency -j");
	struct job *threads = tracer_start("latency -j --per-thread --comm early");
	u64 before;

	run_ok("%s", inside(first, "load -n early cycle 3"));
	run_ok("sh -c 'until rmdir %s; do :; done'", first.dir);
	before = heap_after_cgroups(plain, parent.dir, 'a');
	assert_between(heap_after_cgroups(plain, parent.dir, 'b'), 0, before + 600);
	assert_string_equal(string(report_of(job_stop(threads, SIGINT)), "rows/0/cgroup"),
			    first.path);
}

TEST(a_removed_cgroup_keeps_its_name_and_its_throttling, HOST | GUEST_6_1)
{
	struct test_cgroup gone = cpu_cgroup("gone");
	struct job *tracer = tracer_start("latency -j --per-cgroup --comm brief");
	struct json_object *report;

	cgroup_set_quota(gone, 20000, 50000);
	run_ok("%s && until rmdir %s; do :; done", inside(gone, "load -n brief cycle 1 100000"),
	       gone.dir);
	report = report_of(job_stop(tracer, SIGINT));
	assert_string_equal(string(report, "rows/0/name"), gone.path);
	assert_contains(string(report, "notes/0"),
			text("(20.0ms per 50.0ms) throttled %s", gone.path));
}

/* On a hybrid host the cpu controller is on v1; elsewhere both hierarchies are one. */
TEST(rows_follow_the_cpu_controller_inside_a_v2_cgroup, HOST)
{
	struct test_cgroup outer = cgroup_of("", "outer");
	struct job *tracer = tracer_start("latency -j --per-cgroup --comm inner -c %s", outer.dir);
	struct test_cgroup one, two;
	struct json_object *report;

	cpu_cgroup("outer");
	one = cpu_cgroup("outer/one");
	two = cpu_cgroup("outer/two");
	run_ok("%s", one.v1 ? inside(outer, inside(one, "load -n inner cycle 9"))
			    : inside(one, "load -n inner cycle 9"));
	run_ok("%s", two.v1 ? inside(outer, inside(two, "load -n inner cycle 9"))
			    : inside(two, "load -n inner cycle 9"));
	report = report_of(job_stop(tracer, SIGINT));
	assert_equal(length(report, "rows"), 2);
	assert_true(row_named(report, one.path) != row_named(report, two.path));
}

TEST(a_quota_is_named_only_if_it_throttled_the_targets, HOST | GUEST_6_12)
{
	struct test_cgroup limited = cpu_cgroup("limited"), leaf = cpu_cgroup("limited/leaf");
	const char *out;

	cgroup_set_quota(limited, 2000, 50000);
	job_start("%s", inside(leaf, "load spin 100000"));
	out = run_ok("waitscope latency -d 0.5 -c %s", leaf.dir)->out;
	assert_contains(out,
			text("A CPU quota (2.00ms per 50.0ms) throttled %s in ", limited.path));
	assert_contains(out, text("in cgroup %s\n", leaf.path));
	assert_lacks(run_ok("waitscope latency sleep 0.2")->out, "quota");
}

TEST(inside_a_pid_namespace_the_pids_are_its_own, EVERYWHERE)
{
	struct job *job = run("unshare -pf --mount-proc waitscope latency -j --per-thread -- "
			      "load cycle 100");
	struct json_object *report = report_of(job), *counters = get(counters_in(job->err), "0");

	assert_equal(number(counters, "tid"), 2);
	assert_equal(number(row_of_tid(report, 2), "pid"), 2);
	assert_slices(report, row_of_tid(report, 2), counters);
	if (place != HOST)
		return;
	report = report_of(run("unshare -pf --mount-proc sh -c 'load cycle 100000 & "
			       "exec waitscope latency -j -d 0.2 -p $!'"));
	assert_equal(number(report, "rows/0/tid"), 2);
	assert_at_least(number(report, "rows/0/delay/count"), 10);
}
