/* SPDX-License-Identifier: BSD-2-Clause */
/* The stacks of switches as names, and the options that say where to find those. */
#pragma once

#include "events/stream.h"
#include "symbols/names.h"
#include "views/line.h"

struct frames {
	bool asked; /* by -g: take stacks in a live trace */
	bool hidden;
	bool as_json;
	size_t max; /* frames to show */
	const char *vmlinux;
	const char *kallsyms;
	struct symfs symfs;

	/* The module's own. */
	struct symtab kernel;
	bool kernel_placed; /* it is known where a vmlinux was loaded */
	u64 kernel_shift;
	struct frame_file *files;
	struct frame_names names;
	struct stack_text *texts;
	char *demangled; /* the latest recorded name */
};

enum {
	KEY_NO_CALL_GRAPH = FIRST_TOOL_KEY + 0x200,
	KEY_MAX_STACK,
	KEY_KALLSYMS,
	KEY_SYMFS,
};

/* For a tool's option table. Its parser passes on what it does not know. */
/* clang-format off */
#define FRAME_OPTIONS(help_group, max_stack_default)                                               \
	{ .doc = "Stacks (shown if a recording has them):", .group = (help_group) },               \
	{ "call-graph", 'g', 0, 0, "Take them in a live trace" },                                  \
	{ "no-call-graph", KEY_NO_CALL_GRAPH, 0, 0, "Leave them out" },                            \
	{ "max-stack", KEY_MAX_STACK, "N", 0, "Show N functions (" max_stack_default ")" },        \
	{ "vmlinux", 'k', "FILE", 0, "Name kernel functions by this image" },                      \
	{ "kallsyms", KEY_KALLSYMS, "FILE", 0, "Or by this copy of /proc/kallsyms" },              \
	{ "symfs", KEY_SYMFS, "DIR[,flat]", 0, "Look for programs and libraries under DIR" }
/* clang-format on */

error_t frames_parse_option(struct frames *frames, int key, char *argument);

/* Returns -1 after an error message. */
int frames_open(struct frames *frames, const struct stream *stream);
void frames_close(struct frames *frames);

/* "pipe_read <- vfs_read <- ksys_read", or a JSON array. It lasts until the next call. */
const struct label *frames_text(struct frames *frames, const struct stream_stack *stack);

/* The text of the event's stack, or NULL if it has none to show. */
static inline const struct label *frames_of(struct frames *frames, const struct stream_event *event)
{
	bool shown = event->kind == EVENT_SWITCH && event->stack && !frames->hidden;

	return shown ? frames_text(frames, event->stack) : NULL;
}
