// SPDX-License-Identifier: BSD-2-Clause
/* waitscope export: the figures of `why` as Prometheus metrics. */
#include "command.h"
#include "export/privileges.h"
#include "export/server.h"
#include "export/textfile.h"
#include "why/why.h"

#define DEFAULT_ADDRESS "127.0.0.1:9849"

struct exporter {
	struct options options;
	struct tool tool;
	struct metrics metrics;
	const char *listen;
	const char *textfile;
	union address address;
	struct server *server;
	struct run *run;
};

enum {
	KEY_LISTEN = FIRST_TOOL_KEY,
	KEY_TEXTFILE,
	KEY_PER_CGROUP,
	KEY_PER_CONTAINER,
	KEY_MAX_ROWS,
	KEY_EXPIRE,
	KEY_BUCKET_STEPS,
};

static const struct argp_option option_table[] = {
	{ .doc = "Where to:", .group = 1 },
	{ "listen", KEY_LISTEN, "ADDR:PORT", 0, "Serve /metrics here (" DEFAULT_ADDRESS ")" },
	{ "textfile", KEY_TEXTFILE, "PATH", 0, "Instead, replace this file at each interval (5s)" },
	{ .doc = "Series:", .group = 2 },
	{ "per-cgroup", KEY_PER_CGROUP, 0, 0, "For each cgroup (the default)" },
	{ "per-container", KEY_PER_CONTAINER, 0, 0, "For each container" },
	{ "max-rows", KEY_MAX_ROWS, "N", 0,
	  "For at most N of them (2000); the rest share (other)" },
	{ "expire", KEY_EXPIRE, "TIME", 0, "Drop those that have had no thread for TIME (5m)" },
	{ "bucket-steps", KEY_BUCKET_STEPS, "1|2|4|8", 0,
	  "Histogram buckets to each doubling of the delay (1)" },
	{ 0 },
};

static void check_options(struct exporter *exporter)
{
	if (exporter->options.command)
		usage_error("export runs no command: use -c or --container to choose tasks");
	if (exporter->listen && exporter->textfile)
		usage_error("--listen and --textfile exclude each other: choose one");
	if (!parse_address(exporter->listen ?: DEFAULT_ADDRESS, &exporter->address))
		usage_error("--listen: \"%s\" is no ADDR:PORT: try " DEFAULT_ADDRESS
			    ", or 0.0.0.0:9849 or [::]:9849 for all interfaces",
			    exporter->listen);
}

static error_t parse_option(int key, char *argument, struct argp_state *state)
{
	struct exporter *exporter = state->input;

	switch (key) {
	case KEY_LISTEN:
		exporter->listen = argument;
		return 0;
	case KEY_TEXTFILE:
		exporter->textfile = argument;
		return 0;
	case KEY_PER_CGROUP:
	case KEY_PER_CONTAINER:
		exporter->options.grouping = key == KEY_PER_CGROUP ? GROUP_CGROUP : GROUP_CONTAINER;
		return 0;
	case KEY_MAX_ROWS:
		exporter->metrics.max_rows = option_number("--max-rows", argument, 1, 1000000);
		return 0;
	case KEY_EXPIRE:
		exporter->metrics.expiry_ns = option_time("--expire", argument, 0);
		return 0;
	case KEY_BUCKET_STEPS:
		exporter->metrics.bucket_steps =
			1 << option_choice("--bucket-steps", argument,
					   (const char *[]){ "1", "2", "4", "8", NULL });
		return 0;
	default:
		return ARGP_ERR_UNKNOWN;
	}
}

static const struct argp argp = {
	option_table,
	parse_option,
	NULL,
	"Gives Prometheus each cgroup's or container's scheduling delay, and where its time went.\v"
	"Examples:\n"
	"  waitscope export                                        serve on " DEFAULT_ADDRESS "\n"
	"  waitscope export --per-container --listen 0.0.0.0:9849  by container, on all interfaces\n"
	"  waitscope export --textfile /var/lib/prometheus/node-exporter/waitscope.prom",
	(const struct argp_child[]){ { &who_argp }, { &duration_argp }, { &interval_argp }, { 0 } },
};

/* A scrape ends an interval, so that rates are not skewed by the age of the figures. */
static void print_page(FILE *out, void *context)
{
	struct exporter *exporter = context;

	if (run_report(exporter->run, false)) {
		exporter->run->failed = true;
		run_end(exporter->run);
	}
	metrics_print(out, &exporter->metrics);
}

static int started(struct run *run)
{
	struct exporter *exporter = container_of(run->tool, struct exporter, tool);

	exporter->run = run;
	if (!exporter->textfile) {
		exporter->server =
			server_new(run->events, &exporter->address, print_page, exporter);
		if (!exporter->server)
			return -1;
	}
	if (drop_privileges(exporter->textfile))
		return -1;
	return exporter->textfile ? textfile_write(exporter->textfile, &exporter->metrics) : 0;
}

static int present(struct run *run, struct report **report, bool last)
{
	struct exporter *exporter = container_of(run->tool, struct exporter, tool);

	metrics_add(&exporter->metrics, *report);
	/* A full disk may pass, and the counters would be lost with us. */
	return exporter->textfile && textfile_write(exporter->textfile, &exporter->metrics) && last
		       ? -1
		       : 0;
}

static void finish(struct run *run)
{
	server_free(container_of(run->tool, struct exporter, tool)->server);
}

static int run_export(int argc, char **argv)
{
	struct exporter exporter = {
		.options = { .grouping = GROUP_CGROUP, .interval_ns = 5 * NSEC_PER_SEC },
		.tool = { .started = started, .present = present, .finish = finish },
		.metrics = { .max_rows = 2000, .expiry_ns = 300 * NSEC_PER_SEC, .bucket_steps = 1 },
	};
	struct why *why;
	int status;

	options_parse(&argp, argc, argv, &exporter, &exporter.options);
	check_options(&exporter);
	why = why_new(&exporter.tool, &exporter.options);
	status = run_tool(&exporter.tool, &exporter.options);
	why_free(why);
	metrics_free(&exporter.metrics);
	return status;
}

COMMAND(export_command, "export", "Prometheus metrics, by cgroup or container", 160, run_export,
	why_check);
