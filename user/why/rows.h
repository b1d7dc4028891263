/* SPDX-License-Identifier: BSD-2-Clause */
/* The rows of `why`. */
#pragma once

#include "report/report.h"
#include "waiter.h"

enum cause_kind {
	CAUSE_NONE,
	CAUSE_QUOTA,
	CAUSE_NEIGHBOUR,
	CAUSE_OWN_THREADS,
	CAUSE_PINNING,
	CAUSE_IMBALANCE,
	CAUSE_INTERRUPTS,
	CAUSE_STEAL,
	NR_CAUSES,
};

/* Shares are of the time that the row wanted to run. */
struct verdict {
	enum cause_kind
		causes[NR_CAUSES]; /* that matter, the main one first; CAUSE_NONE ends them */
	double shares[NR_CAUSES];  /* by kind */
};

enum blamed_kind {
	BLAMED_TASK,
	BLAMED_CGROUP, /* tasks that are known only by their cgroup */
	BLAMED_IDLE,
	BLAMED_OTHER,
};

/* Someone who held the CPU while the row was queued. */
struct blamed {
	enum blamed_kind kind;
	struct holder holder;
	bool own;      /* one of the row's own threads */
	u32 processes; /* that it stands for, once grouped */
	bool more;     /* and others, whose pids are not known */
	u64 ns;
	u64 own_ns; /* of that; a total has rows to which it is kin, and others */
};

/* Once the report is concluded, they are largest first, and sum to the queued time. */
struct blamed_list {
	struct blamed *all;
	size_t count;
	size_t merged; /* how many there were when duplicates were last merged */
};

/* What has most of some time, by a weighted majority vote. */
struct majority {
	u64 id;
	u64 lead_ns;
};

struct why_row {
	struct why_sums sums; /* .part_ns is the account */
	struct dist delay;    /* whole delays, throttled or not: one for each switch-in */
	struct long_wait worst[NR_WORST];
	struct blamed_list holders;
	struct majority waiting_in; /* these two are cgroups */
	struct majority throttled_in;
	struct majority prio;
	u64 peak_running;
	struct verdict verdict; /* once the report is concluded */
};

extern const struct schema why_schema;

/* As in JSON: "quota"; "queued". */
const char *cause_name(enum cause_kind kind);
const char *part_name(enum part part);

u64 why_wall_ns(const struct why_row *row);
u64 why_waiting_ns(const struct why_row *row); /* queued or throttled */
u64 why_wanted_ns(const struct why_row *row);  /* that, or running */
u64 why_held_up_ns(const struct why_row *row); /* in I/O, or blocked */

/* @kinship says which of its holders are the row's own. */
void why_row_add(struct why_row *row, const struct why_tally *tally, enum kinship kinship);

/* Merges duplicates, adds what is missing from @queued_ns as "(other)", and sorts. */
void blamed_finish(struct blamed_list *list, u64 queued_ns);

/* A new list, largest first, with one entry for each cgroup, or for each name in each cgroup. */
struct blamed_list blamed_group(const struct blamed_list *list, bool by_name);

u64 blamed_total_ns(const struct blamed_list *list);

/* The task's name, "(idle)" or "(other)"; raw bytes. */
const char *blamed_name(const struct blamed *blamed);

/* "NET_RX", or "hardirq". */
const char *irq_name(u32 kind);

/* By enum part. */
#define PART_SYMBOLS "#QTIB.?"

/* Draws the wall time in @width of those, and a final zero. */
void why_draw_account(const struct why_row *row, char *bar, size_t width);

void worst_add(struct long_wait worst[NR_WORST], const struct long_wait *wait);
