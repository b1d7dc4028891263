// SPDX-License-Identifier: BSD-2-Clause
/* waitscope diff: two saved reports side by side. */
#include <signal.h>

#include "command.h"
#include "diff/print.h"
#include "report/sink.h"
#include "trace/options.h"

#define EXIT_CONDITION_HOLDS 3

struct diff {
	struct options options;
	const char *paths[NR_SIDES];
	struct condition *conditions;
	size_t nr_conditions;
	struct comparison comparison;
};

static const struct argp_option option_table[] = {
	{ .doc = "For a CI job:", .group = 1 },
	{ "fail-if", FIRST_TOOL_KEY, "CONDITION", 0, "Exit with 3 if it holds; may be repeated" },
	{ .doc = "Rows:", .group = HELP_ROWS },
	{ .doc = "Output:", .group = HELP_OUTPUT },
	{ "output", 'o', "FILE", 0, "Write to FILE instead of standard output" },
	{ 0 },
};

static error_t parse_option(int key, char *argument, struct argp_state *state)
{
	struct diff *diff = state->input;
	const char *problem;

	switch (key) {
	case FIRST_TOOL_KEY:
		problem = condition_parse(array_push(diff->conditions, diff->nr_conditions),
					  argument);
		if (problem)
			usage_error("--fail-if \"%s\": %s", argument, problem);
		return 0;
	case 'o':
		diff->options.output_path = argument;
		return 0;
	case ARGP_KEY_ARG:
		if (state->arg_num >= NR_SIDES)
			usage_error("\"%s\" is one file too many: diff compares two", argument);
		diff->paths[state->arg_num] = argument;
		return 0;
	case ARGP_KEY_END:
		if (!diff->paths[AFTER])
			usage_error(
				"diff needs two files, BEFORE and AFTER, each saved with --json");
		return 0;
	default:
		return ARGP_ERR_UNKNOWN;
	}
}

static const struct argp argp = {
	option_table,
	parse_option,
	"BEFORE.json AFTER.json",
	"Says what got better or worse between two reports of latency, why, func, profile or stat.\n"
	"--sort takes one figure.\v"
	"A condition is FIGURE, FIGURE/s or FIGURE@ROW, then > >= < or <=, then a limit:\n"
	"  delay.p99>+20%            it grew by more than 20%\n"
	"  delay.max@nginx>+5ms      in that row, it grew by more than 5ms\n"
	"  context-switches/s>1000   the rate in AFTER is above 1000\n\n"
	"Examples:\n"
	"  waitscope latency --json -o before.json -- ./benchmark\n"
	"  waitscope diff before.json after.json\n"
	"  waitscope diff before.json after.json --fail-if 'delay.p99>+20%'",
	(const struct argp_child[]){ { &sort_argp }, { &json_argp }, { &csv_argp }, { 0 } },
};

static int print(struct diff *diff)
{
	struct output *output = &diff->options.output;
	struct sink sink;
	bool opened = !sink_open(&sink, output, diff->options.output_path) && !sink_claim(&sink);

	/* A reader that leaves early must not cost the verdict. */
	signal(SIGPIPE, SIG_IGN);
	if (opened && output->format == FORMAT_JSON)
		diff_print_json(output, &diff->comparison, diff->conditions, diff->nr_conditions);
	else if (opened && output->format == FORMAT_CSV)
		diff_print_csv(output, &diff->comparison);
	else if (opened)
		diff_print_text(output, &diff->comparison);
	return sink_close(&sink);
}

static int compare(struct diff *diff)
{
	struct comparison *comparison = &diff->comparison;
	int status = EXIT_SUCCESS;

	if (comparison_open(comparison, diff->paths))
		return EXIT_FAILURE;
	if (diff->options.sort) {
		const struct figure *by =
			comparison_figure(comparison, "--sort", diff->options.sort);

		if (!by)
			return EXIT_USAGE;
		comparison_sort(comparison, by);
	}
	for (size_t i = 0; i < diff->nr_conditions && !status; i++)
		status = condition_test(&diff->conditions[i], comparison);
	if (status)
		return status;
	if (print(diff))
		return EXIT_FAILURE;
	for (size_t i = 0; i < diff->nr_conditions; i++) {
		const struct condition *condition = &diff->conditions[i];
		AUTO_FREE char *finding =
			change_finding(condition->figure, condition->found, condition->per_second);

		say("%s: %s (%s)", condition->holds ? "failed" : "passed", condition->text,
		    finding);
		if (condition->holds)
			status = EXIT_CONDITION_HOLDS;
	}
	return status;
}

static int run_diff(int argc, char **argv)
{
	struct diff diff = { 0 };
	int status;

	options_parse(&argp, argc, argv, &diff, &diff.options);
	status = compare(&diff);
	for (size_t i = 0; i < diff.nr_conditions; i++)
		free(diff.conditions[i].figure_name);
	free(diff.conditions);
	comparison_free(&diff.comparison);
	options_free(&diff.options);
	return status;
}

COMMAND(diff_command, "diff", "two saved JSON reports side by side", 140, run_diff);
