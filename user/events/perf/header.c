// SPDX-License-Identifier: BSD-2-Clause
/* The head of a perf.data: which events perf opened, and where the file's sections lie. */
#include "events/perf/reader.h"

#define PIPE_HEADER_SIZE 16
#define MAX_SELECTORS 4096
#define MAX_IDS (256 * 1024)
#define NEEDED_IN_SAMPLES (PERF_SAMPLE_TIME | PERF_SAMPLE_CPU | PERF_SAMPLE_RAW)

struct section {
	u64 offset;
	u64 size;
};

/* After the magic and the header's size. */
struct file_header {
	u64 selector_size; /* its attributes, and the section of its ids */
	struct section selectors;
	struct section data;
	struct section unused;
	u64 features[4]; /* a bit for each section that is listed after the data */
};

int perf_damaged(const struct perf_reader *reader, const char *what)
{
	return fail("%s is damaged: %s; copy or record it again", reader->input->name, what);
}

int perf_add_selector(struct perf_reader *reader, struct bytes attributes, struct bytes ids)
{
	struct perf_event_attr given = { 0 };
	struct selector *selector;

	if (attributes.left < PERF_ATTR_SIZE_VER0 || reader->nr_selectors >= MAX_SELECTORS ||
	    HASH_COUNT(reader->ids) + ids.left / sizeof(u64) > MAX_IDS)
		return perf_damaged(reader, "its list of events makes no sense");
	memcpy(&given, attributes.at, min_u64(attributes.left, sizeof(given)));
	if (given.write_backward)
		return fail("%s was recorded backwards: record it without --overwrite, or use "
			    "\"waitscope record --last\"",
			    reader->input->name);
	selector = *array_push(reader->selectors, reader->nr_selectors) =
		xcalloc(1, sizeof(*selector));
	*selector = (struct selector){ given.type == PERF_TYPE_TRACEPOINT ? given.config : 0,
				       given.sample_type, given.read_format, given.sample_id_all,
				       .kind = -1 };
	perf_lay_out_samples(reader, selector);
	reader->inherits |= given.inherit;
	reader->has_switch_ins |= given.context_switch;
	while (ids.left >= sizeof(u64)) {
		u64 id = take_u64(&ids);
		struct selector_id *entry;

		if (perf_find_selector(reader, id))
			continue;
		entry = xcalloc(1, sizeof(*entry));
		*entry = (struct selector_id){ id, selector };
		HASH_ADD(hh, reader->ids, id, sizeof(id), entry);
	}
	return 0;
}

struct selector *perf_find_selector(struct perf_reader *reader, u64 id)
{
	struct selector_id **cached = &reader->cached_ids[id % NR_CACHED_IDS];

	if (rarely(!*cached || (*cached)->id != id))
		HASH_FIND(hh, reader->ids, &id, sizeof(id), *cached);
	return *cached ? (*cached)->selector : NULL;
}

int perf_settle(struct perf_reader *reader)
{
	struct stream_info *info = &reader->stream->info;

	for (size_t i = 0; i < reader->nr_selectors; i++) {
		struct selector *selector = reader->selectors[i];

		/* An event that was asked for twice would count twice. */
		for (int kind = 0; kind < NR_EVENT_KINDS && selector->tracepoint; kind++) {
			if (reader->layouts[kind].id != selector->tracepoint ||
			    reader->recorded[kind] ||
			    (selector->sample_type & NEEDED_IN_SAMPLES) != NEEDED_IN_SAMPLES)
				continue;
			selector->kind = kind;
			reader->recorded[kind] = true;
			break;
		}
		if (reader->stream->ops->ignores_delays &&
		    (selector->kind == EVENT_WAKING || selector->kind == EVENT_WAKEUP))
			selector->kind = -1;
		if (selector->kind == EVENT_SWITCH)
			info->has_stacks = selector->sample_type & PERF_SAMPLE_CALLCHAIN;
	}
	if (!reader->recorded[EVENT_SWITCH])
		return fail("%s has no sched_switch events: make it with \"perf sched record\"",
			    reader->input->name);
	info->has_waking = reader->recorded[EVENT_WAKING];
	info->has_wakeup = reader->recorded[EVENT_WAKEUP];
	reader->settled = true;
	return 0;
}

void perf_free_selectors(struct perf_reader *reader)
{
	for (size_t i = 0; i < reader->nr_selectors; i++)
		free(reader->selectors[i]);
	free(reader->selectors);
	hash_destroy(reader->ids, free);
}

/* For the caller to free; or NULL after a message. */
static char *read_section(struct perf_reader *reader, struct section section)
{
	FILE *file = reader->input->file;
	char *data;

	if (section.size > MAX_SECTION_SIZE) {
		perf_damaged(reader, "a section is impossibly large");
		return NULL;
	}
	data = xcalloc(section.size + 1, 1);
	if (!fseeko(file, section.offset, SEEK_SET) &&
	    fread(data, 1, section.size, file) == section.size)
		return data;
	free(data);
	perf_damaged(reader, "it is cut short, and perf keeps the events' formats at the end");
	return NULL;
}

static int read_selectors(struct perf_reader *reader, const struct file_header *header)
{
	AUTO_FREE char *data = read_section(reader, header->selectors);
	struct bytes all = { data, header->selectors.size };
	u64 id_bytes = 0;

	while (data && all.left) {
		struct bytes attributes =
			take_bytes(&all, header->selector_size - sizeof(struct section));
		AUTO_FREE char *ids = NULL;
		struct section section;

		take_into(&all, &section, sizeof(section));
		id_bytes += min_u64(section.size, MAX_SECTION_SIZE);
		if (all.overrun || id_bytes > MAX_IDS * sizeof(u64))
			return perf_damaged(reader, "its list of events makes no sense");
		ids = read_section(reader, section);
		if (!ids ||
		    perf_add_selector(reader, attributes, (struct bytes){ ids, section.size }))
			return -1;
	}
	return data ? 0 : -1;
}

static int read_features(struct perf_reader *reader, const struct file_header *header)
{
	struct section entry = { header->data.offset + header->data.size, sizeof(entry) };

	for (u32 feature = 0; feature < 64 * ARRAY_SIZE(header->features); feature++) {
		AUTO_FREE struct section *section = NULL;
		AUTO_FREE char *data = NULL;

		if (!(header->features[feature / 64] >> feature % 64 & 1))
			continue;
		if (perf_feature_is_wanted(feature)) {
			section = (struct section *)read_section(reader, entry);
			data = section ? read_section(reader, *section) : NULL;
			if (!data || perf_read_feature(reader, feature,
						       (struct bytes){ data, section->size }))
				return -1;
		}
		entry.offset += sizeof(entry);
	}
	return 0;
}

int perf_read_header(struct perf_reader *reader, u64 *size)
{
	const struct input *input = reader->input;
	struct file_header header;
	u64 header_size;

	*size = NEVER;
	if (input->magic[0] != 'P')
		return fail("%s is from a big-endian machine, whose files cannot be read here",
			    input->name);
	if (fread(&header_size, sizeof(header_size), 1, input->file) != 1)
		return perf_damaged(reader, "it is cut short in its header");
	if (header_size == PIPE_HEADER_SIZE)
		return 0;
	if (!input->seekable)
		return fail("%s is a perf.data that can only be read as a file: name it after -i, "
			    "or record with \"perf sched record -o -\"",
			    input->name);
	if (header_size < PIPE_HEADER_SIZE + sizeof(header) ||
	    fread(&header, sizeof(header), 1, input->file) != 1)
		return perf_damaged(reader, "it is cut short in its header");
	if (!header.data.size)
		return fail("%s is unfinished, as perf is still running or was killed: "
			    "end perf with Ctrl-C",
			    input->name);
	if (read_selectors(reader, &header) || read_features(reader, &header) ||
	    perf_settle(reader))
		return -1;
	*size = header.data.size;
	if (*size == NEVER || fseeko(input->file, header.data.offset, SEEK_SET))
		return perf_damaged(reader, "its events lie outside it");
	return 0;
}
