// SPDX-License-Identifier: BSD-2-Clause
/* Cuts a perf.data into records, be it plain, compressed or in the form for pipes. */
#include <zstd.h>

#include "events/perf/reader.h"

#define WINDOW_SIZE (256 * 1024)
/* Scheduler events shrink by a factor of 20 or so. This one would be a trap. */
#define MAX_EXPANSION 1000

/* The records that perf itself adds. */
enum {
	RECORD_SELECTOR = 64,
	RECORD_TRACING_DATA = 66,
	RECORD_BUILD_ID = 67,
	RECORD_END_OF_ROUND = 68,
	RECORD_ID_INDEX = 69,
	RECORD_AUXTRACE = 71,
	RECORD_THREAD_MAP = 73,
	RECORD_CPU_MAP = 74,
	RECORD_FEATURE = 80,
	RECORD_COMPRESSED = 81,
	RECORD_COMPRESSED_PADDED = 83,
};

/* Holds the bytes from @start to @end. */
struct window {
	size_t start, end;
	char data[WINDOW_SIZE];
};

struct records {
	struct perf_reader reader;
	u64 unread; /* of the file's records; NEVER in the form for pipes */
	struct window file;
	struct window
		inflated; /* a record may begin in one compressed record and end in the next */
	ZSTD_DStream *zstd;
	u64 compressed_bytes, inflated_bytes;
};

static int take_record(struct records *records, struct perf_event_header header, const char *start);

static void compact(struct window *window)
{
	memmove(window->data, window->data + window->start, window->end - window->start);
	window->end -= window->start;
	window->start = 0;
}

/* The size that the window must hold for its first record to be whole. */
INLINE size_t peek(const struct window *window, struct perf_event_header *header)
{
	if (window->end - window->start < sizeof(*header))
		return sizeof(*header);
	memcpy(header, window->data + window->start, sizeof(*header));
	return max_u64(header->size, sizeof(*header));
}

/* Takes the whole records, and sets *@missing to the bytes that the next one lacks. */
static int take_window(struct records *records, struct window *window, size_t *missing)
{
	struct perf_event_header header = { 0 };
	size_t size;

	while ((size = peek(window, &header)) <= window->end - window->start) {
		const char *start = window->data + window->start;

		if (rarely(header.size != size ||
			   (window == &records->inflated && header.type >= RECORD_SELECTOR &&
			    header.type != RECORD_END_OF_ROUND)))
			return perf_damaged(&records->reader, "a record makes no sense");
		window->start += size;
		if (usually(header.type == PERF_RECORD_SAMPLE && records->reader.settled)
			    ? perf_take_sample(&records->reader, start + sizeof(header),
					       size - sizeof(header))
			    : take_record(records, header, start))
			return -1;
	}
	*missing = size - (window->end - window->start);
	compact(window);
	return 0;
}

static int inflate_record(struct records *records, struct bytes body)
{
	struct window *window = &records->inflated;
	ZSTD_inBuffer in = { body.at, body.left };
	ZSTD_outBuffer out;
	size_t missing;

	records->zstd = records->zstd ?: ZSTD_createDStream();
	if (!records->zstd)
		out_of_memory();
	records->compressed_bytes += body.left;
	do {
		out = (ZSTD_outBuffer){ window->data, WINDOW_SIZE, window->end };
		if (body.overrun || ZSTD_isError(ZSTD_decompressStream(records->zstd, &out, &in)))
			return perf_damaged(&records->reader, "its compressed data is corrupt");
		records->inflated_bytes += out.pos - window->end;
		if (records->inflated_bytes >
		    WINDOW_SIZE + MAX_EXPANSION * records->compressed_bytes)
			return perf_damaged(&records->reader, "it expands beyond all reason");
		window->end = out.pos;
		if (take_window(records, window, &missing))
			return -1;
	} while (in.pos < in.size || out.pos == out.size);
	return 0;
}

/* Reads the @size bytes that follow a record and are not counted in it. @to may be NULL. */
static int read_appendix(struct records *records, char *to, u64 size)
{
	struct window *window = &records->file;

	for (size_t part; size; size -= part) {
		if (window->start == window->end) {
			window->start = 0;
			window->end = fread(window->data, 1,
					    min_u64(min_u64(size, WINDOW_SIZE), records->unread),
					    records->reader.input->file);
			records->unread -= records->unread == NEVER ? 0 : window->end;
		}
		part = min_u64(size, window->end - window->start);
		if (!part)
			return perf_damaged(&records->reader, "it is cut short");
		if (to)
			to = mempcpy(to, window->data + window->start, part);
		window->start += part;
	}
	return 0;
}

static int take_tracing_data(struct records *records, u32 size)
{
	AUTO_FREE char *data = NULL;

	if (size > MAX_SECTION_SIZE)
		return perf_damaged(&records->reader, "a section is impossibly large");
	data = xcalloc(size + 1, 1);
	if (read_appendix(records, data, size))
		return -1;
	return perf_read_feature(&records->reader, FEATURE_TRACING_DATA,
				 (struct bytes){ data, size });
}

/* The tasks of perf's -p or -t, or its command. The whole machine is a task of -1. */
static int read_thread_map(struct perf_reader *reader, struct bytes body)
{
	for (u64 count = take_u64(&body); count && body.left; count--) {
		s32 tid = take_u64(&body);

		take(&body, COMM_LEN);
		if (tid > 0 && !reader->begun && perf_add_target(reader, tid))
			return -1;
	}
	return 0;
}

static u16 take_u16(struct bytes *from)
{
	const u8 *at = (const u8 *)take(from, sizeof(u16));

	return at ? at[0] | at[1] << 8 : 0;
}

/* The CPUs of perf's -C, which are those that its tracepoints were opened on. */
static void read_id_index(struct perf_reader *reader, struct bytes body)
{
	for (u64 count = take_u64(&body); count && body.left; count--) {
		const struct selector *selector = perf_find_selector(reader, take_u64(&body));
		u64 cpu;

		take_u64(&body); /* its buffer */
		cpu = take_u64(&body);
		take_u64(&body); /* its task */
		if (selector && selector->tracepoint && cpu < MAX_CPUS) {
			cpu_set_add(&reader->cpus, cpu);
			reader->has_id_index = true;
		}
	}
}

/* The same from an older perf. In newer ones, this has all CPUs, for the sake of the side-band. */
static void read_cpu_map(struct perf_reader *reader, struct bytes body)
{
	enum {
		LIST,
		MASK,
		RANGE
	} form = take_u16(&body);
	u32 count = take_u16(&body);
	struct cpu_set *cpus = &reader->cpus;

	if (form == LIST) {
		for (u32 i = 0; i < count; i++)
			cpu_set_add(cpus, take_u16(&body) % MAX_CPUS);
	} else if (form == RANGE) {
		for (u32 cpu = take_u16(&body), last = take_u16(&body); cpu <= last; cpu++)
			cpu_set_add(cpus, cpu % MAX_CPUS);
	} else if (form == MASK) {
		u32 word_size = take_u16(&body);

		take(&body, word_size == sizeof(u64) ? sizeof(u32) : 0);
		memcpy(cpus->words, body.at,
		       min_u64(min_u64(count * word_size, body.left), sizeof(cpus->words)));
	}
}

static int take_perf_record(struct records *records, struct perf_event_header header,
			    struct bytes body)
{
	struct perf_reader *reader = &records->reader;
	struct bytes part = body;
	u64 number;

	switch (header.type) {
	case RECORD_SELECTOR:
		take_u32(&part); /* the type comes before the size */
		part = take_bytes(&body, take_u32(&part));
		return perf_add_selector(reader, part, body);
	case RECORD_TRACING_DATA:
		return take_tracing_data(records, take_u32(&body));
	case RECORD_BUILD_ID:
		return perf_read_build_id(reader, header.misc, body);
	case RECORD_END_OF_ROUND:
		return order_end_round(reader->order);
	case RECORD_AUXTRACE:
		return read_appendix(records, NULL, take_u64(&body));
	case RECORD_THREAD_MAP:
		return read_thread_map(reader, body);
	case RECORD_ID_INDEX:
		read_id_index(reader, body);
		return 0;
	case RECORD_CPU_MAP:
		if (!reader->has_id_index)
			read_cpu_map(reader, body);
		return 0;
	case RECORD_FEATURE:
		number = take_u64(&body);
		return perf_read_feature(reader, number, body);
	case RECORD_COMPRESSED:
		return inflate_record(records, body);
	case RECORD_COMPRESSED_PADDED:
		return inflate_record(records, take_bytes(&body, take_u64(&body)));
	default:
		return 0;
	}
}

static __attribute__((noinline)) int take_record(struct records *records,
						 struct perf_event_header header, const char *start)
{
	struct bytes body = { start + sizeof(header), header.size - sizeof(header) };
	struct perf_reader *reader = &records->reader;

	if (rarely(header.type >= RECORD_SELECTOR))
		return take_perf_record(records, header, body);
	if (rarely(!reader->settled) && perf_settle(reader))
		return -1;
	if (header.type == PERF_RECORD_SAMPLE)
		return perf_take_sample(reader, body.at, body.left);
	if (header.type == PERF_RECORD_LOST_SAMPLES)
		reader->nr_lost_samples += min_u64(take_u64(&body), UINT32_MAX);
	return perf_take_side_band(reader, header, (struct bytes){ start, header.size });
}

static int read_records(struct records *records)
{
	const struct input *input = records->reader.input;
	struct window *window = &records->file;
	size_t missing = sizeof(struct perf_event_header), size;

	do {
		/* From a pipe, to ask for more would hold back what has come. */
		size = min_u64(input->seekable ? WINDOW_SIZE - window->end : missing,
			       records->unread);
		size = fread_unlocked(window->data + window->end, 1, size, input->file);
		records->unread -= records->unread == NEVER ? 0 : size;
		window->end += size;
		if (take_window(records, window, &missing))
			return -1;
	} while (size);
	if (ferror(input->file))
		return fail("cannot read %s: %m", input->name);
	if (records->unread != NEVER && (records->unread || window->end))
		return perf_damaged(&records->reader, "its last record is cut short");
	return 0;
}

static void note_limits(struct perf_reader *reader)
{
	struct stream *stream = reader->stream;

	if (stream->info.recorded_cpus) {
		stream_each_task(stream, perf_check_not_taken, reader);
		report_note(
			stream->run->report,
			"perf recorded only some CPUs. While one is busy, a task that another took "
			"from it can seem to wait.");
	}
	if (!stream->info.partial)
		return;
	report_note(stream->run->report,
		    "perf followed single tasks, and saw %s only if one of them caused it%s.",
		    reader->has_switch_ins ? "a wakeup" : "a wakeup or a switch-in",
		    reader->has_switch_ins ? "" : "; --switch-events records all switch-ins");
	/* A task that seems to be waiting may be running. */
	stream->state->epoch += !reader->has_switch_ins;
}

static int finish(struct records *records)
{
	struct perf_reader *reader = &records->reader;
	struct raw_event loss = { .kind = EVENT_LOST };

	if ((!reader->settled && perf_settle(reader)) || order_finish(reader->order))
		return -1;
	if (!reader->begun)
		return fail("%s has no scheduler event: record for longer", reader->input->name);
	if (records->file.end || records->inflated.end)
		say("%s is cut short: it was read up to its last whole record",
		    reader->input->name);
	note_limits(reader);
	if (reader->nr_lost_samples <= reader->nr_lost)
		return 0;
	/* The kernel marks a loss with the next event that fits, and there was none. */
	loss.time_ns = reader->stream->now_ns;
	loss.value = min_u64(reader->nr_lost_samples - reader->nr_lost, UINT32_MAX);
	return stream_feed(reader->stream, &loss);
}

int perf_data_read(struct stream *stream, struct input *input)
{
	AUTO_FREE struct records *records = xcalloc(1, sizeof(*records));
	struct perf_reader *reader = &records->reader;
	bool failed;

	stream->info.foreign = true;
	reader->stream = stream;
	reader->input = input;
	reader->order = order_new(input->name, ORDER_MEMORY, perf_deliver, reader);
	reader->chains = chains_new(reader);
	failed = perf_read_header(reader, &records->unread) || read_records(records) ||
		 finish(records);
	stream->info.recorded_cpus = NULL;
	ZSTD_freeDStream(records->zstd);
	chains_free(reader->chains);
	order_free(reader->order);
	perf_free_threads(reader);
	perf_free_selectors(reader);
	return failed ? -1 : 0;
}
