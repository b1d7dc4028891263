/* SPDX-License-Identifier: BSD-2-Clause */
/* The mean and spread of several runs' reports. */
#pragma once

#include "report/report.h"

struct repeat;

struct repeat *repeat_new(size_t nr_counts);
void repeat_free(struct repeat *repeat);

/* Takes in a finished report. Rows are matched by name. */
void repeat_add(struct repeat *repeat, const struct report *report);

/* Fills an empty report with the mean of those that were added, and finishes it. */
void repeat_average(const struct repeat *repeat, struct report *report, const char *sort_keys);
