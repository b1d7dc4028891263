// SPDX-License-Identifier: BSD-2-Clause
/* waitscope top: the figures of `why`, live and full-screen. */
#include <curses.h>
#include <unistd.h>

#include "command.h"
#include "host/container.h"
#include "report/sort.h"
#include "top/terminal.h"
#include "top/view.h"

/* There is one terminal. The runner's callbacks get the context of `why`, and not ours. */
static struct {
	struct options options;
	struct tool tool;
	struct why *why;
	struct run *run;
	struct view view;
	u64 began_ns;
	bool quits;
} top;

enum {
	KEY_SORT_BY = FIRST_TOOL_KEY,
	KEY_PER, /* plus the grouping */
};

static const struct argp_option option_table[] = {
	{ .doc = "Rows, at first:", .group = HELP_ROWS },
	{ "per-container", KEY_PER + GROUP_CONTAINER, 0, 0, "Containers (the default if any run)" },
	{ "per-cgroup", KEY_PER + GROUP_CGROUP, 0, 0, "Cgroups of the cpu controller" },
	{ "per-process", KEY_PER + GROUP_PROCESS, 0, 0, "Processes (the default otherwise)" },
	{ "per-thread", KEY_PER + GROUP_THREAD, 0, 0, "Threads" },
	{ "per-comm", KEY_PER + GROUP_COMM, 0, 0, "Task names" },
	{ "sort", KEY_SORT_BY, "KEY", 0,
	  "waiting (the default), share, running, queued, throttled, io, blocked, switch, max, name" },
	{ 0 },
};

static error_t parse_option(int key, char *argument, struct argp_state *state)
{
	if (key == KEY_SORT_BY) {
		if (sort_unknown_key(&why_schema, argument))
			usage_error("--sort: \"%s\" is not one of %s", argument,
				    sort_key_list(&why_schema));
		top.options.sort = argument;
	} else if (key >= KEY_PER && key < KEY_PER + GROUP_NONE) {
		top.options.grouping = key - KEY_PER;
		top.options.grouping_option = grouping_name(top.options.grouping);
	} else {
		return ARGP_ERR_UNKNOWN;
	}
	return 0;
}

static const struct argp argp = {
	option_table,
	parse_option,
	NULL,
	"Shows, live, which CPUs have tasks queued, who waits most, and why. Press ? for the keys.\v"
	"Examples:\n"
	"  waitscope top                                 the whole machine\n"
	"  waitscope top --container redis --per-thread  one container's threads\n"
	"  waitscope top -C 0-3 -I 250ms                 some CPUs, four times a second",
	(const struct argp_child[]){ { &who_argp }, { &duration_argp }, { &interval_argp }, { 0 } },
};

static int on_keys(void *context)
{
	wint_t key;
	int kind;

	while ((kind = get_wch(&key)) != ERR)
		top.quits |= !view_press(&top.view, key, kind == KEY_CODE_YES);
	top.quits |= terminal_is_gone();
	top.options.sort = top.view.sort;
	if (top.quits || top.view.grouping != top.options.grouping)
		run_end(top.run);
	view_draw(&top.view);
	return 0;
}

static int started(struct run *run)
{
	struct cpu_set cpus = top.options.cpus;

	if (!top.view.heat.nr_cpus) {
		if ((!top.options.has_cpus && cpus_read("present", &cpus)) ||
		    terminal_open(&top.view.colour))
			return -1;
		heat_init(&top.view.heat, &cpus);
	}
	top.run = run;
	top.began_ns = monotonic_ns();
	run_watch(run, STDIN_FILENO, on_keys, NULL);
	terminal_resized();
	view_draw(&top.view);
	return 0;
}

static int present(struct run *run, struct report **report, bool last)
{
	size_t nr_cpus;
	const struct why_cpu *cpus = why_cpus(top.why, &nr_cpus);

	top.view.lost += report_lost(*report);
	if (last || top.view.paused)
		return 0;
	heat_add(&top.view.heat, cpus, nr_cpus, (*report)->end_ns - (*report)->start_ns);
	view_show(&top.view, *report);
	*report = NULL;
	view_draw(&top.view);
	return 0;
}

static bool on_signal(struct run *run, int number)
{
	if (number != SIGWINCH) {
		top.quits = true;
		return false;
	}
	terminal_resized();
	view_draw(&top.view);
	return true;
}

/* The trace is about to start anew, and a task that has exited can no longer be named. */
static void drop_exited(struct id_list *list, const struct targets *targets)
{
	size_t kept = 0;

	for (size_t i = 0; i < list->count; i++) {
		if (targets_id_flags(targets, list->ids[i]))
			list->ids[kept++] = list->ids[i];
	}
	list->count = kept ?: list->count;
}

static void finish(struct run *run)
{
	u64 *duration_ns = &top.options.duration_ns;

	view_show(&top.view, NULL);
	if (run->failed || top.quits || top.view.grouping == top.options.grouping) {
		top.quits = true;
		terminal_close();
		return;
	}
	drop_exited(&top.options.pids, &run->targets);
	drop_exited(&top.options.tids, &run->targets);
	if (*duration_ns)
		*duration_ns -=
			min_u64(monotonic_ns() - top.began_ns, *duration_ns - NSEC_PER_USEC);
}

/* The kernel tells a row's own threads by the grouping, so a new one needs a new trace. */
static bool regroup(void *context)
{
	if (top.quits)
		return false;
	why_free(top.why);
	top.options.grouping = top.view.grouping;
	top.why = why_new(&top.tool, &top.options);
	return true;
}

static int run_top(int argc, char **argv)
{
	int status;

	top.options = (struct options){ .grouping = GROUP_PROCESS,
					.interval_ns = NSEC_PER_SEC,
					.sort = "waiting" };
	top.tool = (struct tool){ .started = started,
				  .present = present,
				  .signal = on_signal,
				  .finish = finish,
				  .again = regroup,
				  .quiet = true };
	options_parse(&argp, argc, argv, NULL, &top.options);
	if (top.options.command)
		usage_error(
			"top runs no command: use \"waitscope why -- COMMAND\", or -p for one that runs");
	if (terminal_check()) {
		options_free(&top.options);
		return EXIT_FAILURE;
	}
	if (!top.options.grouping_option && !options_name_tasks(&top.options) &&
	    containers_are_running())
		top.options.grouping = GROUP_CONTAINER;
	top.view = (struct view){ .grouping = top.options.grouping, .sort = top.options.sort };
	top.why = why_new(&top.tool, &top.options);
	status = run_tool(&top.tool, &top.options);
	view_free(&top.view);
	why_free(top.why);
	return status;
}

COMMAND(top_command, "top", "a live full-screen view of who waits, and why", 150, run_top,
	why_check);
