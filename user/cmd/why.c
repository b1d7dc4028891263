// SPDX-License-Identifier: BSD-2-Clause
/* waitscope why: wall time by state, the cause of the waiting, and who held the CPU. */
#include "command.h"
#include "why/findings.h"

struct arguments {
	struct options options;
	bool stacks;
};

static const struct argp_option option_table[] = {
	{ .doc = "What to show:", .group = 1 },
	{ "stacks", 'g', 0, 0, "Sample stacks, to show what the holders and the targets ran" },
	{ NULL, 's', "KEY,..", 0, "The same as --sort", HELP_ROWS },
	{ 0 },
};

static error_t parse_option(int key, char *argument, struct argp_state *state)
{
	struct arguments *arguments = state->input;

	switch (key) {
	case 'g':
		arguments->stacks = true;
		return 0;
	case 's':
		arguments->options.sort = argument;
		return 0;
	default:
		return ARGP_ERR_UNKNOWN;
	}
}

static const struct argp argp = {
	option_table,
	parse_option,
	"[-- COMMAND...]",
	"Shows where the targets' time went, and names the cause of their waiting for a CPU. "
	"Without a target, it ranks the machine's cgroups.\v"
	"Examples:\n"
	"  waitscope why -- ./build.sh            a command and all that it starts\n"
	"  waitscope why --container redis -d 10  one container, for ten seconds\n"
	"  waitscope why --per-container -d 10    which containers are worst off, and why\n"
	"  waitscope why -g -p 1234               also what the holders of its CPU were running",
	(const struct argp_child[]){ REPORT_CHILDREN, { 0 } },
};

static int run_why(int argc, char **argv)
{
	struct arguments arguments = { .options.schema = &why_schema };
	struct options *options = &arguments.options;
	struct tool tool = { .print_text = findings_print };
	struct why *why;
	int status;

	options_parse(&argp, argc, argv, &arguments, options);
	if (!options->grouping_option && !why_has_targets(options))
		options->grouping = GROUP_CGROUP;
	why = why_new(&tool, options);
	if (arguments.stacks)
		why_sample_stacks(why);
	status = run_tool(&tool, options);
	why_free(why);
	return status;
}

COMMAND(why_command, "why", "where the time went, the cause of the waiting, and who held the CPU",
	20, run_why, why_check);
