/* SPDX-License-Identifier: BSD-2-Clause */
/* The performance monitoring units that sysfs describes: their CPUs, fields and named events. */
#pragma once

#include <linux/perf_event.h>
#include <stddef.h>

#include "util/parse.h"

#define PMU_DIR "/sys/bus/event_source/devices"

struct pmu {
	char *name;
	char *dir;
	u32 type;
	bool core;   /* it counts the generic hardware events */
	bool uncore; /* it counts for a whole package, through one of its CPUs */
	bool has_cpus;
	struct cpu_set cpus;
};

struct pmus {
	struct pmu *list; /* in order of name */
	size_t count;
	size_t nr_core; /* more than one on a hybrid machine */
};

#define for_each_pmu(pmu, pmus)                      \
	for (const struct pmu *(pmu) = (pmus)->list; \
	     (pmu) && (pmu) < (pmus)->list + (pmus)->count; (pmu)++)

void pmus_read(struct pmus *pmus, const char *dir);
void pmus_free(struct pmus *pmus);

/* "imc" and "uncore_imc" both name uncore_imc_0, and so does a wildcard. */
bool pmu_matches(const struct pmu *pmu, const char *name);

/* The file events/EVENT.SUFFIX, for the caller to free; or NULL. */
char *pmu_event_file(const struct pmu *pmu, const char *event, const char *suffix);

/* Puts @value into the bits of @attr that @field stands for. Returns -ENOENT or -ERANGE. */
int pmu_set_field(const struct pmu *pmu, const char *field, u64 value,
		  struct perf_event_attr *attr);
