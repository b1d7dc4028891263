// SPDX-License-Identifier: BSD-2-Clause
/* From a cgroup to its container, and from what a user calls a container to its cgroups. */
#include "host/container.h"

#include <fcntl.h>
#include <json-c/json.h>
#include <sys/stat.h>
#include <unistd.h>

#include "util/alloc.h"
#include "util/text.h"

#define MAX_LISTED 8

/* In a container that shares the host's pids, process 1 leads to the host's files. */
static int open_host_root(void)
{
	struct stat ours, hosts;

	if (stat("/", &ours) || stat("/proc/1/root", &hosts) ||
	    (ours.st_dev == hosts.st_dev && ours.st_ino == hosts.st_ino))
		return -1;
	return open("/proc/1/root", O_PATH | O_DIRECTORY | O_CLOEXEC);
}

struct runtimes *runtimes_open(const char *root)
{
	struct runtimes *runtimes = xcalloc(1, sizeof(*runtimes));

	root = root ?: getenv("WAITSCOPE_HOST_ROOT");
	runtimes->inotify_fd = -1;
	runtimes->root_fd = root ? open(root, O_PATH | O_DIRECTORY | O_CLOEXEC) : open_host_root();
	if (root && runtimes->root_fd < 0)
		say("cannot open WAITSCOPE_HOST_ROOT, \"%s\": %m; containers may show as ids",
		    root);
	/* This path has no wildcard in it, and still works once we have given up capabilities. */
	runtimes->root = runtimes->root_fd < 0 ? xstrdup("")
					       : xasprintf("/proc/self/fd/%d", runtimes->root_fd);
	return runtimes;
}

void runtimes_close(struct runtimes *runtimes)
{
	if (!runtimes)
		return;
	if (runtimes->root_fd >= 0)
		close(runtimes->root_fd);
	if (runtimes->inotify_fd >= 0)
		close(runtimes->inotify_fd);
	runc_forget(runtimes);
	free(runtimes->root);
	free(runtimes);
}

void runtimes_freeze(struct runtimes *runtimes)
{
	runc_refresh(runtimes);
	runtimes->lists = json_object_new_object();
}

void runtimes_thaw(struct runtimes *runtimes)
{
	json_object_put(runtimes->lists);
	runtimes->lists = NULL;
}

bool container_identify(struct runtimes *runtimes, const char *path, struct container *container)
{
	if (!container_in_path(path, container))
		return runc_identify(runtimes, path, container);
	if (!container->name)
		container->name =
			container_name(runtimes, container->id, path)
				?: xasprintf("%.*s", CONTAINER_SHORT_ID_LEN, container->id);
	return true;
}

void container_release(struct container *container)
{
	free(container->id);
	free(container->name);
}

/* From the worst to the best: a container named "db" wins over an id that starts with "db". */
enum match {
	MATCH_NONE,
	MATCH_ID_PREFIX,
	MATCH_LAST_PART, /* the container in namespace/pod/container */
	MATCH_POD,
	MATCH_NAME,
};

static enum match match_of(const char *name, const char *id, const char *wanted)
{
	size_t length = strlen(wanted);
	const char *last;

	if (!name || !length)
		return MATCH_NONE;
	last = strrchr(name, '/');
	if (!strcmp(name, wanted))
		return MATCH_NAME;
	if (last == name + length && !strncmp(name, wanted, length))
		return MATCH_POD;
	if (last && !strcmp(last + 1, wanted))
		return MATCH_LAST_PART;
	if (id && is_container_id(id, strlen(id)) && !strncmp(id, wanted, length))
		return MATCH_ID_PREFIX;
	return MATCH_NONE;
}

bool container_choose(struct container_choice *choice, const char *name, const char *id,
		      const char *wanted, bool is_final)
{
	enum match match = match_of(name, id, wanted);

	if (!match || match < choice->match)
		return false;
	if (!choice->match || (match > choice->match && !is_final)) {
		container_choice_free(choice);
		*choice = (struct container_choice){ match, xstrdup(name) };
	} else if (!choice->rival && strcmp(name, choice->name) != 0 &&
		   (match != MATCH_POD || choice->match != MATCH_POD)) {
		choice->rival = xstrdup(name);
	}
	return true;
}

void container_choice_free(struct container_choice *choice)
{
	free(choice->name);
	free(choice->rival);
}

bool container_is_or_is_in(const char *name, const char *full_name)
{
	return match_of(name, NULL, full_name) >= MATCH_POD;
}

struct candidate {
	char *name;
	char *path;
	enum match match;
};

struct search {
	struct runtimes *runtimes;
	const char *wanted;
	struct candidate *all;
	size_t count;
	enum match best;
};

static void consider(void *context, u64 cgroup_id, const char *path)
{
	struct search *search = context;
	struct container container;

	if (!container_identify(search->runtimes, path, &container))
		return;
	if (!path[container.path_length]) {
		enum match match = match_of(container.name, container.id, search->wanted);

		*array_push(search->all, search->count) =
			(struct candidate){ xstrdup(container.name), xstrdup(path), match };
		search->best = match > search->best ? match : search->best;
	}
	container_release(&container);
}

static int compare_candidates(const void *a, const void *b)
{
	return strcmp(((const struct candidate *)a)->name, ((const struct candidate *)b)->name);
}

/* Those that match best, which is all of them if none does; the caller frees it. */
static char *list_best(const struct search *search)
{
	char *list = xstrdup("");
	size_t count = 0;

	for (size_t i = 0; i < search->count; i++) {
		AUTO_FREE char *name = NULL;
		AUTO_FREE char *before = NULL;

		if (search->all[i].match != search->best || ++count > MAX_LISTED + 1)
			continue;
		name = text_printable(count > MAX_LISTED ? "..." : search->all[i].name);
		before = list;
		list = xasprintf("%s%s%s", before, count > 1 ? ", " : "", name);
	}
	return list;
}

static int check_search(const struct search *search)
{
	AUTO_FREE char *list = list_best(search);
	const char *first = NULL;

	if (!search->count)
		return fail("no container \"%s\": none is running that can be seen from here",
			    search->wanted);
	if (!search->best)
		return fail("no container \"%s\": those running are %s", search->wanted, list);
	for (size_t i = 0; i < search->count && search->best != MATCH_POD; i++) {
		if (search->all[i].match != search->best)
			continue;
		if (first && strcmp(first, search->all[i].name) != 0)
			return fail("\"%s\" could be any of the containers %s: name one in full",
				    search->wanted, list);
		first = search->all[i].name;
	}
	return 0;
}

/* A pod's own cgroup also takes in the containers that it starts later. */
static void add_path(const struct candidate *candidate, char ***paths, size_t *nr_paths)
{
	size_t length = candidate->match == MATCH_POD ? pod_path_length(candidate->path) : 0;
	char *path = xasprintf("%.*s", (int)(length ?: strlen(candidate->path)), candidate->path);

	if (*nr_paths && !strcmp((*paths)[*nr_paths - 1], path))
		free(path);
	else
		*array_push(*paths, *nr_paths) = path;
}

static void search_all(struct search *search, const struct hierarchy *hierarchy)
{
	runtimes_freeze(search->runtimes);
	cgroupfs_walk(hierarchy, consider, search);
	runtimes_thaw(search->runtimes);
	if (search->count)
		qsort(search->all, search->count, sizeof(*search->all), compare_candidates);
}

static void search_free(struct search *search)
{
	for (size_t i = 0; i < search->count; i++) {
		free(search->all[i].name);
		free(search->all[i].path);
	}
	free(search->all);
}

bool containers_are_running(void)
{
	struct search search = { runtimes_open(NULL), "" };
	struct hierarchy cpu;

	hierarchy_of_controller("cpu", &cpu);
	search_all(&search, &cpu);
	search_free(&search);
	hierarchy_free(&cpu);
	runtimes_close(search.runtimes);
	return search.count;
}

int container_find(struct runtimes *runtimes, const struct hierarchy *hierarchy, const char *wanted,
		   char ***paths, size_t *nr_paths)
{
	struct search search = { runtimes, wanted };
	int result;

	search_all(&search, hierarchy);
	result = check_search(&search);
	for (size_t i = 0; i < search.count; i++) {
		if (!result && search.all[i].match == search.best)
			add_path(&search.all[i], paths, nr_paths);
	}
	search_free(&search);
	return result;
}
