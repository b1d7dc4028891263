// SPDX-License-Identifier: BSD-2-Clause
/* Feeds whole files, ours and perf's, through the event stream to two kinds of consumer. */
#include <sys/mman.h>
#include <unistd.h>
#include <zlib.h>

#include "events/format.h"
#include "events/producer.h"
#include "latency/recorded.h"

int LLVMFuzzerTestOneInput(const u8 *data, size_t size);

/* Whoever crafts a file gets its checksums right, so the fuzzer must not be stopped by them. */
static void repair_checksums(u8 *data, size_t size)
{
	struct block_header header;

	if (size < MAGIC_SIZE || memcmp(data, RECORDING_MAGIC, MAGIC_SIZE) != 0)
		return;
	for (size_t at = MAGIC_SIZE + sizeof(u32); at + sizeof(header) <= size;) {
		size_t payload = at + sizeof(header);

		memcpy(&header, data + at, sizeof(header));
		header.payload_crc = crc32(0, data + payload, min_u64(header.size, size - payload));
		header.header_crc =
			crc32(0, (u8 *)&header, offsetof(struct block_header, header_crc));
		memcpy(data + at, &header, sizeof(header));
		at = payload + header.size;
	}
}

/* Keeps the reads of what an event points to from being dropped. */
static volatile size_t sum;

static int look(struct stream *stream, const struct stream_event *event)
{
	sum += strlen(event->task->who.comm) + strlen(event->other->who.comm) +
	       strlen(event_kind_name(event->kind));

	if (event->cpu >= stream->info.nr_cpus)
		abort();
	if (event->kind != EVENT_SWITCH)
		return 0;
	sum += strlen(left_state_name(event->state));
	if (stream->slower_ns && event->holder.task)
		sum += event->holder.task->serial;
	for (size_t i = 0; event->stack && i < event->stack->nr_frames; i++) {
		const struct stream_frame *frame = &event->stack->frames[i];

		sum += strlen(frame->symbol ?: "") + strlen(frame->path ?: "") +
		       strlen(frame->build_id ?: "");
	}
	return 0;
}

static void read_for_latency(const char *path, enum grouping grouping)
{
	struct options options = { .input_path = path,
				   .output_path = "/dev/null",
				   .grouping = grouping,
				   .output.format = FORMAT_JSON };
	struct recorded_latency recorded;
	struct tool tool = { &latency_schema,
			     recorded_latency_init(&recorded, &(struct latency_config){ 0 },
						   grouping == GROUP_CORE, &options) };

	run_tool(&tool, &options);
	recorded_latency_free(&recorded);
}

static void read_events(const char *path, u64 slower_ns)
{
	static const struct stream_ops ops = { .event = look };
	struct options options = { .input_path = path, .output_path = "/dev/null" };
	struct stream stream;

	stream_init(&stream, &ops, NULL, &options);
	stream.unfiltered = true;
	stream.slower_ns = slower_ns;
	run_tool(&(struct tool){ &latency_schema, &stream.source }, &options);
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	static const enum grouping groupings[] = { GROUP_THREAD, GROUP_PROCESS, GROUP_CGROUP,
						   GROUP_CORE };
	AUTO_FREE u8 *copy = memcpy(xcalloc(1, size + 1), data, size);
	int fd = memfd_create("input", 0);
	AUTO_FREE char *path = xasprintf("/proc/self/fd/%d", fd);
	u32 choice = crc32(0, data, size);

	repair_checksums(copy, size);
	if (write(fd, copy, size) != (ssize_t)size)
		abort();
	read_for_latency(path, groupings[choice % ARRAY_SIZE(groupings)]);
	read_events(path, choice / ARRAY_SIZE(groupings) % 2);
	close(fd);
	return 0;
}
