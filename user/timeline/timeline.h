/* SPDX-License-Identifier: BSD-2-Clause */
/* Turns the event stream into the ftrace events from which Perfetto draws its scheduling tracks. */
#pragma once

#include "timeline/writer.h"
#include "views/view.h"

struct timeline_task {
	struct traced_task traced; /* tid 0 until Perfetto has been told of it */
	bool born;		   /* in the trace */
	bool wakeup_put_off;
};

struct timeline {
	struct view view;
	struct writer writer;
	u32 *running; /* the tid that the trace has on each CPU */
	size_t nr_cpus;
	bool threaded[1 << 16]; /* by the low bits of a pid: it may have further threads */
	u64 nr_slices;
	u64 nr_wakeups;
};

extern const struct stream_ops timeline_ops;

void timeline_free(struct timeline *timeline);
