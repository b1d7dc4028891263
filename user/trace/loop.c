// SPDX-License-Identifier: BSD-2-Clause
/* The event loop of a live run. */
#include "trace/loop.h"

#include <event2/event.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>
#include <utlist.h>

#include "util/signals.h"

#define EXIT_POLL_NS (50 * NSEC_PER_MSEC)

struct watch {
	struct run *run;
	struct event *event;
	int (*ready)(void *context);
	void *context;
	struct watch *next;
};

void run_end(struct run *run)
{
	run->ended = true;
	if (run->events)
		event_base_loopbreak(run->events);
}

static void dispatch(evutil_socket_t fd, short what, void *argument)
{
	struct watch *watch = argument;

	if (watch->ready(watch->context) >= 0)
		return;
	watch->run->failed |= !watch->run->sink.reader_left;
	run_end(watch->run);
}

static void add_watch(struct run *run, int fd, u64 period_ns, int (*ready)(void *), void *context)
{
	struct timeval period = { period_ns / NSEC_PER_SEC,
				  period_ns % NSEC_PER_SEC / NSEC_PER_USEC };
	struct watch *watch = xcalloc(1, sizeof(*watch));

	*watch = (struct watch){ run, .ready = ready, .context = context };
	watch->event =
		event_new(run->events, fd, EV_PERSIST | (fd < 0 ? 0 : EV_READ), dispatch, watch);
	if (!watch->event || event_add(watch->event, fd < 0 ? &period : NULL))
		out_of_memory();
	LL_PREPEND(run->watches, watch);
}

void run_watch(struct run *run, int fd, int (*ready)(void *context), void *context)
{
	add_watch(run, fd, 0, ready, context);
}

void run_every(struct run *run, u64 period_ns, int (*ready)(void *context), void *context)
{
	add_watch(run, -1, period_ns, ready, context);
}

int loop_take_signals(void *context)
{
	struct run *run = context;
	struct caught_signal caught;

	while (signals_next(run->signal_fd, &caught)) {
		if (caught.number == SIGCHLD) {
			if (run->workload.pid && workload_reap(&run->workload, false))
				run_end(run);
		} else if (!(run->tool->signal && run->tool->signal(run, caught.number)) &&
			   caught.ends) {
			run->ending = caught;
			if (caught.from_keyboard && isatty(STDERR_FILENO))
				fputc('\n', stderr);
			run_end(run);
		}
	}
	return 0;
}

static int on_duration(void *run)
{
	run_end(run);
	return 0;
}

static int on_interval(void *context)
{
	struct run *run = context;
	const struct options *options = run->options;
	u64 began = monotonic_ns();
	int result;

	/* The interval that the duration ends is the last report, not the one before a sliver. */
	if (options->duration_ns &&
	    began + NSEC_PER_MSEC / 2 >= run->began_ns + options->duration_ns)
		return 0;
	if (began < run->rest_until_ns || spool_is_behind(run->sink.spool))
		return 0;
	result = run_report(run, false);
	/* If reports take longer than half an interval, intervals stretch: we never hog a CPU. */
	run->rest_until_ns = 2 * monotonic_ns() - began;
	return result;
}

static int on_reader_left(void *context)
{
	struct run *run = context;

	run->sink.reader_left = true;
	return -1;
}

/* Polled, because before 6.9 a thread has no pidfd. */
static int check_targets(void *context)
{
	struct run *run = context;
	struct source *source = run->tool->source;

	for (size_t i = 0; i < run->targets.nr_ids; i++) {
		struct target_id *target = &run->targets.ids[i];

		if (target->exited || !target_id_has_exited(target))
			continue;
		target->exited = true;
		if (source->target_exited)
			source->target_exited(source, run, target->id);
	}
	if (targets_have_exited(&run->targets))
		run_end(run);
	return 0;
}

static void forget_watches_since(struct run *run, const struct watch *kept)
{
	for (struct watch *watch; (watch = run->watches) != kept; free(watch)) {
		run->watches = watch->next;
		event_free(watch->event);
	}
}

void loop_run(struct run *run)
{
	const struct watch *others = run->watches;
	int fd = run->options->output.fd;
	struct stat output;

	run->began_ns = monotonic_ns();
	run_watch(run, run->signal_fd, loop_take_signals, run);
	if (run->options->duration_ns)
		run_every(run, run->options->duration_ns, on_duration, run);
	if (run->options->interval_ns)
		run_every(run, run->options->interval_ns, on_interval, run);
	if (run->targets.nr_ids)
		run_every(run, EXIT_POLL_NS, check_targets, run);
	/* The writing end of a pipe wakes a poller only when its reader has gone. */
	if (!fstat(fd, &output) && S_ISFIFO(output.st_mode) &&
	    (fcntl(fd, F_GETFL) & O_ACCMODE) == O_WRONLY)
		run_watch(run, fd, on_reader_left, run);
	if (!run->ended)
		event_base_dispatch(run->events);
	forget_watches_since(run, others);
	check_targets(run);
}

int loop_open(struct run *run)
{
	struct event_config *config = event_config_new();

	if (!config)
		out_of_memory();
	event_config_set_flag(config,
			      EVENT_BASE_FLAG_PRECISE_TIMER | EVENT_BASE_FLAG_NO_CACHE_TIME);
	run->events = event_base_new_with_config(config);
	event_config_free(config);
	return run->events ? 0 : fail("cannot make an event loop: %m");
}

void loop_forget_watches(struct run *run)
{
	forget_watches_since(run, NULL);
}

void loop_close(struct run *run)
{
	if (run->events)
		event_base_free(run->events);
	if (run->signal_fd >= 0)
		close(run->signal_fd);
}
