/* SPDX-License-Identifier: BSD-2-Clause */
/* What the workloads share. Each is one file, and one program on the tests' PATH. */
#pragma once

#include <err.h>
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>

#include "base.h"

static inline u64 clock_ns(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return now.tv_sec * NSEC_PER_SEC + now.tv_nsec;
}

/* Until @clock has advanced by @us. */
static inline void spin_us(clockid_t clock, u64 us)
{
	u64 end = clock_ns(clock) + us * NSEC_PER_USEC;

	while (clock_ns(clock) < end) {
		for (volatile int i = 0; i < 2000; i++)
			;
	}
}

/* A negative @cpu leaves the thread free. */
static inline void pin_to(int cpu)
{
	cpu_set_t set;

	if (cpu < 0)
		return;
	CPU_ZERO(&set);
	CPU_SET(cpu, &set);
	if (sched_setaffinity(0, sizeof(set), &set))
		err(1, "CPU %d", cpu);
}

static inline pthread_t start_thread(void *(*run)(void *), void *argument)
{
	pthread_attr_t attributes;
	pthread_t thread;

	pthread_attr_init(&attributes);
	pthread_attr_setstacksize(&attributes, 65536);
	pthread_attr_setguardsize(&attributes, 0);
	if (pthread_create(&thread, &attributes, run, argument))
		errx(1, "cannot start a thread");
	pthread_attr_destroy(&attributes);
	return thread;
}

/* The number in argv[@at], or @fallback if there is none. */
static inline long argument(int argc, char **argv, int at, long fallback)
{
	return at < argc ? strtol(argv[at], NULL, 10) : fallback;
}

/* Prints the kernel's own counters for this thread as a line of JSON: the tests' reference. */
static inline void print_counters(void)
{
	struct rusage usage;

	getrusage(RUSAGE_THREAD, &usage);
	dprintf(STDOUT_FILENO,
		"{\"tid\":%d,\"voluntary\":%ld,\"involuntary\":%ld,\"cpu_ns\":%llu}\n", gettid(),
		usage.ru_nvcsw, usage.ru_nivcsw, clock_ns(CLOCK_THREAD_CPUTIME_ID));
}
