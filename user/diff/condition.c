// SPDX-License-Identifier: BSD-2-Clause
/* Parses and tests the conditions of --fail-if. */
#include "diff/condition.h"

#include <ctype.h>
#include <math.h>

#include "command.h"

static void trim_end(char *text)
{
	for (size_t length = strlen(text); length && text[length - 1] == ' ';)
		text[--length] = '\0';
}

static bool parse_limit(struct condition *condition, const char *text)
{
	bool negative = *text == '-', has_sign = negative || *text == '+';
	char *end;
	u64 ns;

	text += has_sign;
	if (!isdigit((unsigned char)*text) && *text != '.')
		return false;
	condition->kind = has_sign ? LIMIT_DIFFERENCE : LIMIT_LEVEL;
	condition->limit = strtod(text, &end);
	if (end > text && !strcmp(end, "%")) {
		condition->kind = LIMIT_SHARE;
		condition->limit /= 100;
	} else if (*end) {
		if (!parse_time(text, 0, &ns))
			return false;
		condition->limit = ns;
		condition->limit_is_time = true;
	}
	condition->limit *= negative ? -1 : 1;
	return true;
}

const char *condition_parse(struct condition *condition, const char *text)
{
	char *name = xstrdup(text + strspn(text, " ")), *sign = NULL, *limit, *at;
	size_t length;

	*condition = (struct condition){ text, name };
	/* The last one, since a row's name may have them too. */
	for (at = name; (at = strpbrk(at, "<>")); at++)
		sign = at;
	if (!sign || sign == name)
		return "it needs a figure, > or <, and a limit; quote it for the shell";
	condition->above = *sign == '>';
	condition->or_equal = sign[1] == '=';
	limit = sign + 1 + condition->or_equal;
	*sign = '\0';
	trim_end(name);
	trim_end(limit);
	if (!parse_limit(condition, limit + strspn(limit, " ")))
		return "the limit is none of +20%, +5ms, 5ms or 100";
	if (condition->kind == LIMIT_SHARE && !condition->above && !strpbrk(limit, "+-"))
		return "give the change its sign: <-20% for a fall of more than 20%";
	at = strchr(name, '@');
	if (at) {
		*at = '\0';
		condition->row_name = at + 1;
	}
	length = strlen(name);
	condition->per_second = length > 2 && !strcmp(name + length - 2, "/s");
	if (condition->per_second)
		name[length - 2] = '\0';
	return NULL;
}

static const char *misfit(const struct condition *condition)
{
	const struct figure *figure = condition->figure;

	if (condition->per_second && !figure->adds_up)
		return "only counts and totals have a rate: drop the /s";
	if (condition->kind == LIMIT_SHARE || condition->limit_is_time == figure->is_time ||
	    !condition->limit)
		return NULL;
	return figure->is_time ? "the figure is a time: give the limit a unit, such as ms, or %"
			       : "the figure is no time: drop the limit's unit";
}

static const struct pair *find_pair(const struct comparison *comparison, const char *name)
{
	for (size_t i = 0; name && i < comparison->nr_pairs; i++) {
		if (!strcmp(comparison->pairs[i].name, name))
			return &comparison->pairs[i];
	}
	return name ? NULL : &comparison->total;
}

int condition_test(struct condition *condition, const struct comparison *comparison)
{
	const struct pair *pair = find_pair(comparison, condition->row_name);
	struct change *found = &condition->found;
	double value;

	condition->figure = comparison_figure(comparison, "--fail-if", condition->figure_name);
	if (!condition->figure)
		return EXIT_USAGE;
	if (!pair || misfit(condition)) {
		say("--fail-if \"%s\": %s", condition->text,
		    pair ? misfit(condition) : "neither report has that row: --json lists them");
		return EXIT_USAGE;
	}
	*found = comparison_change(comparison, pair, condition->figure, condition->per_second);
	value = condition->kind == LIMIT_SHARE	 ? found->change
		: condition->kind == LIMIT_LEVEL ? found->of[AFTER]
						 : found->of[AFTER] - found->of[BEFORE];
	/* A CI job must not pass because nothing was measured. */
	if (isnan(value)) {
		say("--fail-if \"%s\": %s has no value for it: choose a figure that it measured",
		    condition->text,
		    comparison->sides[isnan(found->of[AFTER]) ? AFTER : BEFORE].path);
		return EXIT_FAILURE;
	}
	if (fabs(value - condition->limit) <= 1e-12 * fabs(condition->limit))
		condition->holds = condition->or_equal;
	else
		condition->holds = (value > condition->limit) == condition->above;
	return 0;
}
