// SPDX-License-Identifier: BSD-2-Clause
/* waitscope offcpu: the stacks where tasks block, and who wakes them. */
#include "command.h"
#include "offcpu/folded.h"
#include "offcpu/view.h"

#include "offcpu.skel.h"

/* Each thread takes one for every stack that it blocks in, on every CPU. */
#define NR_TALLIES 32768

#define DEFAULT_STATES (1 << OFF_SLEEPING | 1 << OFF_BLOCKED | 1 << OFF_IO | 1 << OFF_STOPPED)

struct offcpu {
	struct options options;
	struct offcpu_rows rows;
	struct tracer tracer;
	struct stacks *stacks;
	bool folded;
	const char *picture_path;
	struct output picture;
	struct sink picture_sink;
};

enum {
	KEY_WAKERS = FIRST_TOOL_KEY,
	KEY_STATE,
	KEY_MIN_BLOCK,
	KEY_FLAMEGRAPH
};

static const struct argp_option option_table[] = {
	{ .doc = "What to show:", .group = 1 },
	{ "wakers", KEY_WAKERS, 0, 0, "Add who ended each block, and from which stack" },
	{ "state", KEY_STATE, "NAME,..", 0,
	  "Only these: sleeping (S), blocked (D, which includes io), io, stopped (T), idle (I), "
	  "preempted (R), all. By default the first four" },
	{ "min-block", KEY_MIN_BLOCK, "TIME", 0, "Only blocks at least this long, such as 1ms" },
	{ "folded", 'f', 0, 0, "Print folded stacks, weighted in microseconds", HELP_OUTPUT },
	{ "flamegraph", KEY_FLAMEGRAPH, "FILE.svg", 0, "Also draw a flame graph", HELP_OUTPUT },
	{ 0 },
};

static u32 parse_state(const char *text)
{
	static const char letters[NR_OFF_STATES] = {
		[OFF_SLEEPING] = 'S', [OFF_BLOCKED] = 'D',   [OFF_IDLE] = 'I',
		[OFF_STOPPED] = 'T',  [OFF_PREEMPTED] = 'R',
	};
	const char *letter = strlen(text) == 1 ? memchr(letters, *text, sizeof(letters)) : NULL;
	int state;

	if (!strcmp(text, "all"))
		return (1 << NR_OFF_STATES) - 1;
	state = letter ? letter - letters : option_choice("--state", text, off_state_names);
	return 1 << state | (state == OFF_BLOCKED) << OFF_IO;
}

static error_t parse_option(int key, char *argument, struct argp_state *state)
{
	struct offcpu *offcpu = state->input;
	struct offcpu_config *config = &offcpu->rows.config;

	switch (key) {
	case KEY_WAKERS:
		config->wakers = true;
		return 0;
	case KEY_STATE:
		for_each_element(name, argument)
			config->states |= parse_state(name);
		return 0;
	case KEY_MIN_BLOCK:
		config->min_block_ns = option_time("--min-block", argument, 0);
		return 0;
	case 'f':
		offcpu->folded = true;
		return 0;
	case KEY_FLAMEGRAPH:
		offcpu->picture_path = argument;
		return 0;
	default:
		return ARGP_ERR_UNKNOWN;
	}
}

static const struct argp argp = {
	option_table,
	parse_option,
	"[-- COMMAND...]",
	"Shows where tasks block: their kernel and user stacks, weighted by the time off the CPU.\v"
	"Examples:\n"
	"  waitscope offcpu -- make -j8                     where a command blocks\n"
	"  waitscope offcpu -p 1234 --wakers -d 10          and who wakes it\n"
	"  waitscope offcpu --state D --min-block 10ms      long stalls on the machine\n"
	"  waitscope offcpu -p 1234 --flamegraph off.svg    a picture for a browser",
	(const struct argp_child[]){ REPORT_CHILDREN, { 0 } },
};

static int open_program(struct tracer *tracer)
{
	struct offcpu *offcpu = tracer->context;
	struct offcpu_bpf *skeleton = TRACER_OPEN(tracer, offcpu_bpf);

	if (!skeleton)
		return -1;
	skeleton->rodata->offcpu_config = offcpu->rows.config;
	bpf_program__set_autoload(skeleton->progs.on_waker, offcpu->rows.config.wakers);
	tracer->nr_tallies = 4 * (u64)offcpu->options.max_threads ?: NR_TALLIES;
	if (!offcpu->picture_path)
		return 0;
	return sink_open(&offcpu->picture_sink, &offcpu->picture, offcpu->picture_path);
}

static int attach(struct tracer *tracer)
{
	struct offcpu *offcpu = tracer->context;

	offcpu->stacks = stacks_open(tracer);
	if (!offcpu->stacks)
		return -1;
	offcpu->rows.sites = sites_new(offcpu->stacks);
	/* Now, so that it does not hold up the first drain. */
	stacks_kernel_symbols(offcpu->stacks);
	return 0;
}

/* Each drain comes after the last one's tallies have been named. */
static void settle(struct tracer *tracer)
{
	stacks_expire(((struct offcpu *)tracer->context)->stacks);
}

static void add_tally(struct tracer *tracer, const struct tally *tally)
{
	offcpu_add_tally(tracer->run->report, (const struct offcpu_tally *)tally);
}

static void add_open(struct tracer *tracer, const struct thread *thread, const struct tally *source,
		     u64 now_ns)
{
	offcpu_add_open(tracer->run->report, (const struct offcpu_thread *)thread, source, now_ns);
}

static void close_program(struct tracer *tracer)
{
	struct offcpu *offcpu = tracer->context;

	if (sink_close(&offcpu->picture_sink))
		tracer->run->failed = true;
	sites_free(offcpu->rows.sites);
	stacks_free(offcpu->stacks);
}

static const struct tracer_ops ops = {
	.open = open_program,
	.attach = attach,
	.settle = settle,
	.add_tally = add_tally,
	.add_open = add_open,
	.close = close_program,
};

static int present_folded(struct sink *sink, const struct report *report)
{
	if (sink_claim(sink))
		return -1;
	print_notes(sink->output, report, stderr);
	print_folded(sink->output->file, report);
	return sink_flush(sink);
}

static int present(struct run *run, struct report **report, bool last)
{
	struct offcpu *offcpu = container_of((*report)->context, struct offcpu, rows);
	int result;

	offcpu_conclude(*report);
	/* First, for a reader of the text may leave early. A failure shows when the file is closed.
	 */
	if (offcpu->picture_path && !sink_claim(&offcpu->picture_sink))
		offcpu_draw(offcpu->picture.file, *report);
	result = offcpu->folded ? present_folded(&run->sink, *report)
				: sink_report(&run->sink, *report, offcpu_print);
	offcpu->rows.apart = (struct time_apart){ 0 };
	return result;
}

static void check_outputs(const struct offcpu *offcpu)
{
	const struct options *options = &offcpu->options;

	if (offcpu->folded && options->output.format != FORMAT_TEXT)
		usage_error("--folded is a format of its own: leave out --json and -x");
	if (offcpu->folded && options->output.top)
		usage_error("--folded has every stack: leave out --top");
	if ((offcpu->folded || offcpu->picture_path) && options->interval_ns)
		usage_error("--folded and --flamegraph cover the whole trace: leave out -I");
	if (offcpu->picture_path && (!strcmp(offcpu->picture_path, "-") ||
				     !strcmp(offcpu->picture_path, options->output_path ?: "-")))
		usage_error("--flamegraph needs a file of its own, such as off.svg");
}

static int run_offcpu(int argc, char **argv)
{
	struct offcpu offcpu = { .options.schema = &offcpu_schema };
	struct tool tool = { &offcpu_schema, &offcpu.tracer.source, &offcpu.rows,
			     .present = present };

	options_parse(&argp, argc, argv, &offcpu, &offcpu.options);
	check_outputs(&offcpu);
	offcpu.rows.config.states = offcpu.rows.config.states ?: DEFAULT_STATES;
	tool.data_on_stdout = offcpu.folded && !offcpu.options.output_path;
	tracer_init(&offcpu.tracer, &ops, &offcpu);
	return run_tool(&tool, &offcpu.options);
}

static bool check_offcpu(char **detail)
{
	struct offcpu offcpu = { .rows.config = { .states = DEFAULT_STATES, .wakers = true } };

	tracer_init(&offcpu.tracer, &ops, &offcpu);
	return tracer_check(&offcpu.tracer, detail);
}

COMMAND(offcpu_command, "offcpu", "stacks where tasks block, and who wakes them", 30, run_offcpu,
	check_offcpu);
