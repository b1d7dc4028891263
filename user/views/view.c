// SPDX-License-Identifier: BSD-2-Clause
/* What the views of the event stream share. */
#include "views/view.h"

#include <unistd.h>

void view_init(struct view *view, const struct stream_ops *ops, size_t task_size)
{
	stream_init(&view->stream, ops, view, &view->options);
	view->stream.task_size = task_size;
}

int view_run(struct view *view, struct tool tool)
{
	const char *recording = access(DEFAULT_RECORDING, F_OK) ? "perf.data" : DEFAULT_RECORDING;
	int status;

	if (!view->options.input_path && !access(recording, F_OK))
		say("this run is live; to read the recording here, add -i %s", recording);
	tool.source = &view->stream.source;
	tool.context = view;
	status = run_stream_tool(&tool, &view->stream, &view->options);
	lines_close(&view->lines);
	return status;
}

bool view_is_narrowed(const struct view *view)
{
	return view->stream.info.partial || view->stream.run->targets.config.workload ||
	       options_name_tasks(&view->options);
}

int view_begin(struct stream *stream)
{
	struct view *view = stream->context;

	return lines_open(&view->lines, &stream->run->sink, &stream->run->machine);
}

int view_flush(struct stream *stream)
{
	return lines_flush(&((struct view *)stream->context)->lines);
}

void view_task_gone(struct stream *stream, struct task *task)
{
	struct task_name *name = task->data;

	free(name->label.text);
	free(name->json.text);
}

int view_present(struct run *run, struct report **report, bool last)
{
	struct view *view = run->tool->context;

	if (lines_flush(&view->lines))
		return -1;
	print_notes(&view->options.output, *report, stderr);
	return 0;
}

void view_print_loss(struct view *view, const struct stream_event *event)
{
	lines_print(&view->lines, STYLE_ALERT, "%*s [%04u]  lost %llu event%s", TIME_WIDTH,
		    output_moment(&view->options.output, view->lines.machine, event->time_ns).text,
		    event->cpu, event->nr_lost, plural(event->nr_lost));
}

void task_name_update(struct task *task)
{
	const struct identity *who = &task->who;
	AUTO_FREE char *comm = text_printable(who->comm);
	struct task_name *name = task->data;

	name->who = *who;
	name->json.size = 0;
	if (task_is_idle(task))
		label_set(&name->label, xstrdup("<idle>"));
	else if (!who->pid || who->pid == who->tid)
		label_set(&name->label, xasprintf("%s[%u]", comm, who->tid));
	else
		label_set(&name->label, xasprintf("%s[%u/%u]", comm, who->tid, who->pid));
}
