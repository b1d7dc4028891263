// SPDX-License-Identifier: BSD-2-Clause
/* perf's -D and -f. */
#include "views/view.h"

static bool dump, force;
static struct lines lines;
static int (*read_strictly)(struct source *source, struct run *run);

static error_t parse_option(int key, char *argument, struct argp_state *state)
{
	if (key != 'D' && key != 'f')
		return ARGP_ERR_UNKNOWN;
	*(key == 'D' ? &dump : &force) = true;
	return 0;
}

const struct argp force_argp = {
	(const struct argp_option[]){
		{ "force", 'f', 0, 0, "Use a damaged recording as far as it is sound", HELP_TIME },
		{ 0 },
	},
	parse_option,
};

const struct argp raw_argp = {
	(const struct argp_option[]){
		{ "dump-raw-trace", 'D', 0, 0, "Print only the events, with every field",
		  HELP_OUTPUT },
		{ 0 },
	},
	parse_option,
	.children = (const struct argp_child[]){ { &force_argp }, { 0 } },
};

bool raw_dump_wanted(void)
{
	return dump;
}

static char *put_quoted(char *at, const char *key, const char *text)
{
	AUTO_FREE char *printable = text_printable(text ?: "");

	at = put_text(put_text(at, key), "\"");
	return put_text(put_long_label(at, &lines, &(struct label){ printable, strlen(printable) }),
			"\"");
}

INLINE char *put_key(char *at, const char *prefix, const char *key)
{
	return put_text(put_text(put_text(at, " "), prefix), key);
}

INLINE char *put_task(char *at, const char *prefix, const struct task *task)
{
	struct task_name *name = task->data;

	if (rarely(!name->label.text || !same_name(&name->who, &task->who))) {
		name->who = task->who;
		label_set(&name->label, text_printable(task->who.comm));
	}
	at = put_text(put_label(put_key(at, prefix, "comm=\""), &name->label, 0), "\"");
	at = put_number(put_key(at, prefix, "tid="), task->who.tid);
	at = put_number(put_key(at, prefix, "pid="), task->who.pid);
	at = put_signed(put_key(at, prefix, "prio="), task->prio);
	return put_number(put_key(at, prefix, "cgroup="), task->who.cgroup);
}

static char *put_switch(char *at, const struct stream_event *event)
{
	at = put_text(put_task(at, "prev_", event->prev), " prev_state=");
	at = put_task(put_text(at, left_state_name(event->state)), "next_", event->next);
	for (size_t i = 0; event->stack && i < event->stack->nr_frames; i++) {
		const struct stream_frame *frame = &event->stack->frames[i];

		at += sprintf(at, "\n\tframe address=0x%llx", frame->address);
		at = put_quoted(at, " symbol=", frame->symbol);
		at = put_quoted(at, " file=", frame->path ?: "[kernel]");
		at = put_quoted(at, " build_id=", frame->build_id);
	}
	return at;
}

static int dump_event(struct stream *stream, const struct stream_event *event)
{
	enum event_kind kind = event->kind;
	char *at = put_text(lines_begin(&lines, LINE_ROOM), event_kind_name(kind));

	at = put_number(put_text(at, " time_ns="), event->time_ns);
	at = put_number(put_text(at, " cpu="), event->cpu);
	if (kind == EVENT_LOST)
		at = put_number(put_text(at, " count="), event->nr_lost);
	else
		at = kind == EVENT_SWITCH ? put_switch(at, event) : put_task(at, "", event->task);
	if (kind == EVENT_RENAME)
		at = put_quoted(at, " old_comm=", event->old_comm);
	if (kind == EVENT_FORK)
		at = put_task(at, "parent_", event->other);
	if (kind == EVENT_MIGRATE)
		at = put_number(put_text(at, " from_cpu="), event->from_cpu);
	if (event_is_wakeup(event))
		at = put_number(put_text(at, " interrupt="), event->by_interrupt);
	if (event_is_wakeup(event) || kind == EVENT_MIGRATE)
		at = put_task(put_number(put_text(at, " to_cpu="), event->to_cpu), "current_",
			      event->other);
	lines_end(&lines, at);
	return lines.failed ? -1 : 0;
}

static int dump_heading(struct stream *stream)
{
	const struct stream_info *info = &stream->info;
	char *at;

	if (lines_open(&lines, &stream->run->sink, &stream->run->machine))
		return -1;
	at = lines_begin(&lines, LINE_ROOM);
	at += sprintf(at,
		      "trace start_ns=%llu cpus=%u realtime_offset_ns=%lld partial=%d stacks=%d",
		      info->start_ns, info->nr_cpus, stream->run->machine.realtime_offset_ns,
		      info->partial, info->has_stacks);
	at = put_quoted(put_quoted(at, " host=", info->hostname), " kernel=", info->kernel_release);
	lines_end(&lines, put_quoted(at, " subject=", info->subject));
	return 0;
}

static int dump_flush(struct stream *stream)
{
	return lines_flush(&lines);
}

static int dump_notes(struct run *run, struct report **report, bool last)
{
	if (lines_flush(&lines))
		return -1;
	print_notes(&run->options->output, *report, stderr);
	return 0;
}

/* What was read before a failure is written out in any case. */
static int read_file(struct source *source, struct run *run)
{
	struct stream *stream = container_of(source, struct stream, source);

	if (!read_strictly(source, run))
		return 0;
	if (stream->now_ns <= stream->info.start_ns ||
	    (stream->ops->flush && stream->ops->flush(stream)) || sink_flush(&run->sink) || !force)
		return -1;
	report_note(run->report, "This is only the start of %s, up to %s.", stream->info.path,
		    moment(stream->now_ns, 0).text);
	return 0;
}

int run_stream_tool(const struct tool *tool, struct stream *stream, struct options *options)
{
	static const struct stream_ops dump_ops = { dump_heading, dump_event, dump_flush,
						    .task_gone = view_task_gone };
	struct tool dumper = { tool->schema, tool->source, .present = dump_notes };
	int status;

	if (stream->source.read) {
		read_strictly = stream->source.read;
		stream->source.read = read_file;
	}
	if (dump) {
		stream->ops = &dump_ops;
		stream->task_size = sizeof(struct task_name);
		stream->prints = true;
	}
	status = run_tool(dump ? &dumper : tool, options);
	lines_close(&lines);
	return status;
}
