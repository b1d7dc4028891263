// SPDX-License-Identifier: BSD-2-Clause
/* Turns events into the blocks of a recording. decoder.c undoes each step, in the same order. */
#include "events/encoder.h"

#include <zlib.h>
#define ZSTD_STATIC_LINKING_ONLY /* for one parameter, which a library may refuse */
#include <zstd.h>

#include "events/format.h"

/* A column is sent on well before a record could take it past its limit. */
#define COLUMN_FULL (MAX_COLUMN_SIZE / 2)
#define MAX_FRAME_STRING (COLUMN_FULL / MAX_FRAMES / 3)

struct encoder {
	u8 *at[NR_COLUMNS];
	u8 *columns[NR_COLUMNS];
	u64 nr_step_bits;
	u64 first_ns;
	u64 nr_switches;
	u32 sequence;
	struct guesses guesses;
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
	ZSTD_CCtx_setParameter(encoder->zstd, ZSTD_c_literalCompressionMode, ZSTD_ps_enable);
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
	bool is_step = column >= COLUMN_STEP_SWITCH && column <= COLUMN_STEP_OTHER;
	const u8 *from = encoder->columns[column];
	u8 *packed = at + 2 * MAX_VARINT;

	/* Repeats in times are chance, and cost more to find and to store than they save. */
	ZSTD_CCtx_setParameter(encoder->zstd, ZSTD_c_targetLength,
			       is_step ? ZSTD_TARGETLENGTH_MAX : 0);
	ZSTD_CCtx_setParameter(encoder->zstd, ZSTD_c_minMatch, column < COLUMN_NUMBERS ? 7 : 5);
	if (column != COLUMN_STEP_BITS && size)
		stored = ZSTD_compress2(encoder->zstd, packed, size - 1, from, size);
	if (stored == size || ZSTD_isError(stored) ||
	    size > column_limit(column_size(encoder, COLUMN_HEADS), stored))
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

	if (!column_size(encoder, COLUMN_HEADS))
		return 0;
	encoder->at[COLUMN_STEP_BITS] += (encoder->nr_step_bits + 7) / 8;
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
	encoder->nr_step_bits = *encoder->at[COLUMN_STEP_BITS] = 0;
	encoder->first_ns = encoder->guesses.time_ns;
	memset(&encoder->guesses, 0, sizeof(encoder->guesses));
	encoder->guesses.time_ns = encoder->first_ns;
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

INLINE void put_step(struct encoder *encoder, u32 kind, u64 time_ns)
{
	u64 step = time_ns - min_u64(time_ns, encoder->guesses.time_ns);
	u64 nr_bits = (63 ^ __builtin_clzll(step | 4)) - 2, leading = step >> nr_bits;
	u8 *at = encoder->columns[COLUMN_STEP_BITS] + encoder->nr_step_bits / 8;
	u64 word = *at | (step - (leading << nr_bits)) << encoder->nr_step_bits % 8;

	memcpy(at, &word, sizeof(word));
	encoder->nr_step_bits += nr_bits;
	encoder->guesses.time_ns += step;
	*encoder->at[step_column(kind)]++ = 4 * nr_bits + leading;
}

static int end_record(struct encoder *encoder)
{
	if (column_size(encoder, COLUMN_HEADS) >= MAX_BLOCK_RECORDS ||
	    column_size(encoder, COLUMN_TEXT) >= COLUMN_FULL ||
	    column_size(encoder, COLUMN_NUMBERS) >= COLUMN_FULL)
		return encoder_flush(encoder);
	return 0;
}

static __attribute__((noinline)) void put_in_full(struct encoder *encoder,
						  const struct raw_event *event, u32 key)
{
	struct guesses *guesses = &encoder->guesses;
	bool is_switch = event->kind == EVENT_SWITCH;

	put(encoder, COLUMN_NUMBERS, zigzag((s32)(key - guesses->key)));
	if (event->kind <= EVENT_FORK) {
		put(encoder, COLUMN_NUMBERS,
		    (is_switch ? event->task : event->other) ^
			    guess_cpu(guesses, event->cpu)->running);
		put(encoder, COLUMN_NUMBERS, zigzag(event->prio - USUAL_PRIO));
		put(encoder, COLUMN_NUMBERS, event->value);
	}
	if (is_switch)
		put(encoder, COLUMN_NUMBERS, zigzag(event->other_prio - USUAL_PRIO));
	guess_anew(guesses, event, key);
}

INLINE enum head way_to(struct guesses *guesses, const struct cpu_guess *here, u32 kind, u32 key)
{
	if (key == here->subject)
		return BY_SUBJECT;
	if (key == guess_habit(guesses, here, kind))
		return BY_HABIT;
	return usually(guess_task(guesses, key)->key == key) ? BY_SLOT : IN_FULL;
}

INLINE void put_slot(struct encoder *encoder, u32 key)
{
	u8 *last = &encoder->guesses.slot_highs[(u8)key], high = key % NR_TASK_SLOTS >> 8;

	*encoder->at[COLUMN_SLOT_LOW]++ = key;
	*encoder->at[COLUMN_SLOT_HIGH]++ = high ^ *last;
	*last = high;
}

/* Returns the flag for the next record's head. */
INLINE u8 put_cpu(struct encoder *encoder, u32 cpu)
{
	if (cpu == encoder->guesses.cpu)
		return 0;
	put(encoder, COLUMN_CPUS, cpu ^ encoder->guesses.cpu);
	encoder->guesses.cpu = cpu;
	return HAS_CPU;
}

/*
 * These put a record that is about task @key, with @flags in its head. If @quick, they return
 * false rather than put it in full.
 */
INLINE bool put_record(struct encoder *encoder, const struct raw_event *event, u32 kind, u8 flags,
		       u32 key, enum head way, bool quick)
{
	if (quick && way == IN_FULL)
		return false;
	if (way == BY_SLOT)
		put_slot(encoder, key);
	put_step(encoder, kind, event->time_ns);
	if (way == IN_FULL)
		put_in_full(encoder, event, key);
	*encoder->at[COLUMN_HEADS]++ = flags | way;
	return true;
}

INLINE bool put_switch(struct encoder *encoder, const struct raw_event *event,
		       struct cpu_guess *here, u8 flags, bool quick)
{
	struct guesses *guesses = &encoder->guesses;
	const struct task_guess *prev = guess_task(guesses, event->task);
	enum head way = IN_FULL;

	if (usually(event->task == here->running && event->value == prev->stack &&
		    (event->prio ^ prev->prio) == USUAL_PRIO &&
		    (event->other_prio ^ guess_task(guesses, event->other)->prio) == USUAL_PRIO))
		way = way_to(guesses, here, EVENT_SWITCH, event->other);
	if (!put_record(encoder, event, EVENT_SWITCH, flags | event->state, event->other, way,
			quick))
		return false;
	guess_after_switch(guesses, here, event);
	encoder->nr_switches++;
	return true;
}

INLINE bool put_deed(struct encoder *encoder, const struct raw_event *event, u32 kind,
		     struct cpu_guess *here, u8 flags, bool quick)
{
	struct guesses *guesses = &encoder->guesses;
	const struct task_guess *task = guess_task(guesses, event->task);
	u8 code = kind == EVENT_WAKING && event->state ? CODE_INTERRUPT : CODE_KINDS + kind;
	enum head way = IN_FULL;

	if (usually(event->other == here->running && (event->prio ^ task->prio) == USUAL_PRIO &&
		    task->cpu == (kind == EVENT_MIGRATE ? event->value >> 16 : event->value)))
		way = way_to(guesses, here, kind, event->task);
	if (!put_record(encoder, event, kind, flags | code, event->task, way, quick))
		return false;
	if (kind == EVENT_MIGRATE && way != IN_FULL)
		put(encoder, COLUMN_CPUS, (u16)event->value ^ event->cpu);
	guess_after_deed(guesses, here, event->task, event->value);
	return true;
}

static void put_description(struct encoder *encoder, const struct described *described)
{
	const struct task_note *note = &described->note;
	const struct identity *who = &note->who;
	u32 key = described->head.task;
	u64 fields[] = {
		note->flags,
		described->head.state,
		zigzag(described->head.prio - USUAL_PRIO),
		zigzag((s32)(who->tid - key)),
		zigzag((s32)(who->pid - who->tid)),
		who->cgroup,
	};

	/* These repeat along with the name, so they go beside it. */
	for (size_t i = 0; i < ARRAY_SIZE(fields); i++)
		put(encoder, COLUMN_TEXT, fields[i]);
	put_text(encoder, who->comm, COMM_LEN);
	put(encoder, COLUMN_CPUS, note->cpu ^ described->head.cpu);
	put(encoder, COLUMN_NUMBERS, note->switches);
	put(encoder, COLUMN_NUMBERS, zigzag(guess_birth(&encoder->guesses, key) - who->born_ns));
	put(encoder, COLUMN_NUMBERS, zigzag(who->born_ns - who->process_born_ns));
	guess_after_description(&encoder->guesses, described);
}

int encode_event(struct encoder *encoder, const struct raw_event *event)
{
	struct cpu_guess *here = guess_cpu(&encoder->guesses, event->cpu);
	u8 flags = put_cpu(encoder, event->cpu);

	if (event->kind == EVENT_SWITCH)
		put_switch(encoder, event, here, flags, false);
	else if (event->kind <= EVENT_FORK)
		put_deed(encoder, event, event->kind, here, flags, false);
	else
		put_record(encoder, event, event->kind, flags | (CODE_KINDS + event->kind),
			   event->task, way_to(&encoder->guesses, here, event->kind, event->task),
			   false);
	if (event->kind == EVENT_EXEC)
		put(encoder, COLUMN_NUMBERS, event->other ^ event->task);
	else if (event->kind == NOTE_TASK)
		put_description(encoder, (const struct described *)event);
	else if (event->kind >= EVENT_LOST)
		put(encoder, COLUMN_NUMBERS, event->value);
	return end_record(encoder);
}

INLINE bool put_quickly(struct encoder *encoder, const struct raw_event *event,
			struct cpu_guess *here)
{
	if (event->kind == EVENT_SWITCH)
		return usually(!event->value) && put_switch(encoder, event, here, 0, true);
	if (event->kind == EVENT_WAKING)
		return put_deed(encoder, event, EVENT_WAKING, here, 0, true);
	return usually(event->kind == EVENT_WAKEUP) &&
	       put_deed(encoder, event, EVENT_WAKEUP, here, 0, true);
}

/* With restrict, and no call in the loop, the encoder's hot fields stay in registers. */
static __attribute__((noinline)) size_t
put_plain(struct encoder *restrict encoder, const struct raw_event *restrict events, size_t count)
{
	struct cpu_guess *here = guess_cpu(&encoder->guesses, events->cpu);
	const struct raw_event *event = events, *end = events + count;
	u8 *first_head = encoder->at[COLUMN_HEADS];

	while (event < end && put_quickly(encoder, event, here))
		event++;
	if (event > events)
		*first_head |= put_cpu(encoder, events->cpu);
	return event - events;
}

ssize_t encode_plain_events(struct encoder *encoder, const struct raw_event *events, size_t count)
{
	size_t room = MAX_BLOCK_RECORDS - column_size(encoder, COLUMN_HEADS);
	size_t taken = put_plain(encoder, events, min_u64(count, room));

	return usually(taken < room) || !encoder_flush(encoder) ? (ssize_t)taken : -1;
}

u64 encoder_nr_switches(const struct encoder *encoder)
{
	return encoder->nr_switches;
}

int encode_loss(struct encoder *encoder, u32 cause, u64 count)
{
	*encoder->at[COLUMN_HEADS]++ = CODE_LOSS;
	put(encoder, COLUMN_NUMBERS, cause);
	put(encoder, COLUMN_NUMBERS, count);
	return end_record(encoder);
}

int encode_quota(struct encoder *encoder, const char *path, const struct quota *quota)
{
	*encoder->at[COLUMN_HEADS]++ = CODE_QUOTA;
	put_text(encoder, path, MAX_STRING);
	put(encoder, COLUMN_TEXT, quota->limit_ns);
	put(encoder, COLUMN_TEXT, quota->period_ns);
	put(encoder, COLUMN_NUMBERS, quota->periods);
	put(encoder, COLUMN_NUMBERS, quota->throttled_periods);
	put(encoder, COLUMN_NUMBERS, quota->throttled_ns);
	return end_record(encoder);
}

int encode_cgroup(struct encoder *encoder, const struct cgroup *cgroup)
{
	*encoder->at[COLUMN_HEADS]++ = CODE_CGROUP;
	put(encoder, COLUMN_NUMBERS, cgroup->id);
	put_text(encoder, cgroup->path, MAX_STRING);
	put_text(encoder, cgroup->container, MAX_STRING);
	put_text(encoder, cgroup->container_id, MAX_STRING);
	return end_record(encoder);
}

int encode_stack(struct encoder *encoder, u32 id, const struct stream_stack *stack)
{
	size_t count = min_u64(stack->nr_frames, MAX_FRAMES);

	*encoder->at[COLUMN_HEADS]++ = CODE_STACK;
	put(encoder, COLUMN_NUMBERS, id);
	put(encoder, COLUMN_NUMBERS, count);
	for (const struct stream_frame *frame = stack->frames; count--; frame++) {
		put(encoder, COLUMN_TEXT, frame->address);
		put(encoder, COLUMN_TEXT, frame->symbol_offset << 1 | !frame->path);
		put_text(encoder, frame->symbol, MAX_FRAME_STRING);
		put_text(encoder, frame->path, MAX_FRAME_STRING);
		put_text(encoder, frame->build_id, MAX_FRAME_STRING / 2);
	}
	return end_record(encoder);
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

struct bytes encode_ending(u64 end_ns)
{
	u8 *data = xcalloc(1, sizeof(struct block_header) + MAX_VARINT);
	u8 *at = put_varint(data + sizeof(struct block_header), end_ns);

	seal(data, at, BLOCK_END, 0);
	return (struct bytes){ data, at - data };
}
