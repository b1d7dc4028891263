// SPDX-License-Identifier: BSD-2-Clause
/* What reports need to know of the traced machine. A live one is read as questions come up. */
#include "host/machine.h"

void machine_open(struct machine *machine)
{
	*machine = (struct machine){ .live = true };
	hierarchy_of_controller("cpu", &machine->cpu_hierarchy);
}

static void cgroup_free(struct cgroup *cgroup)
{
	free(cgroup->path);
	free(cgroup);
}

void machine_close(struct machine *machine)
{
	hash_destroy(machine->cgroups, cgroup_free);
	hierarchy_free(&machine->cpu_hierarchy);
	topology_free(&machine->topology);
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

struct cgroup *machine_learn_cgroup(struct machine *machine, u64 id, const char *path)
{
	struct cgroup *cgroup = find_cgroup(machine, id);

	if (cgroup)
		return cgroup;
	cgroup = xcalloc(1, sizeof(*cgroup));
	cgroup->id = id;
	cgroup->path = xstrdup(path);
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

void machine_expire_cgroups(struct machine *machine, u64 ns)
{
	struct cgroup *cgroup = machine->cgroups, *next;

	/* Rebuilding costs what the scan does, and keeps the table's buckets in proportion. */
	HASH_CLEAR(hh, machine->cgroups);
	for (; cgroup; cgroup = next) {
		next = cgroup->hh.next;
		if (cgroup->removed_ns && cgroup->removed_ns < ns)
			cgroup_free(cgroup);
		else
			HASH_ADD(hh, machine->cgroups, id, sizeof(cgroup->id), cgroup);
	}
}
