// SPDX-License-Identifier: BSD-2-Clause
/* waitscope stat: counters by thread, cgroup or CPU topology. */
#include "command.h"
#include "report/sort.h"
#include "stat/repeat.h"
#include "stat/source.h"

struct stat_tool {
	struct options options;
	struct name_list wanted; /* the arguments of -e */
	struct event_list list;
	struct stat_layout layout;
	struct stat_source source;
	struct tool tool;

	struct repeat *repeat;
	u64 runs_wanted;
	u64 nr_runs;
	u64 nr_failed;
	bool goes_on;
};

enum {
	KEY_METRIC_ONLY = FIRST_TOOL_KEY,
	KEY_NO_MERGE,
	KEY_HYBRID_MERGE,
	KEY_PERCORE_SHOW_THREAD,
	KEY_NO_AGGR,
	KEY_IOSTAT,
};

static const struct argp_option option_table[] = {
	{ .doc = "What to count:", .group = 1 },
	{ "event", 'e', "EVENT,..", 0, "These events instead of the default ones" },
	{ "repeat", 'r', "N", 0, "Run N times, and show the mean and its spread" },
	{ "metric-only", KEY_METRIC_ONLY, 0, 0, "Only the derived metrics, a line for each row" },
	{ "no-merge", KEY_NO_MERGE, 0, 0, "Keep apart the like-named events of several PMUs" },
	{ "hybrid-merge", KEY_HYBRID_MERGE, 0, 0, "Add up the events of different kinds of core" },
	{ "percore-show-thread", KEY_PERCORE_SHOW_THREAD, 0, 0,
	  "With -A, show a core's sum of a /percore/ event for each of its CPUs" },
	/* The habits of perf stat. */
	{ "no-aggr", KEY_NO_AGGR, 0, OPTION_HIDDEN },
	{ "for-each-cgroup", 'G', "NAME", OPTION_HIDDEN },
	{ "metrics", 'M', "NAME", OPTION_HIDDEN },
	{ "iostat", KEY_IOSTAT, "PORT", OPTION_HIDDEN | OPTION_ARG_OPTIONAL },
	{ 0 },
};

static error_t parse_option(int key, char *argument, struct argp_state *state)
{
	struct stat_tool *stat = state->input;

	if (key == 'e')
		*array_push(stat->wanted.names, stat->wanted.count) = xstrdup(argument);
	else if (key == 'r')
		stat->runs_wanted = option_number("--repeat", argument, 1, 1000000);
	else if (key == KEY_METRIC_ONLY)
		stat->layout.metric_only = true;
	else if (key == KEY_NO_MERGE)
		stat->list.no_merge = true;
	else if (key == KEY_HYBRID_MERGE)
		stat->list.hybrid_merge = true;
	else if (key == KEY_PERCORE_SHOW_THREAD)
		stat->layout.percore_show_thread = true;
	else if (key == KEY_NO_AGGR)
		usage_error("perf's --no-aggr is -A or --per-cpu here");
	else if (key == 'G')
		usage_error(
			"perf's -G and --for-each-cgroup are --per-cgroup here, with -c to choose");
	else if (key == 'M' || key == KEY_IOSTAT)
		usage_error("perf's -M and --iostat need its tables for each CPU model: use -e");
	else
		return ARGP_ERR_UNKNOWN;
	return 0;
}

static const struct argp argp = {
	option_table,
	parse_option,
	"[-- COMMAND...]",
	"Counts events: in one total, or by thread, cgroup or CPU topology. --sort takes events.\v"
	"Events, with :u or :k for user or kernel mode alone:\n"
	"  scheduler   task-clock, sched-delay, context-switches, voluntary-switches,\n"
	"              involuntary-switches, wakeups, cpu-migrations\n"
	"  software    page-faults, minor-faults, major-faults, cpu-clock, cgroup-switches, ...\n"
	"  hardware    cycles, instructions, branches, branch-misses, cache-misses, r1a8, ...\n"
	"  cache       L1-dcache-loads, LLC-load-misses, dTLB-store-misses, ...\n"
	"  tracepoint  syscalls:sys_enter_read, 'block:*'\n"
	"  of a PMU    msr/tsc/, cpu/event=0x3c,umask=0,percore/\n\n"
	"Examples:\n"
	"  waitscope stat -r 5 -- make -j8                 the mean of five builds\n"
	"  waitscope stat --per-cgroup --metric-only -d 5  a line for each cgroup\n"
	"  waitscope stat --per-socket -I 1s -e cs,cycles  two events by socket, every second",
	(const struct argp_child[]){ REPORT_CHILDREN, { 0 } },
};

static void choose_events(struct stat_tool *stat)
{
	struct event_list *list = &stat->list;
	bool shared = stat_shares_counters(&stat->options);

	if (list->no_merge && list->hybrid_merge)
		usage_error("--no-merge and --hybrid-merge exclude each other: choose one");
	pmus_read(&list->pmus, PMU_DIR);
	for (size_t i = 0; i < stat->wanted.count; i++) {
		char *problem = event_list_parse(list, stat->wanted.names[i]);

		if (problem)
			usage_error("--event: %s", problem);
	}
	if (!stat->wanted.count)
		event_list_add_defaults(list);
	for (size_t i = 0; i < list->nr_counters && shared; i++) {
		if (list->counters[i].pmu && list->counters[i].pmu->uncore)
			usage_error("%s counts for a whole package, not for tasks: use -a, with no "
				    "grouping or one by CPU",
				    list->events[list->counters[i].event].name);
	}
	if (shared && list->nr_counters > MAX_SHARED_COUNTERS)
		usage_error("%zu perf events are too many to count by task: choose at most %d, "
			    "or count on whole CPUs with -a",
			    list->nr_counters, MAX_SHARED_COUNTERS);
}

static void check_repeat(const struct options *options)
{
	if (!options->command && !options->duration_ns)
		usage_error("--repeat needs something that ends: add -- COMMAND or -d TIME");
	if (options->interval_ns)
		usage_error("--repeat and --interval exclude each other: choose one");
	if (options->grouping == GROUP_THREAD || options->grouping == GROUP_PROCESS)
		usage_error("--repeat cannot match rows whose ids change from run to run: use "
			    "--per-comm");
}

static void lay_out(struct stat_tool *stat)
{
	const struct options *options = &stat->options;
	struct stat_layout *layout = &stat->layout;
	char *unknown;

	layout->list = &stat->list;
	layout->grouping = options->grouping;
	layout->repeated = stat->repeat;
	layout->own_order = options->sort;
	layout->hide_zeroes = stat_is_system_wide(options) && stat_shares_counters(options);
	stat_layout_build(layout);
	unknown = options->sort ? sort_unknown_key(&layout->schema, options->sort) : NULL;
	if (unknown)
		usage_error("--sort: \"%s\" is not one of %s", unknown,
			    sort_key_list(&layout->schema));
}

static int started(struct run *run)
{
	stat_source_started(&((struct stat_tool *)run->tool->context)->source);
	return 0;
}

static int present(struct run *run, struct report **report, bool last)
{
	struct stat_tool *stat = run->tool->context;
	bool cut_short = run->ending.number || targets_have_exited(&run->targets);

	stat_sum_cores(*report);
	if (!stat->repeat)
		return sink_report(&run->sink, *report, stat_print);
	/* Part of a run would pull the mean down. */
	if (cut_short && stat->nr_runs)
		return 0;
	repeat_add(stat->repeat, *report);
	stat->nr_failed += run->workload.status != 0;
	stat->goes_on = ++stat->nr_runs < stat->runs_wanted && !cut_short;
	return 0;
}

/* The runs so far are reported however the series ends, even by a run that could not start. */
static void print_mean(struct run *run)
{
	struct stat_tool *stat = run->tool->context;
	struct report *report;

	if (!stat->nr_runs)
		return;
	report = report_new(run->tool->schema, stat->options.grouping, &run->machine);
	report->cpus = stat->options.has_cpus ? &stat->options.cpus : NULL;
	report->subject = run->targets.subject;
	repeat_average(stat->repeat, report, stat->options.sort);
	if (stat->nr_failed)
		report_note(report, "The command failed in %llu of them.", stat->nr_failed);
	if (sink_report(&run->sink, report, stat_print) && !run->sink.reader_left)
		run->failed = true;
	report_free(report);
}

static bool repeats(struct run *run)
{
	struct stat_tool *stat = run->tool->context;
	bool goes_on = stat->goes_on;

	stat->goes_on = false;
	return goes_on;
}

static int run_stat(int argc, char **argv)
{
	struct stat_tool stat = { .options.grouping = GROUP_NONE };
	int status;

	options_parse(&argp, argc, argv, &stat, &stat.options);
	choose_events(&stat);
	if (stat.runs_wanted > 1) {
		check_repeat(&stat.options);
		stat.repeat = repeat_new(stat.list.nr_events + 1);
	}
	lay_out(&stat);
	stat_source_init(&stat.source, &stat.list);
	stat.tool = (struct tool){
		&stat.layout.schema, &stat.source.tracer.source, &stat,
		.started = started,  .present = present,	 .finish = print_mean,
		.repeats = repeats
	};
	status = run_tool(&stat.tool, &stat.options);
	repeat_free(stat.repeat);
	stat_layout_free(&stat.layout);
	event_list_free(&stat.list);
	name_list_free(&stat.wanted);
	return status;
}

static bool check_stat(char **detail)
{
	struct event_list list = { 0 };
	struct stat_source source;
	bool works;

	pmus_read(&list.pmus, PMU_DIR);
	event_list_add_defaults(&list);
	stat_source_init(&source, &list);
	works = tracer_check(&source.tracer, detail);
	if (works && !list.pmus.nr_core)
		*detail = xstrdup("no hardware events: the CPU or the hypervisor offers no PMU");
	event_list_free(&list);
	return works;
}

COMMAND(stat_command, "stat", "counters by thread, cgroup or CPU topology", 60, run_stat,
	check_stat);
