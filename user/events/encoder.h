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

/* @cause is an index of untimed_losses. */
int encode_loss(struct encoder *encoder, u32 cause, u64 count);
/* The counts of the cgroup at @path, since the last that were given. */
int encode_quota(struct encoder *encoder, const char *path, const struct quota *quota);

/*
 * The quick way for a run of one CPU's events. It stops before the first that is more than a
 * routine switch or wakeup, and returns how many it took; or -1.
 */
ssize_t encode_plain_events(struct encoder *encoder, const struct raw_event *events, size_t count);

u64 encoder_nr_switches(const struct encoder *encoder);

/* Ends the block, unless it is empty. */
int encoder_flush(struct encoder *encoder);

/* The magic, the version and the first block. */
struct bytes encode_opening(const struct stream_info *info, const struct machine *machine);

/* The last block. */
struct bytes encode_ending(u64 end_ns);
