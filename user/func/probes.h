/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * Attaches the programs. A return is always hooked before its entry, so that no call is begun
 * whose end could not be seen. Each step returns -1 after an error message.
 */
#pragma once

#include <linux/perf_event.h>

#include "func/functions.h"
#include "func/programs.h"

#define MAX_FENTRY_SITES 16 /* where there is kprobe.multi */

/* Linux 6.6's uprobe.multi, which libbpf 1.1 and its headers do not know. */
#define ATTACH_UPROBE_MULTI 48

/* In one file. */
struct places {
	u64 *offsets;
	u64 *cookies;
	size_t count;
};

struct probes {
	struct programs *programs;
	int *links;
	size_t nr_links;
};

/* These two mark the sites that they attach, and give the others an obstacle. */
int probes_attach_kernel(struct probes *probes, struct functions *functions, enum mechanism forced);
/* @pid is the only process to probe, or -1. */
void probes_attach_user(struct probes *probes, struct functions *functions, int pid);

/* Each is NAME, a raw tracepoint, or SYSTEM:NAME, one of tracefs. */
int probes_attach_events(struct probes *probes, const char *begin, const char *end);

/* The runner holds signals back until the start, and attaching can take minutes. */
bool probes_interrupted(void);

/* Detaches all but the first @keep links. */
void probes_detach(struct probes *probes, size_t keep);

/* For the above. These return 0 or a negative errno, which @link and @program may be too. */
int probes_keep(struct probes *probes, int link);
int probes_link_event(struct probes *probes, struct perf_event_attr *attributes, int pid,
		      int program, u64 cookie);
/* A descriptor for the link or the event, or a negative errno. */
int probe_link_multi(int program, const char *path, int pid, const struct places *places,
		     bool on_return);
int probe_open(struct perf_event_attr *attributes, int pid);
/* @source is "kprobe" or "uprobe"; @name a function or a file. */
struct perf_event_attr probe_attributes(const char *source, bool on_return, const char *name,
					u64 offset);
