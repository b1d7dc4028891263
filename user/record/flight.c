// SPDX-License-Identifier: BSD-2-Clause
/*
 * The flight recorder. Its past is a list of segments, each a run of compressed blocks that opens
 * with a key. A file can therefore start at any segment, and the oldest can simply be dropped.
 */
#include "record/flight.h"

#include <time.h>
#include <unistd.h>
#include <utlist.h>

/* To --last and to --buffer. A file may hold this share more than was asked for. */
#define SEGMENTS 8

struct segment {
	u64 start_ns;
	struct bytes *blocks;
	size_t nr_blocks;
	u64 size;
	u64 key_size;
	struct segment *next;
};

struct flight {
	struct recorder *recorder;
	struct flight_options options;
	struct segment *segments; /* oldest first */
	struct segment *latest;
	u64 size;
	bool overflowed;
	bool asked;

	/* The file that is to come, if @due_ns is not NEVER. */
	u64 due_ns;
	u64 triggered_ns;
	u64 delay_ns; /* the longest that tripped the trigger, or 0 */
	struct identity who;

	u64 written_ns; /* of the last file that the trigger led to */
	char **files;	/* oldest first */
	size_t nr_files;
};

struct flight *flight_new(struct recorder *recorder, const struct flight_options *options)
{
	struct flight *flight = xcalloc(1, sizeof(*flight));

	*flight = (struct flight){ recorder, *options, .due_ns = NEVER, .triggered_ns = NEVER };
	return flight;
}

static void drop_oldest(struct flight *flight)
{
	struct segment *segment = flight->segments;

	flight->segments = segment->next;
	flight->size -= segment->size;
	for (size_t i = 0; i < segment->nr_blocks; i++)
		free(segment->blocks[i].data);
	free(segment->blocks);
	free(segment);
}

void flight_free(struct flight *flight)
{
	if (!flight)
		return;
	while (flight->segments)
		drop_oldest(flight);
	for (size_t i = 0; i < flight->nr_files; i++)
		free(flight->files[i]);
	free(flight->files);
	free(flight);
}

int flight_begin(struct flight *flight)
{
	struct segment *segment = xcalloc(1, sizeof(*segment));

	segment->start_ns = flight->recorder->stream.now_ns;
	*(flight->latest ? &flight->latest->next : &flight->segments) = segment;
	flight->latest = segment;
	if (recorder_write_key(flight->recorder) || encoder_flush(flight->recorder->encoder))
		return -1;
	segment->key_size = segment->size;
	return 0;
}

void flight_add(struct flight *flight, struct bytes block)
{
	struct segment *segment = flight->latest;

	*array_push(segment->blocks, segment->nr_blocks) = block;
	segment->size += block.size;
	flight->size += block.size;
}

/* A storm of delays makes a file for each stretch of --last, not one for each delay. */
static u64 earliest_file_ns(const struct flight *flight)
{
	return flight->written_ns ? flight->written_ns + flight->options.last_ns : 0;
}

static void trip(struct flight *flight, const struct task *task, u64 delay_ns)
{
	const struct flight_options *options = &flight->options;
	u64 now_ns = flight->recorder->stream.now_ns;

	if (delay_ns > flight->delay_ns) {
		flight->delay_ns = delay_ns;
		flight->who = task->who;
	}
	if (flight->triggered_ns != NEVER)
		return;
	flight->triggered_ns = now_ns;
	flight->due_ns = max_u64(now_ns + options->aftermath_ns, earliest_file_ns(flight));
}

void flight_watch(struct flight *flight, const struct stream_event *event)
{
	u64 trigger_ns = flight->options.trigger_ns;

	if (event->kind == EVENT_SWITCH && trigger_ns && event->next->matches &&
	    event->in.delay.ns >= trigger_ns + event->throttled_ns)
		trip(flight, event->next, event->in.delay.ns);
}

/* The start of a delay that goes on must be written before it is forgotten, and only once. */
static void watch_open_delay(void *context, struct task *task)
{
	struct flight *flight = context;
	struct stream *stream = &flight->recorder->stream;
	u64 delay_ns = task_open_spans(&task->state, stream->now_ns).delay.ns;
	u64 *seen_ns = task->data;

	if (!task->matches || !stream_has_cpu(stream, task->cpu) ||
	    delay_ns < max_u64(flight->options.trigger_ns, flight->options.last_ns / 2) ||
	    *seen_ns == stream->now_ns - delay_ns)
		return;
	*seen_ns = stream->now_ns - delay_ns;
	if (flight->triggered_ns == NEVER && live_is_waiting(stream, task))
		trip(flight, task, delay_ns);
}

void flight_ask(struct flight *flight)
{
	flight->asked = true;
}

int flight_write(struct flight *flight, struct destination *destination, u64 *start_ns)
{
	const struct segment *segment;

	*start_ns = flight->segments->start_ns;
	if (destination_take(destination, recorder_opening(flight->recorder, *start_ns)))
		return -1;
	LL_FOREACH(flight->segments, segment) {
		for (size_t i = 0; i < segment->nr_blocks; i++) {
			if (destination_write(destination, segment->blocks[i]))
				return -1;
		}
	}
	return 0;
}

static char *dated_name(const struct flight *flight, u64 moment_ns)
{
	const struct recorder *recorder = flight->recorder;
	u64 date_ns = moment_ns + recorder->stream.run->machine.realtime_offset_ns;
	time_t seconds = date_ns / NSEC_PER_SEC;
	char date[32];
	struct tm parts;

	strftime(date, sizeof(date), "%Y%m%d-%H%M%S", localtime_r(&seconds, &parts));
	return xasprintf("%s.%s.%03llu", recorder->destination.name, date,
			 date_ns % NSEC_PER_SEC / NSEC_PER_MSEC);
}

/* Only files of this run are ever removed. */
static void remember_file(struct flight *flight, const char *name)
{
	if (flight->nr_files == flight->options.keep) {
		unlink(flight->files[0]);
		free(flight->files[0]);
		memmove(flight->files, flight->files + 1, --flight->nr_files * sizeof(char *));
	}
	*array_push(flight->files, flight->nr_files) = xstrdup(name);
}

/* A full disk at night should not end the watch, so a failure shows only in the exit status. */
static void write_dated_file(struct flight *flight, bool triggered)
{
	u64 start_ns, now_ns = flight->recorder->stream.now_ns;
	AUTO_FREE char *name = dated_name(flight, triggered ? flight->triggered_ns : now_ns);
	AUTO_FREE char *comm = text_printable(flight->who.comm);
	AUTO_FREE char *reason =
		triggered ? xasprintf("%s:%u waited %s for a CPU: ", comm, flight->who.tid,
				      duration(flight->delay_ns).text)
			  : NULL;
	struct destination file;

	if (destination_open(&file, name) || flight_write(flight, &file, &start_ns) ||
	    destination_take(&file, encode_ending(now_ns)) || destination_commit(&file)) {
		flight->recorder->failed = true;
	} else {
		remember_file(flight, name);
		say("%swrote %s to %s (%s)", reason ?: "", duration(now_ns - start_ns).text, name,
		    file_size(file.size).text);
		if (triggered && start_ns > flight->triggered_ns)
			say("that file starts after the first of its delays: raise --buffer");
	}
	flight->recorder->failed |= destination_close(&file) != 0;
}

void flight_end(struct flight *flight)
{
	if (flight->due_ns != NEVER)
		write_dated_file(flight, true);
}

static void forget_old(struct flight *flight)
{
	u64 from_ns = min_u64(flight->triggered_ns, flight->recorder->stream.now_ns);

	while (flight->segments->next &&
	       flight->segments->next->start_ns + flight->options.last_ns <= from_ns)
		drop_oldest(flight);
	while (flight->segments->next && flight->size > flight->options.buffer_size) {
		if (!flight->overflowed)
			say("%s holds less than %s at this rate of events: raise --buffer",
			    file_size(flight->options.buffer_size).text,
			    duration(flight->options.last_ns).text);
		flight->overflowed = true;
		drop_oldest(flight);
	}
}

int flight_tick(struct flight *flight)
{
	const struct segment *latest = flight->latest;
	u64 now_ns = flight->recorder->stream.now_ns;
	bool full = flight->size > flight->options.buffer_size;
	/* When memory runs short, the trigger matters more than its aftermath. */
	bool due = now_ns >= flight->due_ns ||
		   (full && flight->due_ns != NEVER && now_ns >= earliest_file_ns(flight));
	bool ends = now_ns - latest->start_ns >= flight->options.last_ns / SEGMENTS ||
		    latest->size - latest->key_size >= flight->options.buffer_size / SEGMENTS;

	if ((due || ends || flight->asked) &&
	    recorder_catch_up(flight->recorder, due || flight->asked))
		return -1;
	if (due || flight->asked)
		write_dated_file(flight, due);
	flight->asked = false;
	if (due) {
		flight->written_ns = now_ns;
		flight->due_ns = flight->triggered_ns = NEVER;
		flight->delay_ns = 0;
	}
	if (ends && flight->options.trigger_ns && !flight->options.ignore_quota)
		stream_each_task(&flight->recorder->stream, watch_open_delay, flight);
	if (ends && flight_begin(flight))
		return -1;
	forget_old(flight);
	return 0;
}
