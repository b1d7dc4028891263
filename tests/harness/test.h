/* SPDX-License-Identifier: BSD-2-Clause */
/* Declaring tests. Each runs under cmocka, in the places that it names. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

/* Ours is the product's; tests use FAIL(). */
#undef fail

#include "util/alloc.h"
#include "base.h"

enum place {
	UNIT = 1,	/* no root, under the sanitizers */
	HOST = 2,	/* the machine's own kernel */
	GUEST_6_1 = 4,	/* two CPUs */
	GUEST_6_12 = 8, /* four CPUs: two sockets, each a NUMA node with one two-thread core */
	GUESTS = GUEST_6_1 | GUEST_6_12,
	EVERYWHERE = HOST | GUESTS,
};

struct test {
	const char *name;
	const char *file;
	void (*run)(void **state);
	unsigned int places;
};

#define TEST(test_name, test_places)                                                          \
	static void test_name(void **state);                                                  \
	static const struct test test_name##_test = { #test_name, __FILE__, test_name,        \
						      test_places };                          \
	static const struct test *test_name##_entry __attribute__((used, section("tests"))) = \
		&test_name##_test;                                                            \
	static void test_name(void **state)

/* Where this run is. */
extern enum place place;

/* Calls @undo when the test ends, however it ends; the latest first. */
void at_test_end(void (*undo)(void *argument), void *argument);

/* Like xasprintf(), but freed when the test ends. */
char *text(const char *format, ...) PRINTF(1, 2);

/* The current directory is an empty one of the test's own. This is the checkout's tests/. */
const char *tests_dir(void);

void write_file(const char *path, const char *content);

_Noreturn void fail_at(const char *file, int line, const char *format, ...) PRINTF(3, 4);

#define FAIL(...) fail_at(__FILE__, __LINE__, __VA_ARGS__)

void check_between(long double value, long double low, long double high, const char *what,
		   const char *file, int line);
void check_contains(const char *haystack, const char *needle, bool wanted, const char *file,
		    int line);

#define assert_between(value, low, high) check_between(value, low, high, #value, __FILE__, __LINE__)
#define assert_equal(value, expected) assert_between(value, expected, expected)
#define assert_at_least(value, low) assert_between(value, low, 0x1p64L)
#define assert_near(value, expected, share) \
	assert_between(value, (expected) * (1 - (share)), (expected) * (1 + (share)))
#define assert_contains(haystack, needle) check_contains(haystack, needle, true, __FILE__, __LINE__)
#define assert_lacks(haystack, needle) check_contains(haystack, needle, false, __FILE__, __LINE__)

/* The live tests' own steps around each test; unit tests have none. */
void test_begins(void);
int test_ended(void);
