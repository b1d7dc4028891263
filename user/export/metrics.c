// SPDX-License-Identifier: BSD-2-Clause
/* Adds each interval's rows to counters that only grow. */
#include "export/metrics.h"

static u32 stride(const struct metrics *metrics)
{
	return HIST_STEPS / metrics->bucket_steps;
}

u32 metrics_nr_buckets(const struct metrics *metrics)
{
	return (hist_bucket(HIGHEST_BOUND_NS) - hist_bucket(LOWEST_BOUND_NS)) / stride(metrics) + 1;
}

/* Each bound is also one of the kernel-side histogram, so no sample is placed by a guess. */
u64 metrics_bound_ns(const struct metrics *metrics, u32 bucket)
{
	return hist_bucket_low(hist_bucket(LOWEST_BOUND_NS) + bucket * stride(metrics));
}

static void series_free(struct series *series)
{
	free(series->labels);
	free(series);
}

/* A row that has a series keeps it. A new one shares (other) while there is no room. */
static struct series *series_of(struct metrics *metrics, const struct report *report,
				const struct row *row)
{
	AUTO_FREE char *labels = labels_of_row(report, row);
	struct series *series;

	HASH_FIND_STR(metrics->table, labels, series);
	if (series)
		return series;
	if (row && metrics->nr_rows >= metrics->max_rows) {
		metrics->nr_folded++;
		return series_of(metrics, report, NULL);
	}
	series = xcalloc(1, sizeof(*series) + metrics_nr_buckets(metrics) * sizeof(u64));
	series->labels = xstrdup(labels);
	series->seen_ns = row ? 0 : NEVER;
	metrics->nr_rows += row != NULL;
	HASH_ADD_STR(metrics->table, labels, series);
	return series;
}

static void add_row(const struct metrics *metrics, struct series *series, const struct why_row *row)
{
	u64 *recent = &series->recent_max_ns[metrics->slot % NR_RECENT_SLOTS];
	u32 lowest = hist_bucket(LOWEST_BOUND_NS), nr_buckets = metrics_nr_buckets(metrics);

	for (int part = 0; part < NR_PARTS; part++)
		series->part_ns[part] += row->sums.part_ns[part];
	series->delay_ns += row->delay.moments.total_ns;
	*recent = max_u64(*recent, max_u64(row->delay.moments.max_ns, row->worst[0].ns));
	for (u32 i = 0; i < row->delay.nr_buckets; i++) {
		struct dist_bucket from = row->delay.buckets[i];
		u32 bucket = from.index < lowest ? 0 : (from.index - lowest) / stride(metrics) + 1;

		series->delays += from.count;
		if (bucket < nr_buckets)
			series->buckets[bucket] += from.count;
	}
}

/* Empties the slots that time has come round to, and drops the rows that have expired. */
static void advance(struct metrics *metrics, u64 now_ns)
{
	struct series *series = metrics->table, *next;
	u64 slot = now_ns / RECENT_SLOT_NS;
	u64 lapsed = min_u64(slot - metrics->slot, NR_RECENT_SLOTS);

	metrics->slot = slot;
	HASH_CLEAR(hh, metrics->table);
	for (; series; series = next) {
		next = series->hh.next;
		if (series->seen_ns < now_ns && now_ns - series->seen_ns > metrics->expiry_ns) {
			metrics->nr_rows--;
			series_free(series);
			continue;
		}
		for (u64 back = 0; back < lapsed; back++)
			series->recent_max_ns[(slot - back) % NR_RECENT_SLOTS] = 0;
		HASH_ADD_STR(metrics->table, labels, series);
	}
}

static void add_loss(struct metrics *metrics, const struct loss_count *loss)
{
	size_t at = 0;

	while (at < metrics->nr_losses && metrics->losses[at].kind != loss->kind)
		at++;
	if (at == metrics->nr_losses)
		array_push(metrics->losses, metrics->nr_losses)->kind = loss->kind;
	metrics->losses[at].count += loss->count;
}

void metrics_add(struct metrics *metrics, const struct report *report)
{
	/* Rows were last seen at this report's start at best, so a living one never expires. */
	advance(metrics, report->start_ns);
	metrics->nr_folded = 0;
	for (size_t i = 0; i < report->nr_rows; i++) {
		const struct row *row = report->rows[i];
		struct series *series = series_of(metrics, report, row->other ? NULL : row);

		series->seen_ns = max_u64(series->seen_ns, report->end_ns);
		add_row(metrics, series, row->data);
	}
	for (size_t i = 0; i < report->nr_losses; i++)
		add_loss(metrics, &report->losses[i]);
}

void metrics_free(struct metrics *metrics)
{
	hash_destroy(metrics->table, series_free);
	free(metrics->losses);
}
