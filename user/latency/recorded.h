/* SPDX-License-Identifier: BSD-2-Clause */
/* `latency -i`: fills the same tallies as the BPF program does, from the events of a file. */
#pragma once

#include "events/stream.h"
#include "latency/rows.h"

struct recorded_latency {
	struct stream stream;
	struct latency_config config;
	struct latency_tally **cpu_tallies; /* if the rows are CPUs */
	size_t nr_cpu_tallies;
	size_t nr_tallies; /* of all kinds */
};

/* Returns the source. Free it after the run. */
struct source *recorded_latency_init(struct recorded_latency *recorded,
				     const struct latency_config *config, bool from_waking,
				     const struct options *options);
void recorded_latency_free(struct recorded_latency *recorded);
