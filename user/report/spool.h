/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * A stream to a pipe or socket for a live trace. What the reader has not yet taken waits in memory,
 * so that the event loop goes on emptying the kernel's tables and hearing signals.
 */
#pragma once

#include <stdbool.h>
#include <stdio.h>

#define SPOOL_PATIENCE_S 3

struct event_base;
struct spool;

/* Replaces *@file. Closing the new stream waits for the reader, closes nothing, and frees this. */
struct spool *spool_open(FILE **file, struct event_base *events, int signal_fd);

bool spool_is_behind(const struct spool *spool);

/*
 * The event loop has ended, so signals are now the spool's to read. After one, or if @hurried,
 * a reader that takes nothing for SPOOL_PATIENCE_S makes the stream fail with ETIME.
 */
void spool_last_words(struct spool *spool, bool hurried);
