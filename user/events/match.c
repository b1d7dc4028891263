// SPDX-License-Identifier: BSD-2-Clause
/* The options that say who, applied to a file. Live, the kernel has applied them. */
#include "events/state.h"
#include "host/container.h"

/* Users give a cgroup as a directory, or as a path in the hierarchy with or without its slash. */
static bool is_within(const struct machine *machine, const char *path, const char *name)
{
	const char *mount = machine->cpu_hierarchy.mount;
	AUTO_FREE char *wanted = NULL;
	size_t length;

	if (mount && cgroup_path_is_within(name, mount))
		name += strlen(mount);
	name += strspn(name, "/");
	for (length = strlen(name); length && name[length - 1] == '/';)
		length--;
	wanted = xasprintf("/%.*s", (int)length, name);
	return cgroup_path_is_within(path, wanted);
}

static bool cgroup_matches(struct run *run, u64 id)
{
	const struct name_list *paths = &run->options->cgroups;
	const struct name_list *containers = &run->options->containers;
	const struct cgroup *cgroup = machine_cgroup(&run->machine, id);
	bool in_path = !paths->count, in_container = !containers->count;

	for (size_t i = 0; i < paths->count && !in_path; i++)
		in_path = is_within(&run->machine, cgroup->path, paths->names[i]);
	for (size_t i = 0; i < containers->count && !in_container; i++)
		in_container = container_matches(cgroup->container, cgroup->container_id,
						 containers->names[i]);
	return in_path && in_container;
}

bool stream_matches(struct stream *stream, const struct identity *who)
{
	struct run *run = stream->run;
	const struct target_config *target = &run->targets.config;

	if (stream->state->live || !target->any)
		return true;
#define id_flags(id) targets_id_flags(&run->targets, id)
	if (!target_has_ids(target, who, id_flags) || !target_has_comm(target, who))
		return false;
	if ((run->options->cgroups.count || run->options->containers.count) &&
	    !cgroup_matches(run, who->cgroup))
		return false;
	stream->state->any_match = true;
	return true;
}

int stream_check_cpus(struct stream *stream)
{
	const struct cpu_set *recorded = stream->info.recorded_cpus;
	struct target_config *target = &stream->run->targets.config;
	struct options *options = stream->run->options;

	for (u32 cpu = 0; cpu < MAX_CPUS && options->has_cpus; cpu++) {
		if (!cpu_set_has(&options->cpus, cpu))
			continue;
		if ((stream->info.nr_cpus && cpu >= stream->info.nr_cpus) ||
		    (recorded && !cpu_set_has(recorded, cpu)))
			return fail("%s has no CPU %u: drop it from -C", stream->info.path, cpu);
	}
	if (recorded && !options->has_cpus) {
		target->cpus = true;
		memcpy(target->cpu_mask, recorded->words, sizeof(target->cpu_mask));
		options->cpus = *recorded;
		stream->run->report->cpus = &options->cpus;
	}
	return 0;
}

int stream_check_matches(struct stream *stream)
{
	const struct run *run = stream->run;
	AUTO_FREE char *subject = NULL;

	if (!run->targets.config.any || stream->state->any_match)
		return 0;
	subject = text_printable(run->targets.subject);
	return fail("%s has no task that matches %s: list what it has with "
		    "\"waitscope latency -i FILE --per-%s\"",
		    stream->info.path, subject,
		    run->options->containers.count ? "container"
		    : run->options->cgroups.count  ? "cgroup"
						   : "thread");
}
