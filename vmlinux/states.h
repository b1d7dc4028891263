/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* The rest of what tells a task's state. */
#pragma once

#include "vmlinux.h"

#define TASK_STOPPED_BIT 0x04
#define TASK_TRACED_BIT 0x08
#define TASK_PARKED_BIT 0x40

struct task_struct___states {
	unsigned int in_iowait : 1;
} __attribute__((preserve_access_index));

/* The first member has been the same since iterators came. */
struct bpf_iter_meta {
	struct seq_file *seq;
};
