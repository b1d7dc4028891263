// SPDX-License-Identifier: BSD-2-Clause
/* A distribution of durations. */
#include "report/dist.h"

#include <math.h>

#include "util/alloc.h"

/* Adds to the bucket, which is not before position @from, and returns its position. */
static u32 add_from(struct dist *dist, u32 from, u32 index, u64 count)
{
	u32 low = from, high = dist->nr_buckets;

	/* When histograms merge, it is mostly the very next one. */
	if (low < high && dist->buckets[low].index >= index)
		high = low;
	while (low < high) {
		u32 middle = (low + high) / 2;

		if (dist->buckets[middle].index < index)
			low = middle + 1;
		else
			high = middle;
	}
	if (low == dist->nr_buckets || dist->buckets[low].index != index) {
		dist->buckets = array_grow(dist->buckets, dist->nr_buckets, sizeof(*dist->buckets));
		memmove(&dist->buckets[low + 1], &dist->buckets[low],
			(dist->nr_buckets++ - low) * sizeof(*dist->buckets));
		dist->buckets[low] = (struct dist_bucket){ .index = index };
	}
	dist->buckets[low].count += count;
	return low;
}

void dist_add_bucket(struct dist *dist, u32 index, u64 count)
{
	dist->has_hist = true;
	add_from(dist, 0, index, count);
}

void dist_add(struct dist *dist, u64 ns)
{
	moments_add(&dist->moments, ns);
	dist_add_bucket(dist, hist_bucket(ns), 1);
}

void dist_add_series(struct dist *dist, const struct moments *moments, const struct hist *hist)
{
	u32 at = 0, last;

	moments_merge(&dist->moments, moments);
	dist->has_hist |= hist != NULL;
	if (!hist || !moments->count)
		return;
	last = hist_bucket(moments->max_ns);
	for (u32 index = hist_bucket(moments_min(moments)); index <= last; index++) {
		if (hist->counts[index])
			at = add_from(dist, at, index, hist->counts[index]) + 1;
	}
}

void dist_merge(struct dist *into, const struct dist *from)
{
	u32 at = 0;

	moments_merge(&into->moments, &from->moments);
	into->has_hist |= from->has_hist;
	for (u32 i = 0; i < from->nr_buckets; i++)
		at = add_from(into, at, from->buckets[i].index, from->buckets[i].count) + 1;
}

void dist_free(struct dist *dist)
{
	free(dist->buckets);
	*dist = (struct dist){ 0 };
}

u64 dist_avg(const struct dist *dist)
{
	return dist->moments.count ? dist->moments.total_ns / dist->moments.count : 0;
}

u64 dist_bucket_high(const struct dist *dist, u32 index)
{
	u64 high = hist_bucket_low(index + 1);

	return index == HIST_BUCKETS - 1 ? max_u64(high, dist->moments.max_ns + 1) : high;
}

u64 dist_bucket_middle(const struct dist *dist, u32 index)
{
	u64 low = max_u64(hist_bucket_low(index), moments_min(&dist->moments));
	u64 high = min_u64(dist_bucket_high(dist, index) - 1, dist->moments.max_ns);

	return low + (high - low) / 2;
}

u64 dist_percentile(const struct dist *dist, double share)
{
	/* The nearest rank; 0.99 * 100 is a hair over 99 in floating point. */
	u64 rank = ceill((long double)share * dist->moments.count - 1e-6L);
	u64 seen = 0;

	if (rank >= dist->moments.count)
		return dist->moments.max_ns;
	for (u32 i = 0; i < dist->nr_buckets; i++) {
		seen += dist->buckets[i].count;
		if (seen >= rank)
			return dist_bucket_middle(dist, dist->buckets[i].index);
	}
	return dist->moments.max_ns;
}
