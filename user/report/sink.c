// SPDX-License-Identifier: BSD-2-Clause
/* The file behind an output. */
#include "report/sink.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

static int cannot_write(struct sink *sink)
{
	sink->reader_left |= errno == EPIPE;
	if (sink->reader_left || sink->failed)
		return -1;
	sink->failed = true;
	if (errno != ETIME)
		return fail("cannot write to %s: %m", sink->path ?: "standard output");
	/* Standard error may be the same pipe. */
	if (poll(&(struct pollfd){ STDERR_FILENO, POLLOUT }, 1, 0) > 0)
		say("the output is cut short: after the signal, its reader took nothing for %d s",
		    SPOOL_PATIENCE_S);
	return -1;
}

int sink_open(struct sink *sink, struct output *output, const char *path)
{
	const char *no_colour = getenv("NO_COLOR");
	int fd;

	*sink = (struct sink){ output, path && strcmp(path, "-") != 0 ? path : NULL };
	output->file = stdout;
	if (sink->path) {
		fd = open(sink->path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
		sink->created = fd >= 0;
		if (fd < 0 && errno == EEXIST)
			fd = open(sink->path, O_WRONLY | O_CREAT | O_CLOEXEC, 0666);
		output->file = fd < 0 ? NULL : fdopen(fd, "w");
		if (!output->file)
			return cannot_write(sink);
	}
	sink->direct = output->file;
	output->fd = fileno(output->file);
	output->colour = isatty(output->fd) && !(no_colour && *no_colour) &&
			 strcmp(getenv("TERM") ?: "dumb", "dumb") != 0;
	return 0;
}

void sink_spool(struct sink *sink, struct event_base *events, int signal_fd)
{
	struct stat file;

	if (!fstat(sink->output->fd, &file) && (S_ISFIFO(file.st_mode) || S_ISSOCK(file.st_mode)))
		sink->spool = spool_open(&sink->output->file, events, signal_fd);
}

int sink_claim(struct sink *sink)
{
	int fd = sink->output->fd;
	struct stat file;

	if (sink->claimed)
		return 0;
	sink->claimed = true;
	if (sink->path && !fstat(fd, &file) && S_ISREG(file.st_mode) && ftruncate(fd, 0))
		return cannot_write(sink);
	return 0;
}

int sink_flush(struct sink *sink)
{
	FILE *file = sink->output->file;

	return fflush(file) || ferror(file) ? cannot_write(sink) : 0;
}

int sink_close(struct sink *sink)
{
	if (!sink->output || !sink->output->file)
		return sink->failed ? -1 : 0;
	sink_flush(sink);
	if (sink->spool && fclose(sink->output->file))
		cannot_write(sink);
	if (sink->path && fclose(sink->direct))
		cannot_write(sink);
	sink->spool = NULL;
	sink->output->file = NULL;
	if (sink->path && sink->created && !sink->claimed)
		unlink(sink->path);
	return sink->failed ? -1 : 0;
}

int sink_report(struct sink *sink, const struct report *report,
		void (*print_text)(const struct output *output, const struct report *report))
{
	struct output *output = sink->output;

	if (sink_claim(sink))
		return -1;
	if (output->format == FORMAT_JSON) {
		print_json(output, report);
	} else if (output->format == FORMAT_CSV) {
		print_notes(output, report, stderr);
		print_csv(output, report);
	} else {
		print_title(output, report);
		(print_text ?: print_table)(output, report);
		print_notes(output, report, output->file);
	}
	output->reports++;
	return sink_flush(sink);
}
