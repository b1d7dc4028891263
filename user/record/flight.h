/* SPDX-License-Identifier: BSD-2-Clause */
/* The flight recorder: keeps the recent past in memory, and writes it out when asked. */
#pragma once

#include "record/recorder.h"

struct flight *flight_new(struct recorder *recorder, const struct flight_options *options);
void flight_free(struct flight *flight);

int flight_begin(struct flight *flight);

/* Takes over the next block. */
void flight_add(struct flight *flight, struct bytes block);

/* Looks for the trigger. */
void flight_watch(struct flight *flight, const struct stream_event *event);

/* Has the next tick write a dated file. */
void flight_ask(struct flight *flight);

/* Between events: forgets what is too old, and writes a dated file if one is due. */
int flight_tick(struct flight *flight);

/* Writes the dated file that is still to come, if any. The encoder must have been flushed. */
void flight_end(struct flight *flight);

/* Writes all but the ending, and says when it starts. The encoder must have been flushed. */
int flight_write(struct flight *flight, struct destination *destination, u64 *start_ns);
