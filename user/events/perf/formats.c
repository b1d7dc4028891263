// SPDX-License-Identifier: BSD-2-Clause
/* The layouts of the scheduler's tracepoints, from the copy of tracefs's formats in a perf.data. */
#include <event-parse.h>
#include <regex.h>

#include "events/perf/reader.h"

#define TRACING_MAGIC "\027\010Dtracing"
#define MAX_FORMAT_SIZE 16384
#define PRINT_FORMAT "\nprint fmt:"

/* libtraceevent trusts its input, so it gets only lists of fields as the kernel writes them. */
#define WORD "[A-Za-z_][A-Za-z0-9_]*"
#define NUMBER "[0-9]{1,5}"
#define FIELD                                                                                     \
	"\tfield:(__(data|rel)_loc char\\[\\] " WORD "|(" WORD " )+" WORD "(\\[(" NUMBER "|" WORD \
	")\\])?);\toffset:" NUMBER ";\tsize:" NUMBER ";\tsigned:[01];\n"
#define FORMAT "^name: " WORD "\nID: " NUMBER "\nformat:\n(" FIELD ")+\n(" FIELD ")+$"

#define WAKEUP_FIELDS                                                                 \
	{                                                                             \
		[ROLE_TASK] = "pid", [ROLE_TASK_COMM] = "comm", [ROLE_PRIO] = "prio", \
		[ROLE_OTHER] = "common_pid", [ROLE_TO_CPU] = "target_cpu",            \
	}

static const char *const field_names[NR_EVENT_KINDS][NR_ROLES] = {
	[EVENT_SWITCH] = { [ROLE_TASK] = "prev_pid",
			   [ROLE_TASK_COMM] = "prev_comm",
			   [ROLE_PRIO] = "prev_prio",
			   [ROLE_STATE] = "prev_state",
			   [ROLE_OTHER] = "next_pid",
			   [ROLE_OTHER_COMM] = "next_comm",
			   [ROLE_OTHER_PRIO] = "next_prio" },
	[EVENT_WAKING] = WAKEUP_FIELDS,
	[EVENT_WAKEUP] = WAKEUP_FIELDS,
	[EVENT_WAKEUP_NEW] = WAKEUP_FIELDS,
	[EVENT_MIGRATE] = { [ROLE_TASK] = "pid",
			    [ROLE_TASK_COMM] = "comm",
			    [ROLE_PRIO] = "prio",
			    [ROLE_OTHER] = "common_pid",
			    [ROLE_FROM_CPU] = "orig_cpu",
			    [ROLE_TO_CPU] = "dest_cpu" },
	[EVENT_FORK] = { [ROLE_TASK] = "child_pid",
			 [ROLE_TASK_COMM] = "child_comm",
			 [ROLE_OTHER] = "parent_pid",
			 [ROLE_OTHER_COMM] = "parent_comm" },
	[EVENT_EXEC] = { [ROLE_TASK] = "pid", [ROLE_OTHER] = "old_pid" },
	[EVENT_EXIT] = { [ROLE_TASK] = "pid", [ROLE_TASK_COMM] = "comm" },
};

static bool place_field(struct layout *layout, enum role role, struct tep_event *event,
			const char *name)
{
	const struct tep_format_field *field = tep_find_any_field(event, name);
	bool is_text = role == ROLE_TASK_COMM || role == ROLE_OTHER_COMM;
	bool dynamic = field && (field->flags & TEP_FIELD_IS_DYNAMIC);

	if (!field || field->size < 1 || field->offset + field->size > UINT16_MAX ||
	    (field->flags & TEP_FIELD_IS_RELATIVE) || ((!is_text || dynamic) && field->size > 8))
		return false;
	layout->fields[role] = (struct field){ field->offset, field->size, dynamic };
	layout->min_size = max_u64(layout->min_size, field->offset + field->size);
	return true;
}

static bool parse_layout(struct layout *layout, enum event_kind kind, const char *fields)
{
	AUTO_FREE char *text = xasprintf("%s" PRINT_FORMAT " \"\"\n", fields);
	struct tep_handle *tep = tep_alloc();
	struct tep_event *event = NULL;
	bool good;

	if (!tep)
		out_of_memory();
	*layout = (struct layout){ 0 };
	good = !tep_parse_format(tep, &event, text, strlen(text), "sched") &&
	       place_field(layout, ROLE_FLAGS, event, "common_flags") &&
	       place_field(layout, ROLE_CURRENT, event, "common_pid");
	for (int role = 0; role < NR_ROLES && good; role++)
		good = !field_names[kind][role] ||
		       place_field(layout, role, event, field_names[kind][role]);
	layout->id = good ? event->id : 0;
	tep_free(tep);
	return layout->id;
}

/* The bits of prev_state have changed more than once. The format lists them: { 0x02, "D" }. */
static void parse_states(struct perf_reader *reader, const char *print_format)
{
	for (const char *at = print_format; (at = strchr(at, '{'));) {
		char *rest;
		u32 bit = strtoul(++at, &rest, 0);

		if (bit && !strncmp(rest, ", \"", 3))
			reader->state_letters[__builtin_ctz(bit)] = rest[3];
	}
}

static int read_format(struct perf_reader *reader, struct bytes format, const regex_t *pattern)
{
	AUTO_FREE char *text =
		xasprintf("%.*s", (int)min_u64(format.left, MAX_FORMAT_SIZE), format.at);
	char *print_format = strstr(text, PRINT_FORMAT);

	for (int kind = 0; kind < NR_EVENT_KINDS; kind++) {
		AUTO_FREE char *name = xasprintf("name: %s\n", event_kind_name(kind));

		if (!field_names[kind][ROLE_TASK] || strncmp(text, name, strlen(name)) != 0 ||
		    reader->layouts[kind].id)
			continue;
		if (print_format)
			*print_format++ = '\0';
		if (!print_format || regexec(pattern, text, 0, NULL, 0) ||
		    !parse_layout(&reader->layouts[kind], kind, text))
			return fail("%s is damaged, or from a kernel that is too different: "
				    "its format of %s makes no sense",
				    reader->input->name, event_kind_name(kind));
		if (kind == EVENT_SWITCH)
			parse_states(reader, print_format);
	}
	return 0;
}

static struct bytes take_file(struct bytes *from)
{
	return take_bytes(from, take_u64(from));
}

static int read_systems(struct perf_reader *reader, struct bytes *data, const regex_t *pattern)
{
	for (u32 systems = take_u32(data); systems && data->left; systems--) {
		bool wanted = !strcmp(take_string(data), "sched");

		for (u32 count = take_u32(data); count && data->left; count--) {
			struct bytes format = take_file(data);

			if (wanted && format.left > strlen(PRINT_FORMAT) &&
			    read_format(reader, format, pattern))
				return -1;
		}
	}
	return 0;
}

int perf_read_formats(struct perf_reader *reader, struct bytes data)
{
	const char *magic = take(&data, strlen(TRACING_MAGIC));
	regex_t pattern;
	int result;

	if (!magic || memcmp(magic, TRACING_MAGIC, strlen(TRACING_MAGIC)) != 0)
		return perf_damaged(reader, "the events' formats are missing");
	take_string(&data);	      /* a version */
	take(&data, 2 + sizeof(u32)); /* the byte order, and the sizes of a long and a page */
	for (int i = 0; i < 2; i++) { /* the headers of ftrace's own buffer */
		take_string(&data);
		take_file(&data);
	}
	for (u32 count = take_u32(&data); count && data.left; count--)
		take_file(&data); /* ftrace's own events */
	if (regcomp(&pattern, FORMAT, REG_EXTENDED | REG_NOSUB))
		out_of_memory();
	tep_set_loglevel(TEP_LOG_NONE);
	result = read_systems(reader, &data, &pattern);
	regfree(&pattern);
	if (!result && data.overrun)
		return perf_damaged(reader, "the events' formats are cut short");
	return result;
}
