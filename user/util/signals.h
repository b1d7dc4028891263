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

/* Returns the descriptor, or -1 after an error message. */
int signals_take(sigset_t *old_mask);

/* Returns false at once if none is pending. */
bool signals_next(int fd, struct caught_signal *caught);
