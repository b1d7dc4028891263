// SPDX-License-Identifier: BSD-2-Clause
/* `record`, and `latency -i` on what it wrote. */
#include <arpa/inet.h>
#include <glob.h>
#include <pthread.h>
#include <sys/stat.h>
#include <unistd.h>

#include "events/stream.h"
#include "latency.h"

#define read_back(...) report_of(run("waitscope latency -j " __VA_ARGS__))

static void assert_alike(struct json_object *recorded, struct json_object *live, long double slack)
{
	static const char *const spans[] = { "delay", "wakeup_delay", "preempt_delay", "wait",
					     "run" };

	for (size_t i = 0; i < ARRAY_SIZE(spans); i++) {
		long double count = number(live, text("%s/count", spans[i]));

		assert_between(number(recorded, text("%s/count", spans[i])), count - slack,
			       count + slack);
	}
	assert_near(all_of(recorded, "run"), all_of(live, "run"), 0.25);
}

/* The load is stopped at both ends, so both traces see the same events, by their own clocks. */
TEST(a_recording_gives_the_live_figures, EVERYWHERE)
{
	struct job *load = load_on_hold("-s cycle 200 1000 1000");
	struct job *live = tracer_start("latency -j -p %d", load->pid);
	struct job *all = tracer_start("record -o all.data");
	struct job *one = tracer_start("record -o one.data -p %d", load->pid);
	struct json_object *expected, *report;

	kill(load->pid, SIGCONT);
	sleep_ms(400);
	await_stopped(load->pid);
	expected = report_of(job_stop(live, SIGINT));
	expect_status(job_stop(all, SIGINT), 0);
	expect_status(job_stop(one, SIGTERM), 0);

	for (int i = 0; i < 2; i++) {
		report = i ? read_back("-i one.data") : read_back("-i all.data -p %d", load->pid);
		assert_equal(length(report, "rows"), 1);
		assert_at_least(number(report, "total/delay/count") + number(report, "lost/total"),
				100);
		assert_alike(get(report, "total"), get(expected, "total"),
			     number(report, "lost/total") + number(expected, "lost/total"));
		if (place != HOST)
			assert_equal(number(report, "lost/total"), 0);
	}
}

static long double sum_of(struct json_object *array, const char *path)
{
	long double sum = 0;

	for_each_json(element, array, "")
		sum += number(element, path);
	return sum;
}

TEST(every_filter_grouping_and_interval_adds_up, HOST)
{
	static const char *const groupings[] = { "thread", "process", "cgroup", "container", "cpu",
						 "core",   "cache",   "socket", "node" };
	struct test_cgroup web = cpu_cgroup("web");
	struct json_object *report;
	long double all, inner;

	write_file("loads", text("load -n outer futex 3000 0 1\n%s\n",
				 inside(web, "load -n inner cycle 50")));
	run_ok("waitscope record -- sh loads");
	report = read_back("-i waitscope.data");
	all = number(report, "total/delay/count");
	inner = number(row_named(report, "inner"), "delay/count");
	for (size_t i = 0; i < ARRAY_SIZE(groupings); i++) {
		report = read_back("-i waitscope.data --per-%s", groupings[i]);
		assert_equal(sum_of(get(report, "rows"), "delay/count"), all);
	}
	report = reports_in(run_ok("waitscope latency -j -i waitscope.data -I 10ms")->out);
	assert_at_least(length(report, ""), 5);
	assert_equal(sum_of(report, "total/delay/count"), all);
	assert_equal(number(read_back("-i waitscope.data -C 0"), "total/delay/count") +
			     number(read_back("-i waitscope.data -C 1-%ld",
					      sysconf(_SC_NPROCESSORS_ONLN) - 1),
				    "total/delay/count"),
		     all);
	assert_between(number(read_back("-i waitscope.data --comm inner"), "total/delay/count"),
		       inner - 1, inner);
	report = read_back("-i waitscope.data -c %s", web.dir);
	assert_null(find_row(report, "name", "outer"));
	assert_equal(number(row_named(report, "inner"), "delay/count"), inner);
	assert_contains(run_ok("waitscope latency -i waitscope.data -C 0")->out,
			"`sh loads` on CPU 0");
	report = read_back("-i waitscope.data -d 20ms --from waking");
	assert_equal(number(report, "end_ns") - number(report, "start_ns"), 20 * MS);
	assert_contains(expect_status(run("waitscope latency -i waitscope.data -c /none"), 1)->err,
			"no task that matches cgroup /none");
	assert_contains(expect_status(run("waitscope latency -i waitscope.data -C 999"), 1)->err,
			"no CPU 999");
}

TEST(short_threads_an_exec_and_stacks_go_through_a_pipe, HOST | GUEST_6_12)
{
	int threads = place == HOST ? 6000 : 200;
	struct json_object *report = report_of(run(
		"sh -c 'waitscope record -g -o /proc/self/fd/1 -- sh -c \"echo noise; load storm %d; "
		"load exec\" | waitscope latency -i - -j'",
		threads));

	assert_between(number(row_named(report, "load"), "threads"),
		       threads - number(report, "lost/total"), threads + 4);
	assert_at_least(
		number(row_named(report, "exe"), "delay/count") + number(report, "lost/total"), 10);
	assert_false(has(report, "cut_short"));
	assert_equal(number(report, "lost/overflow"), 0);
}

/* How the tasks named @comm were woken. */
struct wakers {
	const char *comm;
	int by_interrupt;
	int by_task;
};

static int count_waker(struct stream *stream, const struct stream_event *event)
{
	struct wakers *wakers = stream->context;

	if (event->kind == EVENT_WAKEUP && !strcmp(event->task->who.comm, wakers->comm))
		++*(event->by_interrupt ? &wakers->by_interrupt : &wakers->by_task);
	return 0;
}

static struct wakers wakers_of(const char *comm, const char *path)
{
	static const struct stream_ops ops = { .event = count_waker };
	static const struct column none[1];
	static const struct schema schema = { .tool = "test", .columns = none };
	struct options options = { .input_path = path, .output_path = "/dev/null" };
	struct wakers wakers = { comm };
	struct stream stream;

	stream_init(&stream, &ops, &wakers, &options);
	assert_equal(run_tool(&(struct tool){ &schema, &stream.source }, &options), 0);
	return wakers;
}

static _Atomic int nr_received;

static void *receive_packets(void *fd)
{
	char more = 1;

	pthread_setname_np(pthread_self(), "packet-sink");
	while (more && read(*(int *)fd, &more, 1) == 1)
		nr_received++;
	return NULL;
}

/* One at a time, so that each finds the receiver asleep. */
static void send_local_packets(int count)
{
	struct sockaddr_in address = { AF_INET, 0, { htonl(INADDR_LOOPBACK) } };
	int fd = socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0);
	pthread_t receiver;

	assert_equal(bind(fd, (void *)&address, sizeof(address)), 0);
	assert_equal(getsockname(fd, (void *)&address, &(socklen_t){ sizeof(address) }), 0);
	assert_equal(pthread_create(&receiver, NULL, receive_packets, &fd), 0);
	nr_received = 0;
	for (int sent = 0; count--; sent++) {
		while (nr_received < sent)
			sleep_ms(1);
		sleep_ms(2);
		assert_equal(sendto(fd, count ? "m" : "", 1, 0, (void *)&address, sizeof(address)),
			     1);
	}
	pthread_join(receiver, NULL);
	close(fd);
}

/* The hog sees to it that the timer's interrupts break into a task. */
TEST(a_timer_wakes_as_an_interrupt_and_a_local_packet_as_its_sender, EVERYWHERE)
{
	struct job *hog = job_start("nice load spin 600000 0");
	struct job *all = tracer_start("record -o all");
	struct job *some = tracer_start("record -o some --comm timer-sleeper,packet-sink");

	/* Under PREEMPT_RT, only a real-time task's timer expires in an interrupt. */
	run_ok("%s taskset -c 0 load -n timer-sleeper cycle 30 10 2000",
	       place == HOST ? "" : "chrt -f 1");
	job_stop(hog, SIGKILL);
	if (place != HOST)
		run_ok("ip link set lo up");
	send_local_packets(40);
	expect_status(job_stop(all, SIGINT), 0);
	expect_status(job_stop(some, SIGINT), 0);
	for (int i = 0; i < 2; i++) {
		struct wakers sleeper = wakers_of("timer-sleeper", i ? "some" : "all");
		struct wakers receiver = wakers_of("packet-sink", i ? "some" : "all");

		assert_at_least(sleeper.by_interrupt, 20);
		assert_between(sleeper.by_task, 0, sleeper.by_interrupt / 4.0);
		assert_at_least(receiver.by_task, 10);
		assert_between(receiver.by_interrupt, 0, receiver.by_task / 4.0);
	}
}

/* The cgroup is gone before the end, as a container's is. */
TEST(a_recording_has_the_notes_on_quotas, HOST | GUEST_6_12)
{
	struct test_cgroup tight = cpu_cgroup("tight");
	struct job *recorder = tracer_start("record");
	const char *note;

	cgroup_set_quota(tight, 2000, 50000);
	run_ok("%s", inside(tight, "load -n throttled cycle 1 20000"));
	run_ok("load -n unlimited cycle 5");
	note = text("A CPU quota (2.00ms per 50.0ms) throttled %s in ", tight.path);
	/* A task stays in its cgroup for a moment after its parent has heard of its end. */
	run_ok("sh -c 'until rmdir %s; do sleep 0.01; done'", tight.dir);
	expect_status(job_stop(recorder, SIGINT), 0);
	assert_contains(run_ok("waitscope latency -i waitscope.data --comm throttled")->out, note);
	assert_lacks(run_ok("waitscope latency -i waitscope.data --comm unlimited")->out, "quota");
}

/* After the hog, two threads switch hundreds of times while the victim still waits. */
TEST(a_holder_is_named_behind_any_number_of_switches, GUEST_6_12)
{
	struct job *victim = job_start("load -n victim spin 600000 1");
	struct job *live = tracer_start("timehist -j --slower 250ms -p %d", victim->pid);

	guest_setting("/proc/sys/kernel/sched_rt_runtime_us", "-1");
	run_ok("chrt -f -p 1 %d", victim->pid);
	write_file("loads", "load -n hog spin 500 1; load -n chatty pipe 150 1 1");
	run_ok("taskset -c 1 chrt -f 2 sh loads");
	job_await(live, "\"estimated\"");
	for_each_json(line, reports_in(job_stop(live, SIGINT)->out), "") {
		if (has(line, "holder/estimated"))
			assert_string_equal(string(line, "holder/name"), "hog");
	}
}

TEST(an_old_file_is_kept_and_the_new_one_is_private, HOST)
{
	struct stat file;

	write_file("waitscope.data", "precious");
	expect_status(run("waitscope record -- no-such-program"), 127);
	expect_status(run("waitscope record -p 4194303"), 1);
	assert_string_equal(run_ok("sh -c 'cat waitscope.data*'")->out, "precious");
	expect_status(run("waitscope record -- sh -c 'exit 3'"), 3);
	assert_string_equal(file_text("waitscope.data.old"), "precious");
	assert_equal(stat("waitscope.data", &file), 0);
	assert_equal(file.st_mode & 0777, 0600);
	assert_contains(expect_status(run("waitscope latency -i waitscope.data.old"), 1)->err,
			"is no recording");
	assert_contains(expect_status(run("waitscope record -o /dev/full -d 1"), 1)->err,
			"No space left");
	assert_contains(expect_status(run("waitscope record --trigger 1ms"), 2)->err, "--last");
}

static void await_file(const char *path, off_t size)
{
	struct stat file;

	for (int tries = 0; stat(path, &file) || file.st_size < size; tries++) {
		if (tries == 6000)
			FAIL("%s never had %ld bytes", path, size);
		sleep_ms(5);
	}
}

/* A stopped recorder overflows its buffers; a killed one never writes its ending. */
TEST(losses_are_counted_and_a_kill_leaves_a_readable_file, HOST)
{
	struct job *load = load_on_hold("pipe 40000 0 0");
	struct job *recorder = tracer_start("record --comm load");
	struct json_object *report;
	struct job *job;

	kill(recorder->pid, SIGSTOP);
	kill(load->pid, SIGCONT);
	job_wait(load);
	kill(recorder->pid, SIGINT);
	expect_status(job_stop(recorder, SIGCONT), 0);
	assert_contains(recorder->err, "came faster than they were read");
	report = read_back("-i waitscope.data -p %d", load->pid);
	assert_at_least(number(report, "total/delay/count"), 1000);
	assert_at_least(number(report, "total/delay/count") + number(report, "lost/overflow"),
			75000);

	recorder = tracer_start("record -o killed.data -- load cycle 100000 10 100");
	await_file("killed.data", 3000);
	job_stop(recorder, SIGKILL);
	job = run_ok("waitscope latency -j -i killed.data");
	assert_contains(job->err, "was cut short");
	assert_at_least(number(report_of(job), "total/delay/count"), 50);
}

TEST(each_reader_takes_the_remedy_for_damage, HOST)
{
	static const char *const readers[] = { "latency", "why",    "timehist",
					       "map",	  "script", "timeline -o trace" };

	run_ok("waitscope record -- load cycle 1200 10 1000");
	run_ok("printf XXXX | dd of=waitscope.data bs=1 seek=$(($(stat -c %%s waitscope.data) - 60)) conv=notrunc");
	for (size_t i = 0; i < ARRAY_SIZE(readers); i++) {
		struct job *job;

		assert_contains(
			expect_status(run("waitscope %s -i waitscope.data", readers[i]), 1)->err,
			"-f");
		job = run_ok("waitscope %s -f -i waitscope.data", readers[i]);
		assert_contains(text("%s%s", job->out, job->err), "only the start");
	}
}

static glob_t dated_files(size_t expected)
{
	glob_t files = { 0 };

	glob("waitscope.data.2*", 0, NULL, &files);
	assert_equal(files.gl_pathc, expected);
	return files;
}

/* Holds the task off its CPU for longer than any noise does. */
static void stall(void)
{
	run_ok("chrt -f 1 load -n hog spin 300 1");
}

static void await_messages(struct job *job, const char *needle, int count)
{
	for (int tries = 0, found = 0; found < count; tries++) {
		const char *at = file_text(job->err_path);

		for (found = 0; (at = strstr(at, needle)); at++)
			found++;
		if (tries == 6000)
			FAIL("\"%s\" came %d times, not %d", needle, found, count);
		sleep_ms(5);
	}
}

TEST(the_flight_recorder_catches_each_stall, GUEST_6_1)
{
	struct job *victim = job_start("load -n victim spin 600000 1");
	struct job *recorder = tracer_start(
		"record --last 600ms --trigger 250ms --aftermath 100ms --keep 2 --ignore-quota -p %d",
		victim->pid);
	struct json_object *report;
	glob_t files;

	for (int i = 1; i <= 3; i++) {
		stall();
		await_messages(recorder, "for a CPU: wrote", i);
	}
	expect_status(job_stop(recorder, SIGINT), 0);
	files = dated_files(2);
	report = read_back("-i %s", files.gl_pathv[1]);
	globfree(&files);
	assert_at_least(number(row_named(report, "victim"), "delay/max_ns"), 250 * MS);
	assert_at_least(number(report, "end_ns") - number(report, "start_ns"), 700 * MS);
	assert_equal(number(report, "lost/total"), 0);
}

TEST(a_trigger_that_is_pending_at_the_end_gets_its_file, GUEST_6_1)
{
	struct job *victim = job_start("load -n victim spin 600000 1");
	struct job *recorder =
		tracer_start("record --last 10m --trigger 250ms --aftermath 5m -p %d", victim->pid);
	glob_t files;

	stall();
	sleep_ms(200);
	assert_contains(expect_status(job_stop(recorder, SIGINT), 0)->err, "for a CPU: wrote");
	files = dated_files(1);
	assert_at_least(number(read_back("-i %s", files.gl_pathv[0]), "total/delay/max_ns"),
			250 * MS);
	globfree(&files);
}

/* One file for the first delay, and one at the end for all the others. */
TEST(a_storm_that_overflows_the_buffer_makes_no_more_files, HOST)
{
	glob_t files;

	assert_contains(
		run_ok("waitscope record --last 10m --trigger 1ns --buffer 1 -- load pipe 600000 0 0")
			->err,
		"raise --buffer");
	files = dated_files(2);
	globfree(&files);
}

/* The hog outlasts the test, so the victim's delay never ends. */
TEST(a_task_that_never_gets_the_cpu_trips_the_trigger, GUEST_6_12)
{
	struct job *victim = job_start("load -n victim spin 600000 1");
	struct job *recorder = tracer_start("record --last 1s --trigger 400ms -p %d", victim->pid);
	struct job *slower = tracer_start("timehist --slower 400ms -p %d", victim->pid);
	glob_t files;

	guest_setting("/proc/sys/kernel/sched_rt_runtime_us", "-1");
	run_ok("chrt -f -p 1 %d", victim->pid);
	job_start("chrt -f 2 load -n hog spin 600000 1");
	job_await(recorder, "for a CPU: wrote");
	files = dated_files(1);
	assert_at_least(number(read_back("-i %s", files.gl_pathv[0]), "total/unfinished/delay_ns"),
			400 * MS);
	globfree(&files);
	assert_contains(job_stop(slower, SIGINT)->out, "victim");
}

TEST(a_full_disk_leaves_a_readable_file, GUEST_6_1)
{
	struct job *job;

	run_ok("sh -c 'mkdir small && mount -t tmpfs -o size=24k none small'");
	job = run("waitscope record -o small/file -- load cycle 1000000 10 1000");
	run_ok("sh -c 'cp small/file . && umount small'");
	assert_contains(expect_status(job, 125)->err, "No space left");
	job = run_ok("waitscope latency -j -i file");
	assert_contains(job->err, "was cut short");
	assert_at_least(number(report_of(job), "total/delay/count"), 10);
}

TEST(a_stuck_reader_does_not_make_the_recorder_deaf, HOST)
{
	struct job *recorder;

	run_ok("mkfifo pipe");
	job_start("sleep 600 <pipe");
	recorder = tracer_start("record -o pipe --comm load");
	run_ok("load pipe 25000 0 0");
	assert_contains(expect_status(job_stop(recorder, SIGTERM), 1)->err, "cut short");
}

TEST(the_flight_recorder_forgets_the_far_past, HOST)
{
	struct job *recorder = tracer_start("record --last 200ms");
	struct json_object *report;
	glob_t files;

	run_ok("load -n early cycle 5");
	sleep_ms(900);
	job_await(job_start("load -n late crowd 1 1000000"), "crowd is up");
	kill(recorder->pid, SIGUSR2);
	job_await(recorder, "wrote");
	files = dated_files(1);
	report = read_back("-i %s", files.gl_pathv[0]);
	globfree(&files);
	assert_null(find_row(report, "name", "early"));
	assert_non_null(find_row(report, "name", "late"));
	assert_at_least(number(report, "end_ns") - number(report, "start_ns"), 200 * MS);
	expect_status(job_stop(recorder, SIGINT), 0);
	assert_non_null(find_row(read_back("-i waitscope.data"), "name", "late"));
}

/* The same quota trips one recorder, and so shows that the other had something to ignore. */
TEST(a_trigger_can_ignore_a_quota, HOST)
{
	struct test_cgroup tight = cpu_cgroup("tight");
	struct job *plain =
		tracer_start("record -o plain --last 1s --trigger 600ms -c %s", tight.dir);
	struct job *wise =
		tracer_start("record --last 1m --trigger 600ms --ignore-quota -c %s", tight.dir);

	cgroup_set_quota(tight, 20000, 800000);
	job_start("%s", inside(tight, "load spin 600000"));
	job_await(plain, "for a CPU: wrote");
	assert_lacks(expect_status(job_stop(wise, SIGINT), 0)->err, "waited");
	assert_at_least(number(read_back("-i waitscope.data"), "total/delay/max_ns"), 600 * MS);
}

/* script(1) gives the live stream a terminal: first one that keeps up, then one that is stuck. */
TEST(a_terminal_gets_no_echo_and_a_slow_one_costs_counted_losses, HOST)
{
	struct job *job = run_ok("script -qec 'waitscope script -a -- load cycle 300' /dev/null");

	assert_contains(job->out, "that this output caused");
	write_file("slow", "script -qec 'waitscope script -- sh busy' /dev/null |\n"
			   "{ until [ -e done ]; do sleep 0.05; done; sleep 0.7; tail -n 4; }\n");
	write_file("busy", "load pipe 5000 0 0 >/dev/null 2>&1; touch done\n");
	assert_contains(run_ok("sh slow")->out, "the output could not keep up");
}
