// SPDX-License-Identifier: BSD-2-Clause
/* The evidence that `why` reads from /proc and the cgroup files. */
#include "why/evidence.h"

#include "util/file.h"

/* The counters move in steps of 10 ms, and a CPU that is nearly idle is late for each wakeup. */
#define MIN_STEAL_TICKS 5
#define MIN_STEAL_OF_ALL 0.05

void cpu_ticks_parse(const char *proc_stat, struct cpu_ticks *cpus, size_t nr_cpus)
{
	for (const char *line = proc_stat; (line = strstr(line, "\ncpu")); line++) {
		enum {
			CPU,
			USER,
			NICE,
			SYSTEM,
			IDLE,
			IOWAIT,
			IRQ,
			SOFTIRQ,
			STEAL,
			NR_FIELDS
		};
		char *rest = (char *)line + strlen("\ncpu");
		u64 field[NR_FIELDS], busy;

		for (int i = 0; i < NR_FIELDS; i++)
			field[i] = strtoull(rest, &rest, 10);
		busy = field[USER] + field[NICE] + field[SYSTEM] + field[IRQ] + field[SOFTIRQ];
		if (field[CPU] < nr_cpus)
			cpus[field[CPU]] = (struct cpu_ticks){ busy, field[STEAL],
							       busy + field[STEAL] + field[IDLE] +
								       field[IOWAIT] };
	}
}

double steal_between(const struct cpu_ticks *before, const struct cpu_ticks *after)
{
	s64 steal = after->steal - before->steal, busy = after->busy - before->busy;

	if (steal < MIN_STEAL_TICKS || busy < 0 ||
	    steal < MIN_STEAL_OF_ALL * (s64)(after->all - before->all))
		return 0;
	return (double)steal / (steal + busy);
}

s64 pressure_total_us(const char *resource)
{
	AUTO_FREE char *text = read_text("/proc/pressure/%s", resource);
	const char *total = text ? strstr(text, "total=") : NULL;

	return total ? strtoll(total + strlen("total="), NULL, 10) : -1;
}

/* Paths start with a slash, and the root's is nothing else. */
static bool is_within(const char *path, const char *ancestor)
{
	size_t length = ancestor[1] ? strlen(ancestor) : 0;

	return !strncmp(path, ancestor, length) && (!path[length] || path[length] == '/');
}

const struct limit *limit_over(const struct limit *limits, size_t count, const char *path)
{
	const struct limit *most = NULL;

	for (size_t i = 0; i < count; i++) {
		if (is_within(path, limits[i].path) &&
		    (!most || limits[i].quota.throttled_ns > most->quota.throttled_ns))
			most = &limits[i];
	}
	return most;
}

/* The topmost cgroup that holds the one at @path but not the one at @other, or NULL. */
static char *branch(const char *path, const char *other)
{
	for (const char *end = path; *end;) {
		char *ancestor;

		end = strchrnul(end + 1, '/');
		ancestor = xasprintf("%.*s", (int)(end - path), path);
		if (!is_within(other, ancestor))
			return ancestor;
		free(ancestor);
	}
	return NULL;
}

void weights_read(struct weights *weights, const struct hierarchy *hierarchy, const char *own_path,
		  const char *other_path)
{
	const char *file = hierarchy->id ? "cpu.shares" : "cpu.weight";

	if (!hierarchy->mount)
		return;
	weights->of_task = hierarchy->id ? 1024 : 100;
	weights->own.path = branch(own_path, other_path);
	weights->other.path = branch(other_path, own_path);
	if (weights->own.path)
		weights->own.weight =
			read_number(-1, "%s%s/%s", hierarchy->mount, weights->own.path, file);
	if (weights->other.path)
		weights->other.weight =
			read_number(-1, "%s%s/%s", hierarchy->mount, weights->other.path, file);
	/* The cgroup is gone, or the cpu controller is off there. */
	if (weights->own.weight >= 0 && weights->other.weight >= 0)
		weights->file = file;
}
