// SPDX-License-Identifier: BSD-2-Clause
/* A report as one line of JSON. Rows are written one by one, so memory does not grow with them. */
#include <json-c/json.h>

#include "report/output.h"
#include "util/number.h"

#define SCHEMA_VERSION 1
#define GAP '\1' /* JSON text cannot hold it */
#define STYLE (JSON_C_TO_STRING_PLAIN | JSON_C_TO_STRING_NOSLASHESCAPE)

/* For a key that is new to the object and outlasts it. */
static void add(struct json_object *object, const char *key, struct json_object *value)
{
	json_object_object_add_ex(object, key, value,
				  JSON_C_OBJECT_ADD_KEY_IS_NEW | JSON_C_OBJECT_ADD_CONSTANT_KEY);
}

struct json_object *json_of_name(const char *name)
{
	AUTO_FREE char *valid = text_valid(name);

	return json_object_new_string(valid);
}

static void print_name(FILE *file, const char *name)
{
	json_print(file, json_of_name(name));
}

static void print_dist(FILE *file, const struct dist *dist)
{
	for (int figure = 0; figure < (dist->has_hist ? NR_DIST_FIGURES : DIST_P50); figure++) {
		fputs_unlocked(figure ? ",\"" : "{\"", file);
		fputs_unlocked(dist_figure_key(figure), file);
		fputs_unlocked("\":", file);
		print_digits(file, dist_figure(dist, figure));
	}
	if (dist->has_hist)
		fputs_unlocked(",\"buckets\":[", file);
	for (u32 i = 0; i < dist->nr_buckets; i++) {
		u32 index = dist->buckets[i].index;

		fputs_unlocked(i ? ",[" : "[", file);
		print_digits(file, hist_bucket_low(index));
		putc_unlocked(',', file);
		print_digits(file, dist_bucket_high(dist, index));
		putc_unlocked(',', file);
		print_digits(file, dist->buckets[i].count);
		putc_unlocked(']', file);
	}
	fputs_unlocked(dist->has_hist ? "]}" : "}", file);
}

struct json_object *json_of_dist(const struct dist *dist)
{
	AUTO_FREE char *text = NULL;
	size_t size;
	FILE *file = xopen_memstream(&text, &size);

	print_dist(file, dist);
	fclose(file);
	return json_tokener_parse(text);
}

static void print_cell(FILE *file, struct cell cell)
{
	if (cell_is_number(cell))
		print_number_cell(file, cell);
	else if (cell.type == CELL_TEXT)
		print_name(file, cell.text);
	else if (cell.type == CELL_DIST)
		print_dist(file, cell.dist);
	else if (cell.type == CELL_JSON)
		json_print(file, cell.json);
	else
		fputs_unlocked("null", file);
}

/* Adds @value under a column's key, making the objects that its dots call for. */
static void add_nested(struct json_object *object, const char *path, struct json_object *value)
{
	char key[strlen(path) + 1], *end = key;

	for (; *path; path++) {
		struct json_object *inner;

		if (*path != '.') {
			path += *path == '\\' && path[1];
			*end++ = *path;
			continue;
		}
		*end = '\0';
		end = key;
		if (!json_object_object_get_ex(object, key, &inner)) {
			inner = json_object_new_object();
			json_object_object_add(object, key, inner);
		}
		object = inner;
	}
	*end = '\0';
	json_object_object_add(object, key, value);
}

/*
 * The text that all rows share, from their first column to their closing brace. For each value it
 * has a GAP and the column's index. Building objects for each row would take ten times as long.
 */
static char *row_template(const struct schema *schema)
{
	struct json_object *object = json_object_new_object();
	char *template;

	for_each_column(column, schema) {
		AUTO_FREE char *gap = xasprintf("%c%td", GAP, column - schema->columns);

		if (column->key)
			add_nested(object, column->key, json_object_new_double_s(0, gap));
	}
	template = xasprintf("%s%s", json_object_object_length(object) ? "," : "",
			     json_object_to_json_string_ext(object, STYLE) + 1);
	json_object_put(object);
	return template;
}

static void print_member(FILE *file, const char *key, struct cell cell)
{
	if (!cell.type)
		return;
	fputs_unlocked(",\"", file);
	fputs_unlocked(key, file);
	fputs_unlocked("\":", file);
	print_cell(file, cell);
}

static void print_row(FILE *file, const struct report *report, const struct row *row,
		      char *template)
{
	size_t nr_identity;
	const struct column *identity = identity_columns(report->grouping, &nr_identity);

	fputs_unlocked("{\"name\":", file);
	print_name(file, row_name(report, row));
	print_member(file, report->schema->item_key, cell_text(row->item_name));
	for (size_t i = 0; i < nr_identity; i++)
		print_member(file, identity[i].key, column_cell(report, row, &identity[i]));
	for (char *gap; (gap = strchr(template, GAP));) {
		size_t index;

		fwrite_unlocked(template, 1, gap - template, file);
		index = strtoul(gap + 1, &template, 10);
		print_cell(file, column_cell(report, row, &report->schema->columns[index]));
	}
	fputs_unlocked(template, file);
}

static struct json_object *json_of_losses(const struct report *report)
{
	struct json_object *lost = json_object_new_object();

	add(lost, "total", json_object_new_uint64(report_lost(report)));
	for (size_t i = 0; i < report->nr_losses; i++)
		add(lost, report->losses[i].kind->key,
		    json_object_new_uint64(report->losses[i].count));
	return lost;
}

/* All of the report but its rows and their total. */
static struct json_object *json_of_summary(const struct report *report)
{
	struct json_object *object = json_object_new_object(), *notes = json_object_new_array();

	add(object, "schema", json_object_new_int(SCHEMA_VERSION));
	add(object, "tool", json_object_new_string(report->schema->tool));
	add(object, "target", json_of_name(report->subject));
	add(object, "start_ns", json_object_new_uint64(report->start_ns));
	add(object, "end_ns", json_object_new_uint64(report->end_ns));
	add(object, "realtime_offset_ns",
	    json_object_new_int64(report->machine->realtime_offset_ns));
	add(object, "group", json_object_new_string(grouping_name(report->grouping)));
	add(object, "lost", json_of_losses(report));
	for (size_t i = 0; i < report->nr_notes; i++)
		json_object_array_add(notes, json_of_name(report->notes[i]));
	add(object, "notes", notes);
	if (report->extra) {
		json_object_object_foreach(report->extra, key, value)
			json_object_object_add(object, key, json_object_get(value));
	}
	return object;
}

void json_print(FILE *file, struct json_object *object)
{
	fputs(json_object_to_json_string_ext(object, STYLE), file);
	json_object_put(object);
}

void print_json(const struct output *output, const struct report *report)
{
	AUTO_FREE char *template = row_template(report->schema);
	struct json_object *summary = json_of_summary(report);
	size_t length, nr_rows = output_nr_rows(output, report);
	const char *text = json_object_to_json_string_length(summary, STYLE, &length);

	/* The rows go in before the summary's closing brace. */
	fwrite(text, 1, length - 1, output->file);
	json_object_put(summary);
	fputs(",\"total\":", output->file);
	print_row(output->file, report, report->total, template);
	fputs(",\"rows\":[", output->file);
	for (size_t i = 0; i < nr_rows && !ferror(output->file); i++) {
		if (i)
			fputc(',', output->file);
		print_row(output->file, report, report->rows[i], template);
	}
	fputs("]}\n", output->file);
}
