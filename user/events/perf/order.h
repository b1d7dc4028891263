/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * Puts a perf.data's events in the order of time. perf writes one CPU's buffer after another, so
 * whole buffers must be held back. What does not fit a fixed amount of memory waits in a file.
 */
#pragma once

#include "events.h"
#include "util/alloc.h"

/* Bytes that items refer to. Equal ones are held once. */
struct blob {
	UT_hash_handle hh;
	size_t users;
	size_t size;
	u64 data[]; /* followed by a zero */
};

struct item {
	struct raw_event raw;
	u32 tid; /* of the task that was running; 0 if it is not known */
	u32 pid;
	char comms[2][COMM_LEN]; /* of raw.task and raw.other; empty if not stated */
	struct blob *blob;	 /* a switch's call chain, or a side-band record; or NULL */
};

struct order;

#define ORDER_MEMORY (12 << 20)

/* @name is for messages. Functions that are -1 or NULL have given one, or @deliver has. */
struct order *order_new(const char *name, size_t memory,
			int (*deliver)(void *context, const struct item *item), void *context);
void order_free(struct order *order);

/* Takes over the item's use of its blob. Its CPU must be below MAX_CPUS. */
int order_add(struct order *order, const struct item *item);

/* perf has been through all buffers again: nothing older than the round before can still come. */
int order_end_round(struct order *order);
int order_finish(struct order *order);

struct blob *blob_get(struct order *order, const void *data, size_t size);
void blob_put(struct order *order, struct blob *blob);
