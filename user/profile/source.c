// SPDX-License-Identifier: BSD-2-Clause
/* The source of `profile`. */
#include "profile/source.h"

#include <bpf/bpf.h>
#include <threads.h>

#include "trace/features.h"

#include "profile.skel.h"

#define READ_PERIOD_NS (10 * NSEC_PER_MSEC)
#define LEAST_CHANGES 16384
#define CHANGE_ROOM 128 /* bytes: a power of two that holds one, with its header */
#define MAX_FOLLOW_ROUNDS 4

static const struct loss_kind lost_overrun = {
	"overrun",
	"entries and returns that overran the buffer: raise -m, or trace less with -T, -G or depth=N"
};

static int open_program(struct tracer *tracer)
{
	struct profile_bpf *skeleton = TRACER_OPEN(tracer, profile_bpf);
	u64 changes = LEAST_CHANGES;

	if (!skeleton)
		return -1;
	while (changes < tracer->run->options->max_threads)
		changes *= 2;
	bpf_map__set_max_entries(skeleton->maps.changes, changes * CHANGE_ROOM);
	tracer->nr_tallies = 1;
	return 0;
}

static const struct tracer_ops ops = { .open = open_program };

static int queue_change(void *context, void *data, size_t size)
{
	struct profile_source *profile = context;

	*array_push(profile->changes, profile->nr_changes) = *(struct task_change *)data;
	return 0;
}

/* Accounts for all that happened before @horizon_ns. */
static void read_until(struct profile_source *profile, u64 horizon_ns)
{
	const struct graph_event *event;
	size_t done = 0;

	ring_buffer__consume(profile->change_ring);
	calls_sweep(profile->calls);
	buffers_begin(profile->buffers, horizon_ns);
	do {
		u64 until_ns =
			(event = buffers_next(profile->buffers)) ? event->time_ns : horizon_ns;

		while (done < profile->nr_changes && profile->changes[done].time_ns <= until_ns)
			calls_change(profile->calls, &profile->changes[done++]);
		if (event)
			calls_add(profile->calls, event);
	} while (event);
	profile->nr_changes -= done;
	if (done)
		memmove(profile->changes, profile->changes + done,
			profile->nr_changes * sizeof(*profile->changes));
}

static u64 kernel_now(const struct profile_source *profile)
{
	return monotonic_ns() + profile->clock_offset_ns;
}

static int on_period(void *profile)
{
	read_until(profile, kernel_now(profile));
	return 0;
}

/* Threads that are born while the list is being written are added in another round. */
static int follow_ids(struct profile_source *profile, bool children)
{
	size_t seen = 0;

	for (int round = 0; round < MAX_FOLLOW_ROUNDS; round++) {
		struct id_list tids = { 0 };
		int result;

		ring_buffer__consume(profile->change_ring);
		for (; seen < profile->nr_changes; seen++) {
			if (profile->changes[seen].kind == CHANGE_TARGET)
				*array_push(tids.ids, tids.count) =
					profile->changes[seen].kernel_tid;
		}
		if (!tids.count)
			break;
		result = ftrace_follow(&profile->ftrace, &tids, children);
		free(tids.ids);
		if (result)
			return -1;
	}
	return 0;
}

/* The kernel's filter only saves work. It must let through every task that can become a target. */
static int narrow_down(struct profile_source *profile, const struct targets *targets)
{
	const struct profile_bpf *skeleton = profile->tracer.skeleton;

	if (targets->config.workload)
		return ftrace_follow(&profile->ftrace,
				     &(struct id_list){ &skeleton->bss->workload_tid, 1 }, true);
	if (targets->nr_ids && !targets->config.nr_comms && !targets->config.nr_cgroups)
		return follow_ids(profile, !targets->config.tids);
	return ftrace_ignore(&profile->ftrace, skeleton->bss->own_tid);
}

static char *name_function(void *tracer, u64 address)
{
	const struct profile_bpf *skeleton = ((struct tracer *)tracer)->skeleton;
	LIBBPF_OPTS(bpf_test_run_opts, options, .ctx_in = &address, .ctx_size_in = sizeof(address));

	if (bpf_prog_test_run_opts(bpf_program__fd(skeleton->progs.name_function), &options))
		return xasprintf("%#llx", address);
	return xstrdup(skeleton->bss->function_name);
}

static int apply_settings(void *context)
{
	struct profile_source *profile = context;

	return ftrace_apply(&profile->ftrace, &profile->settings);
}

/* Setting ftrace up is mostly waiting for the kernel, and loading BPF is all work. */
static int prepare(struct profile_source *profile, struct run *run)
{
	struct source *tracer = &profile->tracer.source;
	int started, applied;
	thrd_t thread;

	if (ftrace_claim(&profile->ftrace))
		return -1;
	if (thrd_create(&thread, apply_settings, profile) != thrd_success)
		return fail("cannot start a thread: %m");
	started = tracer->start(tracer, run);
	thrd_join(thread, &applied);
	return started ?: applied;
}

/* Once armed, ftrace slows every system call, so all else comes first. */
static int start(struct source *source, struct run *run)
{
	struct profile_source *profile = container_of(source, struct profile_source, source);
	AUTO_FREE char *problem = bpf_obstacle() ?: ftrace_obstacle();
	struct tracer *tracer = &profile->tracer;
	const struct profile_bpf *skeleton;

	if (problem)
		return fail("%s", problem);
	if (prepare(profile, run))
		return -1;
	profile->clock_offset_ns = tracer_now(tracer) - monotonic_ns();
	skeleton = tracer->skeleton;
	profile->change_ring =
		ring_buffer__new(bpf_map__fd(skeleton->maps.changes), queue_change, profile, NULL);
	if (!profile->change_ring)
		return fail("cannot read the BPF program's ring buffer: %m");
	if (narrow_down(profile, &run->targets) || ftrace_arm(&profile->ftrace))
		return -1;
	profile->buffers = buffers_open(profile->ftrace.instance);
	if (!profile->buffers)
		return -1;
	run_starts_at(run, kernel_now(profile));
	profile->calls = calls_new(&run->report, &run->targets.config, &profile->settings);
	run_every(run, READ_PERIOD_NS, on_period, profile);
	return ftrace_record(&profile->ftrace, true);
}

static void begin_release(struct profile_source *profile)
{
	buffers_close(profile->buffers);
	profile->buffers = NULL;
	journal_begin_undo(&profile->ftrace.journal);
}

static int snapshot(struct source *source, struct run *run, bool last)
{
	struct profile_source *profile = container_of(source, struct profile_source, source);
	struct tracer *tracer = &profile->tracer;

	/* The last of a workload's calls follow the signal of its exit, and the tracer awaits them.
	 */
	if (tracer->source.snapshot(&tracer->source, run, last) ||
	    (last && ftrace_record(&profile->ftrace, false)))
		return -1;
	read_until(profile, run->report->end_ns);
	report_lose(run->report, &lost_overrun, buffers_take_overruns(profile->buffers));
	calls_report(profile->calls);
	/* Unpatching the kernel is slow, and so can a pager be: neither waits for the other. */
	if (last)
		begin_release(profile);
	return 0;
}

static void target_exited(struct source *source, struct run *run, u32 id)
{
	struct tracer *tracer = &container_of(source, struct profile_source, source)->tracer;

	tracer->source.target_exited(&tracer->source, run, id);
}

static void stop(struct source *source)
{
	struct profile_source *profile = container_of(source, struct profile_source, source);

	begin_release(profile);
	if (ftrace_release(&profile->ftrace) && profile->tracer.run)
		profile->tracer.run->failed = true;
	ring_buffer__free(profile->change_ring);
	profile->tracer.source.stop(&profile->tracer.source);
	calls_free(profile->calls);
	catalog_free(&profile->catalog);
	free(profile->changes);
	for (int i = 0; i < NR_FILTERS; i++)
		name_list_free(&profile->settings.filters[i]);
}

void profile_source_init(struct profile_source *profile)
{
	*profile = (struct profile_source){
		.source = { start, snapshot, stop, target_exited },
		.catalog = { name_function, &profile->tracer },
	};
	tracer_init(&profile->tracer, &ops, profile);
}

bool profile_source_check(char **detail)
{
	struct tracer tracer;

	*detail = bpf_obstacle() ?: ftrace_obstacle();
	tracer_init(&tracer, &ops, NULL);
	return !*detail && tracer_check(&tracer, detail);
}
