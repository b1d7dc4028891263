/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* The scheduler's count of a task's moves between CPUs. */
#pragma once

#include "vmlinux.h"

#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)

struct sched_entity___migrations {
	__u64 nr_migrations;
};

struct task_struct___migrations {
	struct sched_entity___migrations se;
};

#pragma clang attribute pop
