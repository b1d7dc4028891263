// SPDX-License-Identifier: BSD-2-Clause
/* Draws the conclusions of `why` from a report's rows. */
#include "why/findings.h"

#include "why/evidence.h"
#include "why/holders.h"
#include "why/json.h"

static enum kinship kinship_for(const struct options *options, bool has_targets)
{
	if (options->grouping == GROUP_CGROUP || options->grouping == GROUP_CONTAINER)
		return KIN_CGROUP;
	if (has_targets)
		return KIN_TARGETS;
	return options->grouping == GROUP_COMM ? KIN_COMM : KIN_PROCESS;
}

void findings_init(struct findings *findings, const struct options *options)
{
	bool has_targets = why_has_targets(options);

	*findings = (struct findings){
		.kinship = kinship_for(options, has_targets),
		.has_targets = has_targets,
		.target_name = options->containers.count == 1 ? options->containers.names[0] : NULL,
		.memory_pressure = -1,
		.io_pressure = -1,
	};
}

bool why_has_targets(const struct options *options)
{
	return options_name_tasks(options) ||
	       (options->command && !options->all && !options->has_cpus);
}

void findings_clear(struct findings *findings)
{
	for (size_t i = 0; i < findings->nr_cpus; i++)
		findings->cpus[i] = (struct why_cpu){ 0 };
	while (findings->nr_limits)
		free(findings->limits[--findings->nr_limits].path);
	for (int role = 0; role < NR_SAMPLE_ROLES; role++)
		sampled_clear(&findings->sampled[role]);
	free(findings->alone.all);
	free(findings->by_name.all);
	free(findings->by_cgroup.all);
	free(findings->weights.own.path);
	free(findings->weights.other.path);
	findings->alone = findings->by_name = findings->by_cgroup = (struct blamed_list){ 0 };
	findings->weights = (struct weights){ 0 };
	memset(findings->late_workers, 0, sizeof(findings->late_workers));
	findings->concluded = false;
}

struct findings *findings_current(struct findings *findings)
{
	if (findings->concluded)
		findings_clear(findings);
	return findings;
}

void findings_free(struct findings *findings)
{
	findings_clear(findings);
	free(findings->cpus);
	free(findings->limits);
}

struct why_cpu *findings_cpu(struct findings *findings, u32 cpu)
{
	while (findings->nr_cpus <= cpu)
		(void)array_push(findings->cpus, findings->nr_cpus);
	return &findings->cpus[cpu];
}

static void book_open_wait(struct why_tally *tally, struct waiter *waiter, struct ledger *ledger,
			   u64 now_ns)
{
	const struct sighting *seen = waiter_sighting(waiter, now_ns);
	u64 began_ns = max_u64(waiter->open.ready_ns, waiter->thread.state.edge_ns);
	u64 from_ns;

	from_ns =
		book_wait(tally, waiter, ledger, now_ns, throttle_at(&waiter->open, seen, now_ns));
	if (seen->at_ns > from_ns)
		blame_idle_cpus(tally, &seen->view, from_ns, now_ns);
	if (now_ns > began_ns)
		book_long_wait(tally, waiter, now_ns - began_ns, now_ns, true);
}

void findings_add_open(struct findings *findings, struct row *row, struct waiter *waiter,
		       struct ledger *ledger, u64 start_ns, u64 now_ns)
{
	const struct sighting *seen = waiter_sighting(waiter, now_ns);
	struct why_tally tally = { .head.who = waiter->thread.who };
	struct unbooked *open = &waiter->open;
	struct why_cpu *cpu;

	if (waiter->cut_ns == now_ns) {
		*open = waiter->at_cut;
		waiter->wait = (struct wait){ .kinship = findings->kinship };
	} else if (waiter->thread.state.phase == PHASE_UNKNOWN) {
		open->part = PART_UNKNOWN;
	}
	if (open->from_ns < start_ns)
		waiter_cut(waiter, start_ns);
	book_cpu_times(&tally, open, seen->user_ns, seen->system_ns);
	if (open->part == PART_QUEUED) {
		waiter->wait.only = ANY_HOLDER;
		book_open_wait(&tally, waiter, ledger, now_ns);
	} else {
		if (open->memory_stall && open->part == open->sleep)
			tally.sums.memory_stall_ns = now_ns - min_u64(now_ns, open->from_ns);
		book_rest(&tally, open, open->part, now_ns);
	}
	cpu = findings_cpu(findings, waiter->thread.cpu);
	cpu->ran_ns += tally.sums.part_ns[PART_RUNNING];
	cpu->queued_ns += tally.sums.part_ns[PART_QUEUED];
	why_row_add(row->data, &tally, findings->kinship);
}

void findings_add_late_worker(struct findings *findings, const struct long_wait *wait,
			      struct ledger *ledger)
{
	struct stretch stretch = { wait->end_ns - wait->ns, wait->end_ns };
	struct wait vote = { .unblamed_ns = wait->ns };
	struct why_tally scratch = { 0 };
	struct long_wait named = *wait;

	blame_stretch(&scratch, &vote, &scratch.head.who, ledger, &stretch);
	named.holder =
		vote.leader.ns ? vote.leader.holder : (struct holder){ .flags = HOLDER_UNKNOWN };
	worst_add(findings->late_workers, &named);
}

static void add_limit(void *context, const char *path, const struct quota *quota)
{
	struct findings *findings = context;

	*array_push(findings->limits, findings->nr_limits) =
		(struct limit){ xstrdup(path), *quota };
}

void findings_add_limits(struct findings *findings, struct report *report,
			 struct quota_watch *watch)
{
	for_each_entry(row, report->table) {
		struct why_row *data = row->data;

		if (findings->recorded)
			data->throttled_in = data->waiting_in;
		if (data->throttled_in.id)
			quota_watch_mark(watch, data->throttled_in.id);
	}
	quota_watch_collect(watch, add_limit, findings);
}

static const struct limit *limit_of(const struct findings *findings, struct machine *machine,
				    const struct why_row *row)
{
	if (!row->throttled_in.id)
		return NULL;
	return limit_over(findings->limits, findings->nr_limits,
			  machine_cgroup(machine, row->throttled_in.id)->path);
}

/* Each CPU counts for as long as the targets wanted it. */
static double weighted_steal(const struct findings *findings)
{
	double stolen = 0, wanted = 0;

	for (size_t i = 0; i < findings->nr_cpus; i++) {
		const struct why_cpu *cpu = &findings->cpus[i];

		stolen += cpu->steal * (cpu->ran_ns + cpu->queued_ns);
		wanted += cpu->ran_ns + cpu->queued_ns;
	}
	return wanted ? stolen / wanted : 0;
}

static void judge(const struct findings *findings, const struct report *report, struct row *row)
{
	struct circumstances circumstances = { report->end_ns - report->start_ns, findings->steal };
	struct why_row *data = row->data;
	u64 cgroup = data->waiting_in.id;

	if (report->grouping == GROUP_CPU && !row->is_total && row->cpu < findings->nr_cpus)
		circumstances.steal = findings->cpus[row->cpu].steal;
	if (findings->recorded) {
		const struct limit *limit = limit_of(findings, report->machine, data);

		circumstances.recorded = true;
		circumstances.throttled_ns = limit ? limit->quota.throttled_ns : 0;
		circumstances.may_have_quota =
			limit || !cgroup ||
			(!findings->knows_limits &&
			 strcmp(machine_cgroup(report->machine, cgroup)->path, "/") != 0);
	}
	blamed_finish(&data->holders, data->sums.part_ns[PART_QUEUED]);
	data->verdict = verdict_of(data, &circumstances);
}

/* A hog that waits for its own threads is less in need of help than its victims. */
static bool is_worse_off(const struct why_row *row, const struct why_row *other)
{
	bool own_doing = row->verdict.causes[0] == CAUSE_OWN_THREADS;

	if (own_doing != (other->verdict.causes[0] == CAUSE_OWN_THREADS))
		return !own_doing;
	return why_waiting_ns(row) > why_waiting_ns(other);
}

/* Of the rows that have a cause. */
static const struct row *worst_off(const struct report *report)
{
	const struct row *worst = NULL;

	for (size_t i = 0; i < report->nr_rows; i++) {
		const struct why_row *data = report->rows[i]->data;

		if (data->verdict.causes[0] && !report->rows[i]->other &&
		    (!worst || is_worse_off(data, worst->data)))
			worst = report->rows[i];
	}
	return worst ?: report->total;
}

/* The tasks of a cgroup count as one neighbour, unless it is the root or the row's own. */
static u64 neighbourhood_ns(const struct findings *findings, struct machine *machine,
			    const struct blamed *blamed, u64 own_cgroup)
{
	u64 id = blamed->holder.cgroup;

	if (id == own_cgroup || !strcmp(machine_cgroup(machine, id)->path, "/"))
		return blamed->ns - blamed->own_ns;
	for (size_t i = 0; i < findings->by_cgroup.count; i++) {
		const struct blamed *group = &findings->by_cgroup.all[i];

		if (blamed_has_cgroup(group) && group->holder.cgroup == id)
			return group->ns - group->own_ns;
	}
	return 0;
}

static void find_neighbour(struct findings *findings, struct machine *machine,
			   const struct why_row *row)
{
	findings->by_name = blamed_group(&row->holders, true);
	findings->by_cgroup = blamed_group(&row->holders, false);
	findings->neighbour = NULL;
	findings->neighbour_cgroup_ns = 0;
	for (size_t i = 0; i < findings->by_name.count; i++) {
		const struct blamed *blamed = &findings->by_name.all[i];
		u64 ns = blamed_has_cgroup(blamed) && !blamed->own
				 ? neighbourhood_ns(findings, machine, blamed, row->waiting_in.id)
				 : 0;

		if (ns > findings->neighbour_cgroup_ns) {
			findings->neighbour = blamed;
			findings->neighbour_cgroup_ns = ns;
		}
	}
}

static void group_alone(struct findings *findings)
{
	struct blamed_list by_process = findings->alone;

	blamed_finish(&by_process, 0);
	findings->alone = blamed_group(&by_process, true);
	free(by_process.all);
}

void findings_conclude(struct run *run, struct report *report)
{
	struct findings *findings = report->context;
	const struct why_row *focus;

	findings->steal = weighted_steal(findings);
	for (size_t i = 0; i < report->nr_rows; i++)
		judge(findings, report, report->rows[i]);
	judge(findings, report, report->total);

	findings->ranks =
		findings->kinship != KIN_TARGETS && (!findings->has_targets || report->nr_rows > 1);
	findings->focus = findings->ranks ? worst_off(report) : report->total;
	focus = findings->focus->data;
	find_neighbour(findings, report->machine, focus);
	group_alone(findings);
	findings->limit = limit_of(findings, report->machine, focus);
	if (findings->neighbour && focus->waiting_in.id && report->machine->live)
		weights_read(
			&findings->weights, &report->machine->cpu_hierarchy,
			machine_cgroup(report->machine, focus->waiting_in.id)->path,
			machine_cgroup(report->machine, findings->neighbour->holder.cgroup)->path);
	findings_add_json(findings, report);
	findings->concluded = true;
}
