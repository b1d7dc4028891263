/* SPDX-License-Identifier: BSD-2-Clause */
/* The tracer's work once its programs are attached. Only tracer.c calls these. */
#pragma once

#include "trace/tracer.h"

/* Puts the program's control block as it is before a trace, with these target @cgroups. */
void collect_rewind(struct tracer *tracer, const u64 *cgroups);

/* Picks up the tasks that exist, and starts the trace. */
int collect_start(struct tracer *tracer);

int collect_snapshot(struct source *source, struct run *run, bool last);
int collect_restart(struct source *source);

/* The ring buffer's callback, and what reads the ring. @context is the tracer. */
int collect_notice(void *context, void *data, size_t size);
void collect_notices(void *context);

/* Reads the notices, then does the drain or the census that they ask for. */
int collect_when_asked(void *context);

void collect_set_urgent(bool urgent);
