// SPDX-License-Identifier: BSD-2-Clause
/* The steps of a run, from the start of its source to its teardown. */
#include "trace/runner.h"

#include <sys/resource.h>
#include <time.h>

#include "trace/loop.h"
#include "util/signals.h"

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

static void announce(const struct run *run)
{
	AUTO_FREE char *subject = text_printable(run->targets.subject);
	const struct options *options = run->options;

	if (options->duration_ns)
		say("tracing %s for %s; Ctrl-C ends it sooner", subject,
		    duration(options->duration_ns).text);
	else if (options->command)
		say("tracing %s until %s exits; Ctrl-C ends it sooner", subject,
		    run->targets.config.workload ? "it" : "the command");
	else
		say("tracing %s; Ctrl-C ends it", subject);
}

static int fork_workload(struct run *run)
{
	const struct options *options = run->options;
	bool data_on_stdout = run->tool->data_on_stdout ||
			      (options->output.format != FORMAT_TEXT && !run->sink.path);

	return options->command ? workload_fork(&run->workload, options, data_on_stdout) : 0;
}

static int prepare_live(struct run *run)
{
	struct rlimit files;

	machine_open(&run->machine);
	run->signal_fd = signals_take();
	if (run->signal_fd < 0 || targets_resolve(&run->targets, run->options) ||
	    fork_workload(run))
		return -1;
	/* After the first fork, which notes the limit for the workloads. */
	if (!getrlimit(RLIMIT_NOFILE, &files))
		setrlimit(RLIMIT_NOFILE, &(struct rlimit){ files.rlim_max, files.rlim_max });
	if (loop_open(run))
		return -1;
	sink_spool(&run->sink, run->events, run->signal_fd);
	return 0;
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

static void trace_once(struct run *run)
{
	if (run->options->command && workload_release(&run->workload))
		return;
	loop_run(run);
	/* After Ctrl-C, the reader may well be a pager with someone in front of it. */
	spool_last_words(run->sink.spool, run->ending.number && !run->ending.from_keyboard);
	if (!run->failed && !run->sink.reader_left && run_report(run, true))
		run->failed = !run->sink.reader_left;
}

/* Returns whether the next trace of a series has begun. */
static bool restart(struct run *run)
{
	const struct tool *tool = run->tool;
	struct targets found;

	workload_stop(&run->workload, run->ending);
	workload_await(&run->workload, run->signal_fd, &run->ending);
	loop_take_signals(run);
	if (run->ending.number)
		return false;
	run->ended = false;
	/* A cgroup or container that has gone would give rows of zeroes. */
	run->failed = targets_resolve(&found, run->options) || fork_workload(run) ||
		      tool->source->restart(tool->source) || (tool->started && tool->started(run));
	targets_free(&found);
	return !run->failed;
}

static void trace(struct run *run)
{
	/* A signal during start-up ends the run before the workload has begun. */
	loop_take_signals(run);
	if (run->ended && run->options->command) {
		say("interrupted before \"%s\" was started", run->options->command[0]);
		run->failed = true;
		return;
	}
	if (!run->tool->quiet)
		announce(run);
	do
		trace_once(run);
	while (!run->failed && run->tool->repeats && run->tool->repeats(run) && restart(run));
}

static void tear_down(struct run *run)
{
	if (run->tool->finish)
		run->tool->finish(run);
	loop_forget_watches(run);
	run->tool->source->stop(run->tool->source);
	workload_stop(&run->workload, run->ending);
	run->failed |= sink_close(&run->sink) != 0;
	workload_await(&run->workload, run->signal_fd, &run->ending);
	loop_close(run);
	report_free(run->report);
	targets_free(&run->targets);
	machine_close(&run->machine);
}

static int run_once(const struct tool *tool, struct options *options)
{
	struct run run = { tool, options, .signal_fd = -1 };
	struct source *source = tool->source;

	if (start(&run) || (source->read && (source->read(source, &run) || run_report(&run, true))))
		run.failed = !run.sink.reader_left || options->command;
	else if (!source->read)
		trace(&run);
	if (run.failed && run.sink.reader_left && options->command)
		say("the output's reader left before \"%s\" was started", options->command[0]);
	tear_down(&run);
	if (options->command)
		return run.failed ? EXIT_OUR_FAILURE : run.workload.status;
	return run.failed ? EXIT_FAILURE : EXIT_SUCCESS;
}

int run_tool(const struct tool *tool, struct options *options)
{
	int status;

	do
		status = run_once(tool, options);
	while (tool->again && tool->again(tool->context));
	options_free(options);
	return status;
}
