// SPDX-License-Identifier: BSD-2-Clause
/* Ordering a report's rows. Each sort value is derived once, not at every comparison. */
#include "report/sort.h"

#define MAX_KEYS 8

/* A NULL column stands for the key "name". */
struct order {
	const struct column *columns[MAX_KEYS];
	size_t nr_keys;
};

struct entry {
	struct row *row;
	struct cell cells[];
};

#define compare_numbers(a, b) (((a) > (b)) - ((a) < (b)))

static int compare_names(const struct row *a, const struct row *b)
{
	return strverscmp(a->name, b->name) ?: strverscmp(a->item_name ?: "", b->item_name ?: "");
}

static int compare_cells(const struct cell *a, const struct cell *b)
{
	if (!a->type || !b->type)
		return !a->type - !b->type;
	if (a->type == CELL_TEXT || b->type == CELL_TEXT)
		return a->type == b->type     ? strverscmp(a->text, b->text)
		       : a->type == CELL_TEXT ? 1
					      : -1;
	if (a->type == CELL_SHARE || a->type == CELL_REAL)
		return compare_numbers(b->real, a->real);
	return compare_numbers(b->number, a->number);
}

static int compare_entries(const void *left, const void *right, void *context)
{
	const struct entry *a = *(struct entry *const *)left, *b = *(struct entry *const *)right;
	const struct order *order = context;

	for (size_t i = 0; i < order->nr_keys; i++) {
		int result = order->columns[i] ? compare_cells(&a->cells[i], &b->cells[i])
					       : compare_names(a->row, b->row);

		if (result)
			return result;
	}
	return compare_numbers(a->row->other, b->row->other) ?:
	       compare_numbers(a->row->key[0], b->row->key[0]) ?:
	       compare_numbers(a->row->key[1], b->row->key[1]) ?:
	       strverscmp(a->row->name, b->row->name) ?:
	       compare_numbers(a->row->item, b->row->item);
}

static void add_keys(struct order *order, const struct schema *schema, const char *keys)
{
	AUTO_FREE char *list = keys ? xstrdup(keys) : NULL;

	for_each_element(key, list) {
		if (order->nr_keys < MAX_KEYS)
			order->columns[order->nr_keys++] = schema_sort_column(schema, key);
	}
}

void sort_rows(struct report *report, const char *keys)
{
	AUTO_FREE struct entry **entries = xcalloc(report->nr_rows, sizeof(*entries));
	AUTO_FREE char *storage = NULL;
	struct order order = { 0 };
	size_t size;

	add_keys(&order, report->schema, keys);
	add_keys(&order, report->schema, report->schema->default_sort);
	size = sizeof(struct entry) + order.nr_keys * sizeof(struct cell);
	storage = xcalloc(report->nr_rows, size);
	for (size_t i = 0; i < report->nr_rows; i++) {
		struct entry *entry = entries[i] = (struct entry *)(storage + i * size);

		entry->row = report->rows[i];
		for (size_t key = 0; key < order.nr_keys; key++) {
			if (order.columns[key])
				entry->cells[key] =
					column_cell(report, entry->row, order.columns[key]);
		}
	}
	qsort_r(entries, report->nr_rows, sizeof(*entries), compare_entries, &order);
	for (size_t i = 0; i < report->nr_rows; i++)
		report->rows[i] = entries[i]->row;
}

char *sort_unknown_key(const struct schema *schema, const char *keys)
{
	AUTO_FREE char *list = xstrdup(keys);

	for_each_element(key, list) {
		if (strcmp(key, "name") != 0 && !schema_sort_column(schema, key))
			return xstrdup(key);
	}
	return NULL;
}

char *sort_key_list(const struct schema *schema)
{
	char *list = xstrdup("name");

	for (size_t i = schema->nr_columns; i--;) {
		AUTO_FREE char *rest = NULL;

		if (!schema->columns[i].sort)
			continue;
		rest = list;
		list = xasprintf("%s, %s", schema->columns[i].sort, rest);
	}
	return list;
}
