// SPDX-License-Identifier: BSD-2-Clause
/* What reports need to know of the traced machine. A live one is read as questions come up. */
#include "host/machine.h"

#include <sys/inotify.h>
#include <sys/stat.h>
#include <unistd.h>

#include "host/container.h"

#define ROOT_CGROUP_ID 1
#define INITIAL_PID_NS 0xEFFFFFFC

u32 our_pid_namespace(void)
{
	struct stat namespace;

	if (stat("/proc/self/ns/pid", &namespace) || namespace.st_ino == INITIAL_PID_NS)
		return 0;
	return namespace.st_ino;
}

void machine_open(struct machine *machine)
{
	*machine = (struct machine){ .live = true, .runtimes = runtimes_open(NULL) };
	hierarchy_of_controller("cpu", &machine->cpu_hierarchy);
}

static void cgroup_free(struct cgroup *cgroup)
{
	free(cgroup->path);
	free(cgroup->container);
	free(cgroup->container_id);
	free(cgroup);
}

void machine_close(struct machine *machine)
{
	hash_destroy(machine->cgroups, cgroup_free);
	hierarchy_free(&machine->cpu_hierarchy);
	topology_free(&machine->topology);
	runtimes_close(machine->runtimes);
}

const struct cpu_place *machine_cpu(struct machine *machine, u32 cpu)
{
	if (machine->live && !topology_place(&machine->topology, cpu)->present)
		topology_read(&machine->topology);
	return topology_place(&machine->topology, cpu);
}

static struct cgroup *find_cgroup(const struct machine *machine, u64 id)
{
	struct cgroup *cgroup;

	HASH_FIND(hh, machine->cgroups, &id, sizeof(id), cgroup);
	return cgroup;
}

void cgroup_set_container(struct cgroup *cgroup, const char *name, const char *id)
{
	free(cgroup->container);
	free(cgroup->container_id);
	cgroup->container = xstrdup(name);
	cgroup->container_id = xstrdup(id);
}

static bool find_container(const struct machine *machine, struct cgroup *cgroup)
{
	struct container container;

	if (!machine->runtimes || !container_identify(machine->runtimes, cgroup->path, &container))
		return false;
	cgroup_set_container(cgroup, container.name, container.id);
	container_release(&container);
	return true;
}

struct cgroup *machine_learn_cgroup(struct machine *machine, u64 id, const char *path)
{
	struct cgroup *cgroup = find_cgroup(machine, id);

	if (cgroup)
		return cgroup;
	cgroup = xcalloc(1, sizeof(*cgroup));
	cgroup->id = id;
	cgroup->path = xstrdup(path);
	find_container(machine, cgroup);
	HASH_ADD(hh, machine->cgroups, id, sizeof(cgroup->id), cgroup);
	return cgroup;
}

struct cgroup *machine_cgroup(struct machine *machine, u64 id)
{
	struct cgroup *cgroup = find_cgroup(machine, id);
	AUTO_FREE char *path = NULL;

	if (cgroup)
		return cgroup;
	if (machine->live)
		path = cgroupfs_path(&machine->cpu_hierarchy, id);
	if (!path && machine->catch_up)
		machine->catch_up(machine->catch_up_context);
	if (!path)
		path = xasprintf("(cgroup %llu)", id);
	return machine_learn_cgroup(machine, id, path);
}

static void learn_cgroup(void *machine, u64 id, const char *path)
{
	machine_learn_cgroup(machine, id, path);
}

int machine_watch_containers(struct machine *machine)
{
	const char *mount = machine->cpu_hierarchy.mount;
	struct runtimes *runtimes = machine->runtimes;
	struct stat root;

	if (mount && !stat(mount, &root) && root.st_ino != ROOT_CGROUP_ID)
		say("%s shows only a part of the cgroups, so the rest have no names: "
		    "share the host's cgroup namespace and its /sys/fs/cgroup",
		    mount);
	runtimes->inotify_fd = inotify_init1(IN_NONBLOCK | IN_CLOEXEC);
	runtimes_freeze(runtimes);
	cgroupfs_walk(&machine->cpu_hierarchy, learn_cgroup, machine);
	runtimes_thaw(runtimes);
	return runtimes->inotify_fd;
}

int machine_name_containers(void *context)
{
	struct machine *machine = context;
	char events[4096];

	while (read(machine->runtimes->inotify_fd, events, sizeof(events)) > 0)
		;
	runtimes_freeze(machine->runtimes);
	for_each_entry(cgroup, machine->cgroups) {
		if (!cgroup->container && find_container(machine, cgroup) &&
		    machine->container_named)
			machine->container_named(machine->container_named_context, cgroup);
	}
	runtimes_thaw(machine->runtimes);
	return 0;
}

void machine_hold_cgroup(struct machine *machine, u64 id)
{
	struct cgroup *cgroup = find_cgroup(machine, id);

	if (cgroup)
		cgroup->held = true;
}

void machine_expire_cgroups(struct machine *machine, u64 ns)
{
	struct cgroup *cgroup = machine->cgroups, *next;

	/* Rebuilding costs what the scan does, and keeps the table's buckets in proportion. */
	HASH_CLEAR(hh, machine->cgroups);
	for (; cgroup; cgroup = next) {
		next = cgroup->hh.next;
		if (cgroup->removed_ns && cgroup->removed_ns < ns && !cgroup->held) {
			cgroup_free(cgroup);
			continue;
		}
		cgroup->held = false;
		HASH_ADD(hh, machine->cgroups, id, sizeof(cgroup->id), cgroup);
	}
}
