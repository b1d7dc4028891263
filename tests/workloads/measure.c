// SPDX-License-Identifier: BSD-2-Clause
/*
 * measure COMMAND...: runs it with its output discarded, and prints the nanoseconds that it took,
 * the machine's context switches meanwhile, and its peak resident size in kB.
 */
#include <fcntl.h>
#include <sys/wait.h>

#include "workload.h"

static u64 context_switches(void)
{
	FILE *stat = fopen("/proc/stat", "re");
	char *line = NULL;
	size_t size = 0;
	u64 count = 0;

	if (!stat)
		err(1, "/proc/stat");
	while (getline(&line, &size, stat) > 0) {
		if (!strncmp(line, "ctxt ", 5))
			count = strtoull(line + 5, NULL, 10);
	}
	free(line);
	fclose(stat);
	return count;
}

int main(int argc, char **argv)
{
	u64 switches = context_switches(), began = clock_ns(CLOCK_MONOTONIC), took;
	struct rusage usage;
	int status;

	if (argc < 2)
		errx(2, "usage: measure COMMAND...");
	if (!fork()) {
		dup2(open("/dev/null", O_WRONLY), STDOUT_FILENO);
		dup2(STDOUT_FILENO, STDERR_FILENO);
		execvp(argv[1], argv + 1);
		_exit(127);
	}
	if (wait3(&status, 0, &usage) < 0 || status)
		errx(1, "%s failed", argv[1]);
	took = clock_ns(CLOCK_MONOTONIC) - began;
	printf("%llu %llu %ld\n", took, context_switches() - switches, usage.ru_maxrss);
	return 0;
}
