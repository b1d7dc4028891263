// SPDX-License-Identifier: BSD-2-Clause
/* The stream's table of tasks. It holds the living and the latest dead, so memory stays flat. */
#include "events/state.h"

#define MAX_TASKS (1024 * 1024)

static struct tracked *tracked_new(struct stream *stream, u32 key)
{
	struct tracked *tracked = xcalloc(1, sizeof(*tracked) + stream->task_size);

	tracked->task.key = key;
	tracked->task.prio = 120;
	tracked->task.data = tracked + 1;
	tracked->task.state.phase = PHASE_UNKNOWN;
	tracked->unused = true;
	return tracked;
}

void tasks_init(struct stream *stream)
{
	stream->idle = &tracked_new(stream, 0)->task;
	strcpy(stream->idle->who.comm, "swapper");
	stream->idle->kernel = true;
	stream->state->epoch = 1;
}

static struct tracked *find(const struct stream *stream, u32 key)
{
	struct tracked *tracked = stream->state->recent[key % NR_RECENT_TASKS];

	if (!key)
		return tracked_of(stream->idle);
	if (!tracked || tracked->task.key != key)
		HASH_FIND(hh, stream->state->tasks, &key, sizeof(key), tracked);
	return tracked;
}

struct task *stream_find(const struct stream *stream, u32 key)
{
	struct tracked *tracked = find(stream, key);

	return tracked ? &tracked->task : NULL;
}

static void unhash(struct stream_state *state, struct tracked *tracked)
{
	struct tracked **recent = &state->recent[tracked->task.key % NR_RECENT_TASKS];

	if (*recent == tracked)
		*recent = NULL;
	if (tracked->hashed)
		/* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): the table holds it */
		HASH_DELETE(hh, state->tasks, tracked);
	tracked->hashed = false;
}

static void release(struct stream *stream, struct tracked *tracked)
{
	if (stream->ops->task_gone)
		stream->ops->task_gone(stream, &tracked->task);
	unhash(stream->state, tracked);
	free(tracked);
}

void task_bury(struct stream *stream, struct tracked *tracked)
{
	struct stream_state *state = stream->state;
	struct tracked **grave = &state->graves[state->nr_buried % NR_GRAVES];

	if (tracked->task.dead || task_is_idle(&tracked->task))
		return;
	tracked->task.dead = true;
	if (*grave)
		release(stream, *grave);
	*grave = tracked;
	state->nr_buried++;
}

/* A task whose death went unseen takes a slice with it. */
static struct tracked *add(struct stream *stream, u32 key)
{
	struct stream_state *state = stream->state;
	struct tracked *tracked = find(stream, key);

	if (tracked) {
		if (!tracked->task.dead && tracked->task.matches && !tracked->unused &&
		    state->begun)
			report_lose(stream->run->report, &core_losses[LOST_SWITCH], 1);
		task_bury(stream, tracked);
		unhash(state, tracked);
	}
	if (HASH_COUNT(state->tasks) >= MAX_TASKS || state->nr_serials == ~0U) {
		say("%s has more than %d threads at once, which is more than can be followed",
		    stream->info.path ?: "this machine", MAX_TASKS);
		return NULL;
	}
	tracked = tracked_new(stream, key);
	tracked->task.serial = ++state->nr_serials;
	tracked->hashed = true;
	HASH_ADD(hh, state->tasks, task.key, sizeof(key), tracked);
	state->recent[key % NR_RECENT_TASKS] = tracked;
	return tracked;
}

static void identify(struct stream *stream, struct tracked *tracked, const struct identity *who,
		     bool traced)
{
	struct task *task = &tracked->task;
	bool matches = traced && stream_matches(stream, who);

	if (task->who.born_ns && stream->state->begun && stream->ops->task_changing)
		stream->ops->task_changing(stream, task, matches);
	/* Like the live tools, count from the moment that it became a target. */
	if (matches && !task->matches)
		task->state.edge_ns = max_u64(stream->now_ns, stream->info.start_ns);
	if (traced != task->traced)
		tracked->epoch = 0;
	task->who = *who;
	task->traced = traced;
	task->matches = matches;
}

struct tracked *task_look_up(struct stream *stream, u32 key)
{
	struct tracked *tracked = find(stream, key);
	struct identity who = { .tid = key, .pid = key };

	if (!tracked) {
		tracked = add(stream, key);
		if (!tracked)
			return NULL;
		who.born_ns = tracked->task.serial;
		snprintf(who.comm, sizeof(who.comm), ":%u", key);
		identify(stream, tracked, &who, !stream->info.partial);
	}
	stream->state->recent[key % NR_RECENT_TASKS] = tracked;
	return tracked;
}

struct tracked *task_fork(struct stream *stream, u32 key, const struct task *parent)
{
	struct tracked *child = find(stream, key);
	struct identity who = parent->who;

	/* Our own descriptions tell the owners of a tid apart by their birth. */
	if (child && (!key || child->unused || !stream->info.foreign))
		return child;
	child = add(stream, key);
	if (!child)
		return NULL;
	who.tid = who.pid = key;
	who.born_ns = who.process_born_ns = child->task.serial;
	identify(stream, child, &who, !stream->info.partial);
	return child;
}

/* Fills in what a foreign file does not say. */
static void complete(struct stream *stream, const struct task *task, struct identity *who)
{
	const struct tracked *leader;

	if (!who->born_ns)
		who->born_ns = task->who.born_ns ?: task->serial;
	if (!stream->info.foreign)
		return;
	if (!who->pid)
		who->pid = task->who.pid ?: who->tid;
	if (who->process_born_ns)
		return;
	leader = find(stream, who->pid);
	if (who->pid == who->tid)
		who->process_born_ns = who->born_ns;
	else if (who->pid == task->who.pid)
		who->process_born_ns = task->who.process_born_ns;
	else if (leader)
		who->process_born_ns = leader->task.who.process_born_ns;
	/* A leader that has yet to appear must agree with its threads. */
	if (who->pid == who->tid && !task->parent_pid)
		who->process_born_ns = 0;
}

static bool is_another(const struct tracked *tracked, const struct identity *who, u32 flags)
{
	if (tracked->task.dead)
		return !(flags & TASK_EXITING) || tracked->task.who.born_ns != who->born_ns;
	return tracked->described && who->born_ns && who->born_ns != tracked->task.who.born_ns;
}

struct task *stream_describe(struct stream *stream, u64 time_ns, u32 key,
			     const struct identity *given, u32 flags)
{
	struct identity who = *given;
	struct tracked *tracked;

	if (!key)
		return stream->idle;
	if (stream_advance(stream, time_ns))
		return NULL;
	tracked = find(stream, key);
	if (!tracked || is_another(tracked, given, flags))
		tracked = add(stream, key);
	if (!tracked)
		return NULL;
	if (tracked->described && (flags & TASK_EXITING))
		who = tracked->task.who;
	who.comm[COMM_LEN - 1] = 0;
	complete(stream, &tracked->task, &who);
	/* Its state so far was a guess, and so was its count of switches. */
	if (!tracked->described && !stream->info.foreign)
		tracked->epoch = 0;
	tracked->described = true;
	tracked->task.kernel = flags & TASK_KERNEL;
	if (!memcmp(&who, &tracked->task.who, sizeof(who)) &&
	    tracked->task.traced == !!(flags & TASK_TRACED))
		return &tracked->task;
	memcpy(tracked->old_comm, tracked->task.who.comm, COMM_LEN);
	identify(stream, tracked, &who, flags & TASK_TRACED);
	return &tracked->task;
}

void task_pick_up(struct stream *stream, struct tracked *tracked, enum phase phase)
{
	task_found(&tracked->task.state, max_u64(stream->now_ns, stream->info.start_ns), phase,
		   tracked->switches);
	tracked->epoch = stream->state->epoch;
	tracked->stale = false;
}

int stream_note_task(struct stream *stream, const struct raw_event *head,
		     const struct task_note *note)
{
	struct task *task =
		stream_describe(stream, head->time_ns, head->task, &note->who, note->flags);
	struct tracked *tracked;

	if (!task)
		return -1;
	tracked = tracked_of(task);
	if (task_is_idle(task) || task->dead ||
	    (tracked->epoch && !((note->flags & TASK_CENSUS) && !stream->state->begun)))
		return 0;
	tracked->switches = note->switches;
	task->cpu = note->cpu % MAX_CPUS;
	task->prio = head->prio;
	if (task->traced)
		task_pick_up(stream, tracked, min_u64(head->state, PHASE_UNKNOWN));
	return 0;
}

void stream_each_task(struct stream *stream, void (*visit)(void *context, struct task *task),
		      void *context)
{
	for_each_entry(tracked, stream->state->tasks) {
		if (!tracked->task.dead)
			visit(context, &tracked->task);
	}
}

void stream_each_dead_task(struct stream *stream, void (*visit)(void *context, struct task *task),
			   void *context)
{
	for (size_t i = 0; i < NR_GRAVES && stream->state->graves[i]; i++)
		visit(context, &stream->state->graves[i]->task);
}

void tasks_free(struct stream *stream)
{
	struct stream_state *state = stream->state;
	struct tracked *tracked, *next;

	for (size_t i = 0; i < NR_GRAVES; i++) {
		if (state->graves[i])
			release(stream, state->graves[i]);
	}
	HASH_ITER(hh, state->tasks, tracked, next)
		release(stream, tracked);
	release(stream, tracked_of(stream->idle));
	stream->idle = NULL;
}
