// SPDX-License-Identifier: BSD-2-Clause
/* waitscope replay: threads that re-enact a recording's runs, sleeps and wakeups. */
#include <json-c/json.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include "command.h"
#include "replay/learn.h"

#define DEFAULT_ROUNDS 10

struct replay {
	struct learner learner;
	u64 nr_rounds; /* 0 for no end */
	struct dist elapsed;
	struct dist cpu;
	u64 switches;
};

static const struct argp_option option_table[] = {
	{ .doc = "How often:", .group = 1 },
	{ "repeat", 'r', "N", 0, "Replay it N times (10; 0: until Ctrl-C)" },
	{ 0 },
};

static error_t parse_option(int key, char *argument, struct argp_state *state)
{
	struct replay *replay = state->input;

	if (key == ARGP_KEY_ARG)
		usage_error("replay runs no command: for a recording, use -i %s", argument);
	if (key != 'r')
		return ARGP_ERR_UNKNOWN;
	replay->nr_rounds = option_number("--repeat", argument, 0, INT_MAX);
	return 0;
}

static const struct argp argp = {
	option_table,
	parse_option,
	NULL,
	"Starts threads that run, sleep and wake each other as those of a recording did, and compares "
	"their time with the recording's. It reads " DEFAULT_RECORDING " unless -i names another.\v"
	"Examples:\n"
	"  waitscope record -- make -j8; waitscope replay   the build's pattern, without the build\n"
	"  taskset -c 0-1 waitscope replay -r 3             how long it would take on two CPUs\n"
	"  waitscope replay -i perf.data --comm nginx -r 0  one service's load, until Ctrl-C",
	(const struct argp_child[]){ VIEW_CHILDREN, { &json_argp }, { 0 } },
};

static void print_round(const struct replay *replay, const char *name, struct round round,
			enum style style)
{
	const struct output *output = &replay->learner.view.options.output;
	const struct round *recorded = &replay->learner.recorded;

	fprintf(output->file, "%s%-9s %8s %6.2fx %8s %6.2fx %8.2f %10llu%s\n",
		output_style(output, style), name, duration(round.elapsed_ns).text,
		(double)round.elapsed_ns / max_u64(recorded->elapsed_ns, 1),
		duration(round.cpu_ns).text, (double)round.cpu_ns / max_u64(recorded->cpu_ns, 1),
		(double)round.cpu_ns / max_u64(round.elapsed_ns, 1), round.switches,
		output_style(output, STYLE_PLAIN));
}

static void print_heading(const struct replay *replay, const struct report *report)
{
	const struct output *output = &replay->learner.view.options.output;
	const struct plan *plan = &replay->learner.plan;

	print_title(output, report);
	fprintf(output->file,
		"%zu thread%s, with %llu wakeup%s of one by another and %llu timed sleep%s.\n\n",
		plan->nr_actors, plural(plan->nr_actors), replay->learner.nr_wakeups,
		plural(replay->learner.nr_wakeups), plan->nr_sleeps, plural(plan->nr_sleeps));
	fprintf(output->file, "%s%-9s %8s %7s %8s %7s %8s %10s%s\n",
		output_style(output, STYLE_BOLD), "ROUND", "ELAPSED", "RATIO", "CPU TIME", "RATIO",
		"CPUS", "SWITCHES", output_style(output, STYLE_PLAIN));
	print_round(replay, "recording", replay->learner.recorded, STYLE_PLAIN);
}

static void print_mean(const struct replay *replay)
{
	u64 count = replay->elapsed.moments.count;

	if (count > 1)
		print_round(replay, "mean",
			    (struct round){ dist_avg(&replay->elapsed), dist_avg(&replay->cpu),
					    replay->switches / count },
			    STYLE_BOLD);
}

static void add_json(const struct replay *replay, struct report *report)
{
	const struct learner *learner = &replay->learner;
	const struct {
		const char *key;
		u64 number;
	} figures[] = {
		{ "threads", learner->plan.nr_actors },
		{ "wakeups", learner->nr_wakeups },
		{ "sleeps", learner->plan.nr_sleeps },
		{ "elapsed_ns", learner->recorded.elapsed_ns },
		{ "cpu_ns", learner->recorded.cpu_ns },
		{ "switches", learner->recorded.switches },
	};
	struct json_object *recorded = json_object_new_object(), *rounds = json_object_new_object();

	for (size_t i = 0; i < ARRAY_SIZE(figures); i++)
		json_object_object_add(recorded, figures[i].key,
				       json_object_new_uint64(figures[i].number));
	json_object_object_add(rounds, "elapsed", json_of_dist(&replay->elapsed));
	json_object_object_add(rounds, "cpu", json_of_dist(&replay->cpu));
	json_object_object_add(rounds, "switches", json_object_new_uint64(replay->switches));
	report_add_json(report, "recording", recorded);
	report_add_json(report, "rounds", rounds);
}

/* A round that a signal cuts short is not counted. */
static int play_rounds(struct replay *replay, struct run *run, int stop_fd)
{
	for (u64 done = 0; !replay->nr_rounds || done < replay->nr_rounds; done++) {
		struct round round;
		char name[24];
		int result = sink_flush(&run->sink)
				     ?: plan_perform(&replay->learner.plan, stop_fd, &round);

		if (result)
			return result < 0 ? -1 : 0;
		moments_add(&replay->elapsed.moments, round.elapsed_ns);
		moments_add(&replay->cpu.moments, round.cpu_ns);
		replay->switches += round.switches;
		snprintf(name, sizeof(name), "%llu", done + 1);
		if (run->options->output.format == FORMAT_TEXT)
			print_round(replay, name, round, STYLE_PLAIN);
	}
	return 0;
}

static int present(struct run *run, struct report **report, bool last)
{
	struct replay *replay = run->tool->context;
	const struct output *output = &run->options->output;
	int stop_fd, result;
	sigset_t stops;

	if (sink_claim(&run->sink))
		return -1;
	sigemptyset(&stops);
	sigaddset(&stops, SIGINT);
	sigaddset(&stops, SIGTERM);
	sigprocmask(SIG_BLOCK, &stops, NULL);
	stop_fd = signalfd(-1, &stops, SFD_CLOEXEC);
	if (stop_fd < 0)
		return fail("cannot watch for signals: %m");
	if (output->format == FORMAT_TEXT)
		print_heading(replay, *report);
	result = play_rounds(replay, run, stop_fd);
	close(stop_fd);
	if (result)
		return -1;
	if (output->format == FORMAT_JSON) {
		add_json(replay, *report);
		return sink_report(&run->sink, *report, NULL);
	}
	print_mean(replay);
	print_notes(output, *report, output->file);
	return 0;
}

static int run_replay(int argc, char **argv)
{
	static const struct schema schema = { "replay", "Replay" };
	struct replay replay = { .learner.view.options = { .input_path = DEFAULT_RECORDING,
							   .grouping = GROUP_NONE },
				 .nr_rounds = DEFAULT_ROUNDS };
	struct view *view = &replay.learner.view;
	int status;

	options_parse(&argp, argc, argv, &replay, &view->options);
	view_init(view, &learner_ops, sizeof(struct learned_task));
	status = view_run(view, (struct tool){ &schema, .present = present });
	plan_free(&replay.learner.plan);
	return status;
}

COMMAND(replay_command, "replay", "re-enact a recording's runs, sleeps and wakeups", 120,
	run_replay);
