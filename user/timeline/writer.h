/* SPDX-License-Identifier: BSD-2-Clause */
/* Writes Perfetto's packets. Switches and most wakeups go out in compact bundles, by CPU. */
#pragma once

#include <perfetto.pb-c.h>

#include "tracer.h"
#include "util/alloc.h"

/* A task as the trace names it. */
struct traced_task {
	struct identity who;
	u32 tid;
	int prio;
};

struct writer {
	FILE *file;
	u64 start_ns;
	struct batch **batches; /* by CPU */
	size_t nr_batches;
	u8 *buffer;
	size_t buffer_size;
};

/* A message of that type, with its fields from the first on. */
#define MESSAGE(type, name, ...) \
	(&(Pf__##type){ PROTOBUF_C_MESSAGE_INIT(&pf__##name##__descriptor), __VA_ARGS__ })

void writer_packet(struct writer *writer, Pf__Packet *packet);

/* Perfetto takes the task that leaves, and the waker, from the CPU's switch before. */
void writer_switch(struct writer *writer, u64 time_ns, u32 cpu, u32 state,
		   const struct traced_task *next);
void writer_waking(struct writer *writer, u64 time_ns, u32 cpu, const struct traced_task *task,
		   u32 to_cpu, bool by_interrupt);

/* Any other event. Its pid is the task that was on the CPU. */
void writer_event(struct writer *writer, u32 cpu, Pf__Event *event);

/* The same for one that came before others that have been written. */
void writer_past_event(struct writer *writer, u32 cpu, Pf__Event *event);

void writer_loss(struct writer *writer, u32 cpu);
void writer_flush(struct writer *writer);
void writer_free(struct writer *writer);
