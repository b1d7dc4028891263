// SPDX-License-Identifier: BSD-2-Clause
/* Turns a block of a recording back into events: encoder.c, step for step. */
#include "events/decoder.h"

#include <zstd.h>

#include "host/quota.h"

#define MALFORMED 1
#define MAX_CGROUP_BYTES (64 << 20)
#define MAX_QUOTAS 65536
#define MAX_STEP_BITS 56

struct decoder {
	struct cursor columns[NR_COLUMNS];
	u64 nr_step_bits; /* taken */
	struct guesses guesses;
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

/* The most that the block's records can take from a column which they read unchecked. */
static size_t unchecked_size(enum column_id column, size_t nr_records)
{
	if (column == COLUMN_STEP_BITS)
		return (nr_records + 1) * sizeof(u64);
	return column <= COLUMN_STEP_OTHER ? nr_records : 0;
}

static bool unpack_columns(struct decoder *decoder, struct cursor *payload)
{
	u64 nr_records = 0;

	for (int i = 0; i < NR_COLUMNS; i++) {
		u64 size = get_varint(payload), stored = get_varint(payload), room;
		u8 *data;

		if (i == COLUMN_HEADS)
			nr_records = size;
		if (stored > (u64)(payload->end - payload->at) || nr_records > MAX_BLOCK_RECORDS ||
		    size > column_limit(nr_records, stored))
			return false;
		room = max_u64(size, unchecked_size(i, nr_records)) + 1;
		data = decoder->buffers[i] = xreallocarray(decoder->buffers[i], room, 1);
		memset(data + size, 0, room - size);
		if (stored == size)
			memcpy(data, payload->at, size);
		else if (ZSTD_decompressDCtx(decoder->zstd, data, size, payload->at, stored) !=
			 size)
			return false;
		payload->at += stored;
		decoder->columns[i] = (struct cursor){ data, data + size };
	}
	return !payload->overrun;
}

static bool has_overrun(const struct decoder *decoder)
{
	const struct cursor *bits = &decoder->columns[COLUMN_STEP_BITS];
	bool overrun = decoder->nr_step_bits > 8 * (u64)(bits->end - bits->at);

	for (int i = 0; i < NR_COLUMNS; i++)
		overrun |= decoder->columns[i].overrun ||
			   decoder->columns[i].at > decoder->columns[i].end;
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

static int get_quota(struct decoder *decoder)
{
	struct cursor *text = &decoder->columns[COLUMN_TEXT];
	struct cursor *numbers = &decoder->columns[COLUMN_NUMBERS];
	const char *path = get_string(text, MAX_STRING);
	struct quota quota;

	quota.limit_ns = get_varint(text);
	quota.period_ns = get_varint(text);
	quota.periods = get_varint(numbers);
	quota.throttled_periods = get_varint(numbers);
	quota.throttled_ns = get_varint(numbers);
	if (has_overrun(decoder))
		return MALFORMED;
	if (quota_watch_add(decoder->stream->quotas, path, &quota) > MAX_QUOTAS)
		return fail("%s has the quotas of more than %d cgroups: read it in parts, with -I",
			    decoder->stream->info.path, MAX_QUOTAS);
	return 0;
}

static int get_loss(struct decoder *decoder)
{
	u64 cause = get_varint(&decoder->columns[COLUMN_NUMBERS]);
	u64 count = get_varint(&decoder->columns[COLUMN_NUMBERS]);

	if (cause >= NR_UNTIMED_LOSSES || has_overrun(decoder))
		return MALFORMED;
	report_lose(decoder->stream->run->report, untimed_losses[cause], count);
	return 0;
}

INLINE u64 get_step(struct decoder *decoder, u32 kind)
{
	u64 order = *decoder->columns[step_column(kind)].at++, word;
	u64 nr_bits = min_u64(order / 4 - (order >= 4), MAX_STEP_BITS);

	memcpy(&word, decoder->columns[COLUMN_STEP_BITS].at + decoder->nr_step_bits / 8,
	       sizeof(word));
	word >>= decoder->nr_step_bits % 8;
	decoder->nr_step_bits += nr_bits;
	return (order - 4 * nr_bits) << nr_bits | (word & ((1ULL << nr_bits) - 1));
}

static __attribute__((noinline)) u32 get_in_full(struct decoder *decoder, struct raw_event *event)
{
	struct cursor *numbers = &decoder->columns[COLUMN_NUMBERS];
	struct guesses *guesses = &decoder->guesses;
	u32 key = event->task = guesses->key + unzigzag(get_varint(numbers));

	if (event->kind <= EVENT_FORK) {
		event->other = get_varint(numbers) ^ guess_cpu(guesses, event->cpu)->running;
		event->prio = unzigzag(get_varint(numbers)) + USUAL_PRIO;
		event->value = get_varint(numbers);
	}
	if (event->kind == EVENT_SWITCH) {
		event->task = event->other;
		event->other = key;
		event->other_prio = unzigzag(get_varint(numbers)) + USUAL_PRIO;
	}
	guess_anew(guesses, event, key);
	return key;
}

/* Returns the task that the record is about. */
INLINE u32 get_record(struct decoder *decoder, u8 head, u32 kind, struct raw_event *event)
{
	struct guesses *guesses = &decoder->guesses;
	u8 low;

	event->kind = kind;
	event->time_ns = guesses->time_ns += get_step(decoder, kind);
	event->cpu = guesses->cpu;
	switch (head & IN_FULL) {
	case BY_SUBJECT:
		return guess_cpu(guesses, event->cpu)->subject;
	case BY_HABIT:
		return guess_habit(guesses, guess_cpu(guesses, event->cpu), kind);
	case BY_SLOT:
		low = get_byte(&decoder->columns[COLUMN_SLOT_LOW]);
		guesses->slot_highs[low] ^= get_byte(&decoder->columns[COLUMN_SLOT_HIGH]);
		return guess_task(guesses, guesses->slot_highs[low] << 8 | low)->key;
	default:
		return get_in_full(decoder, event);
	}
}

INLINE int get_switch(struct decoder *decoder, u8 head)
{
	struct guesses *guesses = &decoder->guesses;
	struct cpu_guess *here = guess_cpu(guesses, guesses->cpu);
	struct raw_event event = { .state = head & CODE_MASK };

	event.other = get_record(decoder, head, EVENT_SWITCH, &event);
	if (usually(head < IN_FULL)) {
		event.task = here->running;
		event.value = guess_task(guesses, event.task)->stack;
		event.prio = guess_task(guesses, event.task)->prio ^ USUAL_PRIO;
		event.other_prio = guess_task(guesses, event.other)->prio ^ USUAL_PRIO;
	}
	guess_after_switch(guesses, here, &event);
	return stream_feed_switch(decoder->stream, &event);
}

INLINE int get_deed(struct decoder *decoder, u8 head, u32 kind, u8 state)
{
	struct guesses *guesses = &decoder->guesses;
	struct cpu_guess *here = guess_cpu(guesses, guesses->cpu);
	struct raw_event event = { .state = state };

	event.task = get_record(decoder, head, kind, &event);
	if (usually(head < IN_FULL)) {
		event.other = here->running;
		event.prio = guess_task(guesses, event.task)->prio ^ USUAL_PRIO;
		event.value = guess_task(guesses, event.task)->cpu;
		if (kind == EVENT_MIGRATE)
			event.value = event.value << 16 |
				      (u16)(get_varint(&decoder->columns[COLUMN_CPUS]) ^ event.cpu);
	}
	guess_after_deed(guesses, here, event.task, event.value);
	if (kind <= EVENT_WAKEUP && decoder->stream->ops->ignores_delays)
		return 0;
	return kind <= EVENT_WAKEUP_NEW ? stream_feed_wakeup(decoder->stream, &event)
					: stream_feed(decoder->stream, &event);
}

static void get_description(struct decoder *decoder, struct described *described)
{
	struct cursor *text = &decoder->columns[COLUMN_TEXT];
	struct cursor *numbers = &decoder->columns[COLUMN_NUMBERS];
	struct task_note *note = &described->note;
	struct identity *who = &note->who;
	u32 key = described->head.task;

	note->flags = get_varint(text);
	described->head.state = get_varint(text);
	described->head.prio = unzigzag(get_varint(text)) + USUAL_PRIO;
	who->tid = key + unzigzag(get_varint(text));
	who->pid = who->tid + unzigzag(get_varint(text));
	who->cgroup = get_varint(text);
	strncpy(who->comm, get_string(text, COMM_LEN), COMM_LEN - 1);
	note->cpu = get_varint(&decoder->columns[COLUMN_CPUS]) ^ described->head.cpu;
	note->switches = get_varint(numbers);
	who->born_ns = guess_birth(&decoder->guesses, key) - unzigzag(get_varint(numbers));
	who->process_born_ns = who->born_ns - unzigzag(get_varint(numbers));
	guess_after_description(&decoder->guesses, described);
}

static __attribute__((noinline)) int get_rarer(struct decoder *decoder, u8 head)
{
	static int (*const untimed[])(struct decoder *) = { get_loss, get_quota, get_cgroup,
							    get_stack };
	struct cursor *numbers = &decoder->columns[COLUMN_NUMBERS];
	u32 code = head & CODE_MASK, kind = code - CODE_KINDS;
	struct described whole = { 0 };
	struct raw_event *event = &whole.head;

	if (code >= CODE_LOSS)
		return untimed[code - CODE_LOSS](decoder);
	if (kind == EVENT_SWITCH || kind >= NOTE_SLOW)
		return MALFORMED;
	if (kind <= EVENT_FORK)
		return get_deed(decoder, head, kind, 0);
	event->other = event->task = get_record(decoder, head, kind, event);
	if (kind == EVENT_EXEC)
		event->other ^= get_varint(numbers);
	else if (kind == NOTE_TASK)
		get_description(decoder, &whole);
	else if (kind >= EVENT_LOST)
		event->value = get_varint(numbers);
	return numbers->overrun || decoder->columns[COLUMN_TEXT].overrun
		       ? MALFORMED
		       : stream_take(decoder->stream, event);
}

INLINE int get_any(struct decoder *decoder, u8 head)
{
	struct guesses *guesses = &decoder->guesses;
	u8 code = head & CODE_MASK;

	if (head & HAS_CPU)
		guesses->cpu = min_u64(guesses->cpu ^ get_varint(&decoder->columns[COLUMN_CPUS]),
				       MAX_CPUS);
	if (code < CODE_INTERRUPT)
		return get_switch(decoder, head);
	if (code == CODE_KINDS + EVENT_WAKEUP)
		return get_deed(decoder, head, EVENT_WAKEUP, 0);
	if (usually(code == CODE_KINDS + EVENT_WAKING || code == CODE_INTERRUPT))
		return get_deed(decoder, head, EVENT_WAKING, code == CODE_INTERRUPT);
	return get_rarer(decoder, head);
}

int decode_events(struct decoder *decoder, struct cursor payload)
{
	memset(&decoder->guesses, 0, sizeof(decoder->guesses));
	decoder->guesses.time_ns = get_varint(&payload);
	decoder->nr_step_bits = 0;
	if (!unpack_columns(decoder, &payload))
		return MALFORMED;
	for (struct cursor heads = decoder->columns[COLUMN_HEADS]; heads.at < heads.end;) {
		int result = get_any(decoder, *heads.at++);

		if (rarely(result))
			return result;
	}
	return has_overrun(decoder) ? MALFORMED : 0;
}
