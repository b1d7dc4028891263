// SPDX-License-Identifier: BSD-2-Clause
/* The options of `func`, perf ftrace latency's among them. */
#include "func/settings.h"

#define DEFAULT_LINEAR_BUCKETS 20 /* as in perf */

/* What the bucket options mean depends on -n, which may follow them. */
struct parser {
	struct func_settings *settings;
	const char *range, *min, *max;
	bool nanoseconds;
	bool by_option; /* the functions came with -T or -e, so operands are the command */
};

enum {
	KEY_ATTACH = FIRST_TOOL_KEY,
	KEY_SPLIT,
	KEY_SLOWER,
	KEY_HIST_PER_ROW,
	KEY_RANGE,
	KEY_MIN,
	KEY_MAX,
	KEY_HIDE_EMPTY,
};

static const struct argp_option option_table[] = {
	{ .doc = "What to time:", .group = 1 },
	{ "trace-funcs", 'T', "FUNCTION,..", 0, "The same as the operand, as perf spells it" },
	{ "events", 'e', "A,B", 0, "The time from tracepoint A to B in the same thread" },
	{ "list", 'l', 0, 0, "Only list the functions that match and can be probed" },
	{ "attach", KEY_ATTACH, "HOW", 0,
	  "Force fentry, kprobe.multi or kprobe; for user functions, uretprobe or exits" },
	{ "use-bpf", 'b', 0, 0, "Accepted for perf's sake: BPF is always used" },
	{ .doc = "What to show:", .group = 2 },
	{ "split", KEY_SPLIT, 0, 0, "Divide the time: on a CPU, waiting for one, and asleep" },
	{ "slower", KEY_SLOWER, "TIME", 0, "Also print each call that takes longer, as it ends" },
	{ "call-graph", 'g', 0, 0, "With --slower, print each such call's stack" },
	{ "hist-per-row", KEY_HIST_PER_ROW, 0, 0, "Draw a histogram for each row of the table" },
	{ "bucket-range", KEY_RANGE, "TIME", 0, "Draw buckets of this width, not powers of two" },
	{ "min-latency", KEY_MIN, "TIME", 0, "Start those buckets here" },
	{ "max-latency", KEY_MAX, "TIME", 0, "End them here (by default there are 20)" },
	{ "use-nsec", 'n', 0, 0, "A bare number in those three is nanoseconds, not microseconds" },
	{ "hide-empty", KEY_HIDE_EMPTY, 0, 0, "Leave out empty buckets" },
	{ 0 },
};

static void make_scale(const struct parser *parser, struct linear_scale *scale)
{
	u64 unit = parser->nanoseconds ? 1 : NSEC_PER_USEC, max, count;

	if (!parser->range && !parser->min && !parser->max)
		return;
	if (!parser->range && !parser->max)
		usage_error("--min-latency needs --bucket-range or --max-latency");
	/* Of all times, this one may be 0. */
	if (parser->min && !parse_time(parser->min, unit, &scale->min_ns))
		option_time("--min-latency", parser->min, unit);
	max = parser->max ? option_time("--max-latency", parser->max, unit) : NEVER;
	if (max <= scale->min_ns)
		usage_error("--max-latency must be above --min-latency");
	scale->width_ns = parser->range ? option_time("--bucket-range", parser->range, unit)
					: (max - scale->min_ns - 1) / DEFAULT_LINEAR_BUCKETS + 1;
	count = parser->max ? (max - scale->min_ns - 1) / scale->width_ns + 1
			    : DEFAULT_LINEAR_BUCKETS;
	if (count > MAX_LINEAR_BUCKETS)
		usage_error("that makes %llu buckets, and the most is %d: widen --bucket-range",
			    count, MAX_LINEAR_BUCKETS);
	scale->count = count;
}

static void check_mechanism(const struct func_settings *settings)
{
	bool for_user = settings->mechanism > BY_KPROBE, applies = false;

	for (size_t i = 0; i < settings->patterns.count; i++)
		applies |= !!settings->patterns.list[i].object == for_user;
	if (settings->mechanism != BY_AUTO && !applies)
		usage_error("--attach %s is for %s functions, and none is named",
			    mechanism_names[settings->mechanism], for_user ? "user" : "kernel");
}

static void finish(const struct parser *parser)
{
	struct func_settings *settings = parser->settings;

	if (settings->events.count && (settings->patterns.count || settings->list))
		usage_error("-e times tracepoints, not functions: choose one or the other");
	if (settings->list && !settings->patterns.count)
		patterns_parse(&settings->patterns, "*");
	if (!settings->events.count && !settings->patterns.count)
		usage_error("name a function, such as vfs_read, 'tcp_*' or libc:malloc; "
			    "--list PATTERN finds them");
	if (settings->stacks && !settings->slower_ns)
		usage_error("-g prints the stacks of slow calls: add --slower TIME");
	check_mechanism(settings);
	make_scale(parser, &settings->linear);
}

static error_t parse_subject(int key, char *argument, struct argp_state *state)
{
	struct parser *parser = state->input;
	struct func_settings *settings = parser->settings;
	const char *choices[BY_TRACEPOINTS + 1] = { 0 };
	u64 number;

	switch (key) {
	case ARGP_KEY_ARG:
		/* The shared parser explains a number, which is bcc's interval. */
		if ((state->quoted && state->next > state->quoted) || parser->by_option ||
		    parse_u64(argument, &number))
			return ARGP_ERR_UNKNOWN;
		patterns_parse(&settings->patterns, argument);
		return 0;
	case 'T':
		parser->by_option = true;
		patterns_parse(&settings->patterns, argument);
		return 0;
	case 'e':
		parser->by_option = true;
		option_names("--events", argument, &settings->events);
		if (settings->events.count != 2)
			usage_error(
				"-e takes two tracepoints, such as contention_begin,contention_end");
		return 0;
	case 'l':
		settings->list = true;
		return 0;
	case KEY_ATTACH:
		memcpy(choices, mechanism_names, BY_TRACEPOINTS * sizeof(*choices));
		settings->mechanism = option_choice("--attach", argument, choices);
		return 0;
	case 'b':
		return 0;
	case ARGP_KEY_END:
		finish(parser);
		return 0;
	default:
		return ARGP_ERR_UNKNOWN;
	}
}

static error_t parse_option(int key, char *argument, struct argp_state *state)
{
	struct parser *parser = state->input;
	struct func_settings *settings = parser->settings;

	if (key == KEY_SPLIT)
		settings->split = true;
	else if (key == KEY_SLOWER)
		settings->slower_ns = option_time("--slower", argument, 0);
	else if (key == 'g')
		settings->stacks = true;
	else if (key == KEY_HIST_PER_ROW)
		settings->hist_per_row = true;
	else if (key == KEY_RANGE)
		parser->range = argument;
	else if (key == KEY_MIN)
		parser->min = argument;
	else if (key == KEY_MAX)
		parser->max = argument;
	else if (key == 'n')
		parser->nanoseconds = true;
	else if (key == KEY_HIDE_EMPTY)
		settings->hide_empty = true;
	else
		return parse_subject(key, argument, state);
	return 0;
}

static const struct argp argp = {
	option_table,
	parse_option,
	"FUNCTION,.. [-- COMMAND...]\n-e A,B [-- COMMAND...]\n--list [PATTERN]",
	"Shows how long calls to kernel or user functions took. A FUNCTION is a name or a glob: in the "
	"kernel, or after PATH:, LIBRARY: or, for the target's executable, a bare colon.\v"
	"Examples:\n"
	"  waitscope func synchronize_rcu -d 10                a histogram for one kernel function\n"
	"  waitscope func 'vfs_*' --per-comm -- tar cf x /usr  a table of many, for a command\n"
	"  waitscope func :handle_request -p 1234 --split      was it running, queued or asleep?\n"
	"  waitscope func libc:fsync -p 1234 --slower 10ms -g  each slow call, with its stack\n"
	"  waitscope func -e contention_begin,contention_end   the time between two tracepoints\n"
	"  waitscope func --list 'libc:*alloc*'                what can be probed",
	(const struct argp_child[]){ REPORT_CHILDREN, { &short_sort_argp }, { 0 } },
};

void func_settings_parse(struct func_settings *settings, int argc, char **argv)
{
	struct parser parser = { settings };

	settings->mechanism = BY_AUTO;
	settings->options.grouping = GROUP_NONE;
	options_parse(&argp, argc, argv, &parser, &settings->options);
}

void func_settings_free(struct func_settings *settings)
{
	patterns_free(&settings->patterns);
	name_list_free(&settings->events);
}
