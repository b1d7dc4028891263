/* SPDX-License-Identifier: BSD-2-Clause */
/* The terminal under curses. It is put back however the program ends, short of SIGKILL. */
#pragma once

#include <stdbool.h>

/* The colour pairs. */
enum ink {
	INK_PLAIN,
	INK_BLUE,
	INK_GREEN,
	INK_YELLOW,
	INK_RED,
	INK_MAGENTA,
	INK_CYAN,
};

/* These return -1 after an error message. */
int terminal_check(void);
int terminal_open(bool *colour);

/* Also prints the messages that were held back meanwhile. It may be called at any time. */
void terminal_close(void);

void terminal_resized(void);
bool terminal_is_gone(void);
