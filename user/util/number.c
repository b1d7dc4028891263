// SPDX-License-Identifier: BSD-2-Clause
/* Numbers without a unit, as people read them. */
#include "util/number.h"

#include <math.h>
#include <stdio.h>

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
