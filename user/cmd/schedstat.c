// SPDX-License-Identifier: BSD-2-Clause
/* waitscope schedstat: the scheduler's own counters, by CPU and domain. */
#include "command.h"
#include "schedstat/recorder.h"
#include "schedstat/sheet.h"

#define DEFAULT_PATH "schedstat.data"

enum action {
	RECORD,
	REPORT,
	DIFF,
	RECORD_AND_REPORT,
};

struct schedstat {
	struct options options;
	enum action action;
	const char *files[MAX_SIDES];
	int nr_files;
	const char *data_path;
	bool has_cpus; /* not the options', which would make them a target */
	struct cpu_set cpus;
	struct recorder recorder;
};

enum {
	KEY_DATA = FIRST_TOOL_KEY,
	KEY_USER
};

static const char *const actions[] = { "record", "report", "diff", NULL };

static const struct argp_option option_table[] = {
	{ .doc = "Recording:", .group = 1 },
	{ "data", KEY_DATA, "FILE", 0, "Record to FILE instead of " DEFAULT_PATH },
	{ "user", KEY_USER, "NAME", 0, "Run the COMMAND as this user" },
	{ .doc = "Reports (-v describes every field):", .group = HELP_OUTPUT },
	{ "input", 'i', "FILE", 0, "The same as the operand FILE (\"-\": standard input)" },
	{ "cpu", 'C', "CPULIST", 0, "Only these CPUs, such as 0,2-5" },
	{ "output", 'o', "FILE", 0, "Write the report, or for record the recording, to FILE" },
	{ 0 },
};

static void add_file(struct schedstat *schedstat, const char *path)
{
	if (schedstat->nr_files == MAX_SIDES)
		usage_error("\"%s\" is one file too many: a report or a diff takes two at most",
			    path);
	schedstat->files[schedstat->nr_files++] = path;
}

static void take_operand(struct schedstat *schedstat, char *operand, struct argp_state *state)
{
	if (schedstat->action == REPORT || schedstat->action == DIFF) {
		add_file(schedstat, operand);
	} else if (schedstat->action == RECORD || state->quoted) {
		schedstat->options.command = &state->argv[state->next - 1];
		state->next = state->argc;
	} else {
		schedstat->action =
			option_choice("the action (a COMMAND follows \"--\")", operand, actions);
	}
}

static void check_options(const struct schedstat *schedstat)
{
	const struct options *options = &schedstat->options;
	bool reads = schedstat->action == REPORT || schedstat->action == DIFF;

	if (reads && (options->duration_ns || schedstat->data_path))
		usage_error("-d and --data are for recording, not for \"%s\"",
			    actions[schedstat->action]);
	if (!reads && schedstat->nr_files)
		usage_error("-i reads a recording: use it with \"report\" or \"diff\"");
	if (options->user && !options->command)
		usage_error("--user is for a workload: add -- COMMAND");
	if (schedstat->action == RECORD &&
	    (schedstat->has_cpus || options->output.format != FORMAT_TEXT))
		usage_error("a recording holds everything: give -C, -j and -x to \"report\"");
}

static error_t parse_option(int key, char *argument, struct argp_state *state)
{
	struct schedstat *schedstat = state->input;

	if (key == KEY_DATA) {
		schedstat->data_path = argument;
	} else if (key == KEY_USER) {
		schedstat->options.user = argument;
	} else if (key == 'i') {
		add_file(schedstat, argument);
	} else if (key == 'C') {
		option_cpus("--cpu", argument, &schedstat->cpus);
		schedstat->has_cpus = true;
	} else if (key == 'o') {
		schedstat->options.output_path = argument;
	} else if (key == ARGP_KEY_ARG) {
		take_operand(schedstat, argument, state);
	} else if (key == ARGP_KEY_END) {
		check_options(schedstat);
	} else {
		return ARGP_ERR_UNKNOWN;
	}
	return 0;
}

static const struct argp argp = {
	option_table,
	parse_option,
	"[-- COMMAND...]\nrecord [-- COMMAND...]\nreport [FILE | BEFORE AFTER]\ndiff [FILE FILE]",
	"Shows how the counters of /proc/schedstat grew: switches, wakeups, run delay and load "
	"balancing, for each CPU and scheduling domain. Without an action, it records and reports.\v"
	"Examples:\n"
	"  waitscope schedstat -- make -j8                  record and report\n"
	"  waitscope schedstat record -d 10                 the last recording becomes " DEFAULT_PATH
	".old\n"
	"  waitscope schedstat diff                         those two, side by side\n"
	"  waitscope schedstat report before.txt after.txt  two plain copies of /proc/schedstat",
	(const struct argp_child[]){ { &duration_argp }, { &json_argp }, { &csv_argp }, { 0 } },
};

static int print_sheet(const struct schedstat *schedstat, struct sheet *sheet, struct sink *sink)
{
	const struct output *output = sink->output;

	if (sheet_compute(sheet, schedstat->has_cpus ? &schedstat->cpus : NULL) || sink_claim(sink))
		return -1;
	if (output->format == FORMAT_JSON)
		sheet_print_json(output, sheet);
	else if (output->format == FORMAT_CSV)
		sheet_print_csv(output, sheet);
	else
		sheet_print_text(output, sheet, verbose);
	return sink_flush(sink);
}

static int present_recording(struct run *run, struct report **report, bool last)
{
	struct schedstat *schedstat = run->tool->context;
	const struct recorder *recorder = &schedstat->recorder;
	AUTO_FCLOSE FILE *file = NULL;
	struct sheet sheet = { .nr_sides = 1 };
	int result = recorder_save(recorder);

	if (schedstat->action == RECORD) {
		if (!result && strcmp(recorder->path, "-") != 0)
			say("wrote %s; \"waitscope schedstat report\" shows it", recorder->path);
		return result;
	}
	file = fmemopen(recorder->text, strlen(recorder->text), "r");
	if (!file)
		out_of_memory();
	result |= snapshots_parse(&sheet.periods[0].pair, file, recorder->path)
			  ?: print_sheet(schedstat, &sheet, &run->sink);
	sheet_free(&sheet);
	return result;
}

static int record(struct schedstat *schedstat)
{
	static const struct schema no_rows = { "schedstat" };
	struct tool tool = { &no_rows, &schedstat->recorder.source, schedstat,
			     .present = present_recording };
	struct options *options = &schedstat->options;
	const char *path = schedstat->data_path ?: DEFAULT_PATH;

	if (schedstat->action == RECORD && options->output_path) {
		path = options->output_path;
		options->output_path = NULL;
	}
	options->all = true;
	tool.data_on_stdout = !strcmp(path, "-");
	recorder_init(&schedstat->recorder, path);
	return run_tool(&tool, options);
}

static int show(struct schedstat *schedstat)
{
	struct sheet sheet = { .nr_sides = schedstat->action == DIFF ? 2 : 1 };
	struct sink sink;
	int result = sink_open(&sink, &schedstat->options.output, schedstat->options.output_path);

	if (schedstat->action == DIFF && !schedstat->nr_files)
		add_file(schedstat, DEFAULT_PATH ".old");
	if (schedstat->nr_files < sheet.nr_sides)
		add_file(schedstat, DEFAULT_PATH);
	for (int i = 0; i < schedstat->nr_files && !result; i++)
		result = snapshots_read(&sheet.periods[i % sheet.nr_sides].pair,
					schedstat->files[i]);
	result = result ?: print_sheet(schedstat, &sheet, &sink);
	sheet_free(&sheet);
	return sink_close(&sink) || (result && !sink.reader_left) ? EXIT_FAILURE : EXIT_SUCCESS;
}

static int run_schedstat(int argc, char **argv)
{
	struct schedstat schedstat = { .action = RECORD_AND_REPORT };

	options_parse(&argp, argc, argv, &schedstat, &schedstat.options);
	if (schedstat.action == REPORT || schedstat.action == DIFF)
		return show(&schedstat);
	return record(&schedstat);
}

/* Reports and diffs work anywhere. */
static bool check_schedstat(char **detail)
{
	*detail = recorder_obstacle();
	return true;
}

COMMAND(schedstat_command, "schedstat", "the scheduler's own counters, by CPU and domain", 130,
	run_schedstat, check_schedstat);
