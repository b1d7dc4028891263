// SPDX-License-Identifier: BSD-2-Clause
/* Matches two saved reports. */
#include "diff/compare.h"

#include <math.h>

#include "util/number.h"

/* Two runs of one -d differ by less than this. */
#define SAME_DURATION 0.02

static const struct tool_view {
	const char *tool;
	const char *leading; /* the first orders the rows; NULL is all */
	const char *second;
	const char *histogram;
} views[] = {
	{ "latency",
	  "delay.all,delay.count,delay.avg,delay.p50,delay.p99,delay.max,preempt_delay.total,run.all",
	  "delay.p99", "delay" },
	{ "why",
	  "time.waiting,time.queued,time.throttled,time.running,time.io,time.blocked,time.sleeping,"
	  "delay.p99",
	  "time.running", "delay" },
	{ "func", "latency.total,latency.count,latency.avg,latency.p50,latency.p99,latency.max",
	  "latency.p99", "latency" },
	/* A function's total time is in its callers' too, so only self time adds up. */
	{ "profile", "self,latency.count,latency.max", "latency.total" },
	{ "stat" },
};

/* Without its unfinished delay, a task that starved throughout would look well served. */
static const char *const sums[][3] = {
	{ "delay.all", "delay", "unfinished.delay" },
	{ "run.all", "run", "unfinished.run" },
	{ "time.waiting", "time.queued", "time.throttled" },
};

static bool find_fields(const struct comparison *c, const char *name,
			const struct field *fields[NR_SIDES])
{
	for (int side = 0; side < NR_SIDES; side++)
		fields[side] = saved_field(&c->sides[side], name);
	return fields[BEFORE] && fields[AFTER] && fields[BEFORE]->kind == fields[AFTER]->kind;
}

static void add_figures(struct comparison *c, const struct field *field)
{
	struct figure figure = { .is_time = field->is_time, .adds_up = field->kind != FIELD_RATIO };

	if (!find_fields(c, field->name, figure.fields))
		return;
	if (field->kind != FIELD_DIST) {
		figure.name = xstrdup(field->name);
		*array_push(c->figures, c->nr_figures) = figure;
		return;
	}
	for (figure.part = 0; figure.part < NR_DIST_FIGURES; figure.part++) {
		const char *key = dist_figure_key(figure.part);

		figure.name = xasprintf("%s.%.*s", field->name, (int)strcspn(key, "_"), key);
		figure.is_time = figure.part != DIST_COUNT;
		figure.adds_up = figure.part <= DIST_TOTAL;
		*array_push(c->figures, c->nr_figures) = figure;
	}
}

const struct figure *comparison_find(const struct comparison *c, const char *name)
{
	for (size_t i = 0; name && i < c->nr_figures; i++) {
		if (!strcmp(c->figures[i].name, name))
			return &c->figures[i];
	}
	return NULL;
}

/* The order of a file's keys must not matter: a pretty-printer may sort them. */
static int by_name(const void *a, const void *b)
{
	const struct figure *x = a, *y = b;
	const struct field *left = x->fields[BEFORE], *right = y->fields[BEFORE];

	return (left->kind == FIELD_RATIO) - (right->kind == FIELD_RATIO) ?:
	       !strcmp(y->name, "task-clock") - !strcmp(x->name, "task-clock") ?:
	       strcmp(left->name, right->name) ?:
	       (int)x->part - (int)y->part ?: strcmp(x->name, y->name);
}

static void list_figures(struct comparison *c)
{
	for_each_entry(field, c->sides[BEFORE].fields)
		add_figures(c, field);
	for (size_t i = 0; i < ARRAY_SIZE(sums); i++) {
		struct figure sum = { .part = DIST_TOTAL, .is_time = true, .adds_up = true };

		if (!find_fields(c, sums[i][1], sum.fields) ||
		    !find_fields(c, sums[i][2], sum.addends))
			continue;
		sum.name = xstrdup(sums[i][0]);
		*array_push(c->figures, c->nr_figures) = sum;
	}
	if (c->figures)
		qsort(c->figures, c->nr_figures, sizeof(*c->figures), by_name);
}

static double field_value(const struct saved_row *row, const struct field *field,
			  enum dist_figure part)
{
	const struct value *value = saved_value(row, field);

	if (!value || (field->kind == FIELD_RATIO && value->nr_parts > 1))
		return NAN;
	if (field->kind != FIELD_DIST)
		return value->number;
	if ((part > DIST_TOTAL && !value->dist.moments.count) ||
	    (part >= DIST_P50 && !value->dist.has_hist))
		return NAN;
	return dist_figure(&value->dist, part);
}

static double row_value(const struct saved_row *row, const struct figure *figure, enum side side)
{
	return field_value(row, figure->fields[side], figure->part) +
	       (figure->addends[side] ? field_value(row, figure->addends[side], DIST_TOTAL) : 0);
}

struct change comparison_change(const struct comparison *c, const struct pair *pair,
				const struct figure *figure, bool per_second)
{
	struct change result;

	for (int side = 0; side < NR_SIDES; side++) {
		const struct saved *saved = &c->sides[side];
		double *value = &result.of[side];

		*value = row_value(pair->rows[side], figure, side);
		if (!pair->rows[side] && figure->adds_up && !c->cut[side])
			*value = 0 * row_value(&saved->total, figure, side);
		if (per_second)
			*value = saved->duration_ns && figure->adds_up
					 ? *value * NSEC_PER_SEC / saved->duration_ns
					 : NAN;
	}
	result.change = result.of[BEFORE] == result.of[AFTER]
				? 0
				: (result.of[AFTER] - result.of[BEFORE]) / result.of[BEFORE];
	return result;
}

bool comparison_goes_by_rate(const struct comparison *c, const struct figure *figure)
{
	return c->rates && figure->adds_up && !c->of_command;
}

double pair_spread(const struct pair *pair, const struct figure *figure, enum side side)
{
	const struct value *value = saved_value(pair->rows[side], figure->fields[side]);

	return value && value->nr_parts == 1 ? value->spread : NAN;
}

static void choose_figures(struct comparison *c, const struct tool_view *view)
{
	AUTO_FREE char *leading = view->leading ? xstrdup(view->leading) : NULL;

	c->second = comparison_find(c, view->second);
	c->histogram = view->histogram;
	for_each_element(name, leading) {
		const struct figure *figure = comparison_find(c, name);

		if (figure)
			*array_push(c->leading, c->nr_leading) = figure;
		c->main = c->main ?: figure;
	}
	for (size_t i = 0; i < c->nr_figures && !view->leading; i++) {
		struct figure *figure = &c->figures[i];

		if (!strcmp(figure->name, "elapsed"))
			continue;
		*array_push(c->leading, c->nr_leading) = figure;
		if (isnan(comparison_change(c, &c->total, figure, false).change))
			continue;
		if (!c->main)
			c->main = figure;
		else if (!c->second)
			c->second = figure;
	}
}

/* Rows that do not add up to their total were cut by --top. Scaled counts add up only roughly. */
static bool lacks_rows(const struct comparison *c, enum side side)
{
	double sum = 0;

	for_each_entry(row, c->sides[side].rows)
		sum += fmax(row_value(row, c->main, side), 0);
	return c->main->adds_up &&
	       sum < row_value(&c->sides[side].total, c->main, side) * (1 - 1e-6);
}

static void add_notes(struct comparison *c, enum side side)
{
	const struct saved *saved = &c->sides[side];

	if (c->cut[side])
		*array_push(c->notes, c->nr_notes) =
			xasprintf("%s holds only its top rows, so a row that it lacks is unknown.",
				  saved->path);
	if (saved->lost)
		*array_push(c->notes, c->nr_notes) = xasprintf("%s lost %llu event%s.", saved->path,
							       saved->lost, plural(saved->lost));
	for_each_entry(field, saved->fields) {
		if (!strcmp(saved->tool, "stat") && field->kind == FIELD_SUM &&
		    !saved_field(&c->sides[!side], field->name))
			*array_push(c->notes, c->nr_notes) =
				xasprintf("Only %s counts %s.", saved->path, field->name);
	}
}

static void match_rows(struct comparison *c)
{
	for_each_entry(row, c->sides[BEFORE].rows)
		*array_push(c->pairs, c->nr_pairs) =
			(struct pair){ row->name, { row, saved_row(&c->sides[AFTER], row->name) } };
	for_each_entry(row, c->sides[AFTER].rows) {
		if (!saved_row(&c->sides[BEFORE], row->name))
			*array_push(c->pairs, c->nr_pairs) =
				(struct pair){ row->name, { NULL, row } };
	}
}

static const struct tool_view *view_for(const struct saved *before, const struct saved *after)
{
	if (strcmp(before->tool, after->tool) != 0) {
		say("%s is a report of %s, and %s one of %s: compare two of the same tool",
		    before->path, before->tool, after->path, after->tool);
		return NULL;
	}
	if (strcmp(before->group, after->group) != 0) {
		say("%s is grouped by \"%s\", and %s by \"%s\": save both with the same --per- option",
		    before->path, before->group, after->path, after->group);
		return NULL;
	}
	for (size_t i = 0; i < ARRAY_SIZE(views); i++) {
		if (!strcmp(views[i].tool, before->tool))
			return &views[i];
	}
	say("these are reports of %s: diff takes those of latency, why, func, profile and stat",
	    before->tool);
	return NULL;
}

int comparison_open(struct comparison *c, const char *const paths[NR_SIDES])
{
	struct saved *before = &c->sides[BEFORE], *after = &c->sides[AFTER];
	const struct tool_view *view;

	*c = (struct comparison){ .total = { "total", { &before->total, &after->total } } };
	if (saved_read(before, paths[BEFORE]) || saved_read(after, paths[AFTER]))
		return -1;
	view = view_for(before, after);
	if (!view)
		return -1;
	list_figures(c);
	choose_figures(c, view);
	if (!c->main)
		return fail("%s and %s have no figure in common: measure the same in both",
			    before->path, after->path);
	c->rates = fabs((double)after->duration_ns - before->duration_ns) >
		   SAME_DURATION * before->duration_ns;
	c->of_command = *before->target && before->target[strlen(before->target) - 1] == '`';
	for (int side = 0; side < NR_SIDES; side++) {
		c->cut[side] = lacks_rows(c, side);
		add_notes(c, side);
	}
	match_rows(c);
	comparison_sort(c, c->main);
	return 0;
}

void comparison_free(struct comparison *c)
{
	for (size_t i = 0; i < c->nr_figures; i++)
		free(c->figures[i].name);
	for (size_t i = 0; i < c->nr_notes; i++)
		free(c->notes[i]);
	free(c->figures);
	free(c->leading);
	free(c->notes);
	free(c->pairs);
	saved_free(&c->sides[BEFORE]);
	saved_free(&c->sides[AFTER]);
}

static bool is_called(const struct figure *figure, const char *name)
{
	static const char *const forms[][2] = {
		{ "", "" },	    { "", "_ns" }, { "counters.", "" }, { "counters.", ".value" },
		{ "metrics.", "" },
	};
	const char *own = figure->name;

	for (size_t i = 0; i < ARRAY_SIZE(forms); i++) {
		AUTO_FREE char *form = xasprintf("%s%s%s", forms[i][0], own, forms[i][1]);

		if (!strcmp(form, name))
			return true;
	}
	return !strncmp(own, "time.", strlen("time.")) && !strcmp(own + strlen("time."), name);
}

const struct figure *comparison_figure(const struct comparison *c, const char *option,
				       const char *name)
{
	AUTO_FREE char *list = xstrdup("");

	for (size_t i = 0; i < c->nr_figures; i++) {
		if (is_called(&c->figures[i], name))
			return &c->figures[i];
	}
	for (size_t i = 0; i < c->nr_leading; i++) {
		AUTO_FREE char *own = text_printable(c->leading[i]->name);
		char *before = list;

		list = xasprintf("%s%s%s", before, *before ? ", " : "", own);
		free(before);
	}
	say("%s: the reports share no figure \"%s\": try %s; --json lists all", option, name, list);
	return NULL;
}

static int by_weight(const void *a, const void *b)
{
	const struct pair *x = a, *y = b;

	return (x->weight < y->weight) - (x->weight > y->weight) ?: strverscmp(x->name, y->name);
}

/* By the difference: in percent, the smallest rows would change most. */
void comparison_sort(struct comparison *c, const struct figure *by)
{
	bool by_rate = comparison_goes_by_rate(c, by);
	size_t at = 0;

	while (at < c->nr_leading && c->leading[at] != by)
		at++;
	if (at == c->nr_leading)
		*array_push(c->leading, c->nr_leading) = by;
	if (by == c->second)
		c->second = c->main;
	c->main = by;
	for (struct pair *pair = c->pairs; pair && pair < c->pairs + c->nr_pairs; pair++) {
		struct change change = comparison_change(c, pair, by, by_rate);

		pair->weight = fmax(fabs(change.of[AFTER] - change.of[BEFORE]), -1);
	}
	if (c->pairs)
		qsort(c->pairs, c->nr_pairs, sizeof(*c->pairs), by_weight);
}

struct short_text figure_text(const struct figure *figure, double value, bool per_second)
{
	struct short_text text;

	if (isnan(value))
		return (struct short_text){ "-" };
	if (value >= 0x1p64)
		text = rounded(value);
	else if (figure->is_time)
		text = duration(round(value));
	else
		text = per_second || (value < 100 && value != round(value))
			       ? rounded(value)
			       : grouped_digits(round(value));
	if (per_second)
		strncat(text.text, "/s", sizeof(text.text) - strlen(text.text) - 1);
	return text;
}

char *change_finding(const struct figure *figure, struct change change, bool per_second)
{
	return xasprintf("%s to %s, %s", figure_text(figure, change.of[BEFORE], per_second).text,
			 figure_text(figure, change.of[AFTER], per_second).text,
			 change_text(change.change).text);
}

struct short_text change_text(double change)
{
	struct short_text text = { "0%" };

	if (!isfinite(change))
		return isnan(change) ? (struct short_text){ "-" } : (struct short_text){ "new" };
	if (change >= 100)
		snprintf(text.text, sizeof(text.text), "%.20sx", rounded(change + 1).text);
	else if (change)
		snprintf(text.text, sizeof(text.text), "%+.*f%%", change < 10, 100 * change);
	return text;
}
