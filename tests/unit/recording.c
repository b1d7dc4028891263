// SPDX-License-Identifier: BSD-2-Clause
/* The recording format: what goes in comes out, and what is damaged is refused. */
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "events/encoder.h"
#include "events/format.h"
#include "events/state.h"
#include "test.h"
#include "util/file.h"

#define FILE_NAME "test.data"
#define START_NS (1000 * NSEC_PER_SEC)
#define MS NSEC_PER_MSEC

struct writer {
	FILE *file;
	struct encoder *encoder;
	struct machine machine;
};

static int append(void *context, struct bytes bytes)
{
	assert_equal(fwrite(bytes.data, 1, bytes.size, context), bytes.size);
	free(bytes.data);
	return 0;
}

static struct writer writer_open(void)
{
	struct writer writer = { fopen(FILE_NAME, "w") };

	writer.encoder = encoder_new(append, writer.file);
	topology_place(&writer.machine.topology, 1)->present = true;
	append(writer.file,
	       encode_opening(&(struct stream_info){ .start_ns = START_NS }, &writer.machine));
	return writer;
}

static void writer_close(struct writer *writer, u64 end_ns)
{
	encoder_flush(writer->encoder);
	append(writer->file, encode_ending(end_ns));
	fclose(writer->file);
	encoder_free(writer->encoder);
	machine_close(&writer->machine);
}

/* What a consumer saw of an event. */
struct seen {
	struct raw_event raw;
	struct identity who;
	struct spans in, out;
	u32 holder;
	u64 held_ns;
	size_t nr_frames;
	char symbol[32]; /* of the outermost frame */
};

struct reading {
	const char *path;
	u64 slower_ns;
	struct seen *events;
	size_t count;
	u64 lost;
	u64 duration_ns;
	int status;
	const char *messages;
};

static int note_event(struct stream *stream, const struct stream_event *event)
{
	struct reading *reading = stream->context;
	struct seen *seen = array_push(reading->events, reading->count);
	bool is_switch = event->kind == EVENT_SWITCH;

	seen->raw = (struct raw_event){ event->time_ns,	   event->task->key,
					event->other->key, .prio = event->task->prio,
					.cpu = event->cpu, .kind = event->kind };
	seen->who = event->task->who;
	if (event->kind == EVENT_LOST)
		seen->raw.value = event->nr_lost;
	else if (event->kind == EVENT_MIGRATE)
		seen->raw.value = event->from_cpu << 16 | event->to_cpu;
	else if (!is_switch && event->kind <= EVENT_WAKEUP_NEW)
		seen->raw.value = event->to_cpu;
	if (!is_switch)
		return 0;
	seen->raw.state = event->state;
	seen->raw.other_prio = event->next->prio;
	seen->in = event->in;
	seen->out = event->out;
	seen->holder = event->holder.task ? event->holder.task->key : 0;
	seen->held_ns = event->holder.held_ns;
	seen->nr_frames = event->stack ? event->stack->nr_frames : 0;
	if (seen->nr_frames)
		snprintf(seen->symbol, sizeof(seen->symbol), "%s",
			 event->stack->frames[seen->nr_frames - 1].symbol ?: "");
	return 0;
}

static int note_report(struct run *run, struct report **report, bool last)
{
	struct reading *reading = run->tool->context;

	reading->lost = report_lost(*report);
	reading->duration_ns = (*report)->end_ns - (*report)->start_ns;
	return 0;
}

static struct reading read_back(struct reading reading)
{
	static const struct stream_ops ops = { .event = note_event };
	static const struct column none[1];
	static const struct schema schema = { .tool = "test", .columns = none };
	struct options options = { .input_path = reading.path ?: FILE_NAME };
	int saved = dup(STDERR_FILENO), log = creat("messages", 0600);
	AUTO_FREE char *messages = NULL;
	struct stream stream;

	stream_init(&stream, &ops, &reading, &options);
	stream.unfiltered = true;
	stream.slower_ns = reading.slower_ns;
	dup2(log, STDERR_FILENO);
	reading.status = run_tool(
		&(struct tool){ &schema, &stream.source, &reading, .present = note_report },
		&options);
	dup2(saved, STDERR_FILENO);
	close(saved);
	close(log);
	messages = read_text("messages");
	reading.messages = text("%s", messages);
	at_test_end(free, reading.events);
	return reading;
}

#define READ(...) read_back((struct reading){ __VA_ARGS__ })

/* Of any size, small ones as often as large. */
static u64 any_number(unsigned int *seed, int bits)
{
	u64 value = (u64)rand_r(seed) << 31 ^ rand_r(seed);

	return value & ((1ULL << rand_r(seed) % (bits + 1)) - 1);
}

static struct raw_event any_event(unsigned int *seed, u64 after_ns)
{
	static const u8 kinds[] = { EVENT_SWITCH,     EVENT_SWITCH,  EVENT_WAKING, EVENT_WAKEUP,
				    EVENT_WAKEUP_NEW, EVENT_MIGRATE, EVENT_LOST };
	struct raw_event event = { after_ns + any_number(seed, 36),
				   .kind = kinds[rand_r(seed) % ARRAY_SIZE(kinds)] };

	event.cpu = any_number(seed, 13);
	if (event.kind == EVENT_LOST) {
		event.value = any_number(seed, 32);
		return event;
	}
	/* Few tasks, with keys from the whole range. */
	event.task = any_number(seed, 8) * 0x9e3779b1;
	event.other = (event.task + 1 + any_number(seed, 4)) * (rand_r(seed) % 8 || !event.task);
	event.prio = rand_r(seed) % 4 ? 120 : rand_r(seed) % 141 - 1;
	if (event.kind == EVENT_SWITCH) {
		event.state = rand_r(seed) % LEFT_DEAD;
		event.other_prio = rand_r(seed) % 4 ? 120 : rand_r(seed) % 141 - 1;
	} else {
		event.value = any_number(seed, 13);
		event.value |= event.kind == EVENT_MIGRATE ? any_number(seed, 13) << 16 : 0;
	}
	return event;
}

static struct raw_event *write_any(unsigned int seed, size_t count, size_t per_block)
{
	struct raw_event *events = xcalloc(count, sizeof(*events));
	struct writer writer = writer_open();

	at_test_end(free, events);
	for (size_t i = 0; i < count; i++) {
		events[i] = any_event(&seed, i ? events[i - 1].time_ns : START_NS);
		if (i % 2 || !encode_plain_events(writer.encoder, &events[i], 1))
			encode_event(writer.encoder, &events[i]);
		if (i % per_block == per_block - 1)
			encoder_flush(writer.encoder);
	}
	writer_close(&writer, events[count - 1].time_ns);
	return events;
}

static void assert_events(const struct reading *reading, const struct raw_event *expected)
{
	for (size_t i = 0; i < reading->count; i++) {
		struct raw_event got = reading->events[i].raw;

		got.prio = got.kind == EVENT_LOST ? 0 : got.prio;
		assert_memory_equal(&got, &expected[i], sizeof(got));
	}
}

TEST(any_events_come_back_as_they_were, UNIT)
{
	for (unsigned int seed = 1; seed <= 12; seed++) {
		size_t count = seed == 1 ? MAX_BLOCK_RECORDS + 1000 : 3000;
		struct raw_event *events = write_any(seed, count, seed == 1 ? count : seed * seed);
		struct reading reading = READ(0);

		assert_equal(reading.status, 0);
		assert_equal(reading.count, count);
		assert_events(&reading, events);
	}
}

static void describe(struct writer *writer, u64 ns, u32 key, const struct identity *who,
		     enum phase phase)
{
	struct described one = { { ns, key, .prio = 120, .kind = NOTE_TASK, .state = phase },
				 { *who, TASK_TRACED } };

	encode_event(writer->encoder, &one.head);
}

TEST(any_identities_come_back_as_they_were, UNIT)
{
	struct identity *whos = xcalloc(2000, sizeof(*whos));
	struct writer writer = writer_open();
	struct reading reading;
	unsigned int seed = 7;

	at_test_end(free, whos);
	for (size_t i = 0; i < 2000; i++) {
		u32 key = 1 + any_number(&seed, 22);

		whos[i] = (struct identity){ 1 + any_number(&seed, 61), any_number(&seed, 61),
					     any_number(&seed, 61), any_number(&seed, 32),
					     any_number(&seed, 32) };
		for (int at = rand_r(&seed) % COMM_LEN; at--;)
			whos[i].comm[at] = 1 + rand_r(&seed) % 255;
		describe(&writer, START_NS + i, key, &whos[i], PHASE_ASLEEP);
		encode_event(writer.encoder,
			     &(struct raw_event){ START_NS + i, key, .kind = EVENT_RENAME });
	}
	writer_close(&writer, START_NS + MS);
	reading = READ(0);
	assert_equal(reading.count, 2000);
	for (size_t i = 0; i < reading.count; i++)
		assert_memory_equal(&reading.events[i].who, &whos[i], sizeof(*whos));
}

static off_t file_length(void)
{
	struct stat file;

	assert_equal(stat(FILE_NAME, &file), 0);
	return file.st_size;
}

TEST(a_file_cut_anywhere_reads_up_to_its_last_whole_block, UNIT)
{
	struct raw_event *events = write_any(1, 30, 10);
	size_t most = 0;

	for (off_t size = file_length() - 1; size >= 0; size--) {
		struct reading reading;

		assert_equal(truncate(FILE_NAME, size), 0);
		reading = READ(0);
		assert_equal(reading.count % 10, 0);
		assert_events(&reading, events);
		assert_contains(reading.messages, !size		      ? "is empty"
						  : size < MAGIC_SIZE ? "is no recording"
								      : "was cut short");
		assert_true(!reading.status || !reading.count);
		most = max_u64(most, reading.count);
	}
	assert_equal(most, 30);
}

static void flip(off_t at, u8 bits)
{
	int fd = open(FILE_NAME, O_RDWR);
	u8 byte = 0;

	assert_equal(pread(fd, &byte, 1, at), 1);
	byte ^= bits;
	assert_equal(pwrite(fd, &byte, 1, at), 1);
	close(fd);
}

TEST(a_flipped_bit_anywhere_is_an_error, UNIT)
{
	struct raw_event *events = write_any(2, 30, 10);

	for (off_t at = 0; at < file_length(); at++) {
		struct reading reading;

		flip(at, 1 << at % 8);
		reading = READ(0);
		assert_equal(reading.status, 1);
		assert_events(&reading, events);
		assert_contains(reading.messages, at < MAGIC_SIZE	? "is no recording"
						  : at < MAGIC_SIZE + 4 ? "use a newer one"
									: "is damaged at byte");
		flip(at, 1 << at % 8);
	}
}

static void put_switch(struct writer *writer, u64 ms, u32 cpu, u32 prev, u32 next, u8 state)
{
	encode_event(writer->encoder, &(struct raw_event){ START_NS + ms * MS, prev, next,
							   .cpu = cpu, .state = state });
}

static void put_deed(struct writer *writer, u64 ms, u8 kind, u32 task, u32 value)
{
	encode_event(writer->encoder,
		     &(struct raw_event){ START_NS + ms * MS, task, .value = value, .kind = kind });
}

enum {
	VICTIM = 10,
	HOG,
	KWORKER
};

static struct writer three_tasks(void)
{
	struct writer writer = writer_open();

	for (u32 key = VICTIM; key <= KWORKER; key++)
		describe(&writer, START_NS, key, &(struct identity){ key, .tid = key },
			 key == HOG ? PHASE_RUNNING : PHASE_ASLEEP);
	return writer;
}

TEST(the_holder_is_who_ran_longest_where_the_wait_was, UNIT)
{
	struct writer writer = three_tasks();
	struct reading reading;

	put_deed(&writer, 10, EVENT_WAKEUP, VICTIM, 0);
	put_deed(&writer, 49, EVENT_WAKEUP, KWORKER, 0);
	put_switch(&writer, 49, 0, HOG, KWORKER, LEFT_PREEMPTED);
	put_switch(&writer, 50, 0, KWORKER, VICTIM, LEFT_IDLE);
	put_switch(&writer, 51, 0, VICTIM, HOG, LEFT_PREEMPTED);
	put_deed(&writer, 81, EVENT_MIGRATE, VICTIM, 1);
	put_switch(&writer, 82, 1, 0, VICTIM, LEFT_RUNNABLE);
	writer_close(&writer, START_NS + 100 * MS);

	reading = READ(.slower_ns = 20 * MS);
	assert_equal(reading.count, 2);
	assert_equal(reading.events[0].in.delay.ns, 40 * MS);
	assert_equal(reading.events[0].holder, HOG);
	assert_equal(reading.events[0].held_ns, 39 * MS);
	assert_equal(reading.events[1].in.delay.ns, 31 * MS);
	assert_equal(reading.events[1].holder, HOG);
	assert_equal(reading.events[1].held_ns, 30 * MS);
	assert_equal(reading.lost, 0);
}

TEST(the_holder_is_found_behind_thousands_of_switches, UNIT)
{
	struct writer writer = three_tasks();
	struct reading reading;

	put_deed(&writer, 10, EVENT_WAKEUP, VICTIM, 0);
	for (u32 ms = 3010; ms < 5010; ms += 2) {
		put_switch(&writer, ms, 0, ms == 3010 ? HOG : 99, KWORKER, LEFT_PREEMPTED);
		put_switch(&writer, ms + 1, 0, KWORKER, 99, LEFT_PREEMPTED);
	}
	put_switch(&writer, 5010, 0, 99, VICTIM, LEFT_SLEEPING);
	writer_close(&writer, START_NS + 6000 * MS);

	reading = READ(.slower_ns = 4000 * MS);
	assert_equal(reading.count, 1);
	assert_equal(reading.events[0].holder, HOG);
	assert_near(reading.events[0].held_ns, 3000 * MS, 0.05);
}

TEST(losses_without_a_time_add_up, UNIT)
{
	struct writer writer = three_tasks();

	for (u32 cause = 0; cause < NR_UNTIMED_LOSSES; cause++)
		encode_loss(writer.encoder, cause, 1 << cause);
	writer_close(&writer, START_NS + MS);
	assert_equal(READ(0).lost, (1 << NR_UNTIMED_LOSSES) - 1);
}

TEST(no_span_crosses_a_gap, UNIT)
{
	struct writer writer = three_tasks();
	struct reading reading;

	put_deed(&writer, 1, EVENT_WAKEUP, VICTIM, 0);
	put_deed(&writer, 90, EVENT_LOST, 0, 7);
	put_deed(&writer, 90, NOTE_COUNT, HOG, 2);
	put_deed(&writer, 90, NOTE_COUNT, VICTIM, 2);
	put_switch(&writer, 90, 0, HOG, VICTIM, LEFT_PREEMPTED);
	put_switch(&writer, 95, 0, VICTIM, HOG, LEFT_SLEEPING);
	writer_close(&writer, START_NS + 100 * MS);

	reading = READ(0);
	assert_equal(reading.events[1].raw.value, 7);
	assert_equal(reading.events[2].out.run.kind, SPAN_NONE);
	assert_equal(reading.events[2].in.delay.kind, SPAN_NONE);
	assert_equal(reading.events[3].out.run.ns, 5 * MS);
	assert_equal(reading.events[3].in.delay.ns, 5 * MS);
	/* The hog was switched in twice, and the victim three times, with no delay to show. */
	assert_equal(reading.lost, 7 + 2 + 3);
}

TEST(a_task_first_seen_at_a_waking_loses_nothing, UNIT)
{
	struct described late = { { START_NS + MS, 99, .kind = NOTE_TASK, .state = PHASE_ASLEEP },
				  { { 5, .tid = 99 }, TASK_TRACED, 5000 } };
	struct writer writer = three_tasks();
	struct reading reading;

	put_deed(&writer, 1, EVENT_WAKING, 99, 0);
	encode_event(writer.encoder, &late.head);
	put_deed(&writer, 2, EVENT_WAKEUP, 99, 0);
	put_deed(&writer, 5, NOTE_COUNT, 99, 5000);
	put_switch(&writer, 5, 0, HOG, 99, LEFT_PREEMPTED);
	writer_close(&writer, START_NS + 10 * MS);

	reading = READ(0);
	assert_equal(reading.events[2].in.delay.ns, 3 * MS);
	assert_equal(reading.lost, 0);
}

/* Never record this file anew: every release must read it. Add one for each new format. */
TEST(the_first_format_still_reads, UNIT)
{
	struct reading reading = READ(.path = text("%s/data/format-1.data", tests_dir()));
	u64 kinds[NR_EVENT_KINDS] = { 0 }, delay_ns = 0, named_stacks = 0;

	for (size_t i = 0; i < reading.count; i++) {
		kinds[reading.events[i].raw.kind]++;
		delay_ns += reading.events[i].in.delay.ns;
		named_stacks += reading.events[i].nr_frames > 3 && reading.events[i].symbol[0];
	}
	assert_string_equal(reading.messages, "");
	for (int kind = 0; kind < EVENT_LOST; kind++)
		assert_at_least(kinds[kind], 1);
	assert_equal(reading.count, 606);
	assert_equal(kinds[EVENT_SWITCH], 422);
	assert_equal(delay_ns, 1977734331);
	assert_equal(named_stacks, 34);
	assert_equal(reading.duration_ns, 2473162344);
	/* At the exec of a second thread, which changes tids. */
	assert_equal(reading.lost, 1);
}
