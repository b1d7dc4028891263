// SPDX-License-Identifier: BSD-2-Clause
/* Feeds a perf.data's items to the stream, and tells it who their tasks are. */
#include "events/perf/reader.h"
#include "symbols/perf_records.h"

#define MAX_THREADS (512 * 1024)
#define ENQUEUE_NS NSEC_PER_MSEC /* from a sched_waking, at most */
#define UNKNOWN_TASK (~0U - 1)	 /* the key for whoever ran where perf did not look */

/* As the side-band has it. The stream hears of a thread only when it has an event. */
struct known_thread {
	u32 tid;
	u32 pid;
	u32 nr_others; /* of a leader: its process's other threads */
	bool exited;
	bool is_target;
	char comm[COMM_LEN];
	UT_hash_handle hh;
};

static struct known_thread *find_thread(const struct perf_reader *reader, u32 tid)
{
	struct known_thread *thread;

	HASH_FIND(hh, reader->threads, &tid, sizeof(tid), thread);
	return thread;
}

static struct known_thread *learn_thread(struct perf_reader *reader, u32 tid, u32 pid)
{
	struct known_thread *thread = find_thread(reader, tid), *leader;

	if (!thread) {
		if (HASH_COUNT(reader->threads) >= MAX_THREADS) {
			perf_damaged(reader, "it has impossibly many threads at once");
			return NULL;
		}
		leader = find_thread(reader, pid);
		if (leader)
			leader->nr_others++;
		thread = xcalloc(1, sizeof(*thread));
		thread->tid = tid;
		HASH_ADD(hh, reader->threads, tid, sizeof(tid), thread);
	}
	thread->pid = pid;
	thread->exited = false;
	return thread;
}

int perf_add_target(struct perf_reader *reader, u32 tid)
{
	struct known_thread *thread = learn_thread(reader, tid, 0);

	if (!thread)
		return -1;
	thread->is_target = reader->stream->info.partial = true;
	return 0;
}

static void drop_thread(struct perf_reader *reader, struct known_thread *thread)
{
	/* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): the table holds @thread */
	HASH_DELETE(hh, reader->threads, thread);
	free(thread);
}

/* A leader stays until its last thread has gone, for the sake of the process's mappings. */
static void forget_thread(struct perf_reader *reader, u32 tid, u32 pid)
{
	struct known_thread *thread = find_thread(reader, tid), *leader = find_thread(reader, pid);

	if (thread && thread != leader) {
		drop_thread(reader, thread);
		if (leader && leader->nr_others)
			leader->nr_others--;
	} else if (thread) {
		thread->exited = true;
	}
	if (leader && leader->exited && !leader->nr_others) {
		spaces_forget(chains_spaces(reader->chains), pid);
		drop_thread(reader, leader);
	}
}

void perf_free_threads(struct perf_reader *reader)
{
	hash_destroy(reader->threads, free);
}

/* @comm may be empty and @pid 0, if the event does not say. */
static int describe(struct perf_reader *reader, u64 time_ns, u32 tid, u32 pid, const char *comm)
{
	const struct task *task = stream_find(reader->stream, tid);
	const struct known_thread *known = reader->namespaced ? NULL : find_thread(reader, tid);
	struct identity who = { .tid = tid, .pid = pid ?: known ? known->pid : 0 };
	bool traced =
		!reader->stream->info.partial || (known && known->is_target && !known->exited);

	if (!*comm && task && !task->dead)
		comm = task->who.comm;
	else if (!*comm && known)
		comm = known->comm;
	if (!*comm)
		return 0;
	strncpy(who.comm, comm, COMM_LEN - 1);
	return stream_describe(reader->stream, time_ns, tid, &who, traced ? TASK_TRACED : 0) ? 0
											     : -1;
}

INLINE int mention(struct perf_reader *reader, const struct item *item, u32 tid, const char *comm)
{
	u32 pid = tid == item->tid && (s32)item->pid > 0 ? item->pid : 0;
	const struct tracked *recent = reader->stream->state->recent[tid % NR_RECENT_TASKS];
	const struct task *task = recent ? &recent->task : NULL;

	/* Before 5.17, a name may have junk after its end. */
	if (!tid || usually(task && task->key == tid && task->traced && !task->dead &&
			    (!pid || pid == task->who.pid) &&
			    (!*comm || !memcmp(comm, task->who.comm, COMM_LEN) ||
			     !strncmp(comm, task->who.comm, COMM_LEN - 1))))
		return 0;
	return describe(reader, item->raw.time_ns, tid, pid, comm);
}

static __attribute__((noinline)) int begin_stream(struct perf_reader *reader, u64 time_ns)
{
	struct stream_info *info = &reader->stream->info;
	u32 nr_recorded = 0;

	for (u32 cpu = 0; cpu < info->nr_cpus; cpu++)
		nr_recorded += cpu_set_has(&reader->cpus, cpu);
	if (nr_recorded && nr_recorded < reader->nr_online)
		info->recorded_cpus = &reader->cpus;
	reader->begun = true;
	info->start_ns = time_ns;
	return stream_begin(reader->stream);
}

INLINE int begin(struct perf_reader *reader, u64 time_ns)
{
	if (rarely(reader->namespaced) && reader->stream->info.partial)
		return fail(
			"%s follows single tasks from inside a pid namespace, so they cannot be "
			"told from others: record without -p or -t",
			reader->input->name);
	return usually(reader->begun) ? 0 : begin_stream(reader, time_ns);
}

static int feed_for(struct perf_reader *reader, const struct item *item, enum event_kind kind,
		    u32 tid)
{
	struct raw_event event = { item->raw.time_ns, tid, tid, .cpu = item->raw.cpu,
				   .kind = kind };

	return reader->recorded[kind] ? 0 : stream_feed(reader->stream, &event);
}

static bool is_followed(const struct perf_reader *reader, const struct item *item, u32 tid)
{
	const struct task *task = stream_find(reader->stream, tid);

	return reader->begun && item->raw.time_ns && !reader->namespaced && tid && task &&
	       !task->dead;
}

static int take_comm(struct perf_reader *reader, const struct item *item)
{
	const struct perf_comm *record = (const void *)item->blob->data;
	struct known_thread *thread = learn_thread(reader, record->tid, record->pid);
	bool is_exec = item->raw.time_ns && (record->header.misc & PERF_RECORD_MISC_COMM_EXEC);

	if (!thread)
		return -1;
	strncpy(thread->comm, record->comm, COMM_LEN - 1);
	if (is_exec)
		spaces_exec(chains_spaces(reader->chains), record->pid, item->raw.time_ns);
	if (!is_followed(reader, item, record->tid))
		return 0;
	if (describe(reader, item->raw.time_ns, record->tid, record->pid, thread->comm) ||
	    feed_for(reader, item, EVENT_RENAME, record->tid))
		return -1;
	return is_exec ? feed_for(reader, item, EVENT_EXEC, record->tid) : 0;
}

/* Events that follow a task see neither who it takes over from, nor its last switch. */
static int feed_unseen_switch(struct perf_reader *reader, const struct item *item, u32 tid,
			      bool enters)
{
	struct raw_event event = { item->raw.time_ns, enters ? UNKNOWN_TASK : tid,
				   enters ? tid : UNKNOWN_TASK, .cpu = item->raw.cpu,
				   .state = enters ? LEFT_RUNNABLE : LEFT_DEAD };
	const struct task *task;

	if (!reader->stream->info.partial || !tid)
		return 0;
	if (begin(reader, event.time_ns) || mention(reader, item, tid, (char[COMM_LEN]){ 0 }))
		return -1;
	task = stream_find(reader->stream, tid);
	if (!task || !task->traced || task->dead || (enters && task->state.phase == PHASE_RUNNING))
		return 0;
	event.prio = event.other_prio = task->prio;
	if (!stream_describe(reader->stream, event.time_ns, UNKNOWN_TASK,
			     &(struct identity){ .comm = "(unknown)" }, 0))
		return -1;
	return stream_feed(reader->stream, &event);
}

static int take_fork(struct perf_reader *reader, const struct item *item)
{
	const struct perf_fork *record = (const void *)item->blob->data;
	struct known_thread *thread;

	/* Of a process that was there before, perf lists the mappings itself. */
	if (item->raw.time_ns && reader->stream->info.has_stacks &&
	    chains_fork(reader->chains, record->pid, record->parent_pid, item->raw.time_ns))
		return -1;
	thread = learn_thread(reader, record->tid, record->pid);
	if (thread && item->raw.time_ns)
		thread->is_target = reader->inherits;
	return thread ? 0 : -1;
}

static int take_exit(struct perf_reader *reader, const struct item *item)
{
	const struct perf_fork *record = (const void *)item->blob->data;

	if (is_followed(reader, item, record->tid) &&
	    (feed_for(reader, item, EVENT_EXIT, record->tid) ||
	     feed_unseen_switch(reader, item, record->tid, false)))
		return -1;
	forget_thread(reader, record->tid, record->pid);
	return 0;
}

static __attribute__((noinline)) int take_side_band(struct perf_reader *reader,
						    const struct item *item)
{
	switch (item->raw.kind) {
	case ITEM_MAP:
		return chains_map(reader->chains, item);
	case ITEM_COMM:
		return take_comm(reader, item);
	case ITEM_FORK:
		return take_fork(reader, item);
	case ITEM_EXIT:
		return take_exit(reader, item);
	default:
		return feed_unseen_switch(reader, item, item->tid, true);
	}
}

/* A wakeup among single tasks comes once for the waker, and once for the woken. */
static bool is_repeat(struct perf_reader *reader, const struct raw_event *event)
{
	struct raw_event last = reader->last;

	reader->last = *event;
	return event->kind >= EVENT_WAKING && event->kind <= EVENT_WAKEUP_NEW &&
	       event->kind == last.kind && event->task == last.task && event->cpu == last.cpu;
}

void perf_check_not_taken(void *context, struct task *task)
{
	struct perf_reader *reader = context;
	u64 gone_ns = cpu_set_has(&reader->cpus, task->cpu) ? reader->idled_ns[task->cpu]
							    : reader->stream->now_ns;

	if (task_is_queued(&task->state) &&
	    max_u64(task->state.ready_ns, task->state.edge_ns) + ENQUEUE_NS < gone_ns)
		task->state.phase = PHASE_UNKNOWN;
}

/* With only some CPUs recorded, an event may show that a task which seems to wait has run. */
static void check_still_waiting(struct perf_reader *reader, const struct raw_event *event)
{
	bool is_switch = event->kind == EVENT_SWITCH;
	struct task *task = stream_find(reader->stream, is_switch ? event->other : event->task);

	if (is_switch && !event->other)
		reader->idled_ns[event->cpu] = event->time_ns;
	if (!task || !task_is_queued(&task->state))
		return;
	if (event->kind == EVENT_WAKING && task->left != LEFT_PREEMPTED)
		task_pick_up(reader->stream, tracked_of(task), PHASE_ASLEEP);
	else if (event->kind == EVENT_MIGRATE && event->value >> 16 != task->cpu)
		task_pick_up(reader->stream, tracked_of(task), PHASE_PREEMPTED);
	else
		perf_check_not_taken(reader, task);
}

/* The stream starts a child as a copy of its parent, unless it has just been told of it. */
static int introduce_child(struct perf_reader *reader, const struct item *item)
{
	const struct task *old = stream_find(reader->stream, item->raw.task);

	return old && !old->dead ? 0 : mention(reader, item, item->raw.task, item->comms[0]);
}

int perf_deliver(void *context, const struct item *item)
{
	struct perf_reader *reader = context;
	struct raw_event event = item->raw;

	if (rarely(event.kind >= ITEM_MAP))
		return take_side_band(reader, item);
	if (begin(reader, event.time_ns))
		return -1;
	if (rarely(reader->stream->info.partial) && is_repeat(reader, &event))
		return 0;
	if (mention(reader, item, event.other, item->comms[1]) ||
	    (rarely(event.kind == EVENT_FORK) ? introduce_child(reader, item)
					      : mention(reader, item, event.task, item->comms[0])))
		return -1;
	if (rarely(reader->stream->info.recorded_cpus)) {
		if (stream_advance(reader->stream, event.time_ns))
			return -1;
		check_still_waiting(reader, &event);
	}
	if (item->blob && chains_define(reader->chains, item, &event.value))
		return -1;
	return stream_feed(reader->stream, &event);
}
