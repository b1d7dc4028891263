// SPDX-License-Identifier: BSD-2-Clause
/* `schedstat` as JSON, with a row for each section, and as CSV, with a line for each field. */
#include <json-c/json.h>
#include <math.h>

#include "schedstat/sheet.h"

#define SCHEMA_VERSION 1

/* Empty for what does not apply. */
static struct short_text number_text(long double value)
{
	struct short_text number = { "" };

	if (isfinite(value) && value >= 0 && value < 0x1p64L && value == (u64)value)
		snprintf(number.text, sizeof(number.text), "%llu", (u64)value);
	else if (isfinite(value))
		snprintf(number.text, sizeof(number.text), "%.4f", (double)value);
	return number;
}

static struct json_object *json_of_number(long double value)
{
	return isfinite(value) ? json_object_new_double_s(value, number_text(value).text) : NULL;
}

static void add(struct json_object *object, const char *key, struct json_object *value)
{
	json_object_object_add(object, key, value);
}

/* A number in a report; in a diff, the two of them. */
static struct json_object *json_of_sides(const long double values[MAX_SIDES], int nr_sides)
{
	struct json_object *array;

	if (nr_sides == 1)
		return json_of_number(values[0]);
	array = json_object_new_array_ext(MAX_SIDES + 1);
	for (int side = 0; side < MAX_SIDES; side++)
		json_object_array_add(array, json_of_number(values[side]));
	return array;
}

static struct json_object *json_of_identity(const struct section *section, int nr_sides)
{
	const struct block *block = section->sides[nr_sides - 1];
	const struct counters *line = block->line;
	struct json_object *row = json_object_new_object();
	AUTO_FREE char *cpu = block->is_mean ? xstrdup("mean") : xasprintf("CPU%u", line->cpu);
	AUTO_FREE char *name = xasprintf("%s/%s", cpu, domain_name(line).text);

	add(row, "name", json_of_name(line->of_domain ? name : cpu));
	if (block->is_mean)
		add(row, "mean_of",
		    json_of_sides((long double[]){ section->sides[0]->nr_cpus, block->nr_cpus },
				  nr_sides));
	else
		add(row, "cpu", json_object_new_int(line->cpu));
	if (!line->of_domain)
		return row;
	add(row, "domain", json_of_name(domain_name(line).text));
	add(row, "level", json_object_new_int(line->level));
	add(row, "width", json_object_new_int(line->width));
	if (!block->is_mean)
		add(row, "span", json_object_new_string(line->span));
	return row;
}

static struct json_object *json_of_section(const struct sheet *sheet, const struct section *section)
{
	struct json_object *row = json_of_identity(section, sheet->nr_sides);
	struct json_object *counters = json_object_new_object(), *ratios = json_object_new_object();
	struct json_object *changes = sheet->nr_sides > 1 ? json_object_new_object() : NULL;
	struct entry entries[NR_DOMAIN_FIELDS];
	size_t count = section_entries(sheet, section, entries);

	for (const struct entry *entry = entries; entry < entries + count; entry++) {
		const char *name = entry->field->name;

		add(counters, name, json_of_sides(entry->value, sheet->nr_sides));
		if (!isnan(entry->ratio[0]))
			add(ratios, name, json_of_sides(entry->ratio, sheet->nr_sides));
		if (changes)
			add(changes, name,
			    isinf(entry->change) ? json_object_new_string("new")
						 : json_of_number(entry->change));
	}
	add(row, "counters", counters);
	add(row, section->sides[0]->line->of_domain ? "avg_jiffies" : "percent", ratios);
	if (changes)
		add(row, "change_percent", changes);
	return row;
}

static struct json_object *json_of_sentences(const struct sentences *sentences)
{
	struct json_object *array = json_object_new_array();

	for (size_t i = 0; i < sentences->count; i++)
		json_object_array_add(array, json_of_name(sentences->texts[i]));
	return array;
}

static struct json_object *json_of_head(const struct sheet *sheet)
{
	const struct period *a = &sheet->periods[0], *b = &sheet->periods[1];
	struct json_object *head = json_object_new_object(), *lost = json_object_new_object();
	long double durations[] = { (long double)a->pair.duration_ns ?: NAN,
				    (long double)b->pair.duration_ns ?: NAN };
	int sides = sheet->nr_sides;

	add(head, "schema", json_object_new_int(SCHEMA_VERSION));
	add(head, "tool", json_object_new_string(sides == 1 ? "schedstat" : "schedstat diff"));
	add(head, "version", json_of_sides((long double[]){ a->version, b->version }, sides));
	add(head, "jiffies", json_of_sides((long double[]){ a->jiffies, b->jiffies }, sides));
	add(head, "duration_ns", json_of_sides(durations, sides));
	add(head, "highlights", json_of_sentences(&sheet->highlights));
	add(head, "notes", json_of_sentences(&sheet->notes));
	add(lost, "total", json_object_new_uint64(sheet->lost_cpus + sheet->lost_domains));
	add(lost, "cpus", json_object_new_uint64(sheet->lost_cpus));
	add(lost, "domains", json_object_new_uint64(sheet->lost_domains));
	add(head, "lost", lost);
	return head;
}

static void print_rows(FILE *file, const struct sheet *sheet, const char *key, bool means)
{
	const char *separator = "";

	fprintf(file, "\"%s\":[", key);
	for (size_t i = 0; i < sheet->nr_sections && !ferror(file); i++) {
		if (sheet->sections[i].sides[0]->is_mean != means)
			continue;
		fputs(separator, file);
		json_print(file, json_of_section(sheet, &sheet->sections[i]));
		separator = ",";
	}
	fputc(']', file);
}

/* Row by row: a large machine's whole tree would take hundreds of megabytes. */
void sheet_print_json(const struct output *output, const struct sheet *sheet)
{
	struct json_object *head = json_of_head(sheet);

	fputc('{', output->file);
	json_object_object_foreach(head, key, value) {
		fprintf(output->file, "\"%s\":", key);
		json_print(output->file, json_object_get(value));
		fputc(',', output->file);
	}
	json_object_put(head);
	print_rows(output->file, sheet, "summary", true);
	fputc(',', output->file);
	print_rows(output->file, sheet, "rows", false);
	fputs("}\n", output->file);
}

/* The fields that all of a section's lines start with. */
static char *csv_identity(const struct block *block, const char *separator)
{
	const struct counters *line = block->line;
	char *text;
	size_t size;
	FILE *out = xopen_memstream(&text, &size);

	fprintf(out, "%s%s", block->is_mean ? "mean" : number_text(line->cpu).text, separator);
	if (line->of_domain)
		csv_print_text(out, domain_name(line).text);
	fprintf(out, "%s%s%s", separator, number_text(line->of_domain ? line->width : NAN).text,
		separator);
	if (line->of_domain && !block->is_mean)
		csv_print_text(out, line->span);
	fclose(out);
	return text;
}

static void print_csv_numbers(const struct output *output, const long double values[MAX_SIDES],
			      int nr_sides, bool apply)
{
	for (int side = 0; side < nr_sides; side++) {
		fputs(output->separator, output->file);
		if (apply)
			fputs(number_text(values[side]).text, output->file);
	}
}

static void print_csv_header(const struct output *output, int nr_sides)
{
	static const char *const numbers[] = { "count", "percent", "avg_jiffies", "jiffies" };
	const char *separator = output->separator;

	fprintf(output->file, "cpu%sdomain%swidth%sspan%sfield", separator, separator, separator,
		separator);
	for (size_t i = 0; i < ARRAY_SIZE(numbers); i++) {
		for (int side = 1; side <= nr_sides; side++)
			fprintf(output->file, "%s%s%.0d", separator, numbers[i],
				nr_sides > 1 ? side : 0);
	}
	if (nr_sides > 1)
		fprintf(output->file, "%schange_percent", separator);
	fputc('\n', output->file);
}

void sheet_print_csv(const struct output *output, const struct sheet *sheet)
{
	const long double jiffies[] = { sheet->periods[0].jiffies, sheet->periods[1].jiffies };
	int sides = sheet->nr_sides;
	FILE *file = output->file;

	for (size_t i = 0; i < sheet->notes.count; i++)
		say("%s", sheet->notes.texts[i]);
	print_csv_header(output, sides);
	for (size_t i = 0; i < sheet->nr_sections && !ferror(file); i++) {
		const struct section *section = &sheet->sections[i];
		AUTO_FREE char *identity =
			csv_identity(section->sides[sides - 1], output->separator);
		struct entry entries[NR_DOMAIN_FIELDS];
		size_t count = section_entries(sheet, section, entries);

		for (const struct entry *entry = entries; entry < entries + count; entry++) {
			fprintf(file, "%s%s%s", identity, output->separator, entry->field->name);
			print_csv_numbers(output, entry->value, sides, true);
			print_csv_numbers(output, entry->ratio, sides, entry->field->percent_of);
			print_csv_numbers(output, entry->ratio, sides, entry->field->has_period);
			print_csv_numbers(output, jiffies, sides, true);
			if (sides > 1)
				fprintf(file, "%s%s", output->separator,
					isinf(entry->change) ? "new"
							     : number_text(entry->change).text);
			fputc('\n', file);
		}
	}
}
