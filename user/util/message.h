/* SPDX-License-Identifier: BSD-2-Clause */
/* Messages for the user, on stderr. An error names the thing, the cause and the remedy. */
#pragma once

#include <stdbool.h>

#define PRINTF(format_at, arguments_at) __attribute__((format(printf, format_at, arguments_at)))

extern bool verbose;

void say(const char *format, ...) PRINTF(1, 2);

/* Says it, and is -1. */
#define fail(...) (say(__VA_ARGS__), -1)

#define say_verbose(...) (verbose ? say(__VA_ARGS__) : (void)0)
