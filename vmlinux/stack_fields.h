/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* The kernel fields that stack capture reads. */
#pragma once

#include "vmlinux.h"

#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)

struct task_struct___stacks {
	__u64 self_exec_id;
};

#ifdef __TARGET_ARCH_arm64
struct pt_regs___stacks {
	__u64 regs[31];
	__u64 pc;
};
#define regs_instruction(r) BPF_CORE_READ(r, pc)
#define regs_frame_pointer(r) BPF_CORE_READ(r, regs[29])
#else
struct pt_regs___stacks {
	unsigned long bp;
	unsigned long orig_ax;
	unsigned long ip;
	unsigned long sp;
};
#define regs_instruction(r) BPF_CORE_READ(r, ip)
#define regs_frame_pointer(r) BPF_CORE_READ(r, bp)
#endif

#pragma clang attribute pop
