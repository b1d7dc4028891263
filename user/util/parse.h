/* SPDX-License-Identifier: BSD-2-Clause */
/* Numbers, times and lists as users and the kernel write them. Each parser is true on success. */
#pragma once

#include "tracer.h"

struct cpu_set {
	u64 words[MAX_CPUS / 64];
};

static inline bool cpu_set_has(const struct cpu_set *set, u32 cpu)
{
	return cpu < MAX_CPUS && (set->words[cpu / 64] >> cpu % 64 & 1);
}

static inline void cpu_set_add(struct cpu_set *set, u32 cpu)
{
	set->words[cpu / 64] |= 1ULL << cpu % 64;
}

/* Decimal digits and nothing else. */
bool parse_u64(const char *text, u64 *value);

/* "1.5s", "10ms". A bare number counts in @bare_unit_ns, or is refused if that is 0. */
bool parse_time(const char *text, u64 bare_unit_ns, u64 *ns);

/* "0,2-5". Adds to @set. */
bool parse_cpu_list(const char *text, struct cpu_set *set);

/* The reverse; the caller frees it. */
char *cpu_list_string(const struct cpu_set *set);

/* Visits each element of a comma-separated list, which it cuts up. */
#define for_each_element(element, list) \
	for (char *rest_ = (list), *(element); ((element) = strsep(&rest_, ","));)
