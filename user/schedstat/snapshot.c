// SPDX-License-Identifier: BSD-2-Clause
/* Reads recordings, and plain copies of /proc/schedstat. */
#include "schedstat/snapshot.h"

#include <stdarg.h>

#include "util/alloc.h"
#include "util/parse.h"
#include "util/text.h"

#define BLANKS " \t\n"
#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define MASK_WORD_BITS 32

struct parser {
	struct snapshot_pair *pair;
	struct snapshot *snapshot; /* being read; NULL until this file's first */
	const char *path;
	size_t line;
	size_t stray_line; /* the first since the snapshot's last, or 0 */
	char *rest;	   /* of the line */
	bool is_recording;
	bool ended;
};

PRINTF(2, 3) static int bad_line(const struct parser *parser, const char *format, ...)
{
	AUTO_FREE char *printable = NULL;
	char text[256];
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(text, sizeof(text), format, arguments);
	va_end(arguments);
	printable = text_printable(text);
	return fail("%s, line %zu: %s", parser->path, parser->line, printable);
}

static char *next_word(struct parser *parser)
{
	return strtok_r(NULL, BLANKS, &parser->rest);
}

static int read_number(struct parser *parser, const char *what, u64 *number)
{
	const char *word = next_word(parser) ?: "";

	if (!parse_u64(word, number))
		return bad_line(parser, "the %s, \"%.30s\", is no number: copy the file again",
				what, word);
	return 0;
}

static int begin_snapshot(struct parser *parser, u64 version)
{
	struct snapshot_pair *pair = parser->pair;

	if (version < FIRST_VERSION || version > LAST_VERSION)
		return bad_line(parser,
				"unknown schedstat version %llu: this waitscope reads %d to %d",
				version, FIRST_VERSION, LAST_VERSION);
	if (pair->count == ARRAY_SIZE(pair->snapshots))
		return bad_line(
			parser,
			"a third snapshot: a report takes two; to compare recordings, use \"schedstat diff\"");
	parser->snapshot = &pair->snapshots[pair->count++];
	*parser->snapshot = (struct snapshot){ parser->path, version };
	parser->stray_line = 0;
	return 0;
}

/* "00000001,0000000f": the last word has the first CPUs. */
static int read_span(struct parser *parser, struct counters *domain)
{
	char *mask = next_word(parser);
	struct cpu_set set = { 0 };
	u32 base = 0;

	if (!mask)
		return bad_line(parser, "the line is cut before its CPU mask: copy the file again");
	for (const char *c = mask; *c; c++)
		base += *c == ',' ? MASK_WORD_BITS : 0;
	for_each_element(word, mask) {
		size_t digits = strspn(word, "0123456789abcdefABCDEF");
		u64 bits = strtoull(word, NULL, 16);

		if (!digits || digits > MASK_WORD_BITS / 4 || word[digits] ||
		    (bits && base >= MAX_CPUS))
			return bad_line(parser, "\"%.30s\" is no CPU mask, as version %d has here",
					word, parser->snapshot->version);
		if (bits)
			set.words[base / 64] |= bits << base % 64;
		domain->width += __builtin_popcountll(bits);
		base -= MASK_WORD_BITS;
	}
	domain->span = cpu_list_string(&set);
	return 0;
}

static int read_values(struct parser *parser, struct counters *counters)
{
	int order[NR_DOMAIN_FIELDS], version = parser->snapshot->version;
	size_t wanted = fields_of_line(version, counters->of_domain, order), count = 0;

	for (const char *word; (word = next_word(parser)); count++) {
		if (count < wanted && !parse_u64(word, &counters->values[order[count]]))
			return bad_line(parser, "\"%.30s\" is no counter: copy the file again",
					word);
	}
	if (count != wanted)
		return bad_line(parser, "%s: it has %zu counters, and version %d has %zu; %s",
				count < wanted ? "the line is cut" : "the line is too long", count,
				version, wanted, "copy the file again, without wrapping");
	return 0;
}

static int read_counters(struct parser *parser, bool of_domain, u64 number)
{
	struct snapshot *snapshot = parser->snapshot;
	struct counters *counters = array_push(snapshot->lines, snapshot->nr_lines);
	const struct counters *last = snapshot->nr_lines > 1 ? counters - 1 : NULL;

	if (parser->stray_line) {
		parser->line = parser->stray_line;
		return bad_line(parser, "this text does not belong among the counters: remove it");
	}
	if (!of_domain && (number >= MAX_CPUS || (last && number <= last->cpu)))
		return bad_line(parser, "cpu%llu is out of order: copy the file again", number);
	if (of_domain && (!last || number != (last->of_domain ? last->level + 1 : 0)))
		return bad_line(parser, "a line is missing above domain%llu: copy the file again",
				number);
	counters->cpu = of_domain ? last->cpu : number;
	counters->of_domain = of_domain;
	counters->level = of_domain ? number : 0;
	if (of_domain && snapshot->version >= 17)
		counters->name = text_printable(next_word(parser) ?: "");
	return (of_domain && read_span(parser, counters)) ? -1 : read_values(parser, counters);
}

static void keep_rest(const struct parser *parser, char **text)
{
	free(*text);
	*text = xasprintf("%.*s", (int)strcspn(parser->rest, "\n"), parser->rest);
}

/* Keys that we do not know are for later readers. */
static int read_header(struct parser *parser, const char *key)
{
	struct snapshot_pair *pair = parser->pair;
	u64 format;

	if (!strcmp(key, RECORDING_MAGIC)) {
		parser->is_recording = true;
		if (read_number(parser, "format", &format))
			return -1;
		if (format != RECORDING_FORMAT)
			return bad_line(parser,
					"unknown recording format %llu: use a newer waitscope",
					format);
	}
	if (!parser->is_recording)
		return 0;
	if (!strcmp(key, "kernel"))
		keep_rest(parser, &pair->kernel);
	if (!strcmp(key, "command"))
		keep_rest(parser, &pair->command);
	pair->hotplug |= !strcmp(key, "hotplug");
	pair->switched_off |= !strcmp(key, "switched_off");
	return strcmp(key, "duration_ns") != 0 ? 0 : read_number(parser, key, &pair->duration_ns);
}

static bool is_numbered(const char *word, const char *prefix, u64 *number)
{
	return !strncmp(word, prefix, strlen(prefix)) && parse_u64(word + strlen(prefix), number);
}

/* Other text, such as a prompt or a signature, may stand around a snapshot. Mail quotes with ">".
 */
static int read_line(struct parser *parser, char *line)
{
	const char *word;
	u64 number;

	if (!strncmp(line, BYTE_ORDER_MARK, strlen(BYTE_ORDER_MARK)))
		line += strlen(BYTE_ORDER_MARK);
	word = strtok_r(line + strspn(line, BLANKS ">"), BLANKS, &parser->rest);
	if (!word || parser->ended)
		return 0;
	if (!strcmp(word, "version") && parse_u64(next_word(parser) ?: "", &number))
		return begin_snapshot(parser, number);
	if (!parser->snapshot)
		return read_header(parser, word);
	if (is_numbered(word, "cpu", &number))
		return read_counters(parser, false, number);
	if (is_numbered(word, "domain", &number))
		return read_counters(parser, true, number);
	if (!strcmp(word, "timestamp") && !parser->snapshot->has_timestamp) {
		parser->snapshot->has_timestamp = true;
		return read_number(parser, word, &parser->snapshot->timestamp);
	}
	parser->ended = parser->is_recording && !strcmp(word, "end");
	parser->stray_line = parser->stray_line ?: parser->line;
	return 0;
}

static int check_complete(const struct parser *parser)
{
	if (parser->is_recording && !parser->ended)
		return fail("%s is cut: a recording's last line is \"end\"; copy it again",
			    parser->path);
	if (!parser->snapshot)
		return fail(
			"%s has no line \"version N\": give a schedstat recording, or a copy of /proc/schedstat as ASCII or UTF-8",
			parser->path);
	for (size_t i = 0; i < parser->pair->count; i++) {
		const struct snapshot *snapshot = &parser->pair->snapshots[i];

		if (!snapshot->has_timestamp || !snapshot->nr_lines)
			return fail("%s is cut: a snapshot has no %s line; copy it again",
				    parser->path, snapshot->has_timestamp ? "cpu" : "timestamp");
	}
	return 0;
}

int snapshots_parse(struct snapshot_pair *pair, FILE *file, const char *path)
{
	struct parser parser = { pair, .path = path };
	AUTO_FREE char *line = NULL;
	size_t size = 0;

	while (getline(&line, &size, file) > 0) {
		parser.line++;
		for (char *rest = line, *part; (part = strsep(&rest, "\r"));) {
			if (read_line(&parser, part))
				return -1;
		}
	}
	return ferror(file) ? fail("cannot read %s: %m", path) : check_complete(&parser);
}

int snapshots_read(struct snapshot_pair *pair, const char *path)
{
	AUTO_FCLOSE FILE *file = NULL;

	if (!strcmp(path, "-"))
		return snapshots_parse(pair, stdin, "standard input");
	file = fopen(path, "re");
	if (!file)
		return fail("cannot read %s: %m; \"waitscope schedstat record\" makes a recording",
			    path);
	return snapshots_parse(pair, file, path);
}

void snapshots_free(struct snapshot_pair *pair)
{
	for (size_t i = 0; i < pair->count; i++) {
		struct snapshot *snapshot = &pair->snapshots[i];

		for (size_t line = 0; line < snapshot->nr_lines; line++) {
			free(snapshot->lines[line].name);
			free(snapshot->lines[line].span);
		}
		free(snapshot->lines);
	}
	free(pair->kernel);
	free(pair->command);
	*pair = (struct snapshot_pair){ 0 };
}
