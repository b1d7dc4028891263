/* SPDX-License-Identifier: BSD-2-Clause */
/* Two saved reports side by side: the figures that they share, and their rows in pairs. */
#pragma once

#include "diff/saved.h"
#include "report/output.h"

enum side {
	BEFORE,
	AFTER,
	NR_SIDES,
};

/* A number that rows have: a field, a figure of its distribution, or the sum of two such. */
struct figure {
	char *name; /* "delay.p99" */
	const struct field *fields[NR_SIDES];
	const struct field *addends[NR_SIDES]; /* or NULL */
	enum dist_figure part;
	bool is_time;
	bool adds_up; /* so it has a rate, and is 0 in a row that is absent */
};

struct pair {
	const char *name;
	const struct saved_row *rows[NR_SIDES]; /* one may be NULL */
	double weight;
};

/* Each is NAN if unknown. The change is a share of before, and infinite if that was 0. */
struct change {
	double of[NR_SIDES];
	double change;
};

struct comparison {
	struct saved sides[NR_SIDES];
	struct figure *figures;
	size_t nr_figures;
	const struct figure **leading; /* those that the text shows */
	size_t nr_leading;
	struct pair total;
	struct pair *pairs; /* largest change first */
	size_t nr_pairs;

	const struct figure *main;   /* by which the rows are ordered */
	const struct figure *second; /* beside it; or NULL */
	const char *histogram;	     /* the field to draw; or NULL */
	bool rates;		     /* the durations differ */
	bool of_command;	     /* which does the same work however long it takes */
	bool cut[NR_SIDES];	     /* saved with --top */
	char **notes;
	size_t nr_notes;
};

/* Reads and matches them. Returns -1 after an error message; free it either way. */
int comparison_open(struct comparison *comparison, const char *const paths[NR_SIDES]);
void comparison_free(struct comparison *comparison);

/* By its own name; or NULL. */
const struct figure *comparison_find(const struct comparison *comparison, const char *name);

/* By its own name or that of its JSON key. For an unknown one, says which there are. */
const struct figure *comparison_figure(const struct comparison *comparison, const char *option,
				       const char *name);

void comparison_sort(struct comparison *comparison, const struct figure *by);

struct change comparison_change(const struct comparison *comparison, const struct pair *pair,
				const struct figure *figure, bool per_second);

/* Whether its rates, rather than its amounts, are what can be compared. */
bool comparison_goes_by_rate(const struct comparison *comparison, const struct figure *figure);

/* The standard error of repeated runs, as a share of their mean; or NAN. */
double pair_spread(const struct pair *pair, const struct figure *figure, enum side side);

/* "1.00ms to 1.50ms, +50.0%"; the caller frees it. */
char *change_finding(const struct figure *figure, struct change change, bool per_second);

/* These say "-" for NAN. */
struct short_text figure_text(const struct figure *figure, double value, bool per_second);
struct short_text change_text(double change);
