// SPDX-License-Identifier: BSD-2-Clause
/* A comparison as JSON or CSV: every figure that either side has a value for, row by row. */
#include <json-c/json.h>
#include <math.h>

#include "diff/print.h"
#include "diff/verdict.h"
#include "util/number.h"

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
static void print_number(FILE *file, const char *before, double number, const char *unknown)
{
	fputs(before, file);
	if (!isfinite(number))
		fputs(unknown, file);
	else if (number >= 0 && number < 0x1p64 && number == (u64)number)
		print_digits(file, number);
	else
		fprintf(file, "%.9g", number);
}

static void print_string(FILE *file, const char *before, const char *text)
{
	fputs(before, file);
	json_print(file, text ? json_of_name(text) : NULL);
}

static void print_strings(FILE *file, const char *key, char *const *texts, size_t count)
{
	fprintf(file, ",\"%s\":[", key);
	for (size_t i = 0; i < count; i++)
		print_string(file, i ? "," : "", texts[i]);
	fputc(']', file);
}

/* Leaves the object open. */
static void open_change(FILE *file, struct change change)
{
	print_number(file, "{\"before\":", change.of[BEFORE], "null");
	print_number(file, ",\"after\":", change.of[AFTER], "null");
	print_number(file, ",\"change\":", change.change, "null");
}

static void print_json_pair(FILE *file, const struct comparison *c, const struct pair *pair)
{
	const char *comma = "";

	print_string(file, "{\"name\":", pair->name);
	fprintf(file, ",\"in\":\"%s\",\"figures\":{",
		pair->rows[BEFORE] && pair->rows[AFTER] ? "both" : side_keys[!pair->rows[BEFORE]]);
	for (size_t i = 0; i < c->nr_figures; i++) {
		const struct figure *figure = &c->figures[i];
		struct change change = comparison_change(c, pair, figure, false);

		if (!is_known(change))
			continue;
		print_string(file, comma, figure->name);
		fputc(':', file);
		open_change(file, change);
		if (figure->adds_up) {
			fputs(",\"per_second\":", file);
			open_change(file, comparison_change(c, pair, figure, true));
		}
		fputs(figure->adds_up ? "}}" : "}", file);
		comma = ",";
	}
	fputs("}}", file);
}

static void print_side(FILE *file, const char *key, const struct saved *saved)
{
	fprintf(file, ",\"%s\":{\"duration_ns\":%llu,\"reports\":%u,\"lost\":%llu", key,
		saved->duration_ns, saved->nr_intervals, saved->lost);
	print_string(file, ",\"file\":", saved->path);
	print_string(file, ",\"target\":", saved->target);
	if (saved->causes)
		print_string(file, ",\"cause\":", saved->causes);
	fputc('}', file);
}

void diff_print_json(const struct output *output, const struct comparison *c,
		     const struct condition *conditions, size_t nr_conditions)
{
	struct diff_verdict verdict = diff_verdict_of(c);
	FILE *file = output->file;

	print_string(file, "{\"schema\":1,\"tool\":\"diff\",\"of\":", c->sides[BEFORE].tool);
	print_string(file, ",\"group\":", c->sides[BEFORE].group);
	for (int side = 0; side < NR_SIDES; side++)
		print_side(file, side_keys[side], &c->sides[side]);
	print_string(file, ",\"verdict\":", verdict.word);
	print_strings(file, "reasons", verdict.reasons, verdict.nr_reasons);
	diff_verdict_free(&verdict);
	print_strings(file, "notes", c->notes, c->nr_notes);
	fputs(",\"conditions\":[", file);
	for (size_t i = 0; i < nr_conditions; i++) {
		fputs(i ? "," : "", file);
		open_change(file, conditions[i].found);
		print_string(file, ",\"condition\":", conditions[i].text);
		fprintf(file, ",\"failed\":%s}", conditions[i].holds ? "true" : "false");
	}
	fputs("],\"total\":", file);
	print_json_pair(file, c, &c->total);
	fputs(",\"rows\":[", file);
	for (size_t i = 0; i < nr_rows(output, c) && !ferror(file); i++) {
		fputs(i ? "," : "", file);
		print_json_pair(file, c, &c->pairs[i]);
	}
	fputs("]}\n", file);
}

static void print_csv_change(const struct output *output, struct change change)
{
	print_number(output->file, output->separator, change.of[BEFORE], "");
	print_number(output->file, output->separator, change.of[AFTER], "");
	print_number(output->file, output->separator, change.change, "");
}

static void print_csv_pair(const struct output *output, const struct comparison *c,
			   const struct pair *pair)
{
	for (size_t i = 0; i < c->nr_figures; i++) {
		const struct figure *figure = &c->figures[i];
		struct change change = comparison_change(c, pair, figure, false);

		if (!is_known(change))
			continue;
		csv_print_text(output->file, pair->name);
		fputs(output->separator, output->file);
		csv_print_text(output->file, figure->name);
		print_csv_change(output, change);
		print_csv_change(output, comparison_change(c, pair, figure, true));
		fputc('\n', output->file);
	}
}

void diff_print_csv(const struct output *output, const struct comparison *c)
{
	fprintf(output->file,
		"name%1$sfigure%1$sbefore%1$safter%1$schange%1$s"
		"per_second.before%1$sper_second.after%1$sper_second.change\n",
		output->separator);
	for (size_t i = 0; i < nr_rows(output, c) && !ferror(output->file); i++)
		print_csv_pair(output, c, &c->pairs[i]);
	for (size_t i = 0; i < c->nr_notes; i++) {
		AUTO_FREE char *note = text_printable(c->notes[i]);

		say("%s", note);
	}
}
