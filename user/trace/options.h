/* SPDX-License-Identifier: BSD-2-Clause */
/* The options that mean the same in every tool, as argp children for the tools to pick from. */
#pragma once

#include <argp.h>

#include "command.h"
#include "report/output.h"

struct id_list {
	u32 *ids;
	size_t count;
};

struct name_list {
	char **names;
	size_t count;
};

/* A tool sets its defaults here before parsing. */
struct options {
	/* Who. */
	char **command;
	const char *user;
	struct id_list pids;
	struct id_list tids;
	struct name_list comms;
	struct name_list cgroups;
	struct name_list containers;
	bool all;
	bool has_cpus;
	struct cpu_set cpus;
	u32 max_threads;

	/* How long. */
	u64 duration_ns;
	u64 interval_ns;

	const char *input_path; /* a recording, instead of a live trace */

	/* Rows. */
	const struct schema *schema; /* if set, --sort is checked against it and --help lists it */
	enum grouping grouping;
	const char *grouping_option; /* the one given, if any */
	const char *sort;

	/* Output. */
	const char *output_path;
	struct output output;
};

/* Groups in --help. A tool's own options come first, in groups below these. */
enum {
	HELP_WHO = 10,
	HELP_TIME,
	HELP_ROWS,
	HELP_OUTPUT
};

/* Keys for a tool's options that have no short form start here. */
#define FIRST_TOOL_KEY 0x1000

extern const struct argp who_argp;	/* -- COMMAND, -p, -t, --comm, -c, -C, -a, --user, ... */
extern const struct argp duration_argp; /* -d */
extern const struct argp interval_argp; /* -I */
extern const struct argp grouping_argp; /* --per-* */
extern const struct argp sort_argp;	/* --sort, --top */
extern const struct argp json_argp;	/* -j */
extern const struct argp csv_argp;	/* -x */
extern const struct argp output_argp;	/* -o, --wall-clock */
extern const struct argp input_argp;	/* -i */

extern const struct argp short_sort_argp; /* -s, where perf has it */

/* All of the above but -i and -s, for a list of children. */
#define REPORT_CHILDREN                                                                            \
	{ &who_argp }, { &duration_argp }, { &interval_argp }, { &grouping_argp }, { &sort_argp }, \
		{ &output_argp }, { &json_argp },                                                  \
	{                                                                                          \
		&csv_argp                                                                          \
	}

/*
 * Parses the command line, or exits. @argp is the tool's: its parser gets @input, and is asked
 * about operands first. Its children must be among the above; they fill in @options. Adds -v
 * and -h. Operands end the options once the workload has begun.
 */
void options_parse(const struct argp *argp, int argc, char **argv, void *input,
		   struct options *options);
void options_free(struct options *options);

/* Whether the options name tasks, in another way than by a command. */
bool options_name_tasks(const struct options *options);

/* These say what is wrong, and exit with the status for usage errors. */
#define usage_error(...) (say(__VA_ARGS__), exit(EXIT_USAGE))
u64 option_time(const char *option, const char *text, u64 bare_unit_ns);
u64 option_number(const char *option, const char *text, u64 min, u64 max);
void option_cpus(const char *option, const char *text, struct cpu_set *set);
void option_ids(const char *option, const char *text, struct id_list *list);
void option_names(const char *option, const char *text, struct name_list *list);
/* The index of @text in @choices, which ends with NULL. */
int option_choice(const char *option, const char *text, const char *const *choices);

void name_list_free(struct name_list *list);
