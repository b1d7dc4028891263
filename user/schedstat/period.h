/* SPDX-License-Identifier: BSD-2-Clause */
/* What happened between two snapshots: each CPU's and each domain's counts, and their means. */
#pragma once

#include "schedstat/snapshot.h"
#include "util/alloc.h"
#include "util/parse.h"

/* The counts of a CPU or one of its domains; or, in a summary, of all that are alike. */
struct block {
	const struct counters *line; /* says which it is; a summary has its deepest member's */
	u32 twin;		     /* how many of the CPU's lower domains have this same kind */
	u32 nr_cpus;
	bool is_mean;
	long double sums[NR_DOMAIN_FIELDS];
};

struct sentences {
	char **texts;
	size_t count;
};

void sentences_add(struct sentences *sentences, const char *format, ...) PRINTF(2, 3);
void sentences_free(struct sentences *sentences);

/* If @cpus is not empty, adds "@before CPUs 1-3@after". */
void sentences_add_cpus(struct sentences *sentences, const char *before, const struct cpu_set *cpus,
			const char *after);

struct period {
	struct snapshot_pair pair;
	int version;
	u64 jiffies;
	struct block *means; /* the CPUs', then one for each kind of domain */
	size_t nr_means;
	struct block *blocks; /* in the snapshots' order */
	size_t nr_blocks;
	struct sentences notes;
	u64 lost_cpus;
	u64 lost_domains;
};

/* Works it out from ->pair, for @cpus or, if NULL, all. Returns -1 after an error message. */
int period_compute(struct period *period, const struct cpu_set *cpus);
void period_free(struct period *period);

/* The mean over the block's CPUs, of a counted or a derived field. */
long double block_value(const struct block *block, int field);

/* Whether the two would share a summary. */
bool blocks_are_alike(const struct block *a, const struct block *b);

/* Whether two lines of one CPU stand for the same thing. */
bool lines_match(const struct counters *a, const struct counters *b);
