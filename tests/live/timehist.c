// SPDX-License-Identifier: BSD-2-Clause
/* `timehist` on a made-up recording, where each figure is known, and on real loads. */
#include <sys/resource.h>

#include "story.h"
#include "symbols/binary.h"

/* The lines after the heading. */
#define lines_of(...) (strstr(view_of_story("timehist " __VA_ARGS__), "--\n") + 3)

TEST(each_switch_has_its_wait_delay_and_run, HOST)
{
	story_of_hog_and_web();
	assert_string_equal(lines_of(""), "100.002000 [0000] <idle> - - >2.000\n"
					  "100.010000 [0001] <idle> - - >10.000\n"
					  "100.013000 [0001] web[21/20] >10.000 5.000 3.000\n"
					  "100.020000 [0000] hog[10] >2.000 1.000 18.000\n"
					  "100.022000 [0000] kid\\x1b\\xff[30] 6.000 6.000 2.000\n"
					  "100.024000 [0001] <idle> 3.000 0.000 11.000\n"
					  "100.025000 [0001] web[21/20] 11.000 1.000 1.000\n"
					  "100.030000 [0000] hog[10] 2.000 2.000 8.000\n");
	assert_contains(lines_of("--from waking"), "web[21/20] >10.000 6.000 3.000\n");
	assert_string_equal(
		lines_of("-p 20 -VwMnP --state --show-prio"),
		"100.004000 [0000] hog[10] awakened: web[21/20]\n"
		"100.008000 [0000] m hog[10] migrated: web[21/20] cpu 0 => 1\n"
		"100.013000 [0001] s web[21/20] 110->120 >10.000 5.000 3.000 3.000 D next: <idle>\n"
		"100.023000 [0000] hog[10] awakened: web[21/20]\n"
		"100.025000 [0001] s web[21/20] 120 11.000 1.000 1.000 0.000 S next: <idle>\n");
	assert_contains(run_ok("waitscope timehist -V -i " STORY)->out, "[0001]   i  <idle>");
	assert_contains(run_ok("TZ=UTC waitscope timehist --wall-clock -i " STORY)->out,
			"01:00:00.992000 [0000]  <idle>   ");
	assert_contains(run_ok("TZ=UTC waitscope timehist --wall-clock -i " STORY)->out,
			"01:00:01.003000 [0001]  web");
}

TEST(filters_choose_lines, HOST)
{
	story_of_hog_and_web();
	assert_string_equal(lines_of("--prio 0,100-119"),
			    "100.013000 [0001] web[21/20] >10.000 5.000 3.000\n");
	assert_string_equal(lines_of("-t 10 --time 100.021,"),
			    "100.030000 [0000] hog[10] 2.000 2.000 8.000\n");
	assert_string_equal(lines_of("-C 0 --time ,100.02"),
			    "100.002000 [0000] <idle> - - >2.000\n"
			    "100.020000 [0000] hog[10] >2.000 1.000 18.000\n");
	assert_string_equal(lines_of("--idle-hist --comm web"),
			    "100.013000 [0001] web[21/20] >10.000 5.000 3.000\n"
			    "100.024000 [0001] <idle> 3.000 0.000 11.000\n"
			    "100.025000 [0001] web[21/20] 11.000 1.000 1.000\n");
	assert_lacks(lines_of("--idle-hist"), "kid");
	assert_string_equal(lines_of("--slower 5ms"),
			    "100.010000 [0001] web[21/20] 5.000 wakeup 3.000 hog[10] on cpu 0\n"
			    "100.020000 [0000] hog[30] 6.000 wakeup 6.000 hog[10]\n");
	assert_contains(run_ok("waitscope timehist --time 7,8 -i " STORY)->err,
			"starts at 100.000000");
}

TEST(the_summary_adds_the_lines_up, HOST)
{
	struct json_object *report, *row;

	story_of_hog_and_web();
	report = report_of(run("waitscope timehist -sj -i " STORY));
	row = row_of_tid(report, 10);
	assert_equal(number(row, "switches"), 2);
	assert_equal(number(row, "run_ns"), 26 * MS);
	assert_equal(number(row, "run/min_ns"), 8 * MS);
	assert_equal(number(row, "run/max_ns"), 18 * MS);
	assert_near(number(row, "relative_stddev"), 7.0711 / 13, 0.001);
	assert_equal(number(row, "preempted_ns"), 2 * MS);
	assert_equal(number(row, "delay_ns"), 3 * MS);
	row = row_of_tid(report, 21);
	assert_equal(number(row, "migrations"), 1);
	assert_equal(number(row, "blocked_ns"), 11 * MS);
	assert_equal(number(row, "sleep_ns"), 25 * MS);
	assert_equal(number(row_of_tid(report, 30), "parent"), 10);
	assert_equal(number(report, "cpus/0/idle_ns"), 12 * MS);
	assert_equal(number(report, "cpus/1/idle_ns"), 36 * MS);

	report = report_of(run("waitscope timehist -sj --time 100.012,100.016 -i " STORY));
	assert_equal(number(report, "total/run_ns"), 5 * MS);
	assert_equal(number(report, "total/switches"), 1);
	assert_equal(number(row_of_tid(report, 30), "delay_ns"), 2 * MS);
	assert_equal(number(report, "cpus/1/idle_ns"), 3 * MS);

	report = report_of(run("waitscope timehist -sj --idle-hist -i " STORY));
	assert_equal(number(row_of_tid(report, 21), "idle_ns"), 26 * MS);
	assert_equal(number(row_of_tid(report, 10), "idle_ns"), 10 * MS);

	assert_contains(view_of_story("timehist -S"), " 2.000 8.000\n\nRun time of all tasks");
	assert_contains(view_of_story("timehist -s --state"),
			"web:21 - 2 4.00ms 25.0ms 11.0ms 0 6.00ms\n");
}

TEST(a_loss_is_marked_and_spoils_no_figure, HOST)
{
	story_begin((struct stream_info){ 0 });
	story_task(0, 10, 10, "hog", PHASE_PREEMPTED, 0);
	story_task(0, 11, 11, "starved", PHASE_PREEMPTED, 1);
	story_switch(1, 0, 0, LEFT_RUNNABLE, 10);
	story_switch(2, 0, 10, LEFT_SLEEPING, 0);
	story_event(5, (struct raw_event){ .value = 7, .kind = EVENT_LOST });
	story_switch(9, 0, 10, LEFT_SLEEPING, 0);
	story_end(50);
	assert_contains(lines_of(""), "100.005000 [0000] lost 7 events\n"
				      "100.009000 [0000] hog[10] - - -\n");
	assert_contains(run_ok("waitscope timehist -i " STORY)->err, "Lost: 7");
	assert_contains(lines_of("--slower 20ms"), "starved[11] >50.000 preempt - (still waiting)");
}

TEST(a_holder_found_by_samples_is_marked, HOST)
{
	story_begin((struct stream_info){ 0 });
	story_task(0, 10, 10, "hog", PHASE_PREEMPTED, 0);
	story_task(0, 11, 11, "brief", PHASE_RUNNING, 0);
	story_task(0, 12, 12, "victim", PHASE_ASLEEP, 0);
	story_wake(1, 0, 11, 12, 0);
	for (u32 ms = 1; ms < 2000; ms += 4) {
		story_switch(ms, 0, 11, LEFT_RUNNABLE, 10);
		story_switch(ms + 3, 0, 10, LEFT_RUNNABLE, 11);
	}
	story_switch(2001, 0, 11, LEFT_RUNNABLE, 12);
	story_end(2002);
	assert_contains(lines_of("--slower 1s"), "victim[12] 2000.000 wakeup ~1");
	assert_contains(lines_of("--slower 1s"), " hog[10]\n");
	assert_true(
		has(reports_in(view_of_story("timehist --slower 1s -j")), "0/holder/estimated"));
}

static u64 address_of(const struct symtab *table, const char *name)
{
	for_each_symbol(symbol, table)
	{
		if (!strcmp(symbol->name, name))
			return symbol->address;
	}
	FAIL("no symbol %s", name);
}

/* Each has one frame that only the image can name. Its kernel was loaded at another address. */
static void story_of_stacks(void)
{
	const u64 shift = 0xffffffff81000000;
	struct symtab linked = { 0 };
	struct binary *image;

	run_ok("mkdir -p root/opt flat && cp \"$(command -v image)\" image && "
	       "cp image root/opt/app && cp image flat/app");
	image = binary_open(NULL, "image");
	binary_linked_symbols(image, &linked);
	story_begin((struct stream_info){ .has_stacks = true });
	story_task(0, 10, 10, "hog", PHASE_RUNNING, 0);
	story_stack(
		1,
		(struct stream_frame[]){
			{ 0xffff000000000000, "__schedule" },
			{ shift + address_of(&linked, "known_to_both") + 1, "known_to_both", 1 },
			{ shift + address_of(&linked, "known_to_the_image") + 1 },
			{ address_of(binary_symbols(image), "known_to_the_image") + 1,
			  .path = "/opt/app" },
			{ 1, "_ZN3app4mainEv", .path = "/opt/gone" },
			{ 2, "fifth", .path = "/opt/gone" },
			{ 3, "sixth", .path = "/opt/gone" } },
		7);
	story_event(3, (struct raw_event){ 0, 10, 0, 1, .state = LEFT_SLEEPING });
	story_end(10);
	write_file("kallsyms", text("%llx T from_kallsyms\n", shift));
	symtab_free(&linked);
	binary_free(image);
}

TEST(stacks_are_named_by_the_files_given, HOST)
{
	story_of_stacks();
	assert_contains(lines_of(""),
			">3.000 known_to_both <- [unknown] <- [app] <- app::main <- fifth\n");
	assert_contains(lines_of("--max-stack 1"), ">3.000 known_to_both\n");
	assert_contains(lines_of("--no-call-graph"), ">3.000\n");
	assert_contains(lines_of("-k image"), "known_to_both <- known_to_the_image <- [app]");
	assert_contains(lines_of("--kallsyms kallsyms"), "from_kallsyms <- from_kallsyms <- [app]");
	assert_contains(lines_of("--symfs root"), "<- known_to_the_image <- app::main");
	assert_contains(lines_of("--symfs flat,flat"), "<- known_to_the_image <- app::main");
	assert_contains(lines_of("--symfs flat,hierarchy"), "<- [app] <- app::main");
	assert_contains(view_of_story("script -v"), "<- fifth (0x2) <- sixth (0x3)\n");
	assert_contains(view_of_story("timehist -s --idle-hist"), "\n7.00ms 1 known_to_both <- ");
}

TEST(bad_options_are_named, HOST)
{
	static const char *const cases[][2] = {
		{ "--time 5,4", "ends before it starts" },
		{ "--time x", "\"x\" is no window" },
		{ "--prio 140", "from 0 to 139" },
		{ "--slower 10", "is no time" },
		{ "--slower 1ms -w", "cannot do --wakeups" },
		{ "-I", "--idle-hist" },
		{ "-j", "script --json" },
		{ "-s --sort idle", "is not one of" },
		{ "-o " STORY, "would overwrite the recording" },
	};

	story_of_hog_and_web();
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
		assert_contains(
			expect_status(run("waitscope timehist -i " STORY " %s", cases[i][0]), 2)
				->err,
			cases[i][1]);
	assert_contains(expect_status(run("waitscope timehist -k nowhere -i " STORY), 1)->err,
			"nowhere");
}

TEST(two_spinners_show_their_whole_wait_as_delay, EVERYWHERE)
{
	struct job *job;
	long equal, unequal, disordered;
	char *at;

	write_file("waitscope.data", "");
	job = run_ok("waitscope timehist --state -o lines -- load spin 500 0 2");
	assert_contains(job->err, "this run is live");
	/* Of the lines after a thread's preemption, those whose wait is their delay, and the rest.
	 */
	at = text("%s",
		  run_ok("awk '$3 ~ /^load/ { if (left[$3] ~ /R/) n[$4 == $5]++; left[$3] = $7; "
			 "back += $1 < last; last = $1 } "
			 "END { print n[1] + 0, n[0] + 0, back }' lines")
			  ->out);
	equal = strtol(at, &at, 10);
	unequal = strtol(at, &at, 10);
	disordered = strtol(at, &at, 10);
	assert_at_least(equal, 4);
	assert_between(unequal, 0, strstr(job->err, "Lost") ? equal / 2 : 0);
	assert_equal(disordered, 0);
}

TEST(slower_names_the_holder_while_it_runs, HOST | GUEST_6_12)
{
	struct job *hog = job_start("load -n hog spin 100000 0");
	struct job *victim = job_start("load -n victim spin 100000 0");
	struct job *job = tracer_start("timehist --slower 10ms -j -p %d", victim->pid);

	assert_equal(setpriority(PRIO_PROCESS, hog->pid, -10), 0);
	job_await(job, "\"holder\":{\"name\":\"hog\"");
	for_each_json(event, reports_in(expect_status(job_stop(job, SIGINT), 0)->out), "") {
		if (!has(event, "next"))
			continue;
		assert_equal(number(event, "next/tid"), victim->pid);
		assert_at_least(number(event, has(event, "next/delay_ns")
						      ? "next/delay_ns"
						      : "next/unfinished/delay_ns"),
				10 * MS);
	}
	assert_contains(job->out, text("\"holder\":{\"name\":\"hog\",\"tid\":%d,", hog->pid));
}

TEST(a_live_stack_names_the_sleep, HOST)
{
	assert_contains(run_ok("waitscope timehist -g -- load cycle 20")->out, "do_nanosleep <- ");
}
