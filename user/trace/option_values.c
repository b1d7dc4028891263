// SPDX-License-Identifier: BSD-2-Clause
/* The values of options, each kind with its one error message. */
#include "trace/options.h"

u64 option_time(const char *option, const char *text, u64 bare_unit_ns)
{
	u64 ns;

	if (!parse_time(text, bare_unit_ns, &ns) || !ns)
		usage_error(
			"%s: \"%s\" is no time: give a number above 0 and us, ms, s, m or h, such as 10ms",
			option, text);
	return ns;
}

u64 option_number(const char *option, const char *text, u64 min, u64 max)
{
	u64 number;

	if (!parse_u64(text, &number) || number < min || number > max)
		usage_error("%s: \"%s\" is no whole number from %llu to %llu", option, text, min,
			    max);
	return number;
}

void option_cpus(const char *option, const char *text, struct cpu_set *set)
{
	if (!parse_cpu_list(text, set))
		usage_error("%s: \"%s\" is no list of CPUs: write it like 0,2-5", option, text);
}

void option_ids(const char *option, const char *text, struct id_list *list)
{
	/* pidof and pgrep part them with white space. */
	static const char between[] = ", \t\r\n";
	AUTO_FREE char *copy = xstrdup(text);
	char *rest, *word = strtok_r(copy, between, &rest);

	do {
		u64 id;

		if (!word || !parse_u64(word, &id) || !id || id > INT_MAX)
			usage_error("%s: \"%s\" is no task id: give numbers, or names with --comm",
				    option, word ?: text);
		*array_push(list->ids, list->count) = id;
	} while ((word = strtok_r(NULL, between, &rest)));
}

void option_names(const char *option, const char *text, struct name_list *list)
{
	AUTO_FREE char *copy = xstrdup(text);

	for_each_element(name, copy) {
		if (!*name)
			usage_error("%s: \"%s\" has an empty name", option, text);
		*array_push(list->names, list->count) = xstrdup(name);
	}
}

void name_list_free(struct name_list *list)
{
	for (size_t i = 0; i < list->count; i++)
		free(list->names[i]);
	free(list->names);
	*list = (struct name_list){ 0 };
}

int option_choice(const char *option, const char *text, const char *const *choices)
{
	char known[512] = "";

	for (int i = 0; choices[i]; i++) {
		size_t length = strlen(known);

		if (!strcmp(text, choices[i]))
			return i;
		snprintf(known + length, sizeof(known) - length, "%s%s", i ? ", " : "", choices[i]);
	}
	usage_error("%s: \"%s\" is not one of %s", option, text, known);
}
