/* SPDX-License-Identifier: BSD-2-Clause */
/* For live tests: run commands, read their reports, and set up cgroups. All is undone at the end.
 */
#pragma once

#include <json-c/json.h>
#include <signal.h>

#include "test.h"

/* What the kernel's system call functions start with. */
#ifdef __aarch64__
#define SYS "__arm64_sys_"
#else
#define SYS "__x64_sys_"
#endif

#define US 1000.0L
#define MS (1000 * US)
#define SECONDS (1000 * MS)

/* A shell command in its own process group, with waitscope and the workloads on its PATH. */
struct job {
	pid_t pid;
	const char *command;
	const char *out_path;
	const char *err_path;
	/* Once it has ended. */
	int status; /* as a shell gives it */
	const char *out;
	const char *err;
};

/* A simple command replaces the shell, so ->pid is its own. */
struct job *job_start(const char *format, ...) PRINTF(1, 2);
struct job *job_wait(struct job *job);
struct job *job_stop(struct job *job, int signal);
u64 job_heap_kb(const struct job *job);

/* Waits until its stdout or stderr has @needle. */
struct job *job_await(struct job *job, const char *needle);

/* Starts waitscope with these arguments, and waits until it traces. */
#define tracer_start(...) job_await(job_start("waitscope " __VA_ARGS__), "waitscope: tracing")

#define run(...) job_wait(job_start(__VA_ARGS__))

/* Fails the test, showing the job's output, unless it ended with @status. */
struct job *expect_status(struct job *job, int status);

#define run_ok(...) expect_status(run(__VA_ARGS__), 0)

/* The file's content, freed when the test ends. */
const char *file_text(const char *path);

void sleep_ms(unsigned int ms);

/* An array of the JSON objects on the lines of @lines. Parsing is strict. */
struct json_object *reports_in(const char *lines);

/* The one report that the job, which must have succeeded, printed. */
struct json_object *report_of(struct job *job);

/* Paths are JSON pointers without the first slash: "total/delay/count". */
bool has(struct json_object *object, const char *path);
struct json_object *get(struct json_object *object, const char *path);
long double number(struct json_object *object, const char *path);
const char *string(struct json_object *object, const char *path);
size_t length(struct json_object *object, const char *path); /* of an array; "" is @object itself */

#define for_each_json(element, object, path)                                                      \
	for (struct json_object *element##_array = get(object, path), *(element) = NULL,          \
				**element##_at =                                                  \
					(void *)json_object_get_array(element##_array)->array,    \
				**element##_end =                                                 \
					element##_at + json_object_array_length(element##_array); \
	     element##_at < element##_end && ((element) = *element##_at); element##_at++)

/* The first row whose @key, as text, is @value; or NULL. */
struct json_object *find_row(struct json_object *report, const char *key, const char *value);
/* These fail the test if there is none. */
struct json_object *row_named(struct json_object *report, const char *name);
struct json_object *row_of_tid(struct json_object *report, long tid);

/* A cgroup made for this test. */
struct test_cgroup {
	const char *dir;  /* /sys/fs/cgroup/cpu/waitscope-1234-web */
	const char *path; /* /waitscope-1234-web */
	bool v1;
};

/* In the hierarchy that has @controller; "" is v2. A @name with a slash is below an earlier one. */
struct test_cgroup cgroup_of(const char *controller, const char *name);
#define cpu_cgroup(name) cgroup_of("cpu", name)
void cgroup_set_quota(struct test_cgroup cgroup, unsigned int limit_us, unsigned int period_us);

/* A shell command that runs @command inside @cgroup. */
const char *inside(struct test_cgroup cgroup, const char *command);

/* In a guest only: writes a setting of /proc or /sys, and puts it back. */
void guest_setting(const char *path, const char *value);
