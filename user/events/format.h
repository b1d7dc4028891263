/* SPDX-License-Identifier: BSD-2-Clause */
/* What the writer and the reader of recordings share. docs/recording-format.md has more. */
#pragma once

#include "events.h"

#define RECORDING_MAGIC "WAITSCOP"
#define RECORDING_VERSION 1

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "headers are written as they lie");

enum block_type {
	BLOCK_INFO = 1,
	BLOCK_EVENTS,
	BLOCK_END,
};

struct block_header {
	u32 type;
	u32 size;     /* of the payload */
	u32 sequence; /* counts the blocks of events */
	u32 payload_crc;
	u32 header_crc; /* of the fields above */
};

#define INFO_STACKS 1
#define INFO_PARTIAL 2

/* A block keeps like values together, which is what makes them compress. */
enum column_id {
	COLUMN_HEADS, /* a byte for each record */
	COLUMN_STEP_BITS,
	COLUMN_STEP_SWITCH,
	COLUMN_STEP_WAKING,
	COLUMN_STEP_WAKEUP,
	COLUMN_STEP_OTHER,
	COLUMN_CPUS,
	COLUMN_SLOT_LOW,
	COLUMN_SLOT_HIGH,
	COLUMN_NUMBERS,
	COLUMN_TEXT,
	NR_COLUMNS,
};

#define MAX_BLOCK_RECORDS 65536
#define MAX_COLUMN_SIZE (2 << 20)
#define MAX_BLOCK_SIZE (NR_COLUMNS * (MAX_COLUMN_SIZE + 32))
#define MAX_STRING 4096 /* with its NUL */
#define MAX_FRAMES 256
#define MAX_VARINT 10

/* No column may unpack to more than this, so that reading time follows the file's size. */
INLINE u64 column_limit(u64 nr_records, u64 stored_size)
{
	return min_u64(MAX_COLUMN_SIZE, 32 * nr_records + 64 * stored_size);
}

/* A record's head is a code, a flag, and how to find the task that the record is about. */
enum head {
	/* Below this, a switch, by its enum left_state. */
	CODE_INTERRUPT = 10, /* a sched_waking from one */
	CODE_KINDS = 11,     /* from here on, enum event_kind */
	CODE_LOSS = 28,	     /* from here on, records without a time or a task */
	CODE_QUOTA = 29,
	CODE_CGROUP = 30,
	CODE_STACK = 31,
	CODE_MASK = 31,

	HAS_CPU = 32,

	BY_SUBJECT = 0,
	BY_HABIT = 64,
	BY_SLOT = 128,
	IN_FULL = 192, /* with the other fields that are otherwise guessed */
};

_Static_assert(NR_LEFT_STATES <= CODE_INTERRUPT && CODE_KINDS + NOTE_SLOW <= CODE_LOSS, "codes");

#define NR_TASK_SLOTS 4096
#define NR_CPU_SLOTS 1024
#define USUAL_PRIO 120

struct task_guess {
	u32 key;
	__s16 prio; /* xor the usual one */
	u16 cpu;
	u32 successor; /* who last followed it on a CPU without having been the subject there */
	u32 woke;
	u32 stack;
	u32 born_key;
	u64 born_ns;
};

struct cpu_guess {
	u32 running;
	u32 subject; /* the last task that was woken by or for this CPU, or described on it */
};

/* What both ends expect of the next record. It starts each block as zeroes, but for the time. */
struct guesses {
	u64 time_ns;
	u32 cpu;
	u32 key;	    /* the last that was given in full */
	u8 slot_highs[256]; /* by the low byte of a slot, the high one that it last came with */
	struct cpu_guess cpus[NR_CPU_SLOTS];
	struct task_guess tasks[NR_TASK_SLOTS];
};

INLINE struct task_guess *guess_task(struct guesses *guesses, u32 key)
{
	return &guesses->tasks[key % NR_TASK_SLOTS];
}

INLINE struct cpu_guess *guess_cpu(struct guesses *guesses, u32 cpu)
{
	return &guesses->cpus[cpu % NR_CPU_SLOTS];
}

/* The task that BY_HABIT stands for. */
INLINE u32 guess_habit(struct guesses *guesses, const struct cpu_guess *here, u32 kind)
{
	const struct task_guess *current = guess_task(guesses, here->running);

	return kind == EVENT_SWITCH ? current->successor
	       : kind <= EVENT_FORK ? current->woke
				    : here->running;
}

/* Takes in what a record that is IN_FULL says about task @key. */
INLINE void guess_anew(struct guesses *guesses, const struct raw_event *event, u32 key)
{
	struct task_guess *task = guess_task(guesses, event->task);

	guesses->key = guess_task(guesses, key)->key = key;
	if (event->kind > EVENT_FORK)
		return;
	task->prio = event->prio ^ USUAL_PRIO;
	if (event->kind == EVENT_SWITCH) {
		task->stack = event->value;
		guess_task(guesses, key)->prio = event->other_prio ^ USUAL_PRIO;
	} else {
		guess_cpu(guesses, event->cpu)->running = event->other;
	}
}

INLINE void guess_after_switch(struct guesses *guesses, struct cpu_guess *here,
			       const struct raw_event *event)
{
	if (event->other != here->subject)
		guess_task(guesses, event->task)->successor = event->other;
	here->running = event->other;
	guess_task(guesses, event->other)->cpu = event->cpu;
}

/* A deed is what the current task does to another: a wakeup, a migration or a fork. */
INLINE void guess_after_deed(struct guesses *guesses, struct cpu_guess *here, u32 key, u16 to_cpu)
{
	guess_task(guesses, here->running)->woke = key;
	guess_task(guesses, key)->cpu = to_cpu;
	here->subject = guess_cpu(guesses, to_cpu)->subject = key;
}

/* What a description's birth time is counted back from. */
INLINE u64 guess_birth(struct guesses *guesses, u32 key)
{
	const struct task_guess *task = guess_task(guesses, key);

	return task->born_key == key ? task->born_ns : guesses->time_ns;
}

INLINE void guess_after_description(struct guesses *guesses, const struct described *described)
{
	struct task_guess *task = guess_task(guesses, described->head.task);

	task->born_key = guess_cpu(guesses, described->head.cpu)->subject = described->head.task;
	task->born_ns = described->note.who.born_ns;
	task->prio = described->head.prio ^ USUAL_PRIO;
	task->cpu = described->note.cpu;
}

/*
 * A step in time is a byte for its order of size and its first three bits, which compresses, and
 * the bits after those, which are noise.
 */
INLINE enum column_id step_column(u32 kind)
{
	return COLUMN_STEP_SWITCH + min_u64(kind, COLUMN_STEP_OTHER - COLUMN_STEP_SWITCH);
}

INLINE u64 zigzag(s64 value)
{
	return (u64)value << 1 ^ (u64)(value >> 63);
}

INLINE u64 unzigzag(u64 value)
{
	return value >> 1 ^ -(value & 1);
}

INLINE u8 *put_varint(u8 *at, u64 value)
{
	for (; rarely(value >= 128); value >>= 7)
		*at++ = value | 128;
	*at++ = value;
	return at;
}
