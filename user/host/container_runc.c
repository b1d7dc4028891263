// SPDX-License-Identifier: BSD-2-Clause
/*
 * Containers of plain runc and of containerd's ctr. Their cgroups can have any path, so only
 * runc's state tells. runc makes the state's directory, then the cgroup, then state.json.
 */
#include "host/container.h"

#include <glob.h>
#include <json-c/json.h>
#include <stdint.h>
#include <sys/inotify.h>
#include <sys/stat.h>

#include "util/alloc.h"

#define CGROUP_MOUNT "/sys/fs/cgroup"

struct runc_container {
	char *directory;
	const char *id; /* its last part */
	char *cgroup;	/* NULL if it has none of its own */
	bool starting;	/* there is no state.json yet */
	struct timespec written;
	UT_hash_handle hh;
};

static void runc_container_free(struct runc_container *container)
{
	free(container->directory);
	free(container->cgroup);
	free(container);
}

void runc_forget(struct runtimes *runtimes)
{
	hash_destroy(runtimes->runc, runc_container_free);
}

/* The paths are absolute: one for each v1 controller, and one under "" for v2. */
static char *read_cgroup(const char *state_path)
{
	struct json_object *state = state_file_read(state_path);
	const char *v1 = state_string(state, "/cgroup_paths/cpu");
	const char *path = v1 ?: state_string(state, "/cgroup_paths/");
	char *cgroup = NULL;

	if (path && !strncmp(path, CGROUP_MOUNT "/", strlen(CGROUP_MOUNT "/"))) {
		path += strlen(CGROUP_MOUNT);
		if (v1)
			path = strchr(path + 1, '/');
		cgroup = path && path[1] ? xstrdup(path) : NULL;
	}
	json_object_put(state);
	return cgroup;
}

static void update(const struct runtimes *runtimes, struct runc_container *container)
{
	AUTO_FREE char *path = xasprintf("%s/state.json", container->directory);
	struct stat file;

	container->starting = stat(path, &file);
	if (container->starting && runtimes->inotify_fd >= 0) {
		inotify_add_watch(runtimes->inotify_fd, container->directory,
				  IN_MOVED_TO | IN_ONLYDIR);
		container->starting = stat(path, &file);
	}
	if (!container->starting &&
	    !memcmp(&file.st_mtim, &container->written, sizeof(file.st_mtim)))
		return;
	free(container->cgroup);
	container->cgroup = container->starting ? NULL : read_cgroup(path);
	container->written = container->starting ? (struct timespec){ 0 } : file.st_mtim;
}

void runc_refresh(struct runtimes *runtimes)
{
	AUTO_FREE char *pattern = xasprintf("%s/run/{runc,containerd/runc/*}/*", runtimes->root);
	struct runc_container *present = NULL;
	glob_t directories = { 0 };

	glob(pattern, GLOB_BRACE | GLOB_NOSORT, NULL, &directories);
	for (size_t i = 0; i < directories.gl_pathc; i++) {
		const char *directory = directories.gl_pathv[i], *id = basename(directory);
		struct runc_container *container;

		/* Another runtime's, whose cgroup's name gives it away. */
		if (is_container_id(id, strlen(id)))
			continue;
		HASH_FIND_STR(runtimes->runc, directory, container);
		if (container) {
			HASH_DELETE(hh, runtimes->runc, container);
		} else {
			container = xcalloc(1, sizeof(*container));
			container->directory = xstrdup(directory);
			container->id = basename(container->directory);
		}
		update(runtimes, container);
		HASH_ADD_STR(present, directory, container);
	}
	globfree(&directories);
	runc_forget(runtimes);
	runtimes->runc = present;
}

/* How much of @path is the cgroup of @container, or 0. */
static size_t own_length(const struct runc_container *container, const char *path)
{
	size_t length = container->cgroup ? strlen(container->cgroup) : 0;

	/* Unless told otherwise, runc names the cgroup after the container. */
	if (container->starting) {
		AUTO_FREE char *scope = xasprintf("runc-%s.scope", container->id);
		const char *name = basename(path);

		return !strcmp(name, container->id) || !strcmp(name, scope) ? strlen(path) : 0;
	}
	return length && cgroup_path_is_within(path, container->cgroup) ? length : 0;
}

bool runc_identify(struct runtimes *runtimes, const char *path, struct container *container)
{
	const struct runc_container *outermost = NULL;
	size_t shortest = SIZE_MAX;

	if (!runtimes->lists)
		runc_refresh(runtimes);
	for_each_entry(each, runtimes->runc) {
		size_t length = own_length(each, path);

		if (length && length < shortest) {
			outermost = each;
			shortest = length;
		}
	}
	if (outermost)
		*container = (struct container){ xstrdup(outermost->id), xstrdup(outermost->id),
						 shortest };
	return outermost;
}
