// SPDX-License-Identifier: BSD-2-Clause
/* Text for millions of lines. */
#include "views/line.h"

#include <json-c/json.h>
#include <stdarg.h>

#define BUFFER_SIZE (128 * 1024)
#define JSON_STYLE (JSON_C_TO_STRING_PLAIN | JSON_C_TO_STRING_NOSLASHESCAPE)
#define MICROSECOND_DIGITS 6

char three_digits[1000][4];

void label_set(struct label *label, char *text)
{
	free(label->text);
	*label = (struct label){ text, strlen(text), text_width(text) };
}

void label_set_json(struct label *label, struct json_object *object)
{
	char *text = xstrdup(json_object_to_json_string_ext(object, JSON_STYLE));

	free(label->text);
	*label = (struct label){ text, strlen(text) };
	json_object_put(object);
}

int lines_open(struct lines *lines, struct sink *sink, const struct machine *machine)
{
	*lines = (struct lines){ sink, machine, xcalloc(1, BUFFER_SIZE), .size = BUFFER_SIZE };
	for (u32 i = 0; i < ARRAY_SIZE(three_digits); i++)
		memcpy(three_digits[i], (char[]){ '0' + i / 100, '0' + i / 10 % 10, '0' + i % 10 },
		       3);
	return sink_claim(sink);
}

int lines_flush(struct lines *lines)
{
	if (lines->sink && !lines->failed) {
		fwrite(lines->buffer, 1, lines->used, lines->sink->output->file);
		lines->failed = sink_flush(lines->sink);
	}
	lines->used = 0;
	return lines->failed ? -1 : 0;
}

void lines_make_room(struct lines *lines, size_t room)
{
	lines_flush(lines);
	if (room > lines->size) {
		lines->buffer = xreallocarray(lines->buffer, room, 1);
		lines->size = room;
	}
}

void lines_close(struct lines *lines)
{
	free(lines->buffer);
	lines->buffer = NULL;
}

void lines_print(struct lines *lines, enum style style, const char *format, ...)
{
	const struct output *output = lines->sink->output;
	AUTO_FREE char *text = NULL;
	va_list arguments;
	char *at;

	va_start(arguments, format);
	if (vasprintf(&text, format, arguments) < 0)
		out_of_memory();
	va_end(arguments);
	at = lines_begin(lines, LINE_ROOM + strlen(text));
	at = put_text(at, style ? output_style(output, style) : "");
	at = put_text(at, text);
	lines_end(lines, put_text(at, style ? output_style(output, STYLE_PLAIN) : ""));
}

static __attribute__((noinline)) void begin_second(struct lines *lines, u64 ns)
{
	const struct output *output = lines->sink->output;
	u64 shown = ns + (output->wall_clock ? lines->machine->realtime_offset_ns : 0);

	lines->second = output_moment(output, lines->machine, ns);
	lines->second_length = strlen(lines->second.text) - MICROSECOND_DIGITS;
	lines->second_from_ns = ns - shown % NSEC_PER_SEC;
}

char *put_moment(char *at, struct lines *lines, u64 ns, u32 width)
{
	u32 us;

	if (rarely(ns - lines->second_from_ns >= NSEC_PER_SEC || !lines->second_length))
		begin_second(lines, ns);
	us = (u32)(ns - lines->second_from_ns) / (u32)NSEC_PER_USEC;
	put_spaces(at, sizeof(lines->second.text));
	at += width - min_u64(width, lines->second_length + MICROSECOND_DIGITS);
	memcpy(at, lines->second.text, sizeof(lines->second.text));
	return put_three_digits(put_three_digits(at + lines->second_length, us / 1000), us % 1000);
}
