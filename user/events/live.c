// SPDX-License-Identifier: BSD-2-Clause
/* The live stream: drives bpf/events.bpf.c, and feeds what it sends to the stream. */
#include "events/live.h"

#include <bpf/bpf.h>
#include <errno.h>
#include <sched.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "host/quota.h"
#include "symbols/kernel.h"
#include "waiter.h"

#include "events.skel.h"

#define TICK_NS (100 * NSEC_PER_MSEC)
#define SETTLE_NS (50 * NSEC_PER_USEC) /* for one CPU's writes to reach another */
#define EXPIRE_EVERY_NS NSEC_PER_SEC
#define MAX_LAG_NS (500 * NSEC_PER_MSEC)
#define LAG_CHECK_EVERY 64 /* events */
#define PIPE_ECHOES 64	   /* for each tick: too few to grow into a storm */
#define PRINTER_NICENESS (-10)

static struct live *live_of(struct source *source)
{
	return container_of(source, struct stream, source)->state->live;
}

static u64 kernel_now(const struct live *live)
{
	return monotonic_ns() + live->clock_offset_ns;
}

static void choose_programs(struct events_bpf *skeleton, const struct tracer *tracer,
			    const struct stream *stream)
{
	bool slow = stream->slower_ns;
	struct bpf_program *program;

	bpf_object__for_each_program(program, skeleton->obj) {
		const char *name = bpf_program__name(program);

		if (!strncmp(name, slow ? "all_" : "slow_", slow ? 4 : 5))
			bpf_program__set_autoload(program, false);
	}
	/* With targets, the other hooks must go on telling whether any of them waits. */
	if (stream->ops->ignores_delays && !stream->state->hides_echo) {
		bpf_program__set_autoload(skeleton->progs.all_waking, false);
		bpf_program__set_autoload(skeleton->progs.all_softirq, false);
		bpf_program__set_autoload(skeleton->progs.all_wakeup, tracer->config.target.any);
	}
	bpf_program__set_autoload(skeleton->progs.life_exec, !slow);
	bpf_program__set_autoload(skeleton->progs.life_exit, !slow);
	bpf_program__set_autoload(skeleton->progs.life_attach, tracer->config.target.nr_cgroups);
}

static int open_program(struct tracer *tracer)
{
	struct live *live = tracer->context;
	struct stream *stream = live->stream;
	struct events_bpf *skeleton = TRACER_OPEN(tracer, events_bpf);

	if (!skeleton)
		return -1;
	skeleton->rodata->events_config =
		(struct events_config){ stream->slower_ns, stream->wants_stacks,
					stream->wants_throttling };
	skeleton->rodata->context_config = kernel_context_config();
	if (stream->wants_quotas)
		stream->quotas = quota_watch_new(&tracer->run->machine);
	tracer->config.from_waking = stream->from_waking && stream->slower_ns;
	tracer->watches_new_cgroups = true;
	tracer->nr_tallies = 1;
	choose_programs(skeleton, tracer, stream);
	bpf_map__set_max_entries(skeleton->maps.histories, stream->slower_ns ? tracer->nr_cpus : 1);
	bpf_map__set_max_entries(skeleton->maps.ledgers,
				 stream->wants_throttling ? tracer->nr_cpus : 1);
	live->merge = merge_new(skeleton->maps.lanes, skeleton->maps.slots, tracer->nr_cpus,
				stream->slower_ns);
	return 0;
}

static int call_roll(struct live *live, bool closing)
{
	struct events_bpf *skeleton = live->tracer.skeleton;
	struct bpf_link *link = bpf_program__attach_iter(skeleton->progs.roll_call, NULL);
	int fd = link ? bpf_iter_create(bpf_link__fd(link)) : -1;
	AUTO_FCLOSE FILE *file = fd < 0 ? NULL : fdopen(fd, "r");
	struct described one;

	skeleton->bss->closing = closing;
	live->roll_size = live->roll_at = 0;
	while (file && fread(&one, sizeof(one), 1, file))
		*array_push(live->roll, live->roll_size) = one;
	if (!file || ferror(file))
		say("cannot list the tasks: %m");
	bpf_link__destroy(link);
	return file && !ferror(file) ? 0 : -1;
}

/* The kernel has done the accounting, so this fills in the switch that comes next. */
static void take_slow_note(struct stream *stream, const struct raw_event *note)
{
	const struct slow_note *slow = (const void *)(note + 1);
	size_t skipped = SLOTS_FOR(sizeof(*slow));

	stream->state->event.in = slow->ended;
	stream->state->event.holder =
		holder_among(stream, &slow->stay, note + 1 + skipped, note->extra - skipped);
	stream->state->event.holder.estimated = note->value;
}

static int pass_on(struct stream *stream, const struct raw_event *event)
{
	if (stream->tap && stream->state->begun && stream->tap(stream, event, 1))
		return -1;
	return stream->tap_only && stream->state->begun ? 0 : stream_take(stream, event);
}

/* Passes on the closing roll call's counts, each in its place among the events. */
static int take_counts(struct live *live, u64 until_ns)
{
	for (; live->roll_at < live->roll_size; live->roll_at++) {
		const struct described *one = &live->roll[live->roll_at];
		struct raw_event check = { one->head.time_ns, one->head.task,
					   .value = one->note.switches, .kind = NOTE_CHECK };

		if (check.time_ns > until_ns)
			break;
		if (pass_on(live->stream, &check))
			return -1;
	}
	return 0;
}

static int take_one(struct stream *stream, const struct raw_event *event)
{
	struct live *live = stream->state->live;
	struct raw_event copy;

	if (rarely(live->roll_at < live->roll_size) && take_counts(live, event->time_ns))
		return -1;
	if (live->to_terminal && !live->until_lag_check--) {
		live->until_lag_check = LAG_CHECK_EVERY;
		stream->state->muted |= kernel_now(live) > event->time_ns + MAX_LAG_NS;
	}
	if (rarely(event->kind == NOTE_SLOW)) {
		take_slow_note(stream, event);
		return 0;
	}
	if (!live->stacks || event->kind != EVENT_SWITCH)
		return pass_on(stream, event);
	copy = *event;
	if (live_stack(live, (u64)event->extra << 32 | event->value, &copy.value))
		return -1;
	return pass_on(stream, &copy);
}

static int take(struct stream *stream, const struct raw_event *events, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		if (take_one(stream, &events[i]))
			return -1;
	}
	return 0;
}

/* For the flight recorder, while no event needs a stack or has a count to come before it. */
static int tap_and_take(struct stream *stream, const struct raw_event *events, size_t count)
{
	int result = stream->tap(stream, events, count);

	for (size_t i = 0; i < count && !result; i++)
		result = stream_take(stream, &events[i]);
	return result;
}

/* Passes on what happened until @until_ns, or as much as is safe, and moves the stream's time. */
static int drain(struct live *live, u64 until_ns)
{
	struct stream *stream = live->stream;
	struct stream_state *state = stream->state;
	take_fn taker = take;

	if (stream->tap && state->begun && !live->stacks && !live->roll_size)
		taker = stream->tap_only ? stream->tap : tap_and_take;
	if (merge_drain(live->merge, &until_ns, taker, stream) || take_counts(live, until_ns))
		return -1;
	stream->now_ns = max_u64(stream->now_ns, until_ns);
	state->muted = false;
	if (state->nr_muted && stream_mark_loss(stream, &lost_slow_output, 0, state->nr_muted))
		return -1;
	state->nr_muted = 0;
	return 0;
}

/* For a moment that must be reached in full: the start or the end. */
static int drain_to(struct live *live, u64 ns)
{
	do {
		usleep(SETTLE_NS / NSEC_PER_USEC);
		if (drain(live, ns))
			return -1;
	} while (live->stream->now_ns < ns);
	return 0;
}

static int pump(void *context)
{
	struct live *live = context;
	struct stream *stream = live->stream;

	ring_buffer__consume(live->doorbell);
	if (drain(live, kernel_now(live) - SETTLE_NS))
		return -1;
	return stream->ops->flush ? stream->ops->flush(stream) : 0;
}

static int tick(void *context)
{
	struct live *live = context;

	if (live->stacks && live->stream->now_ns > live->expired_ns + EXPIRE_EVERY_NS) {
		stacks_expire(live->stacks);
		live->expired_ns = kernel_now(live);
	}
	live->stream->state->echo_allowance = live->to_terminal ? 0 : PIPE_ECHOES;
	return pump(live);
}

static int ignore(void *context, void *data, size_t size)
{
	return 0;
}

static int attach(struct tracer *tracer)
{
	struct events_bpf *skeleton = tracer->skeleton;
	struct live *live = tracer->context;
	int error = merge_map(live->merge);

	if (error)
		return fail("cannot map the buffers for events: %s", strerror(-error));
	live->doorbell = ring_buffer__new(bpf_map__fd(skeleton->maps.doorbell), ignore, NULL, NULL);
	if (!live->doorbell)
		return fail("cannot map the buffers for events: %m");
	if (live->stream->wants_stacks) {
		live->stacks = stacks_open(tracer);
		if (!live->stacks)
			return -1;
		live->kernel_text = kernel_text_address(stacks_kernel_symbols(live->stacks));
	}
	return call_roll(live, false);
}

static void close_program(struct tracer *tracer)
{
	struct live *live = tracer->context;

	ring_buffer__free(live->doorbell);
	stacks_free(live->stacks);
	merge_free(live->merge);
	free(live->roll);
}

static void on_notice(struct tracer *tracer, const struct notice *notice, size_t size)
{
	const struct live *live = tracer->context;

	if (notice->kind == NOTICE_CGROUP_REMOVED && live->stream->quotas)
		quota_watch_removed(live->stream->quotas, (const void *)(notice + 1));
}

/* Where the kernel does the accounting, only it knows what is open at the end. */
static void take_open(struct tracer *tracer, const struct thread *thread,
		      const struct tally *source, u64 now_ns)
{
	const struct live *live = tracer->context;
	struct stream *stream = live->stream;
	struct task *task;

	if (!stream->slower_ns || !live->finishing)
		return;
	task = stream_describe(stream, stream->now_ns, thread->kernel_tid, &thread->who,
			       TASK_TRACED);
	if (!task)
		return;
	task_pick_up(stream, tracked_of(task), PHASE_UNKNOWN);
	task->state = thread->state;
	task->cpu = thread->cpu;
}

static const struct tracer_ops ops = {
	.open = open_program,
	.attach = attach,
	.add_open = take_open,
	.notice = on_notice,
	.close = close_program,
	.losses = &lost_stack,
	.nr_losses = 1,
};

static void look_at_output(struct live *live)
{
	struct stream_state *state = live->stream->state;
	int fd = live->stream->run->options->output.fd;
	struct stat output;

	live->to_terminal = isatty(fd);
	state->own_pid = getpid();
	state->hides_echo =
		live->to_terminal ||
		(!fstat(fd, &output) && (S_ISFIFO(output.st_mode) || S_ISSOCK(output.st_mode)));
}

static int start(struct source *source, struct run *run)
{
	struct stream *stream = container_of(source, struct stream, source);
	struct live *live = xcalloc(1, sizeof(*live));
	int own_policy = sched_getscheduler(0);

	stream_open(stream, run);
	stream->state->live = live;
	live->stream = stream;
	if (stream->prints)
		look_at_output(live);
	tracer_init(&live->tracer, &ops, live);
	if (live->tracer.source.start(&live->tracer.source, run))
		return -1;
	live->clock_offset_ns = tracer_now(&live->tracer) - monotonic_ns();
	live_describe(live);
	/* Printing can take a whole CPU, which at the tracer's real-time priority would stall it.
	 */
	if (stream->prints && own_policy == SCHED_OTHER) {
		sched_setscheduler(0, SCHED_OTHER, &(struct sched_param){ 0 });
		setpriority(PRIO_PROCESS, 0, PRINTER_NICENESS);
	}

	/* What happened since the roll call brings the tasks' states up to the start. */
	for (size_t i = 0; i < live->roll_size; i++) {
		if (stream_take(stream, &live->roll[i].head))
			return -1;
	}
	live->roll_size = 0;
	stream->now_ns = 0;
	if (drain_to(live, stream->info.start_ns - 1) || stream_begin(stream))
		return -1;
	run_watch(run, ring_buffer__epoll_fd(live->doorbell), pump, live);
	run_every(run, TICK_NS, tick, live);
	return 0;
}

enum question {
	ASK_LOSSES, /* a snapshot visits every task, and the buffers could overflow meanwhile */
	ASK_SNAPSHOT,
	ASK_LAST_SNAPSHOT,
};

/* The stream does its own accounting, so the tracer's losses of that kind would count twice. */
static int ask_tracer(struct live *live, enum question question)
{
	struct run *run = live->stream->run;
	struct report *report = run->report, *theirs = report_after(report);
	int result = 0;

	run->report = theirs;
	if (question == ASK_LOSSES)
		tracer_count_losses(&live->tracer);
	else
		result = live->tracer.source.snapshot(&live->tracer.source, run,
						      question == ASK_LAST_SNAPSHOT);
	run->report = report;
	for (size_t i = 0; i < theirs->nr_losses; i++) {
		const struct loss_count *loss = &theirs->losses[i];
		bool of_accounting = false;

		for (size_t core = 0; core < LOST_NOTICE; core++)
			of_accounting |= loss->kind == &core_losses[core];
		if (!of_accounting || live->stream->slower_ns)
			report_lose(report, loss->kind, loss->count);
	}
	for (size_t i = 0; i < theirs->nr_notes; i++)
		report_note(report, "%s", theirs->notes[i]);
	report_free(theirs);
	return result;
}

int live_count_losses(struct stream *stream)
{
	return ask_tracer(stream->state->live, ASK_LOSSES);
}

bool live_is_waiting(struct stream *stream, const struct task *task)
{
	struct live *live = stream->state->live;
	bool waiting = false;

	call_roll(live, true);
	for (const struct described *one = live->roll; one < live->roll + live->roll_size; one++)
		waiting |= one->head.task == task->key && one->head.state == PHASE_PREEMPTED &&
			   one->note.switches == task->state.switches;
	live->roll_size = 0;
	return waiting;
}

static int finish(struct live *live)
{
	struct stream *stream = live->stream;

	live->finishing = true;
	if (stream->slower_ns)
		stream->state->epoch++;
	else if (call_roll(live, true))
		return -1;
	if (ask_tracer(live, ASK_LAST_SNAPSHOT) || drain_to(live, tracer_now(&live->tracer)))
		return -1;
	for (u32 cpu = 0; cpu < live->tracer.nr_cpus; cpu++) {
		struct raw_event mark = { stream->now_ns, .cpu = cpu, .kind = EVENT_LOST,
					  .value = min_u64(merge_unmarked_losses(live->merge, cpu),
							   ~0U) };

		if (mark.value && pass_on(stream, &mark))
			return -1;
	}
	if (stream->state->nr_echoes)
		report_note(
			stream->run->report,
			"Left out %llu event%s that this output caused; -o FILE leaves out none.",
			stream->state->nr_echoes, plural(stream->state->nr_echoes));
	return 0;
}

static int snapshot(struct source *source, struct run *run, bool last)
{
	struct live *live = live_of(source);

	if (last ? finish(live)
		 : ask_tracer(live, ASK_SNAPSHOT) || drain_to(live, tracer_now(&live->tracer)))
		return -1;
	return stream_report(live->stream, last);
}

static void stop(struct source *source)
{
	struct stream *stream = container_of(source, struct stream, source);
	AUTO_FREE struct live *live = stream->state ? stream->state->live : NULL;

	if (live)
		live->tracer.source.stop(&live->tracer.source);
	stream_close(stream);
}

static void target_exited(struct source *source, struct run *run, u32 id)
{
	struct source *tracer = &live_of(source)->tracer.source;

	tracer->target_exited(tracer, run, id);
}

const struct source live_source = { start, snapshot, stop, target_exited };

bool stream_check(char **detail)
{
	struct stream stream = { .ops = &(struct stream_ops){ 0 } };
	struct live live = { .stream = &stream };

	tracer_init(&live.tracer, &ops, &live);
	return tracer_check(&live.tracer, detail);
}
