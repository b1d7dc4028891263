/* SPDX-License-Identifier: BSD-2-Clause */
/* Stacks in a text report. */
#pragma once

#include "report/output.h"

/* "LABEL  inner < outer < ENDING", in lines that fit the screen. @ending may be NULL. */
void print_frames(const struct output *output, const char *label, const char *const *names,
		  size_t count, const char *ending);
