// SPDX-License-Identifier: BSD-2-Clause
/* Writes the live stream to a recording. */
#include "record/recorder.h"

#include <unistd.h>

#include "host/quota.h"
#include "record/flight.h"

#define FLUSH_EVERY_NS (850 * NSEC_PER_MSEC) /* so a kill loses at most a second */
#define COUNTS_EVERY_NS (950 * NSEC_PER_MSEC)
#define COUNTS_TIME_SHARE 200 /* with many cgroups, they are read more seldom */
#define TIDY_EVERY_NS (60 * NSEC_PER_SEC)

struct defined {
	u64 key; /* twice the id, plus one for a stack */
	UT_hash_handle hh;
};

static struct recorder *recorder_of(struct stream *stream)
{
	return container_of(stream, struct recorder, stream);
}

/* Returns whether this is the first time since the last key. */
static bool is_new(struct recorder *recorder, bool is_stack, u64 id)
{
	u64 key = 2 * id + is_stack;
	struct defined *defined;

	HASH_FIND(hh, recorder->defined, &key, sizeof(key), defined);
	if (defined)
		return false;
	defined = xcalloc(1, sizeof(*defined));
	defined->key = key;
	HASH_ADD(hh, recorder->defined, key, sizeof(key), defined);
	return true;
}

/* Writes first what the event refers to. */
static int write_with_care(struct recorder *recorder, const struct raw_event *event)
{
	struct stream *stream = &recorder->stream;

	if (event->kind == NOTE_TASK) {
		u64 id = ((const struct described *)event)->note.who.cgroup;

		if (is_new(recorder, false, id) &&
		    encode_cgroup(recorder->encoder, machine_cgroup(&stream->run->machine, id)))
			return -1;
	}
	if (event->kind == EVENT_SWITCH && event->value && is_new(recorder, true, event->value) &&
	    encode_stack(recorder->encoder, event->value, stack_find(stream, event->value)))
		return -1;
	if (event->kind == EVENT_LOST && stream->tap_only)
		report_lose(stream->run->report, &lost_overflow, event->value);
	return encode_event(recorder->encoder, event);
}

static int write_events(struct stream *stream, const struct raw_event *events, size_t count)
{
	struct recorder *recorder = recorder_of(stream);

	while (count) {
		ssize_t taken = encode_plain_events(recorder->encoder, events, count);

		if (taken < 0 || (!taken && write_with_care(recorder, events)))
			return -1;
		events += taken ?: 1;
		count -= taken ?: 1;
	}
	return 0;
}

struct key {
	struct recorder *recorder;
	int result;
};

static void write_task(void *context, struct task *task)
{
	struct key *key = context;
	struct described one = {
		{ key->recorder->stream.now_ns, task->key, .prio = task->prio, .kind = NOTE_TASK,
		  .state = task->state.phase },
		{ task->who, (task->traced ? TASK_TRACED : 0) | (task->kernel ? TASK_KERNEL : 0),
		  tracked_of(task)->switches, task->cpu },
	};

	if (!key->result && tracked_of(task)->described)
		key->result = write_with_care(key->recorder, &one.head);
}

int recorder_write_key(struct recorder *recorder)
{
	struct key key = { recorder };

	hash_destroy(recorder->defined, free);
	stream_each_task(&recorder->stream, write_task, &key);
	return key.result;
}

struct bytes recorder_opening(const struct recorder *recorder, u64 start_ns)
{
	const struct run *run = recorder->stream.run;
	struct stream_info info = recorder->stream.info;

	info.start_ns = start_ns;
	info.recorded_cpus = run->options->has_cpus ? &run->options->cpus : NULL;
	return encode_opening(&info, &run->machine);
}

static int write_block(void *context, struct bytes block)
{
	struct recorder *recorder = context;

	if (!recorder->flight)
		return destination_take(&recorder->destination, block);
	flight_add(recorder->flight, block);
	return 0;
}

static void container_named(void *context, const struct cgroup *cgroup)
{
	struct recorder *recorder = context;

	recorder->failed |= encode_cgroup(recorder->encoder, cgroup) != 0;
}

static void write_quota(void *context, const char *path, const struct quota *quota)
{
	struct recorder *recorder = context;

	recorder->failed |= encode_quota(recorder->encoder, path, quota) != 0;
}

static void write_quotas(struct recorder *recorder)
{
	quota_watch_collect(recorder->stream.quotas, write_quota, recorder);
}

static int write_losses(struct recorder *recorder, const struct report *report)
{
	for (const struct loss_count *loss = report->losses;
	     loss < report->losses + report->nr_losses; loss++) {
		for (u32 cause = 0; cause < NR_UNTIMED_LOSSES; cause++) {
			u64 *written = &recorder->losses_written[cause];

			if (loss->kind != untimed_losses[cause] || loss->count == *written)
				continue;
			if (encode_loss(recorder->encoder, cause, loss->count - *written))
				return -1;
			*written = loss->count;
		}
	}
	return 0;
}

static int write_new_losses(struct recorder *recorder)
{
	return live_count_losses(&recorder->stream)
		       ?: write_losses(recorder, recorder->stream.run->report);
}

int recorder_catch_up(struct recorder *recorder, bool whole)
{
	if (whole)
		write_quotas(recorder);
	return write_new_losses(recorder) ?: encoder_flush(recorder->encoder);
}

/* What no event tells of. It goes in now and then, so that a file that is cut short has it too. */
static int write_counts(struct recorder *recorder)
{
	u64 began_ns = monotonic_ns();
	int result;

	write_quotas(recorder);
	result = write_new_losses(recorder);
	recorder->counts_due_ns =
		recorder->stream.now_ns +
		max_u64(COUNTS_EVERY_NS, COUNTS_TIME_SHARE * (monotonic_ns() - began_ns));
	return result;
}

static int begin(struct stream *stream)
{
	struct recorder *recorder = recorder_of(stream);

	if (!recorder->to_file) {
		recorder->destination.sink = &stream->run->sink;
		if (isatty(stream->run->options->output.fd))
			return fail(
				"%s is a terminal, and a recording is binary: pipe it, or name a file",
				recorder->destination.name);
	}
	stream->run->machine.container_named = container_named;
	stream->run->machine.container_named_context = recorder;
	recorder->flushed_ns = recorder->tidied_ns = stream->now_ns;
	recorder->counts_due_ns = stream->now_ns + COUNTS_EVERY_NS;
	quota_watch_all(stream->quotas);
	if (recorder->flight)
		return flight_begin(recorder->flight);
	if (write_block(recorder, recorder_opening(recorder, stream->now_ns)))
		return -1;
	return recorder_write_key(recorder) ?: encoder_flush(recorder->encoder);
}

static int watch(struct stream *stream, const struct stream_event *event)
{
	if (recorder_of(stream)->flight)
		flight_watch(recorder_of(stream)->flight, event);
	return 0;
}

static int flush(struct stream *stream)
{
	struct recorder *recorder = recorder_of(stream);

	/* Cgroups come and go all night. */
	if (stream->now_ns - recorder->tidied_ns > TIDY_EVERY_NS) {
		hash_destroy(recorder->defined, free);
		recorder->tidied_ns = stream->now_ns;
	}
	if (stream->now_ns >= recorder->counts_due_ns && write_counts(recorder))
		return -1;
	if (recorder->flight)
		return flight_tick(recorder->flight);
	/* By now the workload has started, so a mistyped command has replaced nothing. */
	if (destination_commit(&recorder->destination))
		return -1;
	if (recorder->to_file && stream->now_ns - recorder->flushed_ns < FLUSH_EVERY_NS)
		return 0;
	recorder->flushed_ns = stream->now_ns;
	return encoder_flush(recorder->encoder);
}

struct short_text file_size(u64 bytes)
{
	struct short_text size;

	snprintf(size.text, sizeof(size.text), "%.1f %s", bytes / (bytes < 999950 ? 1e3 : 1e6),
		 bytes < 999950 ? "kB" : "MB");
	return size;
}

static int conclude(struct run *run, struct report **finished, bool last)
{
	struct recorder *recorder = run->tool->context;
	struct destination *destination = &recorder->destination;
	const struct report *report = *finished;
	u64 start_ns = report->start_ns, nr_switches = encoder_nr_switches(recorder->encoder);

	write_quotas(recorder);
	if (write_losses(recorder, report) || encoder_flush(recorder->encoder))
		return -1;
	if (recorder->flight)
		flight_end(recorder->flight);
	if ((recorder->flight && recorder->to_file &&
	     destination_open(destination, destination->name)) ||
	    (recorder->flight && flight_write(recorder->flight, destination, &start_ns)) ||
	    destination_take(destination, encode_ending(report->end_ns)) ||
	    destination_commit(destination))
		return -1;
	if (recorder->flight)
		say("wrote the last %s to %s (%s)", duration(report->end_ns - start_ns).text,
		    destination->name, file_size(destination->size).text);
	else
		say("wrote %llu switch%s in %s to %s (%s)", nr_switches,
		    nr_switches == 1 ? "" : "es", duration(report->end_ns - start_ns).text,
		    destination->name, file_size(destination->size).text);
	print_notes(&run->options->output, report, stderr);
	return destination_close(destination) || recorder->failed ? -1 : 0;
}

static bool on_signal(struct run *run, int number)
{
	struct recorder *recorder = run->tool->context;

	if (number != SIGUSR2)
		return false;
	if (recorder->flight && recorder->to_file)
		flight_ask(recorder->flight);
	else
		say("SIGUSR2 does nothing without --last and a file to write to");
	return true;
}

int record(const char *path, bool stacks, const struct flight_options *flight,
	   struct options *options)
{
	static const struct stream_ops ops = { begin, watch, flush, .ignores_wakeups = true };
	static const struct column none[1];
	static const struct schema schema = { .tool = "record", .columns = none };
	bool to_stdout = destination_is_stdout(path);
	struct recorder recorder = { .destination = { to_stdout ? "standard output" : path,
						      .fd = -1 },
				     .to_file = destination_is_file(path) };
	struct tool tool = { &schema,
			     &recorder.stream.source,
			     &recorder,
			     .present = conclude,
			     .signal = on_signal,
			     .data_on_stdout = to_stdout };
	int status = options->command ? EXIT_OUR_FAILURE : EXIT_FAILURE;

	if (flight->trigger_ns && !recorder.to_file)
		usage_error("--trigger writes a file each time, so -o must name a regular one");
	options->output_path = recorder.to_file || to_stdout ? NULL : path;
	stream_init(&recorder.stream, &ops, &recorder, options);
	recorder.stream.task_size = sizeof(u64); /* for the flight recorder */
	recorder.stream.tap = write_events;
	recorder.stream.tap_only = !flight->last_ns;
	recorder.stream.wants_quotas = true;
	recorder.stream.wants_stacks = stacks;
	recorder.stream.wants_throttling = flight->ignore_quota;
	recorder.encoder = encoder_new(write_block, &recorder);
	recorder.flight = flight->last_ns ? flight_new(&recorder, flight) : NULL;
	/* A flight recorder only tries its file now, so that a kill leaves none behind. */
	if (recorder.to_file && (destination_open(&recorder.destination, path) ||
				 (recorder.flight && destination_close(&recorder.destination))))
		options_free(options);
	else
		status = run_tool(&tool, options);
	destination_close(&recorder.destination);
	flight_free(recorder.flight);
	encoder_free(recorder.encoder);
	hash_destroy(recorder.defined, free);
	return status;
}
