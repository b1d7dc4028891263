// SPDX-License-Identifier: BSD-2-Clause
/* Spreads a few long jobs over the CPUs that we may use. */
#include "util/parallel.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>

#define MAX_THREADS 8

struct jobs {
	void (*job)(void *context, size_t index);
	void *context;
	size_t count;
	atomic_size_t next;
};

static void *work(void *argument)
{
	struct jobs *jobs = argument;

	for (size_t index; (index = jobs->next++) < jobs->count;)
		jobs->job(jobs->context, index);
	return NULL;
}

void in_parallel(size_t count, void (*job)(void *context, size_t index), void *context)
{
	struct jobs jobs = { job, context, count };
	pthread_t helpers[MAX_THREADS];
	cpu_set_t allowed;
	/* It fails on a machine with more CPUs than the set holds. */
	size_t cpus =
		sched_getaffinity(0, sizeof(allowed), &allowed) ? MAX_THREADS : CPU_COUNT(&allowed);
	size_t threads = 1;

	while (threads < count && threads < cpus && threads < MAX_THREADS &&
	       !pthread_create(&helpers[threads], NULL, work, &jobs))
		threads++;
	work(&jobs);
	while (--threads)
		pthread_join(helpers[threads], NULL);
}
