// SPDX-License-Identifier: BSD-2-Clause
/* Reading reports in live tests. */
#include "live.h"

static void put(void *object)
{
	json_object_put(object);
}

static void free_tokener(void *tokener)
{
	json_tokener_free(tokener);
}

struct json_object *reports_in(const char *lines)
{
	struct json_object *reports = json_object_new_array();
	struct json_tokener *tokener = json_tokener_new();

	at_test_end(put, reports);
	at_test_end(free_tokener, tokener);
	json_tokener_set_flags(tokener, JSON_TOKENER_STRICT | JSON_TOKENER_VALIDATE_UTF8);
	while (*lines) {
		size_t size = strcspn(lines, "\n");
		struct json_object *report = json_tokener_parse_ex(tokener, lines, size);

		if (!report)
			FAIL("not JSON: %.*s", (int)min_u64(size, 2000), lines);
		json_object_array_add(reports, report);
		json_tokener_reset(tokener);
		lines += size + (lines[size] == '\n');
	}
	return reports;
}

struct json_object *report_of(struct job *job)
{
	struct json_object *reports = reports_in(expect_status(job, 0)->out);

	assert_equal(length(reports, ""), 1);
	return get(reports, "0");
}

static struct json_object *find(struct json_object *object, const char *path)
{
	struct json_object *found;

	return json_pointer_getf(object, &found, "%s%s", *path ? "/" : "", path) ? NULL : found;
}

bool has(struct json_object *object, const char *path)
{
	return find(object, path);
}

struct json_object *get(struct json_object *object, const char *path)
{
	struct json_object *found = find(object, path);

	if (!found)
		FAIL("no \"%s\" in %.2000s", path, json_object_to_json_string(object));
	return found;
}

long double number(struct json_object *object, const char *path)
{
	struct json_object *found = get(object, path);

	if (json_object_is_type(found, json_type_double))
		return json_object_get_double(found);
	if (!json_object_is_type(found, json_type_int))
		FAIL("\"%s\" is no number: %s", path, json_object_to_json_string(found));
	return json_object_get_int64(found);
}

const char *string(struct json_object *object, const char *path)
{
	struct json_object *found = get(object, path);

	if (!json_object_is_type(found, json_type_string))
		FAIL("\"%s\" is no string: %s", path, json_object_to_json_string(found));
	return json_object_get_string(found);
}

size_t length(struct json_object *object, const char *path)
{
	return json_object_array_length(get(object, path));
}

struct json_object *find_row(struct json_object *report, const char *key, const char *value)
{
	for_each_json(row, report, "rows") {
		if (has(row, key) && !strcmp(json_object_get_string(get(row, key)), value))
			return row;
	}
	return NULL;
}

static struct json_object *need_row(struct json_object *report, const char *key, const char *value)
{
	struct json_object *row = find_row(report, key, value);

	if (row)
		return row;
	for_each_json(other, report, "rows")
		fprintf(stderr, "%s; ", string(other, "name"));
	FAIL("\nno row with %s %s among these", key, value);
}

struct json_object *row_named(struct json_object *report, const char *name)
{
	return need_row(report, "name", name);
}

struct json_object *row_of_tid(struct json_object *report, long tid)
{
	return need_row(report, "tid", text("%ld", tid));
}
