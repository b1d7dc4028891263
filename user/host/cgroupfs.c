// SPDX-License-Identifier: BSD-2-Clause
/* The cgroup file systems. A cgroup's id is the inode number of its directory. */
#include "host/cgroupfs.h"

#include <dirent.h>
#include <fcntl.h>
#include <mntent.h>
#include <sys/stat.h>
#include <unistd.h>

#include "util/alloc.h"
#include "util/file.h"
#include "util/text.h"

#define FILEID_KERNFS 0xfe

/* The id of the hierarchy that is mounted as @mount, or -1 if that is no cgroup file system. */
static int hierarchy_id_of(const struct mntent *mount)
{
	AUTO_FREE char *lines = NULL;
	char *rest, *line;

	if (!strcmp(mount->mnt_type, "cgroup2"))
		return 0;
	if (strcmp(mount->mnt_type, "cgroup") != 0)
		return -1;
	/* Lines of ID:CONTROLLER,..:PATH */
	lines = read_text("/proc/self/cgroup");
	rest = lines;
	while ((line = strsep(&rest, "\n"))) {
		const char *id = strsep(&line, ":");
		const char *controller = strsep(&line, ",:");

		if (controller && *controller && hasmntopt(mount, controller))
			return strtol(id, NULL, 10);
	}
	return -1;
}

/* Finds the first cgroup mount for which @wanted is true. */
static bool find_mount(bool (*wanted)(const struct mntent *mount, const void *what),
		       const void *what, struct hierarchy *hierarchy)
{
	FILE *mounts = setmntent("/proc/self/mounts", "re");
	const struct mntent *mount;

	*hierarchy = (struct hierarchy){ 0 };
	if (!mounts)
		return false;
	while (!hierarchy->mount && (mount = getmntent(mounts))) {
		int id;

		if (strncmp(mount->mnt_type, "cgroup", strlen("cgroup")) != 0 ||
		    !wanted(mount, what))
			continue;
		id = hierarchy_id_of(mount);
		if (id >= 0)
			*hierarchy = (struct hierarchy){ id, xstrdup(mount->mnt_dir) };
	}
	endmntent(mounts);
	return hierarchy->mount;
}

static bool has_controller(const struct mntent *mount, const void *controller)
{
	return !strcmp(mount->mnt_type, "cgroup") && hasmntopt(mount, controller);
}

static bool is_v2(const struct mntent *mount, const void *unused)
{
	return !strcmp(mount->mnt_type, "cgroup2");
}

static bool is_on_device(const struct mntent *mount, const void *device)
{
	struct stat root;

	return !stat(mount->mnt_dir, &root) && root.st_dev == *(const dev_t *)device;
}

void hierarchy_of_controller(const char *controller, struct hierarchy *hierarchy)
{
	if (!find_mount(has_controller, controller, hierarchy))
		find_mount(is_v2, NULL, hierarchy);
}

static bool has_id(const struct mntent *mount, const void *id)
{
	return hierarchy_id_of(mount) == *(const int *)id;
}

void hierarchy_of_id(u32 id, struct hierarchy *hierarchy)
{
	find_mount(has_id, &id, hierarchy);
}

void hierarchy_free(struct hierarchy *hierarchy)
{
	free(hierarchy->mount);
	hierarchy->mount = NULL;
}

static bool find_directory(const char *base, const char *name, u32 *hierarchy_id, u64 *cgroup_id)
{
	AUTO_FREE char *path = base ? xasprintf("%s/%s", base, name) : xstrdup(name);
	struct hierarchy hierarchy;
	struct stat directory;

	if (stat(path, &directory) || !S_ISDIR(directory.st_mode) ||
	    !find_mount(is_on_device, &directory.st_dev, &hierarchy))
		return false;
	*hierarchy_id = hierarchy.id;
	*cgroup_id = directory.st_ino;
	hierarchy_free(&hierarchy);
	return true;
}

struct namesake {
	const char *name;
	char *path;
};

static void find_namesake(void *context, u64 cgroup_id, const char *path)
{
	struct namesake *namesake = context;

	if (!namesake->path && !strcmp(basename(path), namesake->name))
		namesake->path = text_printable(path);
}

int cgroupfs_find(const char *name, u32 *hierarchy_id, u64 *cgroup_id)
{
	struct namesake namesake = { basename(name) };
	struct hierarchy cpu, v2;
	bool found;

	hierarchy_of_controller("cpu", &cpu);
	find_mount(is_v2, NULL, &v2);
	found = *name && (find_directory(NULL, name, hierarchy_id, cgroup_id) ||
			  find_directory(cpu.mount, name, hierarchy_id, cgroup_id) ||
			  find_directory(v2.mount, name, hierarchy_id, cgroup_id));
	/* People name a systemd unit, and leave out its slice. */
	if (!found && *namesake.name)
		cgroupfs_walk(&cpu, find_namesake, &namesake);
	if (namesake.path)
		say("no cgroup \"%s\": give its whole path, such as %s", name, namesake.path);
	else if (!found)
		say("no cgroup \"%s\": list them with \"waitscope latency --per-cgroup\"", name);
	free(namesake.path);
	hierarchy_free(&cpu);
	hierarchy_free(&v2);
	return found ? 0 : -1;
}

static int open_by_id(const char *mount, u64 cgroup_id)
{
	AUTO_FREE struct file_handle *handle = xcalloc(1, sizeof(*handle) + sizeof(cgroup_id));
	int root = open(mount, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	int fd;

	if (root < 0)
		return -1;
	handle->handle_bytes = sizeof(cgroup_id);
	handle->handle_type = FILEID_KERNFS;
	memcpy(handle->f_handle, &cgroup_id, sizeof(cgroup_id));
	fd = open_by_handle_at(root, handle, O_PATH | O_CLOEXEC);
	close(root);
	return fd;
}

char *cgroupfs_path(const struct hierarchy *hierarchy, u64 cgroup_id)
{
	int fd = hierarchy->mount ? open_by_id(hierarchy->mount, cgroup_id) : -1;
	AUTO_FREE char *link = NULL;
	AUTO_FREE char *path = NULL;
	struct stat directory;
	size_t prefix;

	if (fd < 0)
		return NULL;
	link = xasprintf("/proc/self/fd/%d", fd);
	path = realpath(link, NULL);
	close(fd);
	prefix = strlen(hierarchy->mount);
	/* A cgroup outside the mounted subtree comes back under another's name. */
	if (!path || strncmp(path, hierarchy->mount, prefix) != 0 || stat(path, &directory) ||
	    directory.st_ino != cgroup_id)
		return NULL;
	return xstrdup(path[prefix] ? path + prefix : "/");
}

bool cgroup_path_is_within(const char *path, const char *ancestor)
{
	size_t length = strcmp(ancestor, "/") != 0 ? strlen(ancestor) : 0;

	return !strncmp(path, ancestor, length) && (!path[length] || path[length] == '/');
}

static void walk(const char *mount, const char *path,
		 void (*visit)(void *context, u64 cgroup_id, const char *path), void *context)
{
	AUTO_FREE char *full_path = xasprintf("%s%s", mount, path);
	const struct dirent *entry;
	struct stat directory;
	DIR *entries;

	if (stat(full_path, &directory))
		return;
	visit(context, directory.st_ino, *path ? path : "/");
	/* Most cgroups are leaves, and listing their many files is most of a walk's cost. */
	if (directory.st_nlink == 2 || !(entries = opendir(full_path)))
		return;
	while ((entry = readdir(entries))) {
		AUTO_FREE char *child = NULL;

		if (entry->d_type != DT_DIR || !strcmp(entry->d_name, ".") ||
		    !strcmp(entry->d_name, ".."))
			continue;
		child = xasprintf("%s/%s", path, entry->d_name);
		walk(mount, child, visit, context);
	}
	closedir(entries);
}

void cgroupfs_walk(const struct hierarchy *hierarchy,
		   void (*visit)(void *context, u64 cgroup_id, const char *path), void *context)
{
	if (hierarchy->mount)
		walk(hierarchy->mount, "", visit, context);
}
