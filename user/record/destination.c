// SPDX-License-Identifier: BSD-2-Clause
/* Where a recording goes. */
#include "record/destination.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

static int cannot_write(const struct destination *destination)
{
	return fail("cannot write to %s: %m", destination->name);
}

bool destination_is_stdout(const char *path)
{
	struct stat file, out;

	return !strcmp(path, "-") ||
	       (!stat(path, &file) && !fstat(STDOUT_FILENO, &out) && file.st_dev == out.st_dev &&
		file.st_ino == out.st_ino && !S_ISCHR(file.st_mode));
}

bool destination_is_file(const char *path)
{
	struct stat file;

	return *path && !destination_is_stdout(path) &&
	       (stat(path, &file) || S_ISREG(file.st_mode));
}

int destination_open(struct destination *destination, const char *path)
{
	*destination = (struct destination){ path, .path = realpath(path, NULL) ?: xstrdup(path) };
	destination->draft = xasprintf("%s.XXXXXX", destination->path);
	/* This makes it private, whatever the umask and the file that it replaces. */
	destination->fd = mkostemp(destination->draft, O_CLOEXEC);
	return destination->fd < 0 ? cannot_write(destination) : 0;
}

int destination_write(struct destination *destination, struct bytes bytes)
{
	destination->size += bytes.size;
	if (destination->sink) {
		fwrite(bytes.data, 1, bytes.size, destination->sink->output->file);
		return sink_flush(destination->sink);
	}
	for (size_t done = 0; done < bytes.size;) {
		ssize_t written = write(destination->fd, bytes.data + done, bytes.size - done);

		if (written < 0)
			return cannot_write(destination);
		done += written;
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
