// SPDX-License-Identifier: BSD-2-Clause
/* A report as one line of JSON. Rows are written one by one, so memory does not grow with them. */
#include <json-c/json.h>
#include <math.h>

#include "report/output.h"

#define SCHEMA_VERSION 1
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

struct json_object *json_of_dist(const struct dist *dist)
{
	struct json_object *stat = json_object_new_object(), *buckets;

	for (int figure = 0; figure < (dist->has_hist ? NR_DIST_FIGURES : DIST_P50); figure++)
		add(stat, dist_figure_key(figure),
		    json_object_new_uint64(dist_figure(dist, figure)));
	if (!dist->has_hist)
		return stat;
	buckets = json_object_new_array_ext(dist->nr_buckets + 1);
	for (u32 i = 0; i < dist->nr_buckets; i++) {
		struct json_object *bucket = json_object_new_array_ext(4);
		u32 index = dist->buckets[i].index;

		json_object_array_add(bucket, json_object_new_uint64(hist_bucket_low(index)));
		json_object_array_add(bucket,
				      json_object_new_uint64(dist_bucket_high(dist, index)));
		json_object_array_add(bucket, json_object_new_uint64(dist->buckets[i].count));
		json_object_array_add(buckets, bucket);
	}
	add(stat, "buckets", buckets);
	return stat;
}

static struct json_object *json_of_cell(struct cell cell)
{
	char digits[32];

	switch (cell.type) {
	case CELL_EMPTY:
		return NULL;
	case CELL_SHARE:
	case CELL_REAL:
		snprintf(digits, sizeof(digits), "%.9g", cell.real);
		return isfinite(cell.real) ? json_object_new_double_s(cell.real, digits) : NULL;
	case CELL_TEXT:
		return json_of_name(cell.text);
	case CELL_DIST:
		return json_of_dist(cell.dist);
	case CELL_JSON:
		return cell.json;
	default:
		return json_object_new_uint64(cell.number);
	}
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

static struct json_object *json_of_row(const struct report *report, const struct row *row)
{
	struct json_object *object = json_object_new_object();
	size_t nr_identity;
	const struct column *identity = identity_columns(report->grouping, &nr_identity);

	add(object, "name", json_of_name(row_name(report, row)));
	if (row->item_name)
		add(object, report->schema->item_key, json_of_name(row->item_name));
	for (size_t i = 0; i < nr_identity; i++) {
		struct cell cell = column_cell(report, row, &identity[i]);

		if (cell.type)
			add(object, identity[i].key, json_of_cell(cell));
	}
	for_each_column(column, report->schema) {
		if (column->key)
			add_nested(object, column->key,
				   json_of_cell(column_cell(report, row, column)));
	}
	return object;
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

/* All of the report but its rows. */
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
	add(object, "total", json_of_row(report, report->total));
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
	struct json_object *summary = json_of_summary(report);
	size_t length, nr_rows = output_nr_rows(output, report);
	const char *text = json_object_to_json_string_length(summary, STYLE, &length);

	/* The rows go in before the summary's closing brace. */
	fwrite(text, 1, length - 1, output->file);
	json_object_put(summary);
	fputs(",\"rows\":[", output->file);
	for (size_t i = 0; i < nr_rows && !ferror(output->file); i++) {
		if (i)
			fputc(',', output->file);
		json_print(output->file, json_of_row(report, report->rows[i]));
	}
	fputs("]}\n", output->file);
}
