/* SPDX-License-Identifier: BSD-2-Clause */
/* Reads bytes that nobody vouches for. Past their end it gives zeroes, and remembers that. */
#pragma once

#include <string.h>

#include "base.h"

struct bytes {
	const char *at;
	size_t left;
	bool overrun;
};

/* NULL if there are not that many. */
static inline const char *take(struct bytes *from, u64 size)
{
	const char *start = from->at;

	if (rarely(size > from->left)) {
		from->left = 0;
		from->overrun = true;
		return NULL;
	}
	from->at += size;
	from->left -= size;
	return start;
}

static inline void take_into(struct bytes *from, void *to, size_t size)
{
	const char *start = take(from, size);

	if (usually(start))
		memcpy(to, start, size);
	else
		memset(to, 0, size);
}

static inline u32 take_u32(struct bytes *from)
{
	u32 value;

	take_into(from, &value, sizeof(value));
	return value;
}

static inline u64 take_u64(struct bytes *from)
{
	u64 value;

	take_into(from, &value, sizeof(value));
	return value;
}

static inline struct bytes take_bytes(struct bytes *from, u64 size)
{
	const char *start = take(from, size);

	return start ? (struct bytes){ start, size } : (struct bytes){ "", 0, true };
}

/* Up to and including a zero. */
static inline const char *take_string(struct bytes *from)
{
	return take(from, strnlen(from->at, from->left) + 1) ?: "";
}
