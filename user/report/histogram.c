// SPDX-License-Identifier: BSD-2-Clause
/* Histograms as text. */
#include "report/histogram.h"

#include <math.h>

#include "report/grid.h"

static const char full_bar[] = "##################################################";

#define BAR_WIDTH ((int)sizeof(full_bar) - 1)

/* Bar 0 holds only 0, and bar N the values of N bits. */
static u32 bar_of(u64 ns)
{
	return ns ? 64 - __builtin_clzll(ns) : 0;
}

size_t log2_bars(const struct dist *dist, struct bar bars[NR_LOG2_BARS])
{
	u32 first, last;

	if (!dist->nr_buckets)
		return 0;
	first = bar_of(hist_bucket_low(dist->buckets[0].index));
	last = bar_of(hist_bucket_low(dist->buckets[dist->nr_buckets - 1].index));
	for (u32 bar = first; bar <= last; bar++)
		bars[bar - first] = (struct bar){ (1ULL << bar) / 2, 1ULL << bar };
	for (u32 i = 0; i < dist->nr_buckets; i++) {
		u32 index = dist->buckets[i].index;
		struct bar *bar = &bars[bar_of(hist_bucket_low(index)) - first];

		bar->count += dist->buckets[i].count;
		bar->time_ns += dist->buckets[i].count * dist_bucket_middle(dist, index);
		bar->high_ns = max_u64(bar->high_ns, dist_bucket_high(dist, index));
	}
	return last - first + 1;
}

static u64 weight(const struct bar *bar, struct histogram_style style)
{
	return style.by_time ? bar->time_ns : bar->count;
}

void print_bars(const struct output *output, const char *heading, const struct bar *bars,
		size_t count, struct histogram_style style)
{
	struct grid *grid = grid_new();
	u64 heaviest = 1;

	fprintf(output->file, "%s%s%s%s\n", output_style(output, STYLE_BOLD), heading,
		style.by_time ? ", drawn by time spent" : "", output_style(output, STYLE_PLAIN));
	for (size_t i = 0; i < count; i++)
		heaviest = max_u64(heaviest, weight(&bars[i], style));
	for (const struct bar *bar = bars; bar < bars + count; bar++) {
		int length = lround((double)weight(bar, style) / heaviest * BAR_WIDTH);

		if (!bar->count && style.hide_empty)
			continue;
		grid_line(grid, STYLE_PLAIN);
		grid_right(grid, "%8s - %-6s", duration(bar->low_ns).text,
			   bar->high_ns == NEVER ? "..." : duration(bar->high_ns).text);
		grid_right(grid, "%8llu", bar->count);
		if (style.by_time)
			grid_right(grid, "%s%s", bar->count ? "~" : "",
				   duration(bar->time_ns).text);
		/* A bucket that is not empty never looks it. */
		grid_left(grid, "|%.*s", length ?: !!bar->count, length ? full_bar : ".");
	}
	grid_print(grid, output);
}

void print_statistics(const struct output *output, const struct dist *dist)
{
	static const struct {
		const char *name;
		enum dist_figure figure;
	} figures[] = {
		{ "total", DIST_TOTAL }, { "avg", DIST_AVG }, { "min", DIST_MIN },
		{ "max", DIST_MAX },	 { "p50", DIST_P50 }, { "p90", DIST_P90 },
		{ "p99", DIST_P99 },
	};

	fprintf(output->file, "  count %llu", dist->moments.count);
	for (size_t i = 0; i < ARRAY_SIZE(figures) && dist->moments.count; i++) {
		if (figures[i].figure < DIST_P50 || dist->has_hist)
			fprintf(output->file, "  %s %s", figures[i].name,
				duration(dist_figure(dist, figures[i].figure)).text);
	}
	fputc('\n', output->file);
}

void print_histogram(const struct output *output, const char *heading, const struct dist *dist,
		     struct histogram_style style)
{
	struct bar bars[NR_LOG2_BARS];

	print_bars(output, heading, bars, log2_bars(dist, bars), style);
	print_statistics(output, dist);
}
