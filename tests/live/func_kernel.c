// SPDX-License-Identifier: BSD-2-Clause
/* `func` on kernel functions and tracepoints, by each mechanism. */
#include "live.h"

/* Far more than a kretprobe has slots for. */
#define SLEEPERS "calls sleepers 100 300000"

static long double calls_by(struct json_object *report, const char *task, const char *function)
{
	long double count = 0;

	for_each_json(row, report, "rows") {
		if (!strncmp(string(row, "name"), task, strlen(task)) &&
		    !strcmp(string(row, "function"), function))
			count += number(row, "latency/count");
	}
	return count;
}

TEST(every_sleeper_in_a_function_counts, GUESTS)
{
	struct job *job = run("waitscope func do_nanosleep," SYS "getppid --split -v -j -- "
			      "sh -c '" SLEEPERS "; calls getppid 70000'");
	struct json_object *report = report_of(job), *row = row_named(report, "do_nanosleep");

	assert_contains(job->err, "do_nanosleep: timed by fentry");
	assert_contains(job->err, SYS "getppid: timed by fentry");
	assert_equal(number(row, "latency/count"), 100);
	assert_at_least(number(row, "latency/p50_ns"), 280 * MS);
	assert_at_least(number(row, "split/asleep_ns"), 100 * 200 * MS);
	/* The shell asks once. */
	assert_equal(calls_by(report, "", SYS "getppid"), 70001);
	assert_equal(number(report, "lost/total"), 0);
}

/* The second crowd is still there at the end, but no longer within the function. */
TEST(a_kprobe_says_how_many_returns_it_missed, GUESTS)
{
	struct job *tracer = tracer_start("func do_nanosleep --attach kprobe --comm calls -v -j");
	struct json_object *report;

	run_ok(SLEEPERS);
	job_await(job_start("calls stayers 50 300000"), "slept");
	report = report_of(job_stop(tracer, SIGINT));
	assert_contains(tracer->err, "timed by kprobe\n");
	assert_at_least(number(report, "total/latency/count"), 10);
	assert_at_least(number(report, "total/latency/p50_ns"), 280 * MS);
	assert_equal(number(report, "total/latency/count") + number(report, "lost/missed_return"),
		     150);
	assert_equal(number(report, "total/unfinished/count"), 0);
}

/* Linux 6.12 has no kprobe.multi on arm64. */
#ifndef __aarch64__
TEST(a_glob_of_a_thousand_misses_no_sleeper, GUEST_6_12)
{
	struct job *job = run("waitscope func 'tcp_*,ip_*,inet_*,*nanosleep' -v -j -- " SLEEPERS);
	struct json_object *report = report_of(job);

	assert_contains(job->err, "tcp_sendmsg: timed by kprobe.multi");
	assert_equal(calls_by(report, "", "do_nanosleep"), 100);
	assert_equal(calls_by(report, "", "hrtimer_nanosleep"), 100);
	assert_equal(calls_by(report, "", SYS "clock_nanosleep"), 100);
	assert_equal(number(report, "lost/total"), 0);
}

/* The kernel skips an fentry program for as long as a preempted task is within it. */
TEST(a_preemptible_kernel_loses_no_call, GUEST_6_12)
{
	const char *load =
		"taskset -c 1 sh -c 'for i in 1 2 3 4; do calls getppid 20000 & done; wait'";
	struct json_object *report, *forced;

	run_ok("mkdir debug; mount -t debugfs none debug; echo full >debug/sched/preempt");
	report = report_of(run("waitscope func " SYS "getppid -j -- %s", load));
	forced = report_of(run("waitscope func " SYS "getppid --attach fentry -j -- %s", load));
	run_ok("echo voluntary >debug/sched/preempt; umount debug");
	/* The shell asks once. */
	assert_equal(number(report, "total/latency/count"), 80001);
	assert_equal(number(report, "lost/total"), 0);
	assert_at_least(number(forced, "lost/total"), 1);
	/* The kernel's count of skips does not say whose call it was. */
	assert_between(number(forced, "total/latency/count") + number(forced, "lost/total"), 80001,
		       80005);
}

/* Left to itself, a link for one function would follow 8 calls at a time. */
TEST(kprobe_multi_for_one_function_misses_no_sleeper, GUEST_6_12)
{
	struct json_object *report =
		report_of(run("waitscope func do_nanosleep --attach kprobe.multi -j -- " SLEEPERS));

	assert_equal(number(report, "total/latency/count"), 100);
}
#endif

/* /proc/PID/maps and /proc/PID/mounts each have a static m_start(). */
TEST(interrupts_idle_modules_and_namesakes, GUESTS)
{
	struct json_object *report;

	run_ok("insmod /modules/dummy.ko");
	report = report_of(run(
		"waitscope func hrtimer_interrupt,do_idle,m_start,dummy_get_stats64 -a --per-comm -j -- "
		"sh -c 'exec >/dev/null; cat /proc/self/maps; head /proc/self/mounts; "
		"tail /proc/net/dev; calls recurse 20 1 5000'"));
	run_ok("rmmod dummy");
	assert_at_least(calls_by(report, "swapper/", "do_idle"), 10);
	assert_at_least(calls_by(report, "swapper/", "hrtimer_interrupt"), 10);
	assert_at_least(calls_by(report, "cat", "m_start"), 1);
	assert_at_least(calls_by(report, "head", "m_start"), 1);
	assert_equal(calls_by(report, "tail", "dummy_get_stats64"), 1);
	assert_equal(number(report, "lost/missed_return"), 0);
	assert_between(number(report, "total/latency/max_ns"), 1,
		       number(report, "end_ns") - number(report, "start_ns"));
}

/* A plain name is timed without reading kallsyms, unless it has one of the clones listed here. */
TEST(a_function_takes_in_its_clones, GUESTS)
{
	const char *clones =
		"grep -i ' t ' /proc/kallsyms | cut -d ' ' -f 3 | grep -v ^__pfx_ >all; "
		"grep -E '[.](isra|constprop|llvm|lto_priv)[.]' all | grep -vE '[.](part|cold)'";
	const char *name, *log;

	run_ok("%s >clones", clones);
	assert_string_equal(run_ok("sed 's/^[^.]*//' clones | sort -u")->out,
			    ".constprop.0\n.constprop.0.isra.0\n.isra.0");
	name = run_ok("sed 's/[.].*//' clones | sort -u >stems; sort all | uniq -u | "
		      "sort - stems | uniq -d | grep '^[a-z]' | head -n 1")
		       ->out;
	log = run_ok("waitscope func -v %s -- true", name)->err;
	assert_contains(strstr(log, ": timed by") + 1, text("%s: timed by", name));
}

TEST(two_tracepoints_are_a_call, GUEST_6_1)
{
	struct json_object *typed = report_of(run(
		"waitscope func -j -e syscalls:sys_enter_clock_nanosleep,syscalls:sys_exit_clock_nanosleep "
		"-- " SLEEPERS));
	struct json_object *raw =
		report_of(run("waitscope func -j -e sys_enter,sys_exit -- calls getppid 5000"));

	assert_equal(number(typed, "total/latency/count"), 100);
	assert_at_least(number(typed, "total/latency/min_ns"), 300 * MS);
	assert_between(number(raw, "total/latency/count"), 5000, 5100);
	/* The exec began before the workload was one, and the exit never returns. */
	assert_equal(number(raw, "lost/missed_entry"), 1);
}

TEST(what_cannot_be_probed_is_explained, GUEST_6_1)
{
	struct job *job;

	assert_contains(expect_status(run("waitscope func vfs_raed"), 1)->err,
			"near names: vfs_read");
	assert_contains(expect_status(run("waitscope func native_sched_clock"), 1)->err,
			"untraceable");
	assert_string_equal(run_ok("waitscope func --list 'vfs_read*v'")->out, "vfs_readv");

	/* As on a kernel that was built without function probes. */
	write_file("bare", "mount -t tmpfs none /proc/sys/kernel\n"
			   "mount -t tmpfs none /sys/bus/event_source/devices\n"
			   "ln -s /sys/devices/uprobe /sys/bus/event_source/devices\n"
			   "waitscope func vfs_read\n"
			   "waitscope func :tick -j -- calls ticks 9 2>/dev/null\n");
	job = run("unshare -m sh bare");
	assert_contains(job->err, "cannot probe its functions");
	assert_lacks(job->err, "\n");
	assert_equal(number(report_of(job), "total/latency/count"), 9);
}
