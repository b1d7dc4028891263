/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * A recording as steps for threads to take, and the threads that take them.
 *
 * Steps are added in the order of the events, and a wait only after the signal that ends it. That
 * order is itself a schedule in which nobody is stuck, so no plan can deadlock, whatever was lost.
 */
#pragma once

#include <stddef.h>

#include "tracer.h"

enum step_kind {
	STEP_RUN,    /* use this much CPU time */
	STEP_SLEEP,  /* for this long */
	STEP_SIGNAL, /* give the signal of this number */
	STEP_WAIT,   /* until it has been given */
	STEP_SPAWN,  /* start the actor of this number */
};

struct step {
	u64 kind : 3;
	u64 value : 61;
};

/* Stands in for one recorded thread. */
struct actor {
	char name[COMM_LEN];
	struct step *steps;
	size_t nr_steps;
	bool spawned; /* by another's step, not at the start */
};

struct plan {
	struct actor *actors;
	size_t nr_actors;
	size_t nr_signals;
	u64 nr_sleeps;
	u64 nr_steps;
};

void plan_free(struct plan *plan);

/* What one performance of a plan took. */
struct round {
	u64 elapsed_ns;
	u64 cpu_ns;
	u64 switches;
};

/*
 * Performs the plan once. Returns 0, 1 if @stop_fd became readable first, or -1 after an error
 * message. No thread is left in any case.
 */
int plan_perform(const struct plan *plan, int stop_fd, struct round *round);
