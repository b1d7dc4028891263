// SPDX-License-Identifier: BSD-2-Clause
/* The source for every program built on bpf/tracer.bpf.h. */
#include "trace/tracer.h"

#include <bpf/bpf.h>
#include <errno.h>
#include <malloc.h>
#include <sched.h>
#include <sys/resource.h>
#include <unistd.h>

#include "trace/features.h"
#include "trace/tables.h"

/* The kernel's view of a task may lag ours for the length of a switch, but not for this long. */
#define SWITCH_LAG_NS NSEC_PER_MSEC
#define LAST_SWITCH_POLLS 50
#define LAST_SWITCH_POLL_US 200

const struct loss_kind lost_recursion = {
	"recursion", "events that the kernel skipped, as their program was running already"
};

static struct bpf_program *program(const struct tracer *tracer, const char *name)
{
	return bpf_object__find_program_by_name(*tracer->object->obj, name);
}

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

static void add_open(struct tracer *tracer, struct thread *thread, u64 now_ns)
{
	struct tally source = { thread->who, thread->cpu };

	if (!tracer->ops->add_open || !target_has_cpu(&tracer->config.target, thread->cpu))
		return;
	thread->state.edge_ns = max_u64(thread->state.edge_ns, tracer->control->start_ns);
	tracer->ops->add_open(tracer, thread, &source, now_ns);
}

/* If a switch was withheld, the thread's open spans are not what they seem. */
static bool is_trusted(const struct tracer *tracer, const struct thread *thread)
{
	u64 last_seen_ns = max_u64(thread->state.since_ns, thread->state.edge_ns);

	/* A census cannot see outside our pid namespace. */
	return thread->confirmed_stamp == thread_stamp(thread) || !thread->who.tid ||
	       last_seen_ns + SWITCH_LAG_NS >= tracer->control->census_ns;
}

static void add_thread(void *context, struct thread *thread)
{
	struct tracer *tracer = context;

	/* A program that reports no open spans has none to lose. */
	if (tracer->ops->add_open && !is_trusted(tracer, thread)) {
		if (tracer->control->end_ns != NEVER) /* else its next switch will count it */
			report_lose(tracer->run->report, &core_losses[LOST_SWITCH], 1);
		if (!tracer->wants_stale_threads)
			return;
		thread->state.phase = PHASE_UNKNOWN;
	}
	add_open(tracer, thread, tracer_now(tracer));
}

/* A container that restarts gets a new cgroup, which the programs do not know. */
static void note_if_target(const struct tracer *tracer, const struct cgroup *removed)
{
	const struct target_config *target = &tracer->config.target;

	for (u32 i = 0; i < target->nr_cgroups; i++) {
		if (target->cgroups[i] == removed->id &&
		    target->cgroup_hierarchy == tracer->config.cgroup_hierarchy)
			report_note(tracer->run->report,
				    "%s ended during the trace; a restart of it is not traced.",
				    removed->container ?: removed->path);
	}
}

static int on_notice(void *context, void *data, size_t size)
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
	if (notice->kind == NOTICE_THREAD_LEFT) {
		AUTO_FREE struct thread *thread = xcalloc(1, tables_thread_size(tracer->tables));

		memcpy(thread, notice + 1, tables_thread_size(tracer->tables));
		add_open(tracer, thread, notice->time_ns);
		return 0;
	}
	if (notice->kind == NOTICE_CGROUP_MADE || notice->kind == NOTICE_CGROUP_REMOVED) {
		struct cgroup *cgroup =
			machine_learn_cgroup(&tracer->run->machine, body->id, body->path);

		cgroup->removed_ns = notice->kind == NOTICE_CGROUP_REMOVED ? notice->time_ns : 0;
		if (cgroup->removed_ns)
			note_if_target(tracer, cgroup);
	}
	if (tracer->ops->notice)
		tracer->ops->notice(tracer, notice, size);
	return 0;
}

static void read_notices(void *context)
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

static int on_notices(void *context)
{
	struct tracer *tracer = context;

	read_notices(tracer);
	if (tracer->census_wanted && take_census(tracer))
		return -1;
	/* Looking up a cgroup during a drain can swallow the next request for one. */
	while (tracer->drain_wanted) {
		tracer->drain_wanted = false;
		if (drain(tracer, TRACER_RETIRE))
			return -1;
	}
	return 0;
}

static void add_losses(struct tracer *tracer)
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
static void set_urgent(bool urgent)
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
	struct exiting exiting = { tracer->config.target.workload_pid, true };

	if (!exiting.pid || tracer->run->workload.pid)
		return;
	for (int polls = 0; polls < LAST_SWITCH_POLLS && exiting.found; polls++) {
		if (polls)
			usleep(LAST_SWITCH_POLL_US);
		exiting.found = false;
		tables_each_thread(tracer->tables, tracer->control->nr_extra_threads, find_exiting,
				   &exiting);
	}
}

static int snapshot(struct source *source, struct run *run, bool last)
{
	struct tracer *tracer = container_of(source, struct tracer, source);

	if (last)
		await_last_switch(tracer);
	if (take_census(tracer) || flush(tracer) || drain(tracer, last ? TRACER_END : TRACER_CUT))
		return -1;
	if (last)
		set_urgent(false);
	run->report->end_ns = tracer_now(tracer);
	read_notices(tracer);
	tables_each_thread(tracer->tables, tracer->control->nr_extra_threads, add_thread, tracer);
	add_losses(tracer);
	/* A request that came meanwhile has been read, and must be made again. */
	tracer->drain_wanted = false;
	__atomic_store_n(&tracer->control->drain_asked, false, __ATOMIC_RELEASE);
	return tracer->ops->snapshot ? tracer->ops->snapshot(tracer, last) : 0;
}

static void target_exited(struct source *source, struct run *run, u32 id)
{
	struct tracer *tracer = container_of(source, struct tracer, source);

	tables_set_target_id(tracer->tables, id, targets_id_flags(&run->targets, id));
}

int tracer_adopt(struct tracer *tracer, void *opened, struct bpf_object_skeleton *object,
		 struct tracer_config *rodata, struct tracer_control *control)
{
	tracer->skeleton = opened;
	tracer->object = object;
	tracer->rodata = rodata;
	tracer->control = control;
	return 0;
}

/* Each hook costs time to load and attach, so a run gets only those that it needs. */
static void choose_programs(const struct tracer *tracer)
{
	bpf_program__set_autoload(program(tracer, "on_waking"), tracer->config.from_waking);
	bpf_program__set_autoload(program(tracer, "on_cgroup_attach"),
				  tracer->config.target.nr_cgroups || tracer->watches_moves);
	bpf_program__set_autoload(program(tracer, "on_cgroup_mkdir"), tracer->watches_new_cgroups);
	bpf_program__set_autoattach(program(tracer, "census"), false);
}

static int open_program(struct tracer *tracer, struct run *run)
{
	struct table_sizes sizes;

	route_libbpf_messages();
	tracer->run = run;
	tracer->nr_cpus = libbpf_num_possible_cpus();
	tracer->config = (struct tracer_config){
		.target = run->targets.config,
		.pid_ns = our_pid_namespace(),
		.cgroup_hierarchy = run->machine.cpu_hierarchy.id,
		.comm_is_padded = kernel_pads_task_names(),
		.tally_by_cpu = grouping_is_by_cpu(run->options->grouping),
	};
	tracer->watches_moves |=
		run->options->grouping == GROUP_CGROUP || run->options->grouping == GROUP_CONTAINER;
	tracer->watches_new_cgroups |= grouping_shows_containers(run->options->grouping);
	if (tracer->ops->open(tracer))
		return -1;
	sizes = (struct table_sizes){ run->options->max_threads, tracer->nr_tallies,
				      tracer->tally_size, tracer->nr_cpus, run->targets.nr_ids };
	tracer->tables = tables_new(*tracer->object->obj, &sizes, &tracer->config);
	*tracer->rodata = tracer->config;
	/* No tally is numbered 0, so a hold that is all zeroes has lapsed. */
	*tracer->control = (struct tracer_control){
		.floor = 1, .tail = 1, .head = 1, .start_ns = NEVER, .end_ns = NEVER
	};
	choose_programs(tracer);
	return 0;
}

/* Returns what went wrong, for the caller to free; or NULL. */
static char *load_and_attach(struct tracer *tracer)
{
	const struct targets *targets = &tracer->run->targets;
	int error = bpf_object__load_skeleton(tracer->object) ?: tables_map(tracer->tables);

	for (size_t i = 0; i < targets->nr_ids && !error; i++)
		error = tables_set_target_id(tracer->tables, targets->ids[i].id,
					     targets_id_flags(targets, targets->ids[i].id));
	if (error)
		return bpf_failure("load", error);
	/* libbpf has just freed its copy of the kernel's BTF. */
	malloc_trim(0);
	tracer->command = program(tracer, "command");
	error = bpf_object__attach_skeleton(tracer->object);
	if (error)
		return bpf_failure("attach", error);
	tracer->census = bpf_program__attach_iter(program(tracer, "census"), NULL);
	if (tracer->census)
		tracer->notices = ring_buffer__new(
			bpf_object__find_map_fd_by_name(*tracer->object->obj, "notices"), on_notice,
			tracer, NULL);
	return tracer->notices ? NULL : bpf_failure("attach", -errno);
}

static void watch_containers(struct run *run)
{
	int fd = machine_watch_containers(&run->machine);

	if (fd >= 0)
		run_watch(run, fd, machine_name_containers, &run->machine);
}

static int start(struct source *source, struct run *run)
{
	struct tracer *tracer = container_of(source, struct tracer, source);
	AUTO_FREE char *problem = bpf_obstacle();

	if (!problem && open_program(tracer, run))
		return -1;
	if (problem || (problem = load_and_attach(tracer)))
		return fail("%s", problem);
	if (tracer->watches_new_cgroups)
		watch_containers(run);
	if (tracer->ops->attach && tracer->ops->attach(tracer))
		return -1;
	run_watch(run, ring_buffer__epoll_fd(tracer->notices), on_notices, tracer);
	run->machine.catch_up = read_notices;
	run->machine.catch_up_context = tracer;
	set_urgent(true);
	if (take_census(tracer) || send_command(tracer, TRACER_START, -1) || flush(tracer))
		return -1;
	run_starts_at(run, tracer_now(tracer));
	return 0;
}

static void stop(struct source *source)
{
	struct tracer *tracer = container_of(source, struct tracer, source);

	set_urgent(false);
	if (tracer->run)
		tracer->run->machine.catch_up = NULL;
	if (tracer->ops->close)
		tracer->ops->close(tracer);
	ring_buffer__free(tracer->notices);
	bpf_link__destroy(tracer->census);
	tables_free(tracer->tables);
	if (tracer->object)
		bpf_object__destroy_skeleton(tracer->object);
	free(tracer->skeleton);
}

void tracer_init(struct tracer *tracer, const struct tracer_ops *ops, void *context)
{
	*tracer = (struct tracer){ { start, snapshot, stop, target_exited }, ops, context };
}

bool tracer_check(struct tracer *tracer, char **detail)
{
	struct options options = { 0 };
	struct run run = { .options = &options };

	*detail = bpf_obstacle();
	if (!*detail)
		*detail = open_program(tracer, &run) ? xstrdup("its BPF object did not open")
						     : load_and_attach(tracer);
	stop(&tracer->source);
	tracer->run = NULL;
	return !*detail;
}
