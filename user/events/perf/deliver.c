// SPDX-License-Identifier: BSD-2-Clause
/* Feeds a perf.data's items to the stream, and tells it who their tasks are. */
#include "events/perf/reader.h"
#include "symbols/perf_records.h"

#define MAX_THREADS (512 * 1024)

/* As the side-band has it. The stream hears of a thread only when it has an event. */
struct known_thread {
	u32 tid;
	u32 pid;
	u32 nr_others; /* of a leader: its process's other threads */
	bool exited;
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

	if (!*comm && task && !task->dead)
		comm = task->who.comm;
	else if (!*comm && known)
		comm = known->comm;
	if (!*comm)
		return 0;
	strncpy(who.comm, comm, COMM_LEN - 1);
	return stream_describe(reader->stream, time_ns, tid, &who, TASK_TRACED) ? 0 : -1;
}

INLINE int mention(struct perf_reader *reader, const struct item *item, u32 tid, const char *comm)
{
	u32 pid = tid == item->tid && (s32)item->pid > 0 ? item->pid : 0;
	const struct task *task;

	if (!tid)
		return 0;
	task = stream_find(reader->stream, tid);
	if (usually(task && !task->dead && (!pid || pid == task->who.pid) &&
		    (!*comm || !strncmp(comm, task->who.comm, COMM_LEN - 1))))
		return 0;
	return describe(reader, item->raw.time_ns, tid, pid, comm);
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

static int take_side_band(struct perf_reader *reader, const struct item *item)
{
	const struct perf_fork *record = (const void *)item->blob->data;

	switch (item->raw.kind) {
	case ITEM_MAP:
		return chains_map(reader->chains, item);
	case ITEM_COMM:
		return take_comm(reader, item);
	case ITEM_FORK:
		/* Of a process that was there before, perf lists the mappings itself. */
		if (item->raw.time_ns && reader->stream->info.has_stacks &&
		    chains_fork(reader->chains, record->pid, record->parent_pid, item->raw.time_ns))
			return -1;
		return learn_thread(reader, record->tid, record->pid) ? 0 : -1;
	default:
		forget_thread(reader, record->tid, record->pid);
		return is_followed(reader, item, record->tid)
			       ? feed_for(reader, item, EVENT_EXIT, record->tid)
			       : 0;
	}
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
	if (rarely(!reader->begun)) {
		reader->begun = true;
		reader->stream->info.start_ns = event.time_ns;
		if (stream_begin(reader->stream))
			return -1;
	}
	if (mention(reader, item, event.other, item->comms[1]) ||
	    (rarely(event.kind == EVENT_FORK) ? introduce_child(reader, item)
					      : mention(reader, item, event.task, item->comms[0])))
		return -1;
	if (item->blob && chains_define(reader->chains, item, &event.value))
		return -1;
	return stream_feed(reader->stream, &event);
}
