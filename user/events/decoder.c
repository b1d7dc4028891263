// SPDX-License-Identifier: BSD-2-Clause
/* Turns a block of a recording back into events: encoder.c, step for step. */
#include "events/decoder.h"

#include <zstd.h>

#define MALFORMED 1
#define MAX_CGROUP_BYTES (64 << 20)

struct decoder {
	struct cursor columns[NR_COLUMNS];
	struct prediction expect;
	struct stream *stream;
	u8 *buffers[NR_COLUMNS];
	ZSTD_DCtx *zstd;
	size_t cgroup_bytes;
};

struct decoder *decoder_new(struct stream *stream)
{
	struct decoder *decoder = xcalloc(1, sizeof(*decoder));

	decoder->stream = stream;
	decoder->zstd = ZSTD_createDCtx();
	if (!decoder->zstd)
		out_of_memory();
	return decoder;
}

void decoder_free(struct decoder *decoder)
{
	for (int i = 0; i < NR_COLUMNS; i++)
		free(decoder->buffers[i]);
	ZSTD_freeDCtx(decoder->zstd);
	free(decoder);
}

const char *get_string(struct cursor *cursor, size_t limit)
{
	const u8 *start = cursor->at;
	const u8 *nul = memchr(start, 0, min_u64(cursor->end - start, limit));

	cursor->overrun |= !nul;
	cursor->at = nul ? nul + 1 : cursor->end;
	return nul ? (const char *)start : "";
}

static bool unpack_columns(struct decoder *decoder, struct cursor *payload)
{
	u64 nr_records = 0;

	for (int i = 0; i < NR_COLUMNS; i++) {
		u64 size = get_varint(payload), stored = get_varint(payload);
		const u8 *data = payload->at;

		if (i == COLUMN_TIME_LOW)
			nr_records = size;
		if (stored > (u64)(payload->end - data) || nr_records > MAX_BLOCK_RECORDS ||
		    size > column_limit(nr_records, stored) ||
		    (i == COLUMN_TIME_LOW && stored != size))
			return false;
		payload->at += stored;
		if (stored != size) {
			decoder->buffers[i] = xreallocarray(decoder->buffers[i], size + 1, 1);
			if (ZSTD_decompressDCtx(decoder->zstd, decoder->buffers[i], size, data,
						stored) != size)
				return false;
			data = decoder->buffers[i];
		}
		decoder->columns[i] = (struct cursor){ data, data + size };
	}
	return !payload->overrun;
}

static bool has_overrun(const struct decoder *decoder)
{
	bool overrun = false;

	for (int i = 0; i < NR_COLUMNS; i++)
		overrun |= decoder->columns[i].overrun;
	return overrun;
}

static int get_cgroup(struct decoder *decoder)
{
	struct machine *machine = &decoder->stream->run->machine;
	struct cursor *text = &decoder->columns[COLUMN_TEXT];
	u64 id = get_varint(&decoder->columns[COLUMN_NUMBERS]);
	const char *path = get_string(text, MAX_STRING);
	const char *container = get_string(text, MAX_STRING);
	const char *container_id = get_string(text, MAX_STRING);
	u32 known = HASH_COUNT(machine->cgroups);
	struct cgroup *cgroup;

	if (has_overrun(decoder))
		return MALFORMED;
	cgroup = machine_learn_cgroup(machine, id, path);
	if (HASH_COUNT(machine->cgroups) != known)
		decoder->cgroup_bytes += sizeof(*cgroup) + strlen(path);
	if (*container && !cgroup->container) {
		cgroup_set_container(cgroup, container, container_id);
		decoder->cgroup_bytes += strlen(container) + strlen(container_id);
	}
	if (decoder->cgroup_bytes > MAX_CGROUP_BYTES)
		return fail("%s has more than %d MB of cgroups, which is more than can be held",
			    decoder->stream->info.path, MAX_CGROUP_BYTES >> 20);
	return 0;
}

static const char *get_optional(struct cursor *text)
{
	const char *string = get_string(text, MAX_STRING);

	return *string ? string : NULL;
}

static int get_stack(struct decoder *decoder)
{
	struct cursor *text = &decoder->columns[COLUMN_TEXT];
	u32 id = get_varint(&decoder->columns[COLUMN_NUMBERS]);
	u64 count = get_varint(&decoder->columns[COLUMN_NUMBERS]);
	struct stream_frame frames[MAX_FRAMES];

	if (count > MAX_FRAMES)
		return MALFORMED;
	for (struct stream_frame *frame = frames; frame < frames + count; frame++) {
		bool in_kernel;

		frame->address = get_varint(text);
		frame->symbol_offset = get_varint(text);
		in_kernel = frame->symbol_offset & 1;
		frame->symbol_offset >>= 1;
		frame->symbol = get_optional(text);
		frame->path = get_string(text, MAX_STRING);
		frame->build_id = get_optional(text);
		if (in_kernel)
			frame->path = NULL;
	}
	return has_overrun(decoder) ? MALFORMED
				    : stream_define_stack(decoder->stream, id, frames, count);
}

static void get_description(struct decoder *decoder, struct described *described)
{
	struct cursor *text = &decoder->columns[COLUMN_TEXT];
	struct cursor *numbers = &decoder->columns[COLUMN_NUMBERS];
	u32 key = described->head.task, slot = key % NR_PREDICTED_TASKS;
	struct prediction *expect = &decoder->expect;
	struct task_note *note = &described->note;
	struct identity *who = &note->who;

	note->flags = get_varint(text);
	described->head.state = get_varint(text);
	described->head.prio = unzigzag(get_varint(text)) + USUAL_PRIO;
	note->cpu = get_varint(text);
	who->tid = key + unzigzag(get_varint(text));
	who->pid = who->tid + unzigzag(get_varint(text));
	who->cgroup = get_varint(text);
	strncpy(who->comm, get_string(text, COMM_LEN), COMM_LEN - 1);
	note->switches = get_varint(numbers);
	who->born_ns =
		expect->births[slot].key == key ? expect->births[slot].born_ns : expect->time_ns;
	who->born_ns -= unzigzag(get_varint(numbers));
	who->process_born_ns = who->born_ns - unzigzag(get_varint(numbers));
	expect->births[slot].key = key;
	expect->births[slot].born_ns = who->born_ns;
}

static __attribute__((noinline)) int get_rarer(struct decoder *decoder, u8 code,
					       const struct raw_event *head)
{
	struct cursor *events = &decoder->columns[COLUMN_EVENTS];
	struct described whole = { *head };
	struct raw_event *event = &whole.head;

	if (code == CODE_CGROUP)
		return get_cgroup(decoder);
	if (code == CODE_STACK)
		return get_stack(decoder);
	if (event->kind >= NOTE_SLOW)
		return MALFORMED;
	event->other = event->task = key_of_code(
		get_varint(events), decoder->expect.anchor[event->cpu % NR_PREDICTED_CPUS]);
	if (event->kind == EVENT_EXEC)
		event->other = key_of_code(get_varint(events), event->task);
	if (event->kind == NOTE_TASK)
		get_description(decoder, &whole);
	else if (event->kind >= EVENT_LOST)
		event->value = get_varint(&decoder->columns[COLUMN_NUMBERS]);
	return has_overrun(decoder) ? MALFORMED : stream_take(decoder->stream, event);
}

INLINE __s16 get_prio(struct decoder *decoder, u8 head, u32 key)
{
	__s16 *niceness = &decoder->expect.niceness[key % NR_PREDICTED_TASKS];

	if (rarely(head & HAS_EXTRAS))
		*niceness = unzigzag(get_varint(&decoder->columns[COLUMN_EVENTS]));
	return *niceness + USUAL_PRIO;
}

INLINE void get_switch(struct decoder *decoder, u8 head, struct raw_event *event, u32 slot)
{
	struct cursor *events = &decoder->columns[COLUMN_EVENTS];
	struct prediction *expect = &decoder->expect;

	event->state = head & CODE_MASK;
	event->task = expect->running[slot];
	event->other = key_of_code(get_varint(events), expect->anchor[slot]);
	expect->running[slot] = event->other;
	if (event->other)
		expect->anchor[slot] = event->other;
	event->prio = get_prio(decoder, head, event->task);
	event->other_prio = get_prio(decoder, head, event->other);
	if (rarely(head & HAS_EXTRAS))
		event->value = get_varint(events);
}

INLINE void get_deed(struct decoder *decoder, u8 head, struct raw_event *event, u32 slot)
{
	struct cursor *events = &decoder->columns[COLUMN_EVENTS];

	event->other = decoder->expect.running[slot];
	event->task = key_of_code(get_varint(events), decoder->expect.anchor[slot]);
	if (rarely(event->kind == EVENT_MIGRATE))
		event->value = get_varint(events) << 16;
	event->value |= (u16)(get_varint(events) ^ event->cpu);
	event->prio = get_prio(decoder, head, event->task);
	if (rarely(head & HAS_EXTRAS))
		event->state = get_byte(events);
}

INLINE int get_record(struct decoder *decoder, u8 time_low)
{
	struct cursor *events = &decoder->columns[COLUMN_EVENTS], *times;
	struct prediction *expect = &decoder->expect;
	u8 head = get_byte(events), code = head & CODE_MASK;
	struct raw_event event = { .kind = code < CODE_KINDS ? EVENT_SWITCH : code - CODE_KINDS };
	u32 slot;

	times = &decoder->columns[time_column(event.kind)];
	event.time_ns = expect->time_ns += get_varint(times) << 8 | time_low;
	if (head & HAS_CPU)
		expect->cpu = min_u64(get_varint(events), MAX_CPUS);
	event.cpu = expect->cpu;
	slot = event.cpu % NR_PREDICTED_CPUS;
	if (rarely(head & HAS_CURRENT)) {
		expect->running[slot] = key_of_code(get_varint(events), expect->anchor[slot]);
		expect->anchor[slot] = expect->running[slot] ?: expect->anchor[slot];
	}
	if (event.kind == EVENT_SWITCH)
		get_switch(decoder, head, &event, slot);
	else if (usually(event.kind <= EVENT_FORK))
		get_deed(decoder, head, &event, slot);
	else
		return get_rarer(decoder, code, &event);
	if (rarely(events->overrun || times->overrun))
		return MALFORMED;
	return stream_feed(decoder->stream, &event);
}

int decode_events(struct decoder *decoder, struct cursor payload)
{
	u64 first_ns = get_varint(&payload);
	struct cursor low;

	if (!unpack_columns(decoder, &payload))
		return MALFORMED;
	decoder->expect = (struct prediction){ first_ns };
	for (low = decoder->columns[COLUMN_TIME_LOW]; low.at < low.end; low.at++) {
		int result = get_record(decoder, *low.at);

		if (rarely(result))
			return result;
	}
	return 0;
}
