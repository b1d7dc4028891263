/* SPDX-License-Identifier: BSD-2-Clause */
/* Takes the payloads of a recording's blocks apart. It trusts nothing in them. */
#pragma once

#include "events/format.h"
#include "events/state.h"

/* Reading past the end yields zeroes, and sets @overrun. */
struct cursor {
	const u8 *at;
	const u8 *end;
	bool overrun;
};

INLINE u8 get_byte(struct cursor *cursor)
{
	if (usually(cursor->at < cursor->end))
		return *cursor->at++;
	cursor->overrun = true;
	return 0;
}

INLINE u64 get_varint(struct cursor *cursor)
{
	u64 byte = get_byte(cursor), value = byte & 127;

	for (int shift = 7; rarely(byte >= 128) && shift < 64; shift += 7) {
		byte = get_byte(cursor);
		value |= (byte & 127) << shift;
	}
	return value;
}

/* In place, or "" if it does not end within @limit bytes. */
const char *get_string(struct cursor *cursor, size_t limit);

struct decoder;

struct decoder *decoder_new(struct stream *stream);
void decoder_free(struct decoder *decoder);

/* Feeds a block of events to the stream. Is -1 after a message, or 1 if the block is malformed. */
int decode_events(struct decoder *decoder, struct cursor payload);
