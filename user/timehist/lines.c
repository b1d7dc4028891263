// SPDX-License-Identifier: BSD-2-Clause
/* timehist's lines. Their columns are where perf has them, for the scripts that read those. */
#include "timehist/timehist.h"
#include "views/script.h"

#define NAME_WIDTH 30
#define SLOW_NAME_WIDTH 28
#define PRIO_WIDTH 8
#define SPAN_WIDTH 9
#define STATE_WIDTH 5
#define GAP 2

/* The rows of the heading. */
enum {
	TITLES,
	UNITS,
	RULES
};

/* A negative @width aligns left, as in printf. */
static char *put_title(char *at, int row, int width, const char *title, const char *unit)
{
	if (row == RULES)
		at = (char *)memset(at, '-', abs(width)) + abs(width);
	else
		at += sprintf(at, "%*s", width, row == TITLES ? title : unit);
	return put_spaces(at, GAP);
}

static char *put_titles(char *at, const struct timehist *timehist, int row)
{
	for (u32 cpu = 0; cpu < timehist->visual_width; cpu++)
		*at++ = row == TITLES ? "0123456789abcdef"[cpu % 16] : row == UNITS ? ' ' : '-';
	at = put_spaces(at, timehist->visual ? GAP : 0);
	at = put_title(at, row, -NAME_WIDTH, "task name", "[tid/pid]");
	if (timehist->show_prio)
		at = put_title(at, row, -PRIO_WIDTH, "prio", "");
	at = put_title(at, row, SPAN_WIDTH, "wait time", "(msec)");
	at = put_title(at, row, SPAN_WIDTH, "sch delay", "(msec)");
	at = put_title(at, row, SPAN_WIDTH, "run time", "(msec)");
	if (timehist->pre_migration)
		at = put_title(at, row, SPAN_WIDTH, "pre-mig", "(msec)");
	return timehist->state ? put_title(at, row, STATE_WIDTH, "state", "") : at;
}

static char *put_slow_titles(char *at, const struct timehist *timehist, int row)
{
	at = put_title(at, row, -SLOW_NAME_WIDTH, "task name", "[tid/pid]");
	if (timehist->show_prio)
		at = put_title(at, row, -PRIO_WIDTH, "prio", "");
	at = put_title(at, row, SPAN_WIDTH, "sch delay", "(msec)");
	at = put_title(at, row, -(int)strlen("preempt"), "after", "");
	at = put_title(at, row, SPAN_WIDTH, "held", "(msec)");
	return put_title(at, row, -TIME_WIDTH, "by", "");
}

void timehist_print_heading(struct timehist *timehist)
{
	struct view *view = &timehist->view;

	for (int row = TITLES; row <= RULES; row++) {
		char *at = lines_begin(&view->lines, LINE_ROOM + timehist->visual_width);

		at = put_title(at, row, TIME_WIDTH, "time", "") - 1;
		at = put_title(at, row, strlen("[0000]"), "cpu", "");
		at = (view->stream.slower_ns ? put_slow_titles : put_titles)(at, timehist, row);
		lines_end(&view->lines, at);
	}
}

/* ">" marks a span that an end of the trace has cut, "~" an estimate, and "-" one not known. */
static __attribute__((noinline)) char *put_odd_span(char *at, struct span span, char mark)
{
	char digits[32] = { mark };

	*put_msec(digits + 1, span.ns, 0) = '\0';
	return at + sprintf(at, "%*s  ", SPAN_WIDTH, span.kind ? digits : "-");
}

INLINE char *put_span(char *at, struct span span)
{
	if (rarely(span.kind != SPAN_WHOLE))
		return put_odd_span(at, span, '>');
	return put_text(put_msec(at, span.ns, SPAN_WIDTH), "  ");
}

static char *put_prio(char *at, const struct arrival *arrival, int prio)
{
	char *start = at;

	if (arrival && arrival->time_ns && arrival->prio != prio)
		at = put_text(put_signed(at, arrival->prio), "->");
	return put_text(put_padding(put_signed(at, prio), start, PRIO_WIDTH), "  ");
}

/* Up to the task's name and the gap after it. */
INLINE char *begin_line(struct timehist *timehist, const struct stream_event *event, char mark,
			const struct label *name, size_t room)
{
	u32 width = timehist->visual_width;
	char *at = view_line(&timehist->view, event->time_ns, event->cpu, width + room);

	if (timehist->visual) {
		put_spaces(at, width + GAP);
		if (event->cpu < width)
			at[event->cpu] = mark;
		at += width + GAP;
	}
	return put_text(put_label(at, name, NAME_WIDTH), "  ");
}

void timehist_print_switch(struct timehist *timehist, const struct stream_event *event,
			   const struct arrival *arrival, struct span run)
{
	bool idle = task_is_idle(event->prev);
	const struct label *stack = idle ? NULL : frames_of(&timehist->frames, event);
	char *at = begin_line(timehist, event, idle ? 'i' : 's', task_label(event->prev),
			      stack ? stack->size : 0);

	if (timehist->show_prio)
		at = put_prio(at, arrival, event->prev->prio);
	at = put_span(at, arrival->wait);
	at = put_span(at, arrival->delay);
	at = put_span(at, run);
	if (timehist->pre_migration)
		at = put_span(at, arrival->before_migration);
	if (timehist->state) {
		const char *state = idle ? "I" : left_state_name(event->state);

		at = put_text(put_text(put_spaces(at, STATE_WIDTH - strlen(state)), state), "  ");
	}
	if (timehist->next) {
		at = put_text(at, "next: ");
		at = put_text(put_label(at, task_label(event->next), stack ? NAME_WIDTH : 0), "  ");
	}
	lines_end(&timehist->view.lines, stack ? put_label(at, stack, 0) : at);
}

void timehist_print_wakeup(struct timehist *timehist, const struct stream_event *event)
{
	char *at = put_text(begin_line(timehist, event, ' ', waker_label(event), 0), "awakened: ");

	lines_end(&timehist->view.lines, put_label(at, task_label(event->task), 0));
}

void timehist_print_migration(struct timehist *timehist, const struct stream_event *event)
{
	char *at = begin_line(timehist, event, 'm', task_label(event->other), 0);

	at = put_label(put_text(at, "migrated: "), task_label(event->task), 0);
	at = put_number(put_text(at, " cpu "), event->from_cpu);
	lines_end(&timehist->view.lines, put_number(put_text(at, " => "), event->to_cpu));
}

static char *begin_slow(struct timehist *timehist, u32 cpu, struct task *task, struct span delay,
			bool preempted)
{
	char *at = view_line(&timehist->view, timehist->view.stream.now_ns, cpu, 0);

	at = put_text(put_label(at, task_label(task), SLOW_NAME_WIDTH), "  ");
	if (timehist->show_prio)
		at = put_prio(at, NULL, task->prio);
	return put_text(put_span(at, delay), preempted ? "preempt  " : "wakeup   ");
}

void timehist_print_slow(struct timehist *timehist, const struct stream_event *event)
{
	const struct stream_holder *holder = &event->holder;
	struct span held = { holder->held_ns, holder->task ? SPAN_WHOLE : SPAN_NONE };
	char *at;

	if (timehist->view.options.output.format == FORMAT_JSON) {
		script_print_json(&timehist->view, NULL, event);
		return;
	}
	at = begin_slow(timehist, event->cpu, event->next, event->in.delay, event->in.preempted);
	at = holder->estimated ? put_odd_span(at, held, '~') : put_span(at, held);
	at = holder->task ? put_label(at, task_label(holder->task), 0) : put_text(at, "-");
	if (holder->task && holder->cpu != event->cpu)
		at = put_number(put_text(at, " on cpu "), holder->cpu);
	lines_end(&timehist->view.lines, at);
}

void timehist_print_starved(struct timehist *timehist, struct task *task, struct span delay)
{
	char *at;

	if (timehist->view.options.output.format == FORMAT_JSON) {
		script_print_open_delay(&timehist->view, task, delay);
		return;
	}
	at = begin_slow(timehist, task->cpu, task, delay, task->state.phase == PHASE_PREEMPTED);
	lines_end(&timehist->view.lines,
		  put_text(put_span(at, (struct span){ 0 }), "(still waiting)"));
}
