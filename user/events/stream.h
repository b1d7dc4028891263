/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * The event stream: scheduler events in time order, live or from a file, with their tasks and the
 * spans that they end. It is a source for the runner, and hands each event to one consumer.
 */
#pragma once

#include "events.h"
#include "trace/runner.h"

#define DEFAULT_RECORDING "waitscope.data"

struct stream;
struct quota_watch;

/* A thread. The consumer may hold on to it until its task_gone is called. */
struct task {
	struct identity who;	 /* as of now; if nobody told us, comm is ":TID" */
	struct task_state state; /* after the event; it is kept up only while @traced */
	u32 key;		 /* as in struct raw_event */
	u32 serial;		 /* counts tasks from 1 as they appear; 0 is the idle task */
	u32 cpu;		 /* where it runs, is queued, or last ran */
	int prio;		 /* as last seen; the kernel's, so 120 is nice 0 */
	enum left_state left;	 /* at its last switch out */
	bool traced;		 /* the source has all its events */
	bool matches;		 /* traced, and -p, -t, --comm, -c and the like choose it */
	bool kernel;
	bool dead;
	u32 parent_pid;	 /* of the process that forked it, if that was seen */
	u64 migrated_ns; /* its last migration, or 0 */
	void *data;	 /* the consumer's: task_size bytes, zeroed at first */
};

static inline bool task_is_idle(const struct task *task)
{
	return !task->serial;
}

struct stream_frame {
	u64 address;	      /* in the kernel; in user space, the offset into @path */
	const char *symbol;   /* as the producer found it, or NULL */
	u64 symbol_offset;    /* of the address within that symbol */
	const char *path;     /* of the mapped file, or "" if there is none; NULL in the kernel */
	const char *build_id; /* of that file, in hex; or NULL */
};

/* Innermost frame first. It lasts until the event's callback returns. */
struct stream_stack {
	u64 serial; /* equal serials mean equal stacks, so it serves as a key to a cache */
	size_t nr_frames;
	struct stream_frame frames[];
};

/* The task that ran longest during a delay, on the CPU where most of that delay passed. */
struct stream_holder {
	struct task *task; /* may be the idle task; NULL if it is not known */
	u64 held_ns;
	u32 cpu;
	bool estimated; /* from samples, as there were too many switches to remember */
};

/* bpf/events.h says what @task and @other are in each kind. Other kinds' fields are stale. */
struct stream_event {
	enum event_kind kind;
	u64 time_ns;
	u32 cpu;
	union {
		struct task *task; /* never NULL; the idle task in EVENT_LOST */
		struct task *prev;
	};
	union {
		struct task *other; /* never NULL; @task if the kind has no other */
		struct task *next;
	};

	/* EVENT_SWITCH. Spans are SPAN_NONE for a task that is not traced, or after a loss. */
	enum left_state state;
	struct spans out;		  /* prev's run */
	struct spans in;		  /* next's wait and delay */
	const struct stream_stack *stack; /* prev's, or NULL */
	struct stream_holder holder;	  /* only with slower_ns */
	u64 throttled_ns;		  /* of next's delay; only with wants_throttling */

	/* The three wakeups. sched_wakeup may run on another CPU than the waker's. */
	struct task *waker;
	bool by_interrupt; /* @waker only happened to be on the CPU */
	bool readied;	   /* it started a delay */

	u32 from_cpu; /* EVENT_MIGRATE */
	u32 to_cpu;   /* and the wakeups */

	char old_comm[COMM_LEN]; /* EVENT_RENAME */
	u64 nr_lost;		 /* EVENT_LOST */
};

/* What is known of the trace, from the consumer's begin on. The rest is in run->machine. */
struct stream_info {
	const char *path; /* for messages; NULL if live */
	char *hostname;	  /* these may be NULL */
	char *kernel_release;
	char *kernel_build_id; /* in hex */
	char *subject;	       /* what was recorded, in words */
	u32 nr_cpus;	       /* one more than the highest; it may grow */
	u64 start_ns;
	u64 kernel_text; /* where _text was, if there are stacks and it is known; else 0 */
	bool has_waking;
	bool has_wakeup; /* if not, each EVENT_WAKING does a wakeup's work */
	bool has_stacks;
	/* Only targets were traced: other tasks' switches are there only while a target waits. */
	bool partial;
	const struct cpu_set *recorded_cpus; /* the recorder's -C, for stream_begin(); or NULL */
	bool foreign; /* perf's: no cgroups, births, iowait, or tasks that had no event */
};

/* Only @event is required. Those that return -1 end the run, after their own message. */
struct stream_ops {
	int (*begin)(struct stream *stream);
	int (*event)(struct stream *stream, const struct stream_event *event);
	/* Live, after each batch of events, several times a second: the moment to flush. */
	int (*flush)(struct stream *stream);

	/* @task is about to get a new identity, or to start or stop matching, at now_ns. */
	void (*task_changing)(struct stream *stream, struct task *task, bool will_match);
	/* It is about to be freed: some time after its death, or when the stream stops. */
	void (*task_gone)(struct stream *stream, struct task *task);

	/* Completes run->report, which has its end_ns and the losses, after the events up to it. */
	int (*snapshot)(struct stream *stream, bool last);

	/* Leave to skip work. With both, wakeups may go unread, and the delays after them be 0. */
	bool ignores_wakeups;
	bool ignores_delays;
};

struct stream {
	struct source source;
	const struct stream_ops *ops;
	void *context; /* the consumer's */

	/* The consumer may set these between stream_init() and run_tool(). */
	size_t task_size;
	bool from_waking;
	bool wants_stacks;
	bool wants_throttling; /* live only */
	bool wants_quotas;     /* likewise */
	/* Deliver the events that stream_wants() rejects too, as far as the source has them. */
	bool unfiltered;
	/* It prints each event: live, leave out our output's echo, and drop what comes too late. */
	bool prints;
	/* Deliver only losses, and switches that end a target's delay of at least this. */
	u64 slower_ns;

	/*
	 * For the recorder: takes the live events and notes as they come, from the start on. Unless
	 * @tap_only, they then go on to be accounted for and delivered.
	 */
	int (*tap)(struct stream *stream, const struct raw_event *events, size_t count);
	bool tap_only;

	struct run *run;
	struct stream_info info;
	u64 now_ns; /* of the latest event, or the end of the report */
	struct task *idle;
	struct quota_watch *quotas; /* a file's are brought up to date about once a second */

	struct stream_state *state; /* the stream's own */
};

/* Reads options->input_path if that is set, and else traces live. Call it after parsing. */
void stream_init(struct stream *stream, const struct stream_ops *ops, void *context,
		 const struct options *options);

/* Whether -C, and the recording's own, let @cpu through. */
static inline bool stream_has_cpu(const struct stream *stream, u32 cpu)
{
	return target_has_cpu(&stream->run->targets.config, cpu);
}

/* Whether the event is a loss, or is on a chosen CPU and has a matching task on either side. */
bool stream_wants(const struct stream *stream, const struct stream_event *event);

/* Visits the living tasks. task_open_spans(&task->state, stream->now_ns) is what one has open. */
void stream_each_task(struct stream *stream, void (*visit)(void *context, struct task *task),
		      void *context);

/* Visits those that have died and are not yet gone, whether or not their death was delivered. */
void stream_each_dead_task(struct stream *stream, void (*visit)(void *context, struct task *task),
			   void *context);

/* As perf writes them: "sched_switch"; "R", "R+", "S", "D". */
const char *event_kind_name(enum event_kind kind);
const char *left_state_name(enum left_state state);

/* For a command's check. */
bool stream_check(char **detail);
