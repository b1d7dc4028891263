/* SPDX-License-Identifier: BSD-2-Clause */
/* The fields of /proc/schedstat in every version that we read, and what is derived from them. */
#pragma once

#include <stddef.h>

#include "base.h"

#define FIRST_VERSION 15
#define LAST_VERSION 17

enum cpu_field {
	YLD_COUNT,
	ARRAY_EXP,
	SCHED_COUNT,
	SCHED_GOIDLE,
	TTWU_COUNT,
	TTWU_LOCAL,
	RQ_CPU_TIME,
	RUN_DELAY,
	PCOUNT,
	NR_CPU_FIELDS,
};

/* A domain's fields start with these, for balancing when busy, idle and newly idle. */
enum balance_field {
	LB_COUNT,
	LB_BALANCED,
	LB_FAILED,
	LB_IMBALANCE,
	LB_IMBALANCE_LOAD,
	LB_IMBALANCE_UTIL,
	LB_IMBALANCE_TASK,
	LB_IMBALANCE_MISFIT,
	LB_GAINED,
	LB_HOT_GAINED,
	LB_NOBUSYQ,
	LB_NOBUSYG,
	LB_SUCCESS_COUNT,
	LB_AVG_PULLED,
	NR_BALANCE_FIELDS,
};

#define NR_BALANCE_KINDS 3
#define NR_DOMAIN_FIELDS (NR_BALANCE_KINDS * NR_BALANCE_FIELDS + 12)

enum field_kind {
	FIELD_COUNT,   /* of events; 32 bits */
	FIELD_AMOUNT,  /* 32 bits that can wrap at any pace */
	FIELD_WIDE,    /* 64 bits */
	FIELD_SUCCESS, /* derived, as is the next */
	FIELD_PULLED,
};

struct schedstat_field {
	const char *name; /* perf's */
	const char *help;
	enum field_kind kind;
	bool has_period;      /* in jiffies */
	int percent_of;	      /* another field, if not 0 */
	int since, until;     /* versions, if not 0 */
	const char *category; /* that it opens */
};

const struct schedstat_field *schedstat_fields(bool of_domain, size_t *count);

bool field_is_in(const struct schedstat_field *field, int version);

static inline bool field_is_derived(const struct schedstat_field *field)
{
	return field->kind >= FIELD_SUCCESS;
}

/* Sets @order to the field that each number of a line holds, and returns how many there are. */
size_t fields_of_line(int version, bool of_domain, int order[NR_DOMAIN_FIELDS]);
