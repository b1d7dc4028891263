/* SPDX-License-Identifier: BSD-2-Clause */
/* The kernel's function symbols. Each loader fills an empty table, or is -1 after a message. */
#pragma once

#include "symbols/symtab.h"

/*
 * From a file in the format of /proc/kallsyms, or that one if @path is NULL. Modules are included.
 * Where kernel.kptr_restrict hides the addresses, the names are there, all at address 0.
 */
int kernel_symbols_load(struct symtab *table, const char *path);

/* From a vmlinux image. @text_address is where _text was when the kernel ran, or 0 if unmoved. */
int kernel_symbols_load_vmlinux(struct symtab *table, const char *path, u64 text_address);

/* Where _text is in a table from kallsyms; 0 if that is hidden. */
u64 kernel_text_address(const struct symtab *table);

/* Whether a function is part of the tracing that took a stack, and not of what was traced. */
bool kernel_symbol_is_tracing(const char *name);
