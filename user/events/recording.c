// SPDX-License-Identifier: BSD-2-Clause
/* Reads a recording block by block, and checks each before anything in it is used. */
#include <json-c/json.h>
#include <zlib.h>

#include "events/decoder.h"

struct reader {
	struct stream *stream;
	struct input *input;
	u64 offset; /* of the block */
	struct block_header header;
	u8 *payload;
	u64 nr_event_blocks;
	u32 sequence; /* of the last of those */
	struct cpu_set cpus;
};

static int damaged(const struct reader *reader, const char *how)
{
	if (!reader->nr_event_blocks)
		return fail("%s is damaged at byte %llu: %s", reader->input->name, reader->offset,
			    how);
	return fail("%s is damaged at byte %llu: %s; -f uses the part before that",
		    reader->input->name, reader->offset, how);
}

/* Returns 1 if the input ends first. */
static int get(const struct reader *reader, void *into, size_t size)
{
	if (fread(into, 1, size, reader->input->file) == size)
		return 0;
	return ferror(reader->input->file) ? fail("cannot read %s: %m", reader->input->name) : 1;
}

static int read_block(struct reader *reader, struct cursor *payload)
{
	struct block_header *header = &reader->header;
	int result;

	if (reader->payload)
		reader->offset += sizeof(*header) + header->size;
	result = get(reader, header, sizeof(*header));
	if (result)
		return result;
	if (header->header_crc != crc32(0, (u8 *)header, offsetof(struct block_header, header_crc)))
		return damaged(reader, "a block's header fails its checksum");
	if (header->size > MAX_BLOCK_SIZE)
		return damaged(reader, "a block is impossibly large");
	reader->payload = xreallocarray(reader->payload, header->size + 1, 1);
	result = get(reader, reader->payload, header->size);
	if (result)
		return result;
	if (header->payload_crc != crc32(0, reader->payload, header->size))
		return damaged(reader, "a block fails its checksum");
	*payload = (struct cursor){ reader->payload, reader->payload + header->size };
	return 0;
}

static char *get_copy(struct cursor *payload)
{
	const char *text = get_string(payload, MAX_STRING);

	return *text ? xstrdup(text) : NULL;
}

static void get_cpu(struct reader *reader, struct cursor *payload, u32 cpu)
{
	struct cpu_place *place = topology_place(&reader->stream->run->machine.topology, cpu);
	int *fields[] = { &place->socket, &place->die,	       &place->cluster, &place->core,
			  &place->cache,  &place->cache_level, &place->node };

	place->present = get_varint(payload);
	if (get_varint(payload))
		reader->stream->info.recorded_cpus = &reader->cpus;
	else
		cpu_set_add(&reader->cpus, cpu);
	for (size_t i = 0; i < ARRAY_SIZE(fields); i++)
		*fields[i] = unzigzag(get_varint(payload));
}

static int read_info(struct reader *reader, struct cursor payload)
{
	struct machine *machine = &reader->stream->run->machine;
	struct stream_info *info = &reader->stream->info;
	u64 flags = get_varint(&payload);
	int result;

	info->has_waking = info->has_wakeup = true;
	info->has_stacks = flags & INFO_STACKS;
	info->partial = flags & INFO_PARTIAL;
	info->start_ns = get_varint(&payload);
	machine->realtime_offset_ns = unzigzag(get_varint(&payload));
	info->kernel_text = get_varint(&payload);
	info->hostname = get_copy(&payload);
	info->kernel_release = get_copy(&payload);
	info->kernel_build_id = get_copy(&payload);
	info->subject = get_copy(&payload);
	machine->cpu_hierarchy.mount = get_copy(&payload);
	info->nr_cpus = min_u64(get_varint(&payload), MAX_CPUS);
	for (u32 cpu = 0; cpu < info->nr_cpus && !payload.overrun; cpu++)
		get_cpu(reader, &payload, cpu);
	if (payload.overrun || reader->header.type != BLOCK_INFO)
		return damaged(reader, "it does not open with a description of the machine");
	result = stream_begin(reader->stream);
	info->recorded_cpus = NULL;
	return result;
}

static int read_events(struct reader *reader, struct decoder *decoder, struct cursor payload)
{
	struct stream *stream = reader->stream;
	int result;

	if (reader->nr_event_blocks && reader->header.sequence != reader->sequence + 1)
		return damaged(reader, "a block is missing or out of place");
	result = decode_events(decoder, payload);
	if (result)
		return result < 0 ? -1 : damaged(reader, "a block is malformed");
	reader->sequence = reader->header.sequence;
	reader->nr_event_blocks++;
	/* A pipe may be a live recorder's. */
	return !reader->input->seekable && stream->ops->flush ? stream->ops->flush(stream) : 0;
}

static int read_end(struct reader *reader, struct cursor payload)
{
	struct stream *stream = reader->stream;
	u64 end_ns = get_varint(&payload);

	if (payload.overrun)
		return damaged(reader, "its last block is malformed");
	if (stream_advance(stream, end_ns))
		return -1;
	if (getc(reader->input->file) != EOF)
		say("%s goes on after the recording's end; the rest was not read",
		    reader->input->name);
	return 0;
}

/* Returns 1 if the file ends early. Blocks of other types are later releases' additions. */
static int read_body(struct reader *reader)
{
	struct decoder *decoder = decoder_new(reader->stream);
	struct cursor payload = { 0 };
	int result;

	while (!(result = read_block(reader, &payload)) && reader->header.type != BLOCK_END) {
		if (reader->header.type == BLOCK_EVENTS &&
		    (result = read_events(reader, decoder, payload)))
			break;
	}
	decoder_free(decoder);
	return result ?: read_end(reader, payload);
}

static int read_all(struct reader *reader)
{
	struct stream *stream = reader->stream;
	const char *name = reader->input->name;
	struct cursor payload = { 0 };
	u32 version;
	int result = get(reader, &version, sizeof(version));

	if (!result && version != RECORDING_VERSION)
		return fail("%s has format %u, and this waitscope reads format %d: use a newer one",
			    name, version, RECORDING_VERSION);
	result = result ?: read_block(reader, &payload);
	if (result)
		return result < 0 ? -1 : fail("%s was cut short before its first event", name);
	result = read_info(reader, payload) ?: read_body(reader);
	if (result <= 0)
		return result;
	if (stream->now_ns == stream->info.start_ns)
		return fail("%s was cut short before its first event", name);
	say("%s was cut short: read its first %s, up to its last whole block", name,
	    duration(stream->now_ns - stream->info.start_ns).text);
	report_add_json(stream->run->report, "cut_short", json_object_new_boolean(true));
	return 0;
}

int recording_read(struct stream *stream, struct input *input)
{
	struct reader reader = { stream, input, MAGIC_SIZE + sizeof(u32) };
	int result = read_all(&reader);

	free(reader.payload);
	return result;
}
