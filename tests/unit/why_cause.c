// SPDX-License-Identifier: BSD-2-Clause
/* The rules that name a cause, and the evidence that is parsed for them. */
#include "test.h"
#include "why/evidence.h"
#include "why/holders.h"
#include "why/story.h"

#define NET_RX 3

/* Times are milliseconds of a report of ten seconds; idleness is a percentage of the waiting. */
static const struct example {
	const char *name;
	const char *causes;
	u64 running, throttled, own, neighbour, idle, irq_queued, interrupted, unknown_holder;
	u64 sleeping, allowed_idle, brief_idle, forbidden_idle, worst, delays_of, counted;
	double steal;
	bool unsampled, recorded, may_have_quota;
} examples[] = {
	{ "never runnable", "", .sleeping = 10000 },
	{ "a sleeper that waits a little", "", .running = 1, .neighbour = 5, .sleeping = 9994 },
	{ "scattered short waits", "", .running = 50, .neighbour = 50, .worst = 4 },
	{ "the same in one stall", "neighbour", .running = 50, .neighbour = 50, .worst = 50 },
	{ "just too small a share", "", .running = 9010, .neighbour = 990 },
	{ "just large enough", "neighbour", .running = 8990, .neighbour = 1010 },
	{ "wakeups of an idle CPU", "", .running = 3000, .idle = 3000 },
	{ "unknown holders", "", .running = 3000, .unknown_holder = 7000 },
	{ "a quota", "quota", .running = 2000, .throttled = 8000 },
	{ "among idle threads", "quota", .running = 200, .throttled = 800, .sleeping = 9000000 },
	{ "a quota and a hog", "quota neighbour", .running = 2000, .throttled = 6000,
	  .neighbour = 2000 },
	{ "a hog and a quota", "neighbour quota", .running = 2000, .throttled = 2000,
	  .neighbour = 6000 },
	{ "a burst", "quota own-threads", .running = 1000, .throttled = 3000, .own = 7000 },
	{ "a pinned burst", "quota pinning", .running = 1000, .throttled = 3000, .own = 7000,
	  .forbidden_idle = 100 },
	{ "a slight quota", "own-threads", .running = 1000, .throttled = 300, .own = 7000 },
	{ "pinned", "pinning", .running = 5000, .neighbour = 5000, .forbidden_idle = 95 },
	{ "pinned on a busy machine", "neighbour pinning", .running = 5000, .neighbour = 5000,
	  .forbidden_idle = 30 },
	{ "too few samples", "neighbour", .running = 5000, .neighbour = 5000, .forbidden_idle = 100,
	  .unsampled = true },
	{ "unbalanced", "imbalance", .running = 10000, .own = 10000, .allowed_idle = 100 },
	{ "hand-overs", "", .running = 5000, .neighbour = 2000, .brief_idle = 90 },
	{ "interrupted", "interrupts", .running = 10000, .interrupted = 5000 },
	{ "behind ksoftirqd", "interrupts", .running = 5000, .irq_queued = 5000,
	  .forbidden_idle = 100 },
	{ "stolen", "steal", .running = 10000, .steal = 0.7 },
	{ "stolen from a holder too", "steal", .running = 7000, .neighbour = 3000, .steal = 0.7 },
	{ "a little steal", "neighbour", .running = 5000, .neighbour = 5000, .steal = 0.05 },
	{ "recorded, short waits", "neighbour", .running = 5000, .neighbour = 5000, .worst = 30,
	  .delays_of = 4, .recorded = true, .may_have_quota = true },
	{ "recorded, long waits", "", .running = 2000, .neighbour = 8000, .worst = 80,
	  .delays_of = 80, .recorded = true, .may_have_quota = true },
	{ "the same, with the limit's count", "quota", .running = 2000, .neighbour = 8000,
	  .worst = 80, .delays_of = 80, .recorded = true, .may_have_quota = true, .counted = 6000 },
	{ "the same without a quota", "neighbour", .running = 2000, .neighbour = 8000, .worst = 80,
	  .delays_of = 80, .recorded = true },
	{ "recorded on an idle CPU", "", .running = 1000, .own = 4000, .idle = 5000, .worst = 80,
	  .recorded = true, .may_have_quota = true },
	{ "recorded beside an idle CPU", "", .running = 5000, .neighbour = 5000, .allowed_idle = 70,
	  .recorded = true },
};

static struct why_row row_of(const struct example *example)
{
	const u64 ms = NSEC_PER_MSEC, ticks = example->unsampled ? 100 : 100000;
	u64 queued = example->own + example->neighbour + example->idle + example->irq_queued +
		     example->unknown_holder;
	struct why_row row = {
		.sums = { .part_ns = { example->running * ms, queued * ms, example->throttled * ms,
				       [PART_SLEEPING] = example->sleeping * ms },
			  .behind_own_ns = example->own * ms,
			  .behind_neighbour_ns = example->neighbour * ms,
			  .behind_idle_ns = example->idle * ms,
			  .behind_irq_ns[NET_RX] = example->irq_queued * ms,
			  .interrupted_ns[NET_RX] = example->interrupted * ms,
			  .queued_ticks = ticks,
			  .allowed_idle_ticks = ticks * example->allowed_idle / 100,
			  .brief_idle_ticks = ticks * example->brief_idle / 100,
			  .forbidden_idle_ticks = ticks * example->forbidden_idle / 100 },
		.worst[0].ns = example->worst * ms,
	};

	for (u64 i = 0; example->delays_of && i < queued / example->delays_of; i++)
		dist_add(&row.delay, example->delays_of * ms);
	return row;
}

TEST(each_example_gets_its_causes, UNIT)
{
	for (const struct example *it = examples; it < examples + ARRAY_SIZE(examples); it++) {
		struct why_row row = row_of(it);
		struct verdict verdict =
			verdict_of(&row, &(struct circumstances){ 10 * NSEC_PER_SEC, it->steal,
								  it->recorded, it->may_have_quota,
								  it->counted * NSEC_PER_MSEC });
		const char *causes = "";
		double shares = 0;

		dist_free(&row.delay);
		for (int i = 0; verdict.causes[i]; i++) {
			causes =
				text("%s%s%s", causes, i ? " " : "", cause_name(verdict.causes[i]));
			shares += verdict.shares[verdict.causes[i]];
		}
		if (strcmp(causes, it->causes) != 0 || shares > 1)
			FAIL("%s: \"%s\", not \"%s\"", it->name, causes, it->causes);
	}
}

#define STAT(cpu0, cpu2) "cpu  9 9 9 9 9 9 9 9 0 0\ncpu0 " cpu0 " 0 0\ncpu2 " cpu2 " 0 0\nintr 5\n"

/* The victim seems to queue behind a task, on a CPU of which the hypervisor took 80%. */
TEST(a_hypervisor_that_takes_most_of_the_cpu_is_blamed, UNIT)
{
	struct cpu_ticks before[3] = { 0 }, after[3] = { 0 };
	struct machine machine = { 0 };
	struct report *report = report_new(&why_schema, GROUP_COMM, &machine);
	struct why_tally tally = { .head.who = { .cgroup = 1, .comm = "victim" },
				   .sums = { { 7 * NSEC_PER_SEC, 3 * NSEC_PER_SEC },
					     .behind_neighbour_ns = 3 * NSEC_PER_SEC },
				   .holders[0] = { { 1, 1, .comm = "bystander" },
						   3 * NSEC_PER_SEC } };
	struct findings findings;
	char *finding, *evidence;

	cpu_ticks_parse(STAT("50 0 50 900 0 0 0 7", "10 0 10 90 0 0 0 0"), before, 3);
	cpu_ticks_parse(STAT("200 10 80 900 0 5 5 807", "11 0 11 1085 0 0 0 3"), after, 3);
	assert_true(steal_between(&before[2], &after[2]) == 0);
	findings_init(&findings, &(struct options){ .comms.count = 1 });
	*findings_cpu(&findings, 0) = (struct why_cpu){ 7 * NSEC_PER_SEC, 3 * NSEC_PER_SEC,
							steal_between(before, after) };
	findings_cpu(&findings, 2)->steal = 0.1;

	report->context = &findings;
	report->end_ns = 10 * NSEC_PER_SEC;
	why_row_add(report_row(report, &tally.head)->data, &tally, KIN_TARGETS);
	report_finish(report, NULL);
	findings_conclude(NULL, report);
	finding = story_finding(report);
	evidence = story_evidence(report, CAUSE_STEAL);
	assert_contains(finding, "80% of the time that it wanted to run. Cause: steal");
	assert_lacks(evidence, "bystander");
	free(finding);
	free(evidence);
	findings_free(&findings);
	report_free(report);
	machine_close(&machine);
}

/* A job of ten seconds on four CPUs, whose tasks are added by the caller. */
static struct machine job_machine;
static struct findings job;

static struct report *job_report(void)
{
	struct report *report = report_new(&why_schema, GROUP_COMM, &job_machine);

	findings_init(&job, &(struct options){ .comms.count = 1 });
	job.nr_online = 4;
	machine_learn_cgroup(&job_machine, 1, "/");
	machine_learn_cgroup(&job_machine, 2, "/batch");
	report->context = &job;
	report->end_ns = 10 * NSEC_PER_SEC;
	return report;
}

static void job_add(struct report *report, struct why_tally tally)
{
	tally.head.flags = TALLY_FIRST;
	tally.head.who.cgroup = 1;
	why_row_add(report_row(report, &tally.head)->data, &tally, KIN_TARGETS);
}

static const char *job_story(struct report *report)
{
	enum cause_kind cause;
	char *parts[3];
	const char *all;

	report_finish(report, NULL);
	findings_conclude(NULL, report);
	cause = ((struct why_row *)report->total->data)->verdict.causes[0];
	parts[0] = story_besides(report);
	parts[1] = story_evidence(report, cause);
	parts[2] = story_advice(report, cause);
	all = text("%s %s %s", parts[0] ?: "", parts[1], parts[2]);
	for (int i = 0; i < 3; i++)
		free(parts[i]);
	findings_free(&job);
	report_free(report);
	machine_close(&job_machine);
	job_machine = (struct machine){ 0 };
	return all;
}

#define S NSEC_PER_SEC

TEST(the_story_says_what_holds_a_job_up, UNIT)
{
	const struct why_tally compiler = { { { .tid = 5, .comm = "cc" } },
					    { { 8 * S, 2 * S }, .behind_own_ns = 2 * S } };
	struct report *report = job_report();
	const char *said;

	job_add(report, compiler);
	job_add(report,
		(struct why_tally){ { { .tid = 6, .comm = "dd" } }, { { [PART_IO] = 10 * S } } });
	said = job_story(report);
	assert_contains(
		said, "waited for I/O for 10.0s, 50% of the time that it was awake, mostly in dd.");
	assert_contains(said, "Try: waitscope offcpu --state D");

	report = job_report();
	job_add(report, compiler);
	job_add(report, (struct why_tally){ { { .tid = 6, .comm = "ld" } }, { { 7 * S } } });
	blamed_add(&job.alone, BLAMED_TASK, &(struct holder){ .comm = "ld", .pid = 6 }, 7 * S,
		   true);
	said = job_story(report);
	assert_contains(
		said,
		"70% of the time, only one of its threads ran while a CPU was idle: ld:6 for 7.00s.");
	assert_contains(said, "Try: more CPUs will not shorten");
}

TEST(strangers_in_the_root_cgroup_are_not_one_neighbour, UNIT)
{
	struct report *report = job_report();

	job_add(report,
		(struct why_tally){
			{ { .tid = 5, .comm = "db" } },
			{ { S, 9 * S }, .behind_neighbour_ns = 9 * S },
			.holders = {
				{ { 1, 1, .comm = "a", 10, .prio = NICE_0_PRIO }, 3 * S },
				{ { 2, 1, .comm = "b", 11, .prio = NICE_0_PRIO }, 2 * S },
				{ { 3, 2, .comm = "c", 12, .prio = NICE_0_PRIO }, 2 * S + 1 },
				{ { 4, 2, .comm = "d", 13, .prio = NICE_0_PRIO }, 2 * S - 1 } } });
	assert_contains(
		job_story(report),
		"c:12 in /batch for 22% of the queued time, and by that cgroup as a whole for 44%");
}

TEST(a_limit_is_on_the_cgroup_or_an_ancestor, UNIT)
{
	const struct limit limits[] = {
		{ "/pod", { .throttled_ns = 9 } },
		{ "/pod/web", { .throttled_ns = 1 } },
		{ "/pod/db", { .throttled_ns = 20 } },
	};

	assert_ptr_equal(limit_over(limits, 3, "/pod/web"), &limits[0]);
	assert_ptr_equal(limit_over(limits, 3, "/pod/db/main"), &limits[2]);
	assert_null(limit_over(limits, 3, "/pod2"));
}
