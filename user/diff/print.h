/* SPDX-License-Identifier: BSD-2-Clause */
/* A comparison as text, JSON or CSV. */
#pragma once

#include "diff/condition.h"

/* text.c */
void diff_print_text(const struct output *output, const struct comparison *comparison);

/* data.c */
void diff_print_json(const struct output *output, const struct comparison *comparison,
		     const struct condition *conditions, size_t nr_conditions);
void diff_print_csv(const struct output *output, const struct comparison *comparison);
