// SPDX-License-Identifier: BSD-2-Clause
/* waitscope timeline: a trace for Perfetto. */
#include "timeline/timeline.h"
#include "command.h"

#define DEFAULT_TRACE "trace.pftrace"

static const struct argp_option option_table[] = {
	{ .doc = "Output:", .group = HELP_OUTPUT },
	{ "output", 'o', "FILE", 0, "Write to FILE (" DEFAULT_TRACE "; \"-\": standard output)" },
	{ 0 },
};

static error_t parse_option(int key, char *argument, struct argp_state *state)
{
	if (key != 'o')
		return ARGP_ERR_UNKNOWN;
	((struct timeline *)state->input)->view.options.output_path = argument;
	return 0;
}

static const struct argp argp = {
	option_table,
	parse_option,
	"[-- COMMAND...]",
	"Writes a trace for Perfetto (ui.perfetto.dev), with scheduling slices, thread states and "
	"wakeups.\v"
	"Examples:\n"
	"  waitscope timeline -d 2                                the whole machine, to " DEFAULT_TRACE
	"\n"
	"  waitscope timeline -o build.pftrace -- make -j8        a command and all that it starts\n"
	"  waitscope timeline -i waitscope.data -o stall.pftrace  a recording",
	(const struct argp_child[]){
		{ &who_argp }, { &duration_argp }, { &input_argp }, { &force_argp }, { 0 } },
};

static int present(struct run *run, struct report **report, bool last)
{
	const struct timeline *timeline = run->tool->context;

	print_notes(&run->options->output, *report, stderr);
	say("wrote %llu slice%s and %llu wakeup%s in %s to %s; ui.perfetto.dev opens it",
	    timeline->nr_slices, plural(timeline->nr_slices), timeline->nr_wakeups,
	    plural(timeline->nr_wakeups), duration((*report)->end_ns - (*report)->start_ns).text,
	    run->sink.path ?: "standard output");
	return 0;
}

static int run_timeline(int argc, char **argv)
{
	struct timeline timeline = { .view.options.output_path = DEFAULT_TRACE };
	struct view *view = &timeline.view;
	struct tool tool = { VIEW_SCHEMA("timeline"), .present = present };
	int status;

	options_parse(&argp, argc, argv, &timeline, &view->options);
	view_init(view, &timeline_ops, sizeof(struct timeline_task));
	view->stream.unfiltered = true;
	tool.data_on_stdout = !strcmp(view->options.output_path, "-");
	status = view_run(view, tool);
	timeline_free(&timeline);
	return status;
}

COMMAND(timeline_command, "timeline", "a trace for Perfetto", 110, run_timeline, stream_check);
