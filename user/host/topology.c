// SPDX-License-Identifier: BSD-2-Clause
/* Reads the CPUs' topology from sysfs. */
#include "host/topology.h"

#include <glob.h>

#include "util/alloc.h"
#include "util/file.h"

#define CPU_DIR "/sys/devices/system/cpu"

int cpus_read(const char *which, struct cpu_set *set)
{
	AUTO_FREE char *list = read_text(CPU_DIR "/%s", which);

	*set = (struct cpu_set){ 0 };
	if (!list || !parse_cpu_list(list, set))
		return fail("cannot read " CPU_DIR "/%s: mount sysfs on /sys", which);
	return 0;
}

/* Architectures without such a level say -1, or nothing. */
static int read_id(u32 cpu, const char *name)
{
	s64 id = read_number(0, CPU_DIR "/cpu%u/topology/%s", cpu, name);

	return id < 0 ? 0 : id;
}

static void read_last_cache(u32 cpu, struct cpu_place *place)
{
	for (int index = 0;; index++) {
		AUTO_FREE char *dir = xasprintf(CPU_DIR "/cpu%u/cache/index%d", cpu, index);
		int level = read_number(-1, "%s/level", dir);

		if (level < 0)
			return;
		if (level <= place->cache_level)
			continue;
		place->cache_level = level;
		/* A cache without an id goes by the first CPU that shares it, as in perf. */
		place->cache = read_number(read_number(0, "%s/shared_cpu_list", dir), "%s/id", dir);
	}
}

static int read_node(u32 cpu)
{
	AUTO_FREE char *pattern = xasprintf(CPU_DIR "/cpu%u/node[0-9]*", cpu);
	glob_t found;
	int node = 0;

	if (!glob(pattern, 0, NULL, &found))
		node = strtol(strrchr(found.gl_pathv[0], '/') + strlen("/node"), NULL, 10);
	globfree(&found);
	return node;
}

struct cpu_place *topology_place(struct topology *topology, u32 cpu)
{
	while (topology->nr_cpus <= cpu)
		array_push(topology->cpus, topology->nr_cpus)->present = false;
	return &topology->cpus[cpu];
}

void topology_read(struct topology *topology)
{
	struct cpu_set online;

	if (cpus_read("online", &online))
		return;
	for (u32 cpu = 0; cpu < MAX_CPUS; cpu++) {
		struct cpu_place *place;

		if (!cpu_set_has(&online, cpu))
			continue;
		place = topology_place(topology, cpu);
		if (place->present)
			continue;
		place->present = true;
		place->socket = read_id(cpu, "physical_package_id");
		place->die = read_id(cpu, "die_id");
		place->cluster = read_id(cpu, "cluster_id");
		place->core = read_id(cpu, "core_id");
		place->node = read_node(cpu);
		read_last_cache(cpu, place);
	}
}

void topology_free(struct topology *topology)
{
	free(topology->cpus);
	*topology = (struct topology){ 0 };
}
