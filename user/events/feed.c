// SPDX-License-Identifier: BSD-2-Clause
/* Runs each event through the accounting core, and hands it to the consumer. */
#include "events/state.h"
#include "trace/tracer.h"

/* The kernel's count of a task's switches may lead its event, but not by this long. */
#define COUNT_LEAD_NS NSEC_PER_MSEC

const struct loss_kind lost_overflow = { "overflow",
					 "events that came faster than they were read" };
const struct loss_kind lost_stack = { "stack", "stacks that could not be taken" };
const struct loss_kind lost_slow_output = { "slow_output",
					    "events dropped because the output could not keep up" };
const struct loss_kind *const untimed_losses[NR_UNTIMED_LOSSES] = { &lost_stack, &lost_recursion,
								    &core_losses[LOST_NOTICE] };

const char *event_kind_name(enum event_kind kind)
{
	static const char *const names[NR_EVENT_KINDS] = {
		"sched_switch",	      "sched_waking",
		"sched_wakeup",	      "sched_wakeup_new",
		"sched_migrate_task", "sched_process_fork",
		"sched_process_exec", "sched_process_exit",
		"task_rename",	      "lost",
	};

	return names[kind];
}

const char *left_state_name(enum left_state state)
{
	static const char *const names[NR_LEFT_STATES] = { "R", "R+", "S", "D", "D",
							   "I", "T",  "t", "P", "X" };

	return names[state];
}

bool stream_wants(const struct stream *stream, const struct stream_event *event)
{
	if (event->kind == EVENT_LOST)
		return true;
	return (event->task->matches || event->other->matches) &&
	       stream_has_cpu(stream, event->cpu);
}

static bool is_slow(const struct stream *stream, const struct stream_event *event)
{
	return event->kind == EVENT_SWITCH && event->next->matches && event->in.delay.kind &&
	       event->in.delay.ns >= stream->slower_ns && stream_has_cpu(stream, event->cpu);
}

INLINE int deliver(struct stream *stream, const struct stream_event *event)
{
	struct stream_state *state = stream->state;

	if (rarely(state->hides_echo) && event_is_echo(stream, event))
		return 0;
	if (rarely(!state->begun))
		return 0;
	if (stream->slower_ns ? event->kind != EVENT_LOST && !is_slow(stream, event)
			      : !stream->unfiltered && !stream_wants(stream, event))
		return 0;
	if (rarely(state->muted)) {
		state->nr_muted++;
		return 0;
	}
	if (stream->ops->event(stream, event))
		return -1;
	if (usually(!stream->run->ended) || state->live)
		return 0;
	state->over = true;
	return -1;
}

static __attribute__((noinline)) void count_loss(struct stream *stream, const struct task *task,
						 u32 cpu, enum loss loss, u32 count)
{
	/* The table here has no limit, so only missed switches make a phase unknown. */
	if (stream->state->begun && task->matches && stream_has_cpu(stream, cpu))
		report_lose(stream->run->report,
			    &core_losses[loss == LOST_NO_ROOM ? LOST_SWITCH : loss], count);
}

/* Whether the task is accounted for. If it has no state yet, it was in @phase until now. */
INLINE bool follow(struct stream *stream, struct tracked *tracked, enum phase phase)
{
	tracked->unused = false;
	if (!tracked->task.traced || rarely(tracked->task.dead))
		return false;
	if (rarely(tracked->epoch != stream->state->epoch))
		task_pick_up(stream, tracked, phase);
	return true;
}

/* The CPU went on to another task unseen, so the one that we took to be running is not. */
static __attribute__((noinline)) void set_adrift(struct stream *stream, u32 key, u32 cpu)
{
	struct task *task = stream_find(stream, key);

	if (!task || !task->traced || task->dead || task->cpu != cpu ||
	    task->state.phase != PHASE_RUNNING)
		return;
	task->state.phase = PHASE_UNKNOWN;
	if (tracked_of(task)->switches == task->state.switches++)
		tracked_of(task)->switches++;
}

INLINE void account_switch(struct stream *stream, const struct raw_event *raw,
			   struct stream_event *event, bool for_holders)
{
	struct tracked *prev = tracked_of(event->prev), *next = tracked_of(event->next);
	struct stream_cpu *cpu = &stream->state->cpus[raw->cpu];
	u64 now = raw->time_ns;

	if (rarely(cpu->running != raw->task))
		set_adrift(stream, cpu->running, raw->cpu);
	cpu->running = raw->other;
	prev->stale = next->stale = false;

	event->out = (struct spans){ 0 };
	if (follow(stream, prev, PHASE_RUNNING)) {
		event->out = task_switch_out(&prev->task.state, now, left_runnable(raw->state),
					     ++prev->switches);
		if (rarely(event->out.lost))
			count_loss(stream, event->prev, raw->cpu, event->out.loss, event->out.lost);
	}
	if (!follow(stream, next, PHASE_PREEMPTED)) {
		event->in = (struct spans){ 0 };
		return;
	}
	if (stream->ops->ignores_delays && next->task.state.phase == PHASE_ASLEEP)
		task_wakeup(&next->task.state, now);
	if (for_holders)
		stay_ends(&next->stays, &next->task.state, raw->cpu, now);
	event->in = task_switch_in(&next->task.state, now, next->switches);
	if (rarely(event->in.lost))
		count_loss(stream, event->next, raw->cpu, event->in.loss, event->in.lost);
}

static __attribute__((noinline)) void
account_slow_switch(struct stream *stream, const struct raw_event *raw, struct stream_event *event)
{
	account_switch(stream, raw, event, true);
	holder_follow_switch(stream, raw);
	if (is_slow(stream, event))
		event->holder = holder_of(stream, &tracked_of(event->next)->stays.longest);
}

INLINE int feed_switch(struct stream *stream, const struct raw_event *raw,
		       struct stream_event *event)
{
	int result;

	event->state = raw->state;
	event->prev->left = raw->state;
	event->prev->prio = raw->prio;
	event->next->prio = raw->other_prio;
	event->stack = rarely(raw->value) ? stack_find(stream, raw->value) : NULL;
	if (usually(!stream->slower_ns)) {
		account_switch(stream, raw, event, false);
	} else if (!stream->state->live) {
		/* Live, the kernel has done this, and a note has filled in the event. */
		account_slow_switch(stream, raw, event);
	}
	event->prev->cpu = event->next->cpu = raw->cpu;
	result = deliver(stream, event);
	event->throttled_ns = 0;
	if (rarely(raw->state == LEFT_DEAD))
		task_bury(stream, tracked_of(event->prev));
	return result;
}

/* sched_wakeup may run on another CPU, so it takes its waker from the sched_waking before it. */
INLINE void name_waker(struct stream *stream, const struct raw_event *raw,
		       struct stream_event *event)
{
	struct tracked *tracked = tracked_of(event->task);

	event->to_cpu = raw->value % MAX_CPUS;
	event->waker = event->other;
	event->by_interrupt = raw->state == WOKEN_BY_INTERRUPT;
	if (raw->kind == EVENT_WAKING) {
		tracked->waker = raw->other;
		tracked->by_interrupt = event->by_interrupt;
	} else if (tracked->has_waker) {
		if (tracked->waker != raw->other)
			event->waker = stream_find(stream, tracked->waker) ?: event->other;
		event->by_interrupt = tracked->by_interrupt;
	}
	tracked->has_waker = raw->kind == EVENT_WAKING;
}

/* Returns whether it started a delay. */
INLINE bool account_wakeup(struct stream *stream, const struct raw_event *raw,
			   struct tracked *tracked)
{
	struct task_state *state = &tracked->task.state;
	bool accounted = follow(stream, tracked, PHASE_ASLEEP);

	tracked->task.prio = raw->prio;
	if (raw->kind == EVENT_WAKING) {
		task_waking(state, raw->time_ns);
		if (stream->info.has_wakeup)
			return false;
	}
	if (!accounted || (raw->kind != EVENT_WAKEUP_NEW && !task_can_wake(state)))
		return false;
	if (raw->kind == EVENT_WAKEUP_NEW) {
		task_born(state, raw->time_ns);
		tracked->switches = 0;
	} else if (stream->from_waking) {
		task_wakeup_from_waking(state);
	} else {
		task_wakeup(state, raw->time_ns);
	}
	tracked->task.cpu = raw->value % MAX_CPUS;
	return true;
}

static void feed_migration(struct stream *stream, const struct raw_event *raw,
			   struct stream_event *event)
{
	struct task *task = event->task;

	event->from_cpu = (raw->value >> 16) % MAX_CPUS;
	event->to_cpu = (u16)raw->value % MAX_CPUS;
	if (task_is_queued(&task->state))
		stay_ends(&tracked_of(task)->stays, &task->state, event->from_cpu, raw->time_ns);
	task->prio = raw->prio;
	task->cpu = event->to_cpu;
	task->migrated_ns = raw->time_ns;
}

/* A thread that calls exec takes over its leader's key, and its own history goes with it. */
static void feed_exec(struct stream *stream, struct stream_event *event)
{
	struct tracked *heir = tracked_of(event->task), *old = tracked_of(event->other);

	if (heir == old || heir->task.dead)
		return;
	if (old->task.traced && !old->task.dead && old->task.state.phase == PHASE_RUNNING &&
	    (stream->info.foreign || heir->switches == old->switches)) {
		heir->task.state = old->task.state;
		heir->switches = old->switches;
		heir->epoch = old->epoch;
	} else {
		count_loss(stream, event->task, event->cpu, LOST_SWITCH, 1);
	}
	stream->state->cpus[event->cpu].running = heir->task.key;
	task_bury(stream, old);
	event->other = event->task;
}

int stream_mark_loss(struct stream *stream, const struct loss_kind *kind, u32 cpu, u64 count)
{
	struct stream_event event = {
		EVENT_LOST,	      stream->now_ns,	     cpu,
		.task = stream->idle, .other = stream->idle, .nr_lost = count
	};

	if (!stream->state->begun)
		return 0;
	report_lose(stream->run->report, kind, count);
	return stream->ops->event(stream, &event);
}

static int feed_loss(struct stream *stream, const struct raw_event *raw)
{
	struct stream_state *state = stream->state;

	if (state->cpus[raw->cpu].history)
		memset(state->cpus[raw->cpu].history, 0, sizeof(struct cpu_history));
	/* Without the kernel's counts, there is no telling whose events are missing. */
	if (stream->info.foreign)
		state->epoch++;
	return stream_mark_loss(stream, &lost_overflow, raw->cpu, raw->value);
}

static void feed_note(struct stream *stream, const struct raw_event *raw)
{
	struct task *task = stream_find(stream, raw->task);

	if (!task)
		return;
	if (raw->kind == NOTE_COUNT)
		tracked_of(task)->switches = raw->value;
	else if (raw->kind == NOTE_CHECK)
		tracked_of(task)->stale = raw->value != task->state.switches &&
					  raw->time_ns > task->state.since_ns + COUNT_LEAD_NS;
	else if (raw->kind == NOTE_GONE)
		task_bury(stream, tracked_of(task));
	else if (raw->kind == NOTE_THROTTLED)
		stream->state->event.throttled_ns = raw->value * NSEC_PER_USEC;
}

static __attribute__((noinline)) int feed_rarer(struct stream *stream, const struct raw_event *raw,
						struct stream_event *event)
{
	bool has_other = raw->kind != EVENT_EXIT && raw->kind != EVENT_RENAME;
	struct tracked *task, *other;

	if (raw->kind == EVENT_LOST)
		return feed_loss(stream, raw);
	if (raw->kind >= NR_EVENT_KINDS) {
		feed_note(stream, raw);
		return 0;
	}
	other = task_of(stream, has_other ? raw->other : raw->task);
	if (!other)
		return -1;
	task = raw->kind == EVENT_FORK ? task_fork(stream, raw->task, &other->task)
				       : task_of(stream, raw->task);
	/* The fork may have pushed a dead parent out of the table. */
	other = task ? task_of(stream, has_other ? raw->other : raw->task) : NULL;
	if (!other)
		return -1;
	event->task = &task->task;
	event->other = &other->task;
	if (raw->kind == EVENT_MIGRATE)
		feed_migration(stream, raw, event);
	else if (raw->kind == EVENT_FORK)
		task->task.parent_pid = other->task.who.pid;
	else if (raw->kind == EVENT_EXEC && raw->task && raw->other)
		feed_exec(stream, event);
	else if (raw->kind == EVENT_RENAME)
		memcpy(event->old_comm, task->old_comm, COMM_LEN);
	if (raw->kind == EVENT_RENAME)
		memcpy(task->old_comm, task->task.who.comm, COMM_LEN);
	return deliver(stream, event);
}

int stream_take(struct stream *stream, const struct raw_event *raw)
{
	if (raw->kind == NOTE_TASK)
		return stream_note_task(stream, raw, &((const struct described *)raw)->note);
	return stream_feed(stream, raw);
}

static __attribute__((noinline)) int add_cpus(struct stream *stream, u32 cpu)
{
	struct stream_state *state = stream->state;

	if (cpu >= MAX_CPUS)
		return fail("%s is damaged: it has an event on CPU %u", stream->info.path, cpu);
	state->cpus = xreallocarray(state->cpus, cpu + 1, sizeof(*state->cpus));
	memset(state->cpus + state->nr_cpus, 0, (cpu + 1 - state->nr_cpus) * sizeof(*state->cpus));
	state->nr_cpus = cpu + 1;
	stream->info.nr_cpus = max_u64(stream->info.nr_cpus, cpu + 1);
	return 0;
}

int stream_advance(struct stream *stream, u64 time_ns)
{
	if (rarely(time_ns >= stream->state->next_stop_ns) && stream_cross(stream, time_ns))
		return -1;
	stream->now_ns = max_u64(stream->now_ns, time_ns);
	return 0;
}

/* Returns the event to be filled in, or NULL after an error message. */
INLINE struct stream_event *begin_event(struct stream *stream, const struct raw_event *raw)
{
	struct stream_event *event = &stream->state->event;

	if (stream_advance(stream, raw->time_ns))
		return NULL;
	if (rarely(raw->cpu >= stream->state->nr_cpus) && add_cpus(stream, raw->cpu))
		return NULL;
	event->kind = raw->kind;
	event->time_ns = raw->time_ns;
	event->cpu = raw->cpu;
	return event;
}

INLINE bool find_both(struct stream *stream, const struct raw_event *raw,
		      struct stream_event *event)
{
	struct tracked *task = task_of(stream, raw->task);
	struct tracked *other = task ? task_of(stream, raw->other) : NULL;

	if (!other)
		return false;
	event->task = &task->task;
	event->other = &other->task;
	return true;
}

int stream_feed_switch(struct stream *stream, const struct raw_event *raw)
{
	struct stream_event *event = begin_event(stream, raw);

	return event && find_both(stream, raw, event) ? feed_switch(stream, raw, event) : -1;
}

int stream_feed_wakeup(struct stream *stream, const struct raw_event *raw)
{
	struct stream_event *event = begin_event(stream, raw);
	struct tracked *tracked;

	if (event && stream->ops->ignores_wakeups && !stream->state->hides_echo) {
		tracked = task_of(stream, raw->task);
		if (tracked)
			account_wakeup(stream, raw, tracked);
		return tracked ? 0 : -1;
	}
	if (!event || !find_both(stream, raw, event))
		return -1;
	name_waker(stream, raw, event);
	event->readied = account_wakeup(stream, raw, tracked_of(event->task));
	return deliver(stream, event);
}

int stream_feed(struct stream *stream, const struct raw_event *raw)
{
	struct stream_event *event;

	if (raw->kind == EVENT_SWITCH)
		return stream_feed_switch(stream, raw);
	if (usually(raw->kind <= EVENT_WAKEUP_NEW))
		return stream_feed_wakeup(stream, raw);
	event = begin_event(stream, raw);
	return event ? feed_rarer(stream, raw, event) : -1;
}
