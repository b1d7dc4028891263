/* SPDX-License-Identifier: BSD-2-Clause */
/* Gives a tool's add_open each thread once for each report, though threads go while it looks. */
#pragma once

#include "trace/tracer.h"

/* In this order: the first before the report's end is set, the last after reading the notices. */
void open_spans_begin(struct tracer *tracer);
void open_spans_add_present(struct tracer *tracer);
void open_spans_add_departed(struct tracer *tracer);

/* Takes a NOTICE_THREAD_LEFT or NOTICE_THREAD_EXITED. */
void open_spans_notice(struct tracer *tracer, const struct notice *notice);

void open_spans_free(struct open_spans *spans);
