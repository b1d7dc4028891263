/* SPDX-License-Identifier: BSD-2-Clause */
/* Allocation that succeeds or exits, and the containers built on it. */
#pragma once

#include <stdarg.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "util/message.h"

extern int out_of_memory_status; /* to exit with */

_Noreturn void out_of_memory(void);

void *xcalloc(size_t count, size_t size) __attribute__((returns_nonnull, malloc));
void *xreallocarray(void *array, size_t count, size_t size) __attribute__((returns_nonnull));
char *xstrdup(const char *text) __attribute__((returns_nonnull, malloc));
char *xasprintf(const char *format, ...) PRINTF(1, 2) __attribute__((returns_nonnull, malloc));
char *xvasprintf(const char *format, va_list arguments) PRINTF(1, 0)
	__attribute__((returns_nonnull, malloc));
FILE *xopen_memstream(char **text, size_t *size) __attribute__((returns_nonnull));

/* Makes room for one more of @count elements, doubling at each power of two, and zeroes it. */
void *array_grow(void *array, size_t count, size_t size) __attribute__((returns_nonnull));

/* Appends a zeroed element to @array, which holds @count, and is a pointer to it. */
#define array_push(array, count) \
	((array) = array_grow(array, count, sizeof(*(array))), &(array)[(count)++])

#define container_of(pointer, type, member) ((type *)((char *)(pointer)-offsetof(type, member)))

static inline void free_indirect(void *pointer)
{
	free(*(void **)pointer);
}

static inline void fclose_indirect(FILE **file)
{
	if (*file)
		fclose(*file);
}

/* On a variable: release what it points to when it goes out of scope. */
#define AUTO_FREE __attribute__((cleanup(free_indirect)))
#define AUTO_FCLOSE __attribute__((cleanup(fclose_indirect)))

#define uthash_fatal(message) out_of_memory()
#include <uthash.h>

/* Empties a uthash table, calling @release on each entry. */
#define hash_destroy(table, release)                       \
	do {                                               \
		__typeof__(table) entry_ = (table), next_; \
		HASH_CLEAR(hh, table);                     \
		for (; entry_; entry_ = next_) {           \
			next_ = entry_->hh.next;           \
			release(entry_);                   \
		}                                          \
	} while (0)

/* Visits a uthash table in the order of insertion. The body must not delete from it. */
#define for_each_entry(entry, table) \
	for (__typeof__ (&*(table))(entry) = (table); (entry); (entry) = (entry)->hh.next)
