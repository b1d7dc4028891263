/* SPDX-License-Identifier: BSD-2-Clause */
/* All that `schedstat` shows of one period, or of two side by side; and its printers. */
#pragma once

#include "report/output.h"
#include "schedstat/period.h"

#define MAX_SIDES 2

struct section {
	const struct block *sides[MAX_SIDES];
};

struct sheet {
	struct period periods[MAX_SIDES];
	int nr_sides;
	struct section *sections; /* the summaries first */
	size_t nr_sections;
	struct sentences highlights;
	struct sentences notes;
	u64 lost_cpus;
	u64 lost_domains;
};

/* One field of a section. What does not apply is NAN. */
struct entry {
	const struct schedstat_field *field;
	long double value[MAX_SIDES];
	long double ratio[MAX_SIDES]; /* a CPU's percentage, or a domain's jiffies per event */
	long double change;	      /* in percent; infinite if it is from zero */
};

/* From the pairs of its periods. Returns -1 after an error message. */
int sheet_compute(struct sheet *sheet, const struct cpu_set *cpus);
void sheet_free(struct sheet *sheet);

/* Returns how many there are. */
size_t section_entries(const struct sheet *sheet, const struct section *section,
		       struct entry entries[NR_DOMAIN_FIELDS]);

/* "MC", or its level where the kernel gives no name. */
struct short_text domain_name(const struct counters *domain);

/* text.c. With @describe, the legend explains every field. */
void sheet_print_text(const struct output *output, const struct sheet *sheet, bool describe);

/* data.c */
void sheet_print_json(const struct output *output, const struct sheet *sheet);
void sheet_print_csv(const struct output *output, const struct sheet *sheet);
