// SPDX-License-Identifier: BSD-2-Clause
/* Subtracts one snapshot from another. CPUs and domains are matched by what they are. */
#include "schedstat/period.h"

#include <stdarg.h>

#define WRAP (1ULL << 32)

/* A CPU's line and its domains'. */
struct cpu_lines {
	const struct counters *at;
	size_t count;
};

/* The CPUs that each note is about. */
struct findings {
	struct cpu_set left, came, unmatched, restarted, suspect, rewrapped;
};

void sentences_add(struct sentences *sentences, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	if (vasprintf(array_push(sentences->texts, sentences->count), format, arguments) < 0)
		out_of_memory();
	va_end(arguments);
}

void sentences_add_cpus(struct sentences *sentences, const char *before, const struct cpu_set *cpus,
			const char *after)
{
	AUTO_FREE char *list = cpu_list_string(cpus);

	if (*list)
		sentences_add(sentences, "%s CPU%s %s%s", before, strpbrk(list, ",-") ? "s" : "",
			      list, after);
}

void sentences_free(struct sentences *sentences)
{
	for (size_t i = 0; i < sentences->count; i++)
		free(sentences->texts[i]);
	free(sentences->texts);
}

static int by_cpu(const void *cpu, const void *element)
{
	const struct counters *line = element;

	return *(const u32 *)cpu == line->cpu ? -line->of_domain
					      : (int)(*(const u32 *)cpu - line->cpu);
}

static struct cpu_lines lines_of(const struct snapshot *snapshot, u32 cpu)
{
	struct cpu_lines lines = { bsearch(&cpu, snapshot->lines, snapshot->nr_lines,
					   sizeof(*snapshot->lines), by_cpu) };

	while (lines.at && lines.at + lines.count < snapshot->lines + snapshot->nr_lines &&
	       lines.at[lines.count].cpu == cpu)
		lines.count++;
	return lines;
}

/* Jiffies and pcount are longs, so on a 32-bit machine they wrap too. */
static bool long_wrapped(u64 before, u64 after)
{
	return before < WRAP && after < before && before - after > WRAP / 2;
}

static int direction(u64 before, u64 after, bool is_long)
{
	return is_long && long_wrapped(before, after) ? 1 : (after > before) - (after < before);
}

/* Within one boot, the clock and the wide counters only go forward. */
static int check_order(const struct snapshot *before, const struct snapshot *after)
{
	int clock = direction(before->timestamp, after->timestamp, true);
	bool forward = false, backward = false;

	if (before->version != after->version)
		return fail("%s is version %d and %s version %d: they are from different boots",
			    before->path, before->version, after->path, after->version);
	for (size_t i = 0; i < before->nr_lines; i++) {
		const struct counters *old = &before->lines[i];
		const struct counters *new = old->of_domain ? NULL : lines_of(after, old->cpu).at;

		for (int field = RQ_CPU_TIME; new &&field <= PCOUNT; field++) {
			int moved =
				direction(old->values[field], new->values[field], field == PCOUNT);

			forward |= moved > 0;
			backward |= moved < 0;
		}
	}
	if (clock >= 0 && !backward)
		return 0;
	if (clock <= 0 && !forward)
		return fail(
			"%s is older than %s: they are swapped, or a reboot lies between; give the earlier first",
			after->path, before->path);
	return fail(
		"%s and %s are from different boots or machines: some counters go forward and some back",
		before->path, after->path);
}

static u64 elapsed(u64 before, u64 after)
{
	return after < before ? (u32)(after - before) : after - before;
}

/* A wrap takes a count from near the top to near the bottom. Any other fall is a fresh start. */
static bool has_restarted(const struct counters *before, const struct counters *after)
{
	size_t count;
	const struct schedstat_field *fields = schedstat_fields(true, &count);

	for (size_t i = 0; i < count; i++) {
		if (fields[i].kind == FIELD_COUNT && after->values[i] < before->values[i] &&
		    !long_wrapped(before->values[i], after->values[i]))
			return true;
	}
	return false;
}

bool lines_match(const struct counters *a, const struct counters *b)
{
	if (!a->of_domain || !b->of_domain)
		return a->of_domain == b->of_domain;
	return !strcmp(a->span, b->span) && (!a->name || !b->name || !strcmp(a->name, b->name));
}

/* Without names, width tells the kinds apart. Level does not: a CPU may lack a lower one. */
static bool same_kind(const struct counters *a, const struct counters *b)
{
	if (!a->of_domain || !b->of_domain)
		return a->of_domain == b->of_domain;
	return a->name && b->name ? !strcmp(a->name, b->name) : a->width == b->width;
}

bool blocks_are_alike(const struct block *a, const struct block *b)
{
	return same_kind(a->line, b->line) &&
	       (a->twin == b->twin || !a->line->name != !b->line->name);
}

static void add_to_mean(struct period *period, const struct block *block)
{
	struct block *mean = period->means;

	while (mean < period->means + period->nr_means && !blocks_are_alike(mean, block))
		mean++;
	if (mean == period->means + period->nr_means) {
		mean = array_push(period->means, period->nr_means);
		*mean = (struct block){ block->line, block->twin, .is_mean = true };
	}
	if (block->line->level > mean->line->level)
		mean->line = block->line;
	mean->nr_cpus++;
	for (int i = 0; i < NR_DOMAIN_FIELDS; i++)
		mean->sums[i] += block->sums[i];
}

static void add_block(struct period *period, const struct counters *before,
		      const struct counters *after)
{
	struct block *block = array_push(period->blocks, period->nr_blocks);

	*block = (struct block){ after, .nr_cpus = 1 };
	for (u32 below = 1; below <= after->level; below++)
		block->twin += same_kind(after - below, after);
	for (int i = 0; i < NR_DOMAIN_FIELDS; i++)
		block->sums[i] = elapsed(before->values[i], after->values[i]);
	add_to_mean(period, block);
}

/* The first line from *@next on that matches, which is then used up. */
static const struct counters *take_match(struct cpu_lines lines, size_t *next,
					 const struct counters *wanted)
{
	for (size_t i = *next; i < lines.count; i++) {
		if (lines_match(&lines.at[i], wanted)) {
			*next = i + 1;
			return &lines.at[i];
		}
	}
	return NULL;
}

/* The kernel replaces all of a CPU's domains at once, and the new ones count from zero. */
static void add_cpu(struct period *period, struct cpu_lines before, struct cpu_lines after,
		    struct findings *findings)
{
	size_t most = max_u64(before.count, after.count), matched = 0, next = 0;
	bool restarted = period->pair.hotplug && most > 1;
	u32 cpu = after.at->cpu;
	const struct counters *old;

	for (size_t i = 1; i < after.count; i++) {
		old = take_match(before, &next, &after.at[i]);
		restarted |= old && has_restarted(old, &after.at[i]);
	}
	next = 0;
	for (size_t i = 0; i < (restarted ? 1 : after.count); i++) {
		old = take_match(before, &next, &after.at[i]);
		if (old)
			add_block(period, old, &after.at[i]);
		matched += old != NULL;
	}
	period->lost_domains += most - matched;
	if (matched < most)
		cpu_set_add(restarted ? &findings->restarted : &findings->unmatched, cpu);
	if (matched < most && matched > 1)
		cpu_set_add(&findings->suspect, cpu);
	if (elapsed(before.at->values[PCOUNT], after.at->values[PCOUNT]) >= WRAP / 2)
		cpu_set_add(&findings->rewrapped, cpu);
}

static void add_notes(struct period *period, const struct findings *findings)
{
	struct sentences *notes = &period->notes;
	const long double *sums = period->means->sums;

	sentences_add_cpus(notes, "Left out:", &findings->left, ", in the first snapshot only.");
	sentences_add_cpus(notes, "Left out:", &findings->came, ", in the second snapshot only.");
	sentences_add_cpus(notes, "Left out: the domains of", &findings->restarted,
			   ", which were rebuilt and began counting anew.");
	sentences_add_cpus(notes, "Left out: the domains of", &findings->unmatched,
			   " that are in one snapshot only.");
	sentences_add_cpus(notes, "The other domains of", &findings->suspect,
			   " may have been rebuilt too, and would then count too little.");
	sentences_add_cpus(notes, "The 32-bit counters of", &findings->rewrapped,
			   " may have wrapped more than once: take closer snapshots.");
	if (period->pair.switched_off)
		sentences_add(notes, "kernel.sched_schedstats was switched off meanwhile: %s",
			      "only rq_cpu_time, run_delay and pcount are whole.");
	else if (sums[PCOUNT] && !sums[SCHED_COUNT])
		sentences_add(notes, "kernel.sched_schedstats was off: %s",
			      "only rq_cpu_time, run_delay and pcount were counted.");
	else if (!period->jiffies && !sums[PCOUNT])
		sentences_add(notes, "No time passed: the two snapshots are the same.");
}

static int by_level(const void *left, const void *right)
{
	const struct counters *a = ((const struct block *)left)->line;
	const struct counters *b = ((const struct block *)right)->line;

	return (int)(a->level - b->level) ?: (int)(a->width - b->width);
}

int period_compute(struct period *period, const struct cpu_set *cpus)
{
	const struct snapshot *before = &period->pair.snapshots[0], *after = before + 1;
	struct findings findings = { 0 };

	if (period->pair.count < 2)
		return fail("%s is one snapshot: give two, as in \"schedstat report BEFORE AFTER\"",
			    before->path);
	if (check_order(before, after))
		return -1;
	period->version = after->version;
	period->jiffies = elapsed(before->timestamp, after->timestamp);
	for (u32 cpu = 0; cpu < MAX_CPUS; cpu++) {
		struct cpu_lines old = lines_of(before, cpu), new = lines_of(after, cpu);

		if (cpus && !cpu_set_has(cpus, cpu))
			continue;
		if (old.at && new.at) {
			add_cpu(period, old, new, &findings);
		} else if (old.at || new.at) {
			cpu_set_add(old.at ? &findings.left : &findings.came, cpu);
			period->lost_cpus++;
		} else if (cpus) {
			return fail("no CPU %u in %s: it was offline, or that machine has none",
				    cpu, after->path);
		}
	}
	if (!period->nr_means)
		return fail("no CPU%s is in both snapshots", cpus ? " of those named" : "");
	qsort(period->means + 1, period->nr_means - 1, sizeof(*period->means), by_level);
	add_notes(period, &findings);
	return 0;
}

void period_free(struct period *period)
{
	snapshots_free(&period->pair);
	sentences_free(&period->notes);
	free(period->means);
	free(period->blocks);
	*period = (struct period){ 0 };
}

/* A snapshot is not atomic, and one attempt can count as failed and as balanced. */
static long double successes(const long double *balance)
{
	long double count = balance[LB_COUNT] - balance[LB_BALANCED] - balance[LB_FAILED];

	return count > 0 ? count : 0;
}

long double block_value(const struct block *block, int field)
{
	const long double *balance = &block->sums[field - field % NR_BALANCE_FIELDS];
	size_t count;

	switch (schedstat_fields(block->line->of_domain, &count)[field].kind) {
	case FIELD_SUCCESS:
		return successes(balance) / block->nr_cpus;
	case FIELD_PULLED:
		return successes(balance) ? balance[LB_GAINED] / successes(balance) : 0;
	default:
		return block->sums[field] / block->nr_cpus;
	}
}
