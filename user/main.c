// SPDX-License-Identifier: BSD-2-Clause
/* Finds the command and runs it. */
#include <argp.h>
#include <fcntl.h>
#include <unistd.h>

#include "command.h"
#include "util/alloc.h"

const char *argp_program_version = "waitscope " VERSION;

static int by_rank(const void *a, const void *b)
{
	return (*(const struct command *const *)a)->rank -
	       (*(const struct command *const *)b)->rank;
}

static void usage(FILE *file)
{
	fputs("Usage: waitscope COMMAND [OPTION...] [-- WORKLOAD...]\n"
	      "Tells where a Linux task's time went, and why it waited.\n\n"
	      " Commands:\n",
	      file);
	for_each_command(command)
		fprintf(file, "  %-10s %s\n", command->name, command->summary);
	fputs("\nExamples:\n"
	      "  waitscope latency -d 10\n"
	      "  waitscope latency -- make -j8\n\n"
	      "\"waitscope COMMAND --help\" describes a command; \"waitscope --version\" this build.\n",
	      file);
}

static const struct command *find_command(const char *name)
{
	for_each_command(command) {
		if (!strcmp(command->name, name))
			return command;
	}
	return NULL;
}

static int unknown_command(const char *name)
{
	static const char *const habits[][2] = {
		{ "sched", "latency" },
		{ "runqlat", "latency" },
		{ "cpudist", "latency --hist run" },
		{ "runqslower", "timehist --slower 10ms" },
		{ "ftrace", "func" },
		{ "funclatency", "func" },
		{ "offcputime", "offcpu" },
		{ "stats", "schedstat" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(habits); i++) {
		if (!strcmp(name, habits[i][0])) {
			say("no command \"%s\": try \"waitscope %s\"", name, habits[i][1]);
			return EXIT_USAGE;
		}
	}
	if (*name == '-')
		say("a command comes before \"%s\", such as latency or why", name);
	else
		say("no command \"%s\": \"waitscope --help\" lists them", name);
	return EXIT_USAGE;
}

/* A file that we open must not take the number of a closed stream, and with it our messages. */
static void hold_closed_streams(void)
{
	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++) {
		if (fcntl(fd, F_GETFD) < 0)
			open("/", O_PATH | O_CLOEXEC);
	}
}

/* For what is printed without a sink, such as the help. */
static void flush_stdout(void)
{
	if (!fflush(stdout))
		return;
	say("cannot write to standard output: %m");
	_exit(EXIT_FAILURE);
}

int main(int argc, char **argv)
{
	static char name[64];
	const struct command *command;

	hold_closed_streams();
	atexit(flush_stdout);
	qsort(__start_commands, __stop_commands - __start_commands, sizeof(command), by_rank);
	if (argc < 2) {
		usage(stderr);
		return EXIT_USAGE;
	}
	if (!strcmp(argv[1], "--help") || !strcmp(argv[1], "-h") || !strcmp(argv[1], "help")) {
		if (argc == 2) {
			usage(stdout);
			return EXIT_SUCCESS;
		}
		argv[1] = argv[2];
		argv[2] = "--help";
	}
	if (!strcmp(argv[1], "--version") || !strcmp(argv[1], "-V")) {
		puts(argp_program_version);
		return EXIT_SUCCESS;
	}

	command = find_command(argv[1]);
	if (!command)
		return unknown_command(argv[1]);
	snprintf(name, sizeof(name), "waitscope %s", command->name);
	argv[1] = name;
	return command->run(argc - 1, argv + 1);
}
