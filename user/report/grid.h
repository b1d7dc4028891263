/* SPDX-License-Identifier: BSD-2-Clause */
/* Lines of cells, aligned in columns as wide as their contents. */
#pragma once

#include "report/output.h"

struct grid;

struct grid *grid_new(void);

/* Starts a line. */
void grid_line(struct grid *grid, enum style style);

/* Add a cell of printable text. The first cell of a column decides its alignment. */
void grid_left(struct grid *grid, const char *format, ...) PRINTF(2, 3);
void grid_right(struct grid *grid, const char *format, ...) PRINTF(2, 3);

/* Prints and frees it. A first cell that would push the rest off the screen gets its own line. */
void grid_print(struct grid *grid, const struct output *output);
