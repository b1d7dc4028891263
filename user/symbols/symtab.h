/* SPDX-License-Identifier: BSD-2-Clause */
/* A table of function symbols, the kernel's or a file's, and demangling. */
#pragma once

#include <stddef.h>

#include "base.h"

struct symbol {
	const char *name;   /* as the linker has it, less any "@version" */
	const char *module; /* of the kernel; NULL for the kernel proper, and in user files */
	u64 address;	    /* in a user file, the offset in the file: what a uprobe takes */
	u32 size;	    /* 0 if it is not known */
	bool ifunc;	    /* the address is that of a resolver, not of the function */
	bool global;
};

/* All zeroes is an empty one. */
struct symtab {
	struct symbol *symbols; /* by address once sorted; an alias is a symbol of its own */
	size_t count;
	struct objalloc *strings;
};

/* A copy of @length bytes of @text that lasts as long as the table. */
const char *symtab_string(struct symtab *table, const char *text, size_t length);

/* Copies the name, and takes the rest of @symbol as it is. */
void symtab_add(struct symtab *table, struct symbol symbol);

/* To be called after the last addition. Drops exact repeats. */
void symtab_sort(struct symtab *table);

/* The function that holds @address, under the plainest of its names; or NULL. */
const struct symbol *symtab_find(const struct symtab *table, u64 address);

void symtab_free(struct symtab *table);

#define for_each_symbol(symbol, table)                         \
	for (const struct symbol *(symbol) = (table)->symbols; \
	     (symbol) && (symbol) < (table)->symbols + (table)->count; (symbol)++)

/* A C++ or Rust name as its source has it, or else a copy of @name. The caller frees it. */
char *demangle(const char *name, bool with_parameters);
