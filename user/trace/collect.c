// SPDX-License-Identifier: BSD-2-Clause
/* Collects a running tracer's figures: its tallies, open spans, notices and losses. */
#include "trace/collect.h"

#include <bpf/bpf.h>
#include <errno.h>
#include <sched.h>
#include <sys/resource.h>
#include <unistd.h>

#include "trace/open_spans.h"
#include "trace/restarts.h"
#include "trace/tables.h"

#define REMOVALS_PER_SWEEP 256
#define SWEEP_MARGIN_NS (2 * NSEC_PER_SEC)
#define LAST_SWITCH_POLLS 50
#define LAST_SWITCH_POLL_US 200

const struct loss_kind lost_recursion = {
	"recursion", "events that the kernel skipped, as their program was running already"
};

static int send_command(const struct tracer *tracer, enum tracer_command command, int cpu)
{
	u64 argument = command;
	LIBBPF_OPTS(bpf_test_run_opts, options, .ctx_in = &argument,
		    .ctx_size_in = sizeof(argument), .flags = cpu < 0 ? 0 : BPF_F_TEST_RUN_ON_CPU,
		    .cpu = cpu < 0 ? 0 : cpu);

	/* An offline CPU runs no hook to wait for. */
	if (bpf_prog_test_run_opts(bpf_program__fd(tracer->command), &options) && errno != ENXIO)
		return fail("cannot run the BPF program that controls the trace: %m");
	return 0;
}

static int send_to_all_cpus(const struct tracer *tracer, enum tracer_command command)
{
	for (u32 cpu = 0; cpu < tracer->nr_cpus; cpu++) {
		if (send_command(tracer, command, cpu))
			return -1;
	}
	return 0;
}

static int flush(const struct tracer *tracer)
{
	return tracer->flushes ? send_to_all_cpus(tracer, TRACER_FLUSH) : 0;
}

static void add_tally(void *context, const struct tally *tally)
{
	struct tracer *tracer = context;

	if (tracer->ops->add_tally)
		tracer->ops->add_tally(tracer, tally);
}

/* Retires the tallies in use, and adds them to the report. */
static int drain(struct tracer *tracer, enum tracer_command command)
{
	struct tracer_control *control = tracer->control;

	if (send_command(tracer, command, -1) || send_to_all_cpus(tracer, TRACER_SYNC))
		return -1;
	if (tracer->ops->settle)
		tracer->ops->settle(tracer);
	/* At the end, a hook that was under way may have claimed one more. */
	if (command == TRACER_END)
		control->floor = control->head;
	tables_harvest(tracer->tables, control->tail, control->floor, add_tally, tracer);
	__atomic_store_n(&control->tail, control->floor, __ATOMIC_RELEASE);
	__atomic_store_n(&control->drain_asked, false, __ATOMIC_RELEASE);
	return 0;
}

int collect_notice(void *context, void *data, size_t size)
{
	struct tracer *tracer = context;
	const struct notice *notice = data;
	const struct cgroup_notice *body = (const void *)(notice + 1);

	if (notice->kind == NOTICE_DRAIN) {
		tracer->drain_wanted = true;
		return 0;
	}
	if (notice->kind == NOTICE_PROCESS_MOVED) {
		tracer->census_wanted = true;
		return 0;
	}
	if (notice->kind == NOTICE_THREAD_LEFT || notice->kind == NOTICE_THREAD_EXITED) {
		open_spans_notice(tracer, notice);
		return 0;
	}
	if (notice->kind == NOTICE_CGROUP_MADE || notice->kind == NOTICE_CGROUP_REMOVED) {
		struct cgroup *cgroup =
			machine_learn_cgroup(&tracer->run->machine, body->id, body->path);

		cgroup->removed_ns = notice->kind == NOTICE_CGROUP_REMOVED ? notice->time_ns : 0;
		tracer->nr_removed += notice->kind == NOTICE_CGROUP_REMOVED;
	}
	if (tracer->ops->notice)
		tracer->ops->notice(tracer, notice, size);
	return 0;
}

void collect_notices(void *context)
{
	struct tracer *tracer = context;

	if (tracer->busy)
		return;
	tracer->busy = true;
	ring_buffer__consume(tracer->notices);
	tracer->busy = false;
}

static int take_census(struct tracer *tracer)
{
	int fd = bpf_iter_create(bpf_link__fd(tracer->census));
	ssize_t result = -1;
	char none;

	tracer->census_wanted = false;
	tracer->control->census_ns = 0;
	/* It prints nothing; the kernel returns EAGAIN after every million tasks. */
	while (fd >= 0 && (result = read(fd, &none, 1)) < 0 && errno == EAGAIN)
		;
	if (result < 0)
		say("cannot list the tasks: %m");
	if (fd >= 0)
		close(fd);
	return result < 0 ? -1 : 0;
}

/*
 * Tasks may be in a restarted target's cgroup already, and hooks under way may still reject them.
 * One that was preempted can do so even later, so the next report's census decides afresh too.
 */
static int follow_restarts(struct tracer *tracer)
{
	if (!restarts_follow(tracer->restarts))
		return 0;
	tracer->control->targets_changed = true;
	return send_to_all_cpus(tracer, TRACER_SYNC) ?: take_census(tracer);
}

/*
 * A report may be days away. Forgets the cgroups that it will not name, apart from the latest,
 * which events that are still in a buffer may.
 */
static int sweep_cgroups(struct tracer *tracer)
{
	struct run *run = tracer->run;

	if (tracer->nr_removed < REMOVALS_PER_SWEEP + HASH_COUNT(run->report->table) / 8)
		return 0;
	if (drain(tracer, TRACER_RETIRE))
		return -1;
	for_each_entry(row, run->report->table)
		machine_hold_cgroup(&run->machine, row->who.cgroup);
	if (tracer->ops->hold_cgroups)
		tracer->ops->hold_cgroups(tracer);
	machine_expire_cgroups(&run->machine,
			       tracer_now(tracer) - min_u64(tracer_now(tracer), SWEEP_MARGIN_NS));
	tracer->nr_removed = 0;
	return 0;
}

int collect_when_asked(void *context)
{
	struct tracer *tracer = context;

	collect_notices(tracer);
	if (tracer->census_wanted && take_census(tracer))
		return -1;
	if (sweep_cgroups(tracer))
		return -1;
	/* Looking up a cgroup during a drain can swallow the next request for one. */
	while (tracer->drain_wanted) {
		tracer->drain_wanted = false;
		if (drain(tracer, TRACER_RETIRE))
			return -1;
	}
	return follow_restarts(tracer);
}

void tracer_count_losses(struct tracer *tracer)
{
	struct bpf_program *each;
	u64 recursions = 0;

	for (size_t loss = 0; loss < LOST_TOOL + tracer->ops->nr_losses; loss++) {
		u64 total = tables_lost(tracer->tables, loss);

		report_lose(tracer->run->report,
			    loss < LOST_TOOL ? &core_losses[loss]
					     : &tracer->ops->losses[loss - LOST_TOOL],
			    total - tracer->lost[loss]);
		tracer->lost[loss] = total;
	}
	bpf_object__for_each_program(each, *tracer->object->obj) {
		struct bpf_prog_info info = { 0 };
		u32 size = sizeof(info);

		if (bpf_program__autoload(each) &&
		    !bpf_obj_get_info_by_fd(bpf_program__fd(each), &info, &size))
			recursions += info.recursion_misses;
	}
	report_lose(tracer->run->report, &lost_recursion, recursions - tracer->recursions);
	tracer->recursions = recursions;
}

/* In a storm of thousands of threads, a fair share of the CPU comes too late to drain the ring. */
void collect_set_urgent(bool urgent)
{
	struct sched_param priority = { urgent };
	int policy = sched_getscheduler(0) & ~SCHED_RESET_ON_FORK;
	static bool raised;

	if (urgent ? policy != SCHED_OTHER : !raised)
		return;
	raised = !sched_setscheduler(0, (urgent ? SCHED_FIFO : SCHED_OTHER) | SCHED_RESET_ON_FORK,
				     &priority) &&
		 urgent;
	/* A cgroup may have no real-time budget. */
	if (urgent && !raised)
		setpriority(PRIO_PROCESS, 0, PRIO_MIN);
}

struct exiting {
	u32 pid;
	bool found;
};

static void find_exiting(void *context, struct thread *thread)
{
	struct exiting *exiting = context;

	exiting->found |= thread->who.pid == exiting->pid;
}

/* A parent learns of an exit before the task's last switch, which ends its last span. */
static void await_last_switch(struct tracer *tracer)
{
	struct exiting exiting = { tracer->control->workload_pid, true };

	if (!tracer->config.target.workload || tracer->run->workload.pid)
		return;
	for (int polls = 0; polls < LAST_SWITCH_POLLS && exiting.found; polls++) {
		if (polls)
			usleep(LAST_SWITCH_POLL_US);
		exiting.found = false;
		tables_each_thread(tracer->tables, tracer->control->nr_extra_threads, find_exiting,
				   &exiting);
	}
}

int collect_snapshot(struct source *source, struct run *run, bool last)
{
	struct tracer *tracer = container_of(source, struct tracer, source);

	if (last)
		await_last_switch(tracer);
	open_spans_begin(tracer);
	if (take_census(tracer) || flush(tracer) || drain(tracer, last ? TRACER_END : TRACER_CUT))
		return -1;
	tracer->control->targets_changed = false;
	if (last)
		collect_set_urgent(false);
	run->report->end_ns = tracer_now(tracer);
	collect_notices(tracer);
	open_spans_add_present(tracer);
	collect_notices(tracer);
	open_spans_add_departed(tracer);
	tracer_count_losses(tracer);
	if (follow_restarts(tracer))
		return -1;
	restarts_note(tracer->restarts);
	/* A request that came meanwhile has been read, and must be made again. */
	tracer->drain_wanted = false;
	__atomic_store_n(&tracer->control->drain_asked, false, __ATOMIC_RELEASE);
	return tracer->ops->snapshot ? tracer->ops->snapshot(tracer, last) : 0;
}

void collect_rewind(struct tracer *tracer, const u64 *cgroups)
{
	/* No tally is numbered 0, so a hold that is all zeroes has lapsed. */
	struct tracer_control control = { .floor = 1,
					  .tail = 1,
					  .head = 1,
					  .start_ns = NEVER,
					  .workload_pid = tracer->run->workload.pid };

	memcpy(control.cgroups, cgroups, sizeof(control.cgroups));
	*tracer->control = control;
	/* Hooks that are attached go back to work with this. */
	__atomic_store_n(&tracer->control->end_ns, NEVER, __ATOMIC_RELEASE);
}

int collect_restart(struct source *source)
{
	struct tracer *tracer = container_of(source, struct tracer, source);
	const struct tracer_control ended = *tracer->control;

	tables_clear(tracer->tables);
	if (send_to_all_cpus(tracer, TRACER_SYNC))
		return -1;
	memset(tracer->globals, 0, tracer->globals_size);
	memset(tracer->lost, 0, sizeof(tracer->lost));
	collect_rewind(tracer, ended.cgroups);
	return collect_start(tracer);
}

int collect_start(struct tracer *tracer)
{
	collect_set_urgent(true);
	if (take_census(tracer) || send_command(tracer, TRACER_START, -1) || flush(tracer))
		return -1;
	tracer->control->looked_ns = tracer->control->cut_ns;
	run_starts_at(tracer->run, tracer_now(tracer));
	return 0;
}
