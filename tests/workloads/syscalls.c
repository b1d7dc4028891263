// SPDX-License-Identifier: BSD-2-Clause
/*
 * syscalls [-w] CALLS [THREADS]: each thread calls getppid() that often, as nothing else in a guest
 * does. With -w, the process first stops itself, before it starts any thread.
 */
#include <signal.h>
#include <sys/syscall.h>

#include "workload.h"

static long calls;

static void *call(void *unused)
{
	for (long i = 0; i < calls; i++)
		syscall(SYS_getppid);
	return NULL;
}

int main(int argc, char **argv)
{
	int waits = argc > 1 && !strcmp(argv[1], "-w");
	long threads = argument(argc, argv, waits + 2, 1);
	pthread_t others[threads];

	calls = argument(argc, argv, waits + 1, 1);
	if (waits)
		raise(SIGSTOP);
	for (long i = 1; i < threads; i++)
		others[i] = start_thread(call, NULL);
	call(NULL);
	for (long i = 1; i < threads; i++)
		pthread_join(others[i], NULL);
	return 0;
}
