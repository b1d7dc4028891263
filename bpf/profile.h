/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* What profile's program tells user space: ftrace knows a task only by the kernel's tid. */
#pragma once

#include "tracer.h"

#define FUNCTION_NAME_LEN 640 /* the kernel's KSYM_NAME_LEN, and a module's name */

enum change_kind {
	CHANGE_TARGET, /* from now on it is a target, with this identity */
	CHANGE_LEFT,
	CHANGE_DIED,	   /* sent for every task */
	CHANGE_RENUMBERED, /* it called exec, and goes on under its leader's tid */
};

struct task_change {
	u64 time_ns;
	u32 kernel_tid;
	u32 kind;
	struct identity who;
};
