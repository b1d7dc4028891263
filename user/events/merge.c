// SPDX-License-Identifier: BSD-2-Clause
/* The reading end of the lanes. */
#include "events/merge.h"

#include <errno.h>
#include <sys/mman.h>

#include "util/alloc.h"

#define MOST_SLOTS (128 * 1024) /* 4 MB: some 40 ms of a CPU that does nothing but switch */
#define FEWEST_SLOTS (16 * 1024)
#define SLOT_BUDGET (2 * 1024 * 1024) /* for all CPUs */
#define PROCESS_LANE_SHARE 8
#define RELEASE_EVERY 1024 /* slots; it divides every lane's size */
#define BUSY_POLLS 1000

struct cursor {
	struct lane *lane;
	const struct raw_event *slots;
	u64 mask;
	u64 at;
	u64 end;
	u64 time_ns; /* of the slot at @at */
};

struct merge {
	struct bpf_map *lane_map;
	struct bpf_map *slot_map;
	struct lane *lanes;
	struct raw_event *slots;
	u32 nr_lanes;
	u32 sizes[LANES_PER_CPU];
	struct cursor *cursors;
	struct cursor **heap;
};

struct merge *merge_new(struct bpf_map *lanes, struct bpf_map *slots, u32 nr_cpus, bool quiet)
{
	struct merge *merge = xcalloc(1, sizeof(*merge));
	u32 size = quiet ? FEWEST_SLOTS : MOST_SLOTS;

	while (size > FEWEST_SLOTS && (u64)size * nr_cpus > SLOT_BUDGET)
		size /= 2;
	*merge = (struct merge){ lanes, slots, .nr_lanes = nr_cpus * LANES_PER_CPU,
				 .sizes = { size, size / PROCESS_LANE_SHARE } };
	merge->cursors = xcalloc(merge->nr_lanes, sizeof(*merge->cursors));
	merge->heap = xcalloc(merge->nr_lanes, sizeof(struct cursor *));
	bpf_map__set_max_entries(lanes, merge->nr_lanes);
	bpf_map__set_max_entries(slots, nr_cpus * (size + size / PROCESS_LANE_SHARE));
	return merge;
}

static size_t size_of(const struct bpf_map *map)
{
	return (size_t)bpf_map__max_entries(map) * bpf_map__value_size(map);
}

static void *map_array(const struct bpf_map *map, int protection)
{
	void *memory = mmap(NULL, size_of(map), protection, MAP_SHARED, bpf_map__fd(map), 0);

	return memory == MAP_FAILED ? NULL : memory;
}

int merge_map(struct merge *merge)
{
	u32 first = 0;

	merge->lanes = map_array(merge->lane_map, PROT_READ | PROT_WRITE);
	merge->slots = merge->lanes ? map_array(merge->slot_map, PROT_READ) : NULL;
	if (!merge->slots)
		return -errno;
	for (u32 i = 0; i < merge->nr_lanes; i++) {
		struct lane *lane = &merge->lanes[i];
		u32 size = merge->sizes[i % LANES_PER_CPU];

		lane->first = first;
		lane->cpu = i / LANES_PER_CPU;
		/* The hooks are attached already, and leave a lane alone until it has a size. */
		__atomic_store_n(&lane->mask, size - 1, __ATOMIC_RELEASE);
		merge->cursors[i] = (struct cursor){ lane, merge->slots + first, size - 1 };
		first += size;
	}
	return 0;
}

void merge_free(struct merge *merge)
{
	if (!merge)
		return;
	if (merge->lanes)
		munmap(merge->lanes, size_of(merge->lane_map));
	if (merge->slots)
		munmap(merge->slots, size_of(merge->slot_map));
	free(merge->cursors);
	free(merge->heap);
	free(merge);
}

u64 merge_unmarked_losses(const struct merge *merge, u32 cpu)
{
	const struct lane *lanes = &merge->lanes[(size_t)cpu * LANES_PER_CPU];

	return lanes[LANE_SCHEDULER].lost + lanes[LANE_PROCESS].lost;
}

/* A hook takes a microsecond, unless the hypervisor has stopped its CPU. */
static void look_at(struct cursor *cursor, u64 *until_ns)
{
	u64 published, writing_ns;
	int polls = 0;

	do {
		writing_ns = __atomic_load_n(&cursor->lane->now_ns, __ATOMIC_ACQUIRE);
		published = __atomic_load_n(&cursor->lane->published, __ATOMIC_ACQUIRE);
	} while ((published & 1) && writing_ns <= *until_ns && ++polls < BUSY_POLLS);
	if ((published & 1) && writing_ns <= *until_ns)
		*until_ns = writing_ns - !!writing_ns;
	cursor->end = published / 2;
}

static void sift_down(struct cursor **heap, size_t count, size_t at)
{
	struct cursor *moving = heap[at];

	for (size_t child; (child = 2 * at + 1) < count; at = child) {
		child += child + 1 < count && heap[child + 1]->time_ns < heap[child]->time_ns;
		if (heap[child]->time_ns >= moving->time_ns)
			break;
		heap[at] = heap[child];
	}
	heap[at] = moving;
}

/* Its slots may wrap around the lane's end. */
static __attribute__((noinline)) int take_note(struct cursor *cursor, take_fn take,
					       struct stream *stream)
{
	u32 extra = cursor->slots[cursor->at & cursor->mask].extra % LANE_BURST;
	struct raw_event whole[LANE_BURST];

	for (u32 i = 0; i <= extra; i++)
		whole[i] = cursor->slots[cursor->at++ & cursor->mask];
	return take(stream, whole, 1);
}

/* Passes on one lane's next events, in place, as far as @limit_ns. */
INLINE int take_run(struct cursor *cursor, u64 limit_ns, take_fn take, struct stream *stream)
{
	u64 place = cursor->at & cursor->mask;
	const struct raw_event *first = &cursor->slots[place], *event = first;
	const struct raw_event *end =
		first + min_u64(cursor->end - cursor->at, RELEASE_EVERY - place % RELEASE_EVERY);

	while (event < end && event->time_ns <= limit_ns && usually(event->kind < NR_EVENT_KINDS))
		event++;
	cursor->at += event - first;
	if (event == first ? take_note(cursor, take, stream) : take(stream, first, event - first))
		return -1;
	cursor->time_ns =
		cursor->at < cursor->end ? cursor->slots[cursor->at & cursor->mask].time_ns : NEVER;
	if (cursor->at - cursor->lane->tail >= RELEASE_EVERY)
		__atomic_store_n(&cursor->lane->tail, cursor->at, __ATOMIC_RELEASE);
	return 0;
}

int merge_drain(struct merge *merge, u64 *until_ns, take_fn take, struct stream *stream)
{
	struct cursor **heap = merge->heap;
	size_t count = 0;

	for (u32 i = 0; i < merge->nr_lanes; i++) {
		struct cursor *cursor = &merge->cursors[i];

		look_at(cursor, until_ns);
		if (cursor->at == cursor->end)
			continue;
		cursor->time_ns = cursor->slots[cursor->at & cursor->mask].time_ns;
		heap[count++] = cursor;
	}
	for (size_t i = count / 2; i--;)
		sift_down(heap, count, i);
	while (count && heap[0]->time_ns <= *until_ns) {
		u64 limit_ns = *until_ns;

		for (size_t child = 1; child <= 2 && child < count; child++)
			limit_ns = min_u64(limit_ns, heap[child]->time_ns);
		if (take_run(heap[0], limit_ns, take, stream))
			return -1;
		sift_down(heap, count, 0);
	}
	for (size_t i = 0; i < count; i++)
		__atomic_store_n(&heap[i]->lane->tail, heap[i]->at, __ATOMIC_RELEASE);
	return 0;
}
