/* SPDX-License-Identifier: BSD-2-Clause */
/* The source of `func`: it sets up func.bpf.c, and turns its figures into rows. */
#pragma once

#include "func/probes.h"
#include "func/rows.h"
#include "trace/tracer.h"

struct func_source {
	struct tracer tracer;
	const struct func_settings *settings;
	struct functions functions;

	/* The source's own. */
	struct func_config config;
	struct probes probes;
	struct stacks *stacks;
	struct cpu_hold *holds;
	size_t nr_holds;
	char *left_out;	  /* a note on the functions that could not be probed */
	u64 skipped;	  /* calls, as last reported */
	bool printed;	  /* any slow call */
	size_t unflushed; /* their lines, since the timer last had a turn */
};

void func_source_init(struct func_source *source, const struct func_settings *settings);
