// SPDX-License-Identifier: BSD-2-Clause
/* Scaling and merging counts. */
#include "stat/count.h"

/* Each reading is scaled by its own share: a busy CPU's says nothing of an idle one's. */
void count_add(struct count *count, struct reading reading)
{
	count->raw += reading.value;
	count->enabled_ns += reading.enabled_ns;
	count->running_ns += reading.running_ns;
	if (reading.running_ns >= reading.enabled_ns)
		count->estimate += reading.value;
	else if (reading.running_ns)
		count->estimate += (double)reading.value * reading.enabled_ns / reading.running_ns;
	if (reading.running_ns)
		count->covered_ns += reading.enabled_ns;
}

void count_merge(struct count *into, const struct count *from)
{
	into->raw += from->raw;
	into->enabled_ns += from->enabled_ns;
	into->running_ns += from->running_ns;
	into->covered_ns += from->covered_ns;
	into->estimate += from->estimate;
	into->assumed |= from->assumed;
}

void count_assume_share(struct count *count, double share)
{
	struct reading reading = { count->raw, count->enabled_ns, count->enabled_ns * share };

	*count = (struct count){ .assumed = true };
	count_add(count, reading);
}

enum count_status count_status(const struct count *count, const struct stat_event *event)
{
	if (event->unsupported)
		return NOT_SUPPORTED;
	if (count->assumed && !count->raw)
		return NOT_COUNTED;
	return event->hardware && !count->running_ns ? NOT_COUNTED : COUNTED;
}

const char *count_status_name(enum count_status status)
{
	return (const char *[]){ "counted", "not counted", "not supported" }[status];
}

double count_value(const struct count *count, const struct stat_event *event)
{
	double stretch = count->covered_ns ? (double)count->enabled_ns / count->covered_ns : 1;

	return count->estimate * stretch * event->scale;
}
