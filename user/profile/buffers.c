// SPDX-License-Identifier: BSD-2-Clause
/* Reads function_graph's binary events, and merges them in time. */
#include "profile/buffers.h"

#include <kbuffer.h>
#include <sys/sysinfo.h>
#include <tracefs.h>

#include "util/alloc.h"
#include "util/file.h"

/* A field that this kernel lacks has no size, and reads as 0. */
struct field {
	int offset;
	int size;
};

struct layout {
	int id;
	struct field tid, function, depth, called, returned, too_deep;
};

struct reader {
	struct tracefs_cpu *buffer;
	struct kbuffer *parser;
	void *page;
	const char *record; /* the next one; NULL if the buffer was empty */
	unsigned long long time_ns;
	u32 cpu;
};

struct buffers {
	struct tracefs_instance *instance;
	struct layout entry, exit;
	struct reader *readers;
	size_t nr_readers;
	struct reader **heap; /* those with a record before the horizon; the earliest first */
	size_t heap_size;
	u64 horizon_ns;
	u64 blind_until_ns;
	u64 overruns;
	struct graph_event event;
};

static struct field field_of(struct tep_event *event, const char *name)
{
	const struct tep_format_field *field = tep_find_any_field(event, name);

	return field ? (struct field){ field->offset, field->size } : (struct field){ 0 };
}

static int read_layout(const char *name, struct layout *layout)
{
	int size;
	AUTO_FREE char *format = tracefs_event_file_read(NULL, "ftrace", name, "format", &size);
	struct tep_handle *parser = tep_alloc();
	struct tep_event *event = NULL;

	if (format && parser)
		tep_parse_format(parser, &event, format, size, "ftrace");
	if (event)
		*layout = (struct layout){
			event->id,
			field_of(event, "common_pid"),
			field_of(event, "func"),
			field_of(event, "depth"),
			field_of(event, "calltime"),
			field_of(event, "rettime"),
			field_of(event, "overrun"),
		};
	tep_free(parser);
	return layout->function.size && layout->depth.size ? 0 : -1;
}

static u64 read_field(const char *record, struct field field)
{
	u64 wide = 0;
	u32 narrow = 0;

	if (field.size == sizeof(wide))
		memcpy(&wide, record + field.offset, sizeof(wide));
	else if (field.size)
		memcpy(&narrow, record + field.offset, sizeof(narrow));
	return wide | narrow;
}

static int open_readers(struct buffers *buffers)
{
	for (int cpu = 0; cpu < get_nprocs_conf(); cpu++) {
		struct reader *reader = array_push(buffers->readers, buffers->nr_readers);

		reader->cpu = cpu;
		reader->buffer = tracefs_cpu_open(buffers->instance, cpu, true);
		if (!reader->buffer)
			return fail("cannot open ftrace's buffer for CPU %d: %m", cpu);
		reader->page = xcalloc(1, tracefs_cpu_read_size(reader->buffer));
		reader->parser = kbuffer_alloc(KBUFFER_LSIZE_8, KBUFFER_ENDIAN_LITTLE);
		if (!reader->parser)
			out_of_memory();
	}
	buffers->heap = xcalloc(buffers->nr_readers, sizeof(*buffers->heap));
	return 0;
}

struct buffers *buffers_open(struct tracefs_instance *instance)
{
	struct buffers *buffers = xcalloc(1, sizeof(*buffers));

	buffers->instance = instance;
	if (read_layout("funcgraph_entry", &buffers->entry) ||
	    read_layout("funcgraph_exit", &buffers->exit) || !buffers->exit.called.size ||
	    !buffers->exit.returned.size)
		say("this kernel's function_graph events have an unknown format: use \"waitscope func\"");
	else if (!open_readers(buffers))
		return buffers;
	buffers_close(buffers);
	return NULL;
}

void buffers_close(struct buffers *buffers)
{
	if (!buffers)
		return;
	for (size_t i = 0; i < buffers->nr_readers; i++) {
		tracefs_cpu_close(buffers->readers[i].buffer);
		kbuffer_free(buffers->readers[i].parser);
		free(buffers->readers[i].page);
	}
	free(buffers->readers);
	free(buffers->heap);
	free(buffers);
}

/* A CPU that has never been online has no buffer, and its reads fail. */
static void refill(struct buffers *buffers, struct reader *reader)
{
	while (!reader->record && tracefs_cpu_read(reader->buffer, reader->page, true) > 0) {
		kbuffer_load_subbuffer(reader->parser, reader->page);
		if (kbuffer_missed_events(reader->parser))
			buffers->blind_until_ns =
				max_u64(buffers->blind_until_ns, kbuffer_timestamp(reader->parser));
		reader->record = kbuffer_read_event(reader->parser, &reader->time_ns);
	}
}

static bool is_due(const struct buffers *buffers, const struct reader *reader)
{
	return reader->record && reader->time_ns < buffers->horizon_ns;
}

static void sift_down(struct buffers *buffers, size_t at)
{
	struct reader **heap = buffers->heap;

	for (size_t child; (child = 2 * at + 1) < buffers->heap_size; at = child) {
		struct reader *parent = heap[at];

		child += child + 1 < buffers->heap_size &&
			 heap[child + 1]->time_ns < heap[child]->time_ns;
		if (parent->time_ns <= heap[child]->time_ns)
			break;
		heap[at] = heap[child];
		heap[child] = parent;
	}
}

/*
 * An event from before the horizon may still be in the making. Its task is then in the middle of
 * writing it, so each task's own events stay in order, and that is all that matters.
 */
void buffers_begin(struct buffers *buffers, u64 horizon_ns)
{
	buffers->horizon_ns = horizon_ns;
	buffers->heap_size = 0;
	for (size_t i = 0; i < buffers->nr_readers; i++) {
		refill(buffers, &buffers->readers[i]);
		if (is_due(buffers, &buffers->readers[i]))
			buffers->heap[buffers->heap_size++] = &buffers->readers[i];
	}
	for (size_t i = buffers->heap_size / 2; i--;)
		sift_down(buffers, i);
}

static bool decode(struct buffers *buffers, const struct reader *reader)
{
	struct graph_event *event = &buffers->event;
	const char *record = reader->record;
	const struct layout *layout;
	u16 id;

	memcpy(&id, record, sizeof(id));
	if (id != buffers->entry.id && id != buffers->exit.id)
		return false;
	event->is_return = id == buffers->exit.id;
	layout = event->is_return ? &buffers->exit : &buffers->entry;
	event->time_ns = reader->time_ns;
	event->cpu = reader->cpu;
	event->blind_until_ns = buffers->blind_until_ns;
	event->tid = read_field(record, layout->tid);
	event->function = read_field(record, layout->function);
	event->depth = read_field(record, layout->depth);
	if (event->is_return) {
		event->duration_ns =
			read_field(record, layout->returned) - read_field(record, layout->called);
		event->too_deep = read_field(record, layout->too_deep);
	}
	return true;
}

const struct graph_event *buffers_next(struct buffers *buffers)
{
	while (buffers->heap_size) {
		struct reader *reader = buffers->heap[0];
		bool ours = decode(buffers, reader);

		reader->record = kbuffer_next_event(reader->parser, &reader->time_ns);
		refill(buffers, reader);
		if (!is_due(buffers, reader))
			buffers->heap[0] = buffers->heap[--buffers->heap_size];
		sift_down(buffers, 0);
		if (ours)
			return &buffers->event;
	}
	return NULL;
}

u64 buffers_take_overruns(struct buffers *buffers)
{
	static const char *const keys[] = { "overrun:", "commit overrun:", "dropped events:" };
	u64 before = buffers->overruns;

	buffers->overruns = 0;
	for (size_t cpu = 0; cpu < buffers->nr_readers; cpu++) {
		AUTO_FREE char *file = xasprintf("per_cpu/cpu%zu/stats", cpu);
		AUTO_FREE char *stats = tracefs_instance_file_read(buffers->instance, file, NULL);
		u64 count;

		for (size_t i = 0; stats && i < ARRAY_SIZE(keys); i++) {
			if (find_keyed_number(stats, keys[i], &count))
				buffers->overruns += count;
		}
	}
	return buffers->overruns - before;
}
