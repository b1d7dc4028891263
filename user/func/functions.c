// SPDX-License-Identifier: BSD-2-Clause
/* Patterns, and the set of functions that they name. */
#include "func/functions.h"

#include <fnmatch.h>

#define MAX_COMPARED 64 /* characters of a name, in the search for near ones */

const char *const mechanism_names[BY_AUTO] = {
	[BY_FENTRY] = "fentry", [BY_KPROBE_MULTI] = "kprobe.multi",
	[BY_KPROBE] = "kprobe", [BY_URETPROBE] = "uretprobe",
	[BY_EXITS] = "exits",	[BY_TRACEPOINTS] = "tracepoints",
};

/* A C++ name has commas of its own, between brackets. */
static size_t element_length(const char *text)
{
	size_t at = 0;

	for (int depth = 0; text[at] && (text[at] != ',' || depth > 0); at++)
		depth += !!strchr("(<", text[at]) - !!strchr(")>", text[at]);
	return at;
}

void patterns_parse(struct patterns *patterns, const char *text)
{
	const char *object = NULL;

	for (const char *at = text;; at++) {
		int length = element_length(at);
		const char *colon = memchr(at, ':', length);
		struct pattern *pattern = array_push(patterns->list, patterns->count);

		if (colon && colon[1] == ':' && !object)
			usage_error("\"%.*s\" is in no file: write PATH:%.*s, or :%.*s", length, at,
				    length, at, length, at);
		if (colon && colon[1] != ':') {
			pattern->object = xasprintf("%.*s", (int)(colon - at), at);
			length -= colon + 1 - at;
			at = colon + 1;
		} else if (object) {
			pattern->object = xstrdup(object);
		}
		if (!length)
			usage_error("\"%s\" lacks a function's name: write it like vfs_read, "
				    "libc:malloc or './server:handle_*'",
				    text);
		pattern->symbol = xasprintf("%.*s", length, at);
		object = pattern->object;
		at += length;
		if (!*at)
			return;
	}
}

void patterns_free(struct patterns *patterns)
{
	for (size_t i = 0; i < patterns->count; i++) {
		free(patterns->list[i].object);
		free(patterns->list[i].symbol);
	}
	free(patterns->list);
}

bool pattern_is_glob(const char *pattern)
{
	/* What follows a bracket is a C++ function's parameters. */
	return strcspn(pattern, "*?[") < strcspn(pattern, "(");
}

size_t symbol_stem(const char *symbol)
{
	static const char *const suffixes[] = { ".isra.", ".constprop.", ".part.",
						".llvm.", ".lto_priv.",	 ".localalias" };
	const char *dot = strchr(symbol, '.');

	for (; dot; dot = strchr(dot + 1, '.')) {
		for (size_t i = 0; i < ARRAY_SIZE(suffixes); i++) {
			if (!strncmp(dot, suffixes[i], strlen(suffixes[i])))
				return dot - symbol;
		}
	}
	return strlen(symbol);
}

bool symbol_is_part(const char *symbol)
{
	return strstr(symbol, ".part.");
}

char *symbol_function(const char *symbol)
{
	return xasprintf("%.*s",
			 (int)(symbol_is_part(symbol) ? strlen(symbol) : symbol_stem(symbol)),
			 symbol);
}

bool symbol_matches(const char *pattern, const char *symbol)
{
	size_t length = strcspn(pattern, "*?[\\");

	/* This runs for every symbol of the kernel, and most differ at once. */
	if (strncmp(pattern, symbol, length) != 0)
		return false;
	/* A function's cold part is jumped to, not called. */
	if (strstr(symbol, ".cold"))
		return false;
	if (!strcmp(pattern, symbol) || (!pattern[length] && symbol_stem(symbol) == length))
		return true;
	return pattern_is_glob(pattern) && !fnmatch(pattern, symbol, 0);
}

static size_t edit_distance(const char *a, const char *b)
{
	size_t length = strnlen(b, MAX_COMPARED), row[MAX_COMPARED + 1];

	for (size_t j = 0; j <= length; j++)
		row[j] = j;
	for (size_t i = 0; i < MAX_COMPARED && a[i]; i++) {
		size_t diagonal = row[0]++;

		for (size_t j = 1; j <= length; j++) {
			size_t changed = diagonal + (a[i] != b[j - 1]);

			diagonal = row[j];
			row[j] = min_u64(changed, min_u64(row[j], row[j - 1]) + 1);
		}
	}
	return row[length];
}

void near_names_offer(struct near_names *near, const char *name)
{
	size_t wanted = strlen(near->wanted), length = strlen(name), limit = 1 + wanted / 4;
	size_t at = 0, last = ARRAY_SIZE(near->names) - 1, distance;

	if (strstr(name, ".cold"))
		return;
	if (wanted > 3 && strstr(name, near->wanted))
		distance = min_u64(length - wanted, limit);
	else if (length + limit < wanted || length > wanted + limit)
		return;
	else
		distance = edit_distance(near->wanted, name);
	if (distance > limit)
		return;
	for (; at <= last && near->names[at] && near->distances[at] <= distance; at++) {
		if (!strcmp(near->names[at], name))
			return;
	}
	if (at > last)
		return;
	free(near->names[last]);
	for (size_t i = last; i > at; i--) {
		near->names[i] = near->names[i - 1];
		near->distances[i] = near->distances[i - 1];
	}
	near->names[at] = text_printable(name);
	near->distances[at] = distance;
}

char *near_names_text(struct near_names *near)
{
	char *text = xstrdup("");

	for (size_t i = 0; i < ARRAY_SIZE(near->names) && near->names[i]; i++) {
		AUTO_FREE char *before = text;

		text = xasprintf("%s%s%s", before, i ? ", " : "; near names: ", near->names[i]);
		free(near->names[i]);
		near->names[i] = NULL;
	}
	return text;
}

struct function *functions_get(struct functions *functions, const char *name)
{
	struct function *function;

	HASH_FIND_STR(functions->table, name, function);
	if (function)
		return function;
	function = xcalloc(1, sizeof(*function));
	*function = (struct function){ xstrdup(name), functions->count };
	HASH_ADD_KEYPTR(hh, functions->table, function->name, strlen(name), function);
	*array_push(functions->by_number, functions->count) = function;
	return function;
}

void functions_add_site(struct functions *functions, const char *name, struct site site)
{
	site.function = functions_get(functions, name);
	*array_push(functions->sites, functions->nr_sites) = site;
}

bool functions_have(const struct functions *functions, enum side side)
{
	for (size_t i = 0; i < functions->nr_sites; i++) {
		if (!functions->sites[i].binary == (side == SIDE_KERNEL))
			return true;
	}
	return false;
}

static int find(struct functions *functions, const struct patterns *patterns, const struct run *run,
		enum mechanism forced, bool listing)
{
	bool in_kernel = false, one_object = !listing;

	for (size_t i = 0; i < patterns->count; i++) {
		const char *object = patterns->list[i].object;

		in_kernel |= !object;
		one_object &= !in_kernel && !strcmp(object, patterns->list[0].object);
	}
	if (in_kernel && kernel_functions_find(functions, patterns, listing))
		return -1;
	for (size_t i = 0; i < patterns->count; i++) {
		const struct pattern *pattern = &patterns->list[i];
		AUTO_FREE char *prefix = NULL;

		if (!pattern->object)
			continue;
		prefix = one_object ? xstrdup("") : xasprintf("%s:", pattern->object);
		if (user_functions_find(functions, pattern, prefix, run, forced))
			return -1;
	}
	return 0;
}

int functions_find(struct functions *functions, const struct patterns *patterns,
		   const struct run *run, enum mechanism forced)
{
	if (find(functions, patterns, run, forced, false))
		return -1;
	if (functions->count > MAX_FUNCTIONS)
		return fail("%zu functions match, and the most is %d: narrow the pattern",
			    functions->count, MAX_FUNCTIONS);
	return 0;
}

static int compare_names(const void *a, const void *b)
{
	return strcmp(*(const char *const *)a, *(const char *const *)b);
}

int functions_list(const struct patterns *patterns, struct sink *sink, const struct run *run,
		   enum mechanism forced)
{
	struct functions functions = { 0 };
	int result = find(&functions, patterns, run, forced, true) ?: sink_claim(sink);
	AUTO_FREE const char **names = xcalloc(functions.nr_sites + 1, sizeof(*names));
	size_t count = 0;

	for (size_t i = 0; i < functions.nr_sites && !result; i++) {
		if (!functions.sites[i].obstacle)
			names[count++] = functions.sites[i].function->name;
	}
	qsort(names, count, sizeof(*names), compare_names);
	for (size_t i = 0; i < count; i++) {
		AUTO_FREE char *name = text_printable(names[i]);

		if (!i || names[i] != names[i - 1])
			fprintf(sink->output->file, "%s\n", name);
	}
	functions_free(&functions);
	return result;
}

static void function_free(struct function *function)
{
	free(function->name);
	free(function);
}

void functions_free(struct functions *functions)
{
	hash_destroy(functions->table, function_free);
	for (size_t i = 0; i < functions->nr_sites; i++)
		free(functions->sites[i].exits);
	for (size_t i = 0; i < functions->nr_binaries; i++)
		binary_free(functions->binaries[i]);
	symtab_free(&functions->kernel);
	free(functions->binaries);
	free(functions->sites);
	free(functions->by_number);
}
