/* SPDX-License-Identifier: BSD-2-Clause */
/* The conditions of --fail-if: FIGURE[/s][@ROW], a comparison, and a limit. */
#pragma once

#include "diff/compare.h"

enum limit_kind {
	LIMIT_SHARE,	  /* "+20%": on the change, as a share of before */
	LIMIT_DIFFERENCE, /* "+5ms": on after less before */
	LIMIT_LEVEL,	  /* "5ms": on after */
};

struct condition {
	const char *text;
	char *figure_name;
	const char *row_name; /* NULL for the total */
	bool per_second;
	bool above;
	bool or_equal;
	enum limit_kind kind;
	double limit;
	bool limit_is_time;

	/* Once it has been tested. */
	const struct figure *figure;
	struct change found;
	bool holds;
};

/* Returns what is wrong, or NULL. The caller frees ->figure_name. */
const char *condition_parse(struct condition *condition, const char *text);

/* Returns 0, or after a message the exit status for a condition that cannot be tested. */
int condition_test(struct condition *condition, const struct comparison *comparison);
