// SPDX-License-Identifier: BSD-2-Clause
/* Shell commands for live tests, and the kernel's log after each test. */
#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "live.h"
#include "util/file.h"

#define POLL_MS 5
#define TIMEOUT_MS 180000

static int kernel_log = -1;

void sleep_ms(unsigned int ms)
{
	usleep(ms * 1000);
}

const char *file_text(const char *path)
{
	char *content = read_text("%s", path);

	if (!content)
		FAIL("cannot read %s: %m", path);
	at_test_end(free, content);
	return content;
}

static void job_end(void *argument)
{
	struct job *job = argument;

	kill(-job->pid, SIGKILL);
	if (!job->out)
		waitpid(job->pid, NULL, 0);
	free(job);
}

static _Noreturn void become_job(const struct job *job)
{
	setpgid(0, 0);
	signal(SIGINT, SIG_DFL);
	signal(SIGQUIT, SIG_DFL);
	signal(SIGPIPE, SIG_DFL);
	if (freopen("/dev/null", "r", stdin) && freopen(job->out_path, "a", stdout) &&
	    freopen(job->err_path, "a", stderr))
		execlp("sh", "sh", "-c", job->command, NULL);
	_exit(127);
}

/* Whether the line is one command: no list or pipeline outside quotes, and no assignment first. */
static bool is_simple(const char *line)
{
	char quote = 0;

	for (const char *c = line; *c; c++) {
		if (quote ? *c == quote : *c == '\'' || *c == '"')
			quote = quote ? 0 : *c;
		else if (!quote && strchr(";|&(\n", *c) && !(*c == '&' && c > line && c[-1] == '>'))
			return false;
	}
	return !memchr(line, '=', strcspn(line, " ")) && strncmp(line, "exec ", 5) != 0 &&
	       *line != '!';
}

struct job *job_start(const char *format, ...)
{
	static unsigned int serial;
	struct job *job = xcalloc(1, sizeof(*job));
	AUTO_FREE char *line = NULL;
	va_list arguments;

	va_start(arguments, format);
	line = xvasprintf(format, arguments);
	va_end(arguments);
	job->command = text("%s%s", is_simple(line) ? "exec " : "", line);
	job->out_path = text(".job%u.out", ++serial);
	job->err_path = text(".job%u.err", serial);
	write_file(job->out_path, "");
	write_file(job->err_path, "");
	fflush(NULL);
	job->pid = fork();
	if (!job->pid)
		become_job(job);
	if (job->pid < 0)
		abort();
	setpgid(job->pid, job->pid);
	at_test_end(job_end, job);
	return job;
}

static bool job_has_ended(struct job *job)
{
	int status;

	if (!job->out && waitpid(job->pid, &status, WNOHANG) == job->pid) {
		job->status = WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
		job->out = file_text(job->out_path);
		job->err = file_text(job->err_path);
	}
	return job->out;
}

static _Noreturn void job_failed(const struct job *job, const char *how)
{
	FAIL("`%s` %s\nstdout: %.3000s\nstderr: %.3000s", job->command, how,
	     file_text(job->out_path), file_text(job->err_path));
}

struct job *job_wait(struct job *job)
{
	struct timespec limit = { TIMEOUT_MS / 1000 };
	sigset_t child, old;

	/* Asleep, not polling, so as to stay out of the schedule that the test looks at. */
	sigemptyset(&child);
	sigaddset(&child, SIGCHLD);
	sigprocmask(SIG_BLOCK, &child, &old);
	while (!job_has_ended(job) && sigtimedwait(&child, NULL, &limit) > 0)
		;
	sigprocmask(SIG_SETMASK, &old, NULL);
	if (!job_has_ended(job))
		job_failed(job, "did not end");
	return job;
}

struct job *job_stop(struct job *job, int signal)
{
	if (!job_has_ended(job))
		kill(job->pid, signal);
	return job_wait(job);
}

struct job *job_await(struct job *job, const char *needle)
{
	for (int waited = 0; waited < TIMEOUT_MS; waited += POLL_MS) {
		bool ended = job_has_ended(job);
		AUTO_FREE char *out = read_text("%s", job->out_path);
		AUTO_FREE char *err = read_text("%s", job->err_path);

		if ((out && strstr(out, needle)) || (err && strstr(err, needle)))
			return job;
		if (ended)
			break;
		sleep_ms(POLL_MS);
	}
	job_failed(job, text("never said \"%s\"", needle));
}

struct job *expect_status(struct job *job, int status)
{
	if (job->status != status)
		job_failed(job, text("ended with %d, not %d", job->status, status));
	return job;
}

void test_begins(void)
{
	if (place == HOST || kernel_log >= 0)
		return;
	kernel_log = open("/dev/kmsg", O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	lseek(kernel_log, 0, SEEK_END);
}

/* A guest's log is ours alone, so any kernel bug in it is a failure. */
int test_ended(void)
{
	static const char *const alarms[] = { "WARNING:", "BUG:", "Oops", "general protection" };
	char line[8192];
	ssize_t size;
	int result = 0;

	while (kernel_log >= 0 && (size = read(kernel_log, line, sizeof(line) - 1)) > 0) {
		line[size] = '\0';
		for (size_t i = 0; i < ARRAY_SIZE(alarms); i++)
			result |= strstr(line, alarms[i]) != NULL;
		if (result)
			fprintf(stderr, "kernel: %s", line);
	}
	return -result;
}

u64 job_heap_kb(const struct job *job)
{
	const char *status = file_text(text("/proc/%d/status", job->pid));

	return strtoull(strstr(status, "RssAnon:") + strlen("RssAnon:"), NULL, 10);
}
