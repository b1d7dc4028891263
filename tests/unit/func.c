// SPDX-License-Identifier: BSD-2-Clause
/* The patterns, buckets and shares of `func`. */
#include "func/rows.h"
#include "test.h"

TEST(a_list_splits_outside_brackets_and_keeps_its_file, UNIT)
{
	struct patterns patterns = { 0 };

	patterns_parse(&patterns, "vfs_*,./db:ns::put(int, char*),get<a, b>,ns::del,:main");
	assert_equal(patterns.count, 5);
	assert_null(patterns.list[0].object);
	assert_string_equal(patterns.list[1].symbol, "ns::put(int, char*)");
	assert_false(pattern_is_glob(patterns.list[1].symbol));
	assert_string_equal(patterns.list[2].symbol, "get<a, b>");
	assert_string_equal(patterns.list[3].object, "./db");
	assert_string_equal(patterns.list[3].symbol, "ns::del");
	assert_string_equal(patterns.list[4].object, "");
	patterns_free(&patterns);
}

TEST(a_name_matches_its_clones_but_not_its_cold_part, UNIT)
{
	assert_true(symbol_matches("read", "read.isra.0"));
	assert_true(symbol_matches("read", "read.constprop.0.isra.0"));
	assert_true(symbol_matches("read.isra.0", "read.isra.0"));
	assert_true(symbol_matches("re?d*", "ready"));
	assert_false(symbol_matches("read", "ready"));
	assert_false(symbol_matches("read", "read.cold"));
	assert_false(symbol_matches("read*", "read.isra.0.cold"));
}

TEST(near_names_are_the_closest_first, UNIT)
{
	static const char *const names[] = { "vfs_open",  "tcp_sendmsg", "vfs_readv",
					     "vfs_readv", "vfs_read",	 "vfs_read.cold" };
	struct near_names near = { "vfs_reed" };
	AUTO_FREE char *hint = NULL;

	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		near_names_offer(&near, names[i]);
	hint = near_names_text(&near);
	assert_string_equal(hint, "; near names: vfs_read, vfs_readv, vfs_open");
}

TEST(linear_buckets_hold_their_lower_edge, UNIT)
{
	struct linear_scale scale = { .min_ns = 100, .width_ns = 10, .count = 3 };
	static const u64 samples[] = { 0, 99, 100, 109, 110, 129, 130, NEVER - 1 };
	struct bar bars[HIST_BUCKETS];

	assert_equal(linear_bars(&scale, &(struct func_row){ 0 }, bars), 5);
	for (size_t i = 0; i < ARRAY_SIZE(samples); i++) {
		const struct bar *bar = &bars[linear_bucket(&scale, samples[i])];

		assert_between(samples[i], bar->low_ns, bar->high_ns - 1);
	}
}
