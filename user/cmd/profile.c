// SPDX-License-Identifier: BSD-2-Clause
/* waitscope profile: total, average, longest and self time of every kernel function. */
#include <ctype.h>

#include "command.h"
#include "profile/source.h"

#define MAX_BUFFER_KB (16 * 1024 * 1024)
#define LEAST_BUFFER_KB 8
#define MAX_GRAPH_DEPTH 1000

struct profile {
	struct options options;
	struct profile_source source;
};

enum {
	KEY_GRAPH_OPTS = FIRST_TOOL_KEY
};

static const struct argp_option option_table[] = {
	{ .doc = "Which functions (names or globs; each option may be repeated):", .group = 1 },
	{ "trace-funcs", 'T', "FUNC,..", 0, "Only these" },
	{ "notrace-funcs", 'N', "FUNC,..", 0, "Not these" },
	{ "graph-funcs", 'G', "FUNC,..", 0, "Only these and what they call" },
	{ "nograph-funcs", 'g', "FUNC,..", 0, "Neither these nor what they call" },
	{ "graph-opts", KEY_GRAPH_OPTS, "OPT,..", 0,
	  "depth=N: follow calls N deep; thresh=N: only calls of N us or more; noirqs: not "
	  "interrupt handlers; nosleep-time: only time on a CPU" },
	{ "buffer-size", 'm', "SIZE", 0, "The kernel's buffer for each CPU, such as 512K or 64M" },
	{ 0 },
};

/* ftrace would take a number for an index, and "name:word" for a command to install. */
static void add_filter(struct name_list *list, const char *option, char *argument)
{
	for_each_element(pattern, argument) {
		const char *colon = strchr(pattern, ':');

		if (!*pattern || isdigit(*pattern) || strpbrk(pattern, " \t\n!") ||
		    (colon && strncmp(colon, ":mod:", strlen(":mod:")) != 0))
			usage_error(
				"%s: \"%s\" is no kernel function: write it like vfs_read, 'ext4_*' or '*:mod:xfs'",
				option, pattern);
		*array_push(list->names, list->count) = xstrdup(pattern);
	}
}

static void parse_graph_options(struct graph_settings *settings, char *argument)
{
	static const char *const names[] = { "depth", "thresh", "noirqs", "nosleep-time", NULL };

	for_each_element(element, argument) {
		char *value = element, *name = strsep(&value, "=");

		switch (option_choice("--graph-opts", name, names)) {
		case 0:
			settings->depth = option_number("depth", value ?: "", 1, MAX_GRAPH_DEPTH);
			break;
		case 1:
			settings->thresh_us = option_number("thresh", value ?: "", 0, UINT_MAX);
			break;
		case 2:
			settings->no_irqs = option_number(name, value ?: "1", 0, 1);
			break;
		default:
			settings->no_sleep_time = option_number(name, value ?: "1", 0, 1);
		}
	}
}

static u64 parse_buffer_kb(const char *text)
{
	static const char units[] = "BKMG";
	char *end;
	u64 size = strtoull(text, &end, 10), kb = 0;
	const char *unit = *end && !end[1] ? strchr(units, toupper(*end)) : NULL;

	if (isdigit(*text) && unit && size <= UINT_MAX)
		kb = size << 10 * (unit - units) >> 10;
	if (kb < LEAST_BUFFER_KB || kb > MAX_BUFFER_KB)
		usage_error("-m: \"%s\" is no size from 8K to 16G: write it like 512K or 64M",
			    text);
	return kb;
}

static error_t parse_option(int key, char *argument, struct argp_state *state)
{
	static const char filter_keys[NR_FILTERS] = {
		[FILTER_TRACE] = 'T',
		[FILTER_NOTRACE] = 'N',
		[FILTER_GRAPH] = 'G',
		[FILTER_NOGRAPH] = 'g',
	};
	struct profile *profile = state->input;
	struct graph_settings *settings = &profile->source.settings;

	for (int i = 0; i < NR_FILTERS; i++) {
		if (key == filter_keys[i]) {
			add_filter(&settings->filters[i], (char[]){ '-', key, '\0' }, argument);
			return 0;
		}
	}
	if (key == KEY_GRAPH_OPTS)
		parse_graph_options(settings, argument);
	else if (key == 'm')
		settings->buffer_kb = parse_buffer_kb(argument);
	else
		return ARGP_ERR_UNKNOWN;
	return 0;
}

static const struct argp argp = {
	option_table,
	parse_option,
	"[-- COMMAND...]",
	"Times every kernel function that the targets run. That slows the whole kernel, so it needs "
	"a target, or an explicit -a.\v"
	"Examples:\n"
	"  waitscope profile --graph-opts depth=5 -- sleep 0.1       the outermost five levels\n"
	"  waitscope profile -s self --graph-opts nosleep-time -- ls  CPU time by function\n"
	"  waitscope profile -G vfs_read -p 1234 -d 5                what one process's reads call\n"
	"  waitscope profile -a -T 'tcp_*' --per-comm -d 1           some functions, by task",
	(const struct argp_child[]){ REPORT_CHILDREN, { &short_sort_argp }, { 0 } },
};

static int run_profile(int argc, char **argv)
{
	struct profile profile = { .options = { .schema = &profile_schema,
						.grouping = GROUP_NONE } };
	struct tool tool = { &profile_schema, &profile.source.source, &profile.source.catalog,
			     .print_text = profile_print };
	struct options *options = &profile.options;

	profile_source_init(&profile.source);
	options_parse(&argp, argc, argv, &profile, options);
	if (!options->command && !options->all && !options->has_cpus &&
	    !options_name_tasks(options))
		usage_error(
			"profiling every task is heavy: name a target (-- COMMAND, -p, -c), or insist with -a");
	return run_tool(&tool, options);
}

COMMAND(profile_command, "profile", "total, average, longest and self time of each kernel function",
	50, run_profile, profile_source_check);
