/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* The preempt count, which says what kind of work a CPU is doing. */
#pragma once

#include "vmlinux.h"

#define SOFTIRQ_OFFSET 0x100 /* set while one is being served */

struct thread_info___arm64 {
	struct {
		__u32 count;
	} __attribute__((preserve_access_index)) preempt;
} __attribute__((preserve_access_index));
