// SPDX-License-Identifier: BSD-2-Clause
/* Writes Perfetto's packets. */
#include "timeline/writer.h"

#include "views/view.h"

#define BATCH_SIZE 512
#define MAX_NAMES 64
#define TRACE_FLAG_HARDIRQ 0x08

/* What switches and wakeups both have. */
struct series {
	size_t count;
	u64 last_ns;
	uint64_t deltas[BATCH_SIZE];
	s32 tids[BATCH_SIZE];
	s32 prios[BATCH_SIZE];
	u32 names[BATCH_SIZE];
};

struct batch {
	u32 cpu;
	u64 stamp_ns; /* of its latest event */
	struct series switches;
	int64_t states[BATCH_SIZE];
	struct series wakings;
	s32 to_cpus[BATCH_SIZE];
	u32 flags[BATCH_SIZE];
	char names[MAX_NAMES][COMM_LEN];
	size_t nr_names;
};

void writer_packet(struct writer *writer, Pf__Packet *packet)
{
	Pf__Trace *trace = MESSAGE(Trace, trace, 1, &packet);
	size_t size;

	packet->trusted_packet_sequence_id = 1;
	size = pf__trace__get_packed_size(trace);
	if (size > writer->buffer_size) {
		writer->buffer = xreallocarray(writer->buffer, size, 1);
		writer->buffer_size = size;
	}
	fwrite(writer->buffer, 1, pf__trace__pack(trace, writer->buffer), writer->file);
}

static void write_bundle(struct writer *writer, Pf__Bundle *bundle)
{
	writer_packet(writer, MESSAGE(Packet, packet, .ftrace_events = bundle));
}

static void write_batch(struct writer *writer, struct batch *batch)
{
	struct series *s = &batch->switches, *w = &batch->wakings;
	char *names[MAX_NAMES];
	/* clang-format off */
	Pf__Compact *compact = MESSAGE(Compact, compact,
		s->count, s->deltas, s->count, batch->states, s->count, s->tids, s->count, s->prios,
		batch->nr_names, names, s->count, s->names,
		w->count, w->deltas, w->count, w->tids, w->count, batch->to_cpus, w->count, w->prios,
		w->count, w->names, w->count, batch->flags);
	/* clang-format on */

	for (size_t i = 0; i < batch->nr_names; i++)
		names[i] = text_valid(batch->names[i]);
	write_bundle(writer, MESSAGE(Bundle, bundle, batch->cpu, .compact_sched = compact));
	while (batch->nr_names)
		free(names[--batch->nr_names]);
	s->count = s->last_ns = w->count = w->last_ns = 0;
}

/* Perfetto orders the kinds of events by time alone, so no two of a CPU may have the same. */
static u64 stamp(struct batch *batch, u64 time_ns)
{
	return batch->stamp_ns = max_u64(time_ns, batch->stamp_ns + 1);
}

/* Returns its index. */
static size_t add(struct writer *writer, struct batch *batch, struct series *series, u64 time_ns,
		  const struct traced_task *task)
{
	size_t name = 0;

	if (series->count == BATCH_SIZE || batch->nr_names == MAX_NAMES)
		write_batch(writer, batch);
	memcpy(batch->names[batch->nr_names], task->who.comm, COMM_LEN);
	while (memcmp(batch->names[name], task->who.comm, COMM_LEN) != 0)
		name++;
	batch->nr_names += name == batch->nr_names;
	series->deltas[series->count] = stamp(batch, time_ns) - series->last_ns;
	series->last_ns = batch->stamp_ns;
	series->tids[series->count] = task->tid;
	series->prios[series->count] = task->prio;
	series->names[series->count] = name;
	return series->count++;
}

static struct batch *batch_of(struct writer *writer, u32 cpu)
{
	struct batch **batch = cpu_slot(writer->batches, writer->nr_batches, cpu);

	if (rarely(!*batch)) {
		*batch = xcalloc(1, sizeof(**batch));
		(*batch)->cpu = cpu;
		/* Perfetto skips a CPU's first compact switch, and the wakeups before it. */
		add(writer, *batch, &(*batch)->switches, writer->start_ns - !!writer->start_ns,
		    &(struct traced_task){ .who.comm = "swapper" });
	}
	return *batch;
}

void writer_switch(struct writer *writer, u64 time_ns, u32 cpu, u32 state,
		   const struct traced_task *next)
{
	struct batch *batch = batch_of(writer, cpu);

	batch->states[add(writer, batch, &batch->switches, time_ns, next)] = state;
}

void writer_waking(struct writer *writer, u64 time_ns, u32 cpu, const struct traced_task *task,
		   u32 to_cpu, bool by_interrupt)
{
	struct batch *batch = batch_of(writer, cpu);
	size_t at = add(writer, batch, &batch->wakings, time_ns, task);

	batch->to_cpus[at] = to_cpu;
	batch->flags[at] = by_interrupt ? TRACE_FLAG_HARDIRQ : 0;
}

void writer_past_event(struct writer *writer, u32 cpu, Pf__Event *event)
{
	write_bundle(writer, MESSAGE(Bundle, bundle, cpu, event));
}

void writer_event(struct writer *writer, u32 cpu, Pf__Event *event)
{
	event->timestamp = stamp(batch_of(writer, cpu), event->timestamp);
	writer_past_event(writer, cpu, event);
}

void writer_loss(struct writer *writer, u32 cpu)
{
	write_bundle(writer,
		     MESSAGE(Bundle, bundle, cpu, .has_lost_events = true, .lost_events = true));
}

void writer_flush(struct writer *writer)
{
	for (size_t cpu = 0; cpu < writer->nr_batches; cpu++) {
		if (writer->batches[cpu])
			write_batch(writer, writer->batches[cpu]);
	}
}

void writer_free(struct writer *writer)
{
	for (size_t cpu = 0; cpu < writer->nr_batches; cpu++)
		free(writer->batches[cpu]);
	free(writer->batches);
	free(writer->buffer);
}
