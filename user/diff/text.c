// SPDX-License-Identifier: BSD-2-Clause
/* A comparison as text: the verdict, the totals, the rows that changed most, the histograms. */
#include <math.h>

#include "diff/print.h"
#include "diff/verdict.h"
#include "report/grid.h"
#include "report/histogram.h"

static const char full_bar[] = "########################";

#define BAR_WIDTH ((int)sizeof(full_bar) - 1)

static void print_side(const struct output *output, const char *label, const struct saved *saved)
{
	AUTO_FREE char *line = xasprintf("%s: %s of %s for %s", saved->path, saved->tool,
					 saved->target, duration(saved->duration_ns).text);
	AUTO_FREE char *printable = text_printable(line);
	AUTO_FREE char *causes = text_printable(saved->causes ?: "");

	fprintf(output->file, "%s%-7s%s%s", output_style(output, STYLE_BOLD), label,
		output_style(output, STYLE_PLAIN), printable);
	if (saved->nr_intervals > 1)
		fprintf(output->file, " in %u reports", saved->nr_intervals);
	fprintf(output->file, "%s%s\n", *causes ? "; cause: " : "", causes);
}

static void print_verdict(const struct output *output, const struct comparison *c)
{
	struct diff_verdict verdict = diff_verdict_of(c);

	if (verdict.word)
		fprintf(output->file, "\n%sVerdict: %s.%s\n", output_style(output, STYLE_BOLD),
			verdict.word, output_style(output, STYLE_PLAIN));
	for (size_t i = 0; i < verdict.nr_reasons; i++) {
		AUTO_FREE char *reason = text_printable(verdict.reasons[i]);

		fprintf(output->file, "  %s\n", reason);
	}
	diff_verdict_free(&verdict);
}

static void add_change(struct grid *grid, const struct comparison *c, const struct pair *pair,
		       const struct figure *figure, bool per_second)
{
	struct change change = comparison_change(c, pair, figure, per_second);

	for (int side = 0; side < NR_SIDES; side++)
		grid_right(grid, "%s", figure_text(figure, change.of[side], per_second).text);
	grid_right(grid, "%s",
		   !pair->rows[AFTER] && !c->cut[AFTER]	    ? "gone"
		   : !pair->rows[BEFORE] && !c->cut[BEFORE] ? "new"
							    : change_text(change.change).text);
}

static void add_headings(struct grid *grid, const char *before, const char *after)
{
	grid_right(grid, "%s", before);
	grid_right(grid, "%s", after);
	grid_right(grid, "CHANGE");
}

static void print_totals(const struct output *output, const struct comparison *c)
{
	struct grid *grid = grid_new();

	grid_line(grid, STYLE_BOLD);
	grid_left(grid, "TOTAL");
	add_headings(grid, "BEFORE", "AFTER");
	if (c->rates)
		add_headings(grid, "   BEFORE/s", "AFTER/s");
	for (size_t i = 0; i < c->nr_leading; i++) {
		const struct figure *figure = c->leading[i];
		struct change change = comparison_change(c, &c->total, figure, false);
		AUTO_FREE char *name = text_printable(figure->name);

		if (isnan(change.of[BEFORE]) && isnan(change.of[AFTER]))
			continue;
		grid_line(grid, STYLE_PLAIN);
		grid_left(grid, "%s", name);
		add_change(grid, c, &c->total, figure, false);
		if (c->rates && figure->adds_up)
			add_change(grid, c, &c->total, figure, true);
	}
	fputc('\n', output->file);
	grid_print(grid, output);
}

static void add_figure_headings(struct grid *grid, const struct figure *figure)
{
	AUTO_FREE char *name = text_printable(figure->name);
	AUTO_FREE char *heading = xasprintf("  %s BEFORE", name);

	add_headings(grid, heading, "AFTER");
}

static void print_rows(const struct output *output, const struct comparison *c)
{
	size_t count = min_u64(output->top ?: DEFAULT_TEXT_ROWS, c->nr_pairs);
	bool rates = c->rates && c->main->adds_up;
	struct grid *grid = grid_new();

	grid_line(grid, STYLE_BOLD);
	grid_left(grid, "NAME");
	add_figure_headings(grid, c->main);
	if (rates)
		add_headings(grid, "   BEFORE/s", "AFTER/s");
	else if (c->second)
		add_figure_headings(grid, c->second);
	for (const struct pair *pair = c->pairs; pair < c->pairs + count; pair++) {
		AUTO_FREE char *name = text_printable(pair->name);

		grid_line(grid, STYLE_PLAIN);
		grid_left(grid, "%s", name);
		add_change(grid, c, pair, c->main, false);
		if (rates || c->second)
			add_change(grid, c, pair, rates ? c->main : c->second, rates);
	}
	fputc('\n', output->file);
	grid_print(grid, output);
	if (count < c->nr_pairs)
		fprintf(output->file, "%s%zu more row%s changed less; --top %zu shows all.%s\n",
			output_style(output, STYLE_DIM), c->nr_pairs - count,
			plural(c->nr_pairs - count), c->nr_pairs,
			output_style(output, STYLE_PLAIN));
}

/* Both sides' bars, by the number of bits of their samples. */
struct histograms {
	u64 counts[NR_SIDES][NR_LOG2_BARS];
	double shares[NR_SIDES][NR_LOG2_BARS];
	double tallest;
	int first;
	int last;
};

static void add_bars(struct histograms *both, enum side side, const struct dist *dist)
{
	struct bar bars[NR_LOG2_BARS];
	size_t count = log2_bars(dist, bars);

	for (const struct bar *bar = bars; bar < bars + count; bar++) {
		int bits = bar->low_ns ? 64 - __builtin_clzll(bar->low_ns) : 0;

		both->counts[side][bits] = bar->count;
		both->shares[side][bits] = (double)bar->count / max_u64(dist->moments.count, 1);
		both->tallest = fmax(both->tallest, both->shares[side][bits]);
		both->first = bits < both->first ? bits : both->first;
		both->last = bits > both->last ? bits : both->last;
	}
}

static void print_histograms(const struct output *output, const struct comparison *c)
{
	struct histograms both = { .first = NR_LOG2_BARS };
	struct grid *grid;

	for (int side = 0; side < NR_SIDES; side++) {
		const struct saved *saved = &c->sides[side];
		const struct value *value =
			saved_value(&saved->total, saved_field(saved, c->histogram));

		if (!value || !value->dist.has_hist)
			return;
		add_bars(&both, side, &value->dist);
	}
	if (!both.tallest)
		return;
	grid = grid_new();
	grid_line(grid, STYLE_BOLD);
	grid_left(grid, "%s, drawn by share", c->histogram);
	for (int side = 0; side < NR_SIDES; side++) {
		grid_right(grid, "%s", side ? "AFTER" : "BEFORE");
		grid_left(grid, "%s", "");
	}
	for (int bits = both.first; bits <= both.last; bits++) {
		grid_line(grid, STYLE_PLAIN);
		grid_left(grid, "%8s - %s", duration((1ULL << bits) / 2).text,
			  duration(1ULL << bits).text);
		for (int side = 0; side < NR_SIDES; side++) {
			int length = round(both.shares[side][bits] / both.tallest * BAR_WIDTH);

			grid_right(grid, "%llu", both.counts[side][bits]);
			grid_left(grid, "|%.*s", length ?: !!both.counts[side][bits],
				  length ? full_bar : ".");
		}
	}
	fputc('\n', output->file);
	grid_print(grid, output);
}

void diff_print_text(const struct output *output, const struct comparison *c)
{
	print_side(output, "Before", &c->sides[BEFORE]);
	print_side(output, "After", &c->sides[AFTER]);
	print_verdict(output, c);
	print_totals(output, c);
	/* Ungrouped, one row is the total again. */
	if (c->nr_pairs > !strcmp(c->sides[BEFORE].group, "none"))
		print_rows(output, c);
	if (c->histogram)
		print_histograms(output, c);
	for (size_t i = 0; i < c->nr_notes; i++) {
		AUTO_FREE char *note = text_printable(c->notes[i]);

		fprintf(output->file, "%s%s%s%s\n", i ? "" : "\n",
			output_style(output, STYLE_ALERT), note, output_style(output, STYLE_PLAIN));
	}
}
