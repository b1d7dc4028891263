// SPDX-License-Identifier: BSD-2-Clause
/* Finds the kernel functions that patterns name. */
#include <errno.h>
#include <unistd.h>

#include "func/probes.h"
#include "host/tracing.h"
#include "symbols/kernel.h"
#include "util/file.h"

/* The matching names that ftrace has a hook in. */
struct traceable {
	UT_hash_handle hh;
	char name[];
};

bool kernel_has_kprobes(void)
{
	return !access("/sys/bus/event_source/devices/kprobe", F_OK);
}

const char *kernel_probes_obstacle(void)
{
	if (kernel_has_kprobes() || !access("/proc/sys/kernel/ftrace_enabled", F_OK))
		return NULL;
	return "this kernel cannot probe its functions (it needs CONFIG_FUNCTION_TRACER or "
	       "CONFIG_KPROBE_EVENTS); user functions and -e still work";
}

static bool any_matches(const struct patterns *patterns, const char *symbol)
{
	for (size_t i = 0; i < patterns->count; i++) {
		if (!patterns->list[i].object && symbol_matches(patterns->list[i].symbol, symbol))
			return true;
	}
	return false;
}

/* Returns false on a kernel without ftrace, where a kprobe may go anywhere. */
static bool read_traceable(struct traceable **table, const struct patterns *patterns)
{
	const char *directory = tracing_dir();
	AUTO_FREE char *path = xasprintf("%s/available_filter_functions", directory ?: "");
	AUTO_FCLOSE FILE *file = directory ? fopen(path, "re") : NULL;
	char line[1024];

	while (file && fgets_unlocked(line, sizeof(line), file)) {
		size_t length = strcspn(line, " \n");
		struct traceable *entry;

		line[length] = '\0';
		if (!any_matches(patterns, line))
			continue;
		entry = xcalloc(1, sizeof(*entry) + length + 1);
		memcpy(entry->name, line, length);
		HASH_ADD(hh, *table, name, length, entry);
	}
	return file != NULL;
}

static int no_such_function(const struct symtab *kernel, const char *pattern, bool exists)
{
	struct near_names near = { pattern };
	AUTO_FREE char *hint = NULL;

	if (exists && pattern_is_glob(pattern))
		return fail("the kernel functions that match \"%s\" are all untraceable (notrace)",
			    pattern);
	if (pattern_is_glob(pattern))
		return fail("no kernel function matches \"%s\": for a program's, write PATH:%s",
			    pattern, pattern);
	for_each_symbol(symbol, kernel)
	{
		if (strcmp(symbol->name, pattern) != 0)
			near_names_offer(&near, symbol->name);
	}
	hint = near_names_text(&near);
	if (exists)
		return fail("kernel function \"%s\" is untraceable (notrace): probe its caller%s",
			    pattern, hint);
	return fail("no kernel function \"%s\": it is unknown, was inlined, or its module is not "
		    "loaded%s",
		    pattern, hint);
}

static bool has_whole(const struct symtab *kernel, const char *pattern)
{
	for_each_symbol(symbol, kernel)
	{
		if (symbol_matches(pattern, symbol->name) && !symbol_is_part(symbol->name))
			return true;
	}
	return false;
}

/* @taken marks, by index in the table, the symbols that an earlier pattern has added. */
static int add_matches(struct functions *functions, const char *pattern, bool filter,
		       struct traceable *traceable, bool *taken)
{
	const struct symtab *kernel = &functions->kernel;
	bool exists = false, found = false;
	bool wants_parts = pattern_is_glob(pattern) || !has_whole(kernel, pattern);
	u64 previous = 0;

	for_each_symbol(symbol, kernel)
	{
		AUTO_FREE char *name = NULL;
		struct traceable *entry;

		if (!symbol_matches(pattern, symbol->name) ||
		    (!wants_parts && symbol_is_part(symbol->name)))
			continue;
		exists = true;
		HASH_FIND_STR(traceable, symbol->name, entry);
		if (filter && !entry)
			continue;
		found = true;
		/* An alias, or the same function again, would count each call twice. */
		if (taken[symbol - kernel->symbols] || (previous && symbol->address == previous))
			continue;
		taken[symbol - kernel->symbols] = true;
		previous = symbol->address;
		name = symbol_function(symbol->name);
		functions_add_site(functions, name,
				   (struct site){ .symbol = symbol->name,
						  .module = symbol->module,
						  .address = symbol->address,
						  .required = !strcmp(pattern, symbol->name) });
	}
	return found ? 0 : no_such_function(kernel, pattern, exists);
}

static int compare_symbols(const void *a, const void *b)
{
	return strcmp((*(struct site *const *)a)->symbol, (*(struct site *const *)b)->symbol);
}

static void mark_ambiguous(struct functions *functions)
{
	AUTO_FREE struct site **sites = xcalloc(functions->nr_sites + 1, sizeof(*sites));

	for (size_t i = 0; i < functions->nr_sites; i++)
		sites[i] = &functions->sites[i];
	qsort(sites, functions->nr_sites, sizeof(*sites), compare_symbols);
	for (size_t i = 1; i < functions->nr_sites; i++) {
		if (!compare_symbols(&sites[i - 1], &sites[i]))
			sites[i - 1]->ambiguous = sites[i]->ambiguous = true;
	}
}

/*
 * How many symbols have this name, up to two. The kernel counts them before it objects that a
 * return probe cannot go inside a function.
 */
static int count_symbols(const char *name, const char *suffix)
{
	AUTO_FREE char *symbol = xasprintf("%s%s", name, suffix);
	struct perf_event_attr attributes = probe_attributes("kprobe", true, symbol, 1);
	int event = probe_open(&attributes, -1);

	if (event >= 0)
		close(event);
	return event == -ENOENT ? 0 : event == -EINVAL ? 1 : 2;
}

static bool stands_alone(const char *name)
{
	static const char *const clones[] = { ".isra.0", ".constprop.0", ".constprop.0.isra.0",
					      ".isra.0.constprop.0" };

	if (pattern_is_glob(name) || count_symbols(name, "") != 1)
		return false;
	for (size_t i = 0; i < ARRAY_SIZE(clones); i++) {
		if (count_symbols(name, clones[i]))
			return false;
	}
	return true;
}

/*
 * Reading kallsyms takes longer than all the rest of the start, and a name with no namesake and no
 * clone needs none of it. Only GCC's clones have names that can be asked for, and kernels before
 * 6.6 may not count: the tracing code has several functions called t_start.
 */
static bool add_lone_names(struct functions *functions, const struct patterns *patterns)
{
	AUTO_FREE char *version = read_text("/proc/version");

	if (!version || !strstr(version, "gcc") || patterns->count > MAX_FENTRY_SITES ||
	    count_symbols("t_start", "") < 2)
		return false;
	for (size_t i = 0; i < patterns->count; i++) {
		if (!patterns->list[i].object && !stands_alone(patterns->list[i].symbol))
			return false;
	}
	for (size_t i = 0; i < patterns->count; i++) {
		const char *symbol = patterns->list[i].symbol;
		AUTO_FREE char *name = symbol_function(symbol);
		bool is_new = !patterns->list[i].object;

		for (size_t j = 0; j < functions->nr_sites; j++)
			is_new &= strcmp(functions->sites[j].symbol, symbol) != 0;
		if (is_new)
			functions_add_site(functions, name,
					   (struct site){ .symbol = symbol, .required = true });
	}
	return true;
}

int kernel_functions_locate(struct functions *functions)
{
	if (functions->kernel.count)
		return 0;
	if (kernel_symbols_load(&functions->kernel, NULL))
		return -1;
	for_each_symbol(symbol, &functions->kernel)
	{
		for (size_t i = 0; i < functions->nr_sites; i++) {
			struct site *site = &functions->sites[i];

			if (site->binary || strcmp(site->symbol, symbol->name) != 0)
				continue;
			site->address = symbol->address;
			site->module = symbol->module;
		}
	}
	return 0;
}

int kernel_functions_find(struct functions *functions, const struct patterns *patterns,
			  bool traceable_only)
{
	const char *obstacle = kernel_probes_obstacle();
	struct traceable *traceable = NULL;
	AUTO_FREE bool *taken = NULL;
	bool filter = traceable_only;
	int result = 0;

	if (obstacle)
		return fail("%s", obstacle);
	if (!traceable_only && add_lone_names(functions, patterns))
		return 0;
	if (kernel_functions_locate(functions))
		return -1;
	/* The list is slow to read, and for a plain name the attempt to attach tells as much. */
	for (size_t i = 0; i < patterns->count; i++)
		filter |= !patterns->list[i].object && pattern_is_glob(patterns->list[i].symbol);
	filter = filter && read_traceable(&traceable, patterns);
	taken = xcalloc(functions->kernel.count, sizeof(*taken));
	for (size_t i = 0; i < patterns->count && !result; i++) {
		if (!patterns->list[i].object)
			result = add_matches(functions, patterns->list[i].symbol, filter, traceable,
					     taken);
	}
	hash_destroy(traceable, free);
	mark_ambiguous(functions);
	return result;
}
