// SPDX-License-Identifier: BSD-2-Clause
/* The stacks of switches as names. */
#include "views/frames.h"

#include <json-c/json.h>

#include "command.h"
#include "symbols/kernel.h"

#define NR_TEXTS 4096
#define MAX_FILES 512 /* each holds descriptors and its symbols */

/* A cache, by the stack's serial. */
struct stack_text {
	u64 serial;
	struct label label;
};

struct frame_file {
	struct binary *binary;
	UT_hash_handle hh;
	char key[]; /* build-id and path */
};

error_t frames_parse_option(struct frames *frames, int key, char *argument)
{
	switch (key) {
	case 'g':
	case KEY_NO_CALL_GRAPH:
		frames->asked = key == 'g';
		frames->hidden = key != 'g';
		return 0;
	case KEY_MAX_STACK:
		frames->max = option_number("--max-stack", argument, 1, INT_MAX);
		return 0;
	case 'k':
		frames->vmlinux = argument;
		return 0;
	case KEY_KALLSYMS:
		frames->kallsyms = argument;
		return 0;
	case KEY_SYMFS:
		if (symfs_parse(argument, &frames->symfs))
			exit(EXIT_USAGE);
		return 0;
	case ARGP_KEY_END:
		if (frames->vmlinux && frames->kallsyms)
			usage_error("--vmlinux and --kallsyms exclude each other: choose one");
		return 0;
	default:
		return ARGP_ERR_UNKNOWN;
	}
}

int frames_open(struct frames *frames, const struct stream *stream)
{
	const struct stream_info *info = &stream->info;
	bool expected =
		frames->asked || frames->vmlinux || frames->kallsyms || frames->symfs.directory;

	if (expected && !info->has_stacks)
		say("%s has no stacks: %s -g", info->path ?: "this trace",
		    info->path ? "record with" : "add");
	frames->kernel_placed = info->kernel_text;
	if (frames->kallsyms)
		return kernel_symbols_load(&frames->kernel, frames->kallsyms);
	if (frames->vmlinux)
		return kernel_symbols_load_vmlinux(&frames->kernel, frames->vmlinux,
						   info->kernel_text);
	return 0;
}

/* The kernel is loaded at a random address. If the file does not say, a name in both does. */
static void place_kernel(struct frames *frames, const struct stream_frame *frame)
{
	const struct symbol *match = NULL;

	for_each_symbol(symbol, &frames->kernel)
	{
		if (strcmp(symbol->name, frame->symbol) != 0)
			continue;
		if (match)
			return;
		match = symbol;
	}
	frames->kernel_placed = match;
	if (match)
		frames->kernel_shift = frame->address - frame->symbol_offset - match->address;
}

static const char *kernel_name(struct frames *frames, const struct stream_frame *frame)
{
	const struct symbol *symbol;

	if (frames->vmlinux && !frames->kernel_placed && frame->symbol) {
		place_kernel(frames, frame);
		if (!frames->kernel_placed)
			return frame->symbol;
	}
	symbol = symtab_find(&frames->kernel, frame->address - frames->kernel_shift);
	return symbol ? symbol->name : frame->symbol ?: UNKNOWN_FRAME;
}

static struct build_id build_id_of(const char *hex)
{
	struct build_id id = { 0 };

	for (; id.size < MAX_BUILD_ID && hex[0] && hex[1]; hex += 2)
		id.bytes[id.size++] = strtoul((char[]){ hex[0], hex[1], '\0' }, NULL, 16);
	return id;
}

static struct binary *binary_of(struct frames *frames, const struct stream_frame *frame)
{
	AUTO_FREE char *key = xasprintf("%s %s", frame->build_id ?: "", frame->path);
	struct build_id id = build_id_of(frame->build_id ?: "");
	struct frame_file *file;

	HASH_FIND_STR(frames->files, key, file);
	if (!file) {
		file = xcalloc(1, sizeof(*file) + strlen(key) + 1);
		memcpy(file->key, key, strlen(key));
		file->binary = HASH_COUNT(frames->files) < MAX_FILES
				       ? binary_find(&frames->symfs, frame->path, &id)
				       : binary_new(frame->path);
		HASH_ADD_STR(frames->files, key, file);
	}
	return file->binary;
}

/* The name that was recorded, unless the user knows better or there is none. */
static const char *user_name(struct frames *frames, const struct stream_frame *frame)
{
	bool named = frame->symbol && frame->symbol[0] != '[';
	const char *name = UNKNOWN_FRAME;

	if (frame->path[0] && (!named || frames->symfs.directory))
		name = user_frame_name(&frames->names, binary_of(frames, frame), frame->address);
	if (!named || name[0] != '[')
		return name;
	free(frames->demangled);
	frames->demangled = demangle(frame->symbol, false);
	return frames->demangled;
}

/* Every stack starts with these. */
static bool is_switching(const char *name)
{
	return kernel_symbol_is_tracing(name) || !strcmp(name, "__schedule") ||
	       !strcmp(name, "schedule") || !strcmp(name, "preempt_schedule");
}

/* The name of the frame at *@at or the next one worth showing, which *@at then follows; or NULL. */
static const char *next_name(struct frames *frames, const struct stream_stack *stack, size_t *at)
{
	while (*at < stack->nr_frames) {
		const struct stream_frame *frame = &stack->frames[(*at)++];
		const char *name = (frame->path ? user_name : kernel_name)(frames, frame);

		if (frame->path || !is_switching(name))
			return name;
	}
	return NULL;
}

static void make_text(struct frames *frames, const struct stream_stack *stack, struct label *label)
{
	AUTO_FREE char *text = NULL;
	size_t size, at = 0;
	const char *name;
	FILE *out = xopen_memstream(&text, &size);

	for (size_t shown = 0; shown < frames->max && (name = next_name(frames, stack, &at));
	     shown++) {
		fprintf(out, "%s%s", shown ? " <- " : "", name);
		if (verbose)
			fprintf(out, " (0x%llx)", stack->frames[at - 1].address);
	}
	fclose(out);
	label_set(label, text_printable(text));
}

static void make_json(struct frames *frames, const struct stream_stack *stack, struct label *label)
{
	struct json_object *array = json_object_new_array();
	const char *name;
	size_t at = 0;

	while (json_object_array_length(array) < frames->max &&
	       (name = next_name(frames, stack, &at)))
		json_object_array_add(array, json_of_name(name));
	label_set_json(label, array);
}

const struct label *frames_text(struct frames *frames, const struct stream_stack *stack)
{
	struct stack_text *cached;

	if (!frames->texts)
		frames->texts = xcalloc(NR_TEXTS, sizeof(*frames->texts));
	cached = &frames->texts[stack->serial % NR_TEXTS];
	if (!cached->label.text || cached->serial != stack->serial)
		(frames->as_json ? make_json : make_text)(frames, stack, &cached->label);
	cached->serial = stack->serial;
	return &cached->label;
}

static void free_file(struct frame_file *file)
{
	binary_free(file->binary);
	free(file);
}

void frames_close(struct frames *frames)
{
	for (size_t i = 0; frames->texts && i < NR_TEXTS; i++)
		free(frames->texts[i].label.text);
	free(frames->texts);
	free(frames->demangled);
	frame_names_free(&frames->names);
	hash_destroy(frames->files, free_file);
	symtab_free(&frames->kernel);
}
