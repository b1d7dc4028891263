/* SPDX-License-Identifier: BSD-2-Clause */
/* What the tests of `latency` share. */
#pragma once

#include "live.h"

/* The kernel's counters that loads printed, from the first on. */
static inline struct json_object *counters_in(const char *output)
{
	const char *lines = "";

	for (char *rest = text("%s", output), *line; (line = strsep(&rest, "\n"));) {
		if (*line == '{')
			lines = text("%s%s\n", lines, line);
	}
	return reports_in(lines);
}

static inline long double switches(struct json_object *counters)
{
	return number(counters, "voluntary") + number(counters, "involuntary");
}

/* Of "delay", "wait" or "run": samples and unfinished spans together. */
static inline long double all_of(struct json_object *row, const char *span)
{
	return number(row, text("%s/total_ns", span)) + number(row, text("unfinished/%s_ns", span));
}

/*
 * The trace misses the few switches of a task before it became a target, and the task's counters
 * miss the few after it printed them.
 */
static inline void assert_slices(struct json_object *report, struct json_object *row,
				 struct json_object *counters)
{
	assert_between(number(row, "delay/count"),
		       switches(counters) - number(report, "lost/total") - 25,
		       switches(counters) + 25);
}

/* Waits until the process has stopped itself, and has left its CPU. */
static inline void await_stopped(pid_t pid)
{
	for (int tries = 0; tries < 20000; tries++) {
		const char *stat = file_text(text("/proc/%d/stat", pid));

		/* Reading wchan succeeds only for a task that is off the run queue. */
		if (strstr(stat, ") T ") &&
		    strcmp(file_text(text("/proc/%d/wchan", pid)), "0") != 0)
			return;
		sleep_ms(5);
	}
	FAIL("process %d never stopped", pid);
}

/* Starts a load, which waits for SIGCONT before it does anything. */
static inline struct job *load_on_hold(const char *arguments)
{
	struct job *job = job_start("load -w %s", arguments);

	await_stopped(job->pid);
	return job;
}
