/* SPDX-License-Identifier: BSD-2-Clause */
/* Ordering a report's rows by its columns. */
#pragma once

#include "report/report.h"

/* By the comma-separated @keys if not NULL, then the schema's own, then the groups' order. */
void sort_rows(struct report *report, const char *keys);

/* The first of the comma-separated @keys that is unknown, or NULL; the caller frees it. */
char *sort_unknown_key(const struct schema *schema, const char *keys);

/* "total, avg, name"; the caller frees it. */
char *sort_key_list(const struct schema *schema);
