// SPDX-License-Identifier: BSD-2-Clause
/* The findings of `why` in sentences. */
#include "why/story.h"

#include <sched.h>
#include <stdarg.h>

#include "why/holders.h"
#include "why/traits.h"

static struct story begin_story(const struct report *report)
{
	struct story story = story_of(report);

	story.text = xstrdup("");
	return story;
}

static void PRINTF(2, 3) tell(struct story *story, const char *format, ...)
{
	AUTO_FREE char *before = story->text;
	AUTO_FREE char *more = NULL;
	va_list arguments;

	va_start(arguments, format);
	more = xvasprintf(format, arguments);
	va_end(arguments);
	story->text = xasprintf("%s%s", before, more);
}

static struct short_text share_of(u64 part, u64 whole)
{
	return percentage(whole ? (double)part / whole : 0);
}

char *story_holder(const struct blamed *blamed)
{
	if (blamed->kind == BLAMED_TASK && blamed->processes > 1)
		return xasprintf("%s:(%u%s)", blamed_name(blamed), blamed->processes,
				 blamed->more ? "+" : "");
	if (blamed->kind != BLAMED_TASK || !blamed->holder.pid)
		return xstrdup(blamed_name(blamed));
	return xasprintf("%s:%u", blamed_name(blamed), blamed->holder.pid);
}

char *story_cgroup(struct machine *machine, u64 id)
{
	const struct cgroup *cgroup = machine_cgroup(machine, id);

	return cgroup->container ? xasprintf("container %s", cgroup->container)
				 : xstrdup(cgroup->path);
}

static void tell_holder(struct story *story, const struct blamed *blamed)
{
	AUTO_FREE char *name = story_holder(blamed);
	AUTO_FREE char *cgroup = NULL;

	tell(story, "%s", blamed->kind == BLAMED_CGROUP ? "many tasks" : name);
	if (*blamed_class(blamed).text)
		tell(story, " (%s)", blamed_class(blamed).text);
	if (blamed_has_cgroup(blamed))
		cgroup = story_cgroup(story->report->machine, blamed->holder.cgroup);
	if (cgroup && strcmp(cgroup, "/") != 0)
		tell(story, " in %s", cgroup);
}

static const char *subject(const struct story *story)
{
	const struct findings *findings = story->findings;
	const struct report *report = story->report;

	if (!findings->focus->is_total)
		return findings->focus->name;
	if (findings->target_name)
		return findings->target_name;
	for (size_t i = 0; i < report->nr_rows && !grouping_is_by_cpu(report->grouping); i++) {
		if (why_wanted_ns(report->rows[i]->data) == why_wanted_ns(story->row) &&
		    (why_wanted_ns(story->row) || report->nr_rows == 1))
			return report->rows[i]->name;
	}
	return findings->has_targets ? "The target" : "The machine";
}

static bool waited_much(const struct story *story)
{
	return why_waiting_ns(story->row) > NOTABLE * why_wanted_ns(story->row) &&
	       why_waiting_ns(story->row) >= STALL_NS;
}

static bool recording_falls_short(const struct story *story)
{
	return story->findings->recorded && waited_much(story);
}

static const char *which_none(const struct story *story)
{
	if (recording_falls_short(story))
		return " that a recording can prove";
	return story->row->worst[0].ns >= STALL_NS ? " that lasts" : "";
}

char *story_finding(const struct report *report)
{
	static const char *const phrases[NR_CAUSES] = {
		[CAUSE_QUOTA] = "its CPU quota",
		[CAUSE_NEIGHBOUR] = "a neighbour",
		[CAUSE_OWN_THREADS] = "its own threads",
		[CAUSE_PINNING] = "pinning",
		[CAUSE_IMBALANCE] = "an imbalance between CPUs",
		[CAUSE_INTERRUPTS] = "interrupts",
		[CAUSE_STEAL] = "steal by the hypervisor",
	};
	struct story story = begin_story(report);
	const struct verdict *verdict = &story.row->verdict;
	const enum cause_kind *causes = verdict->causes;
	u64 waiting_ns = why_waiting_ns(story.row), wanted_ns = why_wanted_ns(story.row);

	if (!story.findings->focus->is_total)
		tell(&story, "Worst off: ");
	if (!wanted_ns) {
		tell(&story, "%s never wanted a CPU.", subject(&story));
	} else if (causes[0] == CAUSE_INTERRUPTS || causes[0] == CAUSE_STEAL) {
		tell(&story, "%s lost %s of the time that it wanted to run.", subject(&story),
		     percentage(verdict->shares[causes[0]]).text);
	} else {
		tell(&story, "%s waited %s for a CPU, %s of the time that it wanted to run.",
		     subject(&story), duration(waiting_ns).text,
		     share_of(waiting_ns, wanted_ns).text);
	}
	if (!causes[0])
		tell(&story, " Cause: none%s.", which_none(&story));
	else if (!causes[1])
		tell(&story, " Cause: %s.", phrases[causes[0]]);
	for (int i = 0; causes[1] && causes[i]; i++)
		tell(&story, "%s %s (%s)%s", i ? "," : " Causes:", phrases[causes[i]],
		     percentage(verdict->shares[causes[i]]).text, causes[i + 1] ? "" : ".");
	return story.text;
}

char *story_stall(const struct report *report)
{
	struct story story = begin_story(report);
	const struct long_wait *wait = &story.row->worst[0];
	struct blamed holder = blamed_of(&wait->holder);

	if (story.row->verdict.causes[0] || wait->ns < STALL_NS) {
		free(story.text);
		return NULL;
	}
	tell(&story, "But %s:%u stalled for %s at %s, on CPU %u", wait->comm, wait->tid,
	     duration(wait->ns).text,
	     moment(wait->end_ns - wait->ns, report->machine->realtime_offset_ns).text, wait->cpu);
	if (wait->throttled_ns > wait->ns / 2) {
		tell(&story, ", held back by a CPU quota");
	} else if (holder.kind == BLAMED_TASK) {
		tell(&story, ", behind ");
		tell_holder(&story, &holder);
	}
	tell(&story, ".");
	return story.text;
}

static void tell_quota(struct story *story)
{
	const struct limit *limit = story->findings->limit;
	const struct quota *quota = limit ? &limit->quota : NULL;
	u64 peak = story->row->peak_running;

	if (!limit) {
		tell(story, "Throttled for %s, by a limit that could not be read afterwards.",
		     duration(story->part_ns[PART_THROTTLED]).text);
		return;
	}
	tell(story, "Throttled in %llu of %llu periods by the limit on %s",
	     quota->throttled_periods, quota->periods, limit->path);
	if (quota->limit_ns)
		tell(story, ": %s per %s, or %.2f CPUs", duration(quota->limit_ns).text,
		     duration(quota->period_ns).text, limit_cpus(quota));
	tell(story, ". It used %.2f CPUs on average", used_cpus(story));
	if (peak)
		tell(story, ", with up to %llu thread%s running at once", peak, plural(peak));
	tell(story, ".");
}

static void tell_nice(struct story *story, int prio)
{
	if (prio == IDLE_POLICY_PRIO)
		tell(story, "SCHED_IDLE");
	else
		tell(story, "nice %d", prio - NICE_0_PRIO);
}

static void tell_priorities(struct story *story, const struct holder *holder)
{
	tell(story, " Both are in one cgroup, where it runs at ");
	tell_nice(story, holder->policy == SCHED_IDLE ? IDLE_POLICY_PRIO : holder->prio);
	if (story->row->prio.id >= REAL_TIME_PRIOS) {
		tell(story, ", against your ");
		tell_nice(story, story->row->prio.id);
	}
	tell(story, ".");
}

static void tell_weights(struct story *story)
{
	const struct weights *weights = &story->findings->weights;

	if (*blamed_class(story->findings->neighbour).text || !weights->file)
		return;
	if (weights->own.path && weights->other.path)
		tell(story, " Its %s is %lld (%s), against your %lld (%s).", weights->file,
		     weights->other.weight, weights->other.path, weights->own.weight,
		     weights->own.path);
	else if (weights->other.path)
		tell(story, " Its %s is %lld (%s); each of your tasks weighs %d at nice 0.",
		     weights->file, weights->other.weight, weights->other.path, weights->of_task);
	else if (weights->own.path)
		tell(story,
		     " Your %s is %lld (%s); each task in the cgroup above weighs %d at nice 0.",
		     weights->file, weights->own.weight, weights->own.path, weights->of_task);
	else if (story->findings->neighbour->kind == BLAMED_TASK)
		tell_priorities(story, &story->findings->neighbour->holder);
}

static void tell_neighbour(struct story *story)
{
	const struct findings *findings = story->findings;
	u64 queued_ns = story->part_ns[PART_QUEUED];

	if (!findings->neighbour) {
		tell(story, "Many short-lived tasks held the CPU.");
		return;
	}
	tell(story, "The CPU was held by ");
	tell_holder(story, findings->neighbour);
	tell(story, " for %s of the queued time",
	     share_of(findings->neighbour->ns, queued_ns).text);
	if (findings->neighbour_cgroup_ns > findings->neighbour->ns + NOTABLE * queued_ns)
		tell(story, ", and by that cgroup as a whole for %s",
		     share_of(findings->neighbour_cgroup_ns, queued_ns).text);
	tell(story, ".");
	tell_weights(story);
}

static void tell_parallelism(struct story *story)
{
	u32 online = story->findings->nr_online;

	tell(story, "on average %.1f were runnable, and %.1f ran",
	     (double)(story->part_ns[PART_RUNNING] + story->part_ns[PART_QUEUED]) /
		     duration_ns(story),
	     used_cpus(story));
	if (online)
		tell(story, " on the machine's %u CPU%s", online, plural(online));
	tell(story, ".");
}

static void tell_placement(struct story *story, bool allowed)
{
	const struct why_sums *sums = &story->row->sums;

	tell(story, "A CPU that it %s was idle for %s of the queued time.",
	     allowed ? "may use" : "may not use",
	     share_of(allowed ? sums->allowed_idle_ticks : sums->forbidden_idle_ticks,
		      sums->queued_ticks)
		     .text);
	if (sums->behind_own_ns > sums->behind_neighbour_ns) {
		tell(story, " Meanwhile it waited behind its own threads.");
	} else if (story->findings->neighbour) {
		tell(story, " Meanwhile it waited behind ");
		tell_holder(story, story->findings->neighbour);
		tell(story, ".");
	}
}

static u32 main_irq(const struct story *story)
{
	u32 most = 0;

	for (u32 kind = 1; kind < NR_IRQ_KINDS; kind++) {
		if (irq_lost_ns(&story->row->sums, kind) > irq_lost_ns(&story->row->sums, most))
			most = kind;
	}
	return most;
}

static void tell_interrupts(struct story *story)
{
	const struct why_sums *sums = &story->row->sums;
	u32 kind = main_irq(story);

	if (kind == IRQ_HARD)
		tell(story, "Device interrupts");
	else
		tell(story, "The %s softirq", irq_name(kind));
	tell(story, " took %s out of its running time, and kept it queued for %s.",
	     duration(sums->interrupted_ns[kind]).text, duration(sums->behind_irq_ns[kind]).text);
}

static void tell_held_up(struct story *story)
{
	const struct report *report = story->report;
	u64 ns = why_held_up_ns(story->row);

	tell(story,
	     "Its main wait was not for a CPU: it %s for %s, %s of the time that it was awake",
	     story->part_ns[PART_IO] > 10 * story->part_ns[PART_BLOCKED] ? "waited for I/O"
	     : story->part_ns[PART_IO]					 ? "was in I/O or blocked"
									 : "was blocked",
	     duration(ns).text, share_of(ns, ns + why_wanted_ns(story->row)).text);
	for (size_t i = 0; i < report->nr_rows && report->nr_rows > 1 && !story->findings->ranks;
	     i++) {
		if (why_held_up_ns(report->rows[i]->data) > ns / 2)
			tell(story, ", mostly in %s", report->rows[i]->name);
	}
	tell(story, ".");
}

static void tell_serial(struct story *story)
{
	const struct blamed_list *alone = &story->findings->alone;
	u64 ns = min_u64(blamed_total_ns(alone), duration_ns(story));

	tell(story, "For %s, %s of the time, only one of its threads ran while a CPU was idle",
	     duration(ns).text, share_of(ns, duration_ns(story)).text);
	for (size_t i = 0; i < min_u64(alone->count, 3) && (!i || alone->all[i].ns >= NOTABLE * ns);
	     i++) {
		AUTO_FREE char *name = story_holder(&alone->all[i]);

		tell(story, "%s %s for %s", i ? "," : ":", name,
		     duration(min_u64(alone->all[i].ns, ns)).text);
	}
	tell(story, ".");
}

char *story_besides(const struct report *report)
{
	struct story story = begin_story(report);

	if (mainly_held_up(&story)) {
		tell_held_up(&story);
	} else if (mainly_serial(&story)) {
		tell_serial(&story);
	} else {
		free(story.text);
		return NULL;
	}
	return story.text;
}

static void tell_time_spent(struct story *story)
{
	const struct why_sums *sums = &story->row->sums;
	const struct findings *findings = story->findings;
	u64 cpu_ns = sums->user_ns + sums->system_ns;

	tell(story, "It ran for %s", duration(story->part_ns[PART_RUNNING]).text);
	if (cpu_ns)
		tell(story, " (%s user, %s system)", share_of(sums->user_ns, cpu_ns).text,
		     share_of(sums->system_ns, cpu_ns).text);
	for (int part = PART_IO; part <= PART_BLOCKED; part++) {
		if (story->part_ns[part])
			tell(story, ", %s %s",
			     part == PART_IO ? "waited for I/O for" : "was blocked for",
			     duration(story->part_ns[part]).text);
	}
	tell(story, " and slept for %s.", duration(story->part_ns[PART_SLEEPING]).text);
	if (stalls_on_memory(story))
		tell(story, " It is under memory pressure: reclaim held it up for %s.",
		     duration(sums->memory_stall_ns).text);
	if (is_parallel_job(story) && !mainly_serial(story) && used_cpus(story) >= 0.5) {
		tell(story, " Of its threads, ");
		tell_parallelism(story);
	}
	if (waited_much(story) && !findings->recorded) {
		if (sums->behind_idle_ns > story->part_ns[PART_QUEUED] / 2)
			tell(story, " Most of the queued time went to waking an idle CPU.");
		else if (sums->brief_idle_ticks > sums->queued_ticks / 2)
			tell(story, " Most waits were too brief for a move to an idle CPU to pay.");
	}
	if (findings->memory_pressure >= 0 && findings->io_pressure >= 0)
		tell(story, " The machine's stalls: memory %s, I/O %s.",
		     percentage(findings->memory_pressure).text,
		     percentage(findings->io_pressure).text);
}

static void tell_suspicion(struct story *story)
{
	const struct why_sums *sums = &story->row->sums;
	u64 idle_ticks = sums->allowed_idle_ticks + sums->brief_idle_ticks;

	if (looks_throttled(story->row))
		tell(story,
		     "Its own CPU was idle for %s of the queued time, which is the mark of a "
		     "quota. ",
		     share_of(sums->behind_idle_ns, story->part_ns[PART_QUEUED]).text);
	else if (idle_ticks > sums->queued_ticks / 2 && story->findings->has_gaps)
		tell(story, "The recording does not show whether other CPUs were idle meanwhile, "
			    "so it cannot tell a busy machine from pinning. ");
	else if (idle_ticks > sums->queued_ticks / 2)
		tell(story,
		     "Another CPU was idle for %s of the queued time, so it may be pinning. ",
		     share_of(idle_ticks, sums->queued_ticks).text);
	else if (story->row->worst[0].ns >= STALL_NS)
		tell(story,
		     "Waits this long may be a quota's doing, whoever had the CPU meanwhile. ");
}

char *story_evidence(const struct report *report, enum cause_kind kind)
{
	struct story story = begin_story(report);

	switch (kind) {
	case CAUSE_QUOTA:
		tell_quota(&story);
		break;
	case CAUSE_NEIGHBOUR:
		tell_neighbour(&story);
		break;
	case CAUSE_OWN_THREADS:
		tell(&story, "Its threads waited for each other: ");
		tell_parallelism(&story);
		break;
	case CAUSE_PINNING:
	case CAUSE_IMBALANCE:
		tell_placement(&story, kind == CAUSE_IMBALANCE);
		break;
	case CAUSE_INTERRUPTS:
		tell_interrupts(&story);
		break;
	case CAUSE_STEAL:
		tell(&story,
		     "The hypervisor ran something else for %s of the time that its CPUs had work. "
		     "No task of this machine is to blame for that.",
		     percentage(story.findings->steal).text);
		break;
	default:
		if (recording_falls_short(&story))
			tell_suspicion(&story);
		tell_time_spent(&story);
	}
	return story.text;
}
