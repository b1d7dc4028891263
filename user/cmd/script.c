// SPDX-License-Identifier: BSD-2-Clause
/* waitscope script: every scheduler event, as text or JSON. */
#include "views/script.h"
#include "command.h"

struct script {
	struct view view;
	struct frames frames;
	u64 counts[NR_EVENT_KINDS];
};

static const struct argp_option option_table[] = {
	FRAME_OPTIONS(1, "all"),
	{ 0 },
};

static error_t parse_option(int key, char *argument, struct argp_state *state)
{
	return frames_parse_option(&((struct script *)state->input)->frames, key, argument);
}

static const struct argp argp = {
	option_table,
	parse_option,
	"[-- COMMAND...]",
	"Prints every scheduler event, live or from a recording.\v"
	"Examples:\n"
	"  waitscope script -- sleep 1                 a command's events, as they happen\n"
	"  waitscope script -i waitscope.data -p 1234  one process's, from a recording\n"
	"  waitscope script -i perf.data --json        perf's recording, for a program to read",
	(const struct argp_child[]){ VIEW_CHILDREN, { &json_argp }, { 0 } },
};

static const struct column columns[] = {
	{ .key = "count", .type = CELL_COUNT, .merger = &merge_sum },
};

/* JSON ends with a report, for its losses. It has a row for each kind of event. */
static const struct schema schema = {
	.tool = "script",
	.data_size = sizeof(u64),
	.columns = columns,
	.nr_columns = ARRAY_SIZE(columns),
};

static int begin(struct stream *stream)
{
	struct script *script = stream->context;

	return frames_open(&script->frames, stream) ?: view_begin(stream);
}

static int on_event(struct stream *stream, const struct stream_event *event)
{
	struct script *script = stream->context;

	/* The stream passes a wakeup for the task that was on the CPU, which may not be the waker.
	 */
	if (event_is_wakeup(event) && !event->task->matches &&
	    (event->by_interrupt || !event->waker->matches))
		return 0;
	script->counts[event->kind]++;
	if (script->view.options.output.format == FORMAT_JSON)
		script_print_json(&script->view, &script->frames, event);
	else
		script_print_text(&script->view, &script->frames, event);
	return view_status(&script->view);
}

static int snapshot(struct stream *stream, bool last)
{
	struct script *script = stream->context;

	for (int kind = 0; kind < EVENT_LOST; kind++)
		*(u64 *)report_named_row(stream->run->report, event_kind_name(kind), 0)->data =
			script->counts[kind];
	return view_flush(stream);
}

static const struct stream_ops ops = {
	.begin = begin,
	.event = on_event,
	.flush = view_flush,
	.task_gone = view_task_gone,
	.snapshot = snapshot,
};

static int run_script(int argc, char **argv)
{
	struct script script = { .view.options.grouping = GROUP_NONE, .frames.max = SIZE_MAX };
	struct view *view = &script.view;
	int status;

	options_parse(&argp, argc, argv, &script, &view->options);
	view_init(view, &ops, sizeof(struct task_name));
	script.frames.as_json = view->options.output.format == FORMAT_JSON;
	view->stream.prints = true;
	view->stream.wants_stacks = script.frames.asked;
	status = view_run(
		view,
		(struct tool){ &schema, .present = script.frames.as_json ? NULL : view_present });
	frames_close(&script.frames);
	return status;
}

COMMAND(script_command, "script", "every scheduler event, as text or JSON", 100, run_script,
	stream_check);
