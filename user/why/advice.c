// SPDX-License-Identifier: BSD-2-Clause
/* What `why` suggests for each cause. */
#include "why/holders.h"
#include "why/story.h"
#include "why/traits.h"

static const char *quota_advice(const struct story *story)
{
	const struct limit *limit = story->findings->limit;
	const struct why_row *row = story->row;

	if (!limit || used_cpus(story) >= 0.7 * limit_cpus(&limit->quota))
		return "raise the limit, or remove it and share the CPUs by weight.";
	if (strcmp(limit->path,
		   machine_cgroup(story->report->machine, row->throttled_in.id)->path) != 0)
		return "raise the limit. It is an ancestor's, so see who else spends it: "
		       "waitscope why --per-cgroup --cgroup ANCESTOR.";
	if (row->peak_running > 1)
		return "bursts spend the quota early in the period. Run fewer threads at once, "
		       "allow a burst (cpu.max.burst), or raise the limit.";
	return "the average is under the limit, but bursts are not. Allow a burst "
	       "(cpu.max.burst), or raise the limit.";
}

static const char *next_step(const struct story *story)
{
	if (story->findings->recorded)
		return "run waitscope why live, where it sees quotas, affinities and interrupts.";
	if (story->row->worst[0].ns >= STALL_NS &&
	    story->row->worst[0].throttled_ns > story->row->worst[0].ns / 2)
		return "allow a burst (cpu.max.burst), or raise the limit.";
	if (story->row->worst[0].ns >= STALL_NS)
		return "add -g to see what the holder does, or catch the next stall with "
		       "waitscope record --last 2s --trigger 50ms.";
	if (is_notable(story, story->part_ns[PART_RUNNING]))
		return "the time goes to its own work: add -g to see which code runs.";
	return "waitscope offcpu --wakers, with the same target, shows what it sleeps on.";
}

/* For what story_besides() tells; or NULL. */
static const char *advice_besides(const struct story *story)
{
	if (stalls_on_memory(story))
		return "compare its memory.current with memory.high and memory.max, and raise the "
		       "limit that it meets.";
	if (mainly_held_up(story))
		return "waitscope offcpu --state D, with the same target, shows where it blocks.";
	if (mainly_serial(story))
		return "more CPUs will not shorten what runs alone. Divide that work, or add -g to see "
		       "which code it runs.";
	return NULL;
}

static const char *advice(const struct story *story, enum cause_kind kind)
{
	const struct blamed *neighbour = story->findings->neighbour;
	const struct weights *weights = &story->findings->weights;
	const char *besides = advice_besides(story);

	if (besides && (!kind || kind == CAUSE_OWN_THREADS || mainly_held_up(story)))
		return besides;
	switch (kind) {
	case CAUSE_QUOTA:
		return quota_advice(story);
	case CAUSE_NEIGHBOUR:
		if (neighbour && *blamed_class(neighbour).text)
			return "no weight helps against a real-time task. Change its class (chrt), "
			       "or keep the two on different CPUs.";
		if (weights->file && !weights->own.path && !weights->other.path)
			return "give the target a lower nice value than the neighbour (renice), or "
			       "keep the two on different CPUs.";
		return "raise the weight of the target, or limit or move the neighbour.";
	case CAUSE_OWN_THREADS:
		if (fills_the_machine(story))
			return "it keeps every CPU busy. Fewer threads at once would each wait less, "
			       "but only more CPUs would get the work done sooner.";
		return "run fewer threads at once, or give it more CPUs.";
	case CAUSE_PINNING:
		return "widen its affinity or cpuset (taskset -p, cpuset.cpus), or pin it elsewhere.";
	case CAUSE_IMBALANCE:
		return "see whether load balancing is off for these CPUs (isolcpus, an isolated "
		       "cpuset); if so, pin each thread to its own.";
	case CAUSE_INTERRUPTS:
		return "move the interrupts (/proc/irq/*/smp_affinity, RPS) or the target to other "
		       "CPUs. -g shows what the softirqs do.";
	case CAUSE_STEAL:
		return "move to a host that is less crowded, or to dedicated CPUs.";
	default:
		return next_step(story);
	}
}

char *story_advice(const struct report *report, enum cause_kind kind)
{
	struct story story = story_of(report);

	return xasprintf("Try: %s", advice(&story, kind));
}
