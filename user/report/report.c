// SPDX-License-Identifier: BSD-2-Clause
/* Gathers figures into rows. */
#include "report/report.h"

#include <json-c/json.h>
#include <stdarg.h>

#include "report/sort.h"
#include "util/text.h"

const struct loss_kind core_losses[LOST_TOOL] = {
	[LOST_SWITCH] = { "missed_switch", "slices whose switch the kernel did not deliver" },
	[LOST_WAKEUP] = { "missed_wakeup", "delays whose wakeup the kernel did not deliver" },
	[LOST_CLOCK] = { "clock", "spans across which the clock stepped back" },
	[LOST_NO_ROOM] = { "no_room", "events of threads that found no room: raise --max-threads" },
	[LOST_NOTICE] = { "notice", "notices of removed cgroups or departed tasks" },
};

/* A row's key is these words, then the group's text. */
enum {
	KEY_NUMBER_0,
	KEY_NUMBER_1,
	KEY_ITEM,
	KEY_OTHER,
	KEY_WORDS
};

/* The rows in which a living thread has been counted. */
struct member {
	u64 thread[2];
	struct row **rows; /* in order of address */
	size_t nr_rows;
	UT_hash_handle hh;
};

struct report *report_new(const struct schema *schema, enum grouping grouping,
			  struct machine *machine)
{
	struct report *report = xcalloc(1, sizeof(*report));

	report->schema = schema;
	report->grouping = grouping;
	report->machine = machine;
	report->subject = "";
	return report;
}

struct report *report_after(const struct report *model)
{
	struct report *report = report_new(model->schema, model->grouping, model->machine);

	report->cpus = model->cpus;
	report->subject = model->subject;
	report->context = model->context;
	report->start_ns = model->end_ns;
	return report;
}

/* The key and the tool's data share the row's allocation. */
static struct row *row_new(const struct schema *schema, size_t key_size)
{
	size_t key_words = key_size / sizeof(u64) + 1;
	struct row *row = xcalloc(1, sizeof(*row) + key_words * sizeof(u64) + schema->data_size);

	row->data = &row->key[key_words];
	return row;
}

static void row_free(const struct schema *schema, struct row *row)
{
	if (!row)
		return;
	for_each_column(column, schema) {
		if (column->merger && column->merger->release)
			column->merger->release((char *)row->data + column->offset);
	}
	free(row->name);
	free(row->item_name);
	free(row);
}

static void member_free(struct member *member)
{
	free(member->rows);
	free(member);
}

void report_free(struct report *report)
{
	if (!report)
		return;
#define free_row(row) row_free(report->schema, row)
	hash_destroy(report->table, free_row);
	hash_destroy(report->members, member_free);
	row_free(report->schema, report->total);
	for (size_t i = 0; i < report->nr_notes; i++)
		free(report->notes[i]);
	json_object_put(report->extra);
	free(report->notes);
	free(report->losses);
	free(report->rows);
	free(report);
}

/* A new row has no name yet. */
static struct row *find_or_add(struct report *report, const struct group_key *group, u64 item)
{
	size_t length = strlen(group->text), size = KEY_WORDS * sizeof(u64) + length;
	u64 key[KEY_WORDS + length / sizeof(u64) + 1];
	struct row *row = report->last_row;

	key[KEY_NUMBER_0] = group->other ? 0 : group->numbers[0];
	key[KEY_NUMBER_1] = group->other ? 0 : group->numbers[1];
	key[KEY_ITEM] = item;
	key[KEY_OTHER] = group->other;
	memcpy(&key[KEY_WORDS], group->text, length);
	if (row && row->hh.keylen == size && !memcmp(row->key, key, size))
		return row;

	HASH_FIND(hh, report->table, key, size, row);
	if (!row) {
		row = row_new(report->schema, size);
		memcpy(row->key, key, size);
		row->item = item;
		row->other = group->other;
		if (report->schema->item_name)
			row->item_name = report->schema->item_name(report, item);
		HASH_ADD(hh, report->table, key, size, row);
	}
	report->last_row = row;
	return row;
}

/* Returns whether the row was new to the member. */
static bool member_join(struct member *member, struct row *row)
{
	size_t low = 0, high = member->nr_rows;

	while (low < high) {
		size_t middle = (low + high) / 2;

		if (member->rows[middle] == row)
			return false;
		if (member->rows[middle] < row)
			low = middle + 1;
		else
			high = middle;
	}
	member->rows = array_grow(member->rows, member->nr_rows, sizeof(*member->rows));
	memmove(&member->rows[low + 1], &member->rows[low],
		(member->nr_rows++ - low) * sizeof(*member->rows));
	member->rows[low] = row;
	return true;
}

static void count_member(struct report *report, struct row *row, const struct tally *source)
{
	u64 thread[2] = { source->who.tid, source->who.born_ns };
	unsigned int hash = source->who.tid ?: source->who.born_ns;
	struct member *member = NULL;

	row->nr_threads += source->forerunners;
	if (!(source->flags & TALLY_FIRST) || !(source->flags & TALLY_LAST))
		HASH_FIND_BYHASHVALUE(hh, report->members, thread, sizeof(thread), hash, member);
	if (!member && !(source->flags & TALLY_LAST)) {
		member = xcalloc(1, sizeof(*member));
		memcpy(member->thread, thread, sizeof(thread));
		HASH_ADD_BYHASHVALUE(hh, report->members, thread, sizeof(thread), hash, member);
	}
	row->nr_threads += !member || member_join(member, row);
	if (member && (source->flags & TALLY_LAST)) {
		HASH_DELETE(hh, report->members, member);
		member_free(member);
	}
}

/* A thread goes by its latest name, and a process by its leader's. */
static bool renames_row(const struct report *report, const struct row *row,
			const struct identity *who)
{
	if (report->grouping == GROUP_PROCESS)
		return who->tid == who->pid && strcmp(row->name, who->comm) != 0;
	return report->grouping == GROUP_THREAD && strcmp(row->name, who->comm) != 0;
}

struct row *report_row(struct report *report, const struct tally *source)
{
	const struct identity *who = (source->flags & TALLY_CPU) ? NULL : &source->who;
	enum grouping grouping = report->grouping;
	struct group_key key = group_key(grouping, report->machine, who, source->cpu);
	struct row *row = find_or_add(report, &key, source->item);

	if (!row->name && grouping_is_by_cpu(grouping) && !row->other) {
		row->cpu = source->cpu;
		row->nr_cpus = group_count_cpus(grouping, report->machine, row->cpu, report->cpus);
	}
	if (!row->name || (who && renames_row(report, row, who))) {
		free(row->name);
		row->name = group_name(grouping, report->machine, who, source->cpu);
	}
	if (!who || grouping_is_by_cpu(grouping))
		return row;
	if (grouping != GROUP_PROCESS || !row->nr_threads || who->tid == who->pid)
		row->who = *who;
	if (grouping == GROUP_THREAD || grouping == GROUP_NONE)
		row->nr_threads = grouping == GROUP_THREAD;
	else
		count_member(report, row, source);
	return row;
}

struct row *report_named_row(struct report *report, const char *name, u64 item)
{
	struct row *row = find_or_add(report, &(struct group_key){ .text = name }, item);

	if (!row->name)
		row->name = xstrdup(name);
	return row;
}

void row_merge(const struct schema *schema, struct row *into, const struct row *from)
{
	for_each_column(column, schema) {
		if (column->merger)
			column->merger->merge((char *)into->data + column->offset,
					      (const char *)from->data + column->offset);
	}
}

char *row_label(const struct report *report, const struct row *row)
{
	AUTO_FREE char *name = text_printable(row->name);

	if (row->nr_threads && report->grouping == GROUP_PROCESS)
		return xasprintf("%s:%u", name, row->who.pid);
	if (row->nr_threads && (report->grouping == GROUP_COMM || report->grouping == GROUP_THREAD))
		return row->nr_threads > 1 ? xasprintf("%s:(%u)", name, row->nr_threads)
					   : xasprintf("%s:%u", name, row->who.tid);
	return xstrdup(name);
}

void report_lose(struct report *report, const struct loss_kind *kind, u64 count)
{
	size_t at = 0;

	while (at < report->nr_losses && report->losses[at].kind != kind)
		at++;
	if (at == report->nr_losses)
		array_push(report->losses, report->nr_losses)->kind = kind;
	report->losses[at].count += count;
}

u64 report_lost(const struct report *report)
{
	u64 total = 0;

	for (size_t i = 0; i < report->nr_losses; i++)
		total += report->losses[i].count;
	return total;
}

void report_note(struct report *report, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	*array_push(report->notes, report->nr_notes) = xvasprintf(format, arguments);
	va_end(arguments);
}

void report_add_json(struct report *report, const char *key, struct json_object *value)
{
	if (!report->extra)
		report->extra = json_object_new_object();
	json_object_object_add(report->extra, key, value);
}

void report_finish(struct report *report, const char *sort_keys)
{
	row_free(report->schema, report->total);
	report->total = row_new(report->schema, 0);
	report->total->name = xstrdup("total");
	report->total->is_total = true;

	report->nr_rows = 0;
	report->rows =
		xreallocarray(report->rows, HASH_COUNT(report->table), sizeof(*report->rows));
	for_each_entry(row, report->table) {
		report->rows[report->nr_rows++] = row;
		row_merge(report->schema, report->total, row);
	}
	sort_rows(report, sort_keys);
}
