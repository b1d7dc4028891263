// SPDX-License-Identifier: BSD-2-Clause
/* `latency -i`. A task's data is a pointer to its tally, which it has only once it has run. */
#include "latency/recorded.h"

#include "host/quota.h"

#define MAX_TALLIES 8192

static void mark_cgroup(const struct stream *stream, u64 id)
{
	if (stream->quotas && !stream->info.foreign)
		quota_watch_mark(stream->quotas, id);
}

static void retire(struct recorded_latency *recorded, struct latency_tally **held)
{
	struct latency_tally *tally = *held;

	if (!tally)
		return;
	latency_row_add_tally(report_row(recorded->stream.run->report, &tally->head)->data,
			      &recorded->config, tally);
	if (tally->longest.ns)
		mark_cgroup(&recorded->stream, tally->longest.who.cgroup);
	free(tally);
	*held = NULL;
	recorded->nr_tallies--;
}

static void retire_task(void *recorded, struct task *task)
{
	retire(recorded, task->data);
}

static void retire_all(struct recorded_latency *recorded)
{
	for (size_t cpu = 0; cpu < recorded->nr_cpu_tallies; cpu++)
		retire(recorded, &recorded->cpu_tallies[cpu]);
	stream_each_dead_task(&recorded->stream, retire_task, recorded);
	stream_each_task(&recorded->stream, retire_task, recorded);
}

static struct latency_tally **cpu_tally(struct recorded_latency *recorded, u32 cpu)
{
	while (cpu >= recorded->nr_cpu_tallies)
		array_push(recorded->cpu_tallies, recorded->nr_cpu_tallies);
	return &recorded->cpu_tallies[cpu];
}

INLINE void add_spans(struct recorded_latency *recorded, const struct stream_event *event,
		      struct task *task, const struct spans *spans)
{
	bool by_cpu = grouping_is_by_cpu(recorded->stream.run->options->grouping);
	struct latency_tally **held = by_cpu ? cpu_tally(recorded, event->cpu) : task->data;

	if (rarely(!*held)) {
		if (recorded->nr_tallies >= MAX_TALLIES)
			retire_all(recorded);
		recorded->nr_tallies++;
		*held = xcalloc(1, latency_tally_size(&recorded->config));
		(*held)->head = (struct tally){ task->who, event->cpu, by_cpu ? TALLY_CPU : 0 };
	}
	if (latency_add(*held, &recorded->config, spans, event->time_ns, &task->who))
		retire(recorded, held);
}

static int on_event(struct stream *stream, const struct stream_event *event)
{
	struct recorded_latency *recorded = stream->context;
	struct latency_tally **held = event->prev->data;

	if (event->kind != EVENT_SWITCH)
		return 0;
	if (event->prev->matches)
		add_spans(recorded, event, event->prev, &event->out);
	if (rarely(event->state == LEFT_DEAD) && *held) {
		(*held)->head.flags |= TALLY_LAST;
		retire(recorded, held);
	}
	if (event->next->matches)
		add_spans(recorded, event, event->next, &event->in);
	return 0;
}

static void add_open(void *context, struct task *task)
{
	struct stream *stream = context;
	const struct recorded_latency *recorded = stream->context;
	struct thread thread = { .state = task->state, .who = task->who };
	struct tally source = { task->who, task->cpu };

	if (!task->matches || task->dead || !stream_has_cpu(stream, task->cpu))
		return;
	latency_row_add_open(report_row(stream->run->report, &source)->data, &recorded->config,
			     &thread, stream->now_ns);
	if (task->state.phase != PHASE_ASLEEP || task->state.since_ns >= task->state.edge_ns)
		mark_cgroup(stream, task->who.cgroup);
}

static void task_changing(struct stream *stream, struct task *task, bool will_match)
{
	retire(stream->context, task->data);
	if (!will_match)
		add_open(stream, task);
}

static void task_gone(struct stream *stream, struct task *task)
{
	retire(stream->context, task->data);
}

static int snapshot(struct stream *stream, bool last)
{
	retire_all(stream->context);
	stream_each_task(stream, add_open, stream);
	if (stream->quotas)
		quota_watch_note(stream->quotas, stream->run->report);
	return 0;
}

struct source *recorded_latency_init(struct recorded_latency *recorded,
				     const struct latency_config *config, bool from_waking,
				     const struct options *options)
{
	static const struct stream_ops ops = { .event = on_event,
					       .task_changing = task_changing,
					       .task_gone = task_gone,
					       .snapshot = snapshot,
					       .ignores_wakeups = true };

	*recorded = (struct recorded_latency){ .config = *config };
	stream_init(&recorded->stream, &ops, recorded, options);
	recorded->stream.task_size = sizeof(struct latency_tally *);
	recorded->stream.from_waking = from_waking;
	return &recorded->stream.source;
}

void recorded_latency_free(struct recorded_latency *recorded)
{
	for (size_t cpu = 0; cpu < recorded->nr_cpu_tallies; cpu++)
		free(recorded->cpu_tallies[cpu]);
	free(recorded->cpu_tallies);
}
