// SPDX-License-Identifier: BSD-2-Clause
/* Reads the PMUs' descriptions (Documentation/ABI/testing/sysfs-bus-event_source-devices-*). */
#include "stat/pmu.h"

#include <dirent.h>
#include <errno.h>
#include <fnmatch.h>

#include "util/alloc.h"
#include "util/file.h"

static void add_pmu(struct pmus *pmus, const char *dir, const char *name)
{
	s64 type = read_number(-1, "%s/%s/type", dir, name);
	AUTO_FREE char *cpus = read_text("%s/%s/cpus", dir, name);
	AUTO_FREE char *mask = read_text("%s/%s/cpumask", dir, name);
	struct pmu *pmu;

	if (type < 0)
		return;
	pmu = array_push(pmus->list, pmus->count);
	pmu->name = xstrdup(name);
	pmu->dir = xasprintf("%s/%s", dir, name);
	pmu->type = type;
	pmu->core = cpus || !strcmp(name, "cpu");
	pmu->uncore = mask && !pmu->core;
	pmu->has_cpus = cpus || mask;
	/* The list is empty while all CPUs of that kind are offline. */
	if (pmu->has_cpus)
		parse_cpu_list(cpus ?: mask, &pmu->cpus);
	pmus->nr_core += pmu->core;
}

void pmus_read(struct pmus *pmus, const char *dir)
{
	struct dirent **entries = NULL;
	int count = scandir(dir, &entries, NULL, versionsort);

	*pmus = (struct pmus){ 0 };
	for (int i = 0; i < count; i++) {
		add_pmu(pmus, dir, entries[i]->d_name);
		free(entries[i]);
	}
	free(entries);
}

void pmus_free(struct pmus *pmus)
{
	for_each_pmu(pmu, pmus)
	{
		free(pmu->name);
		free(pmu->dir);
	}
	free(pmus->list);
}

bool pmu_matches(const struct pmu *pmu, const char *name)
{
	static const char *const patterns[][2] = {
		{ "", "" }, { "", "_[0-9]*" }, { "uncore_", "" }, { "uncore_", "_[0-9]*" }
	};

	for (size_t i = 0; i < ARRAY_SIZE(patterns); i++) {
		AUTO_FREE char *pattern = xasprintf("%s%s%s", patterns[i][0], name, patterns[i][1]);

		if (!fnmatch(pattern, pmu->name, 0))
			return true;
	}
	return false;
}

char *pmu_event_file(const struct pmu *pmu, const char *event, const char *suffix)
{
	return read_text("%s/events/%s%s", pmu->dir, event, suffix);
}

static __u64 *config_word(struct perf_event_attr *attr, const char *name)
{
	if (!strcmp(name, "config"))
		return &attr->config;
	if (!strcmp(name, "config1"))
		return &attr->config1;
	return !strcmp(name, "config2") ? &attr->config2 : NULL;
}

int pmu_set_field(const struct pmu *pmu, const char *field, u64 value, struct perf_event_attr *attr)
{
	AUTO_FREE char *format = read_text("%s/format/%s", pmu->dir, field);
	char *colon = format ? strchr(format, ':') : NULL;
	__u64 *word = config_word(attr, field);
	struct cpu_set bits = { 0 };

	if (word) {
		*word = value;
		return 0;
	}
	/* "config:0-7,32-35" lists bits as CPUs are listed. */
	if (!colon || !parse_cpu_list(colon + 1, &bits))
		return -ENOENT;
	*colon = '\0';
	word = config_word(attr, format);
	if (!word)
		return -ENOENT;
	for (u32 bit = 0; bit < 64; bit++) {
		if (!cpu_set_has(&bits, bit))
			continue;
		*word = (*word & ~(1ULL << bit)) | (value & 1) << bit;
		value >>= 1;
	}
	return value ? -ERANGE : 0;
}
