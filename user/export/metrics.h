/* SPDX-License-Identifier: BSD-2-Clause */
/* The counters that `export` keeps: the sum of all reports so far, for a bounded set of rows. */
#pragma once

#include "why/rows.h"

/* The histogram's bounds run from about a microsecond to about 8.6 seconds. */
#define LOWEST_BOUND_NS (1ULL << 10)
#define HIGHEST_BOUND_NS (1ULL << 33)

/* The recent maximum is kept by slots, so it looks back over 60 to 75 seconds. */
#define RECENT_SLOT_NS (15 * NSEC_PER_SEC)
#define NR_RECENT_SLOTS 5

/* The figures of one container or cgroup. */
struct series {
	char *labels; /* as they are written: cgroup="/a",container="b" */
	u64 seen_ns;  /* when it last had a thread */
	u64 part_ns[NR_PARTS];
	u64 delays;
	u64 delay_ns;
	u64 recent_max_ns[NR_RECENT_SLOTS];
	UT_hash_handle hh;
	u64 buckets[]; /* not cumulative; longer delays than the last bound are in none */
};

struct metrics {
	size_t max_rows; /* apart from (other) */
	u64 expiry_ns;
	u32 bucket_steps; /* to each doubling; divides HIST_STEPS */

	struct series *table;
	size_t nr_rows;
	size_t nr_folded; /* rows of the last report that went to (other) for lack of room */
	u64 slot;
	struct loss_count *losses;
	size_t nr_losses;
};

u32 metrics_nr_buckets(const struct metrics *metrics);
u64 metrics_bound_ns(const struct metrics *metrics, u32 bucket);

/* Adds an interval's report of `why`, by cgroup or container. */
void metrics_add(struct metrics *metrics, const struct report *report);
void metrics_free(struct metrics *metrics);

/* exposition.c: Prometheus's text format */
void metrics_print(FILE *out, const struct metrics *metrics);
/* A row's labels, or those of (other) if @row is NULL; the caller frees them. */
char *labels_of_row(const struct report *report, const struct row *row);
