/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* A probe's registers, and what the kernel keeps for return probes. */
#pragma once

#include "vmlinux.h"

/* The layouts are ABI. <asm/ptrace.h> would describe the build machine's. */
#ifdef __TARGET_ARCH_arm64
struct probe_regs {
	__u64 general[30];
	__u64 link;
	__u64 sp;
};

#define RETURN_ADDRESS_SIZE 0
#else
struct probe_regs {
	__u64 general[19];
	__u64 sp;
};

/* What a return takes off the stack. */
#define RETURN_ADDRESS_SIZE 8
#endif

#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)

struct xol_area {
	unsigned long vaddr;
};

struct uprobes_state {
	struct xol_area *xol_area;
};

struct llist_head {
	struct llist_node *first;
};

struct task_struct___probes {
	struct llist_head
		rethooks; /* since 5.18, "kprobes: Use rethook for kretprobe if possible" */
	struct llist_head kretprobe_instances;
};

struct mm_struct___probes {
	struct uprobes_state uprobes_state;
};

#pragma clang attribute pop
