// SPDX-License-Identifier: BSD-2-Clause
/* The one runner. */
#include "trace/runner.h"

#include <event2/event.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>
#include <utlist.h>

#define EXIT_POLL_NS (50 * NSEC_PER_MSEC)
#define PATIENCE_MS 1000

struct watch {
	struct run *run;
	struct event *event;
	int (*ready)(void *context);
	void *context;
	struct watch *next;
};

static u64 clock_ns(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return now.tv_sec * NSEC_PER_SEC + now.tv_nsec;
}

u64 monotonic_ns(void)
{
	return clock_ns(CLOCK_MONOTONIC);
}

void run_starts_at(struct run *run, u64 start_ns)
{
	run->report->start_ns = start_ns;
	run->machine.realtime_offset_ns = clock_ns(CLOCK_REALTIME) - start_ns;
}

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

int run_report(struct run *run, bool last)
{
	const struct tool *tool = run->tool;
	struct report *report;
	int result;

	if (tool->source->snapshot(tool->source, run, last))
		return -1;
	report = run->report;
	run->report = report_after(report);
	machine_expire_cgroups(&run->machine, report->start_ns);
	report_finish(report, run->options->sort);
	if (tool->conclude)
		tool->conclude(run, report);
	result = tool->present ? tool->present(run, &report, last)
			       : sink_report(&run->sink, report, tool->print_text);
	report_free(report);
	return result;
}

/* Every signal that would kill us arrives through a descriptor, so that we always clean up. */
static int take_signals(struct run *run, sigset_t *old_mask)
{
	static const int left_alone[] = { SIGABRT, SIGBUS,  SIGFPE,  SIGILL,  SIGSEGV, SIGSYS,
					  SIGTRAP, SIGTSTP, SIGTTIN, SIGTTOU, SIGCONT, SIGURG };
	struct sigaction hangup;
	sigset_t taken;

	sigfillset(&taken);
	for (size_t i = 0; i < ARRAY_SIZE(left_alone); i++)
		sigdelset(&taken, left_alone[i]);
	/* Under nohup. */
	if (!sigaction(SIGHUP, NULL, &hangup) && hangup.sa_handler == SIG_IGN)
		sigdelset(&taken, SIGHUP);
	signal(SIGCHLD, SIG_DFL);
	sigprocmask(SIG_BLOCK, &taken, old_mask);
	/* These two stay blocked and unread: the write that raises one fails, and is reported. */
	sigdelset(&taken, SIGPIPE);
	sigdelset(&taken, SIGXFSZ);
	run->signal_fd = signalfd(-1, &taken, SFD_NONBLOCK | SFD_CLOEXEC);
	return run->signal_fd < 0 ? fail("cannot watch for signals: %m") : 0;
}

static int on_signal(void *context)
{
	struct run *run = context;
	struct signalfd_siginfo info;

	while (read(run->signal_fd, &info, sizeof(info)) == sizeof(info)) {
		int number = info.ssi_signo;

		if (number == SIGCHLD) {
			if (run->workload.pid && workload_reap(&run->workload, false))
				run_end(run);
		} else if (!(run->tool->signal && run->tool->signal(run, number)) &&
			   number != SIGWINCH) {
			bool from_keyboard = info.ssi_code == SI_KERNEL &&
					     (number == SIGINT || number == SIGQUIT);

			/* The terminal has sent it to the workload already. */
			run->end_signal = from_keyboard ? 0 : number == SIGINT ? SIGINT : SIGTERM;
			if (from_keyboard)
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
	if (began < run->rest_until_ns)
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

static void watch_for_the_end(struct run *run)
{
	int fd = fileno(run->options->output.file);
	struct stat output;

	run->began_ns = monotonic_ns();
	run_watch(run, run->signal_fd, on_signal, run);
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
}

static void announce(const struct run *run)
{
	AUTO_FREE char *subject = text_printable(run->targets.subject);
	const struct options *options = run->options;

	if (options->duration_ns)
		say("tracing %s for %s; Ctrl-C ends it sooner", subject,
		    duration(options->duration_ns).text);
	else if (options->command)
		say("tracing %s until %s exits; Ctrl-C ends it sooner", subject,
		    run->targets.workload ? "it" : "the command");
	else
		say("tracing %s; Ctrl-C ends it", subject);
}

static int open_events(struct run *run)
{
	struct event_config *config = event_config_new();
	struct rlimit files;

	/* After the fork, so that the workload keeps its own limit. */
	if (!getrlimit(RLIMIT_NOFILE, &files))
		setrlimit(RLIMIT_NOFILE, &(struct rlimit){ files.rlim_max, files.rlim_max });
	if (!config)
		out_of_memory();
	event_config_set_flag(config,
			      EVENT_BASE_FLAG_PRECISE_TIMER | EVENT_BASE_FLAG_NO_CACHE_TIME);
	run->events = event_base_new_with_config(config);
	event_config_free(config);
	return run->events ? 0 : fail("cannot make an event loop: %m");
}

static int prepare_live(struct run *run)
{
	const struct options *options = run->options;
	bool data_on_stdout = run->tool->data_on_stdout ||
			      (options->output.format != FORMAT_TEXT && !run->sink.path);
	sigset_t old_mask;

	machine_open(&run->machine);
	if (take_signals(run, &old_mask) || targets_resolve(&run->targets, options))
		return -1;
	if (options->command && workload_fork(&run->workload, options, data_on_stdout, &old_mask))
		return -1;
	if (run->targets.workload)
		run->targets.config.workload_pid = run->workload.pid;
	return open_events(run);
}

static int start(struct run *run)
{
	const struct tool *tool = run->tool;
	struct options *options = run->options;

	if (sink_open(&run->sink, &options->output, options->output_path))
		return -1;
	if (tool->source->read)
		targets_describe(&run->targets, options);
	else if (prepare_live(run))
		return -1;
	run->report = report_new(tool->schema, options->grouping, &run->machine);
	run->report->cpus = options->has_cpus ? &options->cpus : NULL;
	run->report->subject = run->targets.subject;
	run->report->context = tool->context;
	if (tool->source->start(tool->source, run))
		return -1;
	return tool->started ? tool->started(run) : 0;
}

static void trace(struct run *run)
{
	/* A signal during start-up ends the run before the workload has begun. */
	on_signal(run);
	if (run->ended && run->options->command) {
		say("interrupted before \"%s\" was started", run->options->command[0]);
		run->failed = true;
		return;
	}
	if (!run->tool->quiet)
		announce(run);
	if (run->options->command && workload_release(&run->workload))
		return;
	watch_for_the_end(run);
	if (!run->ended)
		event_base_dispatch(run->events);
	if (!run->failed && !run->sink.reader_left && run_report(run, true))
		run->failed = !run->sink.reader_left;
}

/* A workload may need time to save its work, so only the user decides to kill it. */
static void end_workload(struct run *run)
{
	struct pollfd signals = { run->signal_fd, POLLIN };
	struct workload *workload = &run->workload;
	int timeout = PATIENCE_MS;

	workload_cancel(workload);
	if (!workload_reap(workload, false) && run->end_signal)
		kill(workload->pid, run->end_signal);
	while (!workload_reap(workload, false)) {
		struct signalfd_siginfo info;

		if (!poll(&signals, 1, timeout)) {
			say("waiting for \"%s\" (pid %d) to exit; Ctrl-C kills it", workload->name,
			    workload->pid);
			timeout = -1;
		} else if (read(run->signal_fd, &info, sizeof(info)) > 0 && timeout < 0 &&
			   (info.ssi_signo == SIGINT || info.ssi_signo == SIGTERM)) {
			kill(workload->pid, SIGKILL);
		}
	}
}

static void tear_down(struct run *run)
{
	struct watch *watch, *next;

	if (run->tool->finish)
		run->tool->finish(run);
	LL_FOREACH_SAFE(run->watches, watch, next) {
		event_free(watch->event);
		free(watch);
	}
	run->tool->source->stop(run->tool->source);
	run->failed |= sink_close(&run->sink) != 0;
	end_workload(run);
	if (run->events)
		event_base_free(run->events);
	if (run->signal_fd >= 0)
		close(run->signal_fd);
	report_free(run->report);
	targets_free(&run->targets);
	machine_close(&run->machine);
}

static int run_once(const struct tool *tool, struct options *options)
{
	struct run run = { tool, options, .signal_fd = -1, .end_signal = SIGTERM };
	struct source *source = tool->source;

	if (start(&run))
		run.failed = true;
	else if (!source->read)
		trace(&run);
	else if (source->read(source, &run) || run_report(&run, true))
		run.failed = !run.sink.reader_left;
	tear_down(&run);
	if (options->command)
		return run.failed ? EXIT_OUR_FAILURE : run.workload.status;
	return run.failed ? EXIT_FAILURE : EXIT_SUCCESS;
}

int run_tool(const struct tool *tool, struct options *options)
{
	int status, niceness = getpriority(PRIO_PROCESS, 0);
	struct rlimit files;
	sigset_t mask;

	getrlimit(RLIMIT_NOFILE, &files);
	sigprocmask(SIG_BLOCK, NULL, &mask);
	status = run_once(tool, options);
	while (tool->again && tool->again(tool->context, status)) {
		/* Each workload inherits what we were given, not what the last run made of it. */
		setpriority(PRIO_PROCESS, 0, niceness);
		setrlimit(RLIMIT_NOFILE, &files);
		sigprocmask(SIG_SETMASK, &mask, NULL);
		status = run_once(tool, options);
	}
	options_free(options);
	return status;
}
