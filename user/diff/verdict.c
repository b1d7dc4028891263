// SPDX-License-Identifier: BSD-2-Clause
/* Judges the figures of which less is better. */
#include "diff/verdict.h"

#include <math.h>

/* One run does not show its noise, and two percentiles may be 7% off in opposite directions. */
#define MARGIN 0.10
#define PERCENTILE_MARGIN 0.15
/* Of repeated runs. They are few, so their standard error is itself uncertain. */
#define STANDARD_ERRORS 3
#define LEAST_MARGIN 0.01
/* Of the time on a CPU: a change in waiting that is smaller does not matter. */
#define RUNNING_SHARE 0.01
/* Of the total: less than this has not moved from one row to another. */
#define ROW_SHARE 0.05

enum {
	FELL = 1,
	ROSE = 2,
};

static const struct judged {
	const char *tool; /* NULL for all */
	const char *figure;
	const char *words;
	const char *running; /* the figure for RUNNING_SHARE */
	bool of_command;     /* otherwise more of it may just be more work */
} judged[] = {
	{ "latency", "delay.all", "The time waited for a CPU", "run.all" },
	{ "why", "time.waiting", "The time waited for a CPU", "time.running" },
	{ "stat", "sched-delay", "The time waited for a CPU", "task-clock" },
	{ NULL, "delay.p99", "The 99th percentile of delay" },
	{ "func", "latency.avg", "The mean time of a call" },
	{ "func", "latency.p99", "The 99th percentile of a call's time" },
	{ "profile", "self", "The time in the kernel", .of_command = true },
	{ "stat", "task-clock", "The CPU time", .of_command = true },
	{ NULL, "elapsed", "The command's duration", .of_command = true },
};

static double margin_of(const struct pair *pair, const struct figure *figure)
{
	double error = hypot(pair_spread(pair, figure, BEFORE), pair_spread(pair, figure, AFTER));

	if (!isnan(error))
		return fmax(STANDARD_ERRORS * error, LEAST_MARGIN);
	return figure->part >= DIST_P50 ? PERCENTILE_MARGIN : MARGIN;
}

static int direction(double change, double margin)
{
	return change > margin ? ROSE : 1 / (1 + change) > 1 + margin ? FELL : 0;
}

static bool is_negligible(const struct comparison *c, const struct judged *what,
			  struct change change, bool by_rate)
{
	const struct figure *running = comparison_find(c, what->running);

	return running &&
	       fabs(change.of[AFTER] - change.of[BEFORE]) <
		       RUNNING_SHARE * comparison_change(c, &c->total, running, by_rate).of[BEFORE];
}

static int judge_total(struct diff_verdict *verdict, const struct comparison *c,
		       const struct figure *figure, const struct judged *what)
{
	bool by_rate = comparison_goes_by_rate(c, figure);
	struct change change = comparison_change(c, &c->total, figure, by_rate);
	int moved = direction(change.change, margin_of(&c->total, figure));
	const char *verb = (const char *[]){ "did not clearly change", "fell", "rose" }[moved];
	bool negligible = moved && is_negligible(c, what, change, by_rate);
	AUTO_FREE char *finding = change_finding(figure, change, by_rate);

	if (!isnan(change.change))
		*array_push(verdict->reasons, verdict->nr_reasons) =
			xasprintf("%s %s%s: %s.", what->words, verb,
				  negligible ? ", by too little to matter" : "", finding);
	return negligible ? 0 : moved;
}

/* Names the row that rose most, or fell most. The pairs are in that order. */
static bool name_row(struct diff_verdict *verdict, const struct comparison *c, int wanted)
{
	bool by_rate = comparison_goes_by_rate(c, c->main);
	struct change total = comparison_change(c, &c->total, c->main, by_rate);
	double least = ROW_SHARE * fmax(total.of[BEFORE], total.of[AFTER]);

	for (size_t i = 0; i < c->nr_pairs && c->pairs[i].weight > least; i++) {
		const struct pair *pair = &c->pairs[i];
		struct change change = comparison_change(c, pair, c->main, by_rate);
		AUTO_FREE char *finding = NULL;

		if (direction(change.change, margin_of(pair, c->main)) != wanted)
			continue;
		finding = change_finding(c->main, change, by_rate);
		*array_push(verdict->reasons, verdict->nr_reasons) =
			xasprintf("%s %s most for %s: %s.", c->main->name,
				  wanted == ROSE ? "rose" : "fell", pair->name, finding);
		return true;
	}
	return false;
}

struct diff_verdict diff_verdict_of(const struct comparison *c)
{
	struct diff_verdict verdict = { 0 };
	bool main_is_judged = false;
	int moved = 0, rows = 0;

	for (const struct judged *each = judged; each < judged + ARRAY_SIZE(judged); each++) {
		const struct figure *figure = comparison_find(c, each->figure);

		if (!figure || (each->of_command && !c->of_command) ||
		    (each->tool && strcmp(each->tool, c->sides[BEFORE].tool) != 0))
			continue;
		moved |= judge_total(&verdict, c, figure, each);
		main_is_judged |= figure == c->main;
	}
	if (!verdict.nr_reasons)
		return verdict;
	if (c->nr_pairs > 1) {
		rows += name_row(&verdict, c, ROSE);
		rows += name_row(&verdict, c, FELL);
	}
	/* Priorities and weights move the waiting about, and leave its sum as it was. */
	if (!moved && main_is_judged && rows == 2)
		moved = ROSE | FELL;
	verdict.word = (const char *[]){ "no clear change", "better", "worse", "mixed" }[moved];
	return verdict;
}

void diff_verdict_free(struct diff_verdict *verdict)
{
	for (size_t i = 0; i < verdict->nr_reasons; i++)
		free(verdict->reasons[i]);
	free(verdict->reasons);
}
