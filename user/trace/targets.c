// SPDX-License-Identifier: BSD-2-Clause
/* Turns the options that say who into what the BPF programs match, and into words. */
#include "trace/targets.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <sys/pidfd.h>
#include <unistd.h>

#include "host/container.h"

#define MAX_SHOWN_COMMAND 60

static void describe_names(FILE *out, const char *before, const struct name_list *list)
{
	for (size_t i = 0; i < list->count; i++)
		fprintf(out, "%s%s", i ? "," : before, list->names[i]);
}

static void describe_ids(FILE *out, const char *kind, const struct id_list *list)
{
	if (list->count > 5)
		fprintf(out, " %zu %ss", list->count, kind);
	else if (list->count)
		fprintf(out, " %s%s", kind, plural(list->count));
	for (size_t i = 0; i < list->count && list->count <= 5; i++)
		fprintf(out, "%c%u", i ? ',' : ' ', list->ids[i]);
}

static void describe_command(FILE *out, char *const *words)
{
	AUTO_FREE char *command = text_of_command(words);
	int length = strnlen(command, MAX_SHOWN_COMMAND);

	/* Cut between characters. */
	while (length && (command[length] & 0xc0) == 0x80)
		length--;
	fprintf(out, " `%.*s%s`", length, command, command[length] ? "..." : "");
}

static char *describe(const struct targets *targets, const struct options *options)
{
	AUTO_FREE char *text = NULL;
	size_t size;
	FILE *out = xopen_memstream(&text, &size);

	describe_ids(out, "pid", &options->pids);
	describe_ids(out, "tid", &options->tids);
	describe_names(out, ftell(out) ? " named " : " tasks named ", &options->comms);
	if (targets->config.workload) {
		fputs(ftell(out) ? " in" : "", out);
		describe_command(out, options->command);
	}
	describe_names(out, ftell(out) ? " in container " : " container ", &options->containers);
	describe_names(out, ftell(out) ? " in cgroup " : " cgroup ", &options->cgroups);
	if (!ftell(out))
		fputs(" all tasks", out);
	if (options->has_cpus) {
		AUTO_FREE char *list = cpu_list_string(&options->cpus);

		fprintf(out, " on CPU%s %s", strpbrk(list, ",-") ? "s" : "", list);
	}
	fclose(out);
	return xstrdup(text + 1);
}

static void add_ids(struct targets *targets, const struct id_list *list, u32 flag)
{
	for (size_t i = 0; i < list->count; i++)
		*array_push(targets->ids, targets->nr_ids) =
			(struct target_id){ list->ids[i], flag, .pidfd = -1 };
}

void targets_describe(struct targets *targets, const struct options *options)
{
	struct target_config *config = &targets->config;

	*targets = (struct targets){ 0 };
	/* Beside these, it only sets the duration. */
	config->workload = options->command && !options->all && !options->has_cpus &&
			   !options->pids.count && !options->tids.count &&
			   !options->cgroups.count && !options->containers.count;
	add_ids(targets, &options->pids, TARGET_PID);
	add_ids(targets, &options->tids, TARGET_TID);
	config->pids = options->pids.count;
	config->tids = options->tids.count;
	config->any = config->workload || options_name_tasks(options);
	config->cpus = options->has_cpus;
	memcpy(config->cpu_mask, options->cpus.words, sizeof(config->cpu_mask));
	/* The kernel cuts names short, so a program's full name should match too. */
	for (; config->nr_comms < options->comms.count; config->nr_comms++)
		strncpy((char *)config->comms[config->nr_comms],
			options->comms.names[config->nr_comms], COMM_LEN - 1);
	targets->subject = describe(targets, options);
}

static int find_task(struct target_id *target)
{
	if (kill(target->id, 0) && errno == ESRCH)
		return fail("no %s %u: it has exited, or is in another pid namespace",
			    target->flag == TARGET_PID ? "process" : "thread", target->id);
	target->pidfd = pidfd_open(target->id, 0);
	if (target->pidfd >= 0 || target->flag == TARGET_TID)
		return 0;
	if (errno == EINVAL || errno == ENOENT)
		return fail("%u is a thread, not a process: use -t %u", target->id, target->id);
	return fail("cannot watch process %u: %m", target->id);
}

static int find_cgroups(struct target_config *config, const struct name_list *paths)
{
	for (size_t i = 0; i < paths->count; i++) {
		u32 hierarchy;

		if (cgroupfs_find(paths->names[i], &hierarchy,
				  &config->cgroups[config->nr_cgroups]))
			return -1;
		if (config->nr_cgroups++ && hierarchy != config->cgroup_hierarchy)
			return fail(
				"cgroup \"%s\" is in another hierarchy than the others: keep to one",
				paths->names[i]);
		config->cgroup_hierarchy = hierarchy;
	}
	return 0;
}

/* Makes the containers' cgroups the targets; beside --cgroup, those that lie within it. */
static int target_containers(struct target_config *config, const struct hierarchy *cpu,
			     const struct name_list *paths)
{
	const struct target_config named = *config;

	if (named.nr_cgroups && named.cgroup_hierarchy != cpu->id)
		return fail("beside --container, --cgroup must be one of the cpu controller's");
	config->nr_cgroups = 0;
	for (size_t i = 0; i < paths->count; i++) {
		AUTO_FREE char *directory = xasprintf("%s%s", cpu->mount, paths->names[i]);
		bool within = !named.nr_cgroups;

		for (u32 at = 0; at < named.nr_cgroups && !within; at++) {
			AUTO_FREE char *above = cgroupfs_path(cpu, named.cgroups[at]);

			within = above && cgroup_path_is_within(paths->names[i], above);
		}
		if (!within)
			continue;
		if (config->nr_cgroups == MAX_TARGET_CGROUPS)
			return fail("--container takes at most %d: use --cgroup for their parent",
				    MAX_TARGET_CGROUPS);
		if (cgroupfs_find(directory, &config->cgroup_hierarchy,
				  &config->cgroups[config->nr_cgroups++]))
			return -1;
	}
	return config->nr_cgroups ? 0 : fail("that container is not within that cgroup: drop one");
}

static int find_containers(struct target_config *config, const struct name_list *wanted)
{
	struct runtimes *runtimes = runtimes_open(NULL);
	struct name_list paths = { 0 };
	struct hierarchy cpu;
	int result = 0;

	hierarchy_of_controller("cpu", &cpu);
	for (size_t i = 0; i < wanted->count && !result; i++)
		result = container_find(runtimes, &cpu, wanted->names[i], &paths.names,
					&paths.count);
	result = result ?: target_containers(config, &cpu, &paths);
	name_list_free(&paths);
	hierarchy_free(&cpu);
	runtimes_close(runtimes);
	return result;
}

static int find_cpus(const struct cpu_set *wanted)
{
	struct cpu_set present;

	if (cpus_read("present", &present))
		return -1;
	for (u32 cpu = 0; cpu < MAX_CPUS; cpu++) {
		if (cpu_set_has(wanted, cpu) && !cpu_set_has(&present, cpu)) {
			AUTO_FREE char *list = cpu_list_string(&present);

			return fail("no CPU %u: this machine has %s", cpu, list);
		}
	}
	return 0;
}

int targets_resolve(struct targets *targets, const struct options *options)
{
	targets_describe(targets, options);
	for (size_t i = 0; i < targets->nr_ids; i++) {
		if (find_task(&targets->ids[i]))
			return -1;
	}
	if (options->has_cpus && find_cpus(&options->cpus))
		return -1;
	if (find_cgroups(&targets->config, &options->cgroups))
		return -1;
	return options->containers.count ? find_containers(&targets->config, &options->containers)
					 : 0;
}

/* Users give a cgroup as a directory, or as a path in the hierarchy with or without its slash. */
static bool is_within(const char *mount, const char *path, const char *name)
{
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

bool targets_take_in_cgroup(const struct options *options, const struct machine *machine,
			    const char *path)
{
	for (size_t i = 0; i < options->cgroups.count; i++) {
		if (is_within(machine->cpu_hierarchy.mount, path, options->cgroups.names[i]))
			return true;
	}
	return !options->cgroups.count;
}

u32 targets_id_flags(const struct targets *targets, u32 id)
{
	u32 flags = 0;

	for (size_t i = 0; i < targets->nr_ids; i++) {
		if (targets->ids[i].id == id && !targets->ids[i].exited)
			flags |= targets->ids[i].flag;
	}
	return flags;
}

bool target_id_has_exited(const struct target_id *target)
{
	if (target->pidfd >= 0)
		return poll(&(struct pollfd){ target->pidfd, POLLIN }, 1, 0) > 0;
	return kill(target->id, 0) && errno == ESRCH;
}

bool targets_have_exited(const struct targets *targets)
{
	u32 named = 0, alive = 0;

	for (size_t i = 0; i < targets->nr_ids; i++) {
		named |= targets->ids[i].flag;
		alive |= targets->ids[i].exited ? 0 : targets->ids[i].flag;
	}
	return alive != named;
}

void targets_free(struct targets *targets)
{
	for (size_t i = 0; i < targets->nr_ids; i++) {
		if (targets->ids[i].pidfd >= 0)
			close(targets->ids[i].pidfd);
	}
	free(targets->ids);
	free(targets->subject);
}
