/* SPDX-License-Identifier: BSD-2-Clause */
/* The one runner: it owns signals, the workload, intervals and teardown, and drives a source. */
#pragma once

#include "report/sink.h"
#include "trace/targets.h"
#include "trace/workload.h"

struct run;
struct event;
struct event_base;

/* Where figures come from. Each step returns -1 after an error message. */
struct source {
	/* Begins to trace, and sets run->report->start_ns. The workload has been forked. */
	int (*start)(struct source *source, struct run *run);

	/* Completes run->report and sets its end_ns. After the @last, nothing more is wanted. */
	int (*snapshot)(struct source *source, struct run *run, bool last);

	/* Puts everything back. It is called even if start failed. */
	void (*stop)(struct source *source);

	/* Optional: the number of a named task, which has exited, may go to another. */
	void (*target_exited)(struct source *source, struct run *run, u32 id);

	/* For a tool that repeats: as start, after the last snapshot. There is a new workload. */
	int (*restart)(struct source *source);

	/*
	 * Set by a source that is no live trace. Its start is followed by this instead of the
	 * event loop; it calls run_report() at each interval's end, and the runner for the last.
	 */
	int (*read)(struct source *source, struct run *run);
};

struct tool {
	const struct schema *schema;
	struct source *source;
	void *context; /* becomes each report's */

	/* All optional. @started follows the source's start, before the workload's exec. */
	int (*started)(struct run *run);
	/* Draws conclusions from the finished rows, before any printer sees them. */
	void (*conclude)(struct run *run, struct report *report);
	/* The text between the title and the notes, if it is more than the table. */
	void (*print_text)(const struct output *output, const struct report *report);
	/* Takes the place of all printing. To keep the report, it sets *report to NULL. */
	int (*present)(struct run *run, struct report **report, bool last);
	/* Returns whether it dealt with a signal that would otherwise end the run. */
	bool (*signal)(struct run *run, int number);
	/* Undoes @started, while the event loop still exists. It is called however the run ends. */
	void (*finish)(struct run *run);
	/* After the last report: whether the source is to trace once more, and @started follow. */
	bool (*repeats)(struct run *run);
	/* After teardown: whether to do the whole run once more, as the options now stand. */
	bool (*again)(void *context);

	bool data_on_stdout; /* as with JSON, a workload's output must keep out of it */
	bool quiet;	     /* no line when tracing has begun */
};

struct run {
	const struct tool *tool;
	struct options *options;
	struct targets targets;
	struct machine machine;
	struct workload workload;
	struct sink sink;
	struct report *report; /* being filled */
	struct event_base *events;

	/* The runner's own. */
	struct watch *watches;
	u64 began_ns;
	u64 rest_until_ns;
	int signal_fd;
	struct caught_signal ending; /* all zeroes unless one ended the run */
	bool ended;
	bool failed;
};

/* Runs the tool to its end, frees the options, and returns the exit status. */
int run_tool(const struct tool *tool, struct options *options);

/* Call @ready whenever @fd is readable, or every @period_ns. If it returns -1, the run fails. */
void run_watch(struct run *run, int fd, int (*ready)(void *context), void *context);
void run_every(struct run *run, u64 period_ns, int (*ready)(void *context), void *context);

/* Ends an interval now, and presents its report. */
int run_report(struct run *run, bool last);

/* Ends the run, as the end of its duration would. */
void run_end(struct run *run);

/* The kernel's monotonic clock, as our time namespace sees it. */
u64 monotonic_ns(void);

/* Takes the start of the trace, just now, to be @start_ns on the source's clock. */
void run_starts_at(struct run *run, u64 start_ns);
