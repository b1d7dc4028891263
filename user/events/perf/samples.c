// SPDX-License-Identifier: BSD-2-Clause
/* Decodes the kernel's records in a perf.data, as perf_event_open(2) describes them. */
#include "events/perf/reader.h"
#include "symbols/perf_records.h"

/* In common_flags: a hard interrupt, a softirq, or an NMI. */
#define FLAGS_OF_INTERRUPTS 0x58
#define FORMAT_LOST (1U << 4) /* PERF_FORMAT_LOST, since 6.0 */

/* The bytes that those of @fields take which @type has, a word each. */
static size_t words(u64 type, u64 fields)
{
	size_t size = 0;

	for (type &= fields; type; type &= type - 1)
		size += sizeof(u64);
	return size;
}

void perf_lay_out_samples(struct perf_reader *reader, struct selector *selector)
{
	u64 type = selector->sample_type;
	u64 to_time = PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID;
	u64 to_id = to_time | PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR;
	u64 to_cpu = to_id | PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID;

	selector->time_at = words(type, to_time);
	selector->cpu_at = words(type, to_cpu);
	selector->rest_at = words(type, to_cpu | PERF_SAMPLE_CPU | PERF_SAMPLE_PERIOD);
	/* perf sees to it that all events have their id in the same place. */
	reader->id_at = (type & PERF_SAMPLE_IDENTIFIER) ? 0 : words(type, to_id);
}

static const struct selector *selector_of_sample(struct perf_reader *reader, struct bytes body)
{
	const struct selector_id *cached;
	u64 id;

	if (reader->nr_selectors == 1)
		return reader->selectors[0];
	take(&body, reader->id_at);
	id = take_u64(&body);
	cached = reader->cached_ids[id % NR_CACHED_IDS];
	return usually(cached && cached->id == id) ? cached->selector
						   : perf_find_selector(reader, id);
}

static void skip_counts(struct bytes *body, u64 format)
{
	u64 count = (format & PERF_FORMAT_GROUP) ? min_u64(take_u64(body), UINT16_MAX) : 1;

	take(body, words(format, PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING) +
			   count * (sizeof(u64) + words(format, PERF_FORMAT_ID | FORMAT_LOST)));
}

/* No field that we read has anything of use above 32 bits. */
INLINE u32 number_in(const struct layout *layout, enum role role, struct bytes raw)
{
	struct field field = layout->fields[role];
	u32 value = 0;

	if (usually(field.size >= sizeof(value)))
		memcpy(&value, raw.at + field.offset, sizeof(value));
	else if (field.size)
		value = (u8)raw.at[field.offset];
	return value;
}

INLINE void comm_in(const struct layout *layout, enum role role, struct bytes raw, char *comm)
{
	struct field field = layout->fields[role];

	if (usually(field.size == COMM_LEN)) {
		memcpy(comm, raw.at + field.offset, COMM_LEN);
		return;
	}
	if (field.dynamic) {
		u32 place = number_in(layout, role, raw);

		field = (struct field){ place & 0xffff, place >> 16 };
	}
	if (field.size && field.offset + field.size <= raw.left)
		memcpy(comm, raw.at + field.offset, min_u64(field.size, COMM_LEN));
}

static enum left_state left_state_of(const struct perf_reader *reader, u32 bits)
{
	static const u8 states[] = { LEFT_SLEEPING, LEFT_BLOCKED, LEFT_STOPPED, LEFT_TRACED,
				     LEFT_DEAD,	    LEFT_DEAD,	  LEFT_DEAD,	LEFT_PARKED,
				     LEFT_IDLE,	    LEFT_IDLE };
	static const char letters[sizeof(states)] = "SDTtXZxPIN";
	enum left_state state = LEFT_RUNNABLE;

	for (; bits; bits &= bits - 1) {
		char letter = reader->state_letters[__builtin_ctz(bits)];
		const char *known =
			letter == *letters ? letters : memchr(letters, letter, sizeof(letters));

		/* The bit after the last that has a letter. */
		if (!letter)
			return LEFT_PREEMPTED;
		if (known)
			state = states[known - letters];
	}
	return state;
}

static void decode(struct perf_reader *reader, struct item *item, struct bytes raw)
{
	const struct layout *layout = &reader->layouts[item->raw.kind];
	struct raw_event *event = &item->raw;
	u32 current = number_in(layout, ROLE_CURRENT, raw);

	event->task = number_in(layout, ROLE_TASK, raw);
	event->other = number_in(layout, ROLE_OTHER, raw);
	event->prio = number_in(layout, ROLE_PRIO, raw);
	comm_in(layout, ROLE_TASK_COMM, raw, item->comms[0]);
	comm_in(layout, ROLE_OTHER_COMM, raw, item->comms[1]);
	if (event->kind == EVENT_SWITCH) {
		event->other_prio = number_in(layout, ROLE_OTHER_PRIO, raw);
		event->state = left_state_of(reader, number_in(layout, ROLE_STATE, raw));
	} else {
		event->value = number_in(layout, ROLE_FROM_CPU, raw) << 16 |
			       (u16)number_in(layout, ROLE_TO_CPU, raw);
	}
	if (event->kind >= EVENT_WAKING && event->kind <= EVENT_WAKEUP_NEW &&
	    (number_in(layout, ROLE_FLAGS, raw) & FLAGS_OF_INTERRUPTS))
		event->state = WOKEN_BY_INTERRUPT;
	/* A task at the end of its exit has -1. */
	if (rarely(item->tid != current)) {
		reader->namespaced |= (s32)item->tid > 0;
		item->tid = 0;
	}
}

INLINE int enqueue(struct perf_reader *reader, struct item *item, u32 cpu, struct bytes blob)
{
	if (rarely(cpu >= MAX_CPUS))
		return perf_damaged(reader, "an event is on an impossible CPU");
	item->raw.cpu = cpu;
	if (blob.left && !(item->blob = blob_get(reader->order, blob.at, blob.left)))
		return -1;
	return order_add(reader->order, item);
}

static __attribute__((noinline)) int take_event(struct perf_reader *reader,
						const struct selector *selector, const char *start,
						size_t size)
{
	struct bytes body = { start, size }, chain = { 0 }, raw;
	struct item item = { .raw.kind = selector->kind };
	u64 type = selector->sample_type;
	u32 cpu;

	if (rarely(!take(&body, selector->rest_at)))
		return perf_damaged(reader, "a sample is shorter than its format");
	if (type & PERF_SAMPLE_TID) {
		memcpy(&item.pid, start + selector->time_at - sizeof(u64), sizeof(u32));
		memcpy(&item.tid, start + selector->time_at - sizeof(u32), sizeof(u32));
	}
	memcpy(&item.raw.time_ns, start + selector->time_at, sizeof(u64));
	memcpy(&cpu, start + selector->cpu_at, sizeof(cpu));
	if (rarely(type & PERF_SAMPLE_READ))
		skip_counts(&body, selector->read_format);
	if (type & PERF_SAMPLE_CALLCHAIN)
		chain = take_bytes(&body, min_u64(take_u64(&body), UINT16_MAX) * sizeof(u64));
	raw = take_bytes(&body, take_u32(&body));
	if (rarely(body.overrun || raw.left < reader->layouts[selector->kind].min_size))
		return perf_damaged(reader, "a sample is shorter than its format");
	decode(reader, &item, raw);
	return enqueue(reader, &item, cpu,
		       selector->kind == EVENT_SWITCH ? chain : (struct bytes){ 0 });
}

int perf_take_sample(struct perf_reader *reader, const char *body, size_t size)
{
	const struct selector *selector = selector_of_sample(reader, (struct bytes){ body, size });

	if (rarely(!selector))
		return perf_damaged(reader, "a sample belongs to none of its events");
	return selector->kind < 0 ? 0 : take_event(reader, selector, body, size);
}

/* Cuts the tid, time and CPU off the end of a record that is no sample. */
static bool take_trailer(struct perf_reader *reader, struct bytes *record, struct item *item,
			 u32 *cpu)
{
	const struct selector *selector = reader->selectors[0];
	struct bytes trailer = { record->at + record->left - sizeof(u64), sizeof(u64) };
	size_t size;
	u64 type;

	if (!selector->sample_id_all)
		return true;
	/* The records that perf makes up at the start have an id of 0. */
	if (selector->sample_type & PERF_SAMPLE_IDENTIFIER)
		selector = perf_find_selector(reader, take_u64(&trailer)) ?: selector;
	type = selector->sample_type;
	size = words(type, PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ID |
				   PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU |
				   PERF_SAMPLE_IDENTIFIER);
	if (size > record->left)
		return false;
	record->left -= size;
	trailer = (struct bytes){ record->at + record->left, size };
	if (type & PERF_SAMPLE_TID)
		item->tid = take_u64(&trailer) >> 32;
	if (type & PERF_SAMPLE_TIME)
		item->raw.time_ns = take_u64(&trailer);
	take(&trailer, words(type, PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID));
	if (type & PERF_SAMPLE_CPU)
		*cpu = take_u32(&trailer);
	return true;
}

int perf_take_side_band(struct perf_reader *reader, struct perf_event_header header,
			struct bytes record)
{
	static const struct {
		u8 kind;
		u8 min_size;
	} types[] = {
		[PERF_RECORD_LOST] = { EVENT_LOST, sizeof(header) + 2 * sizeof(u64) },
		[PERF_RECORD_MMAP] = { ITEM_MAP, offsetof(struct perf_mmap2, major) },
		[PERF_RECORD_MMAP2] = { ITEM_MAP, sizeof(struct perf_mmap2) },
		[PERF_RECORD_COMM] = { ITEM_COMM, sizeof(struct perf_comm) },
		[PERF_RECORD_FORK] = { ITEM_FORK, sizeof(struct perf_fork) },
		[PERF_RECORD_EXIT] = { ITEM_EXIT, sizeof(struct perf_fork) },
		[PERF_RECORD_SWITCH] = { ITEM_SWITCH_IN, sizeof(header) },
	};
	struct item item = { 0 };
	u32 cpu = 0;

	if (header.type >= ARRAY_SIZE(types) || !types[header.type].min_size)
		return 0;
	item.raw.kind = types[header.type].kind;
	if ((item.raw.kind == ITEM_MAP && !reader->stream->info.has_stacks) ||
	    (item.raw.kind == ITEM_SWITCH_IN && (header.misc & PERF_RECORD_MISC_SWITCH_OUT)))
		return 0;
	if (!take_trailer(reader, &record, &item, &cpu) ||
	    record.left < types[header.type].min_size)
		return perf_damaged(reader, "a record is too short for its kind");
	if (header.type == PERF_RECORD_LOST) {
		take(&record, sizeof(header) + sizeof(u64));
		item.raw.value = min_u64(take_u64(&record), UINT32_MAX);
		reader->nr_lost += item.raw.value;
	}
	if (item.raw.kind == EVENT_LOST || item.raw.kind == ITEM_SWITCH_IN)
		record.left = 0;
	/* What perf found in /proc comes first whatever its CPU, which may be -1. */
	return enqueue(reader, &item, item.raw.time_ns ? cpu : 0, record);
}
