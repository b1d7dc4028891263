// SPDX-License-Identifier: BSD-2-Clause
/* What a perf.data says of its machine: names, topology, clock and build-ids. */
#include "events/live.h"
#include "events/perf/reader.h"

#define MISC_BUILD_ID_SIZE (1 << 15)
#define BUILD_ID_ROOM 24

/* A length, then that many bytes, padded with zeroes. */
static const char *take_padded(struct bytes *from)
{
	struct bytes text = take_bytes(from, take_u32(from));

	return take_string(&text);
}

static void skip_strings(struct bytes *from)
{
	for (u32 count = take_u32(from); count && from->left; count--)
		take_padded(from);
}

static struct topology *topology_of(struct perf_reader *reader)
{
	return &reader->stream->run->machine.topology;
}

static void set_text(char **text, const char *value)
{
	free(*text);
	*text = value ? xstrdup(value) : NULL;
}

static int read_hostname(struct perf_reader *reader, struct bytes *data)
{
	set_text(&reader->stream->info.hostname, take_padded(data));
	return 0;
}

static int read_release(struct perf_reader *reader, struct bytes *data)
{
	set_text(&reader->stream->info.kernel_release, take_padded(data));
	return 0;
}

static int read_nr_cpus(struct perf_reader *reader, struct bytes *data)
{
	u32 count = take_u32(data);

	if (count > MAX_CPUS)
		return perf_damaged(reader, "it claims too many CPUs");
	reader->stream->info.nr_cpus = count;
	reader->nr_online = take_u32(data);
	for (u32 cpu = 0; cpu < count; cpu++)
		topology_place(topology_of(reader), cpu)->present = true;
	return 0;
}

/* An offline CPU has -1. */
static int take_id(struct bytes *data)
{
	int id = take_u32(data);

	return id < 0 ? 0 : id;
}

/* perf has added to this section over the years, so it may end after any part. */
static int read_topology(struct perf_reader *reader, struct bytes *data)
{
	struct topology *topology = topology_of(reader);

	skip_strings(data);
	skip_strings(data);
	for (u32 cpu = 0; cpu < topology->nr_cpus; cpu++) {
		topology->cpus[cpu].core = take_id(data);
		topology->cpus[cpu].socket = take_id(data);
	}
	skip_strings(data);
	for (u32 cpu = 0; cpu < topology->nr_cpus; cpu++)
		topology->cpus[cpu].die = take_id(data);
	data->overrun = false;
	return 0;
}

static struct cpu_set take_cpus(struct bytes *data)
{
	struct cpu_set set = { 0 };

	/* A node with only memory has an empty list. */
	parse_cpu_list(take_padded(data), &set);
	return set;
}

static int read_nodes(struct perf_reader *reader, struct bytes *data)
{
	struct topology *topology = topology_of(reader);

	for (u32 count = min_u64(take_u32(data), MAX_CPUS); count && data->left; count--) {
		int node = take_id(data);
		struct cpu_set set;

		take(data, 2 * sizeof(u64)); /* its memory */
		set = take_cpus(data);
		for (u32 cpu = 0; cpu < topology->nr_cpus; cpu++) {
			if (cpu_set_has(&set, cpu))
				topology->cpus[cpu].node = node;
		}
	}
	return 0;
}

/* The file has no ids for caches, so each goes by the first CPU that shares it. */
static int read_caches(struct perf_reader *reader, struct bytes *data)
{
	struct topology *topology = topology_of(reader);

	if (take_u32(data) != 1)
		return 0;
	for (u32 count = min_u64(take_u32(data), 4 * MAX_CPUS); count && data->left; count--) {
		int level = take_id(data), first = -1;
		struct cpu_set set;

		take(data, 3 * sizeof(u32)); /* its geometry, type and size */
		take_padded(data);
		take_padded(data);
		set = take_cpus(data);
		for (u32 cpu = 0; cpu < topology->nr_cpus; cpu++) {
			if (!cpu_set_has(&set, cpu) || level < topology->cpus[cpu].cache_level)
				continue;
			first = first < 0 ? (int)cpu : first;
			topology->cpus[cpu].cache_level = level;
			topology->cpus[cpu].cache = first;
		}
	}
	return 0;
}

/* There only if perf was given a clock with -k. */
static int read_clock(struct perf_reader *reader, struct bytes *data)
{
	u64 date_ns;

	take(data, 2 * sizeof(u32)); /* a version, and the clock */
	date_ns = take_u64(data);
	reader->stream->run->machine.realtime_offset_ns = date_ns - take_u64(data);
	return 0;
}

int perf_read_build_id(struct perf_reader *reader, u16 misc, struct bytes body)
{
	struct build_id id = { MAX_BUILD_ID };
	char text[BUILD_ID_TEXT_SIZE];
	u8 room[BUILD_ID_ROOM];
	struct binary *binary;
	const char *path;

	take_u32(&body); /* the virtual machine */
	take_into(&body, room, sizeof(room));
	path = take_string(&body);
	if (body.overrun)
		return perf_damaged(reader, "a build-id is cut short");
	memcpy(id.bytes, room, MAX_BUILD_ID);
	if (misc & MISC_BUILD_ID_SIZE)
		id.size = min_u64(room[MAX_BUILD_ID], MAX_BUILD_ID);
	if (!strcmp(path, "[kernel.kallsyms]"))
		set_text(&reader->stream->info.kernel_build_id, build_id_text(&id, text));
	binary = chains_binary(reader->chains, path);
	if (binary)
		binary->build_id = id;
	return binary ? 0 : -1;
}

static int read_build_ids(struct perf_reader *reader, struct bytes *data)
{
	while (data->left) {
		struct perf_event_header header;

		take_into(data, &header, sizeof(header));
		if (perf_read_build_id(reader, header.misc,
				       take_bytes(data, header.size - sizeof(header))))
			return -1;
	}
	return 0;
}

static int read_formats(struct perf_reader *reader, struct bytes *data)
{
	return perf_read_formats(reader, *data);
}

static int refuse_directory(struct perf_reader *reader, struct bytes *data)
{
	return fail("%s is only the head of a directory that perf wrote: record without --threads",
		    reader->input->name);
}

/* By perf's HEADER_* numbers. */
static int (*const readers[])(struct perf_reader *reader, struct bytes *data) = {
	[1] = read_formats,	 [2] = read_build_ids, [3] = read_hostname, [4] = read_release,
	[7] = read_nr_cpus,	 [13] = read_topology, [14] = read_nodes,   [20] = read_caches,
	[24] = refuse_directory, [29] = read_clock,
};

bool perf_feature_is_wanted(u64 feature)
{
	return feature < ARRAY_SIZE(readers) && readers[feature];
}

int perf_read_feature(struct perf_reader *reader, u64 feature, struct bytes data)
{
	if (!perf_feature_is_wanted(feature) || reader->settled ||
	    (reader->features_seen >> feature & 1))
		return 0;
	reader->features_seen |= 1ULL << feature;
	if (readers[feature](reader, &data))
		return -1;
	return data.overrun ? perf_damaged(reader, "its description of the machine is cut short")
			    : 0;
}
