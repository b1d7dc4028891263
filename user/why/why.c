// SPDX-License-Identifier: BSD-2-Clause
/* The live source of `why`: its BPF program, and the counters that go with each report. */
#include <bpf/bpf.h>
#include <errno.h>
#include <sys/mman.h>

#include "util/file.h"
#include "why/alone.h"
#include "why/evidence.h"

#include "why.skel.h"

#define MAX_SAMPLED_STACKS 16384
/* A ledger reaches back twice as far. */
#define POLL_NS NSEC_PER_SEC

/* As at the last report. */
struct counters {
	struct why_cpu *ledgers;
	struct cpu_ticks *ticks;
	s64 memory_us;
	s64 io_us;
};

struct why {
	struct tracer tracer;
	struct source base; /* the tracer's own steps */
	struct findings findings;
	struct ledger *ledgers;
	struct quota_watch *quotas;
	struct counters counters;
	struct sampler *sampler;
	u64 polled_ns;
	bool gathers_evidence;
	bool samples_stacks;
};

static struct why_bpf *skeleton_of(const struct why *why)
{
	return why->tracer.skeleton;
}

static int open_program(struct tracer *tracer)
{
	struct why *why = tracer->context;
	struct why_bpf *skeleton = TRACER_OPEN(tracer, why_bpf);

	if (!skeleton)
		return -1;
	skeleton->rodata->why_config =
		(struct why_config){ tracer->nr_cpus, why->findings.kinship, why->samples_stacks };
	bpf_map__set_max_entries(skeleton->maps.ledgers, tracer->nr_cpus);
	bpf_program__set_autoload(skeleton->progs.on_sample, why->samples_stacks);
	if (why->samples_stacks)
		bpf_map__set_max_entries(skeleton->maps.samples, MAX_SAMPLED_STACKS);
	else
		bpf_map__set_autocreate(skeleton->maps.new_stacks, false);
	/* Neighbours belong to different CPUs, so they must not share a cache line. */
	tracer->tally_size = (sizeof(struct why_tally) + 63) & ~63UL;
	tracer->watches_new_cgroups = true;
	tracer->wants_stale_threads = true;
	return 0;
}

/* Brings a CPU's ledger up to now. One that is offline refuses, and needs none. */
static void split_slice(const struct why *why, u32 cpu)
{
	LIBBPF_OPTS(bpf_test_run_opts, options, .flags = BPF_F_TEST_RUN_ON_CPU, .cpu = cpu);

	bpf_prog_test_run_opts(bpf_program__fd(skeleton_of(why)->progs.split), &options);
}

/*
 * Before a report's end, since a task that never leaves its CPU learns of its interrupts only so;
 * and after it, since the waits that are still open need the ledgers to reach that far.
 */
static void split_slices(struct tracer *tracer)
{
	for (u32 cpu = 0; cpu < tracer->nr_cpus; cpu++)
		split_slice(tracer->context, cpu);
}

/* An offline CPU looks idle, but could have run nobody. */
static void mark_cpus(struct why *why)
{
	AUTO_FREE char *list = read_text("/sys/devices/system/cpu/isolated");
	struct cpu_set online = { 0 }, isolated = { 0 };

	if (cpus_read("online", &online))
		return;
	if (list && *list)
		parse_cpu_list(list, &isolated);
	why->findings.nr_online = 0;
	for (u32 cpu = 0; cpu < why->tracer.nr_cpus; cpu++) {
		why->ledgers[cpu].offline = !cpu_set_has(&online, cpu);
		why->ledgers[cpu].isolated = cpu_set_has(&isolated, cpu);
		why->findings.nr_online += !why->ledgers[cpu].offline;
	}
}

static bool looks_for_serial_part(const struct why *why)
{
	return why->gathers_evidence && why->findings.has_targets &&
	       !why->tracer.config.target.cpus;
}

/* Takes in what the ledgers and the table of samples would forget before the report. */
static void catch_up(struct why *why, u64 now_ns)
{
	struct findings *findings = findings_current(&why->findings);

	if (looks_for_serial_part(why))
		alone_add(&findings->alone, why->ledgers, why->tracer.nr_cpus,
			  max_u64(why->polled_ns, why->tracer.run->report->start_ns), now_ns);
	why->polled_ns = now_ns;
	if (why->sampler)
		sampler_collect(why->sampler, skeleton_of(why)->maps.samples, findings->sampled);
}

static int poll_machine(void *context)
{
	struct why *why = context;
	u64 now_ns = 0;

	mark_cpus(why);
	if (!looks_for_serial_part(why) && !why->sampler)
		return 0;
	/* The switch to us, at least, was just now. A time namespace does not shift this clock. */
	for (u32 cpu = 0; cpu < why->tracer.nr_cpus; cpu++)
		now_ns = max_u64(now_ns, why->ledgers[cpu].since_ns);
	for (u32 cpu = 0; cpu < why->tracer.nr_cpus && looks_for_serial_part(why); cpu++) {
		if (why->ledgers[cpu].running_cgroup)
			split_slice(why, cpu);
	}
	catch_up(why, now_ns);
	return 0;
}

static double pressure_since(const char *resource, s64 *last_us, u64 duration_ns)
{
	s64 before_us = *last_us;

	*last_us = pressure_total_us(resource);
	if (before_us < 0 || *last_us < before_us || !duration_ns)
		return -1;
	return (double)min_u64((*last_us - before_us) * NSEC_PER_USEC, duration_ns) / duration_ns;
}

static void read_counters(struct why *why, u64 duration_ns)
{
	AUTO_FREE struct cpu_ticks *before = why->counters.ticks;
	AUTO_FREE char *stat = read_text("/proc/stat");
	struct counters *last = &why->counters;
	u32 nr_cpus = why->tracer.nr_cpus;

	last->ticks = memcpy(xcalloc(nr_cpus, sizeof(*before)), before, nr_cpus * sizeof(*before));
	cpu_ticks_parse(stat ?: "", last->ticks, nr_cpus);
	for (u32 i = 0; i < nr_cpus; i++) {
		struct why_cpu now = { why->ledgers[i].ran_ns, why->ledgers[i].queued_ns };
		struct why_cpu *cpu = findings_cpu(&why->findings, i);

		if (!target_has_cpu(&why->tracer.config.target, i))
			continue;
		cpu->ran_ns += now.ran_ns - last->ledgers[i].ran_ns;
		cpu->queued_ns += now.queued_ns - last->ledgers[i].queued_ns;
		cpu->steal = before[i].all ? steal_between(&before[i], &last->ticks[i]) : 0;
		last->ledgers[i] = now;
	}
	why->findings.memory_pressure = pressure_since("memory", &last->memory_us, duration_ns);
	why->findings.io_pressure = pressure_since("io", &last->io_us, duration_ns);
}

static int attach(struct tracer *tracer)
{
	struct why *why = tracer->context;
	struct why_bpf *skeleton = skeleton_of(why);
	void *ledgers = mmap(NULL, tracer->nr_cpus * sizeof(struct ledger), PROT_READ | PROT_WRITE,
			     MAP_SHARED, bpf_map__fd(skeleton->maps.ledgers), 0);

	if (ledgers == MAP_FAILED)
		return fail("cannot map the CPUs' ledgers: %m");
	why->ledgers = ledgers;
	mark_cpus(why);
	run_every(tracer->run, POLL_NS, poll_machine, why);
	if (why->samples_stacks) {
		why->sampler = sampler_start(tracer, skeleton->progs.on_sample);
		if (!why->sampler)
			return -1;
	}
	if (why->gathers_evidence)
		why->quotas = quota_watch_new(&tracer->run->machine);
	why->counters.ledgers = xcalloc(tracer->nr_cpus, sizeof(*why->counters.ledgers));
	why->counters.ticks = xcalloc(tracer->nr_cpus, sizeof(*why->counters.ticks));
	split_slices(tracer);
	why->findings.throttle_is_estimate = skeleton->bss->throttle_is_estimate;
	read_counters(why, 0);
	findings_clear(&why->findings);
	return 0;
}

static void add_tally(struct tracer *tracer, const struct tally *head)
{
	const struct why_tally *tally = (const struct why_tally *)head;
	struct why *why = tracer->context;

	why_row_add(report_row(tracer->run->report, head)->data, tally, why->findings.kinship);
}

static void add_open(struct tracer *tracer, const struct thread *thread, const struct tally *source,
		     u64 now_ns)
{
	struct waiter waiter = *(const struct waiter *)thread;
	struct report *report = tracer->run->report;
	struct why *why = tracer->context;
	u32 cpu = waiter.cut_ns == now_ns ? waiter.at_cut.cpu : waiter.open.cpu;

	findings_add_open(findings_current(&why->findings), report_row(report, source), &waiter,
			  &why->ledgers[cpu % tracer->nr_cpus], report->start_ns, now_ns);
}

static void on_notice(struct tracer *tracer, const struct notice *notice, size_t size)
{
	struct why *why = tracer->context;
	struct long_wait wait;

	if (notice->kind == NOTICE_CGROUP_REMOVED && why->quotas)
		quota_watch_removed(why->quotas, (const struct cgroup_notice *)(notice + 1));
	if (notice->kind != NOTICE_LATE_WORKER)
		return;
	wait = *(const struct long_wait *)(notice + 1);
	wait.cut = wait.end_ns - wait.ns < tracer->control->start_ns;
	if (wait.cut)
		wait.ns = wait.end_ns - min_u64(wait.end_ns, tracer->control->start_ns);
	if (wait.ns >= LATE_WORKER_NS && target_has_cpu(&tracer->config.target, wait.cpu))
		findings_add_late_worker(findings_current(&why->findings), &wait,
					 &why->ledgers[wait.cpu % tracer->nr_cpus]);
}

/* Any of them may turn out to have held a CPU for longest. */
static void hold_cgroups(struct tracer *tracer)
{
	for_each_entry(cgroup, tracer->run->machine.cgroups)
		cgroup->held = true;
}

static int add_evidence(struct tracer *tracer, bool last)
{
	struct report *report = tracer->run->report;
	struct why *why = tracer->context;
	struct findings *findings = findings_current(&why->findings);

	read_counters(why, report->end_ns - report->start_ns);
	if (why->quotas)
		findings_add_limits(findings, report, why->quotas);
	catch_up(why, report->end_ns);
	return 0;
}

static void close_program(struct tracer *tracer)
{
	struct why *why = tracer->context;

	sampler_free(why->sampler);
	quota_watch_free(why->quotas);
	if (why->ledgers)
		munmap(why->ledgers, tracer->nr_cpus * sizeof(struct ledger));
	free(why->counters.ledgers);
	free(why->counters.ticks);
}

static const struct loss_kind losses[] = {
	{ "sample", "stack samples that found no room" },
};

static const struct tracer_ops ops = {
	.open = open_program,
	.attach = attach,
	.settle = split_slices,
	.add_tally = add_tally,
	.add_open = add_open,
	.notice = on_notice,
	.hold_cgroups = hold_cgroups,
	.snapshot = add_evidence,
	.close = close_program,
	.losses = losses,
	.nr_losses = ARRAY_SIZE(losses),
};

static int snapshot(struct source *source, struct run *run, bool last)
{
	struct why *why = container_of(source, struct why, tracer.source);

	split_slices(&why->tracer);
	return why->base.snapshot(source, run, last);
}

struct why *why_new(struct tool *tool, const struct options *options)
{
	struct why *why = xcalloc(1, sizeof(*why));

	findings_init(&why->findings, options);
	tracer_init(&why->tracer, &ops, why);
	why->base = why->tracer.source;
	why->tracer.source.snapshot = snapshot;
	tool->schema = &why_schema;
	tool->source = &why->tracer.source;
	tool->context = &why->findings;
	tool->conclude = findings_conclude;
	return why;
}

void why_free(struct why *why)
{
	findings_free(&why->findings);
	free(why);
}

void why_gather_evidence(struct why *why, bool stacks)
{
	why->gathers_evidence = true;
	why->samples_stacks = stacks;
}

const struct why_cpu *why_cpus(const struct why *why, size_t *count)
{
	*count = why->findings.nr_cpus;
	return why->findings.cpus;
}

bool why_check(char **detail)
{
	struct why *why = why_new(&(struct tool){ 0 }, &(struct options){ 0 });
	bool works = tracer_check(&why->tracer, detail);

	why_free(why);
	return works;
}
