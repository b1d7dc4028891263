// SPDX-License-Identifier: BSD-2-Clause
/* Finds the successor of a target cgroup: by its container's or pod's name, or else by its path. */
#include "trace/restarts.h"

#include <errno.h>
#include <sys/stat.h>

#include "host/container.h"

struct followed {
	char *path;
	char *name; /* of the container or pod, or NULL */
	bool is_pod;
	bool is_down;
	bool is_news; /* that it is down */
	u32 restarts;
};

struct restarts {
	struct run *run;
	u64 *ids;
	u32 count;
	struct followed all[MAX_TARGET_CGROUPS];
};

/* A pod's own cgroup has no name, but those of its containers are NAMESPACE/POD/CONTAINER. */
static void find_name(struct followed *target, const struct machine *machine)
{
	for_each_entry(cgroup, machine->cgroups) {
		if (!cgroup->container || !cgroup_path_is_within(cgroup->path, target->path))
			continue;
		target->name = xstrdup(cgroup->container);
		target->is_pod =
			strcmp(cgroup->path, target->path) != 0 && strchr(target->name, '/');
		if (target->is_pod)
			*strrchr(target->name, '/') = '\0';
		return;
	}
}

/* It may have gone, and its successor have come, before the hooks were attached. */
static void catch_up(struct machine *machine, struct cgroup *cgroup)
{
	AUTO_FREE char *directory = xasprintf("%s%s", machine->cpu_hierarchy.mount, cgroup->path);
	struct stat found;
	bool exists = !stat(directory, &found);

	/* Its path is not known where only a part of the hierarchy is mounted. */
	if (*cgroup->path != '/' || (exists ? found.st_ino == cgroup->id : errno != ENOENT))
		return;
	cgroup->removed_ns = monotonic_ns();
	if (exists)
		machine_learn_cgroup(machine, found.st_ino, cgroup->path);
}

struct restarts *restarts_new(struct run *run, u64 *ids)
{
	struct restarts *restarts = xcalloc(1, sizeof(*restarts));

	*restarts = (struct restarts){ run, ids, run->targets.config.nr_cgroups };
	for (u32 i = 0; i < restarts->count; i++) {
		struct cgroup *cgroup = machine_cgroup(&run->machine, ids[i]);

		catch_up(&run->machine, cgroup);
		restarts->all[i].path = xstrdup(cgroup->path);
		if (run->options->containers.count)
			find_name(&restarts->all[i], &run->machine);
	}
	restarts_follow(restarts);
	return restarts;
}

void restarts_free(struct restarts *restarts)
{
	for (u32 i = 0; restarts && i < restarts->count; i++) {
		free(restarts->all[i].path);
		free(restarts->all[i].name);
	}
	free(restarts);
}

/* --cgroup may have been given in a way that only the file system can resolve. */
static bool may_move(const struct run *run, const char *from, const char *to)
{
	return !strncmp(from, to, basename(from) - from) ||
	       targets_take_in_cgroup(run->options, &run->machine, to);
}

/* Parents come before their children, so the first cgroup of that name is the container's own. */
static void find_new_path(const struct restarts *restarts, struct followed *target)
{
	for_each_entry(cgroup, restarts->run->machine.cgroups) {
		size_t length;

		if (cgroup->removed_ns || !container_is_or_is_in(cgroup->container, target->name) ||
		    !may_move(restarts->run, target->path, cgroup->path))
			continue;
		length = target->is_pod ? pod_path_length(cgroup->path) : 0;
		free(target->path);
		target->path =
			xasprintf("%.*s", (int)(length ?: strlen(cgroup->path)), cgroup->path);
		return;
	}
}

static u64 successor(const struct restarts *restarts, struct followed *target)
{
	if (target->name)
		find_new_path(restarts, target);
	for_each_entry(cgroup, restarts->run->machine.cgroups) {
		if (!cgroup->removed_ns && !strcmp(cgroup->path, target->path))
			return cgroup->id;
	}
	return 0;
}

bool restarts_follow(struct restarts *restarts)
{
	bool found = false;

	for (u32 i = 0; restarts && i < restarts->count; i++) {
		struct followed *target = &restarts->all[i];
		u64 id;

		if (!target->is_down)
			target->is_down = target->is_news =
				machine_cgroup(&restarts->run->machine, restarts->ids[i])
					->removed_ns;
		id = target->is_down ? successor(restarts, target) : 0;
		if (!id)
			continue;
		__atomic_store_n(&restarts->ids[i], id, __ATOMIC_RELAXED);
		target->is_down = target->is_news = false;
		target->restarts++;
		found = true;
	}
	return found;
}

void restarts_note(struct restarts *restarts)
{
	for (u32 i = 0; restarts && i < restarts->count; i++) {
		struct followed *target = &restarts->all[i];
		const char *name = target->name ?: target->path;

		if (target->restarts)
			report_note(restarts->run->report,
				    "%s restarted %u time%s, and was followed.", name,
				    target->restarts, plural(target->restarts));
		if (target->is_news)
			report_note(restarts->run->report, "%s ended during the trace.", name);
		target->restarts = 0;
		target->is_news = false;
	}
}
