// SPDX-License-Identifier: BSD-2-Clause
/* `offcpu` against a program that blocks in known stacks. */
#include "live.h"

/* The row that is named @name, or anything if that is NULL, and has @frames in its folded stack. */
static struct json_object *row_with(struct json_object *report, const char *name,
				    const char *frames)
{
	for_each_json(row, report, "rows") {
		if (strstr(string(row, "stack"), frames) &&
		    (!name || !strcmp(string(row, "name"), name)) &&
		    !number(row, "preempted/count"))
			return row;
	}
	FAIL("no stack has %s in %s", frames, json_object_to_json_string(report));
}

/* Over the rows that have @frames, since wakers and kernel paths split a stack. */
static long double sum_with(struct json_object *report, const char *frames, const char *path)
{
	long double sum = 0;

	for_each_json(row, report, "rows")
		sum += strstr(string(row, "stack"), frames) ? number(row, path) : 0;
	return sum;
}

static long double missed(struct json_object *report)
{
	return number(report, "lost/missed_switch") + number(report, "lost/missed_wakeup");
}

/* The host may withhold the very switch that a test looks for; that run then proves nothing. */
static struct job *run_whole(const char *command)
{
	struct job *job = run("%s", command);

	for (int tries = 0; tries < 8 && number(report_of(job), "lost/missed_switch"); tries++)
		job = run("%s", command);
	return job;
}

TEST(blocks_have_their_stacks_states_and_wakers, EVERYWHERE)
{
	struct job *job = run_whole("waitscope offcpu --wakers -j -- blocker naps");
	struct json_object *report = report_of(job), *nap = reports_in(strchr(job->err, '{'));
	struct json_object *row = row_with(report, "blocker", "main;naps;House::long_nap;");
	long double start_ns = number(nap, "0/start_ns"), end_ns = number(nap, "0/end_ns");

	assert_between(sum_with(report, "naps;short_nap;", "blocked/count"), 15, 22);
	assert_between(sum_with(report, "House::long_nap;", "blocked/total_ns"), 100 * MS,
		       end_ns - start_ns + 20 * MS);
	assert_between(number(row, "longest/start_ns"), start_ns,
		       end_ns - number(row, "longest/time_ns"));
	assert_string_equal(string(row, "state"), "sleeping");
	assert_string_equal(string(row, "kernel_stack/0"), "do_nanosleep");
	assert_string_equal(string(row, "waker/name"), "(interrupt)");
	assert_equal(length(row, "waker/user_stack"), 0);

	row = row_with(report, "blocker", ";ring_bell;visitor;");
	assert_string_equal(string(row, "user_stack/0"), "await_bell");
	assert_string_equal(string(row, "waker/name"), "visitor");
	assert_string_equal(string(row_with(report, "blocker", "kernel_clone"), "state"),
			    "blocked");
#ifdef __x86_64__
	row = row_with(report, "blocker", "frameless_nap;");
	assert_string_equal(string(row, "no_frame_pointer_in"), "blocker");
	assert_contains(string(report, "notes/0"), "lack frame pointers");
#endif
	assert_equal(sum_with(report, "", "time_ns"), number(report, "total/time_ns"));
	assert_equal(number(report, "lost/stack"), 0);
}

TEST(the_waker_over_loopback_is_the_sender, HOST)
{
	struct json_object *report =
		report_of(run_whole("waitscope offcpu --wakers -j -- blocker post"));

	assert_contains(string(row_with(report, "blocker", ";ring_bell;visitor;"), "stack"),
			"net_rx_action");
}

TEST(filters_keep_what_they_leave_out_apart, HOST)
{
	struct json_object *report = report_of(
		run_whole("waitscope offcpu -j --state S --min-block 90ms -- blocker naps"));

	row_with(report, "blocker", "House::long_nap");
	for_each_json(row, report, "rows") {
		assert_string_equal(string(row, "state"), "sleeping");
		assert_at_least(number(row, "blocked/min_ns"), 90 * MS);
	}
	assert_at_least(number(report, "apart/filtered_ns"), 100 * MS);
}

TEST(preempted_time_is_not_blocked_time, HOST)
{
	const char *spinners = "-j -- load spin 400 0 2";
	struct json_object *report = report_of(run("waitscope offcpu %s", spinners));

	assert_at_least(number(report, "apart/preempted_ns"), 250 * MS);
	assert_equal(number(report, "total/preempted/count"), 0);

	report = report_of(run("waitscope offcpu --state preempted %s", spinners));
	assert_at_least(sum_with(report, "(preempted);", "preempted/total_ns"), 250 * MS);
	assert_equal(number(report, "total/blocked/count"), 0);
}

TEST(a_block_through_the_whole_trace_has_its_stack, EVERYWHERE)
{
	struct job *parked = job_await(job_start("blocker park"), "parked");
	struct json_object *report, *row;

	run_ok("sh -c 'until grep -q State:.S /proc/%d/status; do sleep 0.01; done'", parked->pid);
	/* In a guest, among all the tasks that there are. */
	report = report_of(run("waitscope offcpu -j -d 100ms --per-thread %s",
			       place == HOST ? text("-p %d", parked->pid) : "-a"));
	row = row_with(report, "blocker", "main;park;await_bell;");
	assert_contains(string(row, "stack"), "pipe_read_[k]");
	assert_equal(number(row, "unfinished/blocked_ns"),
		     number(report, "end_ns") - number(report, "start_ns"));
	assert_equal(number(row, "longest/tid"), parked->pid);
}

/* Its file is only in its own mount namespace, has no symbols, and is gone before the report. */
TEST(an_exited_container_resolves_through_its_debug_file, HOST)
{
	struct json_object *report;

	write_file("container.sh", "set -e\n"
				   "program=$(command -v blocker)\n"
				   "id=$(readelf -n $program | sed -n 's/.*Build ID: //p')\n"
				   "mkdir root && mount -t tmpfs none root\n"
				   "debug=root/usr/lib/debug/.build-id/${id%${id#??}}\n"
				   "mkdir -p $debug\n"
				   "objcopy --only-keep-debug $program $debug/${id#??}.debug\n"
				   "objcopy --strip-all $program root/app\n"
				   "cp -L --parents $(ldd $program | grep -o '/[^ ]*') root\n"
				   "exec chroot root /app naps\n");
	report = report_of(run_whole("waitscope offcpu -j -- unshare -mpf sh -c "
				     "'rm -rf root; exec sh container.sh'"));
	row_with(report, "app", "main;naps;House::long_nap;");
}

TEST(stacks_that_find_no_room_are_counted_and_keep_their_time, HOST)
{
	struct job *load = job_start("blocker tree 12 -w"), *tracer;
	struct json_object *report;
	long double sleeps;

	run_ok("sh -c 'until grep -q State:.T /proc/%d/status; do sleep 0.01; done'", load->pid);
	tracer = tracer_start("offcpu -j --max-threads 64 -p %d", load->pid);
	kill(tracer->pid, SIGSTOP);
	sleeps = number(reports_in(job_stop(load, SIGCONT)->out), "0/voluntary");
	report = report_of(job_stop(tracer, SIGCONT));

	assert_at_least(number(report, "lost/stack"), 1000);
	assert_at_least(sum_with(report, "(no stack)", "time_ns"), 1000 * 20 * US);
	assert_near(sum_with(report, "(no stack)", "blocked/count"), number(report, "lost/stack"),
		    0.01);
	row_named(report, "(other)");
	assert_between(number(report, "total/blocked/count"), 0.98 * sleeps - missed(report) - 20,
		       sleeps + 5);
}

/* Runs processes that have 16,384 stack ids between them, and returns the tracer's heap in kB. */
static u64 heap_after_churn(const struct job *tracer)
{
	run_ok("sh -c 'for i in $(seq 256); do ./churner tree 6; done'");
	return job_heap_kb(tracer);
}

TEST(the_ids_of_ended_processes_are_forgotten, HOST)
{
	static const char *const tools[] = { "offcpu -I 50ms",
					     "func ./churner:left --slower 1ns -g" };

	run_ok("sh -c 'ln -s $(command -v blocker) churner'");
	for (size_t i = 0; i < ARRAY_SIZE(tools); i++) {
		struct job *tracer = tracer_start("%s -o /dev/null --comm churner", tools[i]);
		u64 before = heap_after_churn(tracer);

		assert_between(heap_after_churn(tracer), 0, before + 1000);
		job_stop(tracer, SIGINT);
	}
}

TEST(every_stack_is_told_from_the_others, HOST | GUEST_6_12)
{
	struct json_object *report = report_of(run("waitscope offcpu -j -- blocker tree 6"));
	long double stacks = 0;

	for_each_json(row, report, "rows") {
		if (!strstr(string(row, "stack"), "branch;") ||
		    !strstr(string(row, "stack"), "nanosleep"))
			continue;
		assert_equal(number(row, "blocked/count"), 1);
		stacks++;
	}
	assert_between(stacks, place == HOST ? 32 : 1, 64);
}

TEST(a_remembered_kernel_stack_is_not_taken_for_its_twin, EVERYWHERE)
{
	struct json_object *report = report_of(run("waitscope offcpu -j -- blocker twins"));

	assert_between(sum_with(report, ";timerfd_read", "blocked/count"), 30, 60);
	assert_between(sum_with(report, ";unix_stream_", "blocked/count"), 12, 20);
}

TEST(intervals_sum_to_the_whole, HOST)
{
	struct job *job = run_ok("waitscope offcpu -j -I 10ms -- load cycle 200 0 1000");
	long double blocks = 0, lost = 0;
	long double sleeps = number(reports_in(strchr(job->err, '{')), "0/voluntary");

	assert_at_least(length(reports_in(job->out), ""), 3);
	for_each_json(report, reports_in(job->out), "") {
		blocks += number(report, "total/blocked/count");
		lost += missed(report);
	}
	assert_between(blocks, 0.98 * sleeps - lost - 8, sleeps + 8);
}

TEST(text_folded_stacks_and_the_picture_agree, HOST)
{
	struct job *job = run_ok("waitscope offcpu --top 50 --flamegraph off.svg -- blocker naps");

	assert_contains(job->out, "short_nap < naps < main");
	assert_contains(job->out, "; longest ");
	assert_contains(file_text("off.svg"), "<title>short_nap (");
	assert_contains(file_text("off.svg"), "</svg>");

	job = run_ok("waitscope offcpu --folded -- blocker naps");
	assert_contains(job->out, ";main;naps;short_nap;");
	assert_contains(job->out, ";do_nanosleep_[k] ");
	assert_contains(expect_status(run("waitscope offcpu --state X"), 2)->err, "preempted");
	assert_contains(expect_status(run("waitscope offcpu --folded -j"), 2)->err, "--json");
	assert_contains(
		expect_status(run("waitscope offcpu --flamegraph /dev/full -- true"), 125)->err,
		"No space left");
}
