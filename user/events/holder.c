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
	} totals[NR_SLICES + 1];
	size_t nr_totals = 0;
	u64 end_ns = stay->to_ns;

	for (size_t i = 0; i < count && i <= NR_SLICES && end_ns > stay->from_ns; i++) {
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
	struct slices *latest;

	if (!cpu->history) {
		cpu->history = xcalloc(1, sizeof(*cpu->history));
		slices_add(&cpu->history->levels[0], 0, event->task);
	}
	latest = &cpu->history->levels[0];
	/* A partial trace leaves out switches while no target waits. A loss leaves nothing known.
	 */
	if (latest->count)
		latest->at[(latest->count - 1) % NR_SLICES].task = event->task;
	else
		cpu->history->last_ns = event->time_ns;
	history_add(cpu->history, event->time_ns, event->task, event->other);
}

struct stream_holder holder_of(struct stream *stream, const struct stay *stay)
{
	const struct cpu_history *history =
		stay->cpu < stream->state->nr_cpus ? stream->state->cpus[stay->cpu].history : NULL;
	u32 level = history ? history_level(history, stay->from_ns) : 0, count = 0;
	struct raw_event slices[NR_SLICES + 2];
	struct stream_holder holder;

	while (history && history_slice(history, level, count, &slices[count]) &&
	       slices[count++].time_ns > stay->from_ns)
		;
	/* No switch has confirmed that the last task seen there was still running. */
	if (count && stream->info.partial && slices[0].time_ns < stay->from_ns) {
		const struct task *task = stream_find(stream, slices[0].task);

		count = task && task->traced;
	}
	holder = holder_among(stream, stay, slices, count);
	holder.estimated = level;
	return holder;
}
