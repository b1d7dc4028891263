// SPDX-License-Identifier: BSD-2-Clause
/* Values as people read them, and names made safe to print. */
#include "util/text.h"

#include <math.h>
#include <time.h>
#include <unictype.h>
#include <unistr.h>
#include <uniwidth.h>

#include "util/alloc.h"
#include "util/number.h"

struct short_text duration(u64 ns)
{
	static const char *const units[] = { "ns", "us", "ms", "s" };
	struct short_text result = { 0 };
	u64 step = 1, shown = ns, scale = 1;
	int power = 0, decimals;
	char *at;

	/* In steps of the power of ten that leaves three digits, but no coarser than a second. */
	for (; shown >= 1000 && step < NSEC_PER_SEC; power++) {
		step *= 10;
		shown = ns / step + (ns % step >= step / 2);
	}
	decimals = (3 - power % 3) % 3;
	for (int i = 0; i < decimals; i++)
		scale *= 10;
	at = put_digits(result.text, shown / scale, 1);
	if (decimals) {
		*at++ = '.';
		at = put_digits(at, shown % scale, decimals);
	}
	stpcpy(at, ns ? units[(power + 2) / 3] : "");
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
	if (near_an_end || !(percent >= 0 && percent <= 100))
		snprintf(result.text, sizeof(result.text), "%.*f%%", near_an_end, percent);
	else
		stpcpy(put_digits(result.text, lrint(percent), 1), "%");
	return result;
}

struct short_text moment(u64 ns, s64 realtime_offset_ns)
{
	u64 shown = ns + realtime_offset_ns;
	time_t seconds = shown / NSEC_PER_SEC;
	struct short_text result = { 0 };
	char *at = result.text;
	struct tm local;

	if (realtime_offset_ns && localtime_r(&seconds, &local))
		at += strftime(at, sizeof(result.text), "%T", &local);
	else
		at = put_digits(at, seconds, 1);
	*at++ = '.';
	put_digits(at, shown % NSEC_PER_SEC / NSEC_PER_USEC, 6);
	return result;
}

const char *plural(u64 count)
{
	return count == 1 ? "" : "s";
}

/* How much of the start is printable ASCII, as nearly all names are throughout. */
static size_t plain_length(const char *text)
{
	size_t length = 0;

	while (text[length] >= ' ' && text[length] <= '~')
		length++;
	return length;
}

static char *escape(const char *name, bool controls_too)
{
	size_t plain = plain_length(name), left = strlen(name + plain);
	char *result = xreallocarray(NULL, plain + left * strlen("\\xNN") + 1, 1);
	const u8 *in = (const u8 *)name + plain;
	char *out = mempcpy(result, name, plain);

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
	int plain = plain_length(text);

	return plain + (text[plain] ? u8_strwidth((const u8 *)text + plain, "UTF-8") : 0);
}

char *text_of_command(char *const *words)
{
	char *text;
	size_t size;
	FILE *out = xopen_memstream(&text, &size);

	for (size_t i = 0; words[i]; i++) {
		bool plain = *words[i] && !strpbrk(words[i], " \t\n\"'$&()*;<>?[\\`|");
		const char *quote = plain ? "" : strchr(words[i], '\'') ? "\"" : "'";

		fprintf(out, "%s%s%s%s", i ? " " : "", quote, words[i], quote);
	}
	fclose(out);
	return text;
}
