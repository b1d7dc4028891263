// SPDX-License-Identifier: BSD-2-Clause
/*
 * faults ROUNDS [SLEEP_US [CPU [OTHER_CPU]]]: each round takes ten page faults in user mode, calls
 * getsid() once and sleeps, unless SLEEP_US is 0. Given two CPUs, it changes over in each round.
 */
#include <sys/mman.h>

#include "workload.h"

#define PAGES 10

int main(int argc, char **argv)
{
	long rounds = argument(argc, argv, 1, 1), sleep_us = argument(argc, argv, 2, 0);
	long cpus[2] = { argument(argc, argv, 3, -1), argument(argc, argv, 4, -1) };
	size_t page = getpagesize();
	char *memory = mmap(NULL, PAGES * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS,
			    -1, 0);

	if (memory == MAP_FAILED)
		err(1, "mmap");
	for (long round = 0; round < rounds; round++) {
		pin_to(cpus[round % 2]);
		for (size_t i = 0; i < PAGES; i++)
			((volatile char *)memory)[i * page] = 1;
		madvise(memory, PAGES * page, MADV_DONTNEED);
		getsid(0);
		if (sleep_us)
			usleep(sleep_us);
	}
	return 0;
}
