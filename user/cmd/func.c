// SPDX-License-Identifier: BSD-2-Clause
/* waitscope func: the latency of kernel and user functions. */
#include <unistd.h>

#include "command.h"
#include "func/source.h"
#include "report/sort.h"

/* Targets matter here too: they say whose files an OBJECT names. */
static int list_functions(struct func_settings *settings)
{
	struct options *options = &settings->options;
	struct run run = { .options = options };
	int result = sink_open(&run.sink, &options->output, options->output_path)
			     ?: targets_resolve(&run.targets, options)
			     ?: functions_list(&settings->patterns, &run.sink, &run,
					       settings->mechanism);

	result |= sink_close(&run.sink);
	targets_free(&run.targets);
	options_free(options);
	return result ? EXIT_FAILURE : EXIT_SUCCESS;
}

/* A report without rows has the same keys as the others. */
static void conclude(struct run *run, struct report *report)
{
	((struct func_row *)report->total->data)->latency.has_hist = true;
}

static int run_func(int argc, char **argv)
{
	struct func_settings settings = { .options.schema = &func_schema };
	struct func_source source;
	struct func_view view;
	struct tool tool = { &view.schema, &source.tracer.source, &view, .conclude = conclude,
			     .print_text = func_print };
	AUTO_FREE char *unknown = NULL;
	int status;

	func_settings_parse(&settings, argc, argv);
	func_source_init(&source, &settings);
	func_view_init(&view, &settings, &source.functions);
	unknown = settings.options.sort ? sort_unknown_key(&view.schema, settings.options.sort)
					: NULL;
	if (unknown)
		usage_error("--sort %s needs --split", unknown);
	status = settings.list ? list_functions(&settings) : run_tool(&tool, &settings.options);
	func_settings_free(&settings);
	return status;
}

static bool check_func(char **detail)
{
	struct func_settings settings = { .options.grouping = GROUP_NONE, .mechanism = BY_AUTO };
	struct func_source source;

	func_source_init(&source, &settings);
	if (!tracer_check(&source.tracer, detail))
		return false;
	if (kernel_probes_obstacle())
		*detail = xstrdup(kernel_probes_obstacle());
	else if (!kernel_has_kprobes())
		*detail =
			xstrdup("without CONFIG_KPROBE_EVENTS, kernel functions need fentry to be "
				"allowed; user functions and -e work");
	else if (access("/sys/bus/event_source/devices/uprobe", F_OK))
		*detail = xstrdup("user functions need CONFIG_UPROBE_EVENTS");
	return true;
}

COMMAND(func_command, "func", "latency of kernel or user functions: a histogram, or a table", 40,
	run_func, check_func);
