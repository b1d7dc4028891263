// SPDX-License-Identifier: BSD-2-Clause
/* Borrows the function_graph tracer. */
#include "profile/ftrace.h"

#include <errno.h>
#include <glob.h>
#include <sys/sysinfo.h>
#include <tracefs.h>
#include <unistd.h>

#include "host/tracing.h"
#include "trace/features.h"
#include "util/file.h"

#define INSTANCE "waitscope"
#define INSTANCE_DIR "instances/" INSTANCE
#define TRACER "function_graph"

/* A busy CPU can fill the default in about three of the reader's periods. */
#define DEFAULT_BUFFER_KB 8192
#define LEAST_BUFFER_KB 1024
#define ALL_BUFFERS_KB (256 * 1024)

enum scope {
	GLOBAL, /* one setting for the machine, found at the top level */
	OURS,	/* in our instance, if we have one */
	SHARED, /* found in our instance, but the kernel keeps one for all */
};

static const struct {
	const char *file;
	enum scope scope;
	const char *option;
} filters[NR_FILTERS] = {
	[FILTER_TRACE] = { "set_ftrace_filter", OURS, "-T" },
	[FILTER_NOTRACE] = { "set_ftrace_notrace", OURS, "-N" },
	[FILTER_GRAPH] = { "set_graph_function", GLOBAL, "-G" },
	[FILTER_NOGRAPH] = { "set_graph_notrace", GLOBAL, "-g" },
};

char *ftrace_obstacle(void)
{
	AUTO_FREE char *tracers = NULL;

	if (tracing_dir())
		tracers = read_text("%s/available_tracers", tracing_dir());
	if (!tracers && (errno == EPERM || errno == EACCES))
		return xstrdup("ftrace needs root: run it with sudo, or in a privileged container");
	if (!tracers || !strstr(tracers, TRACER))
		return xstrdup(
			"this kernel cannot trace its functions: boot one with CONFIG_FUNCTION_GRAPH_TRACER=y");
	if (!read_number(1, "/proc/sys/kernel/ftrace_enabled"))
		return xstrdup(
			"tracing of kernel functions is switched off: sysctl kernel.ftrace_enabled=1");
	return NULL;
}

static char *file_in(const struct ftrace *ftrace, enum scope scope, const char *name)
{
	return xasprintf("%s%s", ftrace->instance && scope != GLOBAL ? INSTANCE_DIR "/" : "", name);
}

/* As it would be written: "a [b] c" is b, and a buffer not yet allocated has its full size. */
static char *read_setting(const char *file)
{
	AUTO_FREE char *text = read_text("%s/%s", tracing_dir(), file);
	char *value = text;

	if (!text)
		return NULL;
	if (strchr(text, '['))
		value = strchr(text, '[') + 1;
	else if (strstr(text, "(expanded: "))
		value = strchr(text, ':') + 2;
	value[strcspn(value, "])")] = '\0';
	return xstrdup(value);
}

static bool setting_is(const char *file, const char *value)
{
	AUTO_FREE char *now = read_setting(file);

	return now && !strcmp(now, value);
}

/* What goes away with our instance needs no note. */
static int note(struct ftrace *ftrace, enum scope scope, const char *file, const char *old)
{
	return ftrace->instance && scope == OURS ? 0 : journal_note(&ftrace->journal, file, old);
}

PRINTF(4, 5)
static int set(struct ftrace *ftrace, enum scope scope, const char *name, const char *format, ...)
{
	AUTO_FREE char *file = file_in(ftrace, scope, name);
	AUTO_FREE char *old = read_setting(file);
	AUTO_FREE char *value = NULL;
	va_list arguments;

	va_start(arguments, format);
	if (vasprintf(&value, format, arguments) < 0)
		out_of_memory();
	va_end(arguments);
	if (!old)
		return fail("cannot read %s in tracefs: %m", file);
	if (!strcmp(old, value))
		return 0;
	say_verbose("%s = %s", file, value);
	if (note(ftrace, scope, file, old))
		return -1;
	if (tracefs_instance_file_write(NULL, file, value) >= 0)
		return 0;
	return fail("cannot set %s to %s in tracefs: %m%s", file, value,
		    errno == ENOMEM  ? "; ask for less with -m"
		    : errno == EBUSY ? "; another program is reading the trace"
				     : "");
}

/* A list was empty before: see check_free(). Each word ends a line, or its error would be lost. */
static int set_list(struct ftrace *ftrace, enum scope scope, const char *name,
		    const struct name_list *words, const char *option)
{
	AUTO_FREE char *file = file_in(ftrace, scope, name);
	AUTO_FREE char *path = NULL;
	int fd, result = 0;

	if (!words->count)
		return 0;
	if (note(ftrace, scope, file, ""))
		return -1;
	path = xasprintf("%s/%s", tracing_dir(), file);
	fd = open(path, O_WRONLY | O_CLOEXEC);
	if (fd < 0)
		return fail("cannot open %s in tracefs: %m", file);
	for (size_t i = 0; i < words->count && !result; i++) {
		if (dprintf(fd, "%s\n", words->names[i]) >= 0)
			continue;
		if (option && errno == EINVAL)
			result = fail(
				"%s: no traceable function matches \"%s\": search with \"waitscope func --list '*WORD*'\"",
				option, words->names[i]);
		else
			result = fail("cannot write to %s in tracefs: %m", file);
	}
	close(fd);
	return result;
}

/* An empty list reads as nothing, or as a remark. */
static int check_list(const char *file)
{
	AUTO_FREE char *text = read_text("%s/%s", tracing_dir(), file);

	if (!text || !*text || !strcmp(text, "no pid") || (*text == '#' && !strchr(text, '\n')))
		return 0;
	return fail("someone has set ftrace's %s: if it is left over, \"echo >%s\" in tracefs",
		    file, file);
}

static int check_tracers(void)
{
	AUTO_FREE char *pattern = xasprintf("%s/{,instances/*/}current_tracer", tracing_dir());
	glob_t found = { 0 };
	int result = 0;

	glob(pattern, GLOB_BRACE, NULL, &found);
	for (size_t i = 0; i < found.gl_pathc && !result; i++) {
		const char *file = found.gl_pathv[i] + strlen(tracing_dir()) + 1;
		AUTO_FREE char *tracer = read_setting(file);

		/* The others neither use our settings nor change our figures. */
		if (tracer && (strstr(tracer, "function") || strstr(tracer, "off") ||
			       strstr(tracer, "wakeup")))
			result = fail(
				"someone is running ftrace's %s tracer: if it is left over, \"echo nop >%s\" in tracefs",
				tracer, file);
	}
	globfree(&found);
	return result;
}

/* We would wipe the top level's buffer, and take the events meant for its reader. */
static int check_top_level(void)
{
	AUTO_FREE char *events = read_text("%s/set_event", tracing_dir());

	if (!setting_is("current_tracer", "nop"))
		return fail(
			"someone is running an ftrace tracer: if it is left over, \"echo nop >current_tracer\" in tracefs");
	/* The kernel enables this one for good when any BPF program that can print is loaded. */
	if (events && *events && strcmp(events, "bpf_trace:bpf_trace_printk") != 0)
		return fail(
			"someone has enabled trace events: if they are left over, \"echo >set_event\" in tracefs");
	if (setting_is("buffer_size_kb", "X"))
		return fail(
			"someone has sized ftrace's buffers CPU by CPU: \"echo 1408 >buffer_size_kb\" in tracefs undoes that");
	for (int cpu = 0; cpu < get_nprocs_conf(); cpu++) {
		AUTO_FREE char *stats = read_text("%s/per_cpu/cpu%d/stats", tracing_dir(), cpu);
		u64 entries;

		if (stats && find_keyed_number(stats, "entries:", &entries) && entries)
			return fail(
				"ftrace's buffer holds someone's trace: save it, then \"echo >trace\" in tracefs");
	}
	return check_list("set_ftrace_filter") ?: check_list("set_ftrace_notrace") ?:
	       check_list("set_ftrace_pid")    ?: check_list("set_ftrace_notrace_pid");
}

/* Since a killed run, someone may have cleaned up by hand and begun a trace of their own. */
static int recover(struct ftrace *ftrace)
{
	bool top_is_ours = journal_lists(&ftrace->journal, "current_tracer") &&
			   setting_is("current_tracer", TRACER) &&
			   setting_is("trace_clock", "mono");

	if (!top_is_ours && !journal_lists(&ftrace->journal, INSTANCE_DIR) && check_tracers())
		return -1;
	return journal_undo(&ftrace->journal);
}

static int make_instance(struct ftrace *ftrace)
{
	if (tracefs_instance_exists(INSTANCE))
		return fail("tracefs has an instance \"" INSTANCE
			    "\" already: if it is left over, \"rmdir " INSTANCE_DIR "\" there");
	if (journal_note(&ftrace->journal, INSTANCE_DIR, NULL))
		return -1;
	ftrace->instance = tracefs_instance_create(INSTANCE);
	return ftrace->instance ? 0 : fail("cannot make an instance in tracefs: %m");
}

static u64 default_buffer_kb(void)
{
	AUTO_FREE char *memory = read_text("/proc/meminfo");
	u64 available_kb = 0;

	find_keyed_number(memory ?: "", "MemAvailable:", &available_kb);
	available_kb = min_u64(available_kb / 4, ALL_BUFFERS_KB) / get_nprocs();
	return max_u64(LEAST_BUFFER_KB, min_u64(DEFAULT_BUFFER_KB, available_kb));
}

static int set_all_cpus(struct ftrace *ftrace)
{
	int cpus = get_nprocs_conf(), first = (cpus - 1) % 32 + 1;
	char mask[MAX_CPUS / 32 * 9 + 1];
	char *end = mask + sprintf(mask, "%llx", (1ULL << first) - 1);

	for (cpus -= first; cpus > 0 && end < mask + sizeof(mask) - 9; cpus -= 32)
		end = stpcpy(end, ",ffffffff");
	return set(ftrace, OURS, "tracing_cpumask", "%s", mask);
}

/* The clock is that of BPF, and orders a migrating task's events across CPUs. */
int ftrace_apply(struct ftrace *ftrace, const struct graph_settings *settings)
{
	if (set(ftrace, OURS, "tracing_on", "0"))
		return -1;
	for (int i = 0; i < NR_FILTERS; i++) {
		if (set_list(ftrace, filters[i].scope, filters[i].file, &settings->filters[i],
			     filters[i].option))
			return -1;
	}
	if (set(ftrace, OURS, "trace_clock", "mono") || set_all_cpus(ftrace) ||
	    set(ftrace, OURS, "options/overwrite", "1") ||
	    set(ftrace, OURS, "buffer_size_kb", "%llu",
		settings->buffer_kb ?: default_buffer_kb()) ||
	    set(ftrace, SHARED, "options/sleep-time", "%d", !settings->no_sleep_time) ||
	    set(ftrace, SHARED, "options/funcgraph-irqs", "%d", !settings->no_irqs) ||
	    set(ftrace, GLOBAL, "tracing_thresh", "%llu", settings->thresh_us) ||
	    set(ftrace, GLOBAL, "max_graph_depth", "%llu", settings->depth))
		return -1;
	return 0;
}

int ftrace_claim(struct ftrace *ftrace)
{
	/* "function_graph: Allow multiple users to attach to function graph". */
	bool has_instances = kernel_is_at_least(6, 11);

	if (journal_open(&ftrace->journal) || recover(ftrace) || check_tracers() ||
	    check_list(filters[FILTER_GRAPH].file) || check_list(filters[FILTER_NOGRAPH].file) ||
	    (!has_instances && check_top_level()) || journal_start_guardian(&ftrace->journal))
		return -1;
	return has_instances ? make_instance(ftrace) : 0;
}

/* Each write makes the kernel copy its list and wait for RCU, so the tids go in one. */
static int set_tids(struct ftrace *ftrace, const char *name, const u32 *tids, size_t count)
{
	AUTO_FREE char *text = xcalloc(count, sizeof(" 4294967295"));
	char *end = text;

	for (size_t i = 0; i < count; i++)
		end += sprintf(end, " %u", tids[i]);
	return set_list(ftrace, OURS, name, &(struct name_list){ &text, 1 }, NULL);
}

int ftrace_follow(struct ftrace *ftrace, const struct id_list *tids, bool children)
{
	return set(ftrace, OURS, "options/function-fork", "%d", children)
		       ?: set_tids(ftrace, "set_ftrace_pid", tids->ids, tids->count);
}

int ftrace_ignore(struct ftrace *ftrace, u32 tid)
{
	return set_tids(ftrace, "set_ftrace_notrace_pid", &tid, 1);
}

int ftrace_arm(struct ftrace *ftrace)
{
	/* Noted even in an instance: it is undone first, so the kernel is patched only once more.
	 */
	return set(ftrace, SHARED, "current_tracer", TRACER);
}

int ftrace_record(struct ftrace *ftrace, bool on)
{
	/* tracefs_trace_on() would keep the file open, and so the instance alive. */
	if (tracefs_instance_file_write(ftrace->instance, "tracing_on", on ? "1" : "0") < 0)
		return fail("cannot set tracing_on in tracefs: %m");
	return 0;
}

int ftrace_release(struct ftrace *ftrace)
{
	if (ftrace->instance)
		tracefs_instance_free(ftrace->instance);
	ftrace->instance = NULL;
	return journal_close(&ftrace->journal);
}
