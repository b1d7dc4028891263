/* SPDX-License-Identifier: BSD-2-Clause */
/* Writes Perfetto's packets. Events are held back in a batch, to go out in a bundle for each CPU.
 */
#pragma once

#include <perfetto.pb-c.h>

#include "tracer.h"
#include "util/alloc.h"

/* A name made valid UTF-8, which may take four bytes for each of its own. */
struct valid_name {
	char text[4 * COMM_LEN];
};

/* An event with all that it points to. */
struct held_event {
	Pf__Event event;
	union {
		Pf__Switch change;
		Pf__Wakeup wakeup;
		Pf__NewTask new_task;
		Pf__Rename rename;
		Pf__Free end;
		Pf__Migrate migrate;
	};
	struct valid_name names[2];
	u32 cpu;
};

struct writer {
	FILE *file;
	struct held_event *batch;
	size_t nr_held;
	u8 *buffer;
	size_t buffer_size;
};

/* Sets an optional number of a message. */
#define SET(message, field, value) ((message)->has_##field = true, (message)->field = (value))

void writer_open(struct writer *writer, FILE *file);

/* An event for the caller to complete at once. @tid is the task that was on the CPU. */
struct held_event *writer_event(struct writer *writer, u64 time_ns, u32 cpu, u32 tid);

/* Events of this CPU are missing between those so far and the next. */
void writer_loss(struct writer *writer, u32 cpu);

void writer_packet(struct writer *writer, Pf__Packet *packet);
void writer_flush(struct writer *writer);
void writer_free(struct writer *writer);
