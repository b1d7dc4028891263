// SPDX-License-Identifier: BSD-2-Clause
/* Sorting a perf.data's events, in memory and through the temporary file. */
#include "events/perf/order.h"
#include "test.h"

#define CPUS 5
#define ROUNDS 6
#define PER_ROUND 3000

struct seen {
	u64 count;
	u64 last_ns;
};

static int check_item(void *context, const struct item *item)
{
	struct seen *seen = context;

	assert_at_least(item->raw.time_ns, seen->last_ns);
	assert_equal(item->blob->data[0], item->raw.time_ns % 7);
	seen->last_ns = item->raw.time_ns;
	seen->count++;
	return 0;
}

/* Each CPU's buffer is read a little later than the last one's, and has small inversions. */
static void sort_rounds(size_t memory)
{
	struct seen seen = { 0 };
	struct order *order = order_new("test", memory, check_item, &seen);
	u64 next[CPUS] = { 0 }, added = 0;

	for (u64 round = 1; round <= ROUNDS; round++) {
		for (u16 cpu = 0; cpu < CPUS; cpu++) {
			for (; next[cpu] < round * PER_ROUND + cpu * 200; next[cpu]++, added++) {
				struct item item = { .raw = { (next[cpu] ^ 3) * CPUS + cpu,
							      .cpu = cpu } };
				u64 mark = item.raw.time_ns % 7;

				item.blob = blob_get(order, &mark, sizeof(mark));
				assert_equal(order_add(order, &item), 0);
			}
		}
		assert_equal(order_end_round(order), 0);
		assert_at_least(seen.count, (round - 1) * PER_ROUND * CPUS);
	}
	assert_equal(order_finish(order), 0);
	assert_equal(seen.count, added);
	order_free(order);
}

TEST(events_come_out_in_order_from_memory, UNIT)
{
	sort_rounds(ORDER_MEMORY);
}

TEST(events_come_out_in_order_through_the_file, UNIT)
{
	sort_rounds(0);
}
