/* SPDX-License-Identifier: BSD-2-Clause */
/* What this kernel and this user allow. All feature probes live here. */
#pragma once

#include "base.h"

bool kernel_is_at_least(int major, int minor);

/* Why BPF tracing cannot work here, with the remedy, for the caller to free; or NULL. */
char *bpf_obstacle(void);

/* Likewise, for an @error (negative) that loading or attaching gave all the same. */
char *bpf_failure(const char *step, int error);

/* Sends libbpf's messages, verifier logs among them, to stderr if verbose, else nowhere. */
void route_libbpf_messages(void);

/* Whether zeroes fill a task's name after its end. */
bool kernel_pads_task_names(void);

/* Whether a task can lose its CPU anywhere in the kernel, and so within a BPF program. */
bool kernel_may_preempt_itself(void);

/* Whether a hash map may allocate inside the scheduler. */
bool kernel_allocates_in_hooks(void);

/* Whether BPF can read a perf event's times beside its count. Some 6.12 kernels dropped that. */
bool kernel_reads_counter_times(void);
