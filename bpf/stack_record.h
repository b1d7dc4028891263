/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* What stack capture (stacks.bpf.h) sends to user space (user/symbols/stacks.c). */
#pragma once

#include "base.h"

/* In each half of a stack: the default of kernel.perf_event_max_stack. */
#define MAX_STACK_DEPTH 127

#define STACK_KERNEL 1
#define STACK_USER 2

/* The id of a stack that could not be taken or sent. */
#define STACK_LOST 0

/* Sent when a stack is first seen, and cut after its last address. */
struct stack_record {
	u64 id;
	u64 time_ns;
	u32 pid;
	u16 nr_kernel;
	u16 nr_user;
	u64 frame_pointer; /* if not 0, user space is to follow it for the other user frames */
	u64 addresses[2 * MAX_STACK_DEPTH]; /* the kernel's, then the user's; innermost first */
};
