// SPDX-License-Identifier: BSD-2-Clause
/* A table of function symbols, the kernel's or a file's, and demangling. */
#include "symbols/symtab.h"

/* libiberty declares functions of its own under the names of ours. */
#define xasprintf libiberty_xasprintf
#define xcalloc libiberty_xcalloc
#define xstrdup libiberty_xstrdup
#define xvasprintf libiberty_xvasprintf
#define HAVE_DECL_BASENAME 1
#include <libiberty/demangle.h>
#include <libiberty/objalloc.h>
#undef xasprintf
#undef xcalloc
#undef xstrdup
#undef xvasprintf

#include "util/alloc.h"

/* Aliases and entry points inside a function stand between an address and the function's start. */
#define MAX_LOOK_BACK 16

const char *symtab_string(struct symtab *table, const char *text, size_t length)
{
	char *copy;

	if (!table->strings)
		table->strings = objalloc_create();
	copy = table->strings ? objalloc_alloc(table->strings, length + 1) : NULL;
	if (!copy)
		out_of_memory();
	copy[length] = '\0';
	return memcpy(copy, text, length);
}

void symtab_add(struct symtab *table, struct symbol symbol)
{
	symbol.name = symtab_string(table, symbol.name, strcspn(symbol.name, "@"));
	*array_push(table->symbols, table->count) = symbol;
}

/* Of the names at one address, the plainest comes last, where a search lands. */
static int compare_symbols(const void *left, const void *right)
{
	const struct symbol *a = left, *b = right;

	if (a->address != b->address)
		return a->address < b->address ? -1 : 1;
	return (a->global - b->global)
		       ?: (int)(strspn(b->name, "_") - strspn(a->name, "_"))
		       ?: (int)(strlen(b->name) - strlen(a->name))
				  ?: strcmp(b->name, a->name);
}

void symtab_sort(struct symtab *table)
{
	size_t kept = 1;

	if (!table->count)
		return;
	qsort(table->symbols, table->count, sizeof(*table->symbols), compare_symbols);
	for (size_t i = 1; i < table->count; i++) {
		if (compare_symbols(&table->symbols[kept - 1], &table->symbols[i]))
			table->symbols[kept++] = table->symbols[i];
	}
	table->count = kept;
}

const struct symbol *symtab_find(const struct symtab *table, u64 address)
{
	size_t low = 0, high = table->count;

	while (low < high) {
		size_t middle = (low + high) / 2;

		if (table->symbols[middle].address <= address)
			low = middle + 1;
		else
			high = middle;
	}
	for (size_t back = 1; back <= low && back <= MAX_LOOK_BACK; back++) {
		const struct symbol *symbol = &table->symbols[low - back];

		if (address - symbol->address < symbol->size || (!symbol->size && back == 1))
			return symbol;
	}
	return NULL;
}

void symtab_free(struct symtab *table)
{
	if (table->strings)
		objalloc_free(table->strings);
	free(table->symbols);
	*table = (struct symtab){ 0 };
}

/* Rust goes first: its older names are valid C++ names too. */
char *demangle(const char *name, bool with_parameters)
{
	int options = with_parameters ? DMGL_PARAMS | DMGL_ANSI : 0;

	return rust_demangle(name, options) ?: cplus_demangle_v3(name, options) ?: xstrdup(name);
}
