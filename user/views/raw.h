/* SPDX-License-Identifier: BSD-2-Clause */
/* perf's -D and -f, for any tool that consumes the event stream. */
#pragma once

#include "events/stream.h"

extern const struct argp raw_argp;
extern const struct argp force_argp; /* -f alone */

/* Whether -D was given, for a tool that otherwise needs no stream when it runs live. */
bool raw_dump_wanted(void);

/* As run_tool() for a tool whose source is @stream, but does what -D and -f ask. */
int run_stream_tool(const struct tool *tool, struct stream *stream, struct options *options);
