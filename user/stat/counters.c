// SPDX-License-Identifier: BSD-2-Clause
/* Opens and reads perf events that count on whole CPUs. */
#include "stat/counters.h"

#include <errno.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "util/alloc.h"

struct open_counter {
	int fd;
	struct reading last;
};

struct counters {
	size_t count;
	u32 nr_cpus;
	struct cpu_set cpus;
	struct open_counter open[];
};

static int open_on(struct perf_event_attr attr, u32 cpu)
{
	int fd;

	attr.size = sizeof(attr);
	attr.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
	fd = syscall(SYS_perf_event_open, &attr, -1, cpu, -1, PERF_FLAG_FD_CLOEXEC);
	return fd < 0 ? -errno : fd;
}

/* The drivers do not agree on how to say so. */
static bool means_unsupported(int error)
{
	return error == -ENOENT || error == -EINVAL || error == -EOPNOTSUPP || error == -ENXIO ||
	       error == -ENODEV || error == -ENOSYS;
}

static int open_counter(struct open_counter *open, struct event_list *list, size_t index, u32 cpu)
{
	const struct counter *counter = &list->counters[index];
	struct stat_event *event = &list->events[counter->event];
	int fd;

	if (open->fd >= 0)
		close(open->fd);
	*open = (struct open_counter){ -1 };
	if (counter->pmu && counter->pmu->has_cpus && !cpu_set_has(&counter->pmu->cpus, cpu))
		return 0;
	fd = open_on(counter->attr, cpu);
	if (means_unsupported(fd)) {
		say_verbose("%s on CPU %u: %s", event->name, cpu, strerror(-fd));
		return 0;
	}
	if (fd < 0)
		return fail("cannot count %s on CPU %u: %s%s", event->name, cpu, strerror(-fd),
			    fd == -EMFILE ? "; raise \"ulimit -Hn\", or choose fewer events"
					  : "; choose other events with -e");
	open->fd = fd;
	event->unsupported = false;
	return 0;
}

int counters_open_cpu(struct counters *counters, struct event_list *list, u32 cpu)
{
	cpu_set_add(&counters->cpus, cpu);
	for (size_t i = 0; i < list->nr_counters; i++) {
		if (open_counter(&counters->open[i * counters->nr_cpus + cpu], list, i, cpu))
			return -1;
	}
	return 0;
}

struct counters *counters_open(struct event_list *list, const struct cpu_set *cpus, u32 nr_cpus)
{
	size_t count = list->nr_counters * nr_cpus;
	struct counters *counters = xcalloc(1, sizeof(*counters) + count * sizeof(*counters->open));

	*counters = (struct counters){ count, nr_cpus };
	for (size_t i = 0; i < count; i++)
		counters->open[i].fd = -1;
	for (size_t i = 0; i < list->nr_counters; i++)
		list->events[list->counters[i].event].unsupported = true;
	for (u32 cpu = 0; cpu < nr_cpus; cpu++) {
		if (cpu_set_has(cpus, cpu) && counters_open_cpu(counters, list, cpu)) {
			counters_close(counters);
			return NULL;
		}
	}
	return counters;
}

void counters_close(struct counters *counters)
{
	for (size_t i = 0; counters && i < counters->count; i++) {
		if (counters->open[i].fd >= 0)
			close(counters->open[i].fd);
	}
	free(counters);
}

int counters_fd(const struct counters *counters, size_t counter, u32 cpu)
{
	return counters->open[counter * counters->nr_cpus + cpu].fd;
}

static bool read_counter(int fd, struct reading *reading)
{
	return fd >= 0 && read(fd, reading, sizeof(*reading)) == sizeof(*reading);
}

bool counters_take(struct counters *counters, size_t counter, u32 cpu, struct reading *gain)
{
	struct open_counter *open = &counters->open[counter * counters->nr_cpus + cpu];
	struct reading now;

	if (!read_counter(open->fd, &now))
		return false;
	*gain = (struct reading){ now.value - open->last.value,
				  now.enabled_ns - open->last.enabled_ns,
				  now.running_ns - open->last.running_ns };
	open->last = now;
	return true;
}

/* The kernel drops a CPU's events for good when it goes offline, and their time stands still. */
bool counters_cover(const struct counters *counters, u32 cpu)
{
	struct reading first, second;

	for (size_t i = cpu; i < counters->count; i += counters->nr_cpus) {
		int fd = counters->open[i].fd;

		if (!read_counter(fd, &first))
			continue;
		/* A coarse clock may not have moved at once. */
		for (int tries = 0; tries < 3; tries++) {
			if (read_counter(fd, &second) && second.enabled_ns != first.enabled_ns)
				return true;
			usleep(1);
		}
		return false;
	}
	return !counters->count || cpu_set_has(&counters->cpus, cpu);
}
