/* SPDX-License-Identifier: BSD-2-Clause */
/* Sites by name: where blocks happened and what ended them. They are the items of the rows. */
#pragma once

#include "offcpu.h"
#include "symbols/stacks.h"

/* Innermost first. */
struct frames {
	const char **names;
	u16 count;
	u16 nr_kernel;
};

/* Stacks that differ only in where inside a function they are, are one site. */
struct site {
	u32 item;
	enum off_state state;
	struct frames stack; /* empty if it was lost */
	const char *waker;   /* a task's name, or "(interrupt)"; NULL if none was seen */
	struct frames waker_stack;
	const char *frameless; /* the file in which the user stack broke off, if it did */
	UT_hash_handle hh;
};

struct sites;

/* Item 0 is that of the blocks that found no room, and has no site. */
struct sites *sites_new(struct stacks *stacks);
void sites_free(struct sites *sites);

const struct site *sites_find(struct sites *sites, const struct block_site *raw);
const struct site *sites_item(const struct sites *sites, u64 item);

/* Indexed by enum off_state, and ended by NULL. */
extern const char *const off_state_names[NR_OFF_STATES + 1];
