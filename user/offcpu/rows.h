/* SPDX-License-Identifier: BSD-2-Clause */
/* The rows of `offcpu`: one for each group and site. */
#pragma once

#include "offcpu/sites.h"

struct offcpu_row {
	struct dist blocked;
	struct dist preempted;
	u64 unfinished_blocked_ns;
	u64 unfinished_preempted_ns;
	struct longest_block longest;
};

/* The context of its reports. */
struct offcpu_rows {
	struct offcpu_config config;
	struct sites *sites;
	struct time_apart apart; /* in the report being filled */
};

extern const struct schema offcpu_schema;

void offcpu_add_tally(struct report *report, const struct offcpu_tally *tally);
void offcpu_add_open(struct report *report, const struct offcpu_thread *thread,
		     const struct tally *source, u64 now_ns);

/* Adds the notes, and the time that is in no row, to a finished report. */
void offcpu_conclude(struct report *report);

/* NULL in the total, and for the blocks that found no room. */
const struct site *row_site(const struct report *report, const struct row *row);

/* All of the row's time, unfinished blocks included. */
u64 row_time(const struct row *row);
