/* SPDX-License-Identifier: BSD-2-Clause */
/* The source of `profile`: function_graph times the calls, and the BPF base says whose they are. */
#pragma once

#include "profile/calls.h"
#include "profile/rows.h"
#include "trace/tracer.h"

struct profile_source {
	struct source source;
	struct graph_settings settings;
	struct catalog catalog; /* the reports' context */

	/* The source's own. */
	struct tracer tracer;
	struct ftrace ftrace;
	struct buffers *buffers;
	struct calls *calls;
	struct ring_buffer *change_ring;
	struct task_change *changes; /* read, but not yet applied */
	size_t nr_changes;
	u64 clock_offset_ns; /* from our monotonic clock to the kernel's, or a little less */
};

void profile_source_init(struct profile_source *profile);

/* For the command's check. */
bool profile_source_check(char **detail);
