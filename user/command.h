/* SPDX-License-Identifier: BSD-2-Clause */
/* A tool. Each loader declares one with COMMAND(), and the linker gathers them into a table. */
#pragma once

#include "base.h"

#define EXIT_USAGE 2
#define EXIT_OUR_FAILURE 125 /* with a workload, whose own status may be 1 */

struct command {
	const char *name;
	const char *summary;
	int rank; /* its place in lists */

	/* argv[0] is "waitscope NAME". Returns the exit status. */
	int (*run)(int argc, char **argv);

	/*
	 * For `check`: whether it can trace here. It may set *detail, which the caller frees, to
	 * what is missing and how to enable it. NULL for a tool that needs nothing.
	 */
	bool (*check)(char **detail);
};

#define COMMAND(variable, ...)                                                                     \
	static const struct command variable = { __VA_ARGS__ };                                    \
	static const struct command *variable##_entry __attribute__((used, section("commands"))) = \
		&variable

/* In order of rank, once main() has begun. */
extern const struct command *__start_commands[], *__stop_commands[];

#define for_each_command(it)                                       \
	for (const struct command **at_ = __start_commands, *(it); \
	     at_ < __stop_commands && ((it) = *at_); at_++)
