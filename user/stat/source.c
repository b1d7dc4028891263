// SPDX-License-Identifier: BSD-2-Clause
/* Sets up the BPF program and the perf events, and turns what they count into rows. */
#include "stat/source.h"

#include <bpf/bpf.h>

#include "trace/features.h"

#include "stat.skel.h"

static const struct loss_kind losses[] = {
	{ "unshared_slice", "slices of tasks that became targets while they ran" },
	{ "cpu_hotplug",
	  "CPUs that came online, and whose perf events were not counted meanwhile" },
};

bool stat_is_system_wide(const struct options *options)
{
	return !options_name_tasks(options) &&
	       (!options->command || options->all || options->has_cpus);
}

bool stat_shares_counters(const struct options *options)
{
	return !stat_is_system_wide(options) ||
	       (options->grouping != GROUP_NONE && !grouping_is_by_cpu(options->grouping));
}

static void traced_cpus(const struct tracer *tracer, struct cpu_set *set)
{
	const struct options *options = tracer->run->options;

	cpus_read("online", set);
	for (size_t i = 0; i < ARRAY_SIZE(set->words) && options->has_cpus; i++)
		set->words[i] &= options->cpus.words[i];
}

static bool is_hardware(const struct event_list *list, size_t counter)
{
	return list->events[list->counters[counter].event].hardware;
}

static struct stat_config config_for(const struct tracer *tracer, const struct event_list *list)
{
	struct stat_config config = { .nr_cpus = tracer->nr_cpus };

	if (stat_shares_counters(tracer->run->options))
		config.nr_counters = list->nr_counters;
	for (u32 i = 0; i < config.nr_counters; i++)
		config.timed |= (u64)is_hardware(list, i) << i;
	if (config.timed && !kernel_reads_counter_times())
		config.timed = 0;
	return config;
}

static int open_program(struct tracer *tracer)
{
	struct stat_source *source = tracer->context;
	enum grouping grouping = tracer->run->options->grouping;
	struct stat_bpf *skeleton = TRACER_OPEN(tracer, stat_bpf);
	struct cpu_set cpus;
	size_t size;

	if (!skeleton)
		return -1;
	source->config = config_for(tracer, source->list);
	source->hides_zero_rows = grouping == GROUP_THREAD && !tracer->config.target.any;
	skeleton->rodata->stat_config = source->config;
	bpf_map__set_max_entries(skeleton->maps.counters,
				 source->config.nr_counters * tracer->nr_cpus ?: 1);
	size = sizeof(struct stat_tally) + source->config.nr_counters * sizeof(struct reading);
	tracer->tally_size = (size + 63) & ~63UL;
	tracer->config.tally_by_cpu |= grouping == GROUP_NONE;
	tracer->watches_moves = !tracer->config.tally_by_cpu && grouping != GROUP_COMM &&
				grouping != GROUP_THREAD && grouping != GROUP_PROCESS;
	tracer->flushes = true;

	/* Before our hook is attached, so that sched:sched_switch counts for the outgoing task. */
	traced_cpus(tracer, &cpus);
	source->counters = counters_open(source->list, &cpus, tracer->nr_cpus);
	return source->counters ? 0 : -1;
}

static int hand_over_counters(struct tracer *tracer)
{
	const struct stat_source *source = tracer->context;
	int map = bpf_map__fd(((struct stat_bpf *)tracer->skeleton)->maps.counters);

	for (u32 key = 0; key < source->config.nr_counters * tracer->nr_cpus; key++) {
		u32 counter = key / tracer->nr_cpus;
		int fd = counters_fd(source->counters, counter, key % tracer->nr_cpus);

		if (fd >= 0 && bpf_map_update_elem(map, &key, &fd, BPF_ANY))
			return fail(
				"cannot count %s by task (%m): count it on whole CPUs, with -a",
				source->list->events[source->list->counters[counter].event].name);
	}
	return 0;
}

static struct count *cpu_counts(struct report *report, u32 cpu)
{
	return report_row(report, &(struct tally){ .cpu = cpu, .flags = TALLY_CPU })->data;
}

void stat_source_started(struct stat_source *source)
{
	struct reading gain;

	for (size_t i = 0; i < source->list->nr_counters; i++) {
		for (u32 cpu = 0; cpu < source->tracer.nr_cpus; cpu++)
			counters_take(source->counters, i, cpu, &gain);
	}
}

static void read_whole_cpus(struct tracer *tracer)
{
	struct stat_source *source = tracer->context;
	const struct event_list *list = source->list;
	struct reading gain;

	for (size_t i = source->config.nr_counters; i < list->nr_counters; i++) {
		for (u32 cpu = 0; cpu < tracer->nr_cpus; cpu++) {
			if (counters_take(source->counters, i, cpu, &gain))
				count_add(cpu_counts(tracer->run->report, cpu) +
						  list->counters[i].event,
					  gain);
		}
	}
}

static bool is_all_zero(const struct stat_source *source, const struct stat_tally *tally)
{
	for (size_t i = 0; i < source->list->nr_events; i++) {
		const struct stat_event *event = &source->list->events[i];

		if (event->hardware ||
		    (event->code.figure != NO_FIGURE && tally->figures[event->code.figure]))
			return false;
	}
	for (u32 i = 0; i < source->config.nr_counters; i++) {
		if (tally->counters[i].value)
			return false;
	}
	return true;
}

static void add_tally(struct tracer *tracer, const struct tally *head)
{
	const struct stat_tally *tally = (const struct stat_tally *)head;
	const struct stat_source *source = tracer->context;
	const struct event_list *list = source->list;
	u64 ran_ns = tally->figures[SCHED_CLOCK];
	struct count *counts;

	if (source->hides_zero_rows && is_all_zero(source, tally))
		return;
	counts = report_row(tracer->run->report, head)->data;
	count_add(&counts[list->nr_events], (struct reading){ ran_ns, ran_ns, ran_ns });
	for (size_t i = 0; i < list->nr_events; i++) {
		enum sched_figure figure = list->events[i].code.figure;

		if (figure != NO_FIGURE)
			count_add(&counts[i],
				  (struct reading){ tally->figures[figure], ran_ns, ran_ns });
	}
	for (u32 i = 0; i < source->config.nr_counters; i++) {
		struct reading reading = tally->counters[i];
		const struct pmu *pmu = list->counters[i].pmu;

		if (!(source->config.timed >> i & 1))
			reading.enabled_ns = reading.running_ns =
				pmu && pmu->has_cpus && !reading.value ? 0 : ran_ns;
		count_add(&counts[list->counters[i].event], reading);
	}
}

/* A delay counts when it ends, or when the trace of its thread does. */
static void add_open(struct tracer *tracer, const struct thread *thread, const struct tally *from,
		     u64 now_ns)
{
	const struct stat_source *source = tracer->context;
	bool goes_on = now_ns == tracer_now(tracer) && tracer->control->end_ns == NEVER;
	u64 delay_ns = goes_on ? 0 : task_open_spans(&thread->state, now_ns).delay.ns;

	/* A task that was asked for has a row even if it never ran. */
	if (tracer->config.target.any)
		report_row(tracer->run->report, from);
	for (size_t i = 0; i < source->list->nr_events && delay_ns; i++) {
		if (source->list->events[i].code.figure == SCHED_DELAY)
			count_add((struct count *)report_row(tracer->run->report, from)->data + i,
				  (struct reading){ delay_ns });
	}
}

/* Where BPF cannot read the times, the CPUs' share of time has to stand for each task's. */
static bool scale_by_cpus(struct stat_source *source, struct report *report, size_t event)
{
	struct count cpus = { 0 };
	struct reading gain;

	for (u32 i = 0; i < source->config.nr_counters; i++) {
		for (u32 cpu = 0; cpu < source->tracer.nr_cpus; cpu++) {
			if (source->list->counters[i].event == event &&
			    counters_take(source->counters, i, cpu, &gain))
				count_add(&cpus, gain);
		}
	}
	if (cpus.running_ns >= cpus.enabled_ns)
		return false;
	for_each_entry(row, report->table)
		count_assume_share((struct count *)row->data + event,
				   (double)cpus.running_ns / cpus.enabled_ns);
	return true;
}

static int complete(struct tracer *tracer, bool last)
{
	struct stat_source *source = tracer->context;
	struct report *report = tracer->run->report;
	bool scaled = false, covered;
	struct cpu_set cpus;

	traced_cpus(tracer, &cpus);
	for (u32 cpu = 0; cpu < tracer->nr_cpus; cpu++) {
		if (!cpu_set_has(&cpus, cpu))
			continue;
		if (tracer->config.tally_by_cpu)
			cpu_counts(report, cpu);
		covered = counters_cover(source->counters, cpu);
		report_lose(report, &losses[LOST_CPU - LOST_TOOL], !covered);
		if (!covered && (counters_open_cpu(source->counters, source->list, cpu) ||
				 hand_over_counters(tracer)))
			return -1;
	}
	for (size_t i = 0; i < source->list->nr_events && !source->config.timed; i++)
		scaled |= source->list->events[i].hardware && scale_by_cpus(source, report, i);
	if (scaled)
		report_note(report, "Events that took turns are scaled by the CPUs' share of time: "
				    "this kernel hides each task's.");
	if (report->grouping == GROUP_NONE && report->table) {
		free(report->table->name);
		report->table->name = xstrdup("total");
	}
	return 0;
}

static void close_program(struct tracer *tracer)
{
	counters_close(((struct stat_source *)tracer->context)->counters);
}

static const struct tracer_ops ops = {
	.open = open_program,
	.attach = hand_over_counters,
	.settle = read_whole_cpus, /* the step nearest to the report's end */
	.add_tally = add_tally,
	.add_open = add_open,
	.snapshot = complete,
	.close = close_program,
	.losses = losses,
	.nr_losses = ARRAY_SIZE(losses),
};

void stat_source_init(struct stat_source *source, struct event_list *list)
{
	*source = (struct stat_source){ .list = list };
	tracer_init(&source->tracer, &ops, source);
}
