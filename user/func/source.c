// SPDX-License-Identifier: BSD-2-Clause
/* The source of `func`. */
#include "func/source.h"

#include <bpf/bpf.h>
#include <sys/mman.h>
#include <unistd.h>

#include "symbols/stacks.h"
#include "trace/features.h"
#include "trace/tables.h"
#include "util/file.h"

#include "func.skel.h"

#define CACHE_LINE 64
#define ROOT_CGROUP_ID 1
#define MIN_TALLIES 256
#define THREAD_TALLIES 8192
#define MAX_TALLIES 32768
#define MAX_CALL_PAGES 16384
#define RESERVED_CALL_PAGES 4096
#define SLOW_CALL_BUFFER (2 * 1024 * 1024)
#define FLUSH_NS (50 * NSEC_PER_MSEC)
#define MAX_LINES_AT_ONCE 32768
#define SETTLE_POLL_US 20

static const struct loss_kind losses[] = {
	[LOST_ENTRY - LOST_TOOL] = { "missed_entry", "returns whose entry was not seen" },
	[LOST_RETURN - LOST_TOOL] = { "missed_return",
				      "returns not seen: an exit, longjmp or exception, "
				      "or nesting past a probe's limit" },
	[LOST_DEPTH - LOST_TOOL] = { "too_deep", "calls that were nested too deeply" },
	[LOST_TALLY - LOST_TOOL] = { "no_tally", "calls that found no room: name fewer functions" },
	[LOST_SLOW_CALL - LOST_TOOL] = { "slow_call", "lines for slow calls, which are in the "
						      "figures all the same: raise --slower" },
	[LOST_STACK - LOST_TOOL] = { "stack", "stacks of slow calls" },
};

static struct func_config config_for(const struct func_source *source, const struct tracer *tracer)
{
	const struct func_settings *settings = source->settings;
	enum grouping grouping = settings->options.grouping;
	size_t per_line = CACHE_LINE / sizeof(struct cpu_hold);
	bool by_thread = grouping != GROUP_NONE && !grouping_is_by_cpu(grouping);
	struct func_config config = {
		.linear = settings->linear,
		.slower_ns = settings->slower_ns,
		.holds_per_cpu = (source->functions.count / per_line + 1) * per_line,
		.thread_hold_mask = (by_thread ? MAX_TALLIES / 2 : MIN_TALLIES) - 1,
		.split = settings->split,
		.by_thread = by_thread,
		.follows_cgroups =
			tracer->config.target.nr_cgroups || grouping_shows_containers(grouping),
		.stacks = settings->stacks,
	};

	config.plain = !config.linear.width_ns && !config.slower_ns && !config.split &&
		       !by_thread && !config.follows_cgroups && !tracer->config.target.cpus;
	return config;
}

static void size_tables(struct func_source *source, struct func_bpf *skeleton)
{
	struct tracer *tracer = &source->tracer;
	const struct func_config *config = &source->config;
	/* The ring is drained when half full, and few of many functions are ever called. */
	u64 wanted = MIN_TALLIES + 2ULL * tracer->nr_cpus * source->functions.count;
	size_t size =
		sizeof(struct func_tally) + (config->linear.width_ns ? sizeof(struct hist) : 0);

	if (config->by_thread)
		wanted += source->settings->options.max_threads * 2ULL ?: THREAD_TALLIES;
	tracer->nr_tallies = min_u64(wanted, MAX_TALLIES);
	tracer->tally_size = (size + CACHE_LINE - 1) / CACHE_LINE * CACHE_LINE;
	source->nr_holds = (size_t)tracer->nr_cpus * config->holds_per_cpu;
	bpf_map__set_max_entries(skeleton->maps.cpu_holds, source->nr_holds);
	bpf_map__set_max_entries(skeleton->maps.thread_holds, config->thread_hold_mask + 1);
	bpf_map__set_max_entries(skeleton->maps.idle_threads, tracer->nr_cpus);
	tables_size_hash(skeleton->maps.call_pages, MAX_CALL_PAGES, RESERVED_CALL_PAGES);
	if (config->slower_ns)
		bpf_map__set_max_entries(skeleton->maps.notices, SLOW_CALL_BUFFER);
	if (!config->stacks)
		bpf_map__set_max_entries(skeleton->maps.new_stacks, getpagesize());
}

/* A function that was named must be probed. Of those that only matched, some must. */
static int check_sites(struct func_source *source, bool attached)
{
	const struct functions *functions = &source->functions;
	const struct site *example = NULL;
	AUTO_FREE char *name = NULL;
	size_t count = 0;

	for (size_t i = 0; i < functions->nr_sites; i++) {
		const struct site *site = &functions->sites[i];

		if (!site->obstacle) {
			if (attached)
				say_verbose("%s: timed by %s%s%s", site->function->name,
					    mechanism_names[site->mechanism],
					    site->binary ? " in " : "",
					    site->binary ? site->binary->path : "");
			continue;
		}
		count++;
		if (!example || (site->required && !example->required))
			example = site;
		if (attached)
			say_verbose("%s: left out: %s", site->function->name, site->obstacle);
	}
	if (!example)
		return 0;
	name = text_printable(example->function->name);
	if (example->required || count == functions->nr_sites)
		return fail("cannot time %s: %s", name, example->obstacle);
	if (attached)
		source->left_out =
			xasprintf("%zu of %zu functions cannot be probed, such as %s; -v says why.",
				  count, functions->nr_sites, name);
	return 0;
}

/* Each takes time to load. */
static void choose_programs(const struct func_source *source, struct func_bpf *skeleton)
{
	const struct func_config *config = &source->config;
	bool kernel = functions_have(&source->functions, SIDE_KERNEL);
	bool user = functions_have(&source->functions, SIDE_USER);
	bool events = source->settings->events.count;
	const struct {
		struct bpf_program *program;
		bool wanted;
	} choices[] = {
		{ skeleton->progs.on_rename,
		  config->by_thread || config->slower_ns || source->tracer.config.target.nr_comms },
		{ skeleton->progs.on_cgroup_rmdir, config->follows_cgroups },
		{ skeleton->progs.on_wakeup, config->split },
		{ skeleton->progs.trampoline_entry, kernel },
		{ skeleton->progs.trampoline_return, kernel },
		{ skeleton->progs.kprobe_entry, kernel },
		{ skeleton->progs.kprobe_return, kernel },
		{ skeleton->progs.on_user_exec, user },
		{ skeleton->progs.user_entry, user },
		{ skeleton->progs.user_return, user },
		{ skeleton->progs.user_exit, user },
		{ skeleton->progs.event_entry, events },
		{ skeleton->progs.event_return, events },
	};

	for (size_t i = 0; i < ARRAY_SIZE(choices); i++)
		bpf_program__set_autoload(choices[i].program, choices[i].wanted);
}

static int open_program(struct tracer *tracer)
{
	struct func_source *source = tracer->context;
	const struct func_settings *settings = source->settings;
	struct func_bpf *skeleton;

	if (settings->events.count) {
		AUTO_FREE char *name =
			xasprintf("%s,%s", settings->events.names[0], settings->events.names[1]);

		functions_get(&source->functions, name);
	}
	if (functions_find(&source->functions, &settings->patterns, tracer->run,
			   settings->mechanism) ||
	    check_sites(source, false))
		return -1;
	source->probes.programs = programs_new();
	skeleton = TRACER_OPEN(tracer, func_bpf);
	if (!skeleton)
		return -1;
	source->config = skeleton->rodata->func_config = config_for(source, tracer);
	size_tables(source, skeleton);
	choose_programs(source, skeleton);
	return 0;
}

/* A uprobe slows every process that maps the file, unless it is told of one. */
static int only_process(const struct targets *targets)
{
	AUTO_FREE char *status = NULL;
	const char *line;

	if (targets->nr_ids != 1)
		return -1;
	status = read_text("/proc/%u/status", targets->ids[0].id);
	line = status ? strstr(status, "\nTgid:") : NULL;
	/* The kernel goes by the first thread's memory, which that gives up if it exits early. */
	return line && strstr(status, "\nVmSize:") ? (int)strtol(line + 6, NULL, 10) : -1;
}

static int flush_slow_calls(void *context)
{
	struct func_source *source = context;
	bool wanted = source->unflushed;

	source->unflushed = 0;
	if (source->stacks)
		stacks_expire(source->stacks);
	return wanted ? sink_flush(&source->tracer.run->sink) : 0;
}

static void name_idle_threads(const struct tracer *tracer)
{
	const struct func_bpf *skeleton = tracer->skeleton;

	for (u32 cpu = 0; cpu < tracer->nr_cpus; cpu++) {
		/* Any address will do that is no task's. */
		struct func_thread idle = {
			.thread = { .task = cpu + 1, .who = { cpu, .cgroup = ROOT_CGROUP_ID } }
		};

		snprintf(idle.thread.who.comm, COMM_LEN, "swapper/%u", cpu % MAX_CPUS);
		bpf_map_update_elem(bpf_map__fd(skeleton->maps.idle_threads), &cpu, &idle, BPF_ANY);
	}
}

static int attach(struct tracer *tracer)
{
	struct func_source *source = tracer->context;
	const struct func_settings *settings = source->settings;
	struct func_bpf *skeleton = tracer->skeleton;
	void *holds = mmap(NULL, source->nr_holds * sizeof(*source->holds), PROT_READ, MAP_SHARED,
			   bpf_map__fd(skeleton->maps.cpu_holds), 0);

	if (holds == MAP_FAILED)
		return fail("cannot map the BPF tables: %m");
	source->holds = holds;
	name_idle_threads(tracer);
	if (settings->stacks && !(source->stacks = stacks_open(tracer)))
		return -1;
	if (settings->slower_ns)
		run_every(tracer->run, FLUSH_NS, flush_slow_calls, source);
	if (settings->events.count)
		return probes_attach_events(&source->probes, settings->events.names[0],
					    settings->events.names[1]);
	if (probes_attach_kernel(&source->probes, &source->functions, settings->mechanism))
		return -1;
	probes_attach_user(&source->probes, &source->functions,
			   only_process(&tracer->run->targets));
	if (probes_interrupted())
		return fail("interrupted before the trace had begun");
	for (size_t i = 0; i < source->functions.nr_sites; i++) {
		const struct site *site = &source->functions.sites[i];

		/* From 6.14 kprobe.multi follows returns as function_graph does, and misses none.
		 */
		site->function->by_kretprobe |=
			site->mechanism == BY_KPROBE ||
			(site->mechanism == BY_KPROBE_MULTI && !kernel_is_at_least(6, 14));
	}
	return check_sites(source, true);
}

/* Every CPU has been interrupted since the floor was raised, so only these can be behind. */
static void settle(struct tracer *tracer)
{
	const struct func_source *source = tracer->context;

	for (size_t i = 0; i < source->nr_holds; i++) {
		while (__atomic_load_n(&source->holds[i].busy, __ATOMIC_ACQUIRE))
			usleep(SETTLE_POLL_US);
	}
}

static void add_tally(struct tracer *tracer, const struct tally *head)
{
	const struct func_source *source = tracer->context;

	func_row_add_tally(func_row_at(tracer->run->report, head), (const struct func_tally *)head,
			   source->config.linear.width_ns);
}

static void add_open_call(struct tracer *tracer, const struct func_thread *thread,
			  const struct call *call, struct tally source, u64 now_ns)
{
	const struct functions *functions = &((struct func_source *)tracer->context)->functions;

	source.item = call_function(call->id);
	if (!call->id || call->start_ns > now_ns || source.item >= functions->count)
		return;
	if (!functions->by_number[source.item]->by_kretprobe ||
	    call->start_ns > thread->unhooked_ns)
		func_row_add_open(func_row_at(tracer->run->report, &source),
				  now_ns - max_u64(call->start_ns, tracer->control->start_ns));
	else if (tracer->control->end_ns != NEVER) /* else the thread will come upon it */
		report_lose(tracer->run->report, &losses[LOST_RETURN - LOST_TOOL], 1);
}

static void add_open(struct tracer *tracer, const struct thread *head, const struct tally *source,
		     u64 now_ns)
{
	const struct func_bpf *skeleton = tracer->skeleton;
	const struct func_thread *thread = (const struct func_thread *)head;

	for (u32 side = 0; side < NR_SIDES; side++) {
		const struct call_stack *stack = &thread->stacks[side];
		u32 depth = min_u64(stack->depth, MAX_CALL_DEPTH);
		struct call_page_key key = { head->task, side };
		struct call_page page;

		for (u32 i = 0; i < depth && i < NEAR_CALLS; i++)
			add_open_call(tracer, thread, &stack->near[i], *source, now_ns);
		for (u32 first = NEAR_CALLS;
		     first < depth &&
		     !bpf_map_lookup_elem(bpf_map__fd(skeleton->maps.call_pages), &key, &page);
		     first += PAGE_CALLS, key.page++) {
			for (u32 i = 0; i < PAGE_CALLS && first + i < depth; i++)
				add_open_call(tracer, thread, &page.calls[i], *source, now_ns);
		}
	}
}

static void add_idle_threads(struct tracer *tracer)
{
	const struct func_bpf *skeleton = tracer->skeleton;

	for (u32 cpu = 0; cpu < tracer->nr_cpus; cpu++) {
		struct func_thread idle;

		if (target_has_cpu(&tracer->config.target, cpu) &&
		    !bpf_map_lookup_elem(bpf_map__fd(skeleton->maps.idle_threads), &cpu, &idle))
			add_open(tracer, &idle.thread, &(struct tally){ idle.thread.who, cpu },
				 tracer_now(tracer));
	}
}

static void on_notice(struct tracer *tracer, const struct notice *notice, size_t size)
{
	const struct slow_call *call = (const struct slow_call *)(notice + 1);
	struct func_source *source = tracer->context;
	struct run *run = tracer->run;
	struct stack_names stack;

	if (notice->kind != NOTICE_SLOW_CALL || sink_claim(&run->sink))
		return;
	/* If lines came faster than they are printed, signals and timers would never get a turn. */
	if (source->unflushed >= MAX_LINES_AT_ONCE) {
		report_lose(run->report, &losses[LOST_SLOW_CALL - LOST_TOOL], 1);
		return;
	}
	if (source->stacks)
		stacks_name(source->stacks, stacks_get(source->stacks, call->stack), &stack);
	func_print_slow_call(run->sink.output, run->report, call, notice->time_ns,
			     source->stacks ? &stack : NULL);
	source->printed = true;
	source->unflushed++;
}

static int snapshot(struct tracer *tracer, bool last)
{
	struct func_source *source = tracer->context;
	const struct output *output = tracer->run->sink.output;
	/* A call that was skipped at only one of its ends has been counted at the other. */
	u64 counted = source->skipped + tracer->lost[LOST_ENTRY];
	u64 skipped = max_u64(programs_missed_entries(source->probes.programs), counted) - counted;

	add_idle_threads(tracer);
	report_lose(tracer->run->report, &lost_recursion, skipped);
	source->skipped += skipped;
	if (source->left_out)
		report_note(tracer->run->report, "%s", source->left_out);
	if (source->printed && output->format == FORMAT_TEXT && !output->reports)
		fputc('\n', output->file);
	return 0;
}

static void close_program(struct tracer *tracer)
{
	struct func_source *source = tracer->context;

	probes_detach(&source->probes, 0);
	free(source->probes.links);
	programs_free(source->probes.programs);
	if (source->stacks)
		stacks_free(source->stacks);
	if (source->holds)
		munmap(source->holds, source->nr_holds * sizeof(*source->holds));
	functions_free(&source->functions);
	free(source->left_out);
}

static const struct tracer_ops ops = {
	.open = open_program,
	.attach = attach,
	.settle = settle,
	.add_tally = add_tally,
	.add_open = add_open,
	.notice = on_notice,
	.snapshot = snapshot,
	.close = close_program,
	.losses = losses,
	.nr_losses = ARRAY_SIZE(losses),
};

void func_source_init(struct func_source *source, const struct func_settings *settings)
{
	*source = (struct func_source){ .settings = settings };
	tracer_init(&source->tracer, &ops, source);
	source->tracer.wants_stale_threads = true;
}
