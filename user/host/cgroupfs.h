/* SPDX-License-Identifier: BSD-2-Clause */
/* The cgroup file systems: which hierarchies there are, where they are mounted, what is in them. */
#pragma once

#include "base.h"

struct hierarchy {
	u32 id;	     /* the kernel's; 0 is v2 */
	char *mount; /* NULL if it is not mounted where we can see it */
};

/* The hierarchy that has @controller, such as "cpu": a v1 one if there is one, else v2. */
void hierarchy_of_controller(const char *controller, struct hierarchy *hierarchy);

/* Likewise, by the kernel's id. */
void hierarchy_of_id(u32 id, struct hierarchy *hierarchy);

void hierarchy_free(struct hierarchy *hierarchy);

/*
 * Finds the cgroup that a user named: a directory of any hierarchy, or a path within the cpu
 * controller's or v2. Returns -1 after an error message.
 */
int cgroupfs_find(const char *name, u32 *hierarchy_id, u64 *cgroup_id);

/* The path within @hierarchy of a living cgroup, for the caller to free; or NULL. */
char *cgroupfs_path(const struct hierarchy *hierarchy, u64 cgroup_id);

/* Whether @path is @ancestor, or lies below it. */
bool cgroup_path_is_within(const char *path, const char *ancestor);

/* Calls @visit for every cgroup, with its path within @hierarchy, parents first. */
void cgroupfs_walk(const struct hierarchy *hierarchy,
		   void (*visit)(void *context, u64 cgroup_id, const char *path), void *context);
