/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Exact statistics of a series of durations, and the log-linear buckets of their histogram. */
#pragma once

#include "base.h"

/* All zeroes is the empty series, which is why the minimum is kept inverted. */
struct moments {
	u64 count;
	u64 total_ns;
	u64 inverted_min_ns;
	u64 max_ns;
};

/* Returns whether the sample is a new maximum. */
INLINE bool moments_add(struct moments *m, u64 ns)
{
	m->count++;
	m->total_ns += ns;
	if (rarely(~ns > m->inverted_min_ns))
		m->inverted_min_ns = ~ns;
	if (usually(ns <= m->max_ns))
		return false;
	m->max_ns = ns;
	return true;
}

INLINE void moments_merge(struct moments *into, const struct moments *from)
{
	into->count += from->count;
	into->total_ns += from->total_ns;
	into->inverted_min_ns = max_u64(into->inverted_min_ns, from->inverted_min_ns);
	into->max_ns = max_u64(into->max_ns, from->max_ns);
}

INLINE u64 moments_min(const struct moments *m)
{
	return m->count ? ~m->inverted_min_ns : 0;
}

/*
 * Eight buckets to each power of two put a bucket's middle within 6.25% of all that it holds.
 * The last one starts at 69 minutes and has no end.
 */
#define HIST_STEPS 8
#define HIST_BUCKETS 320

/* Counters are narrow to keep tables small: whoever fills one must start a new histogram. */
struct hist {
	u16 counts[HIST_BUCKETS];
};

INLINE u64 hist_bucket_low(u32 bucket)
{
	if (bucket < HIST_STEPS)
		return bucket;
	return (u64)(HIST_STEPS + bucket % HIST_STEPS) << (bucket / HIST_STEPS - 1);
}

INLINE void hist_halve(u64 *value, u64 *bucket, u32 times)
{
	if (*value >= (u64)HIST_STEPS << times) {
		KEEP_BRANCH();
		*value >>= times;
		*bucket += times * HIST_STEPS;
	}
}

/* BPF cannot count leading zeroes, so this is a binary search for them. */
INLINE u64 hist_bucket(u64 ns)
{
	u64 bucket = 0;

	if (rarely(ns >= (u64)HIST_STEPS << 16)) {
		ns = min_u64(ns, hist_bucket_low(HIST_BUCKETS - 1));
		hist_halve(&ns, &bucket, 16);
		hist_halve(&ns, &bucket, 16);
	}
	hist_halve(&ns, &bucket, 8);
	hist_halve(&ns, &bucket, 4);
	hist_halve(&ns, &bucket, 2);
	hist_halve(&ns, &bucket, 1);
	return bucket + ns;
}

/* Returns whether the histogram is now full. */
INLINE bool hist_add(struct hist *hist, u64 ns)
{
	u64 bucket = hist_bucket(ns);

	/* Keep this check, always true, where the verifier can see it. */
	__asm__ volatile("" : "+r"(bucket));
	if (rarely(bucket >= HIST_BUCKETS) || usually(hist->counts[bucket]++ != 0xfffe))
		return false;
	KEEP_BRANCH();
	return true;
}
