/* SPDX-License-Identifier: BSD-2-Clause */
/* Values as people read them, and names made safe to print. */
#pragma once

#include <stddef.h>

#include "base.h"

/* Returned by value, so that a call can stand among printf's arguments: duration(ns).text. */
struct short_text {
	char text[32];
};

/* Three significant digits in the unit that suits: "850ns", "1.23ms", "754s". */
struct short_text duration(u64 ns);

/* "12%", with a decimal where rounding would say 0% or 100% of something that is not. */
struct short_text percentage(double share);

/* A moment as seconds since boot, or, if @realtime_offset_ns is not 0, as the time of day. */
struct short_text moment(u64 ns, s64 realtime_offset_ns);

/* "s", unless @count is 1. */
const char *plural(u64 count);

/*
 * Names are arbitrary bytes. These return a copy that is valid UTF-8, with \xNN for each byte
 * that is not. The printable one does the same to control characters, which a terminal would obey.
 */
char *text_valid(const char *name);
char *text_printable(const char *name);

/* In terminal columns, of valid UTF-8. */
int text_width(const char *text);

/* The words of a command line, quoted as a shell would need; the caller frees it. */
char *text_of_command(char *const *words);
