/* SPDX-License-Identifier: BSD-2-Clause */
/* What the tests of `why` share. */
#pragma once

#include <unistd.h>

#include "live.h"
#include "util/file.h"
#include "why/evidence.h"

/* A cgroup that outweighs whatever else the machine runs; @weight is from 1 to 10. */
static inline struct test_cgroup favoured_cgroup(const char *name, int weight)
{
	struct test_cgroup cgroup = cpu_cgroup(name);

	write_file(text("%s/%s", cgroup.dir, cgroup.v1 ? "cpu.shares" : "cpu.weight"),
		   text("%d", weight * (cgroup.v1 ? 25600 : 1000)));
	return cgroup;
}

static inline const char *favoured(const char *command)
{
	return inside(favoured_cgroup("favoured", 10), command);
}

static inline long double held_by(struct json_object *object, const char *name)
{
	long double ns = 0;

	for_each_json(holder, object, "holders") {
		if (!name || !strcmp(string(holder, "name"), name))
			ns += number(holder, "held_ns");
	}
	return ns;
}

static inline void assert_row_adds_up(struct json_object *row)
{
	long double sum = 0;

	for (int part = 0; part < NR_PARTS; part++)
		sum += number(row, text("time/%s_ns", part_name(part)));
	assert_equal(sum, number(row, "time/wall_ns"));
	assert_equal(held_by(row, NULL), number(row, "time/queued_ns"));
}

static inline void assert_adds_up(struct json_object *report)
{
	assert_row_adds_up(get(report, "total"));
	for_each_json(row, report, "rows")
		assert_row_adds_up(row);
	assert_equal(held_by(report, NULL), number(report, "total/time/queued_ns"));
	if (!number(report, "lost/total"))
		assert_between(number(report, "total/time/unknown_ns"), 0,
			       number(report, "total/time/wall_ns") / 100);
}

static inline struct json_object *why_report(struct job *job)
{
	struct json_object *report = report_of(job);

	assert_adds_up(report);
	return report;
}

#define assert_cause(object, kind)                                                     \
	do {                                                                           \
		struct json_object *judged_ = (object);                                \
		if (strcmp(string(judged_, "cause/kind"), kind) != 0)                  \
			FAIL("not %s: %s", kind, json_object_to_json_string(judged_)); \
	} while (0)

/* The kernel's count of how the CPUs other than one have spent their time. */
struct idleness {
	long double busy;
	long double all;
	int cpu;
};

static inline struct idleness idleness_beside(int cpu)
{
	struct idleness idleness = { .cpu = cpu };
	struct cpu_ticks ticks[256] = { 0 };

	cpu_ticks_parse(file_text("/proc/stat"), ticks, ARRAY_SIZE(ticks));
	for (int other = 0; other < (int)ARRAY_SIZE(ticks); other++) {
		idleness.busy += other == cpu ? 0 : ticks[other].busy + ticks[other].steal;
		idleness.all += other == cpu ? 0 : ticks[other].all;
	}
	return idleness;
}

/* If the machine has kept its other CPUs busy since @before, then the hog is a neighbour. */
static inline void assert_pinned_behind(struct json_object *report, const char *hog,
					struct idleness before)
{
	struct idleness after = idleness_beside(before.cpu);

	if (place != HOST || after.busy - before.busy < 0.25 * (after.all - before.all) ||
	    strcmp(string(report, "cause/kind"), "neighbour") != 0)
		assert_cause(report, "pinning");
	assert_string_equal(string(report, "evidence/neighbour/name"), hog);
}

static inline const char *unwrapped(const char *paragraphs)
{
	char *line = text("%s", paragraphs);

	for (char *at = line; (at = strchr(at, '\n'));)
		*at = ' ';
	return line;
}

static inline void assert_fits_the_screen(const char *lines)
{
	for (const char *end; (end = strchr(lines, '\n')); lines = end + 1)
		assert_between(end - lines, 0, SCREEN_WIDTH);
}
