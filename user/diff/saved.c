// SPDX-License-Identifier: BSD-2-Clause
/* Reads saved reports. */
#include "diff/saved.h"

#include <fnmatch.h>
#include <json-c/json.h>
#include <math.h>

#include "diff/scan.h"
#include "util/text.h"

#define SCHEMA_VERSION 1

static struct json_object *member(struct json_object *object, const char *key, enum json_type type)
{
	struct json_object *value = json_object_object_get(object, key);

	return json_object_is_type(value, type) ? value : NULL;
}

static const char *text_at(struct json_object *object, const char *key)
{
	return json_object_get_string(member(object, key, json_type_string));
}

/* jq writes a large integer as a real number. */
static bool is_number(struct json_object *value)
{
	double number = json_object_get_double(value);

	return (json_object_is_type(value, json_type_int) ||
		json_object_is_type(value, json_type_double)) &&
	       number >= 0 && number < 0x1p64;
}

static bool number_at(struct json_object *object, const char *key, u64 *number)
{
	struct json_object *value = json_object_object_get(object, key);

	if (!is_number(value))
		return false;
	*number = json_object_get_uint64(value);
	return true;
}

static float spread_at(struct json_object *object, const char *key)
{
	struct json_object *value = json_object_object_get(object, key);

	return is_number(value) ? json_object_get_double(value) : NAN;
}

const struct field *saved_field(const struct saved *saved, const char *name)
{
	struct field *field;

	HASH_FIND_STR(saved->fields, name, field);
	return field;
}

const struct saved_row *saved_row(const struct saved *saved, const char *name)
{
	struct saved_row *row;

	HASH_FIND_STR(saved->rows, name, row);
	return row;
}

const struct value *saved_value(const struct saved_row *row, const struct field *field)
{
	if (!row || !field || field->index >= row->nr_values || !row->values[field->index].nr_parts)
		return NULL;
	return &row->values[field->index];
}

static struct value *value_for(struct saved *saved, struct saved_row *row, const char *name,
			       enum field_kind kind, bool is_time)
{
	struct field *field = (struct field *)saved_field(saved, name);

	if (!field) {
		field = xcalloc(1, sizeof(*field));
		*field = (struct field){ xstrdup(name), kind, is_time, HASH_COUNT(saved->fields) };
		HASH_ADD_KEYPTR(hh, saved->fields, field->name, strlen(name), field);
	}
	while (row->nr_values <= field->index)
		array_push(row->values, row->nr_values)->spread = NAN;
	return &row->values[field->index];
}

/* null stands for a figure that was not measured. */
static bool add_number(struct saved *saved, struct saved_row *row, const char *name,
		       enum field_kind kind, bool is_time, struct json_object *number)
{
	struct value *value = value_for(saved, row, name, kind, is_time);

	if (!is_number(number))
		return !number;
	if (kind == FIELD_LATEST && value->interval != saved->nr_intervals)
		value->number = 0;
	value->number += json_object_get_double(number);
	value->interval = saved->nr_intervals;
	value->nr_parts++;
	return true;
}

static bool add_bucket(struct dist *dist, struct json_object *bucket)
{
	struct json_object *low, *count;

	if (!json_object_is_type(bucket, json_type_array))
		return false;
	low = json_object_array_get_idx(bucket, 0);
	count = json_object_array_get_idx(bucket, 2);
	if (!is_number(low) || !is_number(count))
		return false;
	dist_add_bucket(dist, hist_bucket(json_object_get_uint64(low)),
			json_object_get_uint64(count));
	return true;
}

static bool add_dist(struct saved *saved, struct saved_row *row, const char *name,
		     struct json_object *stat)
{
	struct value *value = value_for(saved, row, name, FIELD_DIST, true);
	struct json_object *buckets = member(stat, "buckets", json_type_array);
	struct moments moments;
	u64 min_ns;

	if (!number_at(stat, "count", &moments.count) || !number_at(stat, "min_ns", &min_ns) ||
	    !number_at(stat, "total_ns", &moments.total_ns) ||
	    !number_at(stat, "max_ns", &moments.max_ns))
		return false;
	moments.inverted_min_ns = moments.count ? ~min_ns : 0;
	moments_merge(&value->dist.moments, &moments);
	value->dist.has_hist |= buckets != NULL;
	value->nr_parts++;
	for (size_t i = 0; buckets && i < json_object_array_length(buckets); i++) {
		if (!add_bucket(&value->dist, json_object_array_get_idx(buckets, i)))
			return false;
	}
	return true;
}

/* A member of the row's object @group. */
static bool add_member(struct saved *saved, struct saved_row *row, const char *group,
		       const char *key, struct json_object *value)
{
	bool is_time = !fnmatch("*_ns", key, 0), is_age = !strcmp(group, "unfinished");
	AUTO_FREE char *name = NULL;

	if (!strcmp(group, "counters")) {
		is_time = !strcmp(text_at(value, "unit") ?: "", "ns");
		value_for(saved, row, key, FIELD_SUM, is_time)->spread = spread_at(value, "spread");
		return add_number(saved, row, key, FIELD_SUM, is_time,
				  json_object_object_get(value, "value"));
	}
	/* Rates follow from the counts. */
	if (!strcmp(group, "metrics"))
		return !fnmatch("*_per_second", key, 0) ||
		       add_number(saved, row, key, FIELD_RATIO, false, value);
	if (is_age ? !strcmp(key, "max_ns")
		   : strcmp(group, "time") != 0 && strcmp(group, "split") != 0)
		return true;
	name = xasprintf("%s.%.*s", group, (int)strlen(key) - (is_time ? 3 : 0), key);
	return add_number(saved, row, name, is_age ? FIELD_LATEST : FIELD_SUM, is_time, value);
}

static int add_figures(struct saved *saved, struct saved_row *row, struct json_object *object)
{
	json_object_object_foreach(object, group, content) {
		bool sound = true;

		if (!strcmp(group, "self_ns")) {
			sound = add_number(saved, row, "self", FIELD_SUM, true, content);
		} else if (!json_object_is_type(content, json_type_object)) {
			continue;
		} else if (json_object_object_get_ex(content, "avg_ns", NULL)) {
			sound = add_dist(saved, row, group, content);
		} else {
			json_object_object_foreach(content, key, value)
				sound &= add_member(saved, row, group, key, value);
		}
		if (!sound) {
			AUTO_FREE char *name = text_printable(row->name);
			AUTO_FREE char *what = text_printable(group);

			return fail(
				"%s: \"%s\" of row \"%s\" lacks a number: save the report again",
				saved->path, what, name);
		}
	}
	return 0;
}

static int add_row(void *context, struct json_object *object)
{
	struct saved *saved = context;
	const char *group = text_at(object, "name"), *function = text_at(object, "function");
	AUTO_FREE char *name = NULL;
	struct saved_row *row;

	if (!group)
		return fail("%s: a row has no \"name\": save a report with --json -o FILE",
			    saved->path);
	name = function && strcmp(function, group) != 0 ? xasprintf("%s %s", group, function)
							: xstrdup(group);
	row = (struct saved_row *)saved_row(saved, name);
	if (!row) {
		row = xcalloc(1, sizeof(*row));
		row->name = xstrdup(name);
		HASH_ADD_KEYPTR(hh, saved->rows, row->name, strlen(name), row);
	}
	return add_figures(saved, row, object);
}

static void add_cause(struct saved *saved, struct json_object *report)
{
	const char *kind = text_at(member(report, "cause", json_type_object), "kind");
	char *before = saved->causes;

	if (!kind || (before && strstr(before, kind)))
		return;
	saved->causes = xasprintf("%s%s%s", before ?: "", before ? ", " : "", kind);
	free(before);
}

static int check_kind(struct saved *saved, struct json_object *report)
{
	const char *tool = text_at(report, "tool"), *group = text_at(report, "group");
	u64 version;

	if (!tool || !number_at(report, "schema", &version))
		return fail("%s is JSON, but no report of waitscope: save one with --json -o FILE",
			    saved->path);
	if (version != SCHEMA_VERSION)
		return fail(
			"%s has schema %llu, and this waitscope reads %d: use the one that wrote it",
			saved->path, version, SCHEMA_VERSION);
	if (!saved->tool) {
		saved->tool = text_printable(tool);
		saved->group = text_printable(group ?: "");
		saved->target = xstrdup(text_at(report, "target") ?: "");
	} else if (strcmp(saved->tool, tool) != 0 || strcmp(saved->group, group ?: "") != 0) {
		return fail(
			"%s mixes reports of different tools or groupings: give each its own file",
			saved->path);
	}
	return 0;
}

static int add_report(void *context, struct json_object *report)
{
	struct saved *saved = context;
	struct json_object *rows = member(report, "rows", json_type_array);
	struct json_object *total = member(report, "total", json_type_object);
	u64 start_ns, end_ns, lost = 0;

	if (check_kind(saved, report))
		return -1;
	if (!rows || !total || !number_at(report, "start_ns", &start_ns) ||
	    !number_at(report, "end_ns", &end_ns) || end_ns < start_ns)
		return fail(
			"%s: this report of %s lacks its rows, total or times: diff takes whole "
			"reports of latency, why, func, profile and stat",
			saved->path, saved->tool);
	saved->duration_ns += end_ns - start_ns;
	number_at(member(report, "lost", json_type_object), "total", &lost);
	saved->lost += lost;
	add_cause(saved, report);
	saved->elapsed_spread = spread_at(report, "elapsed_spread");
	if (add_figures(saved, &saved->total, total))
		return -1;
	saved->nr_intervals++;
	return 0;
}

static void keep_latest(const struct saved *saved, struct saved_row *row)
{
	for_each_entry(field, saved->fields) {
		if (field->kind == FIELD_LATEST && field->index < row->nr_values &&
		    row->values[field->index].interval + 1 != saved->nr_intervals)
			row->values[field->index].number = 0;
	}
}

int saved_read(struct saved *saved, const char *path)
{
	static const struct scan_ops ops = { add_row, add_report };
	struct value *elapsed;

	*saved = (struct saved){ strcmp(path, "-") != 0 ? path : "standard input" };
	saved->total.name = xstrdup("total");
	if (scan_reports(path, saved->path, &ops, saved))
		return -1;
	if (!saved->nr_intervals)
		return fail("%s holds no report: save one with --json -o FILE", saved->path);
	for_each_entry(row, saved->rows)
		keep_latest(saved, row);
	elapsed = value_for(saved, &saved->total, "elapsed", FIELD_RATIO, true);
	elapsed->number = saved->duration_ns;
	elapsed->spread = saved->elapsed_spread;
	elapsed->nr_parts = 1;
	return 0;
}

static void row_release(struct saved_row *row)
{
	for (size_t i = 0; i < row->nr_values; i++)
		dist_free(&row->values[i].dist);
	free(row->values);
	free(row->name);
}

static void row_free(struct saved_row *row)
{
	row_release(row);
	free(row);
}

static void field_free(struct field *field)
{
	free(field->name);
	free(field);
}

void saved_free(struct saved *saved)
{
	hash_destroy(saved->rows, row_free);
	hash_destroy(saved->fields, field_free);
	row_release(&saved->total);
	free(saved->tool);
	free(saved->group);
	free(saved->target);
	free(saved->causes);
}
