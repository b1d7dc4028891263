// SPDX-License-Identifier: BSD-2-Clause
/* One event as a line of text or JSON. */
#include "views/script.h"

#include <json-c/json.h>

#define KIND_WIDTH 19

static char *put_task(char *at, struct task *task)
{
	return put_label(at, task_label(task), 0);
}

static char *put_task_and_prio(char *at, struct task *task)
{
	return put_signed(put_text(put_task(at, task), " prio "), task->prio);
}

static char *put_details(char *at, const struct stream_event *event)
{
	AUTO_FREE char *old_comm = NULL;

	switch (event->kind) {
	case EVENT_SWITCH:
		at = put_text(put_task_and_prio(at, event->prev), " ");
		at = put_text(put_text(at, left_state_name(event->state)), " ==> ");
		return put_task_and_prio(at, event->next);
	case EVENT_WAKING:
	case EVENT_WAKEUP:
	case EVENT_WAKEUP_NEW:
		at = put_text(put_task_and_prio(at, event->task), " cpu ");
		at = put_number(at, event->to_cpu, 0);
		return event->waker ? put_task(put_text(at, " by "), event->waker) : at;
	case EVENT_MIGRATE:
		at = put_number(put_text(put_task(at, event->task), " cpu "), event->from_cpu, 0);
		return put_number(put_text(at, " => "), event->to_cpu, 0);
	case EVENT_FORK:
		return put_task(put_text(put_task(at, event->task), " by "), event->other);
	case EVENT_RENAME:
		old_comm = text_printable(event->old_comm);
		return put_text(put_text(put_task(at, event->task), " was "), old_comm);
	default:
		return put_task(at, event->task);
	}
}

void script_print_text(struct view *view, struct frames *frames, const struct stream_event *event)
{
	const struct label *stack = frames_of(frames, event);
	char *at;

	if (event->kind == EVENT_LOST) {
		view_print_loss(view, event);
		return;
	}
	at = view_line(view, event->time_ns, event->cpu, stack ? stack->size : 0);
	at = put_padding(put_text(at, event_kind_name(event->kind)), at, KIND_WIDTH);
	at = put_details(at, event);
	if (stack)
		at = put_label(put_text(at, "  "), stack, 0);
	lines_end(&view->lines, at);
}

static void add_number(struct json_object *object, const char *key, s64 number)
{
	json_object_object_add(object, key, json_object_new_int64(number));
}

static struct json_object *add_task(struct view *view, struct json_object *parent, const char *key,
				    const struct task *task)
{
	struct json_object *object = json_object_new_object();
	struct machine *machine = &view->stream.run->machine;

	json_object_object_add(parent, key, object);
	json_object_object_add(object, "name",
			       json_of_name(task_is_idle(task) ? "<idle>" : task->who.comm));
	add_number(object, "tid", task->who.tid);
	add_number(object, "pid", task->who.pid);
	add_number(object, "prio", task->prio);
	if (task->who.cgroup)
		json_object_object_add(
			object, "cgroup",
			json_of_name(machine_cgroup(machine, task->who.cgroup)->path));
	return object;
}

/* A span that the start or end of the trace has cut goes under "unfinished", as in a report. */
static void add_span(struct json_object *task, const char *key, struct span span)
{
	struct json_object *into = task;

	if (span.kind == SPAN_CUT && !json_object_object_get_ex(task, "unfinished", &into)) {
		into = json_object_new_object();
		json_object_object_add(task, "unfinished", into);
	}
	if (span.kind != SPAN_NONE)
		add_number(into, key, span.ns);
}

static void add_switch(struct view *view, struct json_object *object, struct frames *frames,
		       const struct stream_event *event)
{
	struct json_object *prev = add_task(view, object, "prev", event->prev);
	struct json_object *next = add_task(view, object, "next", event->next);

	json_object_object_add(prev, "state",
			       json_object_new_string(left_state_name(event->state)));
	add_span(prev, "run_ns", event->out.run);
	add_span(next, "wait_ns", event->in.wait);
	add_span(next, "delay_ns", event->in.delay);
	if (event->in.delay.kind)
		json_object_object_add(next, "preempted",
				       json_object_new_boolean(event->in.preempted));
	if (frames && frames_show(frames, event))
		json_object_object_add(prev, "stack", frames_json(frames, event->stack));
	if (view->stream.slower_ns && event->holder.task) {
		struct json_object *holder = add_task(view, object, "holder", event->holder.task);

		add_number(holder, "held_ns", event->holder.held_ns);
		add_number(holder, "cpu", event->holder.cpu);
	}
}

static struct json_object *json_event(const char *name, u64 time_ns, u32 cpu)
{
	struct json_object *object = json_object_new_object();

	json_object_object_add(object, "event", json_object_new_string(name));
	add_number(object, "time_ns", time_ns);
	add_number(object, "cpu", cpu);
	return object;
}

static void print_object(struct view *view, struct json_object *object)
{
	FILE *file = view->options.output.file;

	json_print(file, object);
	fputc('\n', file);
	if (ferror(file))
		lines_flush(&view->lines);
}

void script_print_json(struct view *view, struct frames *frames, const struct stream_event *event)
{
	enum event_kind kind = event->kind;
	struct json_object *object = json_event(event_kind_name(kind), event->time_ns, event->cpu);

	if (kind == EVENT_SWITCH)
		add_switch(view, object, frames, event);
	else if (kind == EVENT_LOST)
		add_number(object, "count", event->nr_lost);
	else
		add_task(view, object, "task", event->task);

	if (kind == EVENT_WAKING || kind == EVENT_WAKEUP || kind == EVENT_WAKEUP_NEW) {
		add_number(object, "to_cpu", event->to_cpu);
		if (event->waker)
			add_task(view, object, "waker", event->waker);
	} else if (kind == EVENT_MIGRATE) {
		add_number(object, "from_cpu", event->from_cpu);
		add_number(object, "to_cpu", event->to_cpu);
	} else if (kind == EVENT_FORK) {
		add_task(view, object, "parent", event->other);
	} else if (kind == EVENT_RENAME) {
		json_object_object_add(object, "old_name", json_of_name(event->old_comm));
	}
	print_object(view, object);
}

void script_print_open_delay(struct view *view, const struct task *task, struct span delay)
{
	struct json_object *object = json_event("still_waiting", view->stream.now_ns, task->cpu);

	add_span(add_task(view, object, "task", task), "delay_ns", delay);
	print_object(view, object);
}
