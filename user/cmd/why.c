// SPDX-License-Identifier: BSD-2-Clause
/* waitscope why: wall time by state, the cause of the waiting, and who held the CPU. */
#include "command.h"
#include "views/raw.h"
#include "why/recorded.h"

struct arguments {
	struct options options;
	bool stacks;
};

static const struct argp_option option_table[] = {
	{ .doc = "What to show:", .group = 1 },
	{ "stacks", 'g', 0, 0, "Sample stacks, to show what the holders and the targets ran" },
	{ 0 },
};

static error_t parse_option(int key, char *argument, struct argp_state *state)
{
	struct arguments *arguments = state->input;

	switch (key) {
	case 'g':
		arguments->stacks = true;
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
	"  waitscope why -g -p 1234               also what the holders of its CPU were running\n"
	"  waitscope why -i waitscope.data        as much as a recording can tell",
	(const struct argp_child[]){
		REPORT_CHILDREN, { &short_sort_argp }, { &input_argp }, { &force_argp }, { 0 } },
};

static int run_live(struct tool *tool, struct arguments *arguments)
{
	struct why *why = why_new(tool, &arguments->options);
	int status;

	why_gather_evidence(why, arguments->stacks);
	status = run_tool(tool, &arguments->options);
	why_free(why);
	return status;
}

static int run_recorded(struct tool *tool, struct arguments *arguments)
{
	struct recorded_why recorded;
	int status;

	if (arguments->stacks)
		usage_error(
			"-g samples stacks live: for a recording's, use \"waitscope timehist -i %s\"",
			arguments->options.input_path);
	recorded_why_init(&recorded, tool, &arguments->options);
	status = run_stream_tool(tool, &recorded.stream, &arguments->options);
	recorded_why_free(&recorded);
	return status;
}

static int run_why(int argc, char **argv)
{
	struct arguments arguments = { .options.schema = &why_schema };
	struct options *options = &arguments.options;
	struct tool tool = { .print_text = findings_print };

	options_parse(&argp, argc, argv, &arguments, options);
	/* A recording may have no cgroups, or have had targets of its own. */
	if (!options->grouping_option && !why_has_targets(options) && !options->input_path)
		options->grouping = GROUP_CGROUP;
	return options->input_path ? run_recorded(&tool, &arguments) : run_live(&tool, &arguments);
}

COMMAND(why_command, "why", "where the time went, the cause of the waiting, and who held the CPU",
	20, run_why, why_check);
