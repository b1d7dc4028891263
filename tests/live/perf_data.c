// SPDX-License-Identifier: BSD-2-Clause
/* Files that perf recorded in a guest, against perf's own views of them (tools/perf-fixtures). */
#include "live.h"

#define MAX_TID 1024

static const char *fixture(const char *name)
{
	return text("%s/data/perf-%s", tests_dir(), name);
}

/* The next line that has @mark. It cuts up @rest. */
static char *next_line(char **rest, const char *mark)
{
	char *line;

	while ((line = strsep(rest, "\n")) && !strstr(line, mark))
		;
	return line;
}

struct slice {
	char time[32], cpu[16], wait[32], delay[32], run[32];
	char state; /* in perf's lines */
	int tid;
};

static bool next_slice(char **rest, struct slice *slice)
{
	const char *line = next_line(rest, " [000"), *figures;

	if (!line)
		return false;
	*slice = (struct slice){ 0 };
	assert_equal(sscanf(line, "%31s %15s", slice->time, slice->cpu), 2);
	figures = strstr(line, "<idle>");
	if (!figures)
		slice->tid = strtol(figures = strrchr(line, '[') + 1, NULL, 10);
	assert_between(slice->tid, -1, MAX_TID - 1);
	assert_at_least(sscanf(figures, "%*s %31s %31s %31s %c", slice->wait, slice->delay,
			       slice->run, &slice->state),
			3);
	return true;
}

/* Where the start of the file cuts a span, or hides it, we say so and perf has a number. */
static bool is_figure(const char *ours)
{
	return *ours != '-' && *ours != '>';
}

/* What a task's lines in perf's timehist add up to. */
struct delays {
	long double total_ns;
	long count;
	bool seen;
	bool runnable; /* at its last line */
};

TEST(timehist_and_latency_from_waking_agree_with_perfs_timehist, HOST)
{
	const char *data = fixture("compressed.data");
	char *ours = text("%s", run_ok("waitscope timehist -i %s", data)->out);
	char *theirs = text("%s", file_text(fixture("compressed.timehist")));
	struct json_object *report =
		report_of(run("waitscope latency --from waking --per-thread -j -i %s", data));
	struct delays tasks[MAX_TID] = { 0 };
	long lines = 0, compared = 0, rows = 0;
	struct slice our = { 0 }, their;

	for (; next_slice(&theirs, &their); lines++) {
		struct delays *task;
		const char *delay;

		assert_true(next_slice(&ours, &our));
		assert_string_equal(our.time, their.time);
		assert_string_equal(our.cpu, their.cpu);
		/* perf takes the last switch of every exiting thread to be that of one task, -1. */
		if (their.tid < 0) {
			assert_string_equal(our.run, their.run);
			their = our;
		}
		assert_equal(our.tid, their.tid);
		task = &tasks[their.tid];
		/* perf 6.1 gives a preempted task no delay, and prints R+ as W. */
		delay = task->runnable ? their.wait : their.delay;
		if (is_figure(our.run))
			assert_string_equal(our.run, their.run);
		/* A new task's first wait is its first delay, where perf has 0. */
		if (is_figure(our.wait))
			assert_string_equal(our.wait,
					    task->seen || !their.tid ? their.wait : their.delay);
		if (their.tid && is_figure(our.delay)) {
			assert_string_equal(our.delay, delay);
			task->total_ns += strtod(delay, NULL) * MS;
			task->count++;
			compared++;
		}
		task->seen = true;
		task->runnable = their.state == 'R' || their.state == 'W';
	}
	assert_false(next_slice(&ours, &our));
	assert_at_least(compared, lines / 2.0);

	/* A task that is running at the end has a delay, but no line yet. */
	for_each_json(row, report, "rows") {
		const struct delays *task = &tasks[(int)number(row, "tid") % MAX_TID];

		assert_between(number(row, "delay/count"), task->count, task->count + 1);
		if (number(row, "delay/count") > task->count)
			continue;
		assert_between(number(row, "delay/total_ns"), task->total_ns - 1,
			       task->total_ns + task->count * US);
		rows++;
	}
	assert_at_least(rows, 10);
}

TEST(map_agrees_with_perfs, HOST)
{
	char *ours = text("%s", run_ok("waitscope map -i %s", fixture("compressed.data"))->out);
	char *theirs = text("%s", file_text(fixture("compressed.map")));
	long lines = 0;

	for (char *their; (their = next_line(&theirs, " secs")); lines++) {
		char *our = next_line(&ours, " secs");

		assert_non_null(our);
		*strstr(our, " secs") = *strstr(their, " secs") = '\0';
		assert_string_equal(our, their);
	}
	assert_null(next_line(&ours, " secs"));
	assert_at_least(lines, 100);
}

TEST(latency_agrees_with_perfs, HOST)
{
	struct json_object *report =
		report_of(run("waitscope latency --per-thread -j -i %s", fixture("wakeups.data")));
	char *theirs = text("%s", file_text(fixture("wakeups.latency")));
	long rows = 0;

	for (char *line; (line = next_line(&theirs, "avg:")); rows++) {
		long double max_ns = strtod(strstr(line, "max:") + 4, NULL) * MS;
		long count = strtol(strstr(line, "ms |") + 4, NULL, 10);
		struct json_object *row;

		*strchr(line, '|') = '\0';
		row = row_of_tid(report, strtol(strrchr(line, ':') + 1, NULL, 10));
		/* perf 6.1 misses the delays after R+, and adds one of 0 for a task found running.
		 */
		assert_between(count, number(row, "wakeup_delay/count"),
			       number(row, "delay/count") + 1);
		assert_between(max_ns, number(row, "wakeup_delay/max_ns") - US,
			       number(row, "delay/max_ns") + US);
	}
	assert_at_least(rows, 10);
}

static long count_in(const char *haystack, const char *needle)
{
	long count = 0;

	for (; (haystack = strstr(haystack, needle)); haystack++)
		count++;
	return count;
}

TEST(a_pipe_gives_every_switch_and_a_cut_one_what_it_has, HOST)
{
	const char *data = fixture("piped.data");
	long switches = strtol(file_text(fixture("piped.switches")), NULL, 10);
	struct job *job = run_ok("sh -c 'cat %s | waitscope script -i -'", data);

	assert_equal(count_in(job->out, "sched_switch"), switches);
	job = run_ok("sh -c 'head -c -3001 %s | waitscope script -i -'", data);
	assert_between(count_in(job->out, "sched_switch"), switches / 2.0, switches);
	assert_contains(job->err, "cut short");
}

/* The process ran sh, and then slept 30 times in all, each time until a timer's interrupt. */
TEST(a_recording_of_one_process_has_its_slices_and_counts_the_wakeups_as_lost, HOST)
{
	struct json_object *report =
		report_of(run("waitscope latency --per-process -j -i %s", fixture("tasks.data")));

	assert_equal(length(report, "rows"), 1);
	assert_at_least(number(report, "total/run/count"), 31);
	assert_at_least(number(report, "total/wait/total_ns"), 30 * MS);
	/* The start of the file hides the first delay. */
	assert_equal(number(report, "total/delay/count") + number(report, "lost/total"),
		     number(report, "total/run/count") - 1);
	assert_equal(number(report, "lost/missed_switch"), 0);
}

/* Its map of CPUs has both, for the sake of the side-band. */
TEST(a_recording_of_one_cpu_by_perf_6_12_has_no_waits_on_the_other, HOST)
{
	struct json_object *report =
		report_of(run("waitscope latency -A -j -i %s", fixture("6.12-cpu.data")));

	assert_equal(length(report, "rows"), 1);
	assert_string_equal(string(report, "rows/0/name"), "CPU0");
	/* perf itself is preempted on CPU 0 at the start, and spends 639 ms on the other. */
	assert_between(number(report, "total/delay/max_ns"), 1, 100 * MS);
}

TEST(call_chains_have_kernel_names_and_user_files, HOST)
{
	const char *out = run_ok("waitscope timehist --max-stack 20 --kallsyms %s -i %s",
				 fixture("stacks.kallsyms"), fixture("stacks.data"))
				  ->out;

	assert_contains(out, "do_nanosleep <- hrtimer_nanosleep <- __x64_sys_nanosleep");
	assert_contains(out, "entry_SYSCALL_64_after_hwframe <- [blocker] <- [blocker]");
}

static const char *refusal(const char *command)
{
	run_ok("sh -c 'cp %s file && %s'", fixture("stacks.data"), command);
	return expect_status(run("waitscope timehist -i file"), 1)->err;
}

#define ZEROES_AT(offset, count) \
	"dd if=/dev/zero of=file bs=1 conv=notrunc seek=" #offset " count=" #count

TEST(a_damaged_file_gets_a_clear_error, HOST)
{
	assert_contains(refusal("truncate -s 50 file"), "cut short in its header");
	assert_contains(refusal("truncate -s 20000 file"), "cut short");
	assert_contains(refusal(ZEROES_AT(48, 8)), "perf is still running or was killed");
	assert_contains(refusal(ZEROES_AT(16, 8)), "list of events");
	assert_contains(refusal(ZEROES_AT(8000, 4000)), "file is damaged");
	assert_contains(refusal("sed -i s/prev_state/prev_st@te/ file"), "format of sched_switch");
	assert_contains(refusal("sed -i s/sched_switch/sched_swatch/ file"), "no sched_switch");
	assert_contains(refusal("sed -i 1s/^PERFILE2/2ELIFREP/ file"), "big-endian");
}

/* perf mounts tracefs if it finds none, so it gets a mount namespace of its own. */
TEST(a_recording_of_one_cpu_has_no_waits_on_the_others, HOST)
{
	run_ok("unshare -m perf sched record -q -C 0 -o one.data -- load pipe 200 0 1");
	assert_contains(expect_status(run("waitscope latency -C 1 -i one.data"), 1)->err,
			"no CPU 1");
	for_each_json(row, report_of(run("waitscope latency -A -j -i one.data")), "rows")
		assert_string_equal(string(row, "name"), "CPU0");
}
