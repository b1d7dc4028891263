/* SPDX-License-Identifier: BSD-2-Clause */
/* A flame graph as one SVG file, with its script for zoom and search inside. */
#pragma once

#include "offcpu/folded.h"

/* @caption is the title, then any lines to go under it. @lines are as fold_report() gives them. */
void flamegraph_write(FILE *file, const char *caption, const struct folded_line *lines,
		      size_t count);
