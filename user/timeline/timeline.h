/* SPDX-License-Identifier: BSD-2-Clause */
/* Turns the event stream into the ftrace events from which Perfetto draws its scheduling tracks. */
#pragma once

#include "timeline/writer.h"
#include "views/view.h"

/* A task as the trace names it. */
struct timeline_task {
	struct identity who; /* that the rest was made of */
	struct valid_name name;
	u32 tid;
	int prio;
	bool known;
	u64 since_ns; /* on a CPU */
};

struct timeline {
	struct view view;
	struct writer writer;
	struct timeline_task *cpus; /* who the trace has on each: tid 0 for nobody */
	size_t nr_cpus;
	u64 nr_slices;
	u64 nr_wakeups;
};

extern const struct stream_ops timeline_ops;

void timeline_free(struct timeline *timeline);
