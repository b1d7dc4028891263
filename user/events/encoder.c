// SPDX-License-Identifier: BSD-2-Clause
/* Turns events into the blocks of a recording. decoder.c undoes each step, in the same order. */
#include "events/encoder.h"

#include <zlib.h>
#include <zstd.h>

#include "events/format.h"

/* A column is sent on well before a record could take it past its limit. */
#define COLUMN_FULL (MAX_COLUMN_SIZE / 2)
#define MAX_FRAME_STRING (COLUMN_FULL / MAX_FRAMES / 3)

struct encoder {
	u8 *at[NR_COLUMNS];
	u8 *columns[NR_COLUMNS];
	u64 first_ns;
	u64 nr_switches;
	u32 sequence;
	struct prediction expect;
	ZSTD_CCtx *zstd;
	int (*emit)(void *context, struct bytes block);
	void *context;
};

struct encoder *encoder_new(int (*emit)(void *context, struct bytes block), void *context)
{
	struct encoder *encoder = xcalloc(1, sizeof(*encoder));

	for (int i = 0; i < NR_COLUMNS; i++)
		encoder->at[i] = encoder->columns[i] = xcalloc(1, MAX_COLUMN_SIZE);
	encoder->emit = emit;
	encoder->context = context;
	encoder->zstd = ZSTD_createCCtx();
	if (!encoder->zstd)
		out_of_memory();
	ZSTD_CCtx_setParameter(encoder->zstd, ZSTD_c_compressionLevel, 1);
	return encoder;
}

void encoder_free(struct encoder *encoder)
{
	if (!encoder)
		return;
	for (int i = 0; i < NR_COLUMNS; i++)
		free(encoder->columns[i]);
	ZSTD_freeCCtx(encoder->zstd);
	free(encoder);
}

/* Fills in the header at @start, of the block whose payload follows it up to @end. */
static void seal(u8 *start, const u8 *end, enum block_type type, u32 sequence)
{
	struct block_header header = { type, end - start - sizeof(header), sequence };

	header.payload_crc = crc32(0, start + sizeof(header), header.size);
	header.header_crc = crc32(0, (u8 *)&header, offsetof(struct block_header, header_crc));
	memcpy(start, &header, sizeof(header));
}

static size_t column_size(const struct encoder *encoder, enum column_id column)
{
	return encoder->at[column] - encoder->columns[column];
}

static u8 *put_column(struct encoder *encoder, enum column_id column, u8 *at)
{
	size_t size = column_size(encoder, column), stored = size;
	const u8 *from = encoder->columns[column];
	u8 *packed = at + 2 * MAX_VARINT;

	/* Short repeats in times are chance, and cost more to find and to store than they save. */
	ZSTD_CCtx_setParameter(encoder->zstd, ZSTD_c_minMatch, column < COLUMN_EVENTS ? 7 : 5);
	if (column != COLUMN_TIME_LOW && size)
		stored = ZSTD_compress2(encoder->zstd, packed, size - 1, from, size);
	if (stored == size || ZSTD_isError(stored) ||
	    size > column_limit(column_size(encoder, COLUMN_TIME_LOW), stored))
		stored = size;
	else
		from = packed;
	at = put_varint(put_varint(at, size), stored);
	memmove(at, from, stored);
	return at + stored;
}

int encoder_flush(struct encoder *encoder)
{
	size_t room = sizeof(struct block_header) + MAX_VARINT;
	struct bytes block;
	u8 *at;

	if (!column_size(encoder, COLUMN_TIME_LOW))
		return 0;
	for (int i = 0; i < NR_COLUMNS; i++)
		room += 2UL * MAX_VARINT + column_size(encoder, i);
	block.data = xreallocarray(NULL, room, 1);
	at = put_varint(block.data + sizeof(struct block_header), encoder->first_ns);
	for (int i = 0; i < NR_COLUMNS; i++)
		at = put_column(encoder, i, at);
	seal(block.data, at, BLOCK_EVENTS, encoder->sequence++);
	block.size = at - block.data;
	block.data = xreallocarray(block.data, block.size, 1);

	memcpy(encoder->at, encoder->columns, sizeof(encoder->at));
	encoder->first_ns = encoder->expect.time_ns;
	encoder->expect = (struct prediction){ encoder->first_ns };
	return encoder->emit(encoder->context, block);
}

INLINE void put(struct encoder *encoder, enum column_id column, u64 value)
{
	encoder->at[column] = put_varint(encoder->at[column], value);
}

static u8 *put_string(u8 *at, const char *text, size_t limit)
{
	at = mempcpy(at, text ?: "", strnlen(text ?: "", limit - 1));
	*at = 0;
	return at + 1;
}

static void put_text(struct encoder *encoder, const char *text, size_t limit)
{
	encoder->at[COLUMN_TEXT] = put_string(encoder->at[COLUMN_TEXT], text, limit);
}

INLINE void put_time(struct encoder *encoder, u32 kind, u64 time_ns)
{
	u64 delta = time_ns - min_u64(time_ns, encoder->expect.time_ns);

	encoder->expect.time_ns += delta;
	*encoder->at[COLUMN_TIME_LOW]++ = delta;
	put(encoder, time_column(kind), delta >> 8);
}

INLINE int end_record(struct encoder *encoder)
{
	return usually(column_size(encoder, COLUMN_TIME_LOW) < MAX_BLOCK_RECORDS)
		       ? 0
		       : encoder_flush(encoder);
}

/* For the records that write to the columns whose size the count of records does not bound. */
static int end_long_record(struct encoder *encoder)
{
	if (column_size(encoder, COLUMN_TEXT) >= COLUMN_FULL ||
	    column_size(encoder, COLUMN_NUMBERS) >= COLUMN_FULL)
		return encoder_flush(encoder);
	return end_record(encoder);
}

/* Returns where the flags of the record are. */
INLINE u8 *put_head(struct encoder *encoder, u8 **at, u8 code, u32 cpu, u32 current)
{
	struct prediction *expect = &encoder->expect;
	u32 slot = cpu % NR_PREDICTED_CPUS;
	u8 *head = (*at)++;

	if (cpu != expect->cpu) {
		code |= HAS_CPU;
		*at = put_varint(*at, cpu);
		expect->cpu = cpu;
	}
	if (rarely(current != expect->running[slot])) {
		code |= HAS_CURRENT;
		*at = put_varint(*at, key_code(current, expect->anchor[slot]));
		expect->running[slot] = current;
		expect->anchor[slot] = current ?: expect->anchor[slot];
	}
	*head = code;
	return head;
}

INLINE __s16 *niceness_of(struct encoder *encoder, u32 key)
{
	return &encoder->expect.niceness[key % NR_PREDICTED_TASKS];
}

INLINE u8 *put_prio(struct encoder *encoder, u8 *at, u32 key, int prio)
{
	*niceness_of(encoder, key) = prio - USUAL_PRIO;
	return put_varint(at, zigzag(*niceness_of(encoder, key)));
}

INLINE void put_switch(struct encoder *encoder, const struct raw_event event)
{
	u32 slot = event.cpu % NR_PREDICTED_CPUS;
	u8 *at = encoder->at[COLUMN_EVENTS];
	u8 *head = put_head(encoder, &at, event.state, event.cpu, event.task);

	at = put_varint(at, key_code(event.other, encoder->expect.anchor[slot]));
	encoder->expect.running[slot] = event.other;
	if (event.other)
		encoder->expect.anchor[slot] = event.other;
	if (rarely(event.value || *niceness_of(encoder, event.task) != event.prio - USUAL_PRIO ||
		   *niceness_of(encoder, event.other) != event.other_prio - USUAL_PRIO)) {
		*head |= HAS_EXTRAS;
		at = put_prio(encoder, at, event.task, event.prio);
		at = put_prio(encoder, at, event.other, event.other_prio);
		at = put_varint(at, event.value);
	}
	encoder->at[COLUMN_EVENTS] = at;
	put_time(encoder, EVENT_SWITCH, event.time_ns);
	encoder->nr_switches++;
}

/* The events that the current task, @other, does to @task. */
INLINE void put_deed(struct encoder *encoder, const struct raw_event event)
{
	u8 *at = encoder->at[COLUMN_EVENTS];
	u8 *head = put_head(encoder, &at, CODE_KINDS + event.kind, event.cpu, event.other);

	at = put_varint(
		at, key_code(event.task, encoder->expect.anchor[event.cpu % NR_PREDICTED_CPUS]));
	if (rarely(event.kind == EVENT_MIGRATE))
		at = put_varint(at, event.value >> 16);
	at = put_varint(at, (u16)event.value ^ event.cpu);
	if (rarely(event.state || *niceness_of(encoder, event.task) != event.prio - USUAL_PRIO)) {
		*head |= HAS_EXTRAS;
		at = put_prio(encoder, at, event.task, event.prio);
		*at++ = event.state & WOKEN_BY_INTERRUPT;
	}
	encoder->at[COLUMN_EVENTS] = at;
	put_time(encoder, event.kind, event.time_ns);
}

static void put_description(struct encoder *encoder, const struct described *described)
{
	const struct task_note *note = &described->note;
	const struct identity *who = &note->who;
	u32 key = described->head.task, slot = key % NR_PREDICTED_TASKS;
	struct prediction *expect = &encoder->expect;
	u64 fields[] = {
		note->flags,
		described->head.state,
		zigzag(described->head.prio - USUAL_PRIO),
		note->cpu,
		zigzag((s32)(who->tid - key)),
		zigzag((s32)(who->pid - who->tid)),
		who->cgroup,
	};

	/* These repeat along with the name, so they go beside it. */
	for (size_t i = 0; i < ARRAY_SIZE(fields); i++)
		put(encoder, COLUMN_TEXT, fields[i]);
	put_text(encoder, who->comm, COMM_LEN);
	put(encoder, COLUMN_NUMBERS, note->switches);
	put(encoder, COLUMN_NUMBERS,
	    zigzag((expect->births[slot].key == key ? expect->births[slot].born_ns
						    : expect->time_ns) -
		   who->born_ns));
	put(encoder, COLUMN_NUMBERS, zigzag(who->born_ns - who->process_born_ns));
	expect->births[slot].key = key;
	expect->births[slot].born_ns = who->born_ns;
}

static __attribute__((noinline)) int put_rarer(struct encoder *encoder,
					       const struct raw_event *event)
{
	u32 slot = event->cpu % NR_PREDICTED_CPUS;
	u8 *at = encoder->at[COLUMN_EVENTS];

	put_head(encoder, &at, CODE_KINDS + event->kind, event->cpu, encoder->expect.running[slot]);
	at = put_varint(at, key_code(event->task, encoder->expect.anchor[slot]));
	if (event->kind == EVENT_EXEC)
		at = put_varint(at, key_code(event->other, event->task));
	encoder->at[COLUMN_EVENTS] = at;
	put_time(encoder, event->kind, event->time_ns);
	if (event->kind == NOTE_TASK)
		put_description(encoder, (const struct described *)event);
	else if (event->kind >= EVENT_LOST)
		put(encoder, COLUMN_NUMBERS, event->value);
	return end_long_record(encoder);
}

int encode_event(struct encoder *encoder, const struct raw_event *event)
{
	if (event->kind == EVENT_SWITCH)
		put_switch(encoder, *event);
	else if (event->kind <= EVENT_FORK)
		put_deed(encoder, *event);
	else
		return put_rarer(encoder, event);
	return end_record(encoder);
}

/* With restrict, and no call in the loop, the encoder's hot fields stay in registers. */
static __attribute__((noinline)) size_t
put_plain(struct encoder *restrict encoder, const struct raw_event *restrict events, size_t count)
{
	const struct raw_event *event = events;

	for (; event < events + count; event++) {
		if (event->kind == EVENT_SWITCH && usually(!event->value))
			put_switch(encoder, *event);
		else if (usually(event->kind != EVENT_SWITCH && event->kind <= EVENT_FORK))
			put_deed(encoder, *event);
		else
			break;
	}
	return event - events;
}

ssize_t encode_plain_events(struct encoder *encoder, const struct raw_event *events, size_t count)
{
	size_t room = MAX_BLOCK_RECORDS - column_size(encoder, COLUMN_TIME_LOW);
	ssize_t taken = put_plain(encoder, events, min_u64(count, room));

	return end_record(encoder) ?: taken;
}

u64 encoder_nr_switches(const struct encoder *encoder)
{
	return encoder->nr_switches;
}

static void put_definition(struct encoder *encoder, enum code code, u64 id)
{
	*encoder->at[COLUMN_EVENTS]++ = code;
	put_time(encoder, NOTE_TASK, 0);
	put(encoder, COLUMN_NUMBERS, id);
}

int encode_cgroup(struct encoder *encoder, const struct cgroup *cgroup)
{
	put_definition(encoder, CODE_CGROUP, cgroup->id);
	put_text(encoder, cgroup->path, MAX_STRING);
	put_text(encoder, cgroup->container, MAX_STRING);
	put_text(encoder, cgroup->container_id, MAX_STRING);
	return end_long_record(encoder);
}

int encode_stack(struct encoder *encoder, u32 id, const struct stream_stack *stack)
{
	size_t count = min_u64(stack->nr_frames, MAX_FRAMES);

	put_definition(encoder, CODE_STACK, id);
	put(encoder, COLUMN_NUMBERS, count);
	for (const struct stream_frame *frame = stack->frames; count--; frame++) {
		put(encoder, COLUMN_TEXT, frame->address);
		put(encoder, COLUMN_TEXT, frame->symbol_offset << 1 | !frame->path);
		put_text(encoder, frame->symbol, MAX_FRAME_STRING);
		put_text(encoder, frame->path, MAX_FRAME_STRING);
		put_text(encoder, frame->build_id, MAX_FRAME_STRING / 2);
	}
	return end_long_record(encoder);
}

static u8 *put_cpus(u8 *at, const struct stream_info *info, const struct topology *topology)
{
	at = put_varint(at, topology->nr_cpus);
	for (u32 cpu = 0; cpu < topology->nr_cpus; cpu++) {
		const struct cpu_place *place = &topology->cpus[cpu];
		bool left_out = info->recorded_cpus && !cpu_set_has(info->recorded_cpus, cpu);
		int fields[] = { place->present, left_out,	     place->socket,
				 place->die,	 place->cluster,     place->core,
				 place->cache,	 place->cache_level, place->node };

		for (size_t i = 0; i < ARRAY_SIZE(fields); i++)
			at = put_varint(at, zigzag(fields[i]));
	}
	return at;
}

struct bytes encode_opening(const struct stream_info *info, const struct machine *machine)
{
	const char *strings[] = { info->hostname, info->kernel_release, info->kernel_build_id,
				  info->subject, machine->cpu_hierarchy.mount };
	u8 *data = xcalloc(1, (ARRAY_SIZE(strings) + 1) * MAX_STRING +
				      10UL * MAX_VARINT * machine->topology.nr_cpus);
	u8 *start = mempcpy(mempcpy(data, RECORDING_MAGIC, strlen(RECORDING_MAGIC)),
			    &(u32){ RECORDING_VERSION }, sizeof(u32));
	u8 *at = start + sizeof(struct block_header);

	at = put_varint(at,
			(info->has_stacks ? INFO_STACKS : 0) | (info->partial ? INFO_PARTIAL : 0));
	at = put_varint(at, info->start_ns);
	at = put_varint(at, zigzag(machine->realtime_offset_ns));
	at = put_varint(at, info->kernel_text);
	for (size_t i = 0; i < ARRAY_SIZE(strings); i++)
		at = put_string(at, strings[i], MAX_STRING);
	at = put_cpus(at, info, &machine->topology);
	seal(start, at, BLOCK_INFO, 0);
	return (struct bytes){ data, at - data };
}

struct bytes encode_ending(u64 end_ns, u64 nr_stacks_lost, u64 nr_skipped)
{
	u8 *data = xcalloc(1, sizeof(struct block_header) + 3UL * MAX_VARINT);
	u8 *at = put_varint(data + sizeof(struct block_header), end_ns);

	at = put_varint(put_varint(at, nr_stacks_lost), nr_skipped);
	seal(data, at, BLOCK_END, 0);
	return (struct bytes){ data, at - data };
}
