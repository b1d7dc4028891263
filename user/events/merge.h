/* SPDX-License-Identifier: BSD-2-Clause */
/* The reading end of the lanes (bpf/lanes.h): merges them by time. */
#pragma once

#include <bpf/libbpf.h>

#include "lanes.h"

struct merge;
struct stream;

typedef int (*take_fn)(struct stream *stream, const struct raw_event *events, size_t count);

/* Before loading: sizes the maps. A @quiet stream gets short lanes. */
struct merge *merge_new(struct bpf_map *lanes, struct bpf_map *slots, u32 nr_cpus, bool quiet);

/* After loading. Returns a negative errno on failure. */
int merge_map(struct merge *merge);
void merge_free(struct merge *merge);

/*
 * Passes on the events up to *@until_ns, a moment that is past. It lowers that moment if a CPU is
 * still writing an earlier event. A note comes alone, with its slots. Stops if @take returns -1.
 */
int merge_drain(struct merge *merge, u64 *until_ns, take_fn take, struct stream *stream);

/* The events that @cpu lost and has not had room to mark. For use at the end. */
u64 merge_unmarked_losses(const struct merge *merge, u32 cpu);
