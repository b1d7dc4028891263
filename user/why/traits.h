/* SPDX-License-Identifier: BSD-2-Clause */
/* The row that `why` tells of, and the judgements that its story and its advice share. */
#pragma once

#include "why/findings.h"
#include "why/holders.h"

/* A part of the account is worth a sentence from this share on. */
#define NOTABLE 0.1

/* And the time for which one target ran alone, from this share of the report on. */
#define NOTABLY_SERIAL 0.25

struct story {
	const struct report *report;
	const struct findings *findings;
	const struct why_row *row;
	const u64 *part_ns;
	char *text;
};

static inline struct story story_of(const struct report *report)
{
	const struct findings *findings = report->context;
	const struct why_row *row = findings->focus->data;

	return (struct story){ report, findings, row, row->sums.part_ns };
}

static inline u64 duration_ns(const struct story *story)
{
	return max_u64(story->report->end_ns - story->report->start_ns, 1);
}

static inline double limit_cpus(const struct quota *quota)
{
	return quota->period_ns ? (double)quota->limit_ns / quota->period_ns : 0;
}

static inline double used_cpus(const struct story *story)
{
	return (double)story->part_ns[PART_RUNNING] / duration_ns(story);
}

static inline bool fills_the_machine(const struct story *story)
{
	return story->findings->nr_online && used_cpus(story) >= 0.85 * story->findings->nr_online;
}

static inline bool stalls_on_memory(const struct story *story)
{
	u64 stall_ns = story->row->sums.memory_stall_ns;

	return stall_ns && stall_ns >= NOTABLE * (why_wanted_ns(story->row) + stall_ns);
}

/* Sleep is left out, since idle threads would always make it the largest. */
static inline bool is_notable(const struct story *story, u64 ns)
{
	return ns && ns >= NOTABLE * min_u64(duration_ns(story), why_wall_ns(story->row));
}

static inline bool mainly_held_up(const struct story *story)
{
	u64 ns = why_held_up_ns(story->row);

	return is_notable(story, ns) && ns > why_waiting_ns(story->row) &&
	       ns > story->part_ns[PART_RUNNING] / 4;
}

/* Whether the story is of one job, with more than one thread. */
static inline bool is_parallel_job(const struct story *story)
{
	const struct report *report = story->report;

	return story->findings->has_targets && !story->findings->ranks &&
	       (report->nr_rows > 1 || (report->nr_rows && report->rows[0]->nr_threads > 1));
}

/* With the causes that keep a CPU idle, running alone is no trait of the job. */
static inline bool mainly_serial(const struct story *story)
{
	enum cause_kind cause = story->row->verdict.causes[0];

	return is_parallel_job(story) && cause != CAUSE_QUOTA && cause != CAUSE_PINNING &&
	       cause != CAUSE_IMBALANCE &&
	       blamed_total_ns(&story->findings->alone) >=
		       max_u64(STALL_NS, NOTABLY_SERIAL * duration_ns(story));
}
