// SPDX-License-Identifier: BSD-2-Clause
/* Allocation that succeeds or exits. */
#include "util/alloc.h"

int out_of_memory_status = EXIT_FAILURE;

void out_of_memory(void)
{
	say("out of memory: trace fewer tasks, or group them into fewer rows");
	exit(out_of_memory_status);
}

static void *checked(void *memory)
{
	if (!memory)
		out_of_memory();
	return memory;
}

void *xcalloc(size_t count, size_t size)
{
	return checked(calloc(count ?: 1, size ?: 1));
}

void *xreallocarray(void *array, size_t count, size_t size)
{
	return checked(reallocarray(array, count ?: 1, size ?: 1));
}

char *xstrdup(const char *text)
{
	return checked(strdup(text));
}

char *xvasprintf(const char *format, va_list arguments)
{
	char *text;

	if (vasprintf(&text, format, arguments) < 0)
		out_of_memory();
	return text;
}

char *xasprintf(const char *format, ...)
{
	va_list arguments;
	char *text;

	va_start(arguments, format);
	text = xvasprintf(format, arguments);
	va_end(arguments);
	return text;
}

FILE *xopen_memstream(char **text, size_t *size)
{
	return checked(open_memstream(text, size));
}

void *array_grow(void *array, size_t count, size_t size)
{
	if (!(count & (count - 1)))
		array = xreallocarray(array, count * 2, size);
	memset((char *)array + count * size, 0, size);
	return array;
}
