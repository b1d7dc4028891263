/* SPDX-License-Identifier: BSD-2-Clause */
/* For the runner: the event loop of a live run, with its intervals and all that can end it. */
#pragma once

#include "trace/runner.h"

/* Returns -1 after an error message. */
int loop_open(struct run *run);

/* Deals with those that are pending, which may end the run. */
int loop_take_signals(void *run);

/* Returns when the run has ended. */
void loop_run(struct run *run);

/* Before their descriptors are closed. */
void loop_forget_watches(struct run *run);

void loop_close(struct run *run);
