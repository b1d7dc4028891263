/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* The kernel fields that `offcpu` reads. */
#pragma once

#include "vmlinux.h"

#define TASK_WAKING_BIT 0x200
#define TASK_PARKED_BIT 0x40

#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)

struct task_struct___offcpu {
	unsigned int in_iowait : 1;
};

#pragma clang attribute pop
