/* SPDX-License-Identifier: BSD-2-Clause */
/* Every signal that would kill us arrives through a descriptor, so that we always clean up. */
#pragma once

#include <signal.h>
#include <stdbool.h>

struct caught_signal {
	int number;
	bool ends;	    /* it would have ended us */
	bool from_keyboard; /* so the terminal has sent it to the workload too */
};

bool signal_is_ignored(int number);

/* Returns the descriptor, or -1 after an error message. Closing it leaves them blocked. */
int signals_take(void);

/* For a child: unblocks those that were not blocked when we were started. */
void signals_give_back(void);

/* Returns false at once if none is pending. */
bool signals_next(int fd, struct caught_signal *caught);
