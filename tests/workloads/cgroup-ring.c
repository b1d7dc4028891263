// SPDX-License-Identifier: BSD-2-Clause
/* cgroup-ring LAPS DIR...: a process in each of these cgroups, all on CPU 0, passes a byte on. */
#include <fcntl.h>
#include <sys/wait.h>

#include "workload.h"

static void join(const char *dir)
{
	int procs = openat(open(dir, O_DIRECTORY), "cgroup.procs", O_WRONLY);

	if (write(procs, "0", 1) != 1)
		err(1, "%s", dir);
}

static void pass_on(int from, int to, long laps)
{
	char baton;

	for (long i = 0; i < laps; i++) {
		if (read(from, &baton, 1) != 1 || write(to, &baton, 1) != 1)
			err(1, "pipe");
	}
}

int main(int argc, char **argv)
{
	int count = argc > 2 ? argc - 2 : 1, pipes[count][2], status, failed = 0;

	if (argc < 3)
		errx(2, "usage: cgroup-ring LAPS DIR...");
	pin_to(0);
	for (int i = 0; i < count; i++) {
		if (pipe(pipes[i]))
			err(1, "pipe");
	}
	for (int i = 0; i < count; i++) {
		if (fork())
			continue;
		join(argv[2 + i]);
		pass_on(pipes[i][0], pipes[(i + 1) % count][1], argument(argc, argv, 1, 1));
		return 0;
	}
	if (write(pipes[0][1], "", 1) != 1)
		err(1, "pipe");
	while (wait(&status) > 0)
		failed |= status;
	return failed != 0;
}
