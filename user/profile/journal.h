/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * The changes made to tracefs, written down before they are made. A guardian process undoes them
 * when it is told to, or when we die. If it was killed too, the next run does.
 */
#pragma once

#include <sys/types.h>

#include "base.h"

struct journal {
	int fd; /* locked; 0 until it is open */
	pid_t guardian;
	int order_fd; /* an eventfd that the guardian waits on */
};

/* These return -1 after an error message. Files are named from the top of tracefs. */
int journal_open(struct journal *journal);

/* Whether a run that was killed left a change to @file behind. */
bool journal_lists(const struct journal *journal, const char *file);

/* Notes that @file is to get @value back. With a NULL @value, it is an instance to remove. */
int journal_note(struct journal *journal, const char *file, const char *value);

/* Undoes all that is noted, the latest first. */
int journal_undo(struct journal *journal);

int journal_start_guardian(struct journal *journal);

/* Tells the guardian, if there is one, to undo it all now. */
void journal_begin_undo(struct journal *journal);

/* If a guardian was started, all is undone when this returns. */
int journal_close(struct journal *journal);
