/* SPDX-License-Identifier: BSD-2-Clause */
/* Finds tracefs and debugfs, without leaving a mount behind. */
#pragma once

#include "base.h"

/*
 * The directory of tracefs, or NULL and errno. Call it before any function of libtracefs, which
 * would otherwise mount tracefs for good. The path may be valid in this process only.
 */
const char *tracing_dir(void);

/* The id of a tracepoint, as perf_event_open() wants it; or -errno, -ENOENT if there is none. */
int tracepoint_id(const char *system, const char *name);

/* As read_text(), for a file of debugfs. */
char *debugfs_read(const char *file);
