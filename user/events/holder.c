// SPDX-License-Identifier: BSD-2-Clause
/* Who held the CPU during a delay: by time held, as the last to run is often a brief kworker. */
#include "events/state.h"

struct stream_holder holder_among(struct stream *stream, const struct stay *stay,
				  const struct raw_event *slices, size_t count)
{
	struct stream_holder holder = { .cpu = stay->cpu };
	struct {
		u32 key;
		u64 ns;
	} totals[NR_SLICES];
	size_t nr_totals = 0;
	u64 end_ns = stay->to_ns;

	for (size_t i = 0; i < count && i < NR_SLICES && end_ns > stay->from_ns; i++) {
		u64 start_ns = max_u64(slices[i].time_ns, stay->from_ns);
		size_t at = 0;

		if (start_ns >= end_ns)
			continue;
		while (at < nr_totals && totals[at].key != slices[i].task)
			at++;
		if (at == nr_totals) {
			totals[nr_totals].key = slices[i].task;
			totals[nr_totals++].ns = 0;
		}
		totals[at].ns += end_ns - start_ns;
		end_ns = start_ns;
		if (totals[at].ns > holder.held_ns) {
			holder.held_ns = totals[at].ns;
			holder.task = stream_find(stream, totals[at].key);
		}
	}
	return holder;
}

void holder_follow_switch(struct stream *stream, const struct raw_event *event)
{
	struct stream_cpu *cpu = &stream->state->cpus[event->cpu];
	struct cpu_history *history = cpu->history;

	if (!history) {
		history = cpu->history = xcalloc(1, sizeof(*history));
		history_add(history, 0, event->task);
	}
	/* A partial trace leaves out switches while no target waits. */
	if (history->count)
		history->slices[(history->count - 1) % NR_SLICES].task = event->task;
	history_add(history, event->time_ns, event->other);
}

struct stream_holder holder_of(struct stream *stream, const struct stay *stay)
{
	const struct cpu_history *history =
		stay->cpu < stream->state->nr_cpus ? stream->state->cpus[stay->cpu].history : NULL;
	size_t count = history ? min_u64(history->count, NR_SLICES) : 0;
	struct raw_event slices[NR_SLICES];

	for (size_t i = 0; i < count; i++) {
		size_t at = (history->count - 1 - i) % NR_SLICES;

		slices[i].time_ns = history->slices[at].start_ns;
		slices[i].task = history->slices[at].task;
		if (slices[i].time_ns <= stay->from_ns)
			count = i + 1;
	}
	/* No switch has confirmed that the last task seen there was still running. */
	if (count && stream->info.partial && slices[0].time_ns < stay->from_ns) {
		const struct task *task = stream_find(stream, slices[0].task);

		count = task && task->traced;
	}
	return holder_among(stream, stay, slices, count);
}
