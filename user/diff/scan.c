// SPDX-License-Identifier: BSD-2-Clause
/* json-c parses every key and value. This only walks the punctuation between those of a report. */
#include "diff/scan.h"

#include <json-c/json.h>
#include <limits.h>

#include "base.h"
#include "util/alloc.h"

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

struct scan {
	const char *name;
	const struct scan_ops *ops;
	void *context;
	struct json_tokener *tokener;
	const char *text;
	const char *at;
	const char *end;
	struct json_object *report; /* being filled */
};

static int not_json(const struct scan *scan, const char *cause)
{
	size_t line = 1;

	for (const char *c = scan->text; c < scan->at; c++)
		line += *c == '\n';
	if (scan->at >= scan->end)
		return fail("%s ends in the middle of a report, at line %zu: copy or save it again",
			    scan->name, line);
	return fail("%s, line %zu: not JSON (%s): save a report with --json -o FILE", scan->name,
		    line, cause);
}

static bool skip(struct scan *scan, const char *word)
{
	scan->at += strspn(scan->at, " \t\r\n");
	if (strncmp(scan->at, word, strlen(word)) != 0)
		return false;
	scan->at += strlen(word);
	return true;
}

static int scan_value(struct scan *scan, struct json_object **value)
{
	enum json_tokener_error error;

	json_tokener_reset(scan->tokener);
	*value = json_tokener_parse_ex(scan->tokener, scan->at,
				       min_u64(scan->end - scan->at, INT_MAX));
	error = json_tokener_get_error(scan->tokener);
	scan->at += json_tokener_get_parse_end(scan->tokener);
	return error ? not_json(scan, json_tokener_error_desc(error)) : 0;
}

/* The elements of an array or object that has been opened. */
static int scan_list(struct scan *scan, const char *close, int (*scan_element)(struct scan *scan))
{
	while (!skip(scan, close)) {
		if (scan_element(scan))
			return -1;
		if (!skip(scan, ",") && *scan->at != *close)
			return not_json(scan, "a comma is missing");
	}
	return 0;
}

static int scan_row(struct scan *scan)
{
	struct json_object *row;
	int result = scan_value(scan, &row) ?: scan->ops->row(scan->context, row);

	json_object_put(row);
	return result;
}

static int scan_member(struct scan *scan)
{
	struct json_object *key, *value = NULL;
	int result = scan_value(scan, &key);
	const char *name = json_object_get_string(key) ?: "";

	if (!result && !skip(scan, ":"))
		result = not_json(scan, "a colon is missing");
	if (!result && !strcmp(name, "rows") && skip(scan, "[")) {
		value = json_object_new_array();
		result = scan_list(scan, "]", scan_row);
	} else if (!result) {
		result = scan_value(scan, &value);
	}
	json_object_object_add(scan->report, name, value);
	json_object_put(key);
	return result;
}

static int scan_report(struct scan *scan)
{
	int result;

	if (!skip(scan, "{"))
		return not_json(scan, "a report starts with a brace");
	scan->report = json_object_new_object();
	result =
		scan_list(scan, "}", scan_member) ?: scan->ops->report(scan->context, scan->report);
	json_object_put(scan->report);
	return result;
}

int scan_reports(const char *path, const char *name, const struct scan_ops *ops, void *context)
{
	bool is_stdin = !strcmp(path, "-");
	AUTO_FCLOSE FILE *file = is_stdin ? NULL : fopen(path, "re");
	struct scan scan = { name, ops, context };
	AUTO_FREE char *text = NULL;
	ssize_t length = -1;
	size_t size = 0;
	int result = 0;

	if (file || is_stdin)
		length = getdelim(&text, &size, '\0', file ?: stdin);
	if (length < 0)
		return (file || is_stdin) && feof(file ?: stdin) ? 0
								 : fail("cannot read %s: %m", name);
	if (!text[length - 1])
		return fail("%s is not UTF-8 text: if it is UTF-16, convert it with "
			    "\"iconv -f UTF-16 -t UTF-8\"",
			    name);
	scan.tokener = json_tokener_new();
	if (!scan.tokener)
		out_of_memory();
	scan.text = scan.at = text;
	scan.end = text + length;
	/* `jq -s` gathers a series into an array, and `cat` leaves each file's mark. */
	while (!result && (skip(&scan, BYTE_ORDER_MARK), skip(&scan, ""), *scan.at))
		result = skip(&scan, "[") ? scan_list(&scan, "]", scan_report) : scan_report(&scan);
	json_tokener_free(scan.tokener);
	return result;
}
