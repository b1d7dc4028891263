/* SPDX-License-Identifier: BSD-2-Clause */
/* What the views of the event stream share: their start and end, and the names of tasks. */
#pragma once

#include "views/line.h"
#include "views/raw.h"

#define TIME_WIDTH 15

/* A view's own state begins with this, and is the stream's and the report's context. */
struct view {
	struct options options;
	struct stream stream;
	struct lines lines;
};

/* For task_label(), each task's data begins with this. */
struct task_name {
	struct identity who; /* that the label was made of */
	struct label label;
	struct label json; /* script.c makes it when needed */
};

/* For a list of argp children. */
/* clang-format off */
#define VIEW_CHILDREN \
	{ &who_argp }, { &duration_argp }, { &input_argp }, { &output_argp }, { &raw_argp }
/* clang-format on */

/* The schema of a view that has no rows. */
#define VIEW_SCHEMA(name) (&(const struct schema){ .tool = (name) })

/* After parsing. The view may then set more of view->stream. */
void view_init(struct view *view, const struct stream_ops *ops, size_t task_size);

/* Runs it and returns the exit status. @tool needs no source or context. */
int view_run(struct view *view, struct tool tool);

/* Whether the view has only some of the tasks. */
bool view_is_narrowed(const struct view *view);

/* For stream_ops and struct tool. view_present() ends the lines with the notes, on stderr. */
int view_begin(struct stream *stream);
int view_flush(struct stream *stream);
void view_task_gone(struct stream *stream, struct task *task);
int view_present(struct run *run, struct report **report, bool last);

/* The line that marks where events were lost. */
void view_print_loss(struct view *view, const struct stream_event *event);

/* The kind of event that names a wakeup's waker on its own CPU. */
static inline enum event_kind view_wakeup_kind(const struct view *view)
{
	return view->stream.info.has_waking ? EVENT_WAKING : EVENT_WAKEUP;
}

static inline bool event_is_wakeup(const struct stream_event *event)
{
	return event->kind >= EVENT_WAKING && event->kind <= EVENT_WAKEUP_NEW;
}

static inline bool same_name(const struct identity *a, const struct identity *b)
{
	return a->comm_words[0] == b->comm_words[0] && a->comm_words[1] == b->comm_words[1] &&
	       a->tid == b->tid && a->pid == b->pid;
}

void task_name_update(struct task *task);

/* "make[1234]", "java[1240/1234]" or "<idle>". */
static inline const struct label *task_label(struct task *task)
{
	struct task_name *name = task->data;

	if (rarely(!name->label.text || !same_name(&name->who, &task->who)))
		task_name_update(task);
	return &name->label;
}

/* The task that did the waking, or NULL if an interrupt did. */
static inline struct task *event_waker(const struct stream_event *event)
{
	return event->by_interrupt ? NULL : event->waker;
}

static inline const struct label *waker_label(const struct stream_event *event)
{
	static const struct label interrupt = { "<interrupt>", 11, 11 };

	return event->by_interrupt ? &interrupt : task_label(event->waker);
}

/* Begins a line with the time and the CPU. */
static inline char *view_line(struct view *view, u64 time_ns, u32 cpu, size_t room)
{
	char *at = lines_begin(&view->lines, LINE_ROOM + room);

	at = put_moment(at, &view->lines, time_ns, TIME_WIDTH);
	*at++ = ' ';
	return put_text(put_cpu(at, cpu), "  ");
}

/* What an event callback returns. */
static inline int view_status(const struct view *view)
{
	return view->lines.failed ? -1 : 0;
}

/* Grows @array, which holds @count, with zeroes until it has @cpu, and is a pointer to that one. */
#define cpu_slot(array, count, cpu)               \
	({                                        \
		while (rarely((count) <= (cpu)))  \
			array_push(array, count); \
		&(array)[cpu];                    \
	})
