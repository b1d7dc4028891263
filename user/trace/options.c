// SPDX-License-Identifier: BSD-2-Clause
/* The options that mean the same in every tool. */
#include "trace/options.h"

#include <ctype.h>

#include "report/sort.h"
#include "util/file.h"

#define MAX_LIKELY_SECONDS 300

enum {
	KEY_COMM = 0x100,
	KEY_CONTAINER,
	KEY_USER,
	KEY_MAX_THREADS,
	KEY_SORT,
	KEY_TOP,
	KEY_WALL_CLOCK,
	KEY_PER = 0x200, /* plus the grouping */
};

/* argp gives a child no input unless its parent passes one on, which would burden every tool. */
static struct options *parsed;

bool options_name_tasks(const struct options *options)
{
	return options->pids.count || options->tids.count || options->comms.count ||
	       options->cgroups.count || options->containers.count;
}

static void take_command(struct argp_state *state)
{
	char **words = &state->argv[state->next - 1];
	u64 seconds, count;

	if (!state->quoted && parse_u64(words[0], &seconds)) {
		if ((parsed->pids.count || parsed->tids.count) && seconds > MAX_LIKELY_SECONDS)
			usage_error("\"%s\" is no command: join ids with commas, or quote the list",
				    words[0]);
		if (words[1] && parse_u64(words[1], &count))
			usage_error(
				"\"%s %s\" is no command: for that interval and count, use -I %llus -d %llu",
				words[0], words[1], seconds, seconds * count);
		usage_error(
			"\"%s\" is no command: use -d %s for a duration, or -I %ss for intervals",
			words[0], words[0], words[0]);
	}
	parsed->command = words;
	state->next = state->argc;
}

static void check_who(const struct options *options)
{
	if (options->user && !options->command)
		usage_error("--user is for a workload: add -- COMMAND");
	if (options->comms.count > MAX_TARGET_COMMS)
		usage_error("--comm takes at most %d names", MAX_TARGET_COMMS);
	if (options->cgroups.count > MAX_TARGET_CGROUPS)
		usage_error("--cgroup takes at most %d paths: name their parent",
			    MAX_TARGET_CGROUPS);
}

static error_t parse_who(int key, char *argument, struct argp_state *state)
{
	switch (key) {
	case 'p':
		if (argument[0] == '-' && !isdigit(argument[1]))
			usage_error(
				"-p takes process ids; for a row per thread, as with perf's -p, "
				"use --per-thread");
		option_ids("--pid", argument, &parsed->pids);
		return 0;
	case 't':
		option_ids("--tid", argument, &parsed->tids);
		return 0;
	case KEY_COMM:
		option_names("--comm", argument, &parsed->comms);
		return 0;
	case 'c':
		*array_push(parsed->cgroups.names, parsed->cgroups.count) = xstrdup(argument);
		return 0;
	case KEY_CONTAINER:
		option_names("--container", argument, &parsed->containers);
		return 0;
	case 'C':
		option_cpus("--cpu", argument, &parsed->cpus);
		parsed->has_cpus = true;
		return 0;
	case 'a':
		parsed->all = true;
		return 0;
	case KEY_USER:
		parsed->user = argument;
		return 0;
	case KEY_MAX_THREADS:
		parsed->max_threads = option_number("--max-threads", argument, 1, MAX_TIDS);
		return 0;
	case ARGP_KEY_ARG:
		take_command(state);
		return 0;
	case ARGP_KEY_END:
		check_who(parsed);
		return 0;
	default:
		return ARGP_ERR_UNKNOWN;
	}
}

const struct argp who_argp = {
	(const struct argp_option[]){
		{ .doc = "Who (kinds intersect; beside any but --comm, a COMMAND only sets the time):",
		  .group = HELP_WHO },
		{ "pid", 'p', "PID,..", 0, "These processes: all their threads, later ones too" },
		{ "tid", 't', "TID,..", 0, "These threads" },
		{ "comm", KEY_COMM, "NAME,..", 0, "Tasks while they have one of these names" },
		{ "cgroup", 'c', "PATH", 0, "This cgroup (v1 or v2) and those below it" },
		{ "container", KEY_CONTAINER, "NAME|ID", 0,
		  "This container: its name, the start of its id, or namespace/pod" },
		{ "cpu", 'C', "CPULIST", 0, "What happens on these CPUs, such as 0,2-5" },
		{ "all-cpus", 'a', 0, 0, "Every task, even with a COMMAND" },
		{ "user", KEY_USER, "NAME", 0, "Run the COMMAND as this user" },
		{ "max-threads", KEY_MAX_THREADS, "N", 0, "Size the tables for N live threads" },
		{ 0 },
	},
	parse_who,
};

static error_t parse_time_option(int key, char *argument, struct argp_state *state)
{
	const char *option = key == 'd' ? "--duration" : "--interval";
	u64 *ns = key == 'd' ? &parsed->duration_ns : &parsed->interval_ns;

	if (key != 'd' && key != 'I')
		return ARGP_ERR_UNKNOWN;
	*ns = option_time(option, argument, key == 'd' ? NSEC_PER_SEC : NSEC_PER_MSEC);
	if (*ns < NSEC_PER_MSEC)
		usage_error("%s: \"%s\" is too short: the least is 1ms", option, argument);
	return 0;
}

const struct argp duration_argp = {
	(const struct argp_option[]){
		{ .doc = "How long (by default until Ctrl-C, or until the targets exit):",
		  .group = HELP_TIME },
		{ "duration", 'd', "TIME", 0,
		  "Stop after TIME: 500ms, 2m; a bare number is seconds" },
		{ 0 },
	},
	parse_time_option,
};

const struct argp interval_argp = {
	(const struct argp_option[]){
		{ "interval", 'I', "TIME", 0, "Report every TIME; a bare number is milliseconds",
		  HELP_TIME },
		{ 0 },
	},
	parse_time_option,
};

static error_t parse_grouping(int key, char *argument, struct argp_state *state)
{
	enum grouping grouping = key == 'A' ? GROUP_CPU : key - KEY_PER;

	if (key != 'A' && (key < KEY_PER || key >= KEY_PER + GROUP_NONE))
		return ARGP_ERR_UNKNOWN;
	if (parsed->grouping_option && grouping != parsed->grouping)
		usage_error("--per-%s and --per-%s exclude each other: choose one",
			    parsed->grouping_option, grouping_name(grouping));
	parsed->grouping = grouping;
	parsed->grouping_option = grouping_name(grouping);
	return 0;
}

const struct argp grouping_argp = {
	(const struct argp_option[]){
		{ .doc = "Rows:", .group = HELP_ROWS },
		{ "per-comm", KEY_PER + GROUP_COMM, 0, 0, "A row for each task name" },
		{ "per-thread", KEY_PER + GROUP_THREAD, 0, 0, "A row for each thread" },
		{ "per-process", KEY_PER + GROUP_PROCESS, 0, 0, "A row for each process" },
		{ "per-cgroup", KEY_PER + GROUP_CGROUP, 0, 0,
		  "A row for each cgroup of the cpu controller" },
		{ "per-container", KEY_PER + GROUP_CONTAINER, 0, 0, "A row for each container" },
		{ "per-cpu", 'A', 0, 0, "A row for each CPU" },
		{ "per-core", KEY_PER + GROUP_CORE, 0, 0, "A row for each core" },
		{ "per-cluster", KEY_PER + GROUP_CLUSTER, 0, 0, "A row for each cluster of cores" },
		{ "per-cache", KEY_PER + GROUP_CACHE, 0, 0, "A row for each last-level cache" },
		{ "per-die", KEY_PER + GROUP_DIE, 0, 0, "A row for each die" },
		{ "per-socket", KEY_PER + GROUP_SOCKET, 0, 0, "A row for each socket" },
		{ "per-node", KEY_PER + GROUP_NODE, 0, 0, "A row for each NUMA node" },
		{ 0 },
	},
	parse_grouping,
};

static void check_sort(const struct options *options)
{
	char *unknown = options->schema && options->sort
				? sort_unknown_key(options->schema, options->sort)
				: NULL;

	if (unknown)
		usage_error("--sort: \"%s\" is not one of %s", unknown,
			    sort_key_list(options->schema));
}

static error_t parse_sort(int key, char *argument, struct argp_state *state)
{
	if (key == KEY_SORT || key == 's')
		parsed->sort = argument;
	else if (key == KEY_TOP)
		parsed->output.top = option_number("--top", argument, 1, INT_MAX);
	else if (key == ARGP_KEY_END)
		check_sort(parsed);
	else
		return ARGP_ERR_UNKNOWN;
	return 0;
}

/* The sort keys and the columns' meanings come from the tool's column table. */
static char *describe_columns(int key, const char *text, void *input)
{
	const struct schema *schema = parsed ? parsed->schema : NULL;
	AUTO_FREE char *keys = NULL;
	char *help = NULL;

	if (schema && key == KEY_SORT) {
		keys = sort_key_list(schema);
		return xasprintf("%s: %s", text, keys);
	}
	if (!schema || key != ARGP_KEY_HELP_EXTRA)
		return (char *)text;
	for_each_column(column, schema) {
		AUTO_FREE char *before = NULL;

		if (!column->heading || !column->help)
			continue;
		before = help;
		help = xasprintf("%s  %-10s %s\n", before ?: "Columns:\n", column->heading,
				 column->help);
	}
	return help;
}

const struct argp sort_argp = {
	(const struct argp_option[]){
		{ "sort", KEY_SORT, "KEY,..", 0, "Order the rows", HELP_ROWS },
		{ "top", KEY_TOP, "N", 0, "Show N rows (a table has 10, JSON and CSV all)",
		  HELP_ROWS },
		{ 0 },
	},
	parse_sort,
	.help_filter = describe_columns,
};

const struct argp short_sort_argp = {
	(const struct argp_option[]){
		{ NULL, 's', "KEY,..", 0, "The same as --sort", HELP_ROWS },
		{ 0 },
	},
	parse_sort,
};

static void choose_format(enum format format)
{
	if (parsed->output.format != FORMAT_TEXT && parsed->output.format != format)
		usage_error("--json and -x exclude each other: choose one");
	parsed->output.format = format;
}

static error_t parse_output(int key, char *argument, struct argp_state *state)
{
	switch (key) {
	case 'j':
		choose_format(FORMAT_JSON);
		return 0;
	case 'x':
		if (!*argument || strpbrk(argument, "\"\r\n.+-e0123456789"))
			usage_error("-x: \"%s\" cannot separate fields: try -x, or -x';'",
				    argument);
		choose_format(FORMAT_CSV);
		parsed->output.separator = strcmp(argument, "\\t") != 0 ? argument : "\t";
		return 0;
	case 'o':
		parsed->output_path = argument;
		return 0;
	case KEY_WALL_CLOCK:
		parsed->output.wall_clock = true;
		return 0;
	case 'v':
		verbose = true;
		return 0;
	case 'h':
		argp_state_help(state, stdout, ARGP_HELP_STD_HELP);
		return 0;
	default:
		return ARGP_ERR_UNKNOWN;
	}
}

const struct argp json_argp = {
	(const struct argp_option[]){
		{ "json", 'j', 0, 0, "JSON, one object to a line", HELP_OUTPUT },
		{ 0 },
	},
	parse_output,
};

const struct argp csv_argp = {
	(const struct argp_option[]){
		{ "field-separator", 'x', "SEP", 0, "CSV, with SEP between the fields",
		  HELP_OUTPUT },
		{ 0 },
	},
	parse_output,
};

const struct argp output_argp = {
	(const struct argp_option[]){
		{ .doc = "Output:", .group = HELP_OUTPUT },
		{ "output", 'o', "FILE", 0, "Write to FILE instead of standard output" },
		{ "wall-clock", KEY_WALL_CLOCK, 0, 0, "Print moments as the time of day" },
		{ 0 },
	},
	parse_output,
};

static const struct argp general_argp = {
	(const struct argp_option[]){
		{ "verbose", 'v', 0, 0, "Say more, the kernel's and libbpf's messages included",
		  -1 },
		{ NULL, 'h', 0, OPTION_HIDDEN },
		{ 0 },
	},
	parse_output,
};

static error_t parse_input(int key, char *argument, struct argp_state *state)
{
	if (key == 'i')
		parsed->input_path = argument;
	else if (key != ARGP_KEY_END)
		return ARGP_ERR_UNKNOWN;
	if (key == ARGP_KEY_END && same_file(parsed->input_path, parsed->output_path))
		usage_error("-o would overwrite the recording \"%s\": name another file",
			    parsed->input_path);
	if (parsed->input_path && parsed->command)
		usage_error("-i reads a recording, so it cannot run \"%s\": drop one of them",
			    parsed->command[0]);
	return 0;
}

const struct argp input_argp = {
	(const struct argp_option[]){
		{ "input", 'i', "FILE", 0,
		  "Read a recording (\"-\": standard input) instead of tracing", HELP_TIME },
		{ 0 },
	},
	parse_input,
};

void options_parse(const struct argp *argp, int argc, char **argv, void *input,
		   struct options *options)
{
	struct argp_child children[32] = { { &general_argp } };
	struct argp whole = *argp;
	bool ends_in_p = !strcmp(argv[argc - 1], "-p");
	bool own_format = !getenv("ARGP_HELP_FMT");

	for (size_t i = 0; argp->children && argp->children[i].argp; i++)
		children[i + 1] = argp->children[i];
	whole.children = children;
	parsed = options;
	argp_err_exit_status = EXIT_USAGE;
	setenv("ARGP_HELP_FMT", "rmargin=100,opt-doc-col=30,no-dup-args-note", false);
	/* If a final -p is ours, it takes this and gets our message, not getopt's. */
	argv[argc] = ends_in_p ? "--" : NULL;
	if (argp_parse(&whole, argc + ends_in_p, argv, ARGP_IN_ORDER, NULL, input))
		exit(EXIT_USAGE);
	argv[argc] = NULL;
	/* The workload inherits our environment. */
	if (own_format)
		unsetenv("ARGP_HELP_FMT");
	if (options->command)
		out_of_memory_status = EXIT_OUR_FAILURE;
	options->output.intervals = options->interval_ns;
}

void options_free(struct options *options)
{
	free(options->pids.ids);
	free(options->tids.ids);
	name_list_free(&options->comms);
	name_list_free(&options->cgroups);
	name_list_free(&options->containers);
}
