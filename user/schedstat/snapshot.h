/* SPDX-License-Identifier: BSD-2-Clause */
/* Reads recordings, and plain copies of /proc/schedstat. docs/schedstat-format.md has both. */
#pragma once

#include <stdio.h>

#include "schedstat/fields.h"

#define RECORDING_MAGIC "waitscope-schedstat"
#define RECORDING_FORMAT 1

/* One line's counters: a CPU's, or those of one of its domains. */
struct counters {
	u32 cpu;
	bool of_domain;
	u32 level;
	char *name; /* NULL before version 17 */
	char *span; /* as a CPU list */
	u32 width;  /* of the span, in CPUs */
	u64 values[NR_DOMAIN_FIELDS];
};

/* CPUs ascend, and each is followed by its domains. */
struct snapshot {
	const char *path;
	int version;
	bool has_timestamp;
	u64 timestamp;
	struct counters *lines;
	size_t nr_lines;
};

/* Two snapshots once it is complete. All zeroes is empty. */
struct snapshot_pair {
	struct snapshot snapshots[2];
	size_t count;

	/* Known only of a recording. */
	char *kernel;
	char *command;
	u64 duration_ns;
	bool hotplug;
	bool switched_off;
};

/* These add the snapshots that a file holds, and return -1 after an error message. */
int snapshots_parse(struct snapshot_pair *pair, FILE *file, const char *path);
int snapshots_read(struct snapshot_pair *pair, const char *path); /* "-" is standard input */

void snapshots_free(struct snapshot_pair *pair);
