// SPDX-License-Identifier: BSD-2-Clause
/* The options that say who, applied to a file. Live, the kernel has applied them. */
#include "events/state.h"
#include "host/container.h"

static void match_again(void *stream, struct task *task)
{
	task->matches = task->matches && stream_matches(stream, &task->who);
}

/* Until time has passed, a better match for a name can still take the place of a worse. */
static bool cgroup_matches(struct stream *stream, u64 id)
{
	struct run *run = stream->run;
	struct stream_state *state = stream->state;
	const struct name_list *containers = &run->options->containers;
	const struct cgroup *cgroup = machine_cgroup(&run->machine, id);
	bool in_container = !containers->count;

	if (!state->choices)
		state->choices = xcalloc(containers->count + 1, sizeof(*state->choices));
	for (size_t i = 0; i < containers->count; i++) {
		struct container_choice *choice = &state->choices[i];
		u32 before = choice->match;

		in_container |= container_choose(choice, cgroup->container, cgroup->container_id,
						 containers->names[i],
						 stream->now_ns > stream->info.start_ns);
		if (before && choice->match != before)
			stream_each_task(stream, match_again, stream);
	}
	return in_container && targets_take_in_cgroup(run->options, &run->machine, cgroup->path);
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
	    !cgroup_matches(stream, who->cgroup))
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

static int check_choices(const struct stream *stream)
{
	const struct name_list *wanted = &stream->run->options->containers;
	const struct container_choice *choices = stream->state->choices;

	for (size_t i = 0; choices && i < wanted->count; i++) {
		if (choices[i].rival)
			return fail(
				"\"%s\" could be any of the containers %s, %s: name one in full, or by its id",
				wanted->names[i], choices[i].name, choices[i].rival);
	}
	return 0;
}

void stream_free_choices(struct stream *stream)
{
	for (size_t i = 0; stream->state->choices && i < stream->run->options->containers.count;
	     i++)
		container_choice_free(&stream->state->choices[i]);
	free(stream->state->choices);
}

int stream_check_matches(struct stream *stream)
{
	const struct run *run = stream->run;
	AUTO_FREE char *subject = NULL;

	if (!run->targets.config.any || stream->state->any_match)
		return check_choices(stream);
	subject = text_printable(run->targets.subject);
	return fail("%s has no task that matches %s: list what it has with "
		    "\"waitscope latency -i FILE --per-%s\"",
		    stream->info.path, subject,
		    run->options->containers.count ? "container"
		    : run->options->cgroups.count  ? "cgroup"
						   : "thread");
}
