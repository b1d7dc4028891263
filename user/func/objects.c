// SPDX-License-Identifier: BSD-2-Clause
/* Finds the files that the OBJECT of OBJECT:SYMBOL means, as the targets see them. */
#include "func/objects.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "util/file.h"

#ifdef __aarch64__
#define TRIPLET "aarch64-linux-gnu"
#else
#define TRIPLET "x86_64-linux-gnu"
#endif

#define LIBRARY_PATH \
	"/usr/local/lib:/lib/" TRIPLET ":/usr/lib/" TRIPLET ":/lib64:/usr/lib64:/lib:/usr/lib"

/* "libc", "c" and "libc.so.6" all name libc.so.6, and libc-2.31.so too. */
static bool names_library(const char *name, const char *file)
{
	size_t length = strlen(name);

	if (!strncmp(file, "lib", 3) && strncmp(file, name, length) != 0)
		file += 3;
	if (strncmp(file, name, length) != 0)
		return false;
	file += length;
	if (*file == '-')
		file += strspn(file, "-.0123456789") - 1;
	return !strncmp(file, ".so", 3) || (strstr(name, ".so") && (!*file || *file == '.'));
}

/* Through /proc, which reaches the very file even if another has its name by now. */
static struct binary *open_held(const char *link, const char *path, const char *root)
{
	int fd = open(link, O_RDONLY | O_CLOEXEC);
	struct binary *binary = binary_new(path);

	if (fd >= 0 && binary_attach(binary, fd, root))
		return binary;
	binary_free(binary);
	return NULL;
}

static struct binary *open_mapped(u32 pid, const char *name, const char *root)
{
	AUTO_FREE char *maps = read_text("/proc/%u/maps", pid);

	for (char *rest = maps, *line; (line = strsep(&rest, "\n"));) {
		char *path = strchr(line, '/'), *end, *deleted = strstr(line, " (deleted)");
		u64 low = strtoull(line, &end, 16);
		AUTO_FREE char *link = NULL;

		if (!path || strchr(line, ' ')[3] != 'x')
			continue;
		if (deleted)
			*deleted = '\0';
		if (strcmp(name, path) != 0 && strcmp(name, basename(path)) != 0 &&
		    !names_library(name, basename(path)))
			continue;
		link = xasprintf("/proc/%u/map_files/%llx-%llx", pid, low,
				 strtoull(end + 1, NULL, 16));
		return open_held(link, path, root) ?: binary_open(root, path);
	}
	return NULL;
}

static struct binary *open_library_in(const char *root, const char *directory, const char *name)
{
	AUTO_FREE char *listed = xasprintf("%s%s", root ?: "", directory);
	DIR *entries = opendir(listed);
	struct binary *binary = NULL;

	for (struct dirent *entry; entries && !binary && (entry = readdir(entries));) {
		AUTO_FREE char *path = NULL;

		if (!names_library(name, entry->d_name))
			continue;
		path = xasprintf("%s/%s", directory, entry->d_name);
		binary = binary_open(root, path);
	}
	if (entries)
		closedir(entries);
	return binary;
}

static struct binary *open_library(const char *root, const char *name)
{
	AUTO_FREE char *list = xasprintf("%s:" LIBRARY_PATH, getenv("LD_LIBRARY_PATH") ?: "");
	struct binary *binary = NULL;

	for (char *rest = list, *directory; !binary && (directory = strsep(&rest, ":"));)
		binary = *directory ? open_library_in(root, directory, name) : NULL;
	return binary;
}

/* Stops at the file that exec would take, even if that is a script. */
static struct binary *open_program(const char *root, const char *name)
{
	AUTO_FREE char *list = xstrdup(getenv("PATH") ?: "/bin:/usr/bin");

	if (strchr(name, '/'))
		return binary_open(root, name);
	for (char *rest = list, *directory; (directory = strsep(&rest, ":"));) {
		AUTO_FREE char *path = xasprintf("%s/%s", *directory ? directory : ".", name);
		struct binary *binary = binary_open(root, path);

		if (binary || errno == ENOEXEC)
			return binary;
	}
	errno = ENOENT;
	return NULL;
}

static struct binary *open_by_name(const char *root, const char *name)
{
	return (strchr(name, '/') ? NULL : open_library(root, name)) ?: open_program(root, name);
}

static struct binary *open_for_process(u32 pid, const char *name)
{
	AUTO_FREE char *root = xasprintf("/proc/%u/root", pid);
	AUTO_FREE char *exe = xasprintf("/proc/%u/exe", pid);
	AUTO_FREE char *absolute = NULL;
	char path[PATH_MAX] = "";

	if (!*name)
		return readlink(exe, path, sizeof(path) - 1) < 0 ? NULL
								 : open_held(exe, path, root);
	if (!strncmp(name, "/proc/", 6))
		return binary_open(NULL, name);
	if (*name != '/' && strchr(name, '/'))
		absolute = realpath(name, NULL) ?: xasprintf("/%s", name);
	return open_mapped(pid, absolute ?: name, root) ?: open_by_name(root, absolute ?: name);
}

/* Not by device: overlayfs gives each mount its own, while a uprobe goes to the file beneath. */
static bool is_same_file(const struct binary *a, const struct binary *b)
{
	struct stat x, y;

	return !fstat(a->fd, &x) && !fstat(b->fd, &y) && (u32)x.st_ino == (u32)y.st_ino &&
	       x.st_size == y.st_size && !memcmp(&x.st_ctim, &y.st_ctim, sizeof(x.st_ctim));
}

struct found {
	struct functions *functions;
	const char *name;
	const struct target_config *config;
	struct hierarchy subtree; /* being searched */
	bool running;
	struct binary **binaries;
	size_t count;
};

static void keep(struct found *found, struct binary *binary)
{
	struct functions *functions = found->functions;
	size_t at = 0;

	if (!binary)
		return;
	while (at < functions->nr_binaries && !is_same_file(functions->binaries[at], binary))
		at++;
	if (at == functions->nr_binaries)
		*array_push(functions->binaries, functions->nr_binaries) = binary;
	else
		binary_free(binary);
	for (size_t i = 0; i < found->count; i++) {
		if (found->binaries[i] == functions->binaries[at])
			return;
	}
	*array_push(found->binaries, found->count) = functions->binaries[at];
}

static void search_process(struct found *found, u32 pid)
{
	const struct target_config *config = found->config;
	AUTO_FREE char *comm = config->nr_comms ? read_text("/proc/%u/comm", pid) : NULL;
	struct identity who = { 0 };

	strncpy(who.comm, comm ?: "", COMM_LEN - 1);
	if (!target_has_comm(config, &who))
		return;
	found->running = true;
	keep(found, open_for_process(pid, found->name));
}

static void search_cgroup(void *context, u64 id, const char *path)
{
	struct found *found = context;
	AUTO_FREE char *list = read_text("%s%s/cgroup.procs", found->subtree.mount, path);
	u64 pid;

	for (char *rest = list, *line; (line = strsep(&rest, "\n"));) {
		if (parse_u64(line, &pid) && pid)
			search_process(found, pid);
	}
}

static void search_cgroups(struct found *found)
{
	struct hierarchy hierarchy;

	hierarchy_of_id(found->config->cgroup_hierarchy, &hierarchy);
	for (u32 i = 0; i < found->config->nr_cgroups; i++) {
		AUTO_FREE char *path = cgroupfs_path(&hierarchy, found->config->cgroups[i]);

		found->subtree.mount = path ? xasprintf("%s%s", hierarchy.mount, path) : NULL;
		cgroupfs_walk(&found->subtree, search_cgroup, found);
		hierarchy_free(&found->subtree);
	}
	hierarchy_free(&hierarchy);
}

static void search_all_processes(struct found *found)
{
	DIR *processes = opendir("/proc");
	u64 pid;

	for (struct dirent *entry; processes && (entry = readdir(processes));) {
		if (parse_u64(entry->d_name, &pid))
			search_process(found, pid);
	}
	if (processes)
		closedir(processes);
}

/* Returns whether any target is running yet. */
static bool search_targets(struct found *found, const struct targets *targets)
{
	for (size_t i = 0; i < targets->nr_ids; i++)
		keep(found, open_for_process(targets->ids[i].id, found->name));
	if (targets->nr_ids)
		return true;
	if (found->config->nr_cgroups)
		search_cgroups(found);
	else if (found->config->nr_comms && !targets->config.workload)
		search_all_processes(found);
	return found->running;
}

struct binary **objects_find(struct functions *functions, const char *name, const struct run *run)
{
	struct found found = { functions, name, &run->targets.config };
	bool running = search_targets(&found, &run->targets);

	if (!running && !*name && !run->options->command) {
		say(":SYMBOL is in the target's executable, and no target is running: "
		    "add -p PID or -- COMMAND, or write PATH:SYMBOL");
		return NULL;
	}
	if (!running && !*name) {
		name = run->options->command[0];
		keep(&found, open_program(NULL, name));
	} else if (!running) {
		keep(&found, open_by_name(NULL, name));
	}
	if (found.count) {
		*array_push(found.binaries, found.count) = NULL;
		return found.binaries;
	}
	if (!*name)
		say("the target has no executable: write PATH:SYMBOL, or name a kernel function");
	else if (!running && errno == ENOEXEC)
		say("\"%s\" is no ELF file: for a script, name its interpreter", name);
	else if (!running && errno != ENOENT)
		say("cannot open \"%s\": %m", name);
	else
		say("no program or library \"%s\"%s: give its path", name,
		    running ? " in the target's mount namespace" : "");
	return NULL;
}
