// SPDX-License-Identifier: BSD-2-Clause
/* Loads and attaches a program built on bpf/tracer.bpf.h, and lets it go again. */
#include "trace/tracer.h"

#include <errno.h>

#include "trace/collect.h"
#include "trace/features.h"
#include "trace/open_spans.h"
#include "trace/restarts.h"
#include "trace/tables.h"

static struct bpf_program *program(const struct tracer *tracer, const char *name)
{
	return bpf_object__find_program_by_name(*tracer->object->obj, name);
}

static void target_exited(struct source *source, struct run *run, u32 id)
{
	struct tracer *tracer = container_of(source, struct tracer, source);

	tables_set_target_id(tracer->tables, id, targets_id_flags(&run->targets, id));
}

/* Only the cpu controller's hierarchy is watched for cgroups that come and go. */
static bool follows_restarts(const struct tracer *tracer)
{
	const struct tracer_config *config = &tracer->config;

	return config->target.nr_cgroups &&
	       config->target.cgroup_hierarchy == config->cgroup_hierarchy;
}

/* Each hook costs time to load and attach, so a run gets only those that it needs. */
static void choose_programs(const struct tracer *tracer)
{
	bpf_program__set_autoload(program(tracer, "on_waking"), tracer->config.from_waking);
	bpf_program__set_autoload(program(tracer, "on_cgroup_attach"),
				  tracer->config.target.nr_cgroups || tracer->watches_moves);
	bpf_program__set_autoload(program(tracer, "on_cgroup_mkdir"),
				  tracer->watches_new_cgroups || follows_restarts(tracer));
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
	tracer->watches_new_cgroups |=
		grouping_shows_containers(run->options->grouping) || run->options->containers.count;
	/* Now, as one of them may be gone by the time that the programs have loaded. */
	for (u32 i = 0; follows_restarts(tracer) && i < tracer->config.target.nr_cgroups; i++)
		machine_cgroup(&run->machine, tracer->config.target.cgroups[i]);
	if (tracer->ops->open(tracer))
		return -1;
	sizes = (struct table_sizes){ run->options->max_threads, tracer->nr_tallies,
				      tracer->tally_size, tracer->nr_cpus, run->targets.nr_ids };
	tracer->tables = tables_new(*tracer->object->obj, &sizes, &tracer->config);
	*tracer->rodata = tracer->config;
	collect_rewind(tracer, tracer->config.target.cgroups);
	choose_programs(tracer);
	return 0;
}

/* Returns what went wrong, for the caller to free; or NULL. */
static char *load_and_attach(struct tracer *tracer)
{
	const struct targets *targets = &tracer->run->targets;
	int error = kernel_types_load(tracer->object) ?: tables_map(tracer->tables);

	for (size_t i = 0; i < targets->nr_ids && !error; i++)
		error = tables_set_target_id(tracer->tables, targets->ids[i].id,
					     targets_id_flags(targets, targets->ids[i].id));
	if (error)
		return bpf_failure("load", error);
	tracer->command = program(tracer, "command");
	error = bpf_object__attach_skeleton(tracer->object);
	if (error)
		return bpf_failure("attach", error);
	tracer->census = bpf_program__attach_iter(program(tracer, "census"), NULL);
	if (tracer->census)
		tracer->notices = ring_buffer__new(
			bpf_object__find_map_fd_by_name(*tracer->object->obj, "notices"),
			collect_notice, tracer, NULL);
	return tracer->notices ? NULL : bpf_failure("attach", -errno);
}

static int name_containers(void *context)
{
	struct tracer *tracer = context;

	return machine_name_containers(&tracer->run->machine) ?: collect_when_asked(tracer);
}

static void watch_containers(struct tracer *tracer)
{
	int fd = machine_watch_containers(&tracer->run->machine);

	if (fd >= 0)
		run_watch(tracer->run, fd, name_containers, tracer);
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
		watch_containers(tracer);
	if (follows_restarts(tracer))
		tracer->restarts = restarts_new(run, tracer->control->cgroups);
	if (tracer->ops->attach && tracer->ops->attach(tracer))
		return -1;
	kernel_types_release();
	run_watch(run, ring_buffer__epoll_fd(tracer->notices), collect_when_asked, tracer);
	run->machine.catch_up = collect_notices;
	run->machine.catch_up_context = tracer;
	return collect_start(tracer);
}

/* Where a tracepoint has two, removing the first one first waits for a grace period. */
static void detach_in_reverse(struct bpf_object_skeleton *object)
{
	for (int i = object->prog_cnt; i--;) {
		bpf_link__destroy(*object->progs[i].link);
		*object->progs[i].link = NULL;
	}
}

static void stop(struct source *source)
{
	struct tracer *tracer = container_of(source, struct tracer, source);

	collect_set_urgent(false);
	if (tracer->run)
		tracer->run->machine.catch_up = NULL;
	if (tracer->ops->close)
		tracer->ops->close(tracer);
	open_spans_free(&tracer->open_spans);
	restarts_free(tracer->restarts);
	ring_buffer__free(tracer->notices);
	bpf_link__destroy(tracer->census);
	tables_free(tracer->tables);
	if (tracer->object) {
		detach_in_reverse(tracer->object);
		bpf_object__destroy_skeleton(tracer->object);
	}
	free(tracer->skeleton);
	kernel_types_release();
}

void tracer_init(struct tracer *tracer, const struct tracer_ops *ops, void *context)
{
	*tracer = (struct tracer){
		{ start, collect_snapshot, stop, target_exited, collect_restart }, ops, context
	};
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
