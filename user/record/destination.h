/* SPDX-License-Identifier: BSD-2-Clause */
/* Where a recording goes. A file there is left alone until there is something to replace it. */
#pragma once

#include "events/encoder.h"

struct destination {
	const char *name; /* for messages */
	char *path;	  /* with links resolved; NULL for a pipe or a device */
	char *draft;	  /* the file's name until it is put in place; else NULL */
	int fd;
	u64 size;
	bool reader_left;
};

/* These return -1 after an error message, or quietly if the reader of a pipe has left. */
int destination_open(struct destination *destination, const char *path);
int destination_write(struct destination *destination, struct bytes bytes);
/* The same, and frees the bytes. */
int destination_take(struct destination *destination, struct bytes bytes);

/* Gives the file its name. One that had that name becomes NAME.old. */
int destination_commit(struct destination *destination);

/* Removes the file unless it was committed. */
int destination_close(struct destination *destination);
