/* SPDX-License-Identifier: BSD-2-Clause */
/* An executable or library: its build-id, its separate debug file, and its function symbols. */
#pragma once

#include <libelf.h>
#include <time.h>

#include "symbols/symtab.h"

#define MAX_BUILD_ID 20

struct build_id {
	u8 size; /* 0 if there is none */
	u8 bytes[MAX_BUILD_ID];
};

struct binary {
	char *path; /* as its process saw it */
	struct build_id build_id;
	int fd;	      /* -1 if the file was not found; it then has no symbols */
	int debug_fd; /* -1 without a separate debug file */

	/* The module's own. */
	struct timespec modified;
	struct symtab symbols;
	bool loaded;
};

/* Where the files of another machine are kept. All zeroes is this machine's root. */
struct symfs {
	const char *directory;
	bool flat; /* they lie in it by their base names, not under their whole paths */
};

/* "DIRECTORY[,hierarchy|flat]", as perf has it. Cuts up @text. Is -1 after a message. */
int symfs_parse(char *text, struct symfs *symfs);

/* Opens a regular file, with links resolved inside @root if that is not NULL. Else -1 and errno. */
int open_in_root(const char *root, const char *path);

/* @root is NULL, or such as "/proc/1234/root". Returns NULL and errno, ENOEXEC if it is no ELF. */
struct binary *binary_open(const char *root, const char *path);

/* One that has only a name so far. */
struct binary *binary_new(const char *path);

/* Takes over @fd as its file, and looks for a debug file in @root and here. False if no ELF. */
bool binary_attach(struct binary *binary, int fd, const char *root);

/* The file that a recording names. Never NULL. One with another build-id is not used. */
struct binary *binary_find(const struct symfs *symfs, const char *path, const struct build_id *id);

/* Whether the file has been written to since it was opened. */
bool binary_has_changed(const struct binary *binary);

/* Its functions, and those of its debug file, by offset in the file. Read at the first call. */
const struct symtab *binary_symbols(struct binary *binary);

/* Adds them to @table by the addresses that they were linked at, and sorts it. */
void binary_linked_symbols(const struct binary *binary, struct symtab *table);

/* A handle on a binary's fd or debug_fd, for the caller to elf_end(); or NULL. */
Elf *elf_of(int fd);

void binary_free(struct binary *binary);
