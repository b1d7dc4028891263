/* SPDX-License-Identifier: BSD-2-Clause */
/* The source of `schedstat record`: /proc/schedstat at the start and the end, with counting on. */
#pragma once

#include "trace/runner.h"

struct recorder {
	struct source source;
	const char *path; /* of the recording; "-" is standard output */
	char *text;	  /* all of it, once the run has ended */

	/* The recorder's own. */
	char *before;
	u64 hotplug_stamp;
	int users_fd;
	bool switched_on;
};

void recorder_init(struct recorder *recorder, const char *path);

/* Writes ->text, and keeps the file that was there as PATH.old. Returns -1 after a message. */
int recorder_save(const struct recorder *recorder);

/* Why nothing can be recorded here, with the remedy, for the caller to free; or NULL. */
char *recorder_obstacle(void);
