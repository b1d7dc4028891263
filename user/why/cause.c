// SPDX-License-Identifier: BSD-2-Clause
/*
 * The rules that name the cause of a row's waiting. waitscope-why(8) states them, under CAUSES.
 * Each nanosecond that a row wanted to run and did not is given to one cause at most.
 */
#include "why/cause.h"

/* A cause matters if it took this share of the time that the row wanted to run, */
#define MIN_SHARE 0.1
/* and this long, */
#define MIN_NS (10 * NSEC_PER_MSEC)
/* and, unless there was a stall, this share of the report's duration. */
#define MIN_OF_DURATION 0.01

/* Fewer samples than this say nothing about the other CPUs. */
#define MIN_TICKS 4

/* A quota that matters holds a task back for longer than this, at the usual period of 100 ms. */
#define THROTTLE_LIKE_NS (20 * NSEC_PER_MSEC)

u64 irq_lost_ns(const struct why_sums *sums, u32 kind)
{
	return sums->interrupted_ns[kind] + sums->behind_irq_ns[kind];
}

/*
 * Waiting behind a task is the fault of placement for as long as another CPU was idle; or nobody's,
 * if the wait was too brief for a move to that CPU to pay.
 */
static void divide_contention(const struct why_sums *sums, double ns[NR_CAUSES])
{
	double contended = (double)sums->behind_own_ns + sums->behind_neighbour_ns;
	double allowed = 0, forbidden = 0, brief = 0;

	if (sums->queued_ticks >= MIN_TICKS * IDLE_TICKS) {
		allowed = (double)sums->allowed_idle_ticks / sums->queued_ticks;
		forbidden = (double)sums->forbidden_idle_ticks / sums->queued_ticks;
		brief = (double)sums->brief_idle_ticks / sums->queued_ticks;
	}
	ns[CAUSE_NONE] = contended * brief;
	ns[CAUSE_IMBALANCE] = contended * allowed;
	ns[CAUSE_PINNING] = contended * forbidden;
	ns[CAUSE_OWN_THREADS] = sums->behind_own_ns * (1 - allowed - forbidden - brief);
	ns[CAUSE_NEIGHBOUR] = sums->behind_neighbour_ns * (1 - allowed - forbidden - brief);
}

static double time_in_short_delays(const struct dist *delay)
{
	double ns = 0;

	for (u32 i = 0; i < delay->nr_buckets; i++) {
		u64 middle_ns = dist_bucket_middle(delay, delay->buckets[i].index);

		ns += middle_ns < THROTTLE_LIKE_NS ? (double)middle_ns * delay->buckets[i].count
						   : 0;
	}
	return ns;
}

bool looks_throttled(const struct why_row *row)
{
	return row->worst[0].ns >= THROTTLE_LIKE_NS &&
	       row->sums.behind_idle_ns >= MIN_SHARE * why_wanted_ns(row);
}

/* A recording supports only the verdicts that what it lacks could not overturn. */
static void doubt(const struct why_row *row, const struct circumstances *circumstances,
		  double ns[NR_CAUSES])
{
	double placement_ns = ns[CAUSE_IMBALANCE] + ns[CAUSE_NONE];
	double short_ns = time_in_short_delays(&row->delay);
	u64 queued_ns = row->sums.part_ns[PART_QUEUED];

	if (circumstances->may_have_quota && row->worst[0].ns >= THROTTLE_LIKE_NS) {
		ns[CAUSE_NEIGHBOUR] = min_u64(ns[CAUSE_NEIGHBOUR], short_ns);
		if (circumstances->throttled_ns)
			ns[CAUSE_QUOTA] = min_u64(
				queued_ns - min_u64(queued_ns, short_ns + ns[CAUSE_OWN_THREADS]),
				max_u64(circumstances->throttled_ns, row->sums.behind_idle_ns));
	}
	if (looks_throttled(row) || placement_ns > ns[CAUSE_NEIGHBOUR] + ns[CAUSE_OWN_THREADS])
		ns[CAUSE_NEIGHBOUR] = ns[CAUSE_OWN_THREADS] = 0;
	ns[CAUSE_IMBALANCE] = ns[CAUSE_PINNING] = 0;
}

static void divide(const struct why_row *row, const struct circumstances *circumstances,
		   double ns[NR_CAUSES])
{
	const struct why_sums *sums = &row->sums;

	divide_contention(sums, ns);
	if (circumstances->recorded)
		doubt(row, circumstances, ns);
	for (u32 kind = 0; kind < NR_IRQ_KINDS; kind++)
		ns[CAUSE_INTERRUPTS] += irq_lost_ns(sums, kind);
	/* While the hypervisor has the CPU, the task that seems to hold it does not. */
	for (int kind = 0; kind < NR_CAUSES; kind++)
		ns[kind] *= 1 - circumstances->steal;
	ns[CAUSE_STEAL] =
		circumstances->steal * (sums->part_ns[PART_RUNNING] + sums->part_ns[PART_QUEUED]);
	ns[CAUSE_QUOTA] += sums->part_ns[PART_THROTTLED];
}

static bool matters(const struct why_row *row, const struct circumstances *circumstances, double ns)
{
	return ns >= MIN_SHARE * why_wanted_ns(row) && ns >= MIN_NS &&
	       (ns >= MIN_OF_DURATION * circumstances->duration_ns || row->worst[0].ns >= STALL_NS);
}

/* More room for threads that wait for each other would only spend their quota sooner. */
static bool yields_to_quota(const struct why_sums *sums, enum cause_kind kind)
{
	if (kind == CAUSE_PINNING || kind == CAUSE_IMBALANCE)
		return sums->behind_own_ns > sums->behind_neighbour_ns;
	return kind == CAUSE_OWN_THREADS;
}

static bool comes_before(const struct why_sums *sums, const struct verdict *verdict,
			 enum cause_kind kind, enum cause_kind other)
{
	if (other == CAUSE_QUOTA && yields_to_quota(sums, kind))
		return false;
	return verdict->shares[kind] > verdict->shares[other];
}

struct verdict verdict_of(const struct why_row *row, const struct circumstances *circumstances)
{
	struct verdict verdict = { 0 };
	double ns[NR_CAUSES] = { 0 };
	int count = 0;

	if (!why_wanted_ns(row))
		return verdict;
	divide(row, circumstances, ns);
	for (int kind = CAUSE_QUOTA; kind < NR_CAUSES; kind++) {
		int at = count;

		verdict.shares[kind] = ns[kind] / why_wanted_ns(row);
		if (!matters(row, circumstances, ns[kind]))
			continue;
		for (count++;
		     at && comes_before(&row->sums, &verdict, kind, verdict.causes[at - 1]); at--)
			verdict.causes[at] = verdict.causes[at - 1];
		verdict.causes[at] = kind;
	}
	return verdict;
}
