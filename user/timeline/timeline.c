// SPDX-License-Identifier: BSD-2-Clause
/* Turns the event stream into ftrace events for Perfetto. */
#include "timeline/timeline.h"

#include <sched.h>
#include <unistd.h>

/* sched_switch's prev_state since Linux 4.14. Perfetto reads it by the release in the trace. */
static const u16 kernel_states[NR_LEFT_STATES] = {
	[LEFT_RUNNABLE] = 0,   [LEFT_PREEMPTED] = 0x100, [LEFT_SLEEPING] = 0x01,
	[LEFT_BLOCKED] = 0x02, [LEFT_IOWAIT] = 0x02,	 [LEFT_IDLE] = 0x80,
	[LEFT_STOPPED] = 0x04, [LEFT_TRACED] = 0x08,	 [LEFT_PARKED] = 0x40,
	[LEFT_DEAD] = 0x10,
};

static const struct traced_task nobody = { .who.comm = "swapper", .prio = 120 };

/* An event of this moment, by the task @tid. */
#define EVENT(timeline, tid, ...) \
	MESSAGE(Event, event, (timeline)->view.stream.now_ns, tid, __VA_ARGS__)

static bool is_leader(const struct traced_task *task)
{
	return !task->who.pid || task->who.pid == task->who.tid;
}

static void write_process(struct timeline *timeline, const struct timeline_task *data)
{
	const struct traced_task *task = &data->traced;
	AUTO_FREE char *name = text_valid(task->who.comm);
	Pf__Process *process = MESSAGE(Process, process, task->tid, 1, &name);
	Pf__Thread *thread = MESSAGE(Thread, thread, task->tid, name, task->who.pid ?: task->tid);
	/* Perfetto knows the parent of one that it saw born, and would take this for another. */
	bool with_process = is_leader(task) && !data->born;

	writer_packet(&timeline->writer,
		      MESSAGE(Packet, packet, .has_timestamp = true,
			      .timestamp = timeline->view.stream.now_ns,
			      .process_tree = MESSAGE(ProcessTree, process_tree, with_process,
						      &process, 1, &thread)));
}

static struct traced_task *learn(struct timeline *timeline, struct task *task)
{
	struct traced_task *traced = task->data;

	/* A task outside our pid namespace has tid 0, which Perfetto takes for the idle task. */
	*traced = (struct traced_task){ task->who, task->who.tid ?: MAX_TIDS + task->key,
					task->prio };
	timeline->threaded[(u16)task->who.pid] |= !is_leader(traced);
	return traced;
}

/* Tells Perfetto of the task and its process first, if they are new or have changed. */
static const struct traced_task *describe(struct timeline *timeline, struct task *task)
{
	struct traced_task *traced = task->data;

	if (task_is_idle(task))
		return &nobody;
	if (rarely(!traced->tid || !same_name(&traced->who, &task->who))) {
		learn(timeline, task);
		write_process(timeline, task->data);
	}
	traced->prio = task->prio;
	return traced;
}

static u32 *running_on(struct timeline *timeline, u32 cpu)
{
	return cpu_slot(timeline->running, timeline->nr_cpus, cpu);
}

static void write_switch(struct timeline *timeline, u64 time_ns, u32 cpu, enum left_state state,
			 const struct traced_task *next)
{
	u32 *running = running_on(timeline, cpu);

	if (*running || next->tid)
		writer_switch(&timeline->writer, time_ns, cpu, *running ? kernel_states[state] : 0,
			      next);
	timeline->nr_slices += next->tid != 0;
	*running = next->tid;
}

/* If the trace has another task on the CPU, its switch is missing. It ends where last seen. */
static void drop_all_but(struct timeline *timeline, u32 cpu, u32 tid)
{
	if (rarely(*running_on(timeline, cpu) != tid))
		write_switch(timeline, 0, cpu, LEFT_SLEEPING, &nobody);
}

/* Puts a task on the CPU that it got before the trace began, or before it was a target. */
static void catch_up(struct timeline *timeline, struct task *task, u32 cpu, struct span run)
{
	const struct traced_task *traced = describe(timeline, task);

	if (usually(*running_on(timeline, cpu) == traced->tid))
		return;
	drop_all_but(timeline, cpu, 0);
	write_switch(timeline, timeline->view.stream.now_ns - run.ns, cpu, LEFT_RUNNABLE, traced);
}

static bool is_running(const struct stream *stream, const struct task *task)
{
	return task->matches && task->state.phase == PHASE_RUNNING && !task->dead &&
	       stream_has_cpu(stream, task->cpu);
}

static void add_running(void *context, struct task *task)
{
	struct timeline *timeline = context;
	const struct stream *stream = &timeline->view.stream;

	if (is_running(stream, task) && *running_on(timeline, task->cpu) != task->who.tid)
		catch_up(timeline, task, task->cpu,
			 task_open_spans(&task->state, stream->now_ns).run);
}

/* Perfetto ends a process with its leader, which other threads may outlive. */
static void write_end(struct timeline *timeline, u32 cpu, const struct traced_task *task)
{
	AUTO_FREE char *name = text_valid(task->who.comm);

	if (!is_leader(task) || !timeline->threaded[(u16)task->who.pid])
		writer_event(&timeline->writer, cpu,
			     EVENT(timeline, 0,
				   .sched_process_free =
					   MESSAGE(Free, free, name, task->tid, task->prio)));
}

/* A delay that began before the task's trace did has had no wakeup to show it. */
static void add_cut_delay(struct timeline *timeline, struct task *task, struct span delay)
{
	if (rarely(delay.kind == SPAN_CUT) && delay.ns && task->matches) {
		const struct traced_task *traced = describe(timeline, task);
		AUTO_FREE char *name = text_valid(traced->who.comm);
		Pf__Event *event = EVENT(timeline, 0,
					 .sched_waking = MESSAGE(Wakeup, wakeup, name, traced->tid,
								 traced->prio, task->cpu));

		event->timestamp -= delay.ns;
		writer_past_event(&timeline->writer, task->cpu, event);
	}
}

static void on_switch(struct timeline *timeline, const struct stream_event *event)
{
	const struct traced_task *prev = event->prev->data;

	if (event->prev->matches)
		catch_up(timeline, event->prev, event->cpu, event->out.run);
	else
		drop_all_but(timeline, event->cpu, prev->tid);
	add_cut_delay(timeline, event->next, event->in.delay);
	write_switch(timeline, event->time_ns, event->cpu, event->state,
		     event->next->matches ? describe(timeline, event->next) : &nobody);
	if (event->prev->matches && event->state == LEFT_DEAD)
		write_end(timeline, event->cpu, prev);
	if (event->prev->matches && event->state == LEFT_IOWAIT)
		writer_event(
			&timeline->writer, event->cpu,
			EVENT(timeline, 0,
			      .sched_blocked_reason = MESSAGE(Blocked, blocked, prev->tid, true)));
}

/* The long form, which can name any waker, but cannot say that it was an interrupt. */
static void write_wakeup(struct timeline *timeline, const struct stream_event *event, u32 waker,
			 const struct traced_task *task)
{
	AUTO_FREE char *name = text_valid(task->who.comm);
	Pf__Wakeup *wakeup = MESSAGE(Wakeup, wakeup, name, task->tid, task->prio, event->to_cpu);

	writer_event(&timeline->writer, event->cpu,
		     event->kind == EVENT_WAKEUP_NEW
			     ? EVENT(timeline, waker, .sched_wakeup_new = wakeup)
			     : EVENT(timeline, waker, .sched_waking = wakeup));
}

/*
 * Perfetto's thread states follow sched_waking, but it ignores one that comes before the task has
 * left the CPU. That wakeup is put off to its sched_wakeup. So are all under -C, since only then
 * is it known where the task will run.
 */
static void on_wakeup(struct timeline *timeline, const struct stream_event *event)
{
	const struct stream *stream = &timeline->view.stream;
	struct timeline_task *data = event->task->data;
	bool is_new = event->kind == EVENT_WAKEUP_NEW;
	bool is_due = is_new || event->kind == view_wakeup_kind(&timeline->view) ||
		      (data->wakeup_put_off && event->readied);
	const struct traced_task *task;
	u32 waker;

	data->wakeup_put_off =
		event->kind == EVENT_WAKING && stream->info.has_wakeup &&
		(event->task->state.phase == PHASE_RUNNING || timeline->view.options.has_cpus);
	if (!is_due || data->wakeup_put_off || !stream_has_cpu(stream, event->to_cpu))
		return;
	task = describe(timeline, event->task);
	waker = event->by_interrupt ? 0 : describe(timeline, event->waker)->tid;
	if (!is_new && (event->by_interrupt || waker == *running_on(timeline, event->cpu)))
		writer_waking(&timeline->writer, event->time_ns, event->cpu, task, event->to_cpu,
			      event->by_interrupt);
	else
		write_wakeup(timeline, event, waker, task);
	timeline->nr_wakeups++;
}

static void on_change(struct timeline *timeline, const struct stream_event *event)
{
	const struct traced_task *task = event->kind == EVENT_FORK
						 ? learn(timeline, event->task)
						 : describe(timeline, event->task);
	Pf__Event *message = EVENT(timeline, describe(timeline, event->other)->tid);
	AUTO_FREE char *name = text_valid(task->who.comm);
	AUTO_FREE char *old_name = text_valid(event->kind == EVENT_RENAME ? event->old_comm : "");
	Pf__Migrate *migrate = MESSAGE(Migrate, migrate, name, task->tid, task->prio,
				       event->from_cpu, event->to_cpu);
	Pf__NewTask *birth =
		MESSAGE(NewTask, new_task, task->tid, name, is_leader(task) ? 0 : CLONE_THREAD);
	Pf__Rename *rename = MESSAGE(Rename, rename, task->tid, old_name, name);

	((struct timeline_task *)event->task->data)->born |= event->kind == EVENT_FORK;
	if (event->kind == EVENT_MIGRATE)
		message->sched_migrate_task = migrate;
	else if (event->kind == EVENT_FORK)
		message->task_newtask = birth;
	else
		message->task_rename = rename;
	writer_event(&timeline->writer, event->cpu, message);
}

static int on_event(struct stream *stream, const struct stream_event *event)
{
	struct timeline *timeline = stream->context;
	enum event_kind kind = event->kind;

	if (kind == EVENT_LOST) {
		writer_loss(&timeline->writer, event->cpu);
	} else if (kind == EVENT_SWITCH) {
		if (stream_has_cpu(stream, event->cpu))
			on_switch(timeline, event);
	} else if (event->task->matches && kind != EVENT_EXEC && kind != EVENT_EXIT) {
		add_running(timeline, event->other);
		(event_is_wakeup(event) ? on_wakeup : on_change)(timeline, event);
	}
	return ferror_unlocked(timeline->writer.file) ? sink_flush(&stream->run->sink) : 0;
}

/* Perfetto takes the times of ftrace events to be BOOTTIME. */
static void write_opening(struct timeline *timeline, const struct stream *stream)
{
	AUTO_FREE char *release = text_valid(stream->info.kernel_release ?: "4.14");
	s64 offset_ns = stream->run->machine.realtime_offset_ns;
	Pf__Utsname *name = MESSAGE(Utsname, utsname, "Linux", release);
	Pf__Clock *clocks[] = {
		MESSAGE(Clock, clock, PF__CLOCK__ID__BOOTTIME, stream->now_ns),
		MESSAGE(Clock, clock, PF__CLOCK__ID__REALTIME, stream->now_ns + offset_ns),
	};
	Pf__Clocks *snapshot = MESSAGE(Clocks, clocks, ARRAY_SIZE(clocks), clocks);

	if (offset_ns)
		writer_packet(&timeline->writer,
			      MESSAGE(Packet, packet, .clock_snapshot = snapshot));
	writer_packet(
		&timeline->writer,
		MESSAGE(Packet, packet, .system_info = MESSAGE(SystemInfo, system_info, name)));
}

static int begin(struct stream *stream)
{
	struct timeline *timeline = stream->context;
	FILE *file = timeline->view.options.output.file;

	if (isatty(timeline->view.options.output.fd))
		return fail("a Perfetto trace is not for a terminal: use -o FILE, or a pipe");
	if (sink_claim(&stream->run->sink))
		return -1;
	timeline->writer = (struct writer){ file, stream->now_ns };
	write_opening(timeline, stream);
	return 0;
}

/* Perfetto would end an open slice at the last event, which may be long before the end. */
static void end_task(void *context, struct task *task)
{
	struct timeline *timeline = context;
	const struct stream *stream = &timeline->view.stream;

	add_running(timeline, task);
	if (is_running(stream, task))
		write_switch(timeline, stream->now_ns, task->cpu, LEFT_RUNNABLE, &nobody);
	else if (stream_has_cpu(stream, task->cpu))
		add_cut_delay(timeline, task, task_open_spans(&task->state, stream->now_ns).delay);
}

static int snapshot(struct stream *stream, bool last)
{
	struct timeline *timeline = stream->context;

	stream_each_task(stream, end_task, timeline);
	for (u32 cpu = 0; cpu < timeline->nr_cpus; cpu++)
		drop_all_but(timeline, cpu, 0);
	writer_flush(&timeline->writer);
	return sink_flush(&stream->run->sink);
}

const struct stream_ops timeline_ops = {
	.begin = begin,
	.event = on_event,
	.snapshot = snapshot,
};

void timeline_free(struct timeline *timeline)
{
	writer_free(&timeline->writer);
	free(timeline->running);
}
