// SPDX-License-Identifier: BSD-2-Clause
/* `map`, `script`, `timeline` and `replay`, on made-up recordings and on real loads. */
#include "story.h"

TEST(map_shows_who_is_on_each_cpu, HOST)
{
	story_of_hog_and_web();
	assert_string_equal(run_ok("waitscope map -i " STORY)->out,
			    "CPU0   1\n"
			    "  *A0         100.002000 secs A0 => hog:10\n"
			    "   A0 *B0     100.010000 secs B0 => web:21\n"
			    "   A0 *.      100.013000 secs\n"
			    "  *C0  .      100.020000 secs C0 => hog:30\n"
			    "  *A0  .      100.022000 secs\n"
			    "   A0 *B0     100.024000 secs\n"
			    "   A0 *.      100.025000 secs\n"
			    "  *.   .      100.030000 secs");
	assert_contains(view_of_story("map --compact"),
			"CPU0\n*A0 100.002000 secs A0 => hog:10\nCPU0 1\nA0 *B0");
	assert_string_equal(view_of_story("map --cpus 1 -d 20ms"),
			    view_of_story("map -C 1 -d 20ms"));
	assert_string_equal(view_of_story("map -C 1 -d 20ms"),
			    "CPU1\n*A0 100.010000 secs A0 => web:21\n*. 100.013000 secs\n");
	assert_string_equal(view_of_story("map --task-name x,we --fuzzy-name -d 20ms"),
			    "CPU0 1\n- *A0 100.010000 secs A0 => web:21\n- *- 100.013000 secs\n");
	assert_contains(run_ok("waitscope map --task-name we -i " STORY)->err, "--fuzzy-name");
	assert_contains(view_of_story("map -v"), "100.022000 secs A0 => hog:10\n");
}

TEST(map_highlights_on_a_terminal_only, HOST)
{
	const char *command = "waitscope map --color-pids 20 --color-cpus 0 -i " STORY;

	story_of_hog_and_web();
	assert_contains(run_ok("TERM=xterm NO_COLOR= script -qec '%s' /dev/null", command)->out,
			"\033[1m A0 \033[0m\033[33m*B0 \033[0m");
	assert_lacks(run_ok("%s", command)->out, "\033");
}

TEST(map_never_gives_two_tasks_one_name, HOST)
{
	story_begin((struct stream_info){ 0 });
	for (u32 tid = 1; tid <= 3000; tid++) {
		story_task(tid, tid, tid, "many", PHASE_PREEMPTED, 0);
		story_switch(tid, 0, tid - 1, LEFT_RUNNABLE, tid);
	}
	story_switch(3001, 0, 3000, LEFT_RUNNABLE, 1);
	story_end(3002);
	assert_string_equal(
		run_ok("waitscope map -i " STORY " | awk '/=>/ { print $1 }' | sort -u | wc -l")
			->out,
		"3000");
	assert_contains(view_of_story("map"), "*A10 100.261000 secs A10 => many:261\n");
	assert_contains(view_of_story("map"), "*A0 103.001000 secs A0 => many:1");
}

TEST(script_prints_every_event, HOST)
{
	struct json_object *events;
	const char *lines;

	story_of_hog_and_web();
	lines = view_of_story("script");
	assert_contains(
		lines,
		"100.004000 [0000] sched_waking web[21/20] prio 120 cpu 0 by hog[10]\n"
		"100.005000 [0000] sched_wakeup web[21/20] prio 120 cpu 0 by hog[10]\n"
		"100.008000 [0000] sched_migrate_task web[21/20] cpu 0 => 1\n"
		"100.010000 [0001] sched_switch <idle> prio 120 R ==> web[21/20] prio 110\n");
	assert_contains(lines, "sched_process_fork hog[30] by hog[10]\n");
	assert_contains(lines, "task_rename kid\\x1b\\xff[30] was hog\n");

	events = reports_in(run_ok("waitscope script -j -i " STORY)->out);
	assert_equal(length(events, ""), 20);
	assert_equal(number(events, "19/total/count"), 19);
	assert_equal(number(events, "19/lost/total"), 0);
	assert_equal(number(events, "6/time_ns"), 100 * SECONDS + 10 * MS);
	assert_equal(number(events, "6/next/delay_ns"), 5 * MS);
	assert_equal(number(events, "6/next/unfinished/wait_ns"), 10 * MS);
	assert_string_equal(string(events, "7/prev/state"), "D");
	assert_equal(number(events, "7/prev/run_ns"), 3 * MS);
	assert_string_equal(string(events, "11/task/name"), "kid\033\\xff");
}

TEST(dump_and_force_work_in_each_view, HOST)
{
	static const char *const views[] = { "map", "script", "timehist", "replay -r1" };

	story_of_hog_and_web();
	/* The last byte belongs to the block that ends the file. */
	run_ok("head -c -1 " STORY " >damaged && printf x >>damaged");
	for (size_t i = 0; i < ARRAY_SIZE(views); i++) {
		struct job *forced = run_ok("waitscope %s -f -i damaged 2>&1", views[i]);

		assert_contains(
			view_of_story("%s -D", views[i]),
			"sched_switch time_ns=100013000000 cpu=1 prev_comm=\"web\" prev_tid=21 "
			"prev_pid=20 prev_prio=120 prev_cgroup=0 prev_state=D next_comm=");
		assert_contains(forced->out, "only the start of damaged, up to 100.030000");
		assert_contains(expect_status(run("waitscope %s -i damaged", views[i]), 1)->err,
				"damaged");
	}
	assert_contains(run_ok("waitscope timeline -f -i damaged")->err, "5 slices");
	assert_contains(run("waitscope map -i damaged")->out, "100.030000");
}

/* Without our own .proto, so that the numbers here are checked against Perfetto's. */
static const char *raw_fields(const char *path)
{
	return run_ok("protoc --decode_raw <%s >fields && tr -s ' \\n' ' ' <fields", path)->out;
}

/* By our .proto, with each list of a compact bundle as "name: 1 2 3". */
static const char *named_fields(const char *path)
{
	return run_ok("protoc -I %s/../user/timeline --decode=pf.Trace perfetto.proto <%s >fields && "
		      "awk '{ if ($1 == last && /:/) $1 = \"\"; else last = $1; print }' fields | "
		      "tr -s ' \\n' ' '",
		      tests_dir(), path)
		->out;
}

TEST(timeline_has_perfettos_fields, HOST)
{
	const char *fields;

	story_of_hog_and_web();
	assert_contains(run_ok("waitscope timeline -i " STORY)->err, "5 slices and 4 wakeups");
	fields = raw_fields("trace.pftrace");
	assert_contains(fields, "6 { 1 { 1: 6 2: 100000000000 } 1 { 1: 1 2: 3600990000000 } }");
	assert_contains(fields, "45 { 1 { 1: \"Linux\" 3: \"6.12.0\" } }");
	assert_contains(fields, "2 { 2 { 1: 21 2: \"web\" 3: 20 } }");
	assert_contains(fields, "2: 10 491 { 1: \"web\" 2: 21 3: 120 4: 0 5: 1 }");
	assert_contains(fields, "2: 10 235 { 1: 30 2: \"hog\" 3: 0 }");
	assert_contains(fields, "114 { 1: \"hog\" 2: 30 ");
	assert_contains(fields, "236 { 1: 30 2: \"hog\" 3: \"kid\\033\\\\xff\" }");
	assert_contains(fields, "240 { 1: \"kid\\033\\\\xff\" 2: 30 ");
	/* CPU 1's compact bundle: its states, tids, priorities, names and their indexes. */
	assert_contains(fields, "2: \"\\000\\000\\002\\000\\001\" 3: \"\\000\\025\\000\\025\\000\" "
				"4: \"\\000nxxx\" 5: \"swapper\" 5: \"web\" "
				"6: \"\\000\\001\\000\\001\\000\"");
	assert_contains(fields, "8: \"\\n\\025\\025\" 9: \"\\000\\000\\001\" 10: \"xxx\" "
				"11: \"\\001\\002\\002\" 12: \"\\000\\000\\000\"");

	fields = named_fields("trace.pftrace");
	assert_contains(fields, "switch_timestamp: 99999999999 10000001 3000000 11000000 1000000 ");
	assert_contains(fields, "switch_prev_state: 0 0 256 16 1 switch_next_pid: 0 10 30 10 0 ");
	assert_contains(fields, "waking_timestamp: 100001000000 3000000 19000000 ");
	/* Perfetto makes two processes of one that is described after its birth. */
	assert_contains(fields, "processes { pid: 10 ");
	assert_lacks(fields, "processes { pid: 30 ");
	/* Of web's two wakeups, one is for CPU 1. */
	assert_contains(run_ok("waitscope timeline -C 1 -i " STORY)->err, "2 slices and 1 wakeup ");
}

TEST(timeline_draws_cut_slices_and_marks_losses, HOST)
{
	const char *fields;

	story_begin((struct stream_info){ 0 });
	story_task(0, 10, 10, "hog", PHASE_RUNNING, 0);
	story_task(0, 11, 11, "starved", PHASE_PREEMPTED, 0);
	story_task(0, 12, 12, "gone", PHASE_PREEMPTED, 1);
	story_task(0, 13, 13, "late", PHASE_PREEMPTED, 1);
	story_switch(2, 1, 0, LEFT_RUNNABLE, 12);
	story_event(5, (struct raw_event){ .value = 7, .cpu = 1, .kind = EVENT_LOST });
	story_switch(9, 1, 0, LEFT_RUNNABLE, 13);
	story_switch(11, 1, 13, LEFT_IOWAIT, 0);
	story_end(50);
	run_ok("waitscope timeline -o - -i " STORY " >piped");
	assert_contains(raw_fields("piped"), "1 { 1 { 1: 1 3: 1 }");
	assert_contains(raw_fields("piped"), "1: 100011000001 2: 0 18 { 1: 13 3: 1 }");
	fields = named_fields("piped");
	assert_contains(fields, "switch_timestamp: 99999999999 1 50000000 switch_prev_state: 0 0 0 "
				"switch_next_pid: 0 10 0 ");
	assert_contains(fields, "timestamp: 100000000000 pid: 0 sched_waking { comm: \"starved\"");
	/* The slice whose end was lost does not reach to the next switch. */
	assert_contains(fields, "switch_timestamp: 99999999999 2000001 1 6999999 2000000 ");
	assert_contains(expect_status(run("waitscope timeline -o /dev/full -i " STORY), 1)->err,
			"cannot write to /dev/full");
}

TEST(timeline_keeps_early_wakeups_and_threads_that_outlive_their_leader, HOST)
{
	const char *fields;

	story_begin((struct stream_info){ 0 });
	story_task(0, 10, 10, "leader", PHASE_RUNNING, 0);
	story_task(0, 11, 10, "thread", PHASE_RUNNING, 1);
	story_event(1, (struct raw_event){ 0, 11, 10, 1, .kind = EVENT_WAKING });
	story_switch(2, 1, 11, LEFT_SLEEPING, 0);
	story_event(3, (struct raw_event){ 0, 11, 0, 1, .cpu = 1, .kind = EVENT_WAKEUP });
	story_switch(4, 0, 10, LEFT_DEAD, 0);
	story_switch(5, 1, 0, LEFT_RUNNABLE, 11);
	story_switch(6, 1, 11, LEFT_DEAD, 0);
	story_end(7);
	run_ok("waitscope timeline -i " STORY);
	fields = named_fields("trace.pftrace");
	assert_contains(fields, "timestamp: 100003000000 pid: 10 sched_waking { comm: \"thread\"");
	assert_contains(fields, "sched_process_free { comm: \"thread\"");
	assert_lacks(fields, "sched_process_free { comm: \"leader\"");
}

TEST(no_view_credits_an_interrupts_wakeup_to_a_task, HOST)
{
	struct raw_event wakeup = { 0, 11, 10, 1, .state = WOKEN_BY_INTERRUPT };
	struct json_object *json;

	story_begin((struct stream_info){ 0 });
	story_task(0, 10, 10, "hog", PHASE_RUNNING, 0);
	story_task(0, 11, 11, "timed", PHASE_ASLEEP, 1);
	for (wakeup.kind = EVENT_WAKING; wakeup.kind <= EVENT_WAKEUP; wakeup.kind++)
		story_event(3, wakeup);
	story_switch(4, 1, 0, LEFT_RUNNABLE, 11);
	story_switch(5, 1, 11, LEFT_SLEEPING, 0);
	story_end(6);
	assert_contains(view_of_story("timehist -w"), "[0000] <interrupt> awakened: timed[11]\n");
	assert_lacks(view_of_story("timehist -w -p 10"), "timed");
	assert_lacks(view_of_story("script"), "by hog");
	assert_lacks(view_of_story("script -p 10"), "timed");
	assert_contains(view_of_story("script -D"), " interrupt=1 ");
	json = reports_in(view_of_story("script -j"));
	assert_true(has(json, "0/interrupt") && !has(json, "0/waker"));
	run_ok("waitscope timeline -i " STORY);
	assert_contains(named_fields("trace.pftrace"), "waking_common_flags: 8 ");
	json = report_of(run("waitscope replay -j -r 1 -i " STORY));
	assert_equal(number(json, "recording/wakeups"), 0);
	assert_equal(number(json, "recording/sleeps"), 1);
}

TEST(map_script_and_timeline_trace_live, HOST)
{
	const char *count;

	write_file("perf.data", "");
	assert_contains(run_ok("waitscope map -- true")->err, "add -i perf.data");
	assert_contains(run_ok("waitscope map -- load cycle 20")->out, "A0 => load:");
	assert_contains(run_ok("waitscope script -- load cycle 20")->out,
			"sched_process_exit load[");
	run_ok("waitscope timeline -o live -- load cycle 200 0 100");
	assert_contains(named_fields("live"), "intern_table: \"swapper\"");
	count = run_ok("grep -c 'switch_next_pid: [1-9]' fields")->out;
	assert_at_least(strtol(count, NULL, 10), 150);
}

/* On one CPU the woken side preempts the other, whose answers then need no wakeup. */
TEST(replay_keeps_a_ping_pong_in_step, HOST)
{
	struct json_object *report;

	story_begin((struct stream_info){ 0 });
	story_task(0, 10, 10, "ping", PHASE_RUNNING, 0);
	story_task(0, 11, 11, "pong", PHASE_ASLEEP, 0);
	for (u32 ms = 1; ms <= 100; ms += 2) {
		story_wake(ms, 0, 10, 11, 0);
		story_switch(ms, 0, 10, LEFT_RUNNABLE, 11);
		story_switch(ms + 2, 0, 11, LEFT_SLEEPING, 10);
	}
	story_end(101);
	report = report_of(run("waitscope replay -j -r 1 -i " STORY));
	assert_equal(number(report, "recording/wakeups"), 50);
	assert_equal(number(report, "recording/switches"), 100);
	/* Left to run ahead, ping would be done at once, and pong would never sleep. */
	assert_at_least(number(report, "rounds/switches"), 45);
}

TEST(replay_repeats_the_work_and_its_order, HOST)
{
	struct json_object *report;

	story_of_hog_and_web();
	report = report_of(run("cp " STORY " waitscope.data && waitscope replay -j"));
	assert_equal(number(report, "recording/threads"), 3);
	assert_equal(number(report, "recording/wakeups"), 2);
	assert_equal(number(report, "recording/sleeps"), 1);
	assert_equal(number(report, "recording/cpu_ns"), 32 * MS);
	assert_equal(number(report, "recording/elapsed_ns"), 30 * MS);
	assert_equal(number(report, "rounds/elapsed/count"), 10);
	assert_between(number(report, "rounds/cpu/min_ns"), 31 * MS, 40 * MS);
	/* The hog's own sleep and work. */
	assert_at_least(number(report, "rounds/elapsed/min_ns"), 26.5 * MS);

	/* Alone, web sleeps until the hog would have woken it. */
	report = report_of(run("waitscope replay -j -r 2 --comm web"));
	assert_equal(number(report, "recording/wakeups"), 0);
	assert_at_least(number(report, "rounds/elapsed/min_ns"), 18.5 * MS);
	assert_contains(view_of_story("replay -r 2"),
			"\nrecording 30.0ms 1.00x 32.0ms 1.00x 1.07 5\n");
}

TEST(replay_waits_for_the_waker_and_stops_on_a_signal, HOST)
{
	struct job *job;

	/* The second has 30 ms of work, which cannot start before the first has done its own. */
	story_begin((struct stream_info){ 0 });
	story_task(0, 10, 10, "first", PHASE_RUNNING, 0);
	story_task(0, 11, 11, "second", PHASE_ASLEEP, 1);
	story_wake(30, 0, 10, 11, 1);
	story_switch(30, 0, 10, LEFT_SLEEPING, 0);
	story_switch(30, 1, 0, LEFT_RUNNABLE, 11);
	story_switch(60, 1, 11, LEFT_SLEEPING, 0);
	story_wake(3600000, 0, 0, 10, 0);
	story_switch(3600000, 0, 0, LEFT_RUNNABLE, 10);
	story_wake(3600001, 0, 10, 11, 1);
	story_switch(3600002, 1, 0, LEFT_RUNNABLE, 11);
	story_end(3600003);
	assert_at_least(number(report_of(run("waitscope replay -j -r 1 -d 1 -i " STORY)),
			       "rounds/elapsed/min_ns"),
			59 * MS);
	job = job_await(job_start("waitscope replay -r 0 -d 1 -i " STORY), "\n3 ");
	assert_contains(expect_status(job_stop(job, SIGINT), 0)->out, "\nmean ");
	job = job_await(job_start("waitscope replay -i " STORY), "\nrecording");
	assert_lacks(expect_status(job_stop(job, SIGTERM), 0)->out, "\n1 ");
}

/* Events at random are a recording with every kind of gap. */
TEST(no_recording_can_hang_a_view, HOST)
{
	unsigned int seed = 1;

	story_begin((struct stream_info){ 0 });
	for (u32 i = 0; i < 6000; i++) {
		struct raw_event event = { .kind = rand_r(&seed) % 2
							   ? EVENT_SWITCH
							   : rand_r(&seed) % NR_EVENT_KINDS };

		event.task = rand_r(&seed) % 8;
		event.other = rand_r(&seed) % 8;
		event.cpu = rand_r(&seed) % 2;
		event.state = event.kind == EVENT_SWITCH ? rand_r(&seed) % LEFT_DEAD : 0;
		event.value = event.kind == EVENT_LOST;
		story_event(i / 100, event);
	}
	story_end(61);
	assert_at_least(
		number(report_of(run("waitscope replay -j -r 2 -i " STORY)), "recording/wakeups"),
		10);
	assert_contains(view_of_story("timehist -SVwMnP --state"), "\ntotal ");
	assert_contains(view_of_story("map --compact"), "secs");
	run_ok("waitscope timeline -i " STORY " && protoc --decode_raw <trace.pftrace >/dev/null");
}

TEST(replay_of_a_real_load_uses_its_cpu_time, HOST)
{
	struct json_object *report;

	run_ok("waitscope record -- sh -c 'load cycle 50 1000 1000; load futex 200'");
	report = report_of(run("waitscope replay -j -r 2"));
	assert_at_least(number(report, "recording/threads"), 3);
	assert_at_least(number(report, "recording/cpu_ns"), 40 * MS);
	assert_near(number(report, "rounds/cpu/min_ns"), number(report, "recording/cpu_ns"), 0.25);
}
