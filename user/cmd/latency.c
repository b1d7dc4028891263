// SPDX-License-Identifier: BSD-2-Clause
/* waitscope latency: scheduling delay, wait and run time. */
#include "command.h"
#include "host/quota.h"
#include "latency/recorded.h"
#include "latency/view.h"
#include "trace/tracer.h"
#include "views/raw.h"

#include "latency.skel.h"

struct latency {
	struct options options;
	struct latency_view view;
	struct latency_config config;
	bool from_waking;
	struct tracer tracer;
	struct recorded_latency recorded;
	struct quota_watch *quotas;
};

enum {
	KEY_HIST = FIRST_TOOL_KEY,
	KEY_HIST_PER_ROW,
	KEY_WEIGHT,
	KEY_FROM,
	KEY_CPU,
	KEY_PIDS
};

static const struct argp_option option_table[] = {
	{ .doc = "What to show:", .group = 1 },
	{ "hist", KEY_HIST, "NAME,..", 0,
	  "Histograms: delay (the default), wakeup, preempt, wait, run" },
	{ "hist-per-row", KEY_HIST_PER_ROW, 0, 0, "Draw them for each row of the table too" },
	{ "weight", KEY_WEIGHT, "count|time", 0,
	  "Draw each bucket by its count, or by the time spent in it" },
	{ "from", KEY_FROM, "wakeup|waking", 0,
	  "Start a delay at sched_wakeup, or like perf at sched_waking" },
	/* The habits of runqlat and perf. */
	{ "CPU", KEY_CPU, "", OPTION_HIDDEN },
	{ "pids", KEY_PIDS, 0, OPTION_HIDDEN },
	{ NULL, 'L', 0, OPTION_HIDDEN },
	{ NULL, 'P', 0, OPTION_HIDDEN },
	{ NULL, 'T', 0, OPTION_HIDDEN },
	{ NULL, 'm', 0, OPTION_HIDDEN },
	{ 0 },
};

static error_t parse_option(int key, char *argument, struct argp_state *state)
{
	static const char *const hists[] = {
		[SERIES_WAKEUP] = "wakeup", [SERIES_PREEMPT] = "preempt", [SERIES_WAIT] = "wait",
		[SERIES_RUN] = "run",	    [HIST_DELAY] = "delay",	  NULL,
	};
	struct latency *latency = state->input;

	switch (key) {
	case KEY_HIST:
		for_each_element(name, argument)
			latency->view.hists |= 1 << option_choice("--hist", name, hists);
		return 0;
	case KEY_HIST_PER_ROW:
		latency->view.per_row = true;
		return 0;
	case KEY_WEIGHT:
		latency->view.style.by_time = option_choice(
			"--weight", argument, (const char *[]){ "count", "time", NULL });
		return 0;
	case KEY_FROM:
		latency->from_waking = option_choice("--from", argument,
						     (const char *[]){ "wakeup", "waking", NULL });
		return 0;
	case KEY_CPU:
		usage_error("perf's --CPU is --cpu, or -C, here");
	case KEY_PIDS:
		usage_error("perf's --pids is --per-thread here");
	case 'L':
	case 'P':
		usage_error("runqlat's -%c is --hist-per-row --per-%s here", key,
			    key == 'L' ? "thread" : "process");
	case 'T':
		usage_error("runqlat's -T is --wall-clock here");
	case 'm':
		usage_error("drop runqlat's -m: each figure gets the unit that suits it");
	default:
		return ARGP_ERR_UNKNOWN;
	}
}

static const struct argp argp = {
	option_table,
	parse_option,
	"[-- COMMAND...]",
	"Shows how long tasks waited for a CPU, after a wakeup or a preemption, and which waited most.\v"
	"Examples:\n"
	"  waitscope latency -- make -j8                 a command and all that it starts\n"
	"  waitscope latency -p 1234 --per-thread -I 1s  one process's threads, every second\n"
	"  waitscope latency --per-cgroup -d 10 --json   the whole machine by cgroup, for a script\n"
	"  waitscope latency -d 10 --weight time         where the waiting time went",
	(const struct argp_child[]){
		REPORT_CHILDREN, { &short_sort_argp }, { &input_argp }, { &raw_argp }, { 0 } },
};

static struct latency_config config_for(u32 hists)
{
	struct latency_config config = { 0 };
	u8 last = 0;

	if (hists & (1 << SERIES_WAKEUP | 1 << SERIES_PREEMPT))
		config.preempt_hist = ++last;
	if (hists & 1 << SERIES_WAIT)
		config.wait_hist = ++last;
	if (hists & 1 << SERIES_RUN)
		config.run_hist = ++last;
	return config;
}

static int open_program(struct tracer *tracer)
{
	struct latency *latency = tracer->context;
	struct latency_bpf *skeleton = TRACER_OPEN(tracer, latency_bpf);

	if (!skeleton)
		return -1;
	skeleton->rodata->latency_config = latency->config;
	tracer->tally_size = latency_tally_size(&latency->config);
	tracer->config.from_waking = latency->from_waking;
	tracer->config.tallies_pass_on = tracer->run->options->grouping != GROUP_THREAD;
	latency->quotas = quota_watch_new(&tracer->run->machine);
	return 0;
}

static void add_tally(struct tracer *tracer, const struct tally *head)
{
	const struct latency_tally *tally = (const struct latency_tally *)head;
	struct latency *latency = tracer->context;

	latency_row_add_tally(report_row(tracer->run->report, head)->data, &latency->config, tally);
	/* A CPU's tally names no task but the one that waited longest, as a throttled one does. */
	if (tally->longest.ns)
		quota_watch_mark(latency->quotas, tally->longest.who.cgroup);
}

static void add_open(struct tracer *tracer, const struct thread *thread, const struct tally *source,
		     u64 now_ns)
{
	struct latency *latency = tracer->context;

	latency_row_add_open(report_row(tracer->run->report, source)->data, &latency->config,
			     thread, now_ns);
	if (thread->state.phase != PHASE_ASLEEP || thread->state.since_ns >= thread->state.edge_ns)
		quota_watch_mark(latency->quotas, thread->who.cgroup);
}

static void on_notice(struct tracer *tracer, const struct notice *notice, size_t size)
{
	if (notice->kind == NOTICE_CGROUP_REMOVED)
		quota_watch_removed(((struct latency *)tracer->context)->quotas,
				    (const void *)(notice + 1));
}

static void hold_cgroups(struct tracer *tracer)
{
	for_each_entry(row, tracer->run->report->table)
		machine_hold_cgroup(
			&tracer->run->machine,
			((const struct latency_row *)row->data)->worst.delay.who.cgroup);
	quota_watch_sweep(((struct latency *)tracer->context)->quotas);
}

static int add_notes(struct tracer *tracer, bool last)
{
	struct latency *latency = tracer->context;

	quota_watch_note(latency->quotas, tracer->run->report);
	return 0;
}

static void close_program(struct tracer *tracer)
{
	quota_watch_free(((struct latency *)tracer->context)->quotas);
}

static const struct tracer_ops ops = {
	.open = open_program,
	.add_tally = add_tally,
	.add_open = add_open,
	.notice = on_notice,
	.hold_cgroups = hold_cgroups,
	.snapshot = add_notes,
	.close = close_program,
};

static void print_text(const struct output *output, const struct report *report)
{
	latency_print(output, report, &((const struct latency *)report->context)->view);
}

static int run_latency(int argc, char **argv)
{
	struct latency latency = { .options.schema = &latency_schema };
	struct tool tool = { &latency_schema, &latency.tracer.source, &latency,
			     .print_text = print_text };
	int status;

	options_parse(&argp, argc, argv, &latency, &latency.options);
	if (!latency.view.hists)
		latency.view.hists = 1 << HIST_DELAY;
	latency.config = config_for(latency.view.hists);
	tracer_init(&latency.tracer, &ops, &latency);
	if (!latency.options.input_path && !raw_dump_wanted())
		return run_tool(&tool, &latency.options);
	tool.source = recorded_latency_init(&latency.recorded, &latency.config, latency.from_waking,
					    &latency.options);
	status = run_stream_tool(&tool, &latency.recorded.stream, &latency.options);
	recorded_latency_free(&latency.recorded);
	return status;
}

static bool check_latency(char **detail)
{
	struct latency latency = { 0 };

	tracer_init(&latency.tracer, &ops, &latency);
	return tracer_check(&latency.tracer, detail);
}

COMMAND(latency_command, "latency", "scheduling delay, wait and run time: a table and histograms",
	10, run_latency, check_latency);
