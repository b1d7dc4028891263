/* SPDX-License-Identifier: BSD-2-Clause */
/* The functions that `func` is to time: from the user's patterns to the places to probe. */
#pragma once

#include "func.h"

#include "symbols/binary.h"
#include "trace/runner.h"

enum mechanism {
	BY_FENTRY,
	BY_KPROBE_MULTI,
	BY_KPROBE,
	BY_URETPROBE,
	BY_EXITS, /* a uprobe on each return instruction */
	BY_TRACEPOINTS,
	BY_AUTO,
};

/* As after --attach, which takes those before BY_TRACEPOINTS. */
extern const char *const mechanism_names[BY_AUTO];

/* "vfs_*", or "libc:malloc". */
struct pattern {
	char *object; /* NULL for the kernel; empty for the target's executable */
	char *symbol;
};

struct patterns {
	struct pattern *list;
	size_t count;
};

/* A row's item. */
struct function {
	char *name;
	u32 number;
	bool by_kretprobe; /* which can miss a return */
	UT_hash_handle hh;
};

struct exit_point {
	u64 offset;
	bool shared; /* it lies in other code, which the function jumps to */
};

/* One copy of a function. Static functions of one name are one function with a site each. */
struct site {
	struct function *function;
	const char *symbol;
	const char *module;
	struct binary *binary; /* NULL in the kernel */
	u64 address;	       /* in a binary, the offset in its file */
	bool ambiguous;	       /* the kernel has more of this name */
	bool required;	       /* it was named, not merely matched */
	bool recursive;	       /* it calls itself */
	bool attached;
	const char *obstacle; /* why it was not, if that is known */
	enum mechanism mechanism;
	struct exit_point *exits;
	size_t nr_exits;
};

/* All zeroes is an empty set. */
struct functions {
	struct function *table;
	struct function **by_number;
	size_t count;
	struct site *sites;
	size_t nr_sites;
	struct symtab kernel;
	struct binary **binaries;
	size_t nr_binaries;
};

/* Adds "a,b,libc:c,d", in which d is libc's too. Exits on a usage error. */
void patterns_parse(struct patterns *patterns, const char *text);
void patterns_free(struct patterns *patterns);

bool pattern_is_glob(const char *pattern);

/* How much of @symbol is left without the suffix of a compiler's clone, such as ".isra.0". */
size_t symbol_stem(const char *symbol);

/* A part is the rest of a function whose start was inlined; the function itself calls it too. */
bool symbol_is_part(const char *symbol);

/* The name of the row for @symbol: a clone shares its function's, a part has its own. Free it. */
char *symbol_function(const char *symbol);

/* Whether the pattern names this function, or the one that it is a clone of. */
bool symbol_matches(const char *pattern, const char *symbol);

/* The few names that are closest to one that was not found. Zeroes, but for @wanted. */
struct near_names {
	const char *wanted;
	char *names[4];
	size_t distances[4];
};

void near_names_offer(struct near_names *near, const char *name);
/* "; near names: a, b", or "". Empties @near; the caller frees the text. */
char *near_names_text(struct near_names *near);

/* The function of that name, made if need be. */
struct function *functions_get(struct functions *functions, const char *name);

/* Appends a copy of @site for the function of that name. */
void functions_add_site(struct functions *functions, const char *name, struct site site);

bool functions_have(const struct functions *functions, enum side side);

/*
 * Finds what the patterns name. @forced is BY_AUTO, or what --attach asks for. Returns -1 after an
 * error message.
 */
int functions_find(struct functions *functions, const struct patterns *patterns,
		   const struct run *run, enum mechanism forced);

void functions_free(struct functions *functions);

/* kernel.c and user.c: the halves of functions_find(). @prefix goes before each name. */
int kernel_functions_find(struct functions *functions, const struct patterns *patterns,
			  bool traceable_only);
int user_functions_find(struct functions *functions, const struct pattern *pattern,
			const char *prefix, const struct run *run, enum mechanism forced);

/* Fills in the addresses and modules of the kernel's sites, which the above may have put off. */
int kernel_functions_locate(struct functions *functions);

/* Why this kernel can probe none of its functions, or NULL. */
const char *kernel_probes_obstacle(void);
bool kernel_has_kprobes(void);

/* Prints the names that could be probed, one to a line. Returns -1 after an error message. */
int functions_list(const struct patterns *patterns, struct sink *sink, const struct run *run,
		   enum mechanism forced);
