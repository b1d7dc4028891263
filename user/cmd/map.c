// SPDX-License-Identifier: BSD-2-Clause
/* waitscope map: which task is on which CPU, switch by switch. */
#include "views/map.h"
#include "command.h"

enum {
	KEY_COMPACT = FIRST_TOOL_KEY,
	KEY_CPUS,
	KEY_COLOR_CPUS,
	KEY_COLOR_PIDS,
	KEY_TASK_NAME,
	KEY_FUZZY_NAME,
};

static const struct argp_option option_table[] = {
	{ .doc = "What to show:", .group = 1 },
	{ "compact", KEY_COMPACT, 0, 0, "Give a CPU its column at its first switch" },
	{ "cpus", KEY_CPUS, "CPULIST", 0, "Show only these CPUs" },
	{ "color-cpus", KEY_COLOR_CPUS, "CPULIST", 0, "Highlight these CPUs" },
	{ "color-pids", KEY_COLOR_PIDS, "PID,..", 0, "Highlight these processes or threads" },
	{ "task-name", KEY_TASK_NAME, "NAME,..", 0,
	  "Show only these tasks; *- marks where one leaves its CPU" },
	{ "fuzzy-name", KEY_FUZZY_NAME, 0, 0, "Let --task-name match part of a name" },
	{ 0 },
};

static error_t parse_option(int key, char *argument, struct argp_state *state)
{
	struct map *map = state->input;

	switch (key) {
	case KEY_COMPACT:
		map->compact = true;
		return 0;
	case KEY_CPUS:
		option_cpus("--cpus", argument, &map->only_cpus);
		map->has_cpus = true;
		return 0;
	case KEY_COLOR_CPUS:
		option_cpus("--color-cpus", argument, &map->coloured_cpus);
		return 0;
	case KEY_COLOR_PIDS:
		option_ids("--color-pids", argument, &map->coloured_ids);
		return 0;
	case KEY_TASK_NAME:
		option_names("--task-name", argument, &map->names);
		return 0;
	case KEY_FUZZY_NAME:
		map->fuzzy = true;
		return 0;
	case ARGP_KEY_END:
		if (map->fuzzy && !map->names.count)
			usage_error("--fuzzy-name changes how --task-name matches: add that");
		return 0;
	default:
		return ARGP_ERR_UNKNOWN;
	}
}

static const struct argp argp = {
	option_table,
	parse_option,
	"[-- COMMAND...]",
	"Prints a line for each switch, with a column for each CPU that names the task on it.\n"
	"* marks the CPU that switched, . an idle one, and - a task that was not chosen.\v"
	"Examples:\n"
	"  waitscope map -- make -j4                          a command and all that it starts\n"
	"  waitscope map -i waitscope.data --compact          a recording, without the unused CPUs\n"
	"  waitscope map -d 1 --task-name redis --fuzzy-name  every task with redis in its name",
	(const struct argp_child[]){ VIEW_CHILDREN, { 0 } },
};

static int run_map(int argc, char **argv)
{
	struct map map = { 0 };
	int status;

	options_parse(&argp, argc, argv, &map, &map.view.options);
	view_init(&map.view, &map_ops, sizeof(struct map_task));
	map.view.stream.prints = true;
	map.view.stream.unfiltered = true;
	status = view_run(&map.view, (struct tool){ VIEW_SCHEMA("map"), .present = view_present });
	map_free(&map);
	return status;
}

COMMAND(map_command, "map", "which task is on which CPU, switch by switch", 90, run_map,
	stream_check);
