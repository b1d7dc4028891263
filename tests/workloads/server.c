// SPDX-License-Identifier: BSD-2-Clause
/* server NAME: the service that the examples trace. It reads, syncs and sleeps until killed. */
#include <fcntl.h>

#include "workload.h"

static __attribute__((noinline)) void handle_request(int file)
{
	char byte;

	if (pread(file, &byte, 1, 0) != 1)
		err(1, "read");
	fsync(file);
}

int main(int argc, char **argv)
{
	int file = open("/proc/self/exe", O_RDONLY);

	prctl(PR_SET_NAME, argv[argc - 1]);
	for (;;) {
		handle_request(file);
		usleep(40000);
	}
}
