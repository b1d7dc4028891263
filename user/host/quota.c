// SPDX-License-Identifier: BSD-2-Clause
/* CPU quotas, from cpu.stat and cpu.max or their v1 counterparts. */
#include "host/quota.h"

#include <unistd.h>

#include "report/report.h"
#include "util/file.h"
#include "util/text.h"

#define MAX_NOTES 3

struct watched {
	u64 id;
	struct quota counts;
	UT_hash_handle hh;
};

/* A cgroup that is gone, with its last counts. */
struct removed {
	u64 id;
	char *path;
	struct quota quota;
};

/* What a recording has said of a cgroup since the last collection. */
struct recorded {
	struct quota quota;
	UT_hash_handle hh;
	char path[];
};

struct marked {
	bool was_throttled; /* and is gone */
	UT_hash_handle hh;
	char path[];
};

struct quota_watch {
	struct machine *machine;
	struct watched *throttled; /* the cgroups that have ever had a period */
	struct watched *previous;
	struct marked *marks;
	struct removed *removed;
	size_t nr_removed;
	struct recorded *recorded;
	u64 last_marked;
	bool wants_all;
	void (*report)(void *context, const char *path, const struct quota *quota);
	void *context;
};

static void read_counts(const struct hierarchy *hierarchy, const char *path, struct quota *quota)
{
	AUTO_FREE char *stat = read_text("%s%s/cpu.stat", hierarchy->mount, path);

	*quota = (struct quota){ 0 };
	if (!stat)
		return;
	find_keyed_number(stat, "nr_periods", &quota->periods);
	find_keyed_number(stat, "nr_throttled", &quota->throttled_periods);
	if (find_keyed_number(stat, "throttled_usec", &quota->throttled_ns))
		quota->throttled_ns *= NSEC_PER_USEC;
	else
		find_keyed_number(stat, "throttled_time", &quota->throttled_ns);
}

static void read_limit(const struct hierarchy *hierarchy, const char *path, struct quota *quota)
{
	s64 limit_us, period_us;

	if (hierarchy->id) {
		limit_us = read_number(0, "%s%s/cpu.cfs_quota_us", hierarchy->mount, path);
		period_us = read_number(0, "%s%s/cpu.cfs_period_us", hierarchy->mount, path);
	} else {
		/* "LIMIT PERIOD", where the limit may be "max". */
		AUTO_FREE char *max = read_text("%s%s/cpu.max", hierarchy->mount, path);
		const char *period = max ? strchr(max, ' ') : NULL;

		limit_us = period ? strtoll(max, NULL, 10) : 0;
		period_us = period ? strtoll(period, NULL, 10) : 0;
	}
	quota->limit_ns = limit_us > 0 ? limit_us * NSEC_PER_USEC : 0;
	quota->period_ns = period_us * NSEC_PER_USEC;
}

void quota_read(const struct hierarchy *hierarchy, const char *path, struct quota *quota)
{
	read_counts(hierarchy, path, quota);
	read_limit(hierarchy, path, quota);
}

/* Makes @quota count from the last collection, and says whether it throttled targets since. */
static bool throttled_targets(const struct quota_watch *watch, u64 id, const char *path,
			      struct quota *quota)
{
	const struct watched *before;
	const struct marked *mark;

	HASH_FIND(hh, watch->previous, &id, sizeof(id), before);
	if (before) {
		quota->periods -= before->counts.periods;
		quota->throttled_periods -= before->counts.throttled_periods;
		quota->throttled_ns -= before->counts.throttled_ns;
	}
	HASH_FIND_STR(watch->marks, path, mark);
	return watch->wants_all ? quota->periods : mark && quota->throttled_periods;
}

static void visit_cgroup(void *context, u64 id, const char *path)
{
	struct quota_watch *watch = context;
	const struct hierarchy *hierarchy = &watch->machine->cpu_hierarchy;
	struct watched *now;
	struct quota quota;

	read_counts(hierarchy, path, &quota);
	if (!quota.periods)
		return;
	now = xcalloc(1, sizeof(*now));
	now->id = id;
	now->counts = quota;
	HASH_ADD(hh, watch->throttled, id, sizeof(now->id), now);
	if (throttled_targets(watch, id, path, &quota)) {
		read_limit(hierarchy, path, &quota);
		watch->report(watch->context, path, &quota);
	}
}

void quota_watch_removed(struct quota_watch *watch, const struct cgroup_notice *notice)
{
	if (watch->wants_all ? notice->quota.periods : notice->quota.throttled_periods)
		*array_push(watch->removed, watch->nr_removed) =
			(struct removed){ notice->id, xstrdup(notice->path), notice->quota };
}

size_t quota_watch_add(struct quota_watch *watch, const char *path, const struct quota *quota)
{
	struct recorded *sum;

	HASH_FIND_STR(watch->recorded, path, sum);
	if (!sum) {
		sum = xcalloc(1, sizeof(*sum) + strlen(path) + 1);
		memcpy(sum->path, path, strlen(path) + 1);
		HASH_ADD_STR(watch->recorded, path, sum);
	}
	sum->quota.limit_ns = quota->limit_ns;
	sum->quota.period_ns = quota->period_ns;
	sum->quota.periods += quota->periods;
	sum->quota.throttled_periods += quota->throttled_periods;
	sum->quota.throttled_ns += quota->throttled_ns;
	return HASH_COUNT(watch->recorded);
}

void quota_watch_all(struct quota_watch *watch)
{
	watch->wants_all = true;
}

static void forget_removed(struct quota_watch *watch)
{
	while (watch->nr_removed)
		free(watch->removed[--watch->nr_removed].path);
}

void quota_watch_collect(struct quota_watch *watch,
			 void (*throttled)(void *context, const char *path,
					   const struct quota *quota),
			 void *context)
{
	watch->report = throttled;
	watch->context = context;
	watch->previous = watch->throttled;
	watch->throttled = NULL;
	if (watch->machine->live)
		cgroupfs_walk(&watch->machine->cpu_hierarchy, visit_cgroup, watch);
	for_each_entry(sum, watch->recorded) {
		if (throttled_targets(watch, 0, sum->path, &sum->quota))
			throttled(context, sum->path, &sum->quota);
	}
	hash_destroy(watch->recorded, free);
	for (size_t i = 0; i < watch->nr_removed; i++) {
		struct removed *gone = &watch->removed[i];

		if (throttled_targets(watch, gone->id, gone->path, &gone->quota))
			throttled(context, gone->path, &gone->quota);
	}
	forget_removed(watch);
	hash_destroy(watch->previous, free);
	hash_destroy(watch->marks, free);
	watch->last_marked = 0;
}

void quota_watch_sweep(struct quota_watch *watch)
{
	struct marked *mark, *next;

	for (size_t i = 0; i < watch->nr_removed; i++) {
		HASH_FIND_STR(watch->marks, watch->removed[i].path, mark);
		if (mark)
			mark->was_throttled = true;
	}
	mark = watch->marks;
	HASH_CLEAR(hh, watch->marks);
	for (; mark; mark = next) {
		AUTO_FREE char *directory =
			xasprintf("%s%s", watch->machine->cpu_hierarchy.mount, mark->path);

		next = mark->hh.next;
		if (mark->was_throttled || !access(directory, F_OK))
			HASH_ADD_STR(watch->marks, path, mark);
		else
			free(mark);
	}
	watch->last_marked = 0;
}

struct notes {
	struct report *report;
	u64 count;
};

static void note_throttling(void *context, const char *path, const struct quota *quota)
{
	struct notes *notes = context;

	if (++notes->count <= MAX_NOTES)
		report_note(notes->report,
			    "A CPU quota (%s per %s) throttled %s in %llu of %llu periods.",
			    duration(quota->limit_ns).text, duration(quota->period_ns).text, path,
			    quota->throttled_periods, quota->periods);
}

void quota_watch_note(struct quota_watch *watch, struct report *report)
{
	struct notes notes = { report };

	quota_watch_collect(watch, note_throttling, &notes);
	if (notes.count > MAX_NOTES)
		report_note(report, "Quotas throttled %llu more cgroups.", notes.count - MAX_NOTES);
}

struct quota_watch *quota_watch_new(struct machine *machine)
{
	struct quota_watch *watch = xcalloc(1, sizeof(*watch));

	watch->machine = machine;
	if (machine->live)
		cgroupfs_walk(&machine->cpu_hierarchy, visit_cgroup, watch);
	return watch;
}

void quota_watch_free(struct quota_watch *watch)
{
	if (!watch)
		return;
	hash_destroy(watch->throttled, free);
	hash_destroy(watch->recorded, free);
	hash_destroy(watch->marks, free);
	forget_removed(watch);
	free(watch->removed);
	free(watch);
}

void quota_watch_mark(struct quota_watch *watch, u64 cgroup_id)
{
	const char *path;

	if (cgroup_id == watch->last_marked)
		return;
	watch->last_marked = cgroup_id;
	path = machine_cgroup(watch->machine, cgroup_id)->path;
	/* The path, then each ancestor's; the root is "/" to a cgroup namespace, quota and all. */
	for (size_t length = strlen(path);;) {
		const char *slash = memrchr(path, '/', length);
		struct marked *mark;

		HASH_FIND(hh, watch->marks, path, length, mark);
		if (mark || !slash)
			return;
		mark = xcalloc(1, sizeof(*mark) + length + 1);
		memcpy(mark->path, path, length);
		HASH_ADD(hh, watch->marks, path, length, mark);
		length = slash == path ? 1 : slash - path;
	}
}
