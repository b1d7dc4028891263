/* SPDX-License-Identifier: BSD-2-Clause */
/* `why -i`: the same accounting, run on a recording. */
#pragma once

#include "events/stream.h"
#include "why/findings.h"

struct recorded_why {
	struct stream stream;
	struct findings findings;
	struct recorded_cpu **cpus;
	size_t nr_cpus;
};

/* Sets the schema, source, context and conclusion of @tool. */
void recorded_why_init(struct recorded_why *recorded, struct tool *tool,
		       const struct options *options);
void recorded_why_free(struct recorded_why *recorded);
