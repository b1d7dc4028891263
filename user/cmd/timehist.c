// SPDX-License-Identifier: BSD-2-Clause
/* waitscope timehist: a line for each switch, with the task's wait, delay and run time. */
#include "timehist/timehist.h"
#include "command.h"

#define DEFAULT_MAX_STACK 5

enum {
	KEY_IDLE_HIST = FIRST_TOOL_KEY,
	KEY_STATE,
	KEY_SHOW_PRIO,
	KEY_PRIO,
	KEY_TIME,
	KEY_SLOWER,
	KEY_FROM,
};

struct arguments {
	struct timehist timehist;
	bool summary_only;
	bool from_waking;
	u64 slower_ns;
};

static const struct argp_option option_table[] = {
	{ .doc = "Which lines:", .group = 1 },
	{ "slower", KEY_SLOWER, "TIME", 0, "Only delays of at least TIME, with who held the CPU" },
	{ "summary", 's', 0, 0, "None, but a summary by thread" },
	{ "with-summary", 'S', 0, 0, "All, and then that summary" },
	{ "wakeups", 'w', 0, 0, "Wakeups too" },
	{ "migrations", 'M', 0, 0, "Migrations too" },
	{ "idle-hist", KEY_IDLE_HIST, 0, 0, "Only switches to and from idle" },
	{ NULL, 'I', "TIME", OPTION_HIDDEN | OPTION_ARG_OPTIONAL },
	{ "prio", KEY_PRIO, "LIST", 0, "Only tasks of these priorities, such as 0,120-129" },
	{ "time", KEY_TIME, "START,STOP", 0,
	  "Only this window, in seconds; one end may be left out" },
	{ .doc = "What is on them:", .group = 2 },
	{ "cpu-visual", 'V', 0, 0, "A mark in the CPU's column: s, i for idle, m for a migration" },
	{ "next", 'n', 0, 0, "The task that took over" },
	{ "state", KEY_STATE, 0, 0, "The state it left in; in a summary, wait time by state" },
	{ "show-prio", KEY_SHOW_PRIO, 0, 0, "Its priority" },
	{ "pre-migrations", 'P', 0, 0, "The part of its delay before it was moved" },
	{ "from", KEY_FROM, "wakeup|waking", 0,
	  "Start a delay at sched_wakeup, or like perf at sched_waking" },
	FRAME_OPTIONS(3, "5"),
	{ .doc = "Rows of the summary:", .group = HELP_ROWS },
	{ 0 },
};

static void parse_window(struct timehist *timehist, const char *argument)
{
	AUTO_FREE char *start = xstrdup(argument);
	char *stop = start;

	strsep(&stop, ",");
	if ((*start && !parse_time(start, NSEC_PER_SEC, &timehist->from_ns)) ||
	    (stop && *stop && !parse_time(stop, NSEC_PER_SEC, &timehist->to_ns)))
		usage_error("--time: \"%s\" is no window: write it like 79371.8,79372.05, "
			    "in the seconds of the time column",
			    argument);
	if (timehist->from_ns > timehist->to_ns)
		usage_error("--time: \"%s\" ends before it starts", argument);
}

static void parse_prios(struct timehist *timehist, const char *argument)
{
	bool valid = parse_cpu_list(argument, &timehist->prios);

	for (u32 prio = MAX_PRIO + 1; prio < MAX_CPUS; prio++)
		valid &= !cpu_set_has(&timehist->prios, prio);
	if (!valid)
		usage_error("--prio: \"%s\" is no list of priorities from 0 to %d: "
			    "write it like 0,120-129, where 120 is nice 0",
			    argument, MAX_PRIO);
	timehist->has_prios = true;
}

static bool *flag_of(struct arguments *arguments, int key)
{
	struct timehist *timehist = &arguments->timehist;
	const struct {
		int key;
		bool *flag;
	} flags[] = {
		{ 's', &arguments->summary_only }, { 'S', &timehist->with_summary },
		{ 'w', &timehist->wakeups },	   { 'M', &timehist->migrations },
		{ 'V', &timehist->visual },	   { 'n', &timehist->next },
		{ 'P', &timehist->pre_migration }, { KEY_IDLE_HIST, &timehist->idle_only },
		{ KEY_STATE, &timehist->state },   { KEY_SHOW_PRIO, &timehist->show_prio },
	};

	for (size_t i = 0; i < ARRAY_SIZE(flags); i++) {
		if (flags[i].key == key)
			return flags[i].flag;
	}
	return NULL;
}

static void check_arguments(struct arguments *arguments)
{
	struct timehist *timehist = &arguments->timehist;
	enum format format = timehist->view.options.output.format;

	for (const struct argp_option *option = option_table; option->key || option->doc;
	     option++) {
		const bool *flag = flag_of(arguments, option->key);

		if (arguments->slower_ns && flag && *flag && option->key != KEY_SHOW_PRIO)
			usage_error("--slower sees only the long delays, so it cannot do --%s: "
				    "drop one of them",
				    option->name);
	}
	if (arguments->slower_ns && timehist->frames.asked)
		usage_error("--slower has no stacks: for the holder's, use \"waitscope why -g\"");
	if (format && !arguments->summary_only && !(format == FORMAT_JSON && arguments->slower_ns))
		usage_error("%s: for every switch, use \"waitscope script --json\"",
			    format == FORMAT_JSON ? "--json goes with -s or --slower"
						  : "-x goes with -s");
	timehist->with_lines = !arguments->summary_only;
	timehist->with_summary |= arguments->summary_only;
}

static error_t parse_option(int key, char *argument, struct argp_state *state)
{
	struct arguments *arguments = state->input;
	struct timehist *timehist = &arguments->timehist;
	bool *flag = flag_of(arguments, key);

	if (flag)
		*flag = true;
	else if (key == KEY_PRIO)
		parse_prios(timehist, argument);
	else if (key == KEY_TIME)
		parse_window(timehist, argument);
	else if (key == KEY_SLOWER)
		arguments->slower_ns = option_time("--slower", argument, 0);
	else if (key == KEY_FROM)
		arguments->from_waking = option_choice(
			"--from", argument, (const char *[]){ "wakeup", "waking", NULL });
	else if (key == 'I')
		usage_error("timehist has no intervals; for perf's -I, use --idle-hist");
	else if (key == ARGP_KEY_SUCCESS)
		check_arguments(arguments);
	else
		return frames_parse_option(&timehist->frames, key, argument);
	timehist->view.options.schema = summary_schema(timehist);
	return 0;
}

static const struct argp argp = {
	option_table,
	parse_option,
	"[-- COMMAND...]",
	"Prints a line each time that a task leaves a CPU: how long it had been off the CPU, how much "
	"of that it was runnable, and how long it then ran.\v"
	"Examples:\n"
	"  waitscope timehist --slower 10ms            long delays, live, and who held the CPU\n"
	"  waitscope timehist -wn --state -- sleep 1   a command's switches and wakeups\n"
	"  waitscope timehist -i waitscope.data -s     a recording's run time by thread\n"
	"  waitscope timehist -i perf.data --time 81.5,81.6 -C 3",
	(const struct argp_child[]){
		VIEW_CHILDREN, { &sort_argp }, { &json_argp }, { &csv_argp }, { 0 } },
};

static int run_timehist(int argc, char **argv)
{
	struct arguments arguments = { .timehist = { .view.options.grouping = GROUP_THREAD,
						     .frames.max = DEFAULT_MAX_STACK,
						     .to_ns = NEVER } };
	struct timehist *timehist = &arguments.timehist;
	struct view *view = &timehist->view;
	struct tool tool = { .print_text = summary_print };
	struct stream_ops ops = timehist_ops;
	int status;

	view->options.schema = summary_schema(timehist);
	options_parse(&argp, argc, argv, &arguments, &view->options);
	ops.ignores_wakeups = !timehist->wakeups;
	view_init(view, &ops, sizeof(struct timehist_task));
	view->stream.prints = timehist->with_lines;
	view->stream.unfiltered = timehist->idle_only;
	view->stream.wants_stacks = timehist->frames.asked;
	view->stream.from_waking = arguments.from_waking;
	view->stream.slower_ns = arguments.slower_ns;
	tool.schema = view->options.schema;
	tool.present = timehist->with_summary ? NULL : view_present;
	status = view_run(view, tool);
	frames_close(&timehist->frames);
	summary_free(timehist);
	free(timehist->cpus);
	return status;
}

COMMAND(timehist_command, "timehist", "a line for each switch, or only for long delays", 80,
	run_timehist, stream_check);
