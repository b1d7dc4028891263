/* SPDX-License-Identifier: BSD-2-Clause */
/* CPU quotas, on cgroup v1 and v2: their limits, and how they throttled over a stretch of time. */
#pragma once

#include "host/machine.h"

/* Of the cgroup at @path itself, not its ancestors; the counts are since it was made. */
void quota_read(const struct hierarchy *hierarchy, const char *path, struct quota *quota);

/* Keeps the counts of every cgroup, to tell what happened since. */
struct quota_watch;

struct quota_watch *quota_watch_new(struct machine *machine);
void quota_watch_free(struct quota_watch *watch);

/* Keeps the last counts of a cgroup that can no longer be read. */
void quota_watch_removed(struct quota_watch *watch, const struct cgroup_notice *notice);

/* For a recording's machine: adds counts that it holds. Returns how many cgroups have some. */
size_t quota_watch_add(struct quota_watch *watch, const char *path, const struct quota *quota);

/* For a recorder: from now on, collect every cgroup that had a period, marked or not. */
void quota_watch_all(struct quota_watch *watch);

/* Notes that targets ran in this cgroup, so that its quota and its ancestors' are of interest. */
void quota_watch_mark(struct quota_watch *watch, u64 cgroup_id);

/*
 * Calls @throttled for each cgroup of interest whose quota throttled it since the last call,
 * with the counts since then, and clears the marks.
 */
void quota_watch_collect(struct quota_watch *watch,
			 void (*throttled)(void *context, const char *path,
					   const struct quota *quota),
			 void *context);

struct report;

/* The same, as notes in @report. */
void quota_watch_note(struct quota_watch *watch, struct report *report);

/* Forgets the marks of cgroups that were removed without having been throttled. */
void quota_watch_sweep(struct quota_watch *watch);
