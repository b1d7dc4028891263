/* SPDX-License-Identifier: BSD-2-Clause */
/* Folded stacks: a line of frames for each row, outermost first, as flame graph tools take them. */
#pragma once

#include "offcpu/sites.h"

#define FOLDED_KERNEL "_[k]"
#define FOLDED_WAKER "--"
#define FOLDED_PREEMPTED "(preempted)"

struct folded_line {
	char *path; /* printable */
	u64 ns;
};

/* The frames of @site, which may be NULL, for the caller to free. */
char *site_folded(const struct site *site);

/* In an order that keeps lines with common beginnings together. No two have the same path. */
struct folded_line *fold_report(const struct report *report, size_t *count);
void folded_free(struct folded_line *lines, size_t count);

void print_folded(FILE *file, const struct report *report);
