/* SPDX-License-Identifier: BSD-2-Clause */
/* What code each process had mapped, and when. Changes must be told in the order of time. */
#pragma once

#include "symbols/binary.h"

struct mapping {
	u64 start;
	u64 end;
	u64 offset;	       /* of @start, in the file */
	struct binary *binary; /* the caller's */
	u64 from_ns;
	u64 until_ns; /* set here */
};

/* All zeroes is an empty one. */
struct spaces {
	struct space *table;
	size_t nr_mappings;
};

void spaces_map(struct spaces *spaces, u32 pid, struct mapping mapping);
void spaces_fork(struct spaces *spaces, u32 pid, u32 parent, u64 time_ns);
void spaces_exec(struct spaces *spaces, u32 pid, u64 time_ns);

/* The process that forked @pid, or 0. */
u32 spaces_parent(const struct spaces *spaces, u32 pid);

const struct mapping *spaces_find(const struct spaces *spaces, u32 pid, u64 address, u64 time_ns);

/* Forgets what had ended by the last call. @lives says whether a process is still there. */
void spaces_sweep(struct spaces *spaces, u64 now_ns, bool (*lives)(u32 pid));

void spaces_forget(struct spaces *spaces, u32 pid);
void spaces_free(struct spaces *spaces);
