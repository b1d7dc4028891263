// SPDX-License-Identifier: BSD-2-Clause
/* The changes made to tracefs. Each is a line, "FILE=OLD VALUE", or just an instance's path. */
#include "profile/journal.h"

#include <errno.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <sys/file.h>
#include <sys/pidfd.h>
#include <sys/wait.h>
#include <tracefs.h>
#include <unistd.h>

#include "host/tracing.h"
#include "util/alloc.h"
#include "util/file.h"

#define JOURNAL_PATH "/run/waitscope-profile"

int journal_open(struct journal *journal)
{
	int fd = open(JOURNAL_PATH, O_RDWR | O_CREAT | O_APPEND | O_CLOEXEC | O_NOFOLLOW, 0600);

	if (fd < 0)
		return fail("cannot keep a list of changes to tracefs in " JOURNAL_PATH ": %m");
	if (flock(fd, LOCK_EX | LOCK_NB)) {
		close(fd);
		return fail(
			"another \"waitscope profile\" is using ftrace, which serves one at a time: wait for it to end");
	}
	journal->fd = fd;
	return 0;
}

bool journal_lists(const struct journal *journal, const char *file)
{
	AUTO_FREE char *text = read_text(JOURNAL_PATH);
	size_t length = strlen(file);

	for (char *rest = text, *line; (line = strsep(&rest, "\n"));) {
		if (!strncmp(line, file, length) && (!line[length] || line[length] == '='))
			return true;
	}
	return false;
}

int journal_note(struct journal *journal, const char *file, const char *value)
{
	if (dprintf(journal->fd, "%s%s%s\n", file, value ? "=" : "", value ?: "") < 0)
		return fail("cannot write to " JOURNAL_PATH ": %m");
	return 0;
}

static int undo_line(char *line)
{
	char *file = strsep(&line, "=");
	AUTO_FREE char *path = xasprintf("%s/%s", tracing_dir(), file);

	if (access(path, F_OK))
		return 0;
	if (!line)
		return rmdir(path) ? fail("cannot remove %s from tracefs: %m", file) : 0;
	if (*line ? tracefs_instance_file_write(NULL, file, line) < 0
		  : tracefs_instance_file_clear(NULL, file) < 0)
		return fail("cannot put \"%s\" back in %s of tracefs: %m", line, file);
	return 0;
}

int journal_undo(struct journal *journal)
{
	AUTO_FREE char *text = read_text(JOURNAL_PATH);
	int result = 0;

	while (text && *text) {
		char *newline = strrchr(text, '\n');

		result |= undo_line(newline ? newline + 1 : text);
		*(newline ?: text) = '\0';
	}
	return result ?: ftruncate(journal->fd, 0);
}

/* A pidfd is ready only once our files are closed, and an open buffer would pin the tracer. */
int journal_start_guardian(struct journal *journal)
{
	struct pollfd ends[] = { { pidfd_open(getpid(), 0), POLLIN },
				 { eventfd(0, EFD_CLOEXEC), POLLIN } };
	pid_t pid = ends[0].fd < 0 || ends[1].fd < 0 ? -1 : fork();

	if (pid < 0)
		return fail("cannot start the process that restores ftrace: %m");
	if (!pid) {
		setsid();
		while (poll(ends, ARRAY_SIZE(ends), -1) < 0 && errno == EINTR)
			;
		_exit(journal_undo(journal) ? EXIT_FAILURE : EXIT_SUCCESS);
	}
	close(ends[0].fd);
	journal->guardian = pid;
	journal->order_fd = ends[1].fd;
	return 0;
}

void journal_begin_undo(struct journal *journal)
{
	if (journal->guardian)
		eventfd_write(journal->order_fd, 1);
}

int journal_close(struct journal *journal)
{
	int status = 0, result = 0;

	if (journal->guardian) {
		journal_begin_undo(journal);
		waitpid(journal->guardian, &status, 0);
		result = WIFSIGNALED(status) ? journal_undo(journal) : -!!status;
		close(journal->order_fd);
	}
	if (journal->fd)
		close(journal->fd);
	*journal = (struct journal){ 0 };
	return result;
}
