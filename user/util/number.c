// SPDX-License-Identifier: BSD-2-Clause
/* Numbers without a unit, as people read them. */
#include "util/number.h"

#include <math.h>
#include <string.h>

#define MAX_DIGITS 20

/* Writes backwards from @end, and returns the start. */
static char *digits_before(char *end, u64 number, int least)
{
	char *at = end;

	do
		*--at = '0' + number % 10;
	while ((number /= 10) || end - at < least);
	return at;
}

char *put_digits(char *at, u64 number, int least)
{
	char digits[MAX_DIGITS], *end = digits + MAX_DIGITS;
	char *start = digits_before(end, number, least);

	return mempcpy(at, start, end - start);
}

void print_digits(FILE *file, u64 number)
{
	char digits[MAX_DIGITS], *end = digits + MAX_DIGITS;

	for (char *at = digits_before(end, number, 1); at < end; at++)
		putc_unlocked(*at, file);
}

struct short_text grouped_digits(u64 number)
{
	struct short_text result = { 0 };
	char digits[24], *end = result.text;
	int count = snprintf(digits, sizeof(digits), "%llu", number);

	for (int i = 0; i < count; i++) {
		if (i && (count - i) % 3 == 0)
			*end++ = ',';
		*end++ = digits[i];
	}
	return result;
}

struct short_text rounded(double number)
{
	static const char *const prefixes[] = { "", "k", "M", "G", "T", "P", "E" };
	struct short_text result;
	size_t power = 0;

	for (; fabs(number) >= 999.5 && power + 1 < ARRAY_SIZE(prefixes); power++)
		number /= 1000;
	snprintf(result.text, sizeof(result.text), "%.3g%s", number, prefixes[power]);
	return result;
}
