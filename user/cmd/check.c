// SPDX-License-Identifier: BSD-2-Clause
/* waitscope check: what this kernel and this user allow, and how to enable the rest. */
#include <sys/utsname.h>
#include <unistd.h>

#include "command.h"
#include "trace/options.h"

static const struct argp argp = {
	.doc = "Says which tools work with this kernel and this user, and how to enable the rest. "
	       "Exits with 1 if none can trace.\v"
	       "Examples:\n"
	       "  waitscope check\n"
	       "  waitscope check -v    with the kernel's reasons in full",
};

static void print_machine(void)
{
	struct hierarchy cpu;
	struct utsname system;

	uname(&system);
	hierarchy_of_controller("cpu", &cpu);
	printf("Linux %s on %s, user id %u, ", system.release, system.machine, geteuid());
	if (cpu.mount)
		printf("cpu controller on cgroup v%d at %s\n\n", cpu.id ? 1 : 2, cpu.mount);
	else
		printf("no cgroup mount: cgroups show as numbers until there is one\n\n");
	hierarchy_free(&cpu);
}

static int run_check(int argc, char **argv)
{
	struct options options = { 0 };
	bool can_trace = false;

	options_parse(&argp, argc, argv, NULL, &options);
	print_machine();
	for_each_command(command) {
		AUTO_FREE char *detail = NULL;
		bool works;

		if (command->run == run_check)
			continue;
		works = !command->check || command->check(&detail);
		can_trace |= works && command->check && !detail;
		printf("%-10s %s%s%s\n", command->name,
		       !works	? "no"
		       : detail ? "partly"
				: "yes",
		       detail ? ": " : "", detail ?: "");
	}
	return can_trace ? EXIT_SUCCESS : EXIT_FAILURE;
}

COMMAND(check_command, "check", "what this kernel and user allow, and how to enable the rest", 1000,
	run_check);
