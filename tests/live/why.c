// SPDX-License-Identifier: BSD-2-Clause
/* `why` against loads whose cause is known. */
#include "trace/runner.h"
#include "why_checks.h"

#include <unistd.h>

static long double throttled_by_kernel(struct test_cgroup cgroup)
{
	const char *stat = file_text(text("%s/cpu.stat", cgroup.dir));
	u64 value = 0;

	assert_true(
		find_keyed_number(stat, cgroup.v1 ? "throttled_time" : "throttled_usec", &value));
	return cgroup.v1 ? value : value * US;
}

static const char *spinner(const char *name, int cpu)
{
	return text("load -n %s spin 60000 %d", name, cpu);
}

static struct job *start_named(const char *command, const char *name)
{
	struct job *job = job_start("%s", command);

	while (strncmp(file_text(text("/proc/%d/comm", job->pid)), name, strlen(name)) != 0)
		sleep_ms(5);
	return job;
}

/*
 * The limit is on the parent of the spinner's cgroup. It bites only while the spinner is there and
 * traced, since before 6.6 cpu.stat also counts the time that an empty queue is throttled.
 */
static struct json_object *under_quota(const char *name)
{
	struct test_cgroup limited = favoured_cgroup(name, 1);
	struct test_cgroup leaf = cpu_cgroup(text("%s/leaf", name));
	struct job *victim =
		start_named(text("taskset -c 0 %s", inside(leaf, spinner("victim", 0))), "victim");
	struct job *tracer = tracer_start("why -j -p %d", victim->pid);
	struct json_object *report;

	cgroup_set_quota(limited, 20000, 100000);
	while (throttled_by_kernel(limited) < 900 * MS)
		sleep_ms(50);
	cgroup_set_quota(limited, 900000, 100000);
	report = why_report(job_stop(tracer, SIGINT));
	job_stop(victim, SIGKILL);
	assert_near(number(report, "total/time/throttled_ns"), throttled_by_kernel(limited), 0.02);
	assert_string_equal(string(report, "evidence/limit_cgroup"), limited.path);
	assert_equal(number(report, "quotas/0/limit_ns"), 900 * MS);
	assert_equal(number(report, "quotas/0/period_ns"), 100 * MS);
	return report;
}

TEST(throttled_time_is_that_of_cpu_stat, EVERYWHERE)
{
	struct json_object *report = under_quota("alone");

	assert_cause(report, "quota");
	start_named(inside(favoured_cgroup("hog", 1), spinner("hog", 0)), "hog");
	report = under_quota("beside");
	assert_between(held_by(report, "hog"), 5 * MS, number(report, "total/time/queued_ns"));
}

TEST(the_limit_of_a_removed_cgroup_is_named, EVERYWHERE)
{
	struct test_cgroup cgroup = favoured_cgroup("gone", 10);
	struct json_object *report;

	cgroup_set_quota(cgroup, 5000, 50000);
	write_file("job.sh", text("%s\nuntil rmdir %s 2>/dev/null; do sleep 0.01; done\n",
				  inside(cgroup, "load spin 400"), cgroup.dir));
	report = why_report(run("waitscope why -j -- sh job.sh"));
	assert_string_equal(string(report, "evidence/limit_cgroup"), cgroup.path);
	assert_equal(number(report, "quotas/0/limit_ns"), 5 * MS);
}

TEST(a_burst_of_threads_spends_the_quota, EVERYWHERE)
{
	struct test_cgroup cgroup = favoured_cgroup("bursts", 10);
	struct job *job;

	cgroup_set_quota(cgroup, 50000, 50000);
	job = run_ok("waitscope why -- %s", inside(cgroup, "trouble burst 16 20 2"));
	assert_true(strstr(job->out, "Cause: its CPU quota") ||
		    strstr(job->out, "Causes: its CPU quota"));
	assert_contains(unwrapped(job->out), "50.0ms per 50.0ms, or 1.00 CPUs. It used 0.");
	assert_contains(unwrapped(job->out), "threads running at once.");
	assert_fits_the_screen(job->out);
}

TEST(the_hog_is_blamed_and_not_the_kernel_thread_after_it, EVERYWHERE)
{
	struct job *victim =
		start_named(inside(favoured_cgroup("victim", 10), spinner("victim", 1)), "victim");
	struct json_object *report =
		why_report(run("waitscope why -j -p %d -- trouble -n hog hop 20 1 0", victim->pid));

	assert_at_least(held_by(report, "hog"), 350 * MS);
	assert_at_least(held_by(report, "migration/1"), 1);
	for_each_json(holder, report, "holders") {
		if (!strcmp(string(holder, "name"), "hog"))
			assert_string_equal(string(holder, "class"), "SCHED_FIFO 10");
	}
	/* An emulated CPU can stand still for long in any thread. */
	if (place == HOST)
		assert_between(held_by(report, "migration/1"), 1, held_by(report, "hog") / 4);
}

TEST(sharing_a_cpu_while_another_idles_is_pinning, EVERYWHERE)
{
	struct job *victim =
		start_named(inside(favoured_cgroup("victim", 10), spinner("victim", 0)), "victim");
	struct job *tracer;
	struct idleness idleness;

	start_named(inside(favoured_cgroup("hog", 10), spinner("hog", 0)), "hog");
	tracer = tracer_start("why -j -p %d", victim->pid);
	idleness = idleness_beside(0);
	sleep_ms(1000);
	assert_pinned_behind(why_report(job_stop(tracer, SIGINT)), "hog", idleness);
}

/* It ends by itself, for in a favoured cgroup it leaves the test no CPU to end it with. */
static const char *on_every_cpu(const char *name, int threads)
{
	return text("sh -c 'for cpu in $(seq 0 %ld); do load -n %s spin 800 $cpu %d & done; wait'",
		    sysconf(_SC_NPROCESSORS_ONLN) - 1, name, threads);
}

TEST(a_heavier_hog_is_a_neighbour, EVERYWHERE)
{
	struct test_cgroup light = favoured_cgroup("light", 1),
			   heavy = favoured_cgroup("heavy", 10);
	const char *said;

	start_named(inside(light, spinner("victim", -1)), "victim");
	said = unwrapped(run_ok("waitscope why -c %s -- %s", light.dir,
				inside(heavy, on_every_cpu("hog", 1)))
				 ->out);
	assert_true(strstr(said, "Cause: a neighbour") || strstr(said, "Causes: a neighbour"));
	assert_contains(said, "held by hog:");
	assert_contains(said, text("%s (%s), against your %d (%s)",
				   light.v1 ? "cpu.shares is 256000" : "cpu.weight is 10000",
				   heavy.path, light.v1 ? 25600 : 1000, light.path));
}

TEST(in_one_cgroup_both_nice_values_are_shown, HOST)
{
	struct test_cgroup both = favoured_cgroup("both", 10);
	struct job *victim =
		start_named(inside(both, text("nice -n 7 %s", spinner("victim", -1))), "victim");

	assert_contains(unwrapped(run_ok("waitscope why -p %d -- %s", victim->pid,
					 inside(both, on_every_cpu("hog", 1)))
					  ->out),
			text("runs at nice %d, against your nice %d.", nice(0), nice(0) + 7));
}

TEST(threads_of_one_target_wait_for_each_other, HOST)
{
	struct json_object *report =
		why_report(run("waitscope why -j -- %s",
			       inside(favoured_cgroup("crowd", 10), on_every_cpu("load", 20))));

	assert_cause(report, "own-threads");
	assert_at_least(held_by(report, "load"), 0.6 * number(report, "total/time/queued_ns"));
}

TEST(many_processes_of_one_name_keep_that_name, HOST)
{
	struct json_object *report = why_report(
		run("waitscope why -j -- %s", favoured("trouble -n rival rivals 60 500 0")));

	assert_at_least(held_by(report, "rival"),
			0.95 * (held_by(report, "rival") + held_by(report, "(other)")));
}

/* The serial step outlasts what a ledger remembers. */
TEST(the_serial_step_of_a_build_is_named, GUEST_6_12)
{
	const char *build = "sh -c 'load -n cc spin 1000 0 & load -n cc spin 1000 1; wait; "
			    "load -n ld spin 3000'";
	struct json_object *report = why_report(run("waitscope why -j -- %s", build));

	assert_string_equal(string(report, "evidence/alone/0/name"), "ld");
	assert_between(number(report, "evidence/alone/0/held_ns"), 2000 * MS,
		       number(row_named(report, "ld"), "time/running_ns") + 200 * MS);
}

/* Waits that span more slices than a ledger's recent past are sampled from its ticks. */
TEST(a_wait_behind_thousands_of_slices_has_a_holder, HOST)
{
	struct job *victim = start_named(text("nice -n 19 %s", spinner("victim", 0)), "victim");
	struct json_object *report = why_report(
		run("waitscope why -j -p %d -- %s", victim->pid,
		    inside(favoured_cgroup("pair", 10), "load -n pair pipe 150000 0 0")));

	assert_at_least(held_by(report, "pair"), 0.6 * number(report, "total/time/queued_ns"));
}

/* The guests have a sleeper in a_per_cpu_kernel_thread_is_not_pinned. */
TEST(a_sleeper_has_no_cause, HOST)
{
	struct json_object *report = why_report(run("chrt -f 1 waitscope why -j -- sleep 0.5"));

	assert_cause(report, "none");
	assert_between(number(report, "total/time/sleeping_ns"), 450 * MS,
		       number(report, "end_ns") - number(report, "start_ns"));
}

TEST(spinners_that_stay_on_one_isolated_cpu_are_an_imbalance, GUEST_6_12)
{
	struct test_cgroup cgroup = cgroup_of("cpuset", "isolated");

	write_file(text("%s/cpuset.cpus", cgroup.dir), "2-3");
	guest_setting(text("%s/cpuset.cpus.partition", cgroup.dir), "isolated");
	assert_cause(why_report(run("waitscope why -j -- %s",
				    inside(cgroup, "trouble huddle 1000 2 3"))),
		     "imbalance");
}

static bool has_frame(struct json_object *report, const char *role, const char *function)
{
	for_each_json(stack, report, "stacks") {
		if (!strcmp(string(stack, "role"), role) &&
		    strstr(json_object_to_json_string(get(stack, "frames")), function))
			return true;
	}
	return false;
}

TEST(a_single_stall_is_shown_with_its_holder_and_its_function, EVERYWHERE)
{
	struct job *service = start_named(
		inside(favoured_cgroup("quiet", 10), "taskset -c 1 load cycle 100000 20 2000"),
		"load");
	struct job *in_words = place == HOST ? tracer_start("why -p %d", service->pid) : NULL;
	struct job *tracer = tracer_start("why -g -j -p %d", service->pid);
	u64 before_ns = monotonic_ns(), after_ns;
	struct job *hog = run_ok("trouble -n hog call 200 1");
	struct json_object *report;

	after_ns = monotonic_ns();
	report = why_report(job_stop(tracer, SIGINT));
	assert_between(number(report, "worst/0/delay_ns"), 100 * MS,
		       after_ns - before_ns + 50 * MS);
	assert_between(number(report, "worst/0/start_ns"), before_ns - 50 * MS, after_ns);
	assert_equal(number(report, "worst/0/cpu"), 1);
	assert_equal(number(report, "worst/0/holder/pid"), hog->pid);
	assert_true(has_frame(report, "holder", "random"));
	if (!in_words)
		return;
	assert_contains(job_stop(in_words, SIGINT)->out,
			text("1  hog:%d, SCHED_FIFO 10", hog->pid));
	assert_lacks(in_words->out, "Cause: none.");
}

/* Reading stat_refresh gives work to a kworker on every CPU. */
TEST(a_per_cpu_kernel_thread_is_not_pinned, GUESTS)
{
	struct job *bystander = job_start("sleep 100");
	struct job *of_all = tracer_start("why -j --per-thread");
	struct job *of_bystander = tracer_start("why -j -p %d", bystander->pid);
	struct json_object *report, *worker;

	run_ok("taskset -c 0 sh -c 'trouble -n hog call 700 1 & "
	       "while kill -0 $! 2>/dev/null; do cat /proc/sys/vm/stat_refresh; sleep 0.05; done & wait'");
	report = why_report(job_stop(of_bystander, SIGINT));
	assert_cause(report, "none");
	assert_at_least(number(report, "late_workers/0/delay_ns"), 100 * MS);
	assert_string_equal(string(report, "late_workers/0/holder/name"), "hog");

	worker = row_of_tid(why_report(job_stop(of_all, SIGINT)),
			    number(report, "late_workers/0/tid"));
	assert_cause(worker, "neighbour");
	assert_string_equal(string(worker, "holders/0/name"), "hog");
}

/* Once ksoftirqd is awake, 6.1 leaves all softirqs to it, and the victim can starve it of the CPU.
 */
TEST(softirqs_that_take_half_of_the_cpu_are_the_cause, HOST | GUEST_6_12)
{
	struct test_cgroup victims = favoured_cgroup("victim", 10);
	struct job *sender = job_start("%s", favoured("trouble packets 60000 0 1"));
	struct json_object *report;

	job_await(sender, "sending");
	/* Emulated CPUs take turns, and the sender's may get too few to raise that much work. */
	for (int tries = 0; tries < 5; tries++) {
		report = why_report(
			run("waitscope why -g -j -- %s", inside(victims, "load spin 1000 1")));
		if (has(report, "evidence/interrupts_ns/NET_RX") &&
		    number(report, "evidence/interrupts_ns/NET_RX") >
			    number(report, "total/time/wall_ns") / 4)
			break;
	}
	assert_cause(report, "interrupts");
	assert_at_least(number(report, "evidence/interrupts_ns/NET_RX"), 150 * MS);
	assert_true(has_frame(report, "softirq", "net_rx_action"));
}

TEST(receiving_its_own_packets_does_not_interrupt_a_task, HOST)
{
	struct json_object *report =
		why_report(run("waitscope why -j -- %s", favoured("trouble packets 400 1")));

	if (has(report, "evidence/interrupts_ns/NET_RX"))
		assert_between(number(report, "evidence/interrupts_ns/NET_RX"), 0, 40 * MS);
	assert_at_least(number(report, "total/time/running_ns"), 100 * MS);
}

TEST(memory_high_points_to_memory_pressure, GUESTS)
{
	struct test_cgroup cgroup = cgroup_of("memory", "high");
	struct job *job;

	write_file(text("%s/memory.high", cgroup.dir), "8M");
	start_named(inside(cgroup, "trouble grow 200"), "trouble");
	job = run_ok("waitscope why -d 1 -c %s", cgroup.dir);
	assert_contains(unwrapped(job->out), "under memory pressure");
	assert_contains(unwrapped(job->out), "memory.high");
}

static int count_lines(const char *lines)
{
	int count = 0;

	for (; (lines = strchr(lines, '\n')); lines++)
		count++;
	return count;
}

/* A thread that lives through an interval has all of it, whether it slept, spun or was held. */
/* Some exit between an interval's end and the moment when their open time is read. */
TEST(intervals_keep_the_last_span_of_threads_that_exit, HOST)
{
	struct job *whole = tracer_start("why -j --comm leaver");
	struct job *parts = tracer_start("why -j --comm leaver -I 20ms");
	long double wall_ns = 0, lost = 0;
	struct json_object *report;

	run_ok("load -n leaver dwindle 2000 500");
	report = report_of(job_stop(whole, SIGINT));
	for_each_json(part, reports_in(job_stop(parts, SIGINT)->out), "") {
		wall_ns += number(part, "total/time/wall_ns");
		lost += number(part, "lost/total");
	}
	lost += number(report, "lost/total");
	assert_between(number(report, "total/time/wall_ns") - wall_ns, -(15 + 20 * lost) * MS,
		       (15 + 20 * lost) * MS);
}

TEST(each_interval_adds_up, EVERYWHERE)
{
	struct test_cgroup all = favoured_cgroup("all", 10), limited = cpu_cgroup("all/limited");
	struct test_cgroup unlimited = cpu_cgroup("all/free");
	long double throttled_ns = 0, queued_ns = 0, wall_ns = 0, traced_ns = 0, before_ns;
	struct job *job;

	cgroup_set_quota(limited, 20000, 200000);
	start_named(inside(limited, spinner("held", 0)), "held");
	start_named(inside(unlimited, "sleep 100"), "sleep");
	start_named(inside(unlimited, "load cycle 100000 300 300"), "load");
	before_ns = throttled_by_kernel(limited);
	job = tracer_start("why -j --per-thread -I 50ms -c %s", all.dir);
	while (count_lines(file_text(job->out_path)) < 20)
		sleep_ms(50);
	expect_status(job_stop(job, SIGINT), 0);
	for_each_json(report, reports_in(job->out), "") {
		long double length_ns = number(report, "end_ns") - number(report, "start_ns");

		assert_adds_up(report);
		assert_equal(length(report, "rows"), 3);
		assert_equal(number(row_named(report, "sleep"), "time/wall_ns"), length_ns);
		wall_ns += number(report, "total/time/wall_ns");
		traced_ns += length_ns;
		throttled_ns += number(row_named(report, "held"), "time/throttled_ns");
		queued_ns += held_by(row_named(report, "held"), "(idle)");
	}
	assert_near(wall_ns, 3 * traced_ns, 0.02);
	assert_between(throttled_ns, traced_ns / 4,
		       throttled_by_kernel(limited) - before_ns + 400 * MS);
	assert_between(queued_ns, 0, throttled_ns / 2);
}

TEST(without_a_target_cgroups_are_ranked, HOST)
{
	struct test_cgroup cgroup = favoured_cgroup("ranked", 10);
	struct json_object *report;

	cgroup_set_quota(cgroup, 10000, 100000);
	start_named(inside(cgroup, "load spin 60000 0 50"), "load");
	report = why_report(run("waitscope why -j -d 0.7"));
	assert_string_equal(string(report, "group"), "cgroup");
	assert_string_equal(string(report, "rows/0/name"), cgroup.path);
	assert_cause(get(report, "rows/0"), "quota");
	assert_cause(report, "quota");
}

/* Both tools watch the same half second, in which the victim was runnable throughout. */
TEST(a_recording_gives_the_account_and_the_holders, HOST)
{
	struct job *victim =
		start_named(inside(favoured_cgroup("victim", 10), spinner("victim", 0)), "victim");
	struct json_object *report, *latency;
	long double wall_ns = 0;

	start_named(inside(favoured_cgroup("hog", 10), spinner("hog", 0)), "hog");
	run_ok("waitscope record -d 0.5 -o trace");
	report = why_report(run("waitscope why -i trace -j -p %d", victim->pid));
	latency = report_of(run("waitscope latency -i trace -j -p %d", victim->pid));
	assert_equal(number(report, "total/time/wall_ns"),
		     number(report, "end_ns") - number(report, "start_ns"));
	assert_equal(number(report, "total/time/queued_ns"),
		     number(latency, "total/delay/total_ns") +
			     number(latency, "total/unfinished/delay_ns"));
	assert_string_equal(string(report, "holders/0/name"), "hog");
	assert_contains(string(report, "notes/0"), "queued includes throttled");

	for_each_json(
		interval,
		reports_in(run_ok("waitscope why -i trace -j -I 70ms -p %d", victim->pid)->out),
		"") {
		assert_adds_up(interval);
		wall_ns += number(interval, "total/time/wall_ns");
	}
	assert_equal(wall_ns, number(report, "total/time/wall_ns"));
}

TEST(a_recording_of_the_victim_alone_blames_no_neighbour, HOST)
{
	struct job *victim =
		start_named(inside(favoured_cgroup("victim", 10), spinner("victim", 0)), "victim");
	const char *said;

	start_named(inside(favoured_cgroup("hog", 10), spinner("hog", 0)), "hog");
	run_ok("waitscope record -d 0.4 -o trace -p %d", victim->pid);
	said = unwrapped(run_ok("waitscope why -i trace")->out);
	assert_contains(said, "Cause: none that a recording can prove");
	assert_contains(said, "cannot tell a busy machine from pinning");
	assert_contains(said, "hog:");
}

TEST(a_recording_names_the_quota, HOST)
{
	struct test_cgroup cgroup = favoured_cgroup("limited", 10);
	struct json_object *report;

	cgroup_set_quota(cgroup, 10000, 100000);
	run_ok("waitscope record -o trace -- %s", inside(cgroup, "load spin 500"));
	report = why_report(run("waitscope why -j -i trace"));
	assert_cause(report, "quota");
	assert_string_equal(string(report, "evidence/limit_cgroup"), cgroup.path);
}
