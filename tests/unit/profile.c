// SPDX-License-Identifier: BSD-2-Clause
/* The arithmetic of `profile`, on made-up events. Function N is called "fN". */
#include "profile/calls.h"
#include "profile/rows.h"
#include "test.h"

#define START_NS 1000
#define TID 7
#define SCHEDULE 50
#define IO_SCHEDULE 51

static struct {
	struct machine machine;
	struct catalog catalog;
	struct target_config target;
	struct graph_settings settings;
	struct report *report;
	struct calls *calls;
	struct graph_event next; /* the fields that a test sets itself */
} trace;

static char *name_of(void *unused, u64 address)
{
	if (address == SCHEDULE || address == IO_SCHEDULE)
		return xstrdup(address == SCHEDULE ? "schedule" : "io_schedule");
	return xasprintf("f%llu", address % 100);
}

static void end_trace(void *unused)
{
	calls_free(trace.calls);
	report_free(trace.report);
	catalog_free(&trace.catalog);
	memset(&trace, 0, sizeof(trace));
}

static void change(enum change_kind kind, u64 time_ns, const char *comm)
{
	struct task_change task = { time_ns, TID, kind, { .born_ns = time_ns, .tid = TID } };

	strncpy(task.who.comm, comm, COMM_LEN - 1);
	calls_change(trace.calls, &task);
}

static void begin(enum grouping grouping)
{
	trace.catalog.name_of = name_of;
	trace.target.any = true;
	trace.next.tid = TID;
	trace.report = report_new(&profile_schema, grouping, &trace.machine);
	trace.report->context = &trace.catalog;
	trace.report->start_ns = START_NS;
	trace.calls = calls_new(&trace.report, &trace.target, &trace.settings);
	change(CHANGE_TARGET, 0, "first");
	at_test_end(end_trace, NULL);
}

static void add(bool is_return, u64 function, u32 depth, u64 time_ns, s64 duration_ns)
{
	struct graph_event event = trace.next;

	event.is_return = is_return;
	event.function = function;
	event.depth = depth;
	event.time_ns = time_ns;
	event.duration_ns = duration_ns;
	calls_add(trace.calls, &event);
}

#define enter(function, depth, time_ns) add(false, function, depth, time_ns, 0)
#define leave(function, depth, time_ns, ns) add(true, function, depth, time_ns, ns)

static void finish(u64 end_ns)
{
	trace.report->end_ns = end_ns;
	calls_report(trace.calls);
	report_finish(trace.report, NULL);
}

static const struct profile_row *row(const char *group, const char *function)
{
	for_each_entry(each, trace.report->table) {
		if (!strcmp(each->name, group) && !strcmp(each->item_name, function))
			return each->data;
	}
	FAIL("no row for %s in \"%s\"", function, group);
}

TEST(each_level_of_a_recursion_has_its_own_time, UNIT)
{
	begin(GROUP_NONE);
	for (u32 depth = 0; depth < 5; depth++)
		enter(1, depth, 2000 + 10 * depth);
	trace.next.cpu = 1;
	for (u32 depth = 5; depth--;)
		leave(1, depth, 2050, 50 - 10 * depth);
	finish(3000);
	assert_equal(row("", "f1")->latency.moments.count, 5);
	assert_equal(row("", "f1")->latency.moments.total_ns, 150);
	assert_equal(row("", "f1")->latency.moments.max_ns, 50);
	assert_equal(row("", "f1")->self_ns, 50);
	assert_equal(report_lost(trace.report), 0);
}

TEST(a_sleep_belongs_to_the_function_that_asked_for_it, UNIT)
{
	begin(GROUP_NONE);
	enter(1, 0, 2000);
	enter(2, 1, 2010);
	enter(IO_SCHEDULE, 2, 2020);
	enter(SCHEDULE, 3, 2030);
	leave(SCHEDULE, 3, 2330, 300);
	leave(IO_SCHEDULE, 2, 2340, 320);
	leave(2, 1, 2350, 340);
	enter(SCHEDULE, 1, 2400);
	leave(SCHEDULE, 1, 2450, 50);
	leave(1, 0, 2500, 500);
	enter(SCHEDULE, 0, 2600);
	leave(SCHEDULE, 0, 2607, 7);
	finish(3000);
	assert_equal(row("", "f2")->asleep_ns, 300);
	assert_equal(row("", "f1")->asleep_ns, 50);
	assert_equal(row("", "io_schedule")->asleep_ns, 0);
	assert_equal(row("", "schedule")->asleep_ns, 7);
	assert_equal(row("", "schedule")->self_ns, 357);
}

TEST(an_open_call_has_its_sleeps_and_a_gap_passes_none_on, UNIT)
{
	begin(GROUP_NONE);
	enter(1, 0, 2000);
	enter(SCHEDULE, 1, 2010);
	leave(SCHEDULE, 1, 2310, 300);
	trace.next.blind_until_ns = 2400;
	leave(2, 0, 2410, 20);
	enter(3, 0, 2500);
	enter(SCHEDULE, 1, 2510);
	leave(SCHEDULE, 1, 2550, 40);
	finish(3000);
	assert_equal(row("", "f2")->asleep_ns, 0);
	assert_equal(row("", "f3")->asleep_ns, 40);
}

/* f9 is an interrupt of 100 ns. f2 takes 10 ns, and its clock reads may take in the interrupt. */
static void interrupted_call(bool at_return, bool within)
{
	begin(GROUP_NONE);
	enter(1, 0, 2000);
	if (at_return)
		enter(2, 1, 2010);
	enter(9, at_return ? 1 : 2, 2020);
	leave(9, at_return ? 1 : 2, 2120, 100);
	if (!at_return)
		enter(2, 1, 2120);
	leave(2, 1, at_return ? 2120 : 2130, within ? 110 : 10);
	leave(1, 0, 2200, 200);
	finish(3000);
	assert_equal(row("", "f9")->self_ns, 100);
	assert_equal(row("", "f2")->self_ns, 10);
	assert_equal(row("", "f1")->self_ns, 90);
	assert_equal(report_lost(trace.report), 0);
	end_trace(NULL);
}

TEST(an_interrupt_at_the_edge_of_a_call_is_nobodys_self_time, UNIT)
{
	for (int i = 0; i < 4; i++)
		interrupted_call(i & 1, i & 2);
}

TEST(a_gap_costs_self_time_only_of_the_calls_around_it, UNIT)
{
	begin(GROUP_NONE);
	enter(1, 0, 2000);
	enter(2, 1, 2010);
	trace.next.blind_until_ns = 2500;
	leave(3, 1, 2500, 100);
	enter(4, 1, 2510);
	leave(4, 1, 2530, 20);
	leave(1, 0, 2600, 600);
	finish(3000);
	assert_equal(row("", "f1")->latency.moments.total_ns, 600);
	assert_equal(row("", "f3")->latency.moments.total_ns, 100);
	assert_equal(((struct profile_row *)trace.report->total->data)->self_ns, 20);
	assert_equal(trace.report->nr_rows, 3);
	assert_equal(report_lost(trace.report), 2);
}

TEST(calls_cut_by_the_trace_are_no_samples, UNIT)
{
	begin(GROUP_NONE);
	leave(1, 0, 1500, 900);
	enter(2, 0, 2000);
	finish(3000);
	assert_equal(trace.report->nr_rows, 1);
	assert_equal(row("", "f2")->latency.moments.count, 0);
	assert_equal(row("", "f2")->unfinished, 1);
	assert_equal(row("", "f2")->unfinished_ns, 1000);
}

TEST(a_threshold_needs_no_entries, UNIT)
{
	trace.settings.thresh_us = 1;
	begin(GROUP_NONE);
	leave(2, 1, 5000, 2000);
	leave(102, 1, 8000, 1000);
	leave(1, 0, 9000, 7000);
	finish(10000);
	assert_equal(row("", "f1")->self_ns, 4000);
	assert_equal(row("", "f2")->latency.moments.count, 2);
	assert_equal(report_lost(trace.report), 0);
}

TEST(a_reused_tid_inherits_no_calls, UNIT)
{
	begin(GROUP_THREAD);
	enter(1, 0, 2000);
	change(CHANGE_DIED, 2100, "");
	enter(3, 1, 2110);
	change(CHANGE_TARGET, 2200, "second");
	calls_sweep(trace.calls);
	enter(2, 0, 2300);
	leave(2, 0, 2400, 100);
	change(CHANGE_LEFT, 2500, "");
	enter(2, 0, 2600);
	leave(2, 0, 2700, 100);
	finish(3000);
	assert_equal(trace.report->nr_rows, 2);
	assert_equal(row("first", "f1")->unfinished_ns, 100);
	assert_equal(row("second", "f2")->latency.moments.count, 1);
}

TEST(an_exec_that_changes_the_tid_is_one_call, UNIT)
{
	begin(GROUP_NONE);
	enter(1, 0, 2000);
	change(CHANGE_RENUMBERED, 2100, "");
	calls_change(trace.calls, &(struct task_change){ 2100, TID - 1, CHANGE_TARGET });
	trace.next.tid = TID - 1;
	leave(1, 0, 2200, 200);
	finish(3000);
	assert_equal(row("", "f1")->latency.moments.total_ns, 200);
	assert_equal(row("", "f1")->unfinished, 0);
}

TEST(a_backward_clock_and_a_full_return_stack_are_counted, UNIT)
{
	begin(GROUP_NONE);
	trace.next.too_deep = 40; /* from an earlier trace */
	enter(1, 0, 2000);
	leave(1, 0, 2010, -5);
	enter(1, 0, 2020);
	trace.next.too_deep = 43;
	leave(1, 0, 2030, 10);
	finish(3000);
	assert_equal(row("", "f1")->latency.moments.count, 1);
	assert_equal(report_lost(trace.report), 1 + 3);
}
