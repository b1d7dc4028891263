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
		at = put_number(at, event->to_cpu);
		return put_label(put_text(at, " by "), waker_label(event), 0);
	case EVENT_MIGRATE:
		at = put_number(put_text(put_task(at, event->task), " cpu "), event->from_cpu);
		return put_number(put_text(at, " => "), event->to_cpu);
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

/* A task's object, up to its closing brace. json-c is too slow for each event, so this is kept. */
static __attribute__((noinline)) void make_json(struct view *view, struct task *task)
{
	struct json_object *object = json_object_new_object();
	const struct identity *who = &task->who;
	struct task_name *name = task->data;

	task_name_update(task);
	json_object_object_add(object, "name",
			       json_of_name(task_is_idle(task) ? "<idle>" : who->comm));
	json_object_object_add(object, "tid", json_object_new_uint64(who->tid));
	json_object_object_add(object, "pid", json_object_new_uint64(who->pid));
	if (who->cgroup)
		json_object_object_add(
			object, "cgroup",
			json_of_name(
				machine_cgroup(&view->stream.run->machine, who->cgroup)->path));
	label_set_json(&name->json, object);
	name->json.size--;
}

#define KEY(name) ",\"" name "\":"

INLINE char *put_field(char *at, const char *key, u64 number)
{
	return put_number(put_text(at, key), number);
}

/* The caller closes it. */
static char *open_task(char *at, struct view *view, struct task *task)
{
	const struct task_name *name = task->data;

	if (rarely(!name->json.size || !same_name(&name->who, &task->who) ||
		   name->who.cgroup != task->who.cgroup))
		make_json(view, task);
	at = put_long_label(at, &view->lines, &name->json);
	return put_signed(put_text(at, KEY("prio")), task->prio);
}

INLINE char *put_task_field(char *at, struct view *view, const char *key, struct task *task)
{
	return put_text(open_task(put_text(at, key), view, task), "}");
}

INLINE char *put_spans(char *at, const struct spans *spans, enum span_kind kind)
{
	if (spans->run.kind == kind)
		at = put_field(at, KEY("run_ns"), spans->run.ns);
	if (spans->wait.kind == kind)
		at = put_field(at, KEY("wait_ns"), spans->wait.ns);
	return spans->delay.kind == kind ? put_field(at, KEY("delay_ns"), spans->delay.ns) : at;
}

/* A span that the start or end of the trace has cut goes under "unfinished", as in a report. */
static char *close_task(char *at, const struct spans *spans)
{
	char *cut, *end;

	at = put_spans(at, spans, SPAN_WHOLE);
	cut = at + strlen(KEY("unfinished"));
	end = put_spans(cut, spans, SPAN_CUT);
	if (rarely(end > cut)) {
		*put_text(at, KEY("unfinished")) = '{';
		at = put_text(end, "}");
	}
	return put_text(at, "}");
}

static char *put_switch(char *at, struct view *view, const struct stream_event *event,
			const struct label *stack)
{
	const struct stream_holder *holder = &event->holder;

	at = open_task(put_text(at, KEY("prev")), view, event->prev);
	at = put_text(put_text(put_text(at, KEY("state") "\""), left_state_name(event->state)),
		      "\"");
	if (stack)
		at = put_long_label(put_text(at, KEY("stack")), &view->lines, stack);
	at = open_task(put_text(close_task(at, &event->out), KEY("next")), view, event->next);
	if (event->in.delay.kind)
		at = event->in.preempted ? put_text(at, KEY("preempted") "true")
					 : put_text(at, KEY("preempted") "false");
	at = close_task(at, &event->in);
	if (!view->stream.slower_ns || !holder->task)
		return at;
	at = open_task(put_text(at, KEY("holder")), view, holder->task);
	at = put_field(put_field(at, KEY("held_ns"), holder->held_ns), KEY("cpu"), holder->cpu);
	return put_text(at, holder->estimated ? KEY("estimated") "true}" : "}");
}

static char *open_event(struct view *view, const char *name, u64 time_ns, u32 cpu)
{
	char *at = put_text(put_text(lines_begin(&view->lines, LINE_ROOM), "{\"event\":\""), name);

	return put_field(put_field(at, "\"" KEY("time_ns"), time_ns), KEY("cpu"), cpu);
}

void script_print_json(struct view *view, struct frames *frames, const struct stream_event *event)
{
	enum event_kind kind = event->kind;
	char *at = open_event(view, event_kind_name(kind), event->time_ns, event->cpu);

	if (kind == EVENT_SWITCH)
		at = put_switch(at, view, event, frames ? frames_of(frames, event) : NULL);
	else if (kind == EVENT_LOST)
		at = put_field(at, KEY("count"), event->nr_lost);
	else
		at = put_task_field(at, view, KEY("task"), event->task);

	if (event_is_wakeup(event)) {
		at = put_field(at, KEY("to_cpu"), event->to_cpu);
		at = event->by_interrupt ? put_text(at, KEY("interrupt") "true")
					 : put_task_field(at, view, KEY("waker"), event->waker);
	} else if (kind == EVENT_MIGRATE) {
		at = put_field(at, KEY("from_cpu"), event->from_cpu);
		at = put_field(at, KEY("to_cpu"), event->to_cpu);
	} else if (kind == EVENT_FORK) {
		at = put_task_field(at, view, KEY("parent"), event->other);
	} else if (kind == EVENT_RENAME) {
		struct label old_name = { 0 };

		label_set_json(&old_name, json_of_name(event->old_comm));
		at = put_label(put_text(at, KEY("old_name")), &old_name, 0);
		free(old_name.text);
	}
	lines_end(&view->lines, put_text(at, "}"));
}

void script_print_open_delay(struct view *view, struct task *task, struct span delay)
{
	char *at = open_event(view, "still_waiting", view->stream.now_ns, task->cpu);

	at = open_task(put_text(at, KEY("task")), view, task);
	lines_end(&view->lines, put_text(close_task(at, &(struct spans){ .delay = delay }), "}"));
}
