// SPDX-License-Identifier: BSD-2-Clause
/* The maps of the BPF base, seen from user space. */
#include "trace/tables.h"

#include <bpf/bpf.h>
#include <errno.h>
#include <sys/mman.h>

#include "trace/features.h"
#include "util/alloc.h"
#include "util/file.h"

#define MIN_SLOTS 8192
#define MIN_GROWTH 131072 /* threads, in a map that allocates on demand */
#define MIN_RESERVE 16384 /* threads, in one that cannot */
#define MIN_TALLIES 4096
#define BATCH 256

/* An array map in our address space. */
struct array {
	struct bpf_map *map;
	char *memory;
	size_t stride;
	u32 count;
};

struct tables {
	struct array threads;
	struct array tallies;
	struct array cpus;
	struct array lineage;
	struct bpf_map *extra_threads;
	struct bpf_map *target_ids;
	u32 nr_tallies;
};

static u32 power_of_two_from(u32 number)
{
	return number <= 1 ? 1 : 1U << (32 - __builtin_clz(number - 1));
}

/* /proc/loadavg has "RUNNABLE/ALL", for the whole machine whatever the pid namespace. */
static u32 machine_threads(void)
{
	AUTO_FREE char *load = read_text("/proc/loadavg");
	const char *slash = load ? strchr(load, '/') : NULL;

	return slash ? strtoul(slash + 1, NULL, 10) : 0;
}

static struct bpf_map *size_map(struct bpf_object *object, const char *name, u32 count)
{
	struct bpf_map *map = bpf_object__find_map_by_name(object, name);

	bpf_map__set_max_entries(map, count ?: 1);
	return map;
}

void tables_size_hash(struct bpf_map *map, u32 most, u32 reserve)
{
	bool grows = kernel_allocates_in_hooks();

	bpf_map__set_max_entries(map, grows ? most : reserve);
	if (grows)
		bpf_map__set_map_flags(map, BPF_F_NO_PREALLOC);
}

static void size_threads(struct tables *tables, struct bpf_object *object, u32 max_threads,
			 u32 threads, struct tracer_config *config)
{
	u32 slots = power_of_two_from(max_threads ?: max_u64(MIN_SLOTS, 2 * threads));

	config->thread_mask = slots - 1;
	tables->threads.map = size_map(object, "threads", slots);
	tables->extra_threads = bpf_object__find_map_by_name(object, "extra_threads");
	tables_size_hash(tables->extra_threads, max_threads ?: max_u64(MIN_GROWTH, 2 * threads),
			 max_threads ?: max_u64(MIN_RESERVE, 2 * threads));
}

struct tables *tables_new(struct bpf_object *object, const struct table_sizes *sizes,
			  struct tracer_config *config)
{
	struct tables *tables = xcalloc(1, sizeof(*tables));
	u32 threads = sizes->max_threads ?: machine_threads();
	u32 wanted = sizes->nr_tallies;

	size_threads(tables, object, sizes->max_threads, threads, config);
	/* The ring is drained when half full, so this lets every thread run once between drains. */
	if (!wanted && !config->tally_by_cpu)
		wanted = sizes->max_threads ? 2 * threads : max_u64(MIN_TALLIES, 2 * threads);
	config->spare_tallies = 16 * sizes->nr_cpus;
	config->nr_tallies = tables->nr_tallies = wanted + 2 * config->spare_tallies;
	tables->tallies.map = size_map(object, "tallies", config->nr_tallies + sizes->nr_cpus);
	if (sizes->tally_size)
		bpf_map__set_value_size(tables->tallies.map, sizes->tally_size);

	tables->cpus.map = size_map(object, "cpu_states", sizes->nr_cpus);
	tables->target_ids = size_map(object, "target_ids", sizes->nr_target_ids);
	tables->lineage.map =
		size_map(object, "lineage", config->target.workload ? MAX_TIDS / 64 : 1);
	return tables;
}

static int array_map(struct array *array)
{
	void *memory;

	array->stride = (bpf_map__value_size(array->map) + 7) & ~7UL;
	array->count = bpf_map__max_entries(array->map);
	memory = mmap(NULL, array->stride * array->count, PROT_READ | PROT_WRITE, MAP_SHARED,
		      bpf_map__fd(array->map), 0);
	if (memory == MAP_FAILED)
		return -errno;
	array->memory = memory;
	return 0;
}

static void array_unmap(struct array *array)
{
	if (array->memory)
		munmap(array->memory, array->stride * array->count);
}

static void *array_at(const struct array *array, u32 index)
{
	return array->memory + index * array->stride;
}

int tables_map(struct tables *tables)
{
	int error = array_map(&tables->threads) ?: array_map(&tables->tallies);

	return error ?: array_map(&tables->cpus) ?: array_map(&tables->lineage);
}

void tables_free(struct tables *tables)
{
	if (!tables)
		return;
	array_unmap(&tables->threads);
	array_unmap(&tables->tallies);
	array_unmap(&tables->cpus);
	array_unmap(&tables->lineage);
	free(tables);
}

static void array_clear(struct array *array)
{
	memset(array->memory, 0, array->stride * array->count);
}

void tables_clear(struct tables *tables)
{
	int extra_threads = bpf_map__fd(tables->extra_threads);

	array_clear(&tables->threads);
	array_clear(&tables->cpus);
	array_clear(&tables->lineage);
	for (u64 key; !bpf_map_get_next_key(extra_threads, NULL, &key);)
		bpf_map_delete_elem(extra_threads, &key);
}

void tables_harvest(struct tables *tables, u64 from, u64 to,
		    void (*visit)(void *context, const struct tally *tally), void *context)
{
	for (u64 seq = from; seq < to; seq++) {
		struct tally *tally = array_at(&tables->tallies, seq % tables->nr_tallies);

		visit(context, tally);
		memset(tally, 0, tables->tallies.stride);
	}
}

size_t tables_thread_size(const struct tables *tables)
{
	return tables->threads.stride;
}

static bool is_in_use(const struct thread *thread)
{
	return thread->task && !(thread->task & 1);
}

static void each_extra_thread(struct tables *tables, void (*visit)(void *, struct thread *),
			      void *context)
{
	AUTO_FREE char *values = xcalloc(BATCH, tables->threads.stride);
	u64 keys[BATCH], position;
	int error = 0;

	for (void *from = NULL; !error; from = &position) {
		u32 count = BATCH;

		/* The last batch comes with -ENOENT. */
		error = bpf_map_lookup_batch(bpf_map__fd(tables->extra_threads), from, &position,
					     keys, values, &count, NULL);
		for (u32 i = 0; i < count && (!error || error == -ENOENT); i++) {
			struct thread *thread = (void *)(values + i * tables->threads.stride);

			if (is_in_use(thread))
				visit(context, thread);
		}
	}
}

void tables_each_thread(struct tables *tables, bool has_extra,
			void (*visit)(void *context, struct thread *thread), void *context)
{
	AUTO_FREE struct thread *copy = xcalloc(1, tables->threads.stride);

	for (u32 i = 0; i < tables->threads.count; i++) {
		const struct thread *slot = array_at(&tables->threads, i);

		if (!is_in_use(slot))
			continue;
		/* Its CPU writes without a lock. A thread too busy to hold still has nothing old
		 * open. */
		for (int tries = 0; tries < 4; tries++) {
			memcpy(copy, slot, tables->threads.stride);
			__sync_synchronize();
			if (copy->task == slot->task &&
			    !memcmp(&copy->state, &slot->state, sizeof(copy->state)))
				break;
		}
		if (is_in_use(copy))
			visit(context, copy);
	}
	if (has_extra)
		each_extra_thread(tables, visit, context);
}

u64 tables_lost(const struct tables *tables, enum loss loss)
{
	u64 total = 0;

	for (u32 cpu = 0; cpu < tables->cpus.count; cpu++)
		total += ((const volatile struct cpu_state *)array_at(&tables->cpus, cpu))
				 ->lost[loss];
	return total;
}

int tables_set_target_id(struct tables *tables, u32 id, u32 flags)
{
	return bpf_map_update_elem(bpf_map__fd(tables->target_ids), &id, &flags, BPF_ANY);
}
