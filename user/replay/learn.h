/* SPDX-License-Identifier: BSD-2-Clause */
/* Makes a plan of the events of a recording. */
#pragma once

#include "replay/plan.h"
#include "views/view.h"

struct learned_task {
	size_t actor;  /* its number plus one, once it has one */
	size_t signal; /* likewise: the one that ends its sleep */
	u64 until_ns;  /* its steps account for the time up to here */
	u64 sleeps;

	/* The actor that woke it last, and how often that one had slept by then. */
	size_t waker;
	u64 waker_sleeps;
};

struct learner {
	struct view view;
	struct plan plan;
	struct round recorded;
	u64 nr_wakeups;
};

extern const struct stream_ops learner_ops;
