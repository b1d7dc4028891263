// SPDX-License-Identifier: BSD-2-Clause
/* Small files, such as those of /proc and /sys. */
#include "util/file.h"

#include <limits.h>
#include <stdarg.h>
#include <sys/stat.h>

#include "util/alloc.h"

PRINTF(1, 0) static char *vread_text(const char *path_format, va_list arguments)
{
	AUTO_FCLOSE FILE *file = NULL;
	char path[PATH_MAX], *text = NULL;
	size_t size = 0;
	ssize_t length;

	vsnprintf(path, sizeof(path), path_format, arguments);
	file = fopen(path, "re");
	if (!file)
		return NULL;
	length = getdelim(&text, &size, '\0', file);
	if (length <= 0) {
		free(text);
		return ferror(file) ? NULL : xstrdup("");
	}
	if (text[length - 1] == '\n')
		text[length - 1] = '\0';
	return text;
}

char *read_text(const char *path_format, ...)
{
	va_list arguments;
	char *text;

	va_start(arguments, path_format);
	text = vread_text(path_format, arguments);
	va_end(arguments);
	return text;
}

s64 read_number(s64 fallback, const char *path_format, ...)
{
	AUTO_FREE char *text = NULL;
	va_list arguments;
	s64 number;
	char *end;

	va_start(arguments, path_format);
	text = vread_text(path_format, arguments);
	va_end(arguments);
	if (!text)
		return fallback;
	number = strtoll(text, &end, 10);
	return end == text ? fallback : number;
}

bool same_file(const char *path, const char *other)
{
	struct stat one, two;

	return path && other && !stat(path, &one) && !stat(other, &two) && S_ISREG(one.st_mode) &&
	       one.st_dev == two.st_dev && one.st_ino == two.st_ino;
}

bool find_keyed_number(const char *text, const char *key, u64 *value)
{
	size_t length = strlen(key);

	for (const char *at = text; (at = strstr(at, key)); at += length) {
		if ((at == text || at[-1] == '\n') && (at[length] == ' ' || at[length] == '\t')) {
			*value = strtoull(at + length, NULL, 10);
			return true;
		}
	}
	return false;
}
