/* SPDX-License-Identifier: BSD-2-Clause */
/* The metrics as a file for node_exporter, which must never see half of one. */
#pragma once

#include "export/metrics.h"

/* Replaces the file in one step. Returns -1 after an error message, with the old file intact. */
int textfile_write(const char *path, const struct metrics *metrics);
