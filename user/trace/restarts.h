/* SPDX-License-Identifier: BSD-2-Clause */
/* A container or service that restarts gets a new cgroup. This keeps it among the targets. */
#pragma once

#include "trace/runner.h"

struct restarts;

/*
 * @ids are the target cgroups as the programs read them. The machine must know them, and the
 * cgroups of the containers that run, and hear from now on of those that are made and removed.
 */
struct restarts *restarts_new(struct run *run, u64 *ids);
void restarts_free(struct restarts *restarts);

/* Replaces the ids of removed cgroups with their successors'. Returns whether there were any. */
bool restarts_follow(struct restarts *restarts);

/* Says in the run's report what has ended or restarted since the last call. */
void restarts_note(struct restarts *restarts);
