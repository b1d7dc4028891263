/* SPDX-License-Identifier: BSD-2-Clause */
/* A distribution of durations: exact statistics, and a sparse histogram if one is kept. */
#pragma once

#include "hist.h"

struct dist_bucket {
	u64 index : 9;
	u64 count : 55;
};

/* All zeroes is empty. */
struct dist {
	struct moments moments;
	struct dist_bucket *buckets; /* those in use, in order */
	u32 nr_buckets;
	bool has_hist;
};

void dist_add(struct dist *dist, u64 ns);

/* Adds a tally's series. @hist may be NULL, if none is kept. */
void dist_add_series(struct dist *dist, const struct moments *moments, const struct hist *hist);

/* For a histogram that comes apart from its statistics; add those to ->moments yourself. */
void dist_add_bucket(struct dist *dist, u32 index, u64 count);

void dist_merge(struct dist *into, const struct dist *from);
void dist_free(struct dist *dist);

u64 dist_avg(const struct dist *dist);

/* Within 7% of the sample at that rank; @share is from 0 to 1. */
u64 dist_percentile(const struct dist *dist, double share);

/* The bucket holds samples from its low bound up to, but not including, this. */
u64 dist_bucket_high(const struct dist *dist, u32 index);

/* What to take its samples to be. */
u64 dist_bucket_middle(const struct dist *dist, u32 index);
