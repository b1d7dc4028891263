/* SPDX-License-Identifier: BSD-2-Clause */
/* The recording format, as its writer and its reader share it. docs/recording-format.md has more.
 */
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
	COLUMN_TIME_LOW, /* noise, so never compressed; a byte for each record */
	COLUMN_TIME_SWITCH,
	COLUMN_TIME_WAKING,
	COLUMN_TIME_WAKEUP,
	COLUMN_TIME_OTHER,
	COLUMN_EVENTS,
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

/* A record's first byte is a code, and flags for the fields that are not as predicted. */
enum code {
	/* Below this, a switch, by its enum left_state. From here on, enum event_kind. */
	CODE_KINDS = 11,
	CODE_CGROUP = 30,
	CODE_STACK = 31,
	CODE_MASK = 31,
	HAS_CPU = 32,
	HAS_CURRENT = 64,
	HAS_EXTRAS = 128,
};

_Static_assert(NR_LEFT_STATES <= CODE_KINDS && CODE_KINDS + NOTE_SLOW <= CODE_CGROUP, "codes");

#define NR_PREDICTED_TASKS 1024
#define NR_PREDICTED_CPUS 1024
#define USUAL_PRIO 120

/* What both ends expect of the next record. It starts each block as zeroes. */
struct prediction {
	u64 time_ns;
	u32 cpu;
	u32 running[NR_PREDICTED_CPUS];
	u32 anchor[NR_PREDICTED_CPUS];	    /* the last task there that was not the idle one */
	__s16 niceness[NR_PREDICTED_TASKS]; /* the priority, less the usual one */
	struct {
		u32 key;
		u64 born_ns;
	} births[NR_PREDICTED_TASKS];
};

INLINE enum column_id time_column(u32 kind)
{
	return COLUMN_TIME_SWITCH + min_u64(kind, COLUMN_TIME_OTHER - COLUMN_TIME_SWITCH);
}

INLINE u64 zigzag(s64 value)
{
	return (u64)value << 1 ^ (u64)(value >> 63);
}

INLINE u64 unzigzag(u64 value)
{
	return value >> 1 ^ -(value & 1);
}

/* 0 is the idle task. Others go by their distance from a task near them. */
INLINE u64 key_code(u32 key, u32 anchor)
{
	return key ? zigzag((s32)(key - anchor)) + 1 : 0;
}

INLINE u32 key_of_code(u64 code, u32 anchor)
{
	return code ? anchor + unzigzag(code - 1) : 0;
}

INLINE u8 *put_varint(u8 *at, u64 value)
{
	for (; rarely(value >= 128); value >>= 7)
		*at++ = value | 128;
	*at++ = value;
	return at;
}
