/* SPDX-License-Identifier: BSD-2-Clause */
/* Building and describing the lists of those who held the CPU. */
#pragma once

#include "util/text.h"
#include "why/rows.h"

/* The kernel's priorities under this are real-time; nice 0 is 20 above it. */
#define REAL_TIME_PRIOS 100
#define NICE_0_PRIO 120

extern const struct merger merge_blamed;

void blamed_add(struct blamed_list *list, enum blamed_kind kind, const struct holder *holder,
		u64 ns, bool own);

struct blamed blamed_of(const struct holder *holder);

/* "SCHED_FIFO 50", or "" unless it is real-time. */
struct short_text blamed_class(const struct blamed *blamed);

static inline bool blamed_has_cgroup(const struct blamed *blamed)
{
	return blamed->kind == BLAMED_TASK || blamed->kind == BLAMED_CGROUP;
}
