/* SPDX-License-Identifier: BSD-2-Clause */
/* The rows of `func`, and its text. */
#pragma once

#include "func/settings.h"
#include "report/histogram.h"

#define MAX_FUNC_COLUMNS 24

struct func_row {
	struct dist latency;
	struct dist linear; /* only buckets, numbered by linear_bucket() */
	struct off_cpu off_cpu;
	u64 unfinished;
	u64 unfinished_ns;
	u64 longest_open_ns;
};

/* A report's context. */
struct func_view {
	const struct func_settings *settings;
	const struct functions *functions;
	struct schema schema;
	struct column columns[MAX_FUNC_COLUMNS];
};

/* With every column, for --help and --sort. */
extern const struct schema func_schema;

/* Makes view->schema, with the columns that the settings call for. */
void func_view_init(struct func_view *view, const struct func_settings *settings,
		    const struct functions *functions);

struct func_row *func_row_at(struct report *report, const struct tally *source);
void func_row_add_tally(struct func_row *row, const struct func_tally *tally, bool linear);
void func_row_add_open(struct func_row *row, u64 ns);

/* How @ns divides. */
struct split {
	u64 on_cpu_ns;
	u64 queued_ns;
	u64 asleep_ns;
};

struct split split_of(u64 ns, const struct off_cpu *off_cpu);

/* Fills in all the scale's buckets and the two beyond, and returns how many that is. */
size_t linear_bars(const struct linear_scale *scale, const struct func_row *row,
		   struct bar bars[HIST_BUCKETS]);

/* view.c */
void func_print(const struct output *output, const struct report *report);

struct stack_names;

/* A call over --slower's threshold. @stack is NULL without -g. */
void func_print_slow_call(const struct output *output, const struct report *report,
			  const struct slow_call *call, u64 end_ns,
			  const struct stack_names *stack);
