// SPDX-License-Identifier: BSD-2-Clause
/* Pairs each task's switch in with its switch out, and chooses what timehist shows. */
#include "timehist/timehist.h"

static bool prints_at(const struct timehist *timehist, u64 ns)
{
	return timehist->with_lines && timehist_in_window(timehist, ns);
}

static bool is_chosen(const struct timehist *timehist, const struct task *task)
{
	return task && task->matches && timehist_has_prio(timehist, task->prio);
}

static struct span span_since(u64 from_ns, u64 now_ns, enum span_kind kind)
{
	return from_ns <= now_ns ? (struct span){ now_ns - from_ns, kind } : (struct span){ 0 };
}

/* The accounting core has no idle task, of which each CPU has its own. */
static struct span idle_span(const struct timehist *timehist, const struct timehist_cpu *cpu,
			     u64 now_ns)
{
	if (!cpu->seen)
		return span_since(timehist->view.stream.info.start_ns, now_ns, SPAN_CUT);
	return span_since(cpu->idle_from_ns ?: NEVER, now_ns, SPAN_WHOLE);
}

static void idle_leaves(struct timehist *timehist, struct timehist_cpu *cpu,
			const struct stream_event *event)
{
	struct span idle = idle_span(timehist, cpu, event->time_ns);
	bool shown = cpu->after_chosen ||
		     (timehist->with_idle && timehist_has_prio(timehist, event->prev->prio));

	if (shown && prints_at(timehist, event->time_ns))
		timehist_print_switch(timehist, event, &cpu->idle_arrival, idle);
	summary_add_idle(timehist, cpu, idle, event->time_ns);
	cpu->busy_from_ns = event->time_ns;
}

static void idle_arrives(struct timehist_cpu *cpu, const struct stream_event *event)
{
	cpu->idle_arrival = (struct arrival){
		.wait = span_since(cpu->busy_from_ns ?: NEVER, event->time_ns, SPAN_WHOLE),
		.delay.kind = SPAN_WHOLE,
		.before_migration.kind = SPAN_WHOLE,
	};
	cpu->idle_from_ns = event->time_ns;
	cpu->busy_from_ns = 0;
}

static void task_leaves(struct timehist *timehist, struct timehist_cpu *cpu,
			const struct stream_event *event)
{
	struct timehist_task *data = event->prev->data;
	struct arrival *arrival = &data->arrival;

	/* After missed or dropped events, the arrival that we have is an earlier slice's. */
	if (!event->out.run.kind || arrival->time_ns != event->time_ns - event->out.run.ns)
		*arrival = (struct arrival){ 0 };
	if (event->prev->matches &&
	    timehist_has_prio(timehist, arrival->time_ns ? arrival->prio : event->prev->prio) &&
	    (!timehist->idle_only || task_is_idle(event->next))) {
		if (prints_at(timehist, event->time_ns))
			timehist_print_switch(timehist, event, arrival, event->out.run);
		cpu->after_chosen = timehist->idle_only;
		if (timehist->with_summary && timehist->idle_only)
			summary_idle_begins(timehist, cpu, event);
		else if (timehist->with_summary)
			summary_add_run(timehist, event->prev, event->out.run, event->time_ns,
					true);
	}
	*arrival = (struct arrival){ 0 };
}

static void task_arrives(struct timehist *timehist, const struct stream_event *event)
{
	struct task *task = event->next;
	struct span delay = event->in.delay;
	u64 ready_ns = event->time_ns - delay.ns;

	((struct timehist_task *)task->data)->arrival = (struct arrival){
		event->in.wait,
		delay,
		{ max_u64(task->migrated_ns, ready_ns) - ready_ns, delay.kind },
		task->prio,
		event->time_ns,
	};
	if (timehist->with_summary && !timehist->idle_only && is_chosen(timehist, task))
		summary_add_wait(timehist, task, &event->in, event->time_ns);
}

static void forget_idle(struct timehist_cpu *cpu)
{
	*cpu = (struct timehist_cpu){ .busy_from_ns = cpu->busy_from_ns,
				      .seen = true,
				      .idle_ns = cpu->idle_ns };
}

static void on_switch(struct timehist *timehist, const struct stream_event *event)
{
	struct timehist_cpu *cpu = cpu_slot(timehist->cpus, timehist->nr_cpus, event->cpu);

	if (task_is_idle(event->prev))
		idle_leaves(timehist, cpu, event);
	forget_idle(cpu);
	if (!task_is_idle(event->prev))
		task_leaves(timehist, cpu, event);
	if (task_is_idle(event->next))
		idle_arrives(cpu, event);
	else
		task_arrives(timehist, event);
}

static void on_loss(struct timehist *timehist, const struct stream_event *event)
{
	struct timehist_cpu *cpu = cpu_slot(timehist->cpus, timehist->nr_cpus, event->cpu);

	forget_idle(cpu);
	cpu->busy_from_ns = 0;
	if (prints_at(timehist, event->time_ns) && !timehist->view.options.output.format)
		view_print_loss(&timehist->view, event);
}

/* A wakeup or a migration is shown if either of its tasks is chosen, as in perf. */
static bool shows_event(const struct timehist *timehist, const struct stream_event *event,
			const struct task *doer)
{
	return prints_at(timehist, event->time_ns) && !timehist->idle_only &&
	       (is_chosen(timehist, event->task) || is_chosen(timehist, doer));
}

static void on_other(struct timehist *timehist, const struct stream_event *event)
{
	if (event->kind == EVENT_MIGRATE) {
		if (timehist->migrations && shows_event(timehist, event, event->other))
			timehist_print_migration(timehist, event);
		if (timehist->with_summary && !timehist->idle_only &&
		    timehist_in_window(timehist, event->time_ns) &&
		    is_chosen(timehist, event->task))
			summary_add_migration(timehist, event->task);
	} else if (timehist->wakeups && (event->kind == view_wakeup_kind(&timehist->view) ||
					 event->kind == EVENT_WAKEUP_NEW)) {
		if (shows_event(timehist, event, event_waker(event)))
			timehist_print_wakeup(timehist, event);
	}
}

static int on_event(struct stream *stream, const struct stream_event *event)
{
	struct timehist *timehist = stream->context;

	/* A file's summary needs the ends of the spans that are open when the window closes. */
	if (rarely(event->time_ns > timehist->to_ns) &&
	    !(timehist->with_summary && stream->info.path))
		run_end(stream->run);

	if (event->kind == EVENT_LOST)
		on_loss(timehist, event);
	else if (!stream_has_cpu(stream, event->cpu))
		return 0;
	else if (event->kind != EVENT_SWITCH)
		on_other(timehist, event);
	else if (!stream->slower_ns)
		on_switch(timehist, event);
	else if (timehist_in_window(timehist, event->time_ns) && is_chosen(timehist, event->next))
		timehist_print_slow(timehist, event);
	return view_status(&timehist->view);
}

static int begin(struct stream *stream)
{
	struct timehist *timehist = stream->context;

	if (timehist->idle_only && stream->info.partial)
		return fail("--idle-hist needs the switches of all tasks, and this trace has only "
			    "its targets': trace with -a");
	if (frames_open(&timehist->frames, stream) || view_begin(stream))
		return -1;
	timehist->with_idle = !view_is_narrowed(&timehist->view);
	timehist->visual_width = timehist->visual ? stream->info.nr_cpus : 0;
	if (timehist->with_lines && !timehist->view.options.output.format)
		timehist_print_heading(timehist);
	return 0;
}

static void add_open_spans(void *context, struct task *task)
{
	struct timehist *timehist = context;
	const struct stream *stream = &timehist->view.stream;
	struct spans open = task_open_spans(&task->state, stream->now_ns);

	if (!task->traced || !stream_has_cpu(stream, task->cpu))
		return;
	if (open.run.kind)
		cpu_slot(timehist->cpus, timehist->nr_cpus, task->cpu)->occupied = true;
	if (!is_chosen(timehist, task) || timehist->idle_only)
		return;
	if (timehist->with_summary) {
		summary_add_run(timehist, task, open.run, stream->now_ns, false);
		summary_add_wait(timehist, task, &open, stream->now_ns);
	} else if (stream->slower_ns && open.delay.ns >= stream->slower_ns &&
		   timehist_in_window(timehist, stream->now_ns)) {
		timehist_print_starved(timehist, task, open.delay);
	}
}

static void add_open_idle(struct timehist *timehist, u32 number)
{
	const struct stream *stream = &timehist->view.stream;
	struct timehist_cpu *cpu = cpu_slot(timehist->cpus, timehist->nr_cpus, number);
	struct span idle = idle_span(timehist, cpu, stream->now_ns);

	/* perf does not say who is on a CPU that never switches. */
	if (!cpu->seen && stream->info.foreign)
		return;
	if (idle.kind && !cpu->occupied)
		summary_add_idle(timehist, cpu, (struct span){ idle.ns, SPAN_CUT }, stream->now_ns);
	cpu->seen = true;
}

static int snapshot(struct stream *stream, bool last)
{
	struct timehist *timehist = stream->context;
	struct report *report = stream->run->report;

	stream_each_task(stream, add_open_spans, timehist);
	for (u32 cpu = 0; cpu < stream->info.nr_cpus; cpu++) {
		if (stream_has_cpu(stream, cpu) && machine_cpu(report->machine, cpu)->present)
			add_open_idle(timehist, cpu);
	}
	if (timehist->from_ns > report->end_ns)
		report_note(report, "--time starts after the trace, which ends at %s.",
			    moment(report->end_ns, 0).text);
	else if (timehist->to_ns < report->start_ns)
		report_note(report, "--time ends before the trace, which starts at %s.",
			    moment(report->start_ns, 0).text);
	report->start_ns = max_u64(report->start_ns, timehist->from_ns);
	report->end_ns = max_u64(report->start_ns, min_u64(report->end_ns, timehist->to_ns));
	if (timehist->with_summary)
		summary_finish(timehist, report);
	if (timehist->with_summary && timehist->with_lines)
		lines_print(&timehist->view.lines, STYLE_PLAIN, "%s", "");
	return view_flush(stream);
}

const struct stream_ops timehist_ops = {
	.begin = begin,
	.event = on_event,
	.flush = view_flush,
	.task_gone = view_task_gone,
	.snapshot = snapshot,
};
