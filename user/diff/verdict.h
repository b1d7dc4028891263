/* SPDX-License-Identifier: BSD-2-Clause */
/* What a comparison comes to, in a word and a few sentences. */
#pragma once

#include "diff/compare.h"

struct diff_verdict {
	const char
		*word; /* "better", "worse", "mixed" or "no clear change"; NULL if none applies */
	char **reasons;
	size_t nr_reasons;
};

struct diff_verdict diff_verdict_of(const struct comparison *comparison);
void diff_verdict_free(struct diff_verdict *verdict);
