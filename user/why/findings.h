/* SPDX-License-Identifier: BSD-2-Clause */
/* What `why` concludes from a report's rows, and the evidence from outside them. */
#pragma once

#include "host/quota.h"
#include "why/cause.h"
#include "why/samples.h"
#include "why/why.h"

/* A quota that throttled a cgroup of the targets during the report. */
struct limit {
	char *path;
	struct quota quota;
};

/* What decides between two tasks on one CPU: the weights of their cgroups where those part. */
struct weights {
	const char *file; /* "cpu.weight" or "cpu.shares"; NULL if nothing is known */
	int of_task;	  /* at nice 0, on that scale */
	struct {
		char *path; /* NULL if the task is in the parent of the other's cgroup */
		s64 weight;
	} own, other;
};

/* A source fills in the first part before the report is concluded. */
struct findings {
	enum kinship kinship;
	bool has_targets;
	const char *target_name; /* or NULL */
	bool recorded;
	bool has_gaps;	   /* in a recording: CPUs or tasks were left out */
	bool knows_limits; /* in a recording: @limits has all that throttled */
	bool throttle_is_estimate;

	struct why_cpu *cpus;
	size_t nr_cpus;
	struct limit *limits;
	size_t nr_limits;
	double memory_pressure; /* the machine's, as a share of the time; negative if unknown */
	double io_pressure;
	struct long_wait late_workers[NR_WORST];
	struct sampled sampled[NR_SAMPLE_ROLES];
	struct blamed_list alone; /* targets that ran with no other; by name, once concluded */
	u32 nr_online;		  /* CPUs; 0 if it is not known */

	/* The conclusion. */
	bool concluded;
	double steal;
	bool ranks;		 /* the rows are set against each other */
	const struct row *focus; /* whose story is told: the total, or the worst off */
	struct blamed_list by_name;
	struct blamed_list by_cgroup;
	const struct blamed *neighbour; /* in by_name */
	u64 neighbour_cgroup_ns;	/* with the others of its cgroup, if they count as one */
	const struct limit *limit;
	struct weights weights;
};

void findings_init(struct findings *findings, const struct options *options);

void findings_clear(struct findings *findings);
void findings_free(struct findings *findings);

/* For a source that is about to add something: forgets the last report's, if it has not yet. */
struct findings *findings_current(struct findings *findings);

struct why_cpu *findings_cpu(struct findings *findings, u32 cpu);

/* For struct tool. The report's context is its findings. */
void findings_conclude(struct run *run, struct report *report);

/* Books what @waiter, a copy, has had open from @start_ns to @now_ns. @ledger is its CPU's. */
void findings_add_open(struct findings *findings, struct row *row, struct waiter *waiter,
		       struct ledger *ledger, u64 start_ns, u64 now_ns);

/* Adds the limits that throttled the rows of @report, once those are complete. */
void findings_add_limits(struct findings *findings, struct report *report,
			 struct quota_watch *watch);

/* Names the holder of a kernel worker's @wait, and keeps it if it is among the worst. */
void findings_add_late_worker(struct findings *findings, const struct long_wait *wait,
			      struct ledger *ledger);

/* view.c */
void findings_print(const struct output *output, const struct report *report);
