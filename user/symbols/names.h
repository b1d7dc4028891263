/* SPDX-License-Identifier: BSD-2-Clause */
/* The names that stack frames are shown by. Each is worked out once. */
#pragma once

#include "symbols/binary.h"

#define UNKNOWN_FRAME "[unknown]"

/* All zeroes is an empty one. */
struct frame_names {
	struct frame_name *table;
};

/* The demangled function at @offset, or else the file: "[libc.so.6]". @binary may be NULL. */
const char *user_frame_name(struct frame_names *names, struct binary *binary, u64 offset);

const char *kernel_frame_name(const struct symtab *kernel, u64 address);

void frame_names_free(struct frame_names *names);
