// SPDX-License-Identifier: BSD-2-Clause
/* Where a recording goes. */
#include "record/destination.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

static int cannot_write(struct destination *destination)
{
	destination->reader_left |= errno == EPIPE;
	return destination->reader_left ? -1 : fail("cannot write to %s: %m", destination->name);
}

int destination_open(struct destination *destination, const char *path)
{
	struct stat file;

	*destination = (struct destination){ path, .fd = -1 };
	if (!strcmp(path, "-")) {
		destination->name = "standard output";
		destination->fd = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
	} else if (!*path || (!stat(path, &file) && !S_ISREG(file.st_mode))) {
		destination->fd = open(path, O_WRONLY | O_CLOEXEC | O_NOCTTY);
	} else {
		destination->path = realpath(path, NULL) ?: xstrdup(path);
		destination->draft = xasprintf("%s.XXXXXX", destination->path);
		/* This makes it private, whatever the umask and the file that it replaces. */
		destination->fd = mkostemp(destination->draft, O_CLOEXEC);
	}
	if (destination->fd < 0)
		return cannot_write(destination);
	if (isatty(destination->fd))
		return fail("%s is a terminal, and a recording is binary: pipe it, or name a file",
			    destination->name);
	return 0;
}

int destination_write(struct destination *destination, struct bytes bytes)
{
	for (size_t done = 0; done < bytes.size;) {
		ssize_t written = write(destination->fd, bytes.data + done, bytes.size - done);

		if (written < 0)
			return cannot_write(destination);
		done += written;
		destination->size += written;
	}
	return 0;
}

int destination_take(struct destination *destination, struct bytes bytes)
{
	int result = destination_write(destination, bytes);

	free(bytes.data);
	return result;
}

int destination_commit(struct destination *destination)
{
	AUTO_FREE char *draft = destination->draft;
	AUTO_FREE char *old = NULL;
	struct stat file;

	if (!draft)
		return 0;
	destination->draft = NULL;
	old = xasprintf("%s.old", destination->path);
	if (!stat(destination->path, &file) && file.st_size && rename(destination->path, old))
		return fail("cannot rename %s to %s: %m; the new recording is %s",
			    destination->path, old, draft);
	if (rename(draft, destination->path))
		return fail("cannot rename the recording to %s: %m; it is %s", destination->path,
			    draft);
	return 0;
}

int destination_close(struct destination *destination)
{
	int result = 0;

	if (destination->fd >= 0 && close(destination->fd))
		result = cannot_write(destination);
	if (destination->fd >= 0 && destination->draft)
		unlink(destination->draft);
	free(destination->draft);
	free(destination->path);
	destination->draft = destination->path = NULL;
	destination->fd = -1;
	return result;
}
