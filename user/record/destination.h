/* SPDX-License-Identifier: BSD-2-Clause */
/* Where a recording goes. A file there is left alone until there is something to replace it. */
#pragma once

#include "events/encoder.h"

struct destination {
	const char *name;  /* for messages */
	struct sink *sink; /* the run's output, for a pipe or a device; then the rest is unused */
	char *path;	   /* with links resolved */
	char *draft;	   /* the file's name until it is put in place; else NULL */
	int fd;
	u64 size;
};

/* By any name, such as /dev/stdout. */
bool destination_is_stdout(const char *path);

/* Whether @path is for destination_open(), and not for the run's output. */
bool destination_is_file(const char *path);

/* These return -1 after an error message, or quietly if the reader of a pipe has left. */
int destination_open(struct destination *destination, const char *path);
int destination_write(struct destination *destination, struct bytes bytes);
/* The same, and frees the bytes. */
int destination_take(struct destination *destination, struct bytes bytes);

/* Gives the file its name. One that had that name becomes NAME.old. */
int destination_commit(struct destination *destination);

/* Removes the file unless it was committed. */
int destination_close(struct destination *destination);
