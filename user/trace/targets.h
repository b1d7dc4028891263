/* SPDX-License-Identifier: BSD-2-Clause */
/* Turns the options that say who into what the BPF programs match, and into words. */
#pragma once

#include "trace/options.h"

/* A process or thread that was named by its number. */
struct target_id {
	u32 id;
	u32 flag;  /* TARGET_PID or TARGET_TID */
	int pidfd; /* or -1 for a thread that is not its process's first */
	bool exited;
};

struct targets {
	struct target_config config;
	struct target_id *ids;
	size_t nr_ids;
	char *subject; /* "pid 1234 on CPUs 0-3" */
};

/* Fills in what needs no look at this machine, which is all that a recording's reader wants. */
void targets_describe(struct targets *targets, const struct options *options);

/* Also finds the tasks, cgroups and CPUs here. Returns -1 after an error message. */
int targets_resolve(struct targets *targets, const struct options *options);

/* Whether --cgroup, if it was given, lets through this @path of the cpu controller. */
bool targets_take_in_cgroup(const struct options *options, const struct machine *machine,
			    const char *path);

/* How @id is named among the targets that have not exited: TARGET_PID, TARGET_TID or both. */
u32 targets_id_flags(const struct targets *targets, u32 id);

bool target_id_has_exited(const struct target_id *target);

/* Whether tasks were named by number, and no more of them can match. */
bool targets_have_exited(const struct targets *targets);

void targets_free(struct targets *targets);
