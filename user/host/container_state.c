// SPDX-License-Identifier: BSD-2-Clause
/* Finds a container's name in its runtime's files, all of which are written before its cgroup. */
#include "host/container.h"

#include <fcntl.h>
#include <glob.h>
#include <json-c/json.h>
#include <sys/stat.h>
#include <unistd.h>

#include "util/alloc.h"

#define MAX_STATE_SIZE (16 << 20)

struct json_object *state_file_read(const char *path)
{
	/* A rootless runtime's files belong to a user, who may have put anything in their place. */
	int fd = open(path, O_RDONLY | O_NONBLOCK | O_NOFOLLOW | O_NOCTTY | O_CLOEXEC);
	struct json_object *state = NULL;
	struct stat file;

	if (fd < 0)
		return NULL;
	if (!fstat(fd, &file) && S_ISREG(file.st_mode) && file.st_size <= MAX_STATE_SIZE)
		state = json_object_from_fd(fd);
	close(fd);
	if (!state)
		say_verbose("%s is no JSON file: it names no container", path);
	return state;
}

const char *state_string(struct json_object *state, const char *pointer)
{
	struct json_object *value;

	if (json_pointer_get(state, pointer, &value) || !json_object_get_string_len(value))
		return NULL;
	return json_object_get_string(value);
}

/* A pod's sandbox has no name of its own; CRI-O and cri-dockerd call it POD. */
static char *pod_name(const char *namespace, const char *pod, const char *container)
{
	return namespace && pod ? xasprintf("%s/%s/%s", namespace, pod, container ?: "POD") : NULL;
}

/* CRI-O and cri-dockerd say k8s_CONTAINER_POD_NAMESPACE_UID_ATTEMPT; no part has an underscore. */
static char *readable_name(const char *name)
{
	AUTO_FREE char *copy = NULL;
	char *parts[6], *rest;

	if (!name)
		return NULL;
	copy = xstrdup(name);
	rest = copy;
	for (size_t i = 0; i < ARRAY_SIZE(parts); i++)
		parts[i] = strsep(&rest, "_");
	if (parts[5] && !rest && !strcmp(parts[0], "k8s"))
		return pod_name(parts[3], parts[2], parts[1]);
	return xstrdup(name);
}

static char *name_in_docker_config(struct json_object *config, const char *id)
{
	const char *name = state_string(config, "/Name");

	return name && name[0] == '/' && name[1] ? readable_name(name + 1) : NULL;
}

/* An OCI bundle's config.json, as containerd, CRI-O or nerdctl annotate it. */
static char *name_in_bundle(struct json_object *config, const char *id)
{
#define ANNOTATION(key) state_string(config, "/annotations/" key)
	return pod_name(ANNOTATION("io.kubernetes.cri.sandbox-namespace"),
			ANNOTATION("io.kubernetes.cri.sandbox-name"),
			ANNOTATION("io.kubernetes.cri.container-name"))
		       ?: pod_name(ANNOTATION("io.kubernetes.pod.namespace"),
				   ANNOTATION("io.kubernetes.pod.name"),
				   ANNOTATION("io.kubernetes.container.name"))
		       ?: readable_name(ANNOTATION("nerdctl~1name"));
}

/* The list of containers/storage, which Podman and CRI-O share. */
static char *name_in_storage(struct json_object *list, const char *id)
{
	if (!json_object_is_type(list, json_type_array))
		return NULL;
	for (size_t i = 0; i < json_object_array_length(list); i++) {
		struct json_object *entry = json_object_array_get_idx(list, i);

		if (!strcmp(json_object_get_string(json_object_object_get(entry, "id")) ?: "", id))
			return readable_name(state_string(entry, "/names/0"));
	}
	return NULL;
}

/* Files that may hold the name: those that match @before, then the id and @after if it is set. */
struct place {
	const char *before;
	const char *after;
	char *(*name_in)(struct json_object *state, const char *id);
};

#define DOCKER(data_root) data_root "/containers/", "/config.v2.json", name_in_docker_config
#define CONTAINERD(state) state "/io.containerd.runtime.v2.task/*/", "/config.json", name_in_bundle
#define STORAGE(root) root "/*-containers/{,volatile-}containers.json", NULL, name_in_storage

static const struct place system_places[] = {
	{ DOCKER("/var/{lib/docker,lib/docker/[0-9]*.[0-9]*,snap/docker/common/var-lib-docker}") },
	{ CONTAINERD("{/run,/run/k3s,/run/k0s,/var/snap/microk8s/common/run}/containerd") },
	{ "/run/containers/storage/*-containers/", "/userdata/config.json", name_in_bundle },
	{ STORAGE("/{var/lib,run}/containers/storage") },
};

static const struct place rootless_places[] = {
	{ DOCKER("/home/*/.local/share/docker") },
	{ STORAGE("/home/*/.local/share/containers/storage") },
};

/* Parsing the list of all containers for each of them would take quadratic time. */
static struct json_object *state_once(struct json_object *lists, const char *path)
{
	struct json_object *state = json_object_get(json_object_object_get(lists, path));

	if (!state) {
		state = state_file_read(path);
		if (lists && json_object_is_type(state, json_type_array))
			json_object_object_add(lists, path, json_object_get(state));
	}
	return state;
}

static char *name_in_place(struct json_object *lists, const char *root, const struct place *where,
			   const char *id)
{
	AUTO_FREE char *pattern = xasprintf("%s%s%s%s", root, where->before, where->after ? id : "",
					    where->after ?: "");
	glob_t files = { 0 };
	char *name = NULL;

	glob(pattern, GLOB_BRACE | GLOB_NOSORT, NULL, &files);
	for (size_t i = 0; i < files.gl_pathc && !name; i++) {
		struct json_object *state = state_once(lists, files.gl_pathv[i]);

		name = where->name_in(state, id);
		json_object_put(state);
	}
	globfree(&files);
	return name;
}

static char *name_in_moved_docker(const char *root, const char *id)
{
	AUTO_FREE char *path = xasprintf("%s/etc/docker/daemon.json", root);
	struct json_object *settings = state_file_read(path);
	const char *data_root = state_string(settings, "/data-root");
	AUTO_FREE char *moved = data_root ? xasprintf("%s%s", root, data_root) : NULL;

	json_object_put(settings);
	return moved ? name_in_place(NULL, moved, &(struct place){ DOCKER("") }, id) : NULL;
}

char *container_name(const struct runtimes *runtimes, const char *id, const char *path)
{
	bool rootless = strstr(path, "/user.slice/");
	char *name = NULL;

	for (size_t i = 0; i < ARRAY_SIZE(system_places) && !name; i++)
		name = name_in_place(runtimes->lists, runtimes->root, &system_places[i], id);
	for (size_t i = 0; i < ARRAY_SIZE(rootless_places) && !name && rootless; i++)
		name = name_in_place(runtimes->lists, runtimes->root, &rootless_places[i], id);
	return name ?: name_in_moved_docker(runtimes->root, id);
}
