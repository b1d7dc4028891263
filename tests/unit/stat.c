// SPDX-License-Identifier: BSD-2-Clause
/* `stat` on made-up PMUs and readings: parsing, scaling, merging, metrics and the order of lines.
 */
#include <math.h>
#include <sys/stat.h>

#include "live.h"
#include "stat/repeat.h"
#include "stat/rows.h"

/* Two sockets, each one core of two threads. */
struct fixture {
	struct event_list list;
	struct stat_layout layout;
	struct machine machine;
	struct report *report;
};

static void put(const char *pmu, const char *file, const char *content)
{
	mkdir(pmu, 0755);
	mkdir(text("%s/events", pmu), 0755);
	mkdir(text("%s/format", pmu), 0755);
	write_file(text("%s/%s", pmu, file), text("%s\n", content));
}

static void plain_cpu(void)
{
	put("cpu", "type", "4");
	put("cpu", "format/event", "config:0-7,32-35");
	put("cpu", "format/umask", "config:8-15");
	put("cpu", "format/edge", "config:18");
	put("cpu", "format/ldlat", "config1:0-15");
	put("cpu", "events/mem-loads", "event=0xcd,umask=0x1,ldlat=3");
}

static void hybrid_cpu(void)
{
	put("cpu_core", "type", "4");
	put("cpu_core", "cpus", "0-1");
	put("cpu_atom", "type", "10");
	put("cpu_atom", "cpus", "2-3");
}

static void memory_controllers(void)
{
	for (int i = 0; i < 2; i++) {
		const char *pmu = text("uncore_imc_%d", i);

		put(pmu, "type", text("%d", 20 + i));
		put(pmu, "cpumask", "0,2");
		put(pmu, "format/event", "config:0-7");
		put(pmu, "events/cas_count_read", "event=0x04");
		put(pmu, "events/cas_count_read.scale", "6.103515625e-5");
		put(pmu, "events/cas_count_read.unit", "MiB");
	}
}

static void free_fixture(void *argument)
{
	struct fixture *f = argument;

	report_free(f->report);
	if (f->layout.list)
		stat_layout_free(&f->layout);
	event_list_free(&f->list);
	machine_close(&f->machine);
	free(f);
}

static struct fixture *fixture(void)
{
	struct fixture *f = xcalloc(1, sizeof(*f));

	at_test_end(free_fixture, f);
	pmus_read(&f->list.pmus, ".");
	for (int cpu = 0; cpu < 4; cpu++)
		*topology_place(&f->machine.topology, cpu) =
			(struct cpu_place){ true, .socket = cpu / 2, .node = cpu / 2 };
	return f;
}

static const char *problem_with(struct fixture *f, const char *events)
{
	AUTO_FREE char *problem = event_list_parse(&f->list, events);

	return text("%s", problem ?: "");
}

static void new_report(struct fixture *f)
{
	report_free(f->report);
	f->report = report_new(&f->layout.schema, f->layout.grouping, &f->machine);
	f->report->end_ns = 2 * NSEC_PER_SEC;
}

static void begin(struct fixture *f, const char *events, enum grouping grouping)
{
	assert_string_equal(problem_with(f, events), "");
	f->layout.list = &f->list;
	f->layout.grouping = grouping;
	stat_layout_build(&f->layout);
	new_report(f);
}

static void feed(struct fixture *f, size_t counter, u32 cpu, u64 value, u64 enabled, u64 running)
{
	struct row *row = report_row(f->report, &(struct tally){ .cpu = cpu, .flags = TALLY_CPU });

	count_add((struct count *)row->data + f->list.counters[counter].event,
		  (struct reading){ value, enabled, running });
}

static void finish(struct fixture *f)
{
	report_finish(f->report, NULL);
	stat_sum_cores(f->report);
}

/* With each run of spaces as one. */
static const char *printed(struct fixture *f,
			   void (*print)(const struct output *, const struct report *))
{
	AUTO_FREE char *buffer = NULL;
	size_t size, kept = 0;
	struct output output = { open_memstream(&buffer, &size) };

	print(&output, f->report);
	fclose(output.file);
	for (size_t i = 0; i < size; i++) {
		if (buffer[i] != ' ' || (kept && !strchr(" \n", buffer[kept - 1])))
			buffer[kept++] = buffer[i];
	}
	return text("%.*s", (int)kept, buffer);
}

static struct json_object *as_json(struct fixture *f)
{
	return get(reports_in(printed(f, print_json)), "0");
}

TEST(names_become_the_kernels_codes, UNIT)
{
	const struct counter *counters;
	struct fixture *f;

	plain_cpu();
	f = fixture();
	begin(f,
	      "cs,LLC-load-misses:u,r1a8:k,cpu/event=0x1c2,umask=3,edge/,cpu/mem-loads,ldlat=30/u,"
	      "faults,faults,dTLB-stores",
	      GROUP_NONE);
	counters = f->list.counters;
	assert_equal(f->list.nr_events, 7);
	assert_equal(f->list.nr_counters, 6);
	assert_equal(f->list.events[0].code.figure, SCHED_SWITCHES);
	assert_equal(counters[0].attr.type, PERF_TYPE_HW_CACHE);
	assert_equal(counters[0].attr.config, 0x10002);
	assert_true(counters[0].attr.exclude_kernel && !counters[0].attr.exclude_user);
	assert_equal(counters[1].attr.config, 0x1a8);
	assert_true(counters[1].attr.exclude_user && !counters[1].attr.exclude_kernel);
	assert_equal(counters[2].attr.config, 0x1000403c2);
	assert_equal(counters[3].attr.config, 0x1cd);
	assert_equal(counters[3].attr.config1, 30);
	assert_equal(counters[4].attr.config, PERF_COUNT_SW_PAGE_FAULTS);
	assert_equal(counters[5].attr.config, 0x103);
}

TEST(bad_events_are_explained, UNIT)
{
	static const char *const cases[][2] = {
		{ "cyclez", "no event \"cyclez\"" },
		{ "cycles:pp", "no modifier" },
		{ "cycles,", "stray comma" },
		{ "{cycles,instructions}", "braces" },
		{ "cpu/event=1", "closing slash" },
		{ "cpu/umask=0x100/", "too large" },
		{ "cpu/umask=x/", "no number" },
		{ "cpu/colour=1/", "no event or field \"colour\"" },
		{ "gpu/event=1/", "no PMU \"gpu\"" },
		{ "task-clock:u", "cannot tell user from kernel" },
		{ "cycles/period=5/", "only the terms" },
		{ "cycles/name=a/,branches/name=a/", "two events are named" },
	};

	plain_cpu();
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
		assert_contains(problem_with(fixture(), cases[i][0]), cases[i][1]);
}

TEST(hardware_events_are_defaults_only_with_a_pmu, UNIT)
{
	struct fixture *f = fixture();

	event_list_add_defaults(&f->list);
	assert_equal(f->list.nr_events, 8);
	plain_cpu();
	f = fixture();
	event_list_add_defaults(&f->list);
	assert_equal(f->list.nr_events, 12);
}

TEST(each_cpu_is_scaled_by_its_own_share, UNIT)
{
	struct fixture *f;

	plain_cpu();
	f = fixture();
	begin(f, "cycles,instructions,branches,bus-cycles", GROUP_SOCKET);
	f->list.events[3].unsupported = true;
	feed(f, 0, 0, 1000, 100, 25);
	feed(f, 0, 1, 10, 100, 100);
	feed(f, 1, 0, 8020, 100, 100);
	feed(f, 2, 0, 0, 100, 0);
	feed(f, 0, 2, 990, 100, 100);
	feed(f, 1, 2, 495, 100, 100);
	finish(f);
	assert_string_equal(printed(f, stat_print), "SOCKET CPUS COUNT EVENT METRIC COUNTED\n"
						    "S0 2 4,010 cycles 62%\n"
						    "S0 2 8,020 instructions 2.000 per cycle\n"
						    "S0 2 <not counted> branches 0%\n\n"
						    "S1 2 990 cycles\n"
						    "S1 2 495 instructions 0.500 per cycle\n"
						    "S1 2 <not counted> branches\n\n"
						    "total 5,000 cycles 75%\n"
						    "total 8,515 instructions 1.703 per cycle\n"
						    "total <not counted> branches 0%\n"
						    "total <not supported> bus-cycles\n");
	assert_equal(number(as_json(f), "rows/0/counters/cycles/raw"), 1010);
	assert_equal(number(as_json(f), "rows/0/counters/cycles/running_ns"), 125);
	assert_false(has(as_json(f), "total/counters/branches/value"));
	assert_false(has(as_json(f), "total/metrics/bus-cycles_per_second"));
	assert_string_equal(string(as_json(f), "total/counters/bus-cycles/status"),
			    "not supported");
}

TEST(a_reading_that_never_ran_is_filled_in_from_the_others, UNIT)
{
	const struct stat_event event = { .scale = 1, .hardware = true };
	struct count count = { 0 }, untimed = { 0 };

	count_add(&count, (struct reading){ 100, 10, 5 });
	count_add(&count, (struct reading){ 0, 30, 0 });
	assert_equal(count_value(&count, &event), 800);
	count_add(&untimed, (struct reading){ 100, 1000, 1000 });
	count_assume_share(&untimed, 0.25);
	assert_equal(count_value(&untimed, &event), 400);
	assert_equal(untimed.running_ns, 250);
	untimed = (struct count){ .enabled_ns = 1000 };
	count_assume_share(&untimed, 0.25);
	assert_equal(count_status(&untimed, &event), NOT_COUNTED);
}

static const char *memory_reads(const char *events, bool no_merge)
{
	struct fixture *f = fixture();

	f->list.no_merge = no_merge;
	begin(f, events, GROUP_NONE);
	assert_equal(f->list.nr_counters, 2);
	assert_equal(f->list.counters[1].attr.type, 21);
	feed(f, 0, 0, 16384, 10, 10);
	feed(f, 1, 2, 32768, 10, 10);
	finish(f);
	return strchr(printed(f, stat_print), '\n') + 1;
}

TEST(uncore_events_merge_unless_asked, UNIT)
{
	memory_controllers();
	assert_string_equal(memory_reads("cas_count_read", false),
			    "3.00 MiB cas_count_read 1.5 per second\n");
	assert_string_equal(memory_reads("imc/cas_count_read/", false),
			    "3.00 MiB imc/cas_count_read/ 1.5 per second\n");
	assert_string_equal(memory_reads("uncore_imc/cas_count_read/", true),
			    "1.00 MiB uncore_imc_0/cas_count_read/ 0.5 per second\n"
			    "2.00 MiB uncore_imc_1/cas_count_read/ 1 per second\n");
}

static struct json_object *hybrid_metrics(bool merge)
{
	struct fixture *f = fixture();

	f->list.hybrid_merge = merge;
	begin(f, "cycles,instructions", GROUP_NONE);
	assert_equal(f->list.nr_events, merge ? 2 : 4);
	assert_equal(f->list.counters[2].attr.config, 10ULL << 32 | PERF_COUNT_HW_INSTRUCTIONS);
	feed(f, 0, 2, 100, 10, 10);
	feed(f, 1, 0, 150, 10, 5);
	feed(f, 2, 2, 100, 10, 10);
	feed(f, 3, 0, 900, 10, 10);
	finish(f);
	return get(as_json(f), "total/metrics");
}

TEST(kinds_of_core_stay_apart_unless_asked, UNIT)
{
	hybrid_cpu();
	assert_equal(number(hybrid_metrics(false), "instructions_per_cycle:cpu_atom"), 1);
	assert_equal(number(hybrid_metrics(false), "instructions_per_cycle:cpu_core"), 3);
	assert_equal(number(hybrid_metrics(true), "instructions_per_cycle"), 2.5);
}

TEST(percore_events_sum_a_cores_threads, UNIT)
{
	struct fixture *f = fixture();

	begin(f, "faults/percore/,faults", GROUP_CPU);
	for (u32 i = 0; i < 8; i++)
		feed(f, i / 4, i % 4, 2 << i % 4, 10, 10);
	finish(f);
	assert_contains(printed(f, stat_print), "S0-D0-C0 6 faults/percore/ 3 per second\n"
						"S1-D0-C0 24 faults/percore/ 12 per second\n"
						"total 30 faults/percore/ 15 per second\n\n"
						"CPU0 2 faults 1 per second\n"
						"CPU1 4 faults 2 per second\n");
	f->layout.percore_show_thread = true;
	assert_contains(printed(f, stat_print), "CPU1 6 faults/percore/ 3 per second\n"
						"CPU2 24 faults/percore/ 12 per second\n"
						"CPU3 24 faults/percore/ 12 per second\n"
						"total 30 ");
}

TEST(repeated_runs_give_the_mean_and_its_standard_error, UNIT)
{
	struct fixture *f = fixture();
	struct repeat *repeat = repeat_new(2);

	f->layout.repeated = true;
	begin(f, "faults", GROUP_CPU);
	for (u64 run = 0; run < 3; run++) {
		new_report(f);
		feed(f, 0, 0, 90 + 10 * run, 10, 10);
		feed(f, 0, 1, 110 - 10 * run, 10, 10);
		report_lose(f->report, &core_losses[LOST_SWITCH], 1);
		finish(f);
		repeat_add(repeat, f->report);
	}
	new_report(f);
	repeat_average(repeat, f->report, NULL);
	repeat_free(repeat);
	assert_contains(printed(f, stat_print), "CPU1 100 faults 50 per second +- 5.77%\n"
						"total 200 faults 100 per second +- 0.00%\n");
	assert_equal(number(as_json(f), "lost/total"), 3);
}
