/* SPDX-License-Identifier: BSD-2-Clause */
/* The inside of the event stream, for the files of this directory and the recorder. */
#pragma once

#include "events/producer.h"
#include "stays.h"

#define NR_RECENT_TASKS 4096
#define NR_GRAVES 4096

/* Later than this, a moment is damage. It leaves room to add and subtract. */
#define MAX_TIME_NS (1ULL << 62)

struct tracked {
	struct task task;
	u32 switches;	/* the kernel's count, as far as we know it */
	u32 epoch;	/* its state holds only if this is the stream's */
	u32 waker;	/* the key, from its sched_waking */
	bool has_waker; /* until the sched_wakeup */
	bool by_interrupt;
	bool described;
	bool unused; /* it has had no event */
	bool stale;  /* the kernel's count contradicts its state */
	bool hashed;
	u8 echo_score;
	u8 echo_depth; /* wakeups between our own output and its present activity; or 0 */
	char old_comm[COMM_LEN];
	struct stays stays;
	UT_hash_handle hh;
};

struct stream_cpu {
	u32 running; /* the key */
	struct cpu_history *history;
};

struct stream_state {
	struct tracked *recent[NR_RECENT_TASKS]; /* by key, in front of the table */
	struct tracked *tasks;
	struct tracked *graves[NR_GRAVES]; /* the latest dead, whom events may still name */
	u64 nr_buried;
	u32 nr_serials;
	u32 epoch;
	struct stream_cpu *cpus;
	u32 nr_cpus;

	struct known_stack *stacks;
	size_t stack_bytes;
	u64 nr_stack_serials;

	struct stream_event event; /* being put together */
	u64 next_stop_ns;	   /* the start, or the end of an interval or of -d */
	bool begun;
	bool over;  /* the reader's -1 is no failure */
	bool muted; /* events are accounted for, and dropped */
	u64 nr_muted;
	bool hides_echo;
	u32 echo_allowance;
	u64 nr_echoes;
	u32 own_pid;

	struct live *live;
	struct input input;
	struct container_choice *choices; /* for each that --container names */
	bool any_match;
	char *subject; /* of the reports, when reading */
};

static inline struct tracked *tracked_of(const struct task *task)
{
	return container_of(task, struct tracked, task);
}

extern const struct loss_kind lost_overflow, lost_stack, lost_slow_output;

/* The losses that the kernel only counts. Recordings hold their indices. */
#define NR_UNTIMED_LOSSES 3
extern const struct loss_kind *const untimed_losses[NR_UNTIMED_LOSSES];

/* tasks.c. Those that return a task return NULL after an error message. */
void tasks_init(struct stream *stream);
void tasks_free(struct stream *stream);
struct tracked *task_look_up(struct stream *stream, u32 key);
struct tracked *task_fork(struct stream *stream, u32 key, const struct task *parent);
void task_bury(struct stream *stream, struct tracked *tracked);
void task_pick_up(struct stream *stream, struct tracked *tracked, enum phase phase);
int stream_note_task(struct stream *stream, const struct raw_event *head,
		     const struct task_note *note);

/* The task that has @key, made up if need be. */
static inline struct tracked *task_of(struct stream *stream, u32 key)
{
	struct tracked *tracked = stream->state->recent[key % NR_RECENT_TASKS];

	return usually(tracked && tracked->task.key == key) ? tracked : task_look_up(stream, key);
}

/* feed.c. stream_take() is stream_feed() for notes of tasks too. */
int stream_take(struct stream *stream, const struct raw_event *raw);
/* And these are stream_feed() for a caller that knows the kind, and that the state is valid. */
int stream_feed_switch(struct stream *stream, const struct raw_event *raw);
int stream_feed_wakeup(struct stream *stream, const struct raw_event *raw);
int stream_mark_loss(struct stream *stream, const struct loss_kind *kind, u32 cpu, u64 count);

/* match.c */
bool stream_matches(struct stream *stream, const struct identity *who);
int stream_check_cpus(struct stream *stream);
int stream_check_matches(struct stream *stream);
void stream_free_choices(struct stream *stream);

/* holder.c: @slices are newest first, with the start in time_ns and the key in task. */
struct stream_holder holder_among(struct stream *stream, const struct stay *stay,
				  const struct raw_event *slices, size_t count);
void holder_follow_switch(struct stream *stream, const struct raw_event *event);
struct stream_holder holder_of(struct stream *stream, const struct stay *stay);

/* echo.c: whether our own output caused the event, so that printing it would feed the next. */
bool event_is_echo(struct stream *stream, const struct stream_event *event);

/* stack_table.c */
const struct stream_stack *stack_find(const struct stream *stream, u32 id);
void stacks_table_free(struct stream *stream);

/* live.c */
extern const struct source live_source;
/* Brings the untimed losses in run->report up to now. */
int live_count_losses(struct stream *stream);
/* Asks the kernel whether the task is still in the delay that it was last seen in. */
bool live_is_waiting(struct stream *stream, const struct task *task);

/* source.c */
int stream_cross(struct stream *stream, u64 time_ns);
void stream_open(struct stream *stream, struct run *run);
int stream_read(struct stream *stream); /* from state->input, whose file and name are set */
int stream_report(struct stream *stream, bool last);
void stream_close(struct stream *stream);
