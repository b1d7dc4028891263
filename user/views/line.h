/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * Text for millions of lines, where printf would take most of the time. A line is written in place:
 * lines_begin() makes room, each put_*() returns the end of what it wrote, and lines_end() keeps
 * it. A put_*() may leave rubbish after that end.
 */
#pragma once

#include "report/sink.h"
#include "util/number.h"

/* Text made once and copied often. */
struct label {
	char *text;
	u32 size;
	u32 width; /* in terminal columns */
};

/* Takes over @text, which must be printable, and frees what the label held. */
void label_set(struct label *label, char *text);

/* The same for the text of @object, which is released. */
void label_set_json(struct label *label, struct json_object *object);

/* Enough for every number, word and task name of a line. Add what grows with the input. */
#define LINE_ROOM 1024

struct lines {
	struct sink *sink;
	const struct machine *machine;
	char *buffer;
	size_t used;
	size_t size;
	bool failed; /* nothing more can be written */

	/* The last moment's text, which holds up to the point for the rest of its second. */
	struct short_text second;
	size_t second_length;
	u64 second_from_ns;
};

/* Claims the sink. Returns -1 after an error message. */
int lines_open(struct lines *lines, struct sink *sink, const struct machine *machine);
void lines_make_room(struct lines *lines, size_t room);

/* Hands all lines to the sink, so that stdio may follow. Returns -1 if it takes no more. */
int lines_flush(struct lines *lines);
void lines_close(struct lines *lines);

static inline char *lines_begin(struct lines *lines, size_t room)
{
	if (rarely(lines->size - lines->used < room))
		lines_make_room(lines, room);
	return lines->buffer + lines->used;
}

/* Drops the padding after the last column. */
static inline void lines_end(struct lines *lines, char *at)
{
	while (at > lines->buffer + lines->used && at[-1] == ' ')
		at--;
	*at++ = '\n';
	lines->used = at - lines->buffer;
}

/* For the rare lines. */
void lines_print(struct lines *lines, enum style style, const char *format, ...) PRINTF(3, 4);

static inline char *put_text(char *at, const char *text)
{
	return mempcpy(at, text, strlen(text));
}

static inline char *put_spaces(char *at, size_t count)
{
	return (char *)memset(at, ' ', count) + count;
}

/* Pads what begins at @start to @width bytes. */
static inline char *put_padding(char *at, const char *start, size_t width)
{
	return start + width > at ? put_spaces(at, start + width - at) : at;
}

/* Aligned left in @width columns. */
static inline char *put_label(char *at, const struct label *label, u32 width)
{
	at = mempcpy(at, label->text, label->size);
	/* Too many spaces are quicker to write than a number that the compiler does not know. */
	put_spaces(at, width);
	return width > label->width ? at + width - label->width : at;
}

/* For one that may not fit LINE_ROOM. There is that much room after it again. */
static inline char *put_long_label(char *at, struct lines *lines, const struct label *label)
{
	if (rarely(lines->buffer + lines->size - at < LINE_ROOM + label->size)) {
		lines->used = at - lines->buffer;
		at = lines_begin(lines, LINE_ROOM + label->size);
	}
	return mempcpy(at, label->text, label->size);
}

static inline char *put_number(char *at, u64 number)
{
	return put_digits(at, number, 1);
}

static inline char *put_signed(char *at, s64 number)
{
	return number < 0 ? put_number(put_text(at, "-"), -(u64)number) : put_number(at, number);
}

/* Aligned right in @width columns, or more if it must. */
char *put_moment(char *at, struct lines *lines, u64 ns, u32 width);

/* "000" to "999", filled in by lines_open(). */
extern char three_digits[1000][4];

/* With leading zeroes. @number is under 1000. */
static inline char *put_three_digits(char *at, u32 number)
{
	memcpy(at, three_digits[number], sizeof(three_digits[0]));
	return at + 3;
}

/* "[0012]" */
static inline char *put_cpu(char *at, u32 cpu)
{
	*at++ = '[';
	*at++ = '0' + cpu / 1000;
	at = put_three_digits(at, cpu % 1000);
	*at++ = ']';
	return at;
}

/* "12.345", aligned right in @width columns. */
static inline char *put_msec(char *at, u64 ns, u32 width)
{
	u64 us = ns / NSEC_PER_USEC;

	if (usually(us < 10000 && width > 5)) {
		at = put_spaces(at, width - 5);
		*at++ = '0' + us / 1000;
	} else {
		for (u64 least = 10000; width > 5 && us >= least; least *= 10)
			width--;
		at = put_number(put_spaces(at, width > 5 ? width - 5 : 0), us / 1000);
	}
	*at++ = '.';
	return put_three_digits(at, us % 1000);
}
