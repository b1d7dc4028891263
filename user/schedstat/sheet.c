// SPDX-License-Identifier: BSD-2-Clause
/* Lays periods out in sections, and picks what stands out. */
#include "schedstat/sheet.h"

#include <math.h>

#define LEAST_FAILURES 10
#define UNEVEN_RATIO 2
#define LEAST_UNEVEN_NS (10 * NSEC_PER_MSEC)
#define LIKE_LENGTH 0.1

struct short_text domain_name(const struct counters *domain)
{
	struct short_text name;

	if (domain->name)
		snprintf(name.text, sizeof(name.text), "%s", domain->name);
	else
		snprintf(name.text, sizeof(name.text), "%u", domain->level);
	return name;
}

static long double quotient(long double part, long double whole)
{
	return whole ? part / whole : 0;
}

static long double change(long double before, long double after)
{
	if (isnan(before) || isnan(after))
		return NAN;
	return before ? (after - before) / before * 100 : after ? INFINITY : 0;
}

static void fill_side(struct entry *entry, int side, const struct period *period,
		      const struct block *block, int index)
{
	const struct schedstat_field *field = entry->field;
	long double value = block_value(block, index);

	entry->value[side] = value;
	if (field->percent_of)
		entry->ratio[side] = 100 * quotient(value, block_value(block, field->percent_of));
	if (field->has_period)
		entry->ratio[side] = quotient(period->jiffies, value);
}

size_t section_entries(const struct sheet *sheet, const struct section *section,
		       struct entry entries[NR_DOMAIN_FIELDS])
{
	size_t nr_fields, count = 0;
	const struct schedstat_field *fields =
		schedstat_fields(section->sides[0]->line->of_domain, &nr_fields);

	for (size_t i = 0; i < nr_fields; i++) {
		struct entry *entry = &entries[count];
		bool known = false;

		*entry = (struct entry){ &fields[i], { NAN, NAN }, { NAN, NAN } };
		for (int side = 0; side < MAX_SIDES && section->sides[side]; side++) {
			if (!field_is_in(&fields[i], sheet->periods[side].version))
				continue;
			fill_side(entry, side, &sheet->periods[side], section->sides[side], i);
			known = true;
		}
		entry->change = change(entry->value[0], entry->value[1]);
		count += known;
	}
	return count;
}

static void add_section(struct sheet *sheet, const struct block *first, const struct block *second)
{
	*array_push(sheet->sections, sheet->nr_sections) = (struct section){ { first, second } };
}

static void highlight_cpus(struct sheet *sheet, const struct period *period)
{
	const struct block *delayed = period->blocks, *busiest = NULL, *idlest = NULL;
	long double mean = block_value(period->means, RUN_DELAY), most, least;
	struct cpu_set still = { 0 };

	for (const struct block *block = delayed; block < period->blocks + period->nr_blocks;
	     block++) {
		if (block->line->of_domain)
			continue;
		if (block->sums[RUN_DELAY] > delayed->sums[RUN_DELAY])
			delayed = block;
		if (!block->sums[PCOUNT] && !block->sums[RQ_CPU_TIME]) {
			cpu_set_add(&still, block->line->cpu);
			continue;
		}
		if (!busiest || block->sums[RQ_CPU_TIME] > busiest->sums[RQ_CPU_TIME])
			busiest = block;
		if (!idlest || block->sums[RQ_CPU_TIME] < idlest->sums[RQ_CPU_TIME])
			idlest = block;
	}
	if (mean)
		sentences_add(
			&sheet->highlights,
			"CPU %u had the most run delay: %s, against %s of run time; the mean is %s.",
			delayed->line->cpu, duration(delayed->sums[RUN_DELAY]).text,
			duration(delayed->sums[RQ_CPU_TIME]).text, duration(mean).text);
	sentences_add_cpus(&sheet->highlights, "No switch on", &still,
			   ": idle, or running one task, whose time counts only when it leaves.");
	if (!busiest)
		return;
	most = busiest->sums[RQ_CPU_TIME];
	least = idlest->sums[RQ_CPU_TIME];
	if (most > UNEVEN_RATIO * least && most - least > LEAST_UNEVEN_NS)
		sentences_add(
			&sheet->highlights,
			"The load was uneven: the slices that ended come to %s on CPU %u, and %s on CPU %u.",
			duration(most).text, busiest->line->cpu, duration(least).text,
			idlest->line->cpu);
}

static long double over_kinds(const struct block *domain, int field)
{
	long double sum = 0;

	for (int kind = 0; kind < NR_BALANCE_KINDS; kind++)
		sum += block_value(domain, kind * NR_BALANCE_FIELDS + field);
	return sum;
}

static void highlight_failures(struct sheet *sheet, const struct period *period)
{
	const struct block *worst = NULL;
	long double most = 0;
	u64 others = 0;

	for (size_t i = 0; i < period->nr_blocks; i++) {
		const struct block *block = &period->blocks[i];
		long double failed = block->line->of_domain ? over_kinds(block, LB_FAILED) : 0;

		if (failed < LEAST_FAILURES || failed <= over_kinds(block, LB_SUCCESS_COUNT))
			continue;
		others += worst != NULL;
		if (failed > most) {
			worst = block;
			most = failed;
		}
	}
	if (!worst)
		return;
	sentences_add(
		&sheet->highlights,
		"Balancing mostly failed in domain %s of CPU %u: %.0Lf of %.0Lf attempts to pull a task.",
		domain_name(worst->line).text, worst->line->cpu, most,
		most + over_kinds(worst, LB_SUCCESS_COUNT));
	if (others)
		sentences_add(&sheet->highlights, "It also mostly failed in %llu more domain%s.",
			      others, plural(others));
}

static void lay_out_one(struct sheet *sheet, const struct period *period)
{
	for (size_t i = 0; i < period->nr_means; i++)
		add_section(sheet, &period->means[i], NULL);
	for (size_t i = 0; i < period->nr_blocks; i++)
		add_section(sheet, &period->blocks[i], NULL);
	highlight_cpus(sheet, period);
	highlight_failures(sheet, period);
}

static void highlight_changes(struct sheet *sheet, const struct period *a, const struct period *b)
{
	static const int shown[] = { RUN_DELAY, RQ_CPU_TIME, PCOUNT };
	size_t count;
	const struct schedstat_field *fields = schedstat_fields(false, &count);

	for (size_t i = 0; i < ARRAY_SIZE(shown); i++) {
		const char *name = fields[shown[i]].name;
		long double percent =
			change(block_value(a->means, shown[i]), block_value(b->means, shown[i]));

		if (isinf(percent))
			sentences_add(&sheet->highlights, "The mean %s rose from zero.", name);
		else if (percent)
			sentences_add(&sheet->highlights, "The mean %s %s by %.2Lf%%.", name,
				      percent > 0 ? "rose" : "fell", fabsl(percent));
	}
}

static void pair_means(struct sheet *sheet, const struct period *a, const struct period *b)
{
	size_t next = 0;

	for (size_t i = 0; i < a->nr_means; i++) {
		size_t match = next;

		while (match < b->nr_means && !blocks_are_alike(&a->means[i], &b->means[match]))
			match++;
		if (match == b->nr_means)
			continue;
		add_section(sheet, &a->means[i], &b->means[match]);
		next = match + 1;
	}
}

static void leave_out(struct sheet *sheet, const struct block *block, struct cpu_set *cpus,
		      struct cpu_set *domains)
{
	if (!block->line->of_domain) {
		cpu_set_add(cpus, block->line->cpu);
		sheet->lost_cpus++;
	} else if (!cpu_set_has(cpus, block->line->cpu)) {
		cpu_set_add(domains, block->line->cpu);
		sheet->lost_domains++;
	}
}

static void pair_blocks(struct sheet *sheet, const struct period *a, const struct period *b)
{
	const struct block *next = b->blocks, *end = next + b->nr_blocks;
	struct cpu_set cpus = { 0 }, domains = { 0 };

	for (const struct block *block = a->blocks; block < a->blocks + a->nr_blocks; block++) {
		const struct block *match = next;
		u32 cpu = block->line->cpu;

		while (match < end && match->line->cpu <= cpu &&
		       !(match->line->cpu == cpu && lines_match(match->line, block->line)))
			match++;
		if (match == end || match->line->cpu > cpu) {
			leave_out(sheet, block, &cpus, &domains);
			continue;
		}
		while (next < match)
			leave_out(sheet, next++, &cpus, &domains);
		add_section(sheet, block, next++);
	}
	while (next < end)
		leave_out(sheet, next++, &cpus, &domains);
	sentences_add_cpus(&sheet->notes, "Left out, but for the means:", &cpus,
			   ", in one recording only.");
	sentences_add_cpus(&sheet->notes, "Left out: the domains of", &domains,
			   " that are in one recording only.");
}

/* Jiffies compare only between kernels with one HZ, so real time is preferred. */
static void note_lengths(struct sheet *sheet, const struct period *a, const struct period *b)
{
	bool timed = a->pair.duration_ns && b->pair.duration_ns;
	long double first = timed ? a->pair.duration_ns : a->jiffies;
	long double second = timed ? b->pair.duration_ns : b->jiffies;

	if (first && fabsl(second - first) > LIKE_LENGTH * first)
		sentences_add(
			&sheet->notes,
			"The second lasted %.2Lf times as long as the first; these are counts, not rates.",
			second / first);
}

int sheet_compute(struct sheet *sheet, const struct cpu_set *cpus)
{
	struct period *first = &sheet->periods[0], *second = &sheet->periods[1];

	for (int side = 0; side < sheet->nr_sides; side++) {
		struct period *period = &sheet->periods[side];

		if (period_compute(period, cpus))
			return -1;
		sheet->lost_cpus += period->lost_cpus;
		sheet->lost_domains += period->lost_domains;
		for (size_t i = 0; i < period->notes.count; i++)
			sentences_add(&sheet->notes, "%s%s",
				      sheet->nr_sides == 1 ? ""
				      : side		   ? "(2) "
							   : "(1) ",
				      period->notes.texts[i]);
	}
	if (sheet->nr_sides == 1) {
		lay_out_one(sheet, first);
		return 0;
	}
	pair_means(sheet, first, second);
	pair_blocks(sheet, first, second);
	note_lengths(sheet, first, second);
	highlight_changes(sheet, first, second);
	return 0;
}

void sheet_free(struct sheet *sheet)
{
	for (int side = 0; side < MAX_SIDES; side++)
		period_free(&sheet->periods[side]);
	sentences_free(&sheet->highlights);
	sentences_free(&sheet->notes);
	free(sheet->sections);
	*sheet = (struct sheet){ 0 };
}
