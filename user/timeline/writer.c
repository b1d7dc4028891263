// SPDX-License-Identifier: BSD-2-Clause
/* Writes Perfetto's packets. */
#include "timeline/writer.h"

#define BATCH_SIZE 2048

void writer_open(struct writer *writer, FILE *file)
{
	*writer = (struct writer){ file, xcalloc(BATCH_SIZE, sizeof(struct held_event)) };
}

void writer_packet(struct writer *writer, Pf__Packet *packet)
{
	Pf__Trace trace = PF__TRACE__INIT;
	size_t size;

	SET(packet, trusted_packet_sequence_id, 1);
	trace.n_packet = 1;
	trace.packet = &packet;
	size = pf__trace__get_packed_size(&trace);
	if (size > writer->buffer_size) {
		writer->buffer = xreallocarray(writer->buffer, size, 1);
		writer->buffer_size = size;
	}
	fwrite(writer->buffer, 1, pf__trace__pack(&trace, writer->buffer), writer->file);
}

static void write_bundle(struct writer *writer, u32 cpu, Pf__Event **events, size_t count)
{
	Pf__Packet packet = PF__PACKET__INIT;
	Pf__Bundle bundle = PF__BUNDLE__INIT;

	SET(&bundle, cpu, cpu);
	bundle.event = events;
	bundle.n_event = count;
	if (!count)
		SET(&bundle, lost_events, true);
	packet.ftrace_events = &bundle;
	writer_packet(writer, &packet);
}

static u32 cpu_of(const Pf__Event *event)
{
	return container_of(event, struct held_event, event)->cpu;
}

static int by_cpu_and_place(const void *a, const void *b)
{
	const Pf__Event *first = *(Pf__Event *const *)a, *second = *(Pf__Event *const *)b;

	return (int)(cpu_of(first) - cpu_of(second)) ?: (first > second) - (first < second);
}

void writer_flush(struct writer *writer)
{
	Pf__Event *events[BATCH_SIZE];
	size_t count = writer->nr_held;

	for (size_t i = 0; i < count; i++)
		events[i] = &writer->batch[i].event;
	qsort(events, count, sizeof(*events), by_cpu_and_place);
	for (size_t first = 0, end = 0; first < count; first = end) {
		while (end < count && cpu_of(events[end]) == cpu_of(events[first]))
			end++;
		write_bundle(writer, cpu_of(events[first]), &events[first], end - first);
	}
	writer->nr_held = 0;
}

struct held_event *writer_event(struct writer *writer, u64 time_ns, u32 cpu, u32 tid)
{
	struct held_event *held;

	if (writer->nr_held == BATCH_SIZE)
		writer_flush(writer);
	held = &writer->batch[writer->nr_held++];
	held->cpu = cpu;
	pf__event__init(&held->event);
	SET(&held->event, timestamp, time_ns);
	SET(&held->event, pid, tid);
	return held;
}

void writer_loss(struct writer *writer, u32 cpu)
{
	writer_flush(writer);
	write_bundle(writer, cpu, NULL, 0);
}

void writer_free(struct writer *writer)
{
	free(writer->batch);
	free(writer->buffer);
}
