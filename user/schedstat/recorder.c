// SPDX-License-Identifier: BSD-2-Clause
/* The source of `schedstat record`. */
#include "schedstat/recorder.h"

#include <fcntl.h>
#include <libgen.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/sysinfo.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "schedstat/snapshot.h"
#include "util/file.h"

#define COUNTERS_PATH "/proc/schedstat"
#define SWITCH_PATH "/proc/sys/kernel/sched_schedstats"

/*
 * Every recorder holds a shared lock on this, and the one that switches counting on writes a byte
 * to it. The last to leave switches it off, so none cuts another short, even after a SIGKILL.
 */
#define USERS_PATH "/run/waitscope-schedstat"

static bool is_counting(void)
{
	return read_number(1, SWITCH_PATH);
}

char *recorder_obstacle(void)
{
	if (access(COUNTERS_PATH, R_OK))
		return xstrdup("this kernel has no " COUNTERS_PATH
			       " to record: boot one built with CONFIG_SCHEDSTATS=y");
	if (!is_counting() && access(SWITCH_PATH, W_OK))
		return xstrdup(
			"recording needs the scheduler's counters on: use sudo, or sysctl kernel.sched_schedstats=1");
	return NULL;
}

static int switch_counting(bool on)
{
	AUTO_FCLOSE FILE *file = fopen(SWITCH_PATH, "we");

	if (!file || fprintf(file, "%d\n", on) < 0 || fflush(file))
		return fail("cannot set kernel.sched_schedstats to %d: %m", on);
	return 0;
}

/* Without root there is no lock to take, and nothing to switch. */
static int begin_counting(struct recorder *recorder)
{
	int fd = open(USERS_PATH, O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0600);

	recorder->users_fd = fd;
	if (fd >= 0)
		flock(fd, LOCK_SH);
	if (is_counting())
		return 0;
	recorder->switched_on = fd < 0 || write(fd, "1", 1) != 1;
	return switch_counting(true);
}

static void end_counting(struct recorder *recorder)
{
	int fd = recorder->users_fd;
	bool is_last = fd >= 0 && !flock(fd, LOCK_EX | LOCK_NB) && lseek(fd, 0, SEEK_END) > 0;

	if ((is_last || recorder->switched_on) && !switch_counting(false) && is_last &&
	    ftruncate(fd, 0))
		say("cannot empty " USERS_PATH ": %m");
	if (fd >= 0)
		close(fd);
	recorder->users_fd = -1;
	recorder->switched_on = false;
}

/* A CPU that goes offline loses this directory, and comes back with a new one. */
static u64 hotplug_stamp(void)
{
	u64 stamp = 0;

	for (int cpu = 0, count = get_nprocs_conf(); cpu < count; cpu++) {
		AUTO_FREE char *path = xasprintf("/sys/devices/system/cpu/cpu%d/topology", cpu);
		struct stat directory;

		stamp = stamp * 1000003 + (stat(path, &directory) ? 0 : directory.st_ino);
	}
	return stamp;
}

/* The regular file to replace, for the caller to free; NULL for a pipe or a device. */
static char *file_to_replace(const char *path)
{
	struct stat file;

	if (!strcmp(path, "-"))
		return NULL;
	if (stat(path, &file))
		return xstrdup(path);
	return S_ISREG(file.st_mode) ? realpath(path, NULL) : NULL;
}

/* Before the workload runs, not after. */
static int check_writable(const char *path)
{
	AUTO_FREE char *file = file_to_replace(path);
	struct stat other;

	if (!stat(path, &other) && S_ISDIR(other.st_mode))
		return fail("cannot record to %s: it is a directory", path);
	if (file && access(dirname(file), W_OK))
		return fail("cannot record to %s: %m; name another file", path);
	return 0;
}

static int start(struct source *source, struct run *run)
{
	struct recorder *recorder = container_of(source, struct recorder, source);
	AUTO_FREE char *problem = recorder_obstacle();

	if (problem)
		return fail("%s", problem);
	if (check_writable(recorder->path) || begin_counting(recorder))
		return -1;
	recorder->hotplug_stamp = hotplug_stamp();
	run_starts_at(run, monotonic_ns());
	recorder->before = read_text(COUNTERS_PATH);
	return recorder->before ? 0 : fail("cannot read " COUNTERS_PATH ": %m");
}

static int snapshot(struct source *source, struct run *run, bool last)
{
	struct recorder *recorder = container_of(source, struct recorder, source);
	char **words = run->options->command;
	AUTO_FREE char *after = NULL;
	AUTO_FREE char *quoted = words ? text_of_command(words) : NULL;
	AUTO_FREE char *command = words ? text_printable(quoted) : NULL;
	struct utsname system;

	run->report->end_ns = monotonic_ns();
	after = read_text(COUNTERS_PATH);
	if (!after)
		return fail("cannot read " COUNTERS_PATH ": %m");
	uname(&system);
	recorder->text = xasprintf(
		RECORDING_MAGIC " %d\nkernel %s\n%s%s%sduration_ns %llu\n%s%s\n%s\n\n%s\n\nend\n",
		RECORDING_FORMAT, system.release, words ? "command " : "", command ?: "",
		words ? "\n" : "", run->report->end_ns - run->report->start_ns,
		hotplug_stamp() != recorder->hotplug_stamp ? "hotplug\n" : "",
		is_counting() ? "" : "switched_off\n", recorder->before, after);
	/* Before printing, which a pager can hold up. */
	end_counting(recorder);
	return 0;
}

static void stop(struct source *source)
{
	struct recorder *recorder = container_of(source, struct recorder, source);

	end_counting(recorder);
	free(recorder->before);
	free(recorder->text);
}

void recorder_init(struct recorder *recorder, const char *path)
{
	*recorder = (struct recorder){ { start, snapshot, stop }, path, .users_fd = -1 };
}

static int write_to(const char *path, const char *text)
{
	struct output output = { 0 };
	struct sink sink;

	if (!sink_open(&sink, &output, path) && !sink_claim(&sink))
		fputs(text, output.file);
	return sink_close(&sink);
}

/* The earlier recordings move only once the new one is whole. */
int recorder_save(const struct recorder *recorder)
{
	AUTO_FREE char *file = file_to_replace(recorder->path);
	AUTO_FREE char *fresh = file ? xasprintf("%s.%d", file, getpid()) : NULL;
	AUTO_FREE char *old = file ? xasprintf("%s.old", file) : NULL;

	if (!file)
		return write_to(recorder->path, recorder->text);
	if (write_to(fresh, recorder->text)) {
		unlink(fresh);
		return -1;
	}
	if ((!access(file, F_OK) && rename(file, old)) || rename(fresh, file))
		return fail("cannot replace %s: %m; the recording is in %s", file, fresh);
	return 0;
}
