/* SPDX-License-Identifier: BSD-2-Clause */
/* The maps of the BPF base, seen from user space: their sizes, and their contents. */
#pragma once

#include <bpf/libbpf.h>

#include "tracer.h"

struct tables;

struct table_sizes {
	u32 max_threads; /* 0 to suit the machine */
	u32 nr_tallies;	 /* likewise */
	size_t tally_size;
	u32 nr_cpus;
	u32 nr_target_ids;
};

/* Before loading: sizes the maps, and notes their sizes in @config. */
struct tables *tables_new(struct bpf_object *object, const struct table_sizes *sizes,
			  struct tracer_config *config);

/* After loading. Returns a negative errno on failure. */
int tables_map(struct tables *tables);
void tables_free(struct tables *tables);

/* Forgets all threads and losses, once the trace has ended. */
void tables_clear(struct tables *tables);

/* Calls @visit for the tallies numbered @from up to @to, and clears them. */
void tables_harvest(struct tables *tables, u64 from, u64 to,
		    void (*visit)(void *context, const struct tally *tally), void *context);

/* Calls @visit with a copy of each thread, which it may change. */
void tables_each_thread(struct tables *tables, bool has_extra,
			void (*visit)(void *context, struct thread *thread), void *context);

size_t tables_thread_size(const struct tables *tables);

/* Over all CPUs, since loading or clearing. */
u64 tables_lost(const struct tables *tables, enum loss loss);

/* With no @flags, the id is no target any more. */
int tables_set_target_id(struct tables *tables, u32 id, u32 flags);

/* Lets a hash map grow to @most entries, or if the kernel cannot, gives it @reserve at once. */
void tables_size_hash(struct bpf_map *map, u32 most, u32 reserve);
