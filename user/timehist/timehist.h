/* SPDX-License-Identifier: BSD-2-Clause */
/* timehist: follows tasks from switch to switch, and makes lines and a summary of their slices. */
#pragma once

#include "views/frames.h"
#include "views/view.h"

#define MAX_PRIO 139

/* What came before a task's stay on a CPU. */
struct arrival {
	struct span wait;
	struct span delay;
	struct span before_migration; /* the part of the delay up to its last migration */
	int prio;
	u64 time_ns; /* of the switch in; 0 if that was not seen */
};

struct timehist_task {
	struct task_name name;
	struct arrival arrival;
	struct row *row;
};

struct timehist_cpu {
	struct arrival idle_arrival;
	u64 idle_from_ns;  /* 0 unless the idle task is on it */
	u64 busy_from_ns;  /* 0 if not known */
	bool seen;	   /* it had a switch or a loss */
	bool occupied;	   /* by a task, at the end */
	bool after_chosen; /* with --idle-hist: a chosen task left it idle */

	u64 idle_ns;
	struct row *idler;	       /* of the task that left it idle */
	struct idle_stack *idle_stack; /* and where */
};

struct timehist {
	struct view view;
	struct frames frames;

	bool with_lines;
	bool with_summary;
	bool visual;
	bool wakeups;
	bool migrations;
	bool next;
	bool idle_only;
	bool pre_migration;
	bool state;
	bool show_prio;
	bool has_prios;
	struct cpu_set prios;
	u64 from_ns; /* --time */
	u64 to_ns;

	bool with_idle; /* every switch is seen, so the idle task has lines too */
	u32 visual_width;
	struct timehist_cpu *cpus;
	size_t nr_cpus;
	struct idle_stack *idle_stacks;
};

static inline bool timehist_has_prio(const struct timehist *timehist, int prio)
{
	return !timehist->has_prios || cpu_set_has(&timehist->prios, prio);
}

static inline bool timehist_in_window(const struct timehist *timehist, u64 ns)
{
	return ns >= timehist->from_ns && ns <= timehist->to_ns;
}

/* follow.c */
extern const struct stream_ops timehist_ops;

/* lines.c */
void timehist_print_heading(struct timehist *timehist);
void timehist_print_switch(struct timehist *timehist, const struct stream_event *event,
			   const struct arrival *arrival, struct span run);
void timehist_print_wakeup(struct timehist *timehist, const struct stream_event *event);
void timehist_print_migration(struct timehist *timehist, const struct stream_event *event);
void timehist_print_slow(struct timehist *timehist, const struct stream_event *event);
void timehist_print_starved(struct timehist *timehist, struct task *task, struct span delay);

/* summary.c. Spans end at @now_ns, and count as far as they lie within --time. */
const struct schema *summary_schema(const struct timehist *timehist);
void summary_add_run(struct timehist *timehist, struct task *task, struct span run, u64 now_ns,
		     bool switched);
void summary_add_wait(struct timehist *timehist, struct task *task, const struct spans *spans,
		      u64 now_ns);
void summary_add_migration(struct timehist *timehist, struct task *task);
void summary_idle_begins(struct timehist *timehist, struct timehist_cpu *cpu,
			 const struct stream_event *event);
void summary_add_idle(struct timehist *timehist, struct timehist_cpu *cpu, struct span idle,
		      u64 now_ns);
void summary_finish(struct timehist *timehist, struct report *report);
void summary_print(const struct output *output, const struct report *report);
void summary_free(struct timehist *timehist);
