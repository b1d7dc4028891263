// SPDX-License-Identifier: BSD-2-Clause
/* perf's -D and -f. */
#include "views/raw.h"

static bool dump, force;
static int (*read_strictly)(struct source *source, struct run *run);

static error_t parse_option(int key, char *argument, struct argp_state *state)
{
	if (key != 'D' && key != 'f')
		return ARGP_ERR_UNKNOWN;
	*(key == 'D' ? &dump : &force) = true;
	return 0;
}

const struct argp raw_argp = {
	(const struct argp_option[]){
		{ "force", 'f', 0, 0, "Use a damaged recording as far as it is sound", HELP_TIME },
		{ "dump-raw-trace", 'D', 0, 0, "Print only the events, with every field",
		  HELP_OUTPUT },
		{ 0 },
	},
	parse_option,
};

bool raw_dump_wanted(void)
{
	return dump;
}

static void dump_text(FILE *file, const char *prefix, const char *key, const char *text)
{
	AUTO_FREE char *printable = text_printable(text ?: "");

	fprintf(file, " %s%s=\"%s\"", prefix, key, printable);
}

static void dump_task(FILE *file, const char *prefix, const struct task *task)
{
	dump_text(file, prefix, "comm", task->who.comm);
	fprintf(file, " %stid=%u %spid=%u %sprio=%d %scgroup=%llu", prefix, task->who.tid, prefix,
		task->who.pid, prefix, task->prio, prefix, task->who.cgroup);
}

static void dump_stack(FILE *file, const struct stream_stack *stack)
{
	for (size_t i = 0; stack && i < stack->nr_frames; i++) {
		const struct stream_frame *frame = &stack->frames[i];

		fprintf(file, "\n\tframe address=0x%llx", frame->address);
		dump_text(file, "", "symbol", frame->symbol);
		dump_text(file, "", "file", frame->path ?: "[kernel]");
		dump_text(file, "", "build_id", frame->build_id);
	}
}

static int dump_event(struct stream *stream, const struct stream_event *event)
{
	FILE *file = stream->run->options->output.file;
	enum event_kind kind = event->kind;

	fprintf(file, "%s time_ns=%llu cpu=%u", event_kind_name(kind), event->time_ns, event->cpu);
	if (kind == EVENT_LOST)
		fprintf(file, " count=%llu", event->nr_lost);
	else
		dump_task(file, kind == EVENT_SWITCH ? "prev_" : "", event->task);
	if (kind == EVENT_SWITCH) {
		fprintf(file, " prev_state=%s", left_state_name(event->state));
		dump_task(file, "next_", event->next);
		dump_stack(file, event->stack);
	} else if (kind == EVENT_RENAME) {
		dump_text(file, "old_", "comm", event->old_comm);
	} else if (kind == EVENT_FORK) {
		dump_task(file, "parent_", event->other);
	} else if (kind <= EVENT_MIGRATE) {
		if (kind == EVENT_MIGRATE)
			fprintf(file, " from_cpu=%u", event->from_cpu);
		fprintf(file, " to_cpu=%u", event->to_cpu);
		dump_task(file, "current_", event->other);
	}
	fputc('\n', file);
	return ferror(file) ? sink_flush(&stream->run->sink) : 0;
}

static int dump_heading(struct stream *stream)
{
	const struct stream_info *info = &stream->info;
	FILE *file = stream->run->options->output.file;

	if (sink_claim(&stream->run->sink))
		return -1;
	fprintf(file, "trace start_ns=%llu cpus=%u realtime_offset_ns=%lld partial=%d stacks=%d",
		info->start_ns, info->nr_cpus, stream->run->machine.realtime_offset_ns,
		info->partial, info->has_stacks);
	dump_text(file, "", "host", info->hostname);
	dump_text(file, "", "kernel", info->kernel_release);
	dump_text(file, "", "subject", info->subject);
	fputc('\n', file);
	return 0;
}

static int dump_flush(struct stream *stream)
{
	return sink_flush(&stream->run->sink);
}

static int dump_notes(struct run *run, struct report **report, bool last)
{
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
	static const struct stream_ops dump_ops = { dump_heading, dump_event, dump_flush };
	struct tool dumper = { tool->schema, tool->source, .present = dump_notes };

	if (stream->source.read) {
		read_strictly = stream->source.read;
		stream->source.read = read_file;
	}
	if (dump) {
		stream->ops = &dump_ops;
		stream->prints = true;
	}
	return run_tool(dump ? &dumper : tool, options);
}
