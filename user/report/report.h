/* SPDX-License-Identifier: BSD-2-Clause */
/* A report: the rows of one trace or interval, their total, and what was lost. */
#pragma once

#include "report/column.h"
#include "report/group.h"

struct row {
	char *name;	 /* of the group; raw bytes */
	char *item_name; /* NULL without items */
	u64 item;
	struct identity who; /* of a member: the latest, or a process's leader */
	u32 cpu;	     /* likewise */
	u32 nr_threads;
	u32 nr_cpus;
	bool other;
	bool is_total;
	void *data; /* the tool's, as its schema describes; starts as zeroes */
	UT_hash_handle hh;
	u64 key[];
};

/* A cause of loss. */
struct loss_kind {
	const char *key;	 /* in JSON */
	const char *explanation; /* follows the count */
};

struct loss_count {
	const struct loss_kind *kind;
	u64 count;
};

/* Indexed by enum loss, below LOST_TOOL. */
extern const struct loss_kind core_losses[LOST_TOOL];

struct report {
	const struct schema *schema;
	enum grouping grouping;
	struct machine *machine;
	const struct cpu_set *cpus; /* those traced, or NULL for all */
	const char *subject;	    /* what was traced, in words */
	void *context;		    /* the tool's, for its columns */
	u64 start_ns;
	u64 end_ns;

	struct row *table;
	struct row *last_row; /* looked up */
	struct member *members;

	struct loss_count *losses;
	size_t nr_losses;
	char **notes;
	size_t nr_notes;
	struct json_object *extra; /* more keys for the JSON report */

	/* Set by report_finish(). */
	struct row **rows;
	size_t nr_rows;
	struct row *total;
};

struct report *report_new(const struct schema *schema, enum grouping grouping,
			  struct machine *machine);
void report_free(struct report *report);

/* An empty report like @model, which starts where that one ends. */
struct report *report_after(const struct report *model);

/* The row, made if need be, for the figures that @source's thread or CPU has for its item. */
struct row *report_row(struct report *report, const struct tally *source);

/* A row that no thread or CPU stands behind, such as one read from a file. */
struct row *report_named_row(struct report *report, const char *name, u64 item);

/* Adds the stored columns of @from to @into. */
void row_merge(const struct schema *schema, struct row *into, const struct row *from);

/* The row's name as a table shows it, "make:(3)" or "make:1234", printable; the caller frees it. */
char *row_label(const struct report *report, const struct row *row);

/* A count of 0 lists the cause in JSON. */
void report_lose(struct report *report, const struct loss_kind *kind, u64 count);
u64 report_lost(const struct report *report);

/* A sentence that the reader should not miss, in any output. */
void report_note(struct report *report, const char *format, ...) PRINTF(2, 3);

/* Adds a key to the JSON report, and takes over @value. */
void report_add_json(struct report *report, const char *key, struct json_object *value);

/* Totals and sorts the rows, by the comma-separated @sort_keys if not NULL. May be repeated. */
void report_finish(struct report *report, const char *sort_keys);
