// SPDX-License-Identifier: BSD-2-Clause
/* The groupings. Topology rows carry the labels of perf stat. */
#include "report/group.h"

static const struct {
	const char *name;
	const char *heading;
} groupings[] = {
	[GROUP_COMM] = { "comm", "TASK" },
	[GROUP_THREAD] = { "thread", "THREAD" },
	[GROUP_PROCESS] = { "process", "PROCESS" },
	[GROUP_CGROUP] = { "cgroup", "CGROUP" },
	[GROUP_CONTAINER] = { "container", "CONTAINER" },
	[GROUP_CPU] = { "cpu", "CPU" },
	[GROUP_CORE] = { "core", "CORE" },
	[GROUP_CLUSTER] = { "cluster", "CLUSTER" },
	[GROUP_CACHE] = { "cache", "CACHE" },
	[GROUP_DIE] = { "die", "DIE" },
	[GROUP_SOCKET] = { "socket", "SOCKET" },
	[GROUP_NODE] = { "node", "NODE" },
	[GROUP_NONE] = { "none", "NAME" },
};

const char *grouping_name(enum grouping grouping)
{
	return groupings[grouping].name;
}

const char *grouping_heading(enum grouping grouping)
{
	return groupings[grouping].heading;
}

static u64 pair(int high, int low)
{
	return (u64)(u32)high << 32 | (u32)low;
}

/* The numbers also put the groups in order. */
static struct group_key cpu_key(enum grouping grouping, struct machine *machine, u32 cpu)
{
	const struct cpu_place *place = machine_cpu(machine, cpu);
	u64 die = pair(place->socket, place->die);

	switch (grouping) {
	case GROUP_CPU:
		return (struct group_key){ { cpu }, "" };
	case GROUP_CORE:
		return (struct group_key){ { die, place->core }, "", !place->present };
	case GROUP_CLUSTER:
		return (struct group_key){ { die, place->cluster }, "", !place->present };
	case GROUP_CACHE:
		return (struct group_key){ { die, pair(place->cache_level, place->cache) },
					   "",
					   !place->present };
	case GROUP_DIE:
		return (struct group_key){ { die }, "", !place->present };
	case GROUP_SOCKET:
		return (struct group_key){ { place->socket }, "", !place->present };
	default:
		return (struct group_key){ { place->node }, "", !place->present };
	}
}

struct group_key group_key(enum grouping grouping, struct machine *machine,
			   const struct identity *who, u32 cpu)
{
	if (grouping == GROUP_NONE)
		return (struct group_key){ .text = "" };
	if (grouping_is_by_cpu(grouping))
		return cpu_key(grouping, machine, cpu);
	if (!who)
		return (struct group_key){ .text = "", .other = true };

	switch (grouping) {
	case GROUP_THREAD:
		return (struct group_key){ { who->tid, who->born_ns }, "" };
	case GROUP_PROCESS:
		return (struct group_key){ { who->pid, who->process_born_ns }, "" };
	case GROUP_CGROUP:
		return (struct group_key){ .text = machine_cgroup(machine, who->cgroup)->path };
	case GROUP_CONTAINER:
		return (struct group_key){ .text = machine_cgroup(machine, who->cgroup)->container
							   ?: HOST_ROW_NAME };
	default:
		return (struct group_key){ .text = who->comm };
	}
}

static char *cpu_name(enum grouping grouping, const struct cpu_place *place, u32 cpu)
{
	switch (grouping) {
	case GROUP_CPU:
		return xasprintf("CPU%u", cpu);
	case GROUP_CORE:
		return xasprintf("S%d-D%d-C%d", place->socket, place->die, place->core);
	case GROUP_CLUSTER:
		return xasprintf("S%d-D%d-CLS%d", place->socket, place->die, place->cluster);
	case GROUP_CACHE:
		return xasprintf("S%d-D%d-L%d-ID%d", place->socket, place->die, place->cache_level,
				 place->cache);
	case GROUP_DIE:
		return xasprintf("S%d-D%d", place->socket, place->die);
	case GROUP_SOCKET:
		return xasprintf("S%d", place->socket);
	default:
		return xasprintf("N%d", place->node);
	}
}

char *group_name(enum grouping grouping, struct machine *machine, const struct identity *who,
		 u32 cpu)
{
	struct group_key key = group_key(grouping, machine, who, cpu);

	if (key.other)
		return xstrdup("(other)");
	if (grouping_is_by_cpu(grouping))
		return cpu_name(grouping, machine_cpu(machine, cpu), cpu);
	if (who && (grouping == GROUP_THREAD || grouping == GROUP_PROCESS))
		return xstrdup(who->comm);
	return xstrdup(key.text);
}

u32 group_count_cpus(enum grouping grouping, struct machine *machine, u32 cpu,
		     const struct cpu_set *among)
{
	struct group_key key = cpu_key(grouping, machine, cpu);
	u32 count = 0;

	if (grouping == GROUP_CPU)
		return 1;
	for (u32 other = 0; other < machine->topology.nr_cpus; other++) {
		struct group_key its;

		if (!machine->topology.cpus[other].present || (among && !cpu_set_has(among, other)))
			continue;
		its = cpu_key(grouping, machine, other);
		count += !memcmp(its.numbers, key.numbers, sizeof(key.numbers));
	}
	return count;
}
