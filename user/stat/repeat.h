/* SPDX-License-Identifier: BSD-2-Clause */
/* The mean and spread of several runs' reports. */
#pragma once

#include "report/report.h"

struct repeat;

struct repeat *repeat_new(size_t nr_counts);
void repeat_free(struct repeat *repeat);

/* Takes in a finished report, and returns how many that makes. Rows are matched by name. */
u64 repeat_add(struct repeat *repeat, const struct report *report);

/* Turns the last report that was added into the mean of them all. */
void repeat_average(const struct repeat *repeat, struct report *report, const char *sort_keys);
