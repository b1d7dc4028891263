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

struct verdict {
	bool (*check)(char **detail);
	bool works;
	char *detail;
};

/* Several commands share a check, which loads their programs once. @verdicts has room for all. */
static const struct verdict *verdict_of(const struct command *command, struct verdict *verdicts)
{
	static const struct verdict needs_nothing = { .works = true };

	if (!command->check)
		return &needs_nothing;
	while (verdicts->check && verdicts->check != command->check)
		verdicts++;
	if (!verdicts->check) {
		verdicts->check = command->check;
		verdicts->works = command->check(&verdicts->detail);
	}
	return verdicts;
}

static int run_check(int argc, char **argv)
{
	AUTO_FREE struct verdict *verdicts =
		xcalloc(__stop_commands - __start_commands, sizeof(*verdicts));
	struct options options = { 0 };
	bool can_trace = false;

	options_parse(&argp, argc, argv, NULL, &options);
	print_machine();
	for_each_command(command) {
		const struct verdict *verdict = verdict_of(command, verdicts);

		if (command->run == run_check)
			continue;
		can_trace |= verdict->works && verdict->check && !verdict->detail;
		if (verdict->detail)
			printf("%-10s %s: %s\n", command->name, verdict->works ? "partly" : "no",
			       verdict->detail);
		else
			printf("%-10s %s\n", command->name, verdict->works ? "yes" : "no");
	}
	for (struct verdict *verdict = verdicts; verdict->check; verdict++)
		free(verdict->detail);
	return can_trace ? EXIT_SUCCESS : EXIT_FAILURE;
}

COMMAND(check_command, "check", "what this kernel and user allow, and how to enable the rest", 1000,
	run_check);
