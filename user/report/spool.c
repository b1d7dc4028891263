// SPDX-License-Identifier: BSD-2-Clause
/* A stream that does not block the event loop. */
#include "report/spool.h"

#include <errno.h>
#include <event2/buffer.h>
#include <event2/event.h>
#include <limits.h>
#include <poll.h>

#include "util/alloc.h"
#include "util/signals.h"

/* Beyond this a write waits after all, and a source counts what it loses meanwhile. */
#define MAX_BACKLOG (4 << 20)

struct spool {
	int fd;
	int signal_fd;
	struct evbuffer *backlog;
	struct event *writable;
	int error;
	bool last_words;
	bool hurried;
};

/*
 * O_NONBLOCK would change the descriptor for all who share it, the workload among them. A pipe that
 * polls as writable takes PIPE_BUF bytes at once without it.
 */
static void push(evutil_socket_t fd, short what, void *context)
{
	struct spool *spool = context;

	while (spool_is_behind(spool) && poll(&(struct pollfd){ fd, POLLOUT }, 1, 0) > 0) {
		if (evbuffer_write_atmost(spool->backlog, fd, PIPE_BUF) < 0 && errno != EAGAIN)
			spool->error = errno;
	}
	if (spool_is_behind(spool))
		event_add(spool->writable, NULL);
}

static int drain_to(struct spool *spool, size_t size)
{
	struct pollfd fds[] = { { spool->fd, POLLOUT }, { spool->signal_fd, POLLIN } };
	struct caught_signal caught;

	for (;;) {
		push(spool->fd, EV_WRITE, spool);
		if (spool->error || evbuffer_get_length(spool->backlog) <= size)
			break;
		if (!poll(fds, 2, spool->hurried ? SPOOL_PATIENCE_S * 1000 : -1))
			spool->error = ETIME;
		if (fds[1].revents && !spool->last_words)
			break;
		while (fds[1].revents && signals_next(spool->signal_fd, &caught))
			spool->hurried |= caught.ends;
	}
	if (!spool->error)
		return 0;
	errno = spool->error;
	return -1;
}

static ssize_t spool_write(void *context, const char *data, size_t size)
{
	struct spool *spool = context;

	if (!spool->error && evbuffer_add(spool->backlog, data, size))
		out_of_memory();
	return drain_to(spool, MAX_BACKLOG) ? 0 : (ssize_t)size;
}

static int spool_close(void *context)
{
	struct spool *spool = context;
	int error;

	spool->last_words = true;
	error = drain_to(spool, 0) ? errno : 0;
	event_free(spool->writable);
	evbuffer_free(spool->backlog);
	free(spool);
	errno = error;
	return error ? EOF : 0;
}

struct spool *spool_open(FILE **file, struct event_base *events, int signal_fd)
{
	struct spool *spool = xcalloc(1, sizeof(*spool));

	*spool = (struct spool){ fileno(*file), signal_fd, evbuffer_new() };
	spool->writable = event_new(events, spool->fd, EV_WRITE, push, spool);
	*file = fopencookie(spool, "w",
			    (cookie_io_functions_t){ .write = spool_write, .close = spool_close });
	if (!spool->backlog || !spool->writable || !*file)
		out_of_memory();
	return spool;
}

bool spool_is_behind(const struct spool *spool)
{
	return spool && !spool->error && evbuffer_get_length(spool->backlog);
}

void spool_last_words(struct spool *spool, bool hurried)
{
	if (!spool)
		return;
	spool->last_words = true;
	spool->hurried |= hurried;
}
