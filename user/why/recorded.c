// SPDX-License-Identifier: BSD-2-Clause
/* `why -i`: the same accounting, run on a recording. */
#include "why/recorded.h"

struct recorded_cpu {
	struct ledger ledger;
	struct task *running;	 /* or NULL if that is not known */
	struct why_tally *tally; /* when rows are CPUs */
	bool lost_events;	 /* in the open slice */
};

/* A task's data. */
struct followed {
	struct waiter waiter;
	struct why_tally *tally;
	bool started;
};

static struct recorded_cpu *cpu_of(struct recorded_why *recorded, u32 number)
{
	while (number >= recorded->nr_cpus)
		(void)array_push(recorded->cpus, recorded->nr_cpus);
	if (rarely(!recorded->cpus[number])) {
		recorded->cpus[number] = xcalloc(1, sizeof(struct recorded_cpu));
		recorded->cpus[number]->ledger.since_ns = recorded->stream.info.start_ns;
		recorded->cpus[number]->ledger.idle = true;
	}
	return recorded->cpus[number];
}

static void retire(struct recorded_why *recorded, struct why_tally **held)
{
	struct why_tally *tally = *held;

	if (!tally)
		return;
	if (stream_has_cpu(&recorded->stream, tally->head.cpu))
		why_row_add(report_row(recorded->stream.run->report, &tally->head)->data, tally,
			    recorded->findings.kinship);
	free(tally);
	*held = NULL;
}

/* What is booked on a CPU that is no target goes to that CPU's tally, which nobody reads. */
static struct why_tally *tally_of(struct recorded_why *recorded, struct task *task, u32 cpu)
{
	bool by_cpu = grouping_is_by_cpu(recorded->stream.run->options->grouping) ||
		      !stream_has_cpu(&recorded->stream, cpu);
	struct why_tally **held =
		by_cpu ? &cpu_of(recorded, cpu)->tally : &((struct followed *)task->data)->tally;

	if (*held && rarely((*held)->full))
		retire(recorded, held);
	if (rarely(!*held)) {
		*held = xcalloc(1, sizeof(**held));
		(*held)->head = (struct tally){ task->who, cpu, by_cpu ? TALLY_CPU : 0 };
	}
	return *held;
}

/* A task that is new to us has been doing @part since it became a target. */
static struct waiter *waiter_of(struct recorded_why *recorded, struct task *task, enum part part)
{
	struct followed *followed = task->data;
	struct waiter *waiter = &followed->waiter;

	if (rarely(!followed->started)) {
		u64 since_ns = max_u64(task->state.edge_ns, recorded->stream.info.start_ns);

		*waiter = (struct waiter){
			.thread.state.edge_ns = since_ns,
			.open = { .from_ns = since_ns,
				  .cpu = task->cpu,
				  .part = part,
				  .sleep = part },
			.wait.kinship = recorded->findings.kinship,
		};
		followed->started = true;
	}
	waiter->thread.who = task->who;
	return waiter;
}

/* A recording of some tasks shows a CPU to be busy only while one of them has it. */
static bool may_be_idle(const struct recorded_why *recorded, const struct task *task)
{
	return !task || task_is_idle(task) || (recorded->stream.info.partial && !task->traced);
}

/* @task, which may be NULL, has had the open slice. */
static void close_slice(struct recorded_why *recorded, struct recorded_cpu *cpu,
			const struct task *task, u64 now_ns)
{
	struct slice *slice = ledger_open_slice(&cpu->ledger);
	struct holder *holder = &slice->holder;

	if (!task || cpu->lost_events) {
		*holder = (struct holder){ .flags = HOLDER_UNKNOWN };
	} else if (task_is_idle(task)) {
		*holder = (struct holder){ .flags = HOLDER_IDLE };
	} else {
		*holder = (struct holder){
			.cgroup = task->who.cgroup,
			.pid = task->who.pid,
			.prio = task->prio,
			.flags = (task->matches ? HOLDER_TARGET : 0) |
				 (task->kernel && serves_interrupts(task->who.comm)
					  ? HOLDER_IRQ_THREAD
					  : 0),
		};
		memcpy(holder->comm, task->who.comm, COMM_LEN);
	}
	if (may_be_idle(recorded, task))
		holder->flags |= HOLDER_MAYBE_IDLE;
	holder_seal(holder);
	cpu->lost_events = false;
	ledger_close(&cpu->ledger, slice, max_u64(now_ns, cpu->ledger.since_ns), NULL);
}

/* A recording of some tasks has a CPU's switches only from the time that one of them waits. */
static struct ledger *ledger_up_to_now(struct recorded_why *recorded, const struct waiter *waiter)
{
	struct recorded_cpu *cpu = cpu_of(recorded, waiter->open.cpu);
	bool known = !recorded->stream.info.partial || (cpu->running && cpu->running->traced) ||
		     cpu->ledger.since_ns >= waiter->open.ready_ns;

	if (cpu->ledger.since_ns < recorded->stream.now_ns)
		close_slice(recorded, cpu, known ? cpu->running : NULL, recorded->stream.now_ns);
	return &cpu->ledger;
}

/* A recording has no affinities, so every CPU counts as allowed. */
static struct idle_view view_from(const struct recorded_why *recorded, u32 own)
{
	struct idle_view view = { .tick = recorded->stream.now_ns >> TICK_SHIFT };

	for (u32 cpu = 0; cpu < max_u64(recorded->nr_cpus, recorded->stream.info.nr_cpus); cpu++) {
		if (cpu < recorded->nr_cpus && recorded->cpus[cpu])
			idle_view_add(&view, &recorded->cpus[cpu]->ledger,
				      &recorded->cpus[cpu]->ledger, cpu == own, true);
		else if (recorded->findings.has_gaps)
			view.allowed = ~0ULL;
	}
	/* The task waited there, so the recording has all of that CPU's switches. */
	if (recorded->stream.info.partial)
		view.own = 0;
	return view;
}

static void settle_wait(struct recorded_why *recorded, struct why_tally *tally,
			struct waiter *waiter)
{
	u64 now_ns = recorded->stream.now_ns;
	u64 from_ns = book_wait(tally, waiter, ledger_up_to_now(recorded, waiter), now_ns, 0);

	if ((from_ns ^ now_ns) >> TICK_SHIFT) {
		struct idle_view view = view_from(recorded, waiter->open.cpu);

		blame_idle_cpus(tally, &view, from_ns, now_ns);
	}
}

static void switch_out(struct recorded_why *recorded, const struct stream_event *event)
{
	struct waiter *waiter = waiter_of(recorded, event->prev, PART_RUNNING);
	struct why_tally *tally = tally_of(recorded, event->prev, event->cpu);

	book_rest(tally, &waiter->open, event->out.run.kind ? PART_RUNNING : PART_UNKNOWN,
		  event->time_ns);
	if (left_runnable(event->state))
		waiter_queue(waiter, event->time_ns, event->cpu, 0);
	else
		waiter_sleep(waiter, sleep_part(event->state), false);
	if (event->state == LEFT_DEAD && !(tally->head.flags & TALLY_CPU))
		tally->head.flags |= TALLY_LAST;
}

static void switch_in(struct recorded_why *recorded, const struct stream_event *event)
{
	struct waiter *waiter = waiter_of(recorded, event->next, PART_QUEUED);
	struct why_tally *tally = tally_of(recorded, event->next, event->cpu);

	if (event->in.delay.kind && waiter->open.part == PART_QUEUED) {
		waiter->open.cpu = event->cpu;
		settle_wait(recorded, tally, waiter);
		book_delay(tally, waiter, event->in.delay, event->time_ns);
	} else {
		book_rest(tally, &waiter->open, PART_UNKNOWN, event->time_ns);
	}
	waiter->open.part = PART_RUNNING;
}

static void on_switch(struct recorded_why *recorded, const struct stream_event *event)
{
	struct recorded_cpu *cpu = cpu_of(recorded, event->cpu);

	if (cpu->running && cpu->running != event->prev && !recorded->stream.info.partial)
		cpu->lost_events = true;
	close_slice(recorded, cpu, event->prev, event->time_ns);
	cpu->running = event->next;
	cpu->ledger.idle = may_be_idle(recorded, event->next);
	if (event->prev->matches)
		switch_out(recorded, event);
	if (event->next->matches)
		switch_in(recorded, event);
}

static void on_wakeup(struct recorded_why *recorded, const struct stream_event *event)
{
	struct waiter *waiter = waiter_of(recorded, event->task, sleep_part(event->task->left));

	if (event->kind == EVENT_WAKEUP_NEW)
		waiter->open.from_ns = event->time_ns;
	/* Its switch-out is missing. */
	if (waiter->open.part != waiter->open.sleep)
		waiter->open.sleep = PART_UNKNOWN;
	waiter_queue(waiter, event->time_ns, event->to_cpu, 0);
}

static void on_migration(struct recorded_why *recorded, const struct stream_event *event)
{
	struct waiter *waiter = waiter_of(recorded, event->task, PART_QUEUED);

	/* Without sched_wakeup, a delay starts before the task has been given a CPU. */
	if (waiter->open.part == PART_QUEUED &&
	    (recorded->stream.info.has_wakeup || event->task->state.phase == PHASE_PREEMPTED)) {
		waiter->open.cpu = event->from_cpu;
		settle_wait(recorded, tally_of(recorded, event->task, event->from_cpu), waiter);
	}
	waiter->open.cpu = event->to_cpu;
}

static int on_event(struct stream *stream, const struct stream_event *event)
{
	struct recorded_why *recorded = stream->context;

	if (event->kind == EVENT_SWITCH)
		on_switch(recorded, event);
	else if (event->kind == EVENT_LOST)
		cpu_of(recorded, event->cpu)->lost_events = true;
	else if (event->kind <= EVENT_WAKEUP_NEW && event->readied && event->task->matches)
		on_wakeup(recorded, event);
	else if (event->kind == EVENT_MIGRATE && event->task->matches &&
		 task_is_queued(&event->task->state))
		on_migration(recorded, event);
	return 0;
}

static enum part present_part(const struct task *task)
{
	if (task->state.phase == PHASE_ASLEEP)
		return sleep_part(task->left);
	if (task->state.phase == PHASE_RUNNING)
		return PART_RUNNING;
	return task_is_queued(&task->state) ? PART_QUEUED : PART_UNKNOWN;
}

static void add_open(struct recorded_why *recorded, struct task *task)
{
	struct stream *stream = &recorded->stream;
	struct waiter *waiter = waiter_of(recorded, task, present_part(task)), copy = *waiter;
	struct report *report = stream->run->report;
	struct ledger *ledger = NULL;

	copy.cut_ns = NEVER;
	copy.thread.state.phase = task->state.phase;
	if (copy.open.part == PART_QUEUED) {
		ledger = ledger_up_to_now(recorded, waiter);
		copy.seen[0] = (struct sighting){ stream->now_ns,
						  .view = view_from(recorded, copy.open.cpu) };
	}
	if (stream_has_cpu(stream, task->cpu))
		findings_add_open(findings_current(&recorded->findings),
				  report_row(report, &(struct tally){ task->who, task->cpu }),
				  &copy, ledger, report->start_ns, stream->now_ns);
	waiter_cut(waiter, stream->now_ns);
}

static void task_changing(struct stream *stream, struct task *task, bool will_match)
{
	struct followed *followed = task->data;

	retire(stream->context, &followed->tally);
	if (will_match || !task->matches || task->dead)
		return;
	add_open(stream->context, task);
	followed->started = false;
}

static void task_gone(struct stream *stream, struct task *task)
{
	struct recorded_why *recorded = stream->context;

	retire(recorded, &((struct followed *)task->data)->tally);
	for (size_t cpu = 0; cpu < recorded->nr_cpus; cpu++) {
		if (recorded->cpus[cpu] && recorded->cpus[cpu]->running == task)
			recorded->cpus[cpu]->running = NULL;
	}
}

static void report_task(void *recorded, struct task *task)
{
	retire(recorded, &((struct followed *)task->data)->tally);
	if (task->matches && !task->dead)
		add_open(recorded, task);
}

static int snapshot(struct stream *stream, bool last)
{
	struct recorded_why *recorded = stream->context;

	findings_current(&recorded->findings);
	for (size_t cpu = 0; cpu < recorded->nr_cpus; cpu++) {
		if (recorded->cpus[cpu])
			retire(recorded, &recorded->cpus[cpu]->tally);
	}
	stream_each_dead_task(stream, report_task, recorded);
	stream_each_task(stream, report_task, recorded);
	if (stream->quotas)
		findings_add_limits(&recorded->findings, stream->run->report, stream->quotas);
	report_note(stream->run->report,
		    "In a recording, queued includes throttled; affinities, interrupts and steal "
		    "are not known.");
	if (stream->info.foreign)
		report_note(stream->run->report,
			    "perf's has no cgroups, and its waits for I/O count as blocked.");
	return 0;
}

static void find_running(void *recorded, struct task *task)
{
	if (task->traced && task->state.phase == PHASE_RUNNING && task->cpu < MAX_CPUS) {
		cpu_of(recorded, task->cpu)->running = task;
		cpu_of(recorded, task->cpu)->ledger.idle = task_is_idle(task);
	}
}

static int begin(struct stream *stream)
{
	struct recorded_why *recorded = stream->context;
	struct findings *findings = &recorded->findings;

	/* The file has the counts of quotas only about once a second. */
	findings->knows_limits = !stream->info.foreign && !stream->run->options->interval_ns;
	findings->has_gaps = stream->info.partial || stream->run->report->cpus;
	/* Its targets are one set, as they would be live. */
	if (stream->info.partial) {
		findings->has_targets = true;
		if (findings->kinship != KIN_CGROUP)
			findings->kinship = KIN_TARGETS;
	}
	stream_each_task(stream, find_running, recorded);
	return 0;
}

void recorded_why_init(struct recorded_why *recorded, struct tool *tool,
		       const struct options *options)
{
	static const struct stream_ops ops = { .begin = begin,
					       .event = on_event,
					       .task_changing = task_changing,
					       .task_gone = task_gone,
					       .snapshot = snapshot };

	*recorded = (struct recorded_why){ 0 };
	findings_init(&recorded->findings, options);
	recorded->findings.recorded = true;
	stream_init(&recorded->stream, &ops, recorded, options);
	recorded->stream.task_size = sizeof(struct followed);
	recorded->stream.unfiltered = true;
	tool->schema = &why_schema;
	tool->source = &recorded->stream.source;
	tool->context = &recorded->findings;
	tool->conclude = findings_conclude;
}

void recorded_why_free(struct recorded_why *recorded)
{
	for (size_t cpu = 0; cpu < recorded->nr_cpus; cpu++) {
		if (recorded->cpus[cpu])
			free(recorded->cpus[cpu]->tally);
		free(recorded->cpus[cpu]);
	}
	free(recorded->cpus);
	findings_free(&recorded->findings);
}
