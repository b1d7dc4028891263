// SPDX-License-Identifier: BSD-2-Clause
/* A queue for each CPU, and a merge of their heads. */
#include "events/perf/order.h"

#include <unistd.h>
#include <utlist.h>

#define CHUNK_ITEMS 128
/* An interrupt's event can get into the buffer ahead of an older one. This many stay movable. */
#define SLACK_ITEMS 16
#define CHUNK_SIZE (CHUNK_ITEMS * sizeof(struct item))
#define MAX_SPILLED (4ULL << 30)
#define MAX_BLOB_BYTES (64 << 20)

struct chunk {
	struct chunk *prev, *next;
	struct item *items; /* NULL while they are in the file */
	u64 offset;	    /* there */
	u32 first, end;
};

struct order {
	const char *name;
	int (*deliver)(void *context, const struct item *item);
	void *context;

	struct chunk *queues[MAX_CPUS]; /* the first and the last chunk are in memory */
	struct head {
		u64 time_ns;
		u32 cpu;
	} heap[MAX_CPUS];
	u32 nr_cpus;
	u64 latest_ns;
	u64 safe_ns; /* the latest as of the last round's end */

	size_t nr_resident, max_resident;
	FILE *file;
	u64 file_size;
	u64 *holes;
	size_t nr_holes;

	struct blob *blobs;
	size_t blob_bytes;
};

struct order *order_new(const char *name, size_t memory,
			int (*deliver)(void *context, const struct item *item), void *context)
{
	struct order *order = xcalloc(1, sizeof(*order));

	order->name = name;
	order->max_resident = memory / CHUNK_SIZE;
	order->deliver = deliver;
	order->context = context;
	return order;
}

static int too_disordered(const struct order *order)
{
	return fail("%s is damaged: too much of it is out of the order of time", order->name);
}

struct blob *blob_get(struct order *order, const void *data, size_t size)
{
	struct blob *blob;

	HASH_FIND(hh, order->blobs, data, size, blob);
	if (!blob) {
		order->blob_bytes += sizeof(*blob) + size;
		if (order->blob_bytes > MAX_BLOB_BYTES) {
			too_disordered(order);
			return NULL;
		}
		blob = xcalloc(1, sizeof(*blob) + size + 1);
		blob->size = size;
		memcpy(blob->data, data, size);
		HASH_ADD(hh, order->blobs, data, size, blob);
	}
	blob->users++;
	return blob;
}

void blob_put(struct order *order, struct blob *blob)
{
	if (!blob || --blob->users)
		return;
	order->blob_bytes -= sizeof(*blob) + blob->size;
	/* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): the table holds @blob */
	HASH_DELETE(hh, order->blobs, blob);
	free(blob);
}

static void give_memory(struct order *order, struct chunk *chunk)
{
	chunk->items = xreallocarray(NULL, CHUNK_ITEMS, sizeof(struct item));
	order->nr_resident++;
}

static void take_memory(struct order *order, struct chunk *chunk)
{
	free(chunk->items);
	chunk->items = NULL;
	order->nr_resident--;
}

static int spill(struct order *order, struct chunk *chunk)
{
	if (!order->nr_holes) {
		*array_push(order->holes, order->nr_holes) = order->file_size;
		order->file_size += CHUNK_SIZE;
	}
	if (order->file_size > MAX_SPILLED)
		return too_disordered(order);
	chunk->offset = order->holes[--order->nr_holes];
	order->file = order->file ?: tmpfile();
	if (!order->file ||
	    pwrite(fileno(order->file), chunk->items, CHUNK_SIZE, chunk->offset) != CHUNK_SIZE)
		return fail("cannot sort %s, which takes room in /tmp: %m", order->name);
	take_memory(order, chunk);
	return 0;
}

static int fetch(struct order *order, struct chunk *chunk)
{
	give_memory(order, chunk);
	*array_push(order->holes, order->nr_holes) = chunk->offset;
	if (pread(fileno(order->file), chunk->items, CHUNK_SIZE, chunk->offset) != CHUNK_SIZE)
		return fail("cannot read back the sorted part of %s: %m", order->name);
	return 0;
}

static int add_chunk(struct order *order, u32 cpu)
{
	struct chunk *full = order->queues[cpu] ? order->queues[cpu]->prev : NULL;
	struct chunk *chunk = xcalloc(1, sizeof(*chunk));

	give_memory(order, chunk);
	DL_APPEND(order->queues[cpu], chunk);
	order->nr_cpus = max_u64(order->nr_cpus, cpu + 1);
	if (!full)
		return 0;
	chunk->end = min_u64(SLACK_ITEMS, full->end - full->first - 1);
	full->end -= chunk->end;
	memcpy(chunk->items, full->items + full->end, chunk->end * sizeof(struct item));
	if (full == order->queues[cpu] || order->nr_resident <= order->max_resident)
		return 0;
	return spill(order, full);
}

int order_add(struct order *order, const struct item *item)
{
	struct chunk **queue = &order->queues[item->raw.cpu], *chunk;
	u32 at;

	if (rarely(!*queue || (*queue)->prev->end == CHUNK_ITEMS) &&
	    add_chunk(order, item->raw.cpu))
		return -1;
	chunk = (*queue)->prev;
	for (at = chunk->end++;
	     at > chunk->first && rarely(chunk->items[at - 1].raw.time_ns > item->raw.time_ns);
	     at--)
		chunk->items[at] = chunk->items[at - 1];
	chunk->items[at] = *item;
	order->latest_ns = max_u64(order->latest_ns, item->raw.time_ns);
	return 0;
}

static u64 next_time(const struct order *order, u32 cpu)
{
	const struct chunk *chunk = order->queues[cpu];

	return chunk ? chunk->items[chunk->first].raw.time_ns : NEVER;
}

static void sift_down(struct head *heap, u32 count, u32 at)
{
	struct head moving = heap[at];

	for (u32 child; (child = 2 * at + 1) < count; at = child) {
		child += child + 1 < count && heap[child + 1].time_ns < heap[child].time_ns;
		if (heap[child].time_ns >= moving.time_ns)
			break;
		heap[at] = heap[child];
	}
	heap[at] = moving;
}

static void drop_chunk(struct order *order, u32 cpu)
{
	struct chunk *chunk = order->queues[cpu];

	DL_DELETE(order->queues[cpu], chunk);
	take_memory(order, chunk);
	free(chunk);
}

static int deliver_next(struct order *order, u32 cpu)
{
	struct chunk *chunk = order->queues[cpu];
	const struct item *item = &chunk->items[chunk->first++];

	if (order->deliver(order->context, item))
		return -1;
	if (item->blob)
		blob_put(order, item->blob);
	if (usually(chunk->first < chunk->end))
		return 0;
	drop_chunk(order, cpu);
	chunk = order->queues[cpu];
	return chunk && !chunk->items ? fetch(order, chunk) : 0;
}

static int deliver_until(struct order *order, u64 limit_ns)
{
	struct head *heap = order->heap;
	u32 count = 0;

	for (u32 cpu = 0; cpu < order->nr_cpus; cpu++) {
		if (order->queues[cpu])
			heap[count++] = (struct head){ next_time(order, cpu), cpu };
	}
	for (u32 at = count / 2; at-- > 0;)
		sift_down(heap, count, at);
	while (count && heap->time_ns <= limit_ns) {
		if (deliver_next(order, heap->cpu))
			return -1;
		heap->time_ns = next_time(order, heap->cpu);
		if (!order->queues[heap->cpu])
			*heap = heap[--count];
		sift_down(heap, count, 0);
	}
	return 0;
}

int order_end_round(struct order *order)
{
	u64 limit_ns = order->safe_ns;

	if (limit_ns == order->latest_ns)
		return 0;
	order->safe_ns = order->latest_ns;
	return deliver_until(order, limit_ns);
}

int order_finish(struct order *order)
{
	return deliver_until(order, NEVER);
}

void order_free(struct order *order)
{
	for (u32 cpu = 0; cpu < order->nr_cpus; cpu++) {
		while (order->queues[cpu])
			drop_chunk(order, cpu);
	}
	hash_destroy(order->blobs, free);
	if (order->file)
		fclose(order->file);
	free(order->holes);
	free(order);
}
