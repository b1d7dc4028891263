/* SPDX-License-Identifier: BSD-2-Clause */
/* Spreads a few long jobs over the CPUs that we may use. */
#pragma once

#include <stddef.h>

/* Calls @job for each index below @count, begun in order, and returns when all are done. */
void in_parallel(size_t count, void (*job)(void *context, size_t index), void *context);
