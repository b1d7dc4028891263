/* SPDX-License-Identifier: BSD-2-Clause */
/* Borrows the function_graph tracer: only if it is free, and so that all of it is put back. */
#pragma once

#include "profile/journal.h"
#include "trace/options.h"

enum filter {
	FILTER_TRACE,
	FILTER_NOTRACE,
	FILTER_GRAPH,
	FILTER_NOGRAPH,
	NR_FILTERS,
};

struct graph_settings {
	struct name_list filters[NR_FILTERS];
	u64 buffer_kb; /* for each CPU; 0 for a size that suits the machine */
	u64 thresh_us;
	u64 depth;
	bool no_sleep_time;
	bool no_irqs;
};

struct ftrace {
	struct journal journal;
	struct tracefs_instance *instance; /* NULL is the top level */
};

/* Why function_graph cannot work here, with the remedy, for the caller to free; or NULL. */
char *ftrace_obstacle(void);

/* These return -1 after an error message. */
int ftrace_claim(struct ftrace *ftrace);
int ftrace_apply(struct ftrace *ftrace, const struct graph_settings *settings);

/* Narrow it down, by the kernel's tids: to these and those given before, or to all but one. */
int ftrace_follow(struct ftrace *ftrace, const struct id_list *tids, bool children);
int ftrace_ignore(struct ftrace *ftrace, u32 tid);

/* Patches the kernel, but records nothing yet. */
int ftrace_arm(struct ftrace *ftrace);

int ftrace_record(struct ftrace *ftrace, bool on);

/* The buffers must have been closed. It may follow a claim that failed. */
int ftrace_release(struct ftrace *ftrace);
