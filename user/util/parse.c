// SPDX-License-Identifier: BSD-2-Clause
/* Numbers, times and lists as users and the kernel write them. */
#include "util/parse.h"

#include <errno.h>
#include <math.h>

#include "util/alloc.h"

#define DIGITS "0123456789"

bool parse_u64(const char *text, u64 *value)
{
	if (!*text || text[strspn(text, DIGITS)])
		return false;
	errno = 0;
	*value = strtoull(text, NULL, 10);
	return !errno;
}

bool parse_time(const char *text, u64 bare_unit_ns, u64 *ns)
{
	const struct {
		const char *name;
		u64 ns;
	} units[] = {
		{ "", bare_unit_ns },	      { "ns", 1 },	     { "us", NSEC_PER_USEC },
		{ "ms", NSEC_PER_MSEC },      { "s", NSEC_PER_SEC }, { "m", 60 * NSEC_PER_SEC },
		{ "h", 3600 * NSEC_PER_SEC },
	};
	char *unit;
	long double number = strtold(text, &unit);

	if (unit == text || unit != text + strspn(text, DIGITS "."))
		return false;
	for (size_t i = 0; i < ARRAY_SIZE(units); i++) {
		if (strcmp(unit, units[i].name) != 0 || !units[i].ns)
			continue;
		if (number * units[i].ns >= 0x1p62L)
			return false;
		*ns = llroundl(number * units[i].ns);
		return true;
	}
	return false;
}

bool parse_cpu_list(const char *text, struct cpu_set *set)
{
	AUTO_FREE char *list = xstrdup(text);

	for_each_element(range, list) {
		const char *from = strsep(&range, "-");
		u64 first, last;

		if (!parse_u64(from, &first) || !parse_u64(range ?: from, &last) || first > last ||
		    last >= MAX_CPUS)
			return false;
		for (u32 cpu = first; cpu <= last; cpu++)
			cpu_set_add(set, cpu);
	}
	return true;
}

char *cpu_list_string(const struct cpu_set *set)
{
	const char *separator = "";
	char *text;
	size_t size;
	FILE *out = xopen_memstream(&text, &size);

	for (u32 cpu = 0; cpu < MAX_CPUS; cpu++) {
		u32 first = cpu;

		if (!set->words[cpu / 64])
			cpu |= 63;
		if (!cpu_set_has(set, cpu))
			continue;
		while (cpu_set_has(set, cpu + 1))
			cpu++;
		fprintf(out, "%s%u", separator, first);
		if (cpu > first)
			fprintf(out, "-%u", cpu);
		separator = ",";
	}
	fclose(out);
	return text;
}
