/* SPDX-License-Identifier: BSD-2-Clause */
/* The other end of the event stream: how a reader of files, or the live trace, feeds it. */
#pragma once

#include "events/stream.h"

#define MAGIC_SIZE 8

/* A file or pipe whose first bytes have been read, to tell its format. */
struct input {
	FILE *file;	  /* positioned after the magic; the stream closes it */
	const char *name; /* for messages */
	bool seekable;	  /* a regular file, which starts at offset 0 */
	u8 magic[MAGIC_SIZE];
};

/*
 * A reader takes the whole input in one call. It fills in stream->info (the stream frees the
 * strings) and stream->run->machine, calls stream_begin(), and then feeds the events in time
 * order. It returns -1 after an error message, or as soon as one of the calls below does.
 */
int recording_read(struct stream *stream, struct input *input);
int perf_data_read(struct stream *stream, struct input *input);

/* Once, with info.start_ns set, and before all that follows. */
int stream_begin(struct stream *stream);

/*
 * Checks the event, accounts for it, and delivers it. Time that runs backwards is safe: the spans
 * across it are counted as lost. A task that was never described is taken to be traced, and is
 * picked up in the phase that its first event implies. EVENT_FORK starts a new task under the
 * child's key, unless the child has been described and has had no event yet.
 */
int stream_feed(struct stream *stream, const struct raw_event *event);

/*
 * Says who has @key from now on; @flags are TASK_TRACED and TASK_KERNEL. It is another task than
 * before if that one is dead, or if who->born_ns differs and is not 0. A born_ns or
 * process_born_ns of 0 is made up by the stream, and a pid of 0 in a foreign file leaves the pid
 * as it was. Precede an EVENT_RENAME by this. It is cheap if nothing has changed. Returns NULL
 * after an error message.
 */
struct task *stream_describe(struct stream *stream, u64 time_ns, u32 key,
			     const struct identity *who, u32 flags);

/* The task that has @key, or had it and died a short while ago; or NULL. */
struct task *stream_find(const struct stream *stream, u32 key);

/* Copies the frames and their strings, as the stack that switches name by @id, which is not 0. */
int stream_define_stack(struct stream *stream, u32 id, const struct stream_frame *frames,
			size_t nr_frames);

/* Optional, at the end: the trace went on until then, beyond its last event. */
int stream_advance(struct stream *stream, u64 time_ns);
