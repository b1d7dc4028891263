// SPDX-License-Identifier: BSD-2-Clause
/* Values as people read them, and names made safe to print. */
#include "util/text.h"

#include <time.h>
#include <unictype.h>
#include <unistr.h>
#include <uniwidth.h>

#include "util/alloc.h"

struct short_text duration(u64 ns)
{
	static const char *const units[] = { "ns", "us", "ms", "s" };
	struct short_text result;
	double value = ns;
	size_t unit = 0;
	int decimals;

	for (; value >= 999.5 && unit < ARRAY_SIZE(units) - 1; unit++)
		value /= 1000;
	decimals = !unit || value >= 99.95 ? 0 : value >= 9.995 ? 1 : 2;
	snprintf(result.text, sizeof(result.text), "%.*f%s", decimals, value,
		 ns ? units[unit] : "");
	return result;
}

struct short_text percentage(double share)
{
	struct short_text result;
	double percent = share * 100;
	bool near_an_end = (percent > 0 && percent < 1) || (percent > 99 && percent < 100);

	if (percent > 0 && percent < 0.05)
		return (struct short_text){ "<0.1%" };
	if (percent >= 99.95 && percent < 100)
		return (struct short_text){ ">99.9%" };
	snprintf(result.text, sizeof(result.text), "%.*f%%", near_an_end, percent);
	return result;
}

struct short_text moment(u64 ns, s64 realtime_offset_ns)
{
	u64 shown = ns + realtime_offset_ns;
	time_t seconds = shown / NSEC_PER_SEC;
	struct short_text result;
	struct tm local;
	size_t length;

	if (realtime_offset_ns && localtime_r(&seconds, &local))
		length = strftime(result.text, sizeof(result.text), "%T", &local);
	else
		length = snprintf(result.text, sizeof(result.text), "%lld", (long long)seconds);
	snprintf(result.text + length, sizeof(result.text) - length, ".%06llu",
		 shown % NSEC_PER_SEC / NSEC_PER_USEC);
	return result;
}

const char *plural(u64 count)
{
	return count == 1 ? "" : "s";
}

static char *escape(const char *name, bool controls_too)
{
	size_t left = strlen(name);
	char *result = xreallocarray(NULL, left + 1, sizeof("\\xNN") - 1);
	const u8 *in = (const u8 *)name;
	char *out = result;

	while (left) {
		ucs4_t c;
		int size = u8_mbtoucr(&c, in, left);

		if (size < 0 ||
		    (controls_too && (uc_is_cntrl(c) || uc_is_property_bidi_control(c)))) {
			size = 1;
			out += sprintf(out, "\\x%02x", *in);
		} else {
			out = mempcpy(out, in, size);
		}
		in += size;
		left -= size;
	}
	*out = '\0';
	return result;
}

char *text_valid(const char *name)
{
	return escape(name, false);
}

char *text_printable(const char *name)
{
	return escape(name, true);
}

int text_width(const char *text)
{
	return u8_strwidth((const u8 *)text, "UTF-8");
}

char *text_of_command(char *const *words)
{
	char *text;
	size_t size;
	FILE *out = open_memstream(&text, &size);

	if (!out)
		out_of_memory();
	for (size_t i = 0; words[i]; i++) {
		bool plain = *words[i] && !strpbrk(words[i], " \t\n\"'$&()*;<>?[\\`|");
		const char *quote = plain ? "" : strchr(words[i], '\'') ? "\"" : "'";

		fprintf(out, "%s%s%s%s", i ? " " : "", quote, words[i], quote);
	}
	fclose(out);
	return text;
}
