/* SPDX-License-Identifier: BSD-2-Clause */
/* The rows of `profile`, and its text report. A report's context is a struct catalog. */
#pragma once

#include "report/output.h"

struct profile_row {
	struct dist latency;
	u64 self_ns;
	u64 asleep_ns;
	u64 unfinished;
	u64 unfinished_ns;
};

/* The functions seen so far. A row's item is an index into @names. */
struct catalog {
	char *(*name_of)(void *context, u64 address); /* for the caller to free */
	void *context;
	const char **names;
	size_t count;
	struct function *by_name;
	struct address *by_address;
};

/* Functions that share a name, as static ones can, share an item. */
u32 catalog_item(struct catalog *catalog, u64 address);
void catalog_free(struct catalog *catalog);

extern const struct schema profile_schema;

void profile_print(const struct output *output, const struct report *report);
