// SPDX-License-Identifier: BSD-2-Clause
/*
 * Follows each task's nested calls. A return carries its own duration and depth, so totals need
 * no entry, and a gap in the events cannot put later calls out of step. A call belongs to the
 * task as it is, and the CPU where it is, when it returns.
 */
#include "profile/calls.h"

#include "profile/rows.h"

/* The kernel's return stack holds 50 calls before 6.11, and under 200 since. */
#define LEAST_KERNEL_DEPTH 50
#define MAX_DEPTH 1024

static const struct loss_kind lost_self = {
	"self_time", "calls that are counted, but not in SELF, as part of them went unseen"
};
static const struct loss_kind lost_depth = {
	"too_deep", "calls nested deeper than the kernel follows: their time is in their callers'"
};

struct function_sum {
	u64 address;
	u32 item;
	bool sleeps;	  /* it is schedule() */
	bool wraps_sleep; /* that, or one like io_schedule() */
	struct profile_row figures;
	UT_hash_handle hh;
};

/* The sums of a task, a CPU or everything, as the grouping needs. */
struct sums {
	struct function_sum *table;
};

struct frame {
	u64 function; /* 0 if we have not seen its entry */
	u64 since_ns; /* of the first event that told of it; 0 if none */
	u64 callees_ns;
	u64 asleep_ns; /* in those that wrap a sleep */
	u64 early_ns;  /* of interrupts just before its entry */
	u64 late_ns;   /* and just before its return */
};

struct task {
	u64 key;
	struct identity who;
	bool is_target;
	bool is_idle;
	bool is_dead;
	bool has_returned;
	u32 too_deep;
	u32 cpu;
	u32 depth;	      /* frames in use */
	struct frame *frames; /* zeroed beyond those */
	u32 nr_frames;
	struct frame displaced; /* by an interrupt's calls, as it was returning */
	u32 displaced_depth;
	struct sums sums;
	UT_hash_handle hh;
};

struct calls {
	struct report **report;
	const struct target_config *target;
	const struct graph_settings *settings;
	enum grouping grouping;
	u64 start_ns;
	u64 blind_until_ns;
	struct task *tasks;
	struct task *running[MAX_CPUS]; /* as last seen */
	struct sums by_cpu[MAX_CPUS];
	struct sums all;
	u32 *dead_tids;
	size_t nr_dead;
};

struct calls *calls_new(struct report **report, const struct target_config *target,
			const struct graph_settings *settings)
{
	struct calls *calls = xcalloc(1, sizeof(*calls));

	calls->report = report;
	calls->target = target;
	calls->settings = settings;
	calls->grouping = (*report)->grouping;
	calls->start_ns = (*report)->start_ns;
	return calls;
}

static void task_free(struct task *task)
{
	hash_destroy(task->sums.table, free);
	free(task->frames);
	free(task);
}

void calls_free(struct calls *calls)
{
	if (!calls)
		return;
	hash_destroy(calls->tasks, task_free);
	hash_destroy(calls->all.table, free);
	for (u32 cpu = 0; cpu < MAX_CPUS; cpu++)
		hash_destroy(calls->by_cpu[cpu].table, free);
	free(calls->dead_tids);
	free(calls);
}

/* Every CPU's idle task has tid 0. */
static u64 key_of(u32 tid, u32 cpu)
{
	return tid ?: (u64)(cpu + 1) << 32;
}

static struct task *task_of(struct calls *calls, u64 key)
{
	struct task *task;

	HASH_FIND(hh, calls->tasks, &key, sizeof(key), task);
	if (task)
		return task;
	task = xcalloc(1, sizeof(*task));
	task->key = key;
	task->is_idle = !(u32)key;
	/* Most interrupts arrive in the idle task. */
	task->is_target = task->is_idle && !calls->target->any;
	HASH_ADD(hh, calls->tasks, key, sizeof(key), task);
	return task;
}

static struct function_sum *sum_new(const struct calls *calls, u64 address)
{
	struct catalog *catalog = (*calls->report)->context;
	struct function_sum *sum = xcalloc(1, sizeof(*sum));

	sum->address = address;
	sum->item = catalog_item(catalog, address);
	sum->sleeps =
		!calls->settings->no_sleep_time && !strcmp(catalog->names[sum->item], "schedule");
	sum->wraps_sleep = strstr(catalog->names[sum->item], "schedule");
	return sum;
}

static struct function_sum *sum_of(struct calls *calls, struct task *task, u64 address)
{
	struct sums *sums = calls->grouping == GROUP_NONE	  ? &calls->all
			    : grouping_is_by_cpu(calls->grouping) ? &calls->by_cpu[task->cpu]
								  : &task->sums;
	unsigned int hash = address * 0x9e3779b97f4a7c15ULL >> 32;
	struct function_sum *sum;

	HASH_FIND_BYHASHVALUE(hh, sums->table, &address, sizeof(address), hash, sum);
	if (!sum) {
		sum = sum_new(calls, address);
		HASH_ADD_BYHASHVALUE(hh, sums->table, address, sizeof(address), hash, sum);
	}
	return sum;
}

static void flush(struct calls *calls, struct sums *sums, struct tally source)
{
	struct report *report = *calls->report;

	for_each_entry(sum, sums->table) {
		source.item = sum->item;
		row_merge(report->schema, report_row(report, &source),
			  &(struct row){ .data = &sum->figures });
	}
	hash_destroy(sums->table, free);
}

static void flush_task(struct calls *calls, struct task *task)
{
	flush(calls, &task->sums,
	      (struct tally){ task->who, task->cpu, task->is_idle ? TALLY_CPU : 0 });
}

static bool counts(const struct calls *calls, const struct task *task)
{
	return task->is_target && target_has_cpu(calls->target, task->cpu);
}

/* That schedule() took the time explains nothing: who called it does. */
static void add_sleep(struct task *task, struct function_sum *sum, u32 depth, u64 ns)
{
	if (sum->wraps_sleep && depth)
		task->frames[depth - 1].asleep_ns += ns;
	else
		sum->figures.asleep_ns += ns;
}

static void add_unfinished(struct calls *calls, struct task *task, u64 now_ns)
{
	for (u32 depth = task->depth; depth-- && counts(calls, task);) {
		struct frame *frame = &task->frames[depth];
		struct function_sum *sum;

		/* It may have returned unseen. */
		if (!frame->function || frame->since_ns < calls->blind_until_ns)
			continue;
		sum = sum_of(calls, task, frame->function);
		sum->figures.unfinished++;
		/* Only its return would tell how much of its age was sleep. */
		if (!calls->settings->no_sleep_time && now_ns > frame->since_ns)
			sum->figures.unfinished_ns += now_ns - frame->since_ns;
		add_sleep(task, sum, depth, frame->asleep_ns);
		frame->asleep_ns = 0;
	}
}

static void unwind_to(struct task *task, u32 depth)
{
	while (task->depth > depth)
		task->frames[--task->depth] = (struct frame){ 0 };
}

/* Makes the frame at @depth the innermost. */
static struct frame *frame_at(struct task *task, u32 depth)
{
	while (rarely(task->nr_frames <= depth))
		(void)array_push(task->frames, task->nr_frames);
	unwind_to(task, depth + 1);
	task->depth = depth + 1;
	return &task->frames[depth];
}

void calls_change(struct calls *calls, const struct task_change *change)
{
	struct task *task = task_of(calls, change->kernel_tid);

	if (change->kind == CHANGE_LEFT || change->kind == CHANGE_DIED)
		add_unfinished(calls, task, change->time_ns);
	flush_task(calls, task);
	if (task->is_dead) {
		unwind_to(task, 0);
		task->displaced.function = 0;
		task->has_returned = false;
	}
	task->is_target = change->kind == CHANGE_TARGET;
	task->is_dead = change->kind == CHANGE_DIED || change->kind == CHANGE_RENUMBERED;
	if (task->is_target)
		task->who = change->who;
	if (task->is_dead)
		*array_push(calls->dead_tids, calls->nr_dead) = change->kernel_tid;
}

/* Not at once, since a task makes a few more calls after the tracepoint of its last switch. */
void calls_sweep(struct calls *calls)
{
	for (size_t i = 0; i < calls->nr_dead; i++) {
		struct task *task = task_of(calls, calls->dead_tids[i]);

		if (task->is_target)
			continue;
		HASH_DELETE(hh, calls->tasks, task);
		task_free(task);
	}
	if (calls->nr_dead)
		memset(calls->running, 0, sizeof(calls->running));
	calls->nr_dead = 0;
}

/* The kernel's count may date from an earlier trace. */
static void count_too_deep(struct calls *calls, struct task *task, const struct graph_event *event)
{
	bool is_ours = task->has_returned || event->depth + 1 >= LEAST_KERNEL_DEPTH;

	if (rarely(event->too_deep > task->too_deep) && is_ours && counts(calls, task))
		report_lose(*calls->report, &lost_depth, event->too_deep - task->too_deep);
	task->too_deep = event->too_deep;
	task->has_returned = true;
}

/* With a threshold, the kernel records no entries. */
static bool saw_all_of(const struct calls *calls, const struct frame *frame,
		       const struct graph_event *event)
{
	if (!calls->settings->thresh_us)
		return frame->function == event->function &&
		       frame->since_ns >= calls->blind_until_ns;
	return min_u64(frame->since_ns ?: NEVER, event->time_ns - event->duration_ns) >=
	       calls->blind_until_ns;
}

/*
 * The kernel raises a task's depth before it records an entry, and lowers it before it records the
 * return. An interrupt in the first gap shows as callees of no call; one in the second takes the
 * returning call's place.
 */
static void add_entry(struct task *task, const struct graph_event *event)
{
	struct frame *frame = frame_at(task, event->depth);

	if (frame->function) {
		task->displaced = *frame;
		task->displaced_depth = event->depth;
	}
	*frame = (struct frame){ event->function, event->time_ns,
				 .early_ns = frame->function ? 0 : frame->callees_ns };
}

static struct frame returning_frame(struct task *task, const struct graph_event *event)
{
	u32 inner = event->depth + 1;
	/* The kernel may have declined to trace the call whose gap that was. */
	u64 orphans_ns = task->depth > inner && !task->frames[inner].function
				 ? task->frames[inner].callees_ns
				 : 0;
	struct frame frame = *frame_at(task, event->depth);

	frame.callees_ns += orphans_ns;
	if (usually(!task->displaced.function) || event->depth > task->displaced_depth)
		return frame;
	if (event->depth == task->displaced_depth && frame.function) {
		task->displaced.late_ns += event->duration_ns;
		return frame;
	}
	if (event->depth == task->displaced_depth)
		frame = task->displaced;
	task->displaced.function = 0;
	return frame;
}

/* The clock is read within those gaps, so only the duration tells whose time the interrupts took.
 */
static u64 claim_interrupts(struct frame *frame, const struct graph_event *event)
{
	u64 inner_ns = event->time_ns - frame->since_ns - frame->late_ns, claimed = 0;

	if ((u64)event->duration_ns >= inner_ns + frame->early_ns / 2)
		claimed += frame->early_ns;
	if ((u64)event->duration_ns >= inner_ns + frame->late_ns / 2)
		claimed += frame->late_ns;
	frame->callees_ns += claimed;
	return claimed;
}

static void add_return(struct calls *calls, struct task *task, const struct graph_event *event)
{
	struct frame frame = returning_frame(task, event);
	u64 claimed_ns =
		rarely(frame.early_ns | frame.late_ns) ? claim_interrupts(&frame, event) : 0;
	u64 ns = event->duration_ns;
	struct function_sum *sum;

	unwind_to(task, event->depth);
	count_too_deep(calls, task, event);
	if (rarely(event->duration_ns < 0)) {
		report_lose(*calls->report, &core_losses[LOST_CLOCK], counts(calls, task));
		return;
	}
	if (event->depth) {
		struct frame *caller = &task->frames[event->depth - 1];

		caller->callees_ns += ns + frame.early_ns - claimed_ns;
		caller->since_ns = caller->since_ns ?: event->time_ns;
	}
	/* A call that began before the trace is no sample. */
	if (!counts(calls, task) || (!frame.function && event->time_ns < calls->start_ns + ns))
		return;
	sum = sum_of(calls, task, event->function);
	moments_add(&sum->figures.latency.moments, ns);
	if (rarely(!saw_all_of(calls, &frame, event))) {
		report_lose(*calls->report, &lost_self, 1);
		return;
	}
	sum->figures.self_ns += ns - min_u64(ns, frame.callees_ns);
	add_sleep(task, sum, event->depth, sum->sleeps ? ns : frame.asleep_ns);
}

void calls_add(struct calls *calls, const struct graph_event *event)
{
	struct task *task = calls->running[event->cpu];
	u64 key = key_of(event->tid, event->cpu);

	if (rarely(!task || task->key != key))
		task = calls->running[event->cpu] = task_of(calls, key);
	task->cpu = event->cpu;
	calls->blind_until_ns = event->blind_until_ns;
	if (rarely(event->depth >= MAX_DEPTH))
		report_lose(*calls->report, &lost_depth, event->is_return);
	else if (event->is_return)
		add_return(calls, task, event);
	else
		add_entry(task, event);
}

void calls_report(struct calls *calls)
{
	struct report *report = *calls->report;

	for_each_entry(task, calls->tasks) {
		add_unfinished(calls, task, report->end_ns);
		flush_task(calls, task);
	}
	for (u32 cpu = 0; cpu < MAX_CPUS; cpu++)
		flush(calls, &calls->by_cpu[cpu], (struct tally){ .cpu = cpu, .flags = TALLY_CPU });
	flush(calls, &calls->all, (struct tally){ .flags = TALLY_CPU });
	report_lose(report, &lost_self, 0);
	report_lose(report, &lost_depth, 0);
}
