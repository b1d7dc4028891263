/* SPDX-License-Identifier: BSD-2-Clause */
/* Finds the files that the OBJECT of OBJECT:SYMBOL means, as the targets see them. */
#pragma once

#include "func/functions.h"

/*
 * Targets can run different files of one name, so there may be several. They belong to
 * @functions, and the caller frees the array, which ends with NULL. Is NULL after a message.
 */
struct binary **objects_find(struct functions *functions, const char *name, const struct run *run);
