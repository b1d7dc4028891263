// SPDX-License-Identifier: BSD-2-Clause
/*
 * Makes a plan of the events of a recording. A sleep that another chosen task ended becomes a wait
 * for that task's signal. Any other, such as for a timer or a disk, keeps its length. Time spent
 * waiting for a CPU is left out, for the scheduler to decide anew.
 */
#include "replay/learn.h"

#define MAX_STEPS (64 * 1024 * 1024) /* 512 MB */

static void add_step(struct learner *learner, const struct learned_task *data, enum step_kind kind,
		     u64 value)
{
	struct plan *plan = &learner->plan;
	struct actor *actor = &plan->actors[data->actor - 1];

	if (kind == STEP_RUN && actor->nr_steps && actor->steps[actor->nr_steps - 1].kind == kind) {
		actor->steps[actor->nr_steps - 1].value += value;
		return;
	}
	*array_push(actor->steps, actor->nr_steps) = (struct step){ kind, value };
	plan->nr_sleeps += kind == STEP_SLEEP;
	plan->nr_steps++;
}

static void cast(struct learner *learner, struct learned_task *data)
{
	array_push(learner->plan.actors, learner->plan.nr_actors);
	data->actor = learner->plan.nr_actors;
	data->until_ns = learner->view.stream.info.start_ns;
}

/* The task is runnable from @ready_ns on. */
static void resume(struct learner *learner, struct learned_task *data, u64 ready_ns)
{
	if (!data->actor)
		cast(learner, data);
	if (data->signal)
		add_step(learner, data, STEP_WAIT, data->signal - 1);
	else if (ready_ns > data->until_ns)
		add_step(learner, data, STEP_SLEEP, ready_ns - data->until_ns);
	data->sleeps += data->signal || ready_ns > data->until_ns;
	learner->nr_wakeups += data->signal != 0;
	data->signal = 0;
}

/* Adds the part of @run, which lasts until now, that has no step yet. */
static void add_run(struct learner *learner, struct task *task, struct span run)
{
	const struct stream *stream = &learner->view.stream;
	struct learned_task *data = task->data;
	u64 now_ns = stream->now_ns, from_ns = now_ns - min_u64(run.ns, now_ns);

	if (!data->actor) {
		data->signal = 0;
		resume(learner, data, from_ns);
	}
	from_ns = max_u64(from_ns, data->until_ns);
	if (now_ns > from_ns) {
		add_step(learner, data, STEP_RUN, now_ns - from_ns);
		learner->recorded.cpu_ns += now_ns - from_ns;
	}
	data->until_ns = now_ns;
	learner->recorded.elapsed_ns = now_ns - min_u64(now_ns, stream->info.start_ns);
	memcpy(learner->plan.actors[data->actor - 1].name, task->who.comm, COMM_LEN);
}

/* Brings the steps of a task up to now, if it is a chosen one and running. */
static bool catch_up(struct learner *learner, struct task *task)
{
	const struct stream *stream = &learner->view.stream;
	struct span run = task_open_spans(&task->state, stream->now_ns).run;

	if (!task->matches || !run.kind || !stream_has_cpu(stream, task->cpu))
		return false;
	add_run(learner, task, run);
	return true;
}

static void on_switch(struct learner *learner, const struct stream_event *event)
{
	struct learned_task *next = event->next->data;

	if (event->prev->matches) {
		add_run(learner, event->prev, event->out.run);
		learner->recorded.switches++;
	}
	if (!event->next->matches)
		return;
	if (event->in.preempted)
		next->signal = 0;
	resume(learner, next, event->time_ns - event->in.delay.ns);
	next->until_ns = event->time_ns;
}

/*
 * A task that wakes another twice, with no sleep of its own between, would run ahead in a replay,
 * and the other would find nothing to wait for. Often the answer that it needed came while it was
 * preempted, and so left no wakeup. It is held back until the other has gone to sleep again.
 */
static void on_wakeup(struct learner *learner, const struct stream_event *event)
{
	struct learned_task *data = event->task->data, *waker = event->waker->data;
	size_t last_waker = data->waker;
	struct plan *plan = &learner->plan;

	data->signal = data->waker = 0;
	if (event->by_interrupt || waker == data || !catch_up(learner, event->waker))
		return;
	if (data->actor && last_waker == waker->actor && data->waker_sleeps == waker->sleeps &&
	    !left_runnable(event->task->left) && event->task->state.phase != PHASE_RUNNING) {
		add_step(learner, data, STEP_SIGNAL, plan->nr_signals);
		add_step(learner, waker, STEP_WAIT, plan->nr_signals++);
	}
	add_step(learner, waker, STEP_SIGNAL, plan->nr_signals);
	data->signal = ++plan->nr_signals;
	data->waker = waker->actor;
	data->waker_sleeps = waker->sleeps;
}

static void on_fork(struct learner *learner, const struct stream_event *event)
{
	struct learned_task *child = event->task->data;

	if (child->actor || event->other == event->task || !catch_up(learner, event->other))
		return;
	cast(learner, child);
	/* Its first delay begins a moment later, which is no sleep. */
	child->until_ns = NEVER;
	learner->plan.actors[child->actor - 1].spawned = true;
	add_step(learner, event->other->data, STEP_SPAWN, child->actor - 1);
}

static int on_event(struct stream *stream, const struct stream_event *event)
{
	struct learner *learner = stream->context;

	if (event->kind == EVENT_SWITCH)
		on_switch(learner, event);
	else if (event->kind == view_wakeup_kind(&learner->view) && event->task->matches)
		on_wakeup(learner, event);
	else if (event->kind == EVENT_FORK && event->task->matches)
		on_fork(learner, event);
	if (learner->plan.nr_steps > MAX_STEPS)
		return fail("%s has too many events to replay: take its start with -d, "
			    "or some of its tasks with -p or --comm",
			    stream->info.path);
	return 0;
}

static void add_open_run(void *learner, struct task *task)
{
	catch_up(learner, task);
}

static int snapshot(struct stream *stream, bool last)
{
	struct learner *learner = stream->context;

	stream_each_task(stream, add_open_run, learner);
	if (!learner->plan.nr_actors)
		return fail("no chosen task ran in %s, so there is nothing to replay",
			    stream->info.path);
	return 0;
}

const struct stream_ops learner_ops = {
	.event = on_event,
	.snapshot = snapshot,
};

void plan_free(struct plan *plan)
{
	for (size_t i = 0; i < plan->nr_actors; i++)
		free(plan->actors[i].steps);
	free(plan->actors);
}
