/* SPDX-License-Identifier: BSD-2-Clause */
/* Small files, such as those of /proc and /sys. */
#pragma once

#include "base.h"
#include "util/message.h"

/* All of the file at that path, less a final newline, for the caller to free; or NULL and errno. */
char *read_text(const char *path_format, ...) PRINTF(1, 2);

/* The number that the file at that path starts with, or @fallback. */
s64 read_number(s64 fallback, const char *path_format, ...) PRINTF(2, 3);

/* Whether both paths, either of which may be NULL, name one regular file. */
bool same_file(const char *path, const char *other);

/* The number after @key in lines of "key value", such as cpu.stat; false if there is none. */
bool find_keyed_number(const char *text, const char *key, u64 *value);
