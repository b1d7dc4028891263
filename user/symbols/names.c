// SPDX-License-Identifier: BSD-2-Clause
/* The names that stack frames are shown by. */
#include "symbols/names.h"

#include "util/alloc.h"

struct frame_name {
	const void *key; /* the symbol, or the binary that has none there */
	char *text;
	UT_hash_handle hh;
};

const char *user_frame_name(struct frame_names *names, struct binary *binary, u64 offset)
{
	const struct symbol *symbol;
	struct frame_name *name;
	const void *key;

	if (!binary)
		return UNKNOWN_FRAME;
	if (binary->path[0] == '[')
		return binary->path;
	symbol = symtab_find(binary_symbols(binary), offset);
	/* Stripped code follows the few symbols that have no size, such as _init. */
	if (symbol && !symbol->size)
		symbol = NULL;
	key = symbol ? (const void *)symbol : binary;
	HASH_FIND_PTR(names->table, &key, name);
	if (!name) {
		name = xcalloc(1, sizeof(*name));
		name->key = key;
		name->text = symbol ? demangle(symbol->name, false)
				    : xasprintf("[%s]", basename(binary->path));
		HASH_ADD_PTR(names->table, key, name);
	}
	return name->text;
}

const char *kernel_frame_name(const struct symtab *kernel, u64 address)
{
	const struct symbol *symbol = symtab_find(kernel, address);

	return symbol ? symbol->name : UNKNOWN_FRAME;
}

static void free_name(struct frame_name *name)
{
	free(name->text);
	free(name);
}

void frame_names_free(struct frame_names *names)
{
	hash_destroy(names->table, free_name);
}
