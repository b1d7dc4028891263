// SPDX-License-Identifier: BSD-2-Clause
/* The kernel's function symbols, from kallsyms or vmlinux. */
#include "symbols/kernel.h"

#include <ctype.h>

#include "symbols/binary.h"
#include "util/alloc.h"

/* kallsyms gives no sizes. No function is this long, so what lies further on has no name. */
#define MAX_FUNCTION_SIZE (256 * 1024)

static bool starts_with(const char *text, const char *prefix)
{
	return !strncmp(text, prefix, strlen(prefix));
}

/* "ffffffffc0a01000 t name\t[module]". @module is the last one seen, to share its string. */
static void add_line(struct symtab *table, char *line, const char **module)
{
	static const char blanks[] = " \t\r\n[]";
	struct symbol symbol = { .size = MAX_FUNCTION_SIZE };
	char *rest, *type, *owner;

	symbol.address = strtoull(line, &rest, 16);
	if (rest == line)
		return;
	type = strtok_r(rest, blanks, &rest);
	symbol.name = strtok_r(NULL, blanks, &rest);
	if (!symbol.name || type[1] || !strchr("tTwW", *type))
		return;
	/* The padding before each function has a symbol too. */
	if (starts_with(symbol.name, "__pfx_") || starts_with(symbol.name, "__cfi_"))
		return;
	owner = strtok_r(NULL, blanks, &rest);
	if (owner && (!*module || strcmp(owner, *module) != 0))
		*module = symtab_string(table, owner, strlen(owner));
	symbol.module = owner ? *module : NULL;
	symbol.global = isupper((unsigned char)*type);
	symtab_add(table, symbol);
}

int kernel_symbols_load(struct symtab *table, const char *path)
{
	const char *name = path ?: "/proc/kallsyms", *module = NULL;
	AUTO_FCLOSE FILE *file = fopen(name, "re");
	char line[1024];

	if (!file)
		return fail("cannot read the kernel's symbols from %s: %m", name);
	while (fgets_unlocked(line, sizeof(line), file))
		add_line(table, line + (starts_with(line, "\xef\xbb\xbf") ? 3 : 0), &module);
	if (ferror(file))
		return fail("cannot read the kernel's symbols from %s: %m", name);
	if (!table->count)
		return fail("%s lists no kernel function: give a copy of /proc/kallsyms", name);
	symtab_sort(table);
	return 0;
}

u64 kernel_text_address(const struct symtab *table)
{
	for_each_symbol(symbol, table)
	{
		if (!strcmp(symbol->name, "_text"))
			return symbol->address;
	}
	return 0;
}

int kernel_symbols_load_vmlinux(struct symtab *table, const char *path, u64 text_address)
{
	struct binary *image = binary_open(NULL, path);
	u64 linked_at;

	if (!image)
		return fail("cannot read the kernel image %s: %m; give an uncompressed vmlinux",
			    path);
	binary_linked_symbols(image, table);
	binary_free(image);
	linked_at = kernel_text_address(table);
	if (!linked_at)
		return fail("%s has no kernel symbols: give a vmlinux that is not stripped", path);
	for (size_t i = 0; i < table->count; i++) {
		table->symbols[i].address += text_address ? text_address - linked_at : 0;
		table->symbols[i].size = table->symbols[i].size ?: MAX_FUNCTION_SIZE;
	}
	symtab_sort(table);
	return 0;
}

bool kernel_symbol_is_tracing(const char *name)
{
	static const char *const prefixes[] = {
		"bpf_prog_",	 "bpf_trace_run",   "__bpf_trace_", "__traceiter_",
		"bpf_get_stack", "bpf_trampoline_", "perf_trace_",  "__bpf_get_stack",
	};

	for (size_t i = 0; i < ARRAY_SIZE(prefixes); i++) {
		if (starts_with(name, prefixes[i]))
			return true;
	}
	return false;
}
