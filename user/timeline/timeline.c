// SPDX-License-Identifier: BSD-2-Clause
/* Turns the event stream into ftrace events for Perfetto. */
#include "timeline/timeline.h"

#include <sched.h>
#include <unistd.h>

#define TRACE_FLAG_HARDIRQ 0x08

/* sched_switch's prev_state since Linux 4.14. Perfetto reads it by the release in the trace. */
static const u16 kernel_states[NR_LEFT_STATES] = {
	[LEFT_RUNNABLE] = 0,   [LEFT_PREEMPTED] = 0x100, [LEFT_SLEEPING] = 0x01,
	[LEFT_BLOCKED] = 0x02, [LEFT_IOWAIT] = 0x02,	 [LEFT_IDLE] = 0x80,
	[LEFT_STOPPED] = 0x04, [LEFT_TRACED] = 0x08,	 [LEFT_PARKED] = 0x40,
	[LEFT_DEAD] = 0x10,
};

static const struct timeline_task nobody = { .name = { "swapper" }, .prio = 120 };

static struct valid_name valid_name(const char *comm)
{
	AUTO_FREE char *text = text_valid(comm);
	struct valid_name name;

	snprintf(name.text, sizeof(name.text), "%s", text);
	return name;
}

static void write_process(struct timeline *timeline, struct timeline_task *data)
{
	Pf__Packet packet = PF__PACKET__INIT;
	Pf__ProcessTree tree = PF__PROCESS_TREE__INIT;
	Pf__Process process = PF__PROCESS__INIT, *processes = &process;
	Pf__Thread thread = PF__THREAD__INIT, *threads = &thread;
	char *name = data->name.text;

	SET(&thread, tid, data->tid);
	SET(&thread, tgid, data->who.pid ?: data->tid);
	thread.name = name;
	SET(&process, pid, thread.tgid);
	process.cmdline = &name;
	process.n_cmdline = 1;
	tree.processes = &processes;
	tree.n_processes = thread.tid == thread.tgid;
	tree.threads = &threads;
	tree.n_threads = 1;
	SET(&packet, timestamp, timeline->view.stream.now_ns);
	packet.process_tree = &tree;
	writer_packet(&timeline->writer, &packet);
}

static struct timeline_task *learn(struct task *task)
{
	struct timeline_task *data = task->data;

	/* A task outside our pid namespace has tid 0, which Perfetto takes for the idle task. */
	*data = (struct timeline_task){ task->who, valid_name(task->who.comm),
					task->who.tid ?: MAX_TIDS + task->key, task->prio, true };
	return data;
}

/* Tells Perfetto of the task and its process first, if they are new or have changed. */
static const struct timeline_task *describe(struct timeline *timeline, struct task *task)
{
	struct timeline_task *data = task->data;

	if (task_is_idle(task))
		return &nobody;
	if (rarely(!data->known || !same_name(&data->who, &task->who)))
		write_process(timeline, learn(task));
	data->prio = task->prio;
	return data;
}

static char *hold_name(struct held_event *held, int which, const struct timeline_task *task)
{
	held->names[which] = task->name;
	return held->names[which].text;
}

/* From whoever the trace has on the CPU: Perfetto drops a slice that another task ends. */
static void write_switch(struct timeline *timeline, u64 time_ns, u32 cpu, enum left_state state,
			 const struct timeline_task *next)
{
	struct timeline_task *slot = cpu_slot(timeline->cpus, timeline->nr_cpus, cpu);
	const struct timeline_task *prev = slot->tid ? slot : &nobody;
	struct held_event *held;

	if (!prev->tid && !next->tid)
		return;
	held = writer_event(&timeline->writer, time_ns, cpu, prev->tid);
	pf__switch__init(&held->change);
	held->change.prev_comm = hold_name(held, 0, prev);
	SET(&held->change, prev_pid, prev->tid);
	SET(&held->change, prev_prio, prev->prio);
	SET(&held->change, prev_state, prev->tid ? kernel_states[state] : 0);
	held->change.next_comm = hold_name(held, 1, next);
	SET(&held->change, next_pid, next->tid);
	SET(&held->change, next_prio, next->prio);
	held->event.kind_case = PF__EVENT__KIND_SCHED_SWITCH;
	held->event.sched_switch = &held->change;
	timeline->nr_slices += next->tid != 0;
	*slot = *next;
	slot->since_ns = time_ns;
}

/* Puts a task on the CPU that it got before the trace began, or before it was a target. */
static void catch_up(struct timeline *timeline, struct task *task, u32 cpu, struct span run)
{
	const struct timeline_task *data = describe(timeline, task);
	struct timeline_task *slot = cpu_slot(timeline->cpus, timeline->nr_cpus, cpu);
	u64 from_ns = max_u64(timeline->view.stream.now_ns - run.ns, slot->since_ns);

	if (slot->tid != data->tid)
		write_switch(timeline, from_ns, cpu, LEFT_RUNNABLE, data);
	slot->name = data->name;
}

static void write_end(struct timeline *timeline, const struct stream_event *event)
{
	const struct timeline_task *task = describe(timeline, event->task);
	struct held_event *held = writer_event(&timeline->writer, event->time_ns, event->cpu, 0);

	pf__free__init(&held->end);
	held->end.comm = hold_name(held, 0, task);
	SET(&held->end, pid, task->tid);
	SET(&held->end, prio, task->prio);
	held->event.kind_case = PF__EVENT__KIND_SCHED_PROCESS_FREE;
	held->event.sched_process_free = &held->end;
}

static void on_switch(struct timeline *timeline, const struct stream_event *event)
{
	if (event->prev->matches)
		catch_up(timeline, event->prev, event->cpu, event->out.run);
	write_switch(timeline, event->time_ns, event->cpu, event->state,
		     event->next->matches ? describe(timeline, event->next) : &nobody);
	if (event->prev->matches && event->state == LEFT_DEAD)
		write_end(timeline, event);
}

static struct held_event *hold_event(struct timeline *timeline, const struct stream_event *event)
{
	return writer_event(&timeline->writer, event->time_ns, event->cpu,
			    describe(timeline, event->other)->tid);
}

/* Perfetto's thread states follow sched_waking. */
static void write_wakeup(struct timeline *timeline, const struct stream_event *event)
{
	const struct timeline_task *task = describe(timeline, event->task);
	struct held_event *held = hold_event(timeline, event);

	pf__wakeup__init(&held->wakeup);
	held->wakeup.comm = hold_name(held, 0, task);
	SET(&held->wakeup, pid, task->tid);
	SET(&held->wakeup, prio, task->prio);
	SET(&held->wakeup, target_cpu, event->to_cpu);
	SET(&held->event, common_flags, event->by_interrupt ? TRACE_FLAG_HARDIRQ : 0);
	held->event.kind_case = event->kind == EVENT_WAKEUP_NEW ? PF__EVENT__KIND_SCHED_WAKEUP_NEW
								: PF__EVENT__KIND_SCHED_WAKING;
	held->event.sched_waking = &held->wakeup;
	timeline->nr_wakeups++;
}

static void write_migration(struct timeline *timeline, const struct stream_event *event)
{
	const struct timeline_task *task = describe(timeline, event->task);
	struct held_event *held = hold_event(timeline, event);

	pf__migrate__init(&held->migrate);
	held->migrate.comm = hold_name(held, 0, task);
	SET(&held->migrate, pid, task->tid);
	SET(&held->migrate, prio, task->prio);
	SET(&held->migrate, orig_cpu, event->from_cpu);
	SET(&held->migrate, dest_cpu, event->to_cpu);
	held->event.kind_case = PF__EVENT__KIND_SCHED_MIGRATE_TASK;
	held->event.sched_migrate_task = &held->migrate;
}

static void write_birth(struct timeline *timeline, const struct stream_event *event)
{
	const struct timeline_task *task = learn(event->task);
	struct held_event *held = hold_event(timeline, event);

	pf__new_task__init(&held->new_task);
	held->new_task.comm = hold_name(held, 0, task);
	SET(&held->new_task, pid, task->tid);
	SET(&held->new_task, clone_flags, task->who.tid != task->who.pid ? CLONE_THREAD : 0);
	held->event.kind_case = PF__EVENT__KIND_TASK_NEWTASK;
	held->event.task_newtask = &held->new_task;
}

static void write_rename(struct timeline *timeline, const struct stream_event *event)
{
	const struct timeline_task *task = describe(timeline, event->task);
	struct held_event *held = hold_event(timeline, event);

	pf__rename__init(&held->rename);
	held->names[1] = valid_name(event->old_comm);
	held->rename.oldcomm = held->names[1].text;
	held->rename.newcomm = hold_name(held, 0, task);
	SET(&held->rename, pid, task->tid);
	held->event.kind_case = PF__EVENT__KIND_TASK_RENAME;
	held->event.task_rename = &held->rename;
}

static int on_event(struct stream *stream, const struct stream_event *event)
{
	struct timeline *timeline = stream->context;
	enum event_kind kind = event->kind;

	if (kind == EVENT_LOST)
		writer_loss(&timeline->writer, event->cpu);
	else if (kind == EVENT_SWITCH && stream_has_cpu(stream, event->cpu))
		on_switch(timeline, event);
	else if (!event->task->matches)
		return 0;
	else if (kind == view_wakeup_kind(&timeline->view) || kind == EVENT_WAKEUP_NEW)
		write_wakeup(timeline, event);
	else if (kind == EVENT_MIGRATE)
		write_migration(timeline, event);
	else if (kind == EVENT_FORK)
		write_birth(timeline, event);
	else if (kind == EVENT_RENAME)
		write_rename(timeline, event);
	return ferror_unlocked(timeline->writer.file) ? sink_flush(&stream->run->sink) : 0;
}

static int begin(struct stream *stream)
{
	struct timeline *timeline = stream->context;
	FILE *file = timeline->view.options.output.file;
	AUTO_FREE char *release = text_valid(stream->info.kernel_release ?: "4.14");
	Pf__Packet packet = PF__PACKET__INIT;
	Pf__SystemInfo system = PF__SYSTEM_INFO__INIT;
	Pf__Utsname name = PF__UTSNAME__INIT;

	if (isatty(fileno(file)))
		return fail("a Perfetto trace is not for a terminal: use -o FILE, or a pipe");
	if (sink_claim(&stream->run->sink))
		return -1;
	writer_open(&timeline->writer, file);
	name.sysname = "Linux";
	name.release = release;
	system.utsname = &name;
	packet.system_info = &system;
	writer_packet(&timeline->writer, &packet);
	return 0;
}

static void add_running(void *context, struct task *task)
{
	struct timeline *timeline = context;
	const struct stream *stream = &timeline->view.stream;
	struct span run = task_open_spans(&task->state, stream->now_ns).run;

	if (task->matches && run.kind && stream_has_cpu(stream, task->cpu))
		catch_up(timeline, task, task->cpu, run);
}

/* Perfetto would end the open slices at the last event, which may be long before the end. */
static int snapshot(struct stream *stream, bool last)
{
	struct timeline *timeline = stream->context;

	stream_each_task(stream, add_running, timeline);
	for (u32 cpu = 0; cpu < timeline->nr_cpus; cpu++)
		write_switch(timeline, stream->now_ns, cpu, LEFT_RUNNABLE, &nobody);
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
	free(timeline->cpus);
}
