/* SPDX-License-Identifier: BSD-2-Clause */
/* A saved JSON report, or a series of them added up. Rows of the same name are one row. */
#pragma once

#include "report/dist.h"
#include "util/alloc.h"

enum field_kind {
	FIELD_SUM,
	FIELD_LATEST, /* an age, which adds up over rows but not over intervals */
	FIELD_RATIO,  /* adds up over neither */
	FIELD_DIST,
};

/* Something that rows hold: "delay", "time.queued", "page-faults". */
struct field {
	char *name;
	enum field_kind kind;
	bool is_time;
	size_t index; /* in each row's values */
	UT_hash_handle hh;
};

struct value {
	u32 nr_parts; /* rows and intervals that gave it; 0 if it is unknown */
	u32 interval; /* the latest of those */
	double number;
	float spread; /* of repeated runs: the standard error as a share; or NAN */
	struct dist dist;
};

struct saved_row {
	char *name;
	struct value *values;
	size_t nr_values;
	UT_hash_handle hh;
};

struct saved {
	const char *path;
	char *tool;
	char *group;
	char *target;
	char *causes; /* of why: each that an interval named */
	u64 duration_ns;
	float elapsed_spread;
	u64 lost;
	u32 nr_intervals;
	struct field *fields;
	struct saved_row *rows;
	struct saved_row total;
};

/* "-" is standard input. Returns -1 after an error message; free it either way. */
int saved_read(struct saved *saved, const char *path);
void saved_free(struct saved *saved);

const struct field *saved_field(const struct saved *saved, const char *name);
const struct saved_row *saved_row(const struct saved *saved, const char *name);

/* NULL if the row, which may be NULL too, has none. */
const struct value *saved_value(const struct saved_row *row, const struct field *field);
