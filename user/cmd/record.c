// SPDX-License-Identifier: BSD-2-Clause
/* waitscope record: scheduler events to a file. */
#include "command.h"
#include "record/recorder.h"

#define MB 1000000ULL
#define DEFAULT_BUFFER_MB 64
#define DEFAULT_KEEP 10
#define LONGEST_DEFAULT_AFTERMATH_NS NSEC_PER_SEC

struct arguments {
	const char *path;
	bool stacks;
	struct flight_options flight;
	const char *needs_last; /* an option that was given, and does */
	const char *needs_trigger;
};

enum {
	KEY_LAST = FIRST_TOOL_KEY,
	KEY_TRIGGER,
	KEY_AFTERMATH,
	KEY_IGNORE_QUOTA,
	KEY_KEEP,
	KEY_BUFFER,
};

static const struct argp_option option_table[] = {
	{ .doc = "What to write:", .group = 1 },
	{ "output", 'o', "FILE", 0, "Write here, not to " DEFAULT_RECORDING "; - is a pipe" },
	{ "call-graph", 'g', 0, 0, "Add the stack of each task as it leaves the CPU" },
	{ .doc = "Flight recorder:", .group = 2 },
	{ "last", KEY_LAST, "TIME", 0,
	  "Keep only this much of the past; write it at the end, and on SIGUSR2" },
	{ "trigger", KEY_TRIGGER, "TIME", 0, "Also write it whenever a task is delayed this long" },
	{ "aftermath", KEY_AFTERMATH, "TIME", 0,
	  "Include this much after that delay (default: a quarter of --last, at most 1s)" },
	{ "ignore-quota", KEY_IGNORE_QUOTA, 0, 0,
	  "Time that a CPU quota throttled the task does not count toward --trigger" },
	{ "keep", KEY_KEEP, "N", 0, "Keep the latest N dated files (default: 10)" },
	{ "buffer", KEY_BUFFER, "MB", 0, "Hold at most this much in memory (default: 64)" },
	{ 0 },
};

static void check(struct arguments *arguments)
{
	struct flight_options *flight = &arguments->flight;

	if (arguments->needs_trigger && !flight->trigger_ns)
		usage_error("%s needs --trigger TIME", arguments->needs_trigger);
	if (arguments->needs_last && !flight->last_ns)
		usage_error("%s needs --last TIME, for how much of the past to keep",
			    arguments->needs_last);
	if (!flight->aftermath_ns)
		flight->aftermath_ns = min_u64(flight->last_ns / 4, LONGEST_DEFAULT_AFTERMATH_NS);
}

static error_t parse_option(int key, char *argument, struct argp_state *state)
{
	struct arguments *arguments = state->input;
	struct flight_options *flight = &arguments->flight;

	switch (key) {
	case 'o':
		arguments->path = argument;
		return 0;
	case 'g':
		arguments->stacks = true;
		return 0;
	case KEY_LAST:
		flight->last_ns = option_time("--last", argument, 0);
		return 0;
	case KEY_TRIGGER:
		flight->trigger_ns = option_time(arguments->needs_last = "--trigger", argument, 0);
		return 0;
	case KEY_AFTERMATH:
		flight->aftermath_ns =
			option_time(arguments->needs_trigger = "--aftermath", argument, 0);
		return 0;
	case KEY_IGNORE_QUOTA:
		flight->ignore_quota = true;
		arguments->needs_trigger = "--ignore-quota";
		return 0;
	case KEY_KEEP:
		flight->keep = option_number(arguments->needs_last = "--keep", argument, 1, 100000);
		return 0;
	case KEY_BUFFER:
		flight->buffer_size = MB * option_number(arguments->needs_last = "--buffer",
							 argument, 1, 1000000);
		return 0;
	default:
		return ARGP_ERR_UNKNOWN;
	}
}

static const struct argp argp = {
	option_table,
	parse_option,
	"[-- COMMAND...]",
	"Writes scheduler events to a file, for latency, why, timehist, map, script, timeline and "
	"replay to read with -i.\v"
	"Examples:\n"
	"  waitscope record -- make -j8                   a command and all that it starts\n"
	"  waitscope record -g -d 5 -o web.data           the whole machine, with stacks\n"
	"  waitscope record --last 10s --trigger 50ms     catch a rare stall overnight\n"
	"  waitscope record -o - | waitscope latency -i -",
	(const struct argp_child[]){ { &who_argp }, { &duration_argp }, { 0 } },
};

static int run_record(int argc, char **argv)
{
	struct arguments arguments = {
		DEFAULT_RECORDING,
		.flight = { .buffer_size = DEFAULT_BUFFER_MB * MB, .keep = DEFAULT_KEEP },
	};
	struct options options = { 0 };

	options_parse(&argp, argc, argv, &arguments, &options);
	check(&arguments);
	return record(arguments.path, arguments.stacks, &arguments.flight, &options);
}

COMMAND(record_command, "record", "scheduler events to a file", 70, run_record, stream_check);
