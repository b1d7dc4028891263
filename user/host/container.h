/* SPDX-License-Identifier: BSD-2-Clause */
/* Containers: which one a cgroup belongs to, and what its runtime calls it. No daemon is asked. */
#pragma once

#include <stddef.h>

#include "host/cgroupfs.h"

#define CONTAINER_ID_LEN 64
#define CONTAINER_SHORT_ID_LEN 12

struct container {
	char *id;
	char *name;	    /* "redis", "namespace/pod/container", or the short id */
	size_t path_length; /* how much of the cgroup's path is the container's own cgroup */
};

/* The state that the runtimes keep on disk. */
struct runtimes {
	char *root; /* of the host's files; "" if they are ours */
	int root_fd;
	int inotify_fd; /* readable when runc has finished starting a container; or -1 */
	struct runc_container *runc;
	struct json_object *lists; /* of containers, by path; NULL unless frozen */
};

/* @root is NULL to find the host's files from wherever we run. */
struct runtimes *runtimes_open(const char *root);
void runtimes_close(struct runtimes *runtimes);

/* For a run of many questions: what lists the containers is read only once until the thaw. */
void runtimes_freeze(struct runtimes *runtimes);
void runtimes_thaw(struct runtimes *runtimes);

/* The outermost container at or above the cgroup @path. Release it if there is one. */
bool container_identify(struct runtimes *runtimes, const char *path, struct container *container);
void container_release(struct container *container);

/* What a name stands for, among containers that come one by one. It starts as zeroes. */
struct container_choice {
	u32 match;
	char *name;
	char *rival; /* that it could stand for as well; or NULL */
};

/*
 * Whether @wanted means this container, whose @name is NULL if it is none. A better match displaces
 * the choice, unless that @is_final.
 */
bool container_choose(struct container_choice *choice, const char *name, const char *id,
		      const char *wanted, bool is_final);
void container_choice_free(struct container_choice *choice);

/* Whether @full_name is that of the container @name, which may be NULL, or of its pod. */
bool container_is_or_is_in(const char *name, const char *full_name);

/*
 * Appends to @paths the cgroups of the container or pod that @wanted names. Returns -1 after an
 * error message if there is none, or more than one.
 */
int container_find(struct runtimes *runtimes, const struct hierarchy *hierarchy, const char *wanted,
		   char ***paths, size_t *nr_paths);

bool containers_are_running(void);

/* container_layout.c: what a path says by itself. Only LXC's and systemd's give a name. */
bool container_in_path(const char *path, struct container *container);
bool is_container_id(const char *text, size_t length);
/* The length of the part of a container's @path that is its Kubernetes pod's cgroup, or 0. */
size_t pod_path_length(const char *path);

/* container_state.c */
struct json_object *state_file_read(const char *path);
/* The string at a JSON pointer, or NULL if there is none or it is empty. */
const char *state_string(struct json_object *state, const char *pointer);
/* What the runtimes call the container @id in the cgroup @path, for the caller to free; or NULL. */
char *container_name(const struct runtimes *runtimes, const char *id, const char *path);

/* container_runc.c: containers whose id and cgroup the user chose */
void runc_refresh(struct runtimes *runtimes);
bool runc_identify(struct runtimes *runtimes, const char *path, struct container *container);
void runc_forget(struct runtimes *runtimes);
