// SPDX-License-Identifier: BSD-2-Clause
/* The stream as a source for the runner: its life, its reports, and the opening of files. */
#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

#include "events/format.h"
#include "events/state.h"
#include "host/quota.h"

/* A gap that would take more empty reports than this is damage, or a slip in -I. */
#define MAX_EMPTY_INTERVALS 100000

void stream_open(struct stream *stream, struct run *run)
{
	stream->run = run;
	stream->state = xcalloc(1, sizeof(*stream->state));
	stream->state->next_stop_ns = MAX_TIME_NS;
	tasks_init(stream);
}

void stream_close(struct stream *stream)
{
	struct stream_state *state = stream->state;

	if (!state)
		return;
	tasks_free(stream);
	stacks_table_free(stream);
	quota_watch_free(stream->quotas);
	stream->quotas = NULL;
	for (u32 cpu = 0; cpu < state->nr_cpus; cpu++)
		free(state->cpus[cpu].history);
	if (state->input.file && state->input.file != stdin)
		fclose(state->input.file);
	free(state->cpus);
	stream_free_choices(stream);
	free(state->subject);
	free(state);
	stream->state = NULL;
	free(stream->info.hostname);
	free(stream->info.kernel_release);
	free(stream->info.kernel_build_id);
	free(stream->info.subject);
	stream->info = (struct stream_info){ 0 };
}

static u64 after(u64 from_ns, u64 ns)
{
	return ns && ns < MAX_TIME_NS - from_ns ? from_ns + ns : MAX_TIME_NS;
}

/* Live, the runner's timers end the intervals. */
static void plan_next_stop(struct stream *stream)
{
	const struct options *options = stream->run->options;

	stream->state->next_stop_ns =
		stream->state->live
			? MAX_TIME_NS
			: min_u64(after(stream->info.start_ns, options->duration_ns),
				  after(stream->run->report->start_ns, options->interval_ns));
}

static void name_subject(struct stream *stream)
{
	const struct targets *targets = &stream->run->targets;
	const struct stream_info *info = &stream->info;
	const char *recorded = info->subject ?: info->partial ? "the recorded tasks" : "all tasks";
	char **subject = &stream->state->subject;

	if (targets->config.any)
		*subject = xasprintf("%s in %s", targets->subject, info->path);
	else
		*subject = xasprintf("%s%s in %s", recorded,
				     strstr(targets->subject, " on CPU") ?: "", info->path);
	stream->run->report->subject = *subject;
}

static int check_file(struct stream *stream)
{
	const struct options *options = stream->run->options;

	if (stream->info.start_ns >= MAX_TIME_NS)
		return fail("%s is damaged: it starts at an impossible time", stream->info.path);
	if (stream->info.foreign &&
	    (options->cgroups.count || options->containers.count ||
	     options->grouping == GROUP_CGROUP || options->grouping == GROUP_CONTAINER))
		return fail("%s is perf's, and has no cgroups: use \"waitscope record\" for those",
			    stream->info.path);
	if (stream->from_waking && !stream->info.has_waking)
		return fail("%s has no sched_waking events: drop \"--from waking\"",
			    stream->info.path);
	name_subject(stream);
	return stream_check_cpus(stream);
}

static void cut_at_start(void *context, struct task *task)
{
	task->state.edge_ns = max_u64(task->state.edge_ns, *(u64 *)context);
}

int stream_begin(struct stream *stream)
{
	if (!stream->state->live && check_file(stream))
		return -1;
	stream->now_ns = stream->run->report->start_ns = stream->info.start_ns;
	stream_each_task(stream, cut_at_start, &stream->now_ns);
	stream->state->begun = true;
	plan_next_stop(stream);
	return stream->ops->begin ? stream->ops->begin(stream) : 0;
}

int stream_cross(struct stream *stream, u64 time_ns)
{
	const struct options *options = stream->run->options;
	struct stream_state *state = stream->state;
	u64 end_ns = after(stream->info.start_ns, options->duration_ns);

	if (time_ns >= MAX_TIME_NS)
		return fail("%s is damaged: it has an event at an impossible time",
			    stream->info.path);
	if (!state->begun)
		return stream_begin(stream);
	if (options->interval_ns &&
	    (min_u64(time_ns, end_ns) - state->next_stop_ns) / options->interval_ns >
		    MAX_EMPTY_INTERVALS)
		return fail("%s has no event for over %d intervals: choose a longer -I",
			    stream->info.path, MAX_EMPTY_INTERVALS);
	while (time_ns >= state->next_stop_ns) {
		stream->now_ns = state->next_stop_ns;
		state->over = stream->now_ns == end_ns;
		if (state->over || run_report(stream->run, false))
			return -1;
		plan_next_stop(stream);
	}
	return 0;
}

/* What a task has open is known only if none of its switches went missing. */
static void check_open_spans(void *context, struct task *task)
{
	struct stream *stream = context;
	const struct tracked *tracked = tracked_of(task);

	if (!task->matches || tracked->epoch != stream->state->epoch)
		return;
	if (tracked->stale)
		task->state.phase = PHASE_UNKNOWN;
	if (task->state.phase == PHASE_UNKNOWN && stream_has_cpu(stream, task->cpu))
		report_lose(stream->run->report, &core_losses[LOST_SWITCH], 1);
}

static void forget_lapsed(void *context, struct task *task)
{
	if (tracked_of(task)->epoch != ((struct stream *)context)->state->epoch)
		task->state.phase = PHASE_UNKNOWN;
}

int stream_report(struct stream *stream, bool last)
{
	struct report *report = stream->run->report;

	report->end_ns = stream->now_ns;
	for (size_t loss = 0; loss < LOST_TOOL; loss++)
		report_lose(report, &core_losses[loss], 0);
	report_lose(report, &lost_overflow, 0);
	stream_each_task(stream, forget_lapsed, stream);
	if (last && !stream->tap_only && !(stream->slower_ns && stream->state->live))
		stream_each_task(stream, check_open_spans, stream);
	return stream->ops->snapshot ? stream->ops->snapshot(stream, last) : 0;
}

static int file_start(struct source *source, struct run *run)
{
	struct stream *stream = container_of(source, struct stream, source);
	const char *path = run->options->input_path;
	bool is_stdin = !strcmp(path, "-");
	struct input *input;

	stream_open(stream, run);
	input = &stream->state->input;
	input->name = is_stdin ? "standard input" : path;
	input->file = is_stdin ? stdin : fopen(path, "rbe");
	if (!input->file)
		return fail("cannot open %s: %m%s", path,
			    errno == ENOENT   ? "; \"waitscope record\" makes a recording"
			    : errno == EACCES ? "; a recording is private to its owner"
					      : "");
	if (isatty(fileno(input->file)))
		return fail("%s is a terminal: pipe a recording into it", input->name);
	return 0;
}

static void carry_on(int number)
{
}

int stream_read(struct stream *stream)
{
	struct input *input = &stream->state->input;
	size_t size = fread(input->magic, 1, MAGIC_SIZE, input->file);

	stream->info.path = input->name;
	stream->quotas = quota_watch_new(&stream->run->machine);
	if (ferror(input->file))
		return fail("cannot read %s: %m", input->name);
	if (!size)
		return fail("%s is empty: nothing was recorded", input->name);
	if (size == MAGIC_SIZE && !memcmp(input->magic, RECORDING_MAGIC, MAGIC_SIZE))
		return recording_read(stream, input);
	if (size == MAGIC_SIZE && (!memcmp(input->magic, "PERFILE2", MAGIC_SIZE) ||
				   !memcmp(input->magic, "2ELIFREP", MAGIC_SIZE)))
		return perf_data_read(stream, input);
	return fail(
		"%s is no recording: make one with \"waitscope record\" or \"perf sched record\"",
		input->name);
}

static int file_read(struct source *source, struct run *run)
{
	struct stream *stream = container_of(source, struct stream, source);
	struct input *input = &stream->state->input;
	struct stat file = { 0 };

	input->seekable =
		!fstat(fileno(input->file), &file) && S_ISREG(file.st_mode) && !ftello(input->file);
	/* Ctrl-C reaches both ends of a pipe. The first is for the recorder, whose end we await. */
	if (S_ISFIFO(file.st_mode))
		sigaction(SIGINT,
			  &(struct sigaction){ .sa_handler = carry_on,
					       .sa_flags = SA_RESTART | SA_RESETHAND },
			  NULL);
	if (stream_read(stream) && !stream->state->over)
		return -1;
	return stream_check_matches(stream);
}

static int file_snapshot(struct source *source, struct run *run, bool last)
{
	return stream_report(container_of(source, struct stream, source), last);
}

static void file_stop(struct source *source)
{
	stream_close(container_of(source, struct stream, source));
}

void stream_init(struct stream *stream, const struct stream_ops *ops, void *context,
		 const struct options *options)
{
	static const struct source file_source = { file_start, file_snapshot, file_stop,
						   .read = file_read };

	*stream = (struct stream){ options->input_path ? file_source : live_source, ops, context };
}
