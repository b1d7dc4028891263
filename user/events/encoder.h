/* SPDX-License-Identifier: BSD-2-Clause */
/* Turns events into the blocks of a recording. */
#pragma once

#include "events/stream.h"

struct encoder;

/* A whole block, or the file's opening, for its receiver to free. */
struct bytes {
	u8 *data;
	size_t size;
};

/* @emit is given each block of events. If it returns -1, so does the call that led to it. */
struct encoder *encoder_new(int (*emit)(void *context, struct bytes block), void *context);
void encoder_free(struct encoder *encoder);

/* An event or a note, in time order. A cgroup or stack must come before what names it. */
int encode_event(struct encoder *encoder, const struct raw_event *event);
int encode_cgroup(struct encoder *encoder, const struct cgroup *cgroup);
int encode_stack(struct encoder *encoder, u32 id, const struct stream_stack *stack);

/*
 * The quick way for a run of events. It stops before the first that names a stack, or is rarer
 * than a fork, and returns how many it took; or -1.
 */
ssize_t encode_plain_events(struct encoder *encoder, const struct raw_event *events, size_t count);

u64 encoder_nr_switches(const struct encoder *encoder);

/* Ends the block, unless it is empty. */
int encoder_flush(struct encoder *encoder);

/* The magic, the version and the first block. */
struct bytes encode_opening(const struct stream_info *info, const struct machine *machine);

/* The last block. @nr_stacks_lost and @nr_skipped are losses that have no place in time. */
struct bytes encode_ending(u64 end_ns, u64 nr_stacks_lost, u64 nr_skipped);
