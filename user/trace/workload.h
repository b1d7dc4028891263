/* SPDX-License-Identifier: BSD-2-Clause */
/* The `-- COMMAND`: forked early and held back, so that tracing is on when it calls exec. */
#pragma once

#include "trace/options.h"
#include "util/signals.h"

struct workload {
	pid_t pid;  /* 0 if there is none, or once it has been reaped */
	int socket; /* to the child, until it is released; else -1 */
	int status; /* as a shell would give it, once reaped */
	const char *name;
};

/* Returns -1 after an error message. */
int workload_fork(struct workload *workload, const struct options *options, bool stdout_to_stderr);

/* Lets it exec. If that fails, says why, reaps it and returns -1. */
int workload_release(struct workload *workload);

/* Returns whether it has exited. */
bool workload_reap(struct workload *workload, bool wait);

/* Asks it to exit, as suits the signal, if any, that ended the trace. */
void workload_stop(struct workload *workload, struct caught_signal ending);

/* Reaps it. It may need time to save its work, so only a further signal, kept in @ending, kills it.
 */
void workload_await(struct workload *workload, int signal_fd, struct caught_signal *ending);
