// SPDX-License-Identifier: BSD-2-Clause
/* A comparison as JSON or CSV: every figure that either side has a value for. */
#include <json-c/json.h>
#include <math.h>

#include "diff/print.h"

static const char *const side_keys[NR_SIDES] = { "before", "after" };

static bool is_known(struct change change)
{
	return !isnan(change.of[BEFORE]) || !isnan(change.of[AFTER]);
}

static size_t nr_rows(const struct output *output, const struct comparison *c)
{
	return output->top ? min_u64(output->top, c->nr_pairs) : c->nr_pairs;
}

/* Whole numbers keep all their digits. */
static struct short_text digits(double number)
{
	struct short_text text = { "" };

	if (isfinite(number))
		snprintf(text.text, sizeof(text.text), number == round(number) ? "%.20g" : "%.9g",
			 number);
	return text;
}

static struct json_object *json_of_number(double number)
{
	return isfinite(number) ? json_object_new_double_s(number, digits(number).text) : NULL;
}

static struct json_object *json_of_change(struct change change)
{
	struct json_object *object = json_object_new_object();

	for (int side = 0; side < NR_SIDES; side++)
		json_object_object_add(object, side_keys[side], json_of_number(change.of[side]));
	json_object_object_add(object, "change", json_of_number(change.change));
	return object;
}

static struct json_object *json_of_pair(const struct comparison *c, const struct pair *pair)
{
	struct json_object *object = json_object_new_object(), *figures = json_object_new_object();

	json_object_object_add(object, "name", json_of_name(pair->name));
	json_object_object_add(
		object, "in",
		json_object_new_string(pair->rows[BEFORE] && pair->rows[AFTER]
					       ? "both"
					       : side_keys[pair->rows[BEFORE] ? BEFORE : AFTER]));
	for (const struct figure *figure = c->figures; figure < c->figures + c->nr_figures;
	     figure++) {
		struct change change = comparison_change(c, pair, figure, false);
		AUTO_FREE char *key = text_valid(figure->name);
		struct json_object *entry;

		if (!is_known(change))
			continue;
		entry = json_of_change(change);
		if (figure->adds_up)
			json_object_object_add(
				entry, "per_second",
				json_of_change(comparison_change(c, pair, figure, true)));
		json_object_object_add(figures, key, entry);
	}
	json_object_object_add(object, "figures", figures);
	return object;
}

static struct json_object *json_of_side(const struct saved *saved)
{
	struct json_object *object = json_object_new_object();

	json_object_object_add(object, "file", json_of_name(saved->path));
	json_object_object_add(object, "target", json_of_name(saved->target));
	json_object_object_add(object, "duration_ns", json_object_new_uint64(saved->duration_ns));
	json_object_object_add(object, "reports", json_object_new_uint64(saved->nr_intervals));
	json_object_object_add(object, "lost", json_object_new_uint64(saved->lost));
	if (saved->causes)
		json_object_object_add(object, "cause", json_of_name(saved->causes));
	return object;
}

static struct json_object *json_of_condition(const struct condition *condition)
{
	struct json_object *object = json_of_change(condition->found);

	json_object_object_add(object, "condition", json_of_name(condition->text));
	json_object_object_add(object, "failed", json_object_new_boolean(condition->holds));
	return object;
}

void diff_print_json(const struct output *output, const struct comparison *c,
		     const struct condition *conditions, size_t nr_conditions)
{
	struct json_object *object = json_object_new_object(), *rows = json_object_new_array();
	struct json_object *checks = json_object_new_array(), *notes = json_object_new_array();

	json_object_object_add(object, "schema", json_object_new_int(1));
	json_object_object_add(object, "tool", json_object_new_string("diff"));
	json_object_object_add(object, "of", json_object_new_string(c->sides[BEFORE].tool));
	json_object_object_add(object, "group", json_object_new_string(c->sides[BEFORE].group));
	for (int side = 0; side < NR_SIDES; side++)
		json_object_object_add(object, side_keys[side], json_of_side(&c->sides[side]));
	for (size_t i = 0; i < nr_conditions; i++)
		json_object_array_add(checks, json_of_condition(&conditions[i]));
	for (size_t i = 0; i < c->nr_notes; i++)
		json_object_array_add(notes, json_of_name(c->notes[i]));
	for (size_t i = 0; i < nr_rows(output, c); i++)
		json_object_array_add(rows, json_of_pair(c, &c->pairs[i]));
	json_object_object_add(object, "conditions", checks);
	json_object_object_add(object, "notes", notes);
	json_object_object_add(object, "total", json_of_pair(c, &c->total));
	json_object_object_add(object, "rows", rows);
	json_print(output->file, object);
	fputc('\n', output->file);
}

static void print_change(const struct output *output, struct change change)
{
	const char *separator = output->separator;

	fprintf(output->file, "%s%s%s%s%s%s", separator, digits(change.of[BEFORE]).text, separator,
		digits(change.of[AFTER]).text, separator, digits(change.change).text);
}

static void print_pair(const struct output *output, const struct comparison *c,
		       const struct pair *pair)
{
	for (const struct figure *figure = c->figures; figure < c->figures + c->nr_figures;
	     figure++) {
		struct change change = comparison_change(c, pair, figure, false);

		if (!is_known(change))
			continue;
		csv_print_text(output->file, pair->name);
		fputs(output->separator, output->file);
		csv_print_text(output->file, figure->name);
		print_change(output, change);
		print_change(output, figure->adds_up ? comparison_change(c, pair, figure, true)
						     : (struct change){ { NAN, NAN }, NAN });
		fputc('\n', output->file);
	}
}

void diff_print_csv(const struct output *output, const struct comparison *c)
{
	static const char *const headings[] = {
		"name",
		"figure",
		"before",
		"after",
		"change",
		"per_second.before",
		"per_second.after",
		"per_second.change",
	};

	for (size_t i = 0; i < ARRAY_SIZE(headings); i++)
		fprintf(output->file, "%s%s", headings[i],
			i + 1 < ARRAY_SIZE(headings) ? output->separator : "\n");
	for (size_t i = 0; i < nr_rows(output, c); i++)
		print_pair(output, c, &c->pairs[i]);
	for (size_t i = 0; i < c->nr_notes; i++) {
		AUTO_FREE char *note = text_printable(c->notes[i]);

		say("%s", note);
	}
}
