// SPDX-License-Identifier: BSD-2-Clause
/* How a wait is divided among the holders of a CPU, and among reports. */
#include "test.h"
#include "why/alone.h"
#include "why/findings.h"

#define MS NSEC_PER_MSEC
#define START_NS (1000 * MS)
#define OWN_CGROUP 7

enum {
	IDLE,
	HOG,
	HELPER,
	SIBLING,
	CROWD,
	NAMED = 1000 /* from here on, each has a name of its own */
};

static struct ledger ledger;
static struct waiter waiter;
static struct why_tally tally;
static struct why_row row;

static void release_row(void *unused)
{
	free(row.holders.all);
	dist_free(&row.delay);
}

static void start_waiting(void)
{
	ledger = (struct ledger){ .since_ns = START_NS };
	waiter = (struct waiter){ .thread.who.cgroup = OWN_CGROUP,
				  .open.from_ns = START_NS,
				  .wait.kinship = KIN_CGROUP };
	tally = (struct why_tally){ .head.who = waiter.thread.who };
	row = (struct why_row){ 0 };
	waiter_queue(&waiter, START_NS, 0, 0);
	at_test_end(release_row, NULL);
}

static void hold(u32 pid, u64 ns)
{
	struct slice *slice = ledger_open_slice(&ledger);

	slice->holder = (struct holder){ .cgroup = pid == SIBLING ? OWN_CGROUP : pid != IDLE,
					 .pid = pid,
					 .flags = pid == IDLE ? HOLDER_IDLE : 0 };
	if (pid >= NAMED)
		slice->holder.comm_words[0] = pid;
	holder_seal(&slice->holder);
	if (!ledger_extend(&ledger, pid, slice->holder.comm_words, 0, ledger.since_ns + ns))
		ledger_close(&ledger, slice, ledger.since_ns + ns, NULL);
}

static void end_wait(u64 throttled_ns)
{
	book_wait(&tally, &waiter, &ledger, ledger.since_ns, throttled_ns);
	why_row_add(&row, &tally, KIN_CGROUP);
	blamed_finish(&row.holders, row.sums.part_ns[PART_QUEUED]);
}

static long double held(enum blamed_kind kind, u32 pid)
{
	u64 ns = 0;

	for (size_t i = 0; i < row.holders.count; i++)
		ns += row.holders.all[i].kind == kind && row.holders.all[i].holder.pid == pid
			      ? row.holders.all[i].ns
			      : 0;
	return ns;
}

TEST(a_few_slices_are_divided_exactly, UNIT)
{
	start_waiting();
	waiter.open.ready_ns = START_NS + 3 * MS;
	waiter.open.sleep = PART_IO;
	hold(HOG, 20 * MS);
	hold(HELPER, 5000);
	end_wait(0);
	assert_equal(row.sums.part_ns[PART_IO], 3 * MS);
	assert_equal(held(BLAMED_TASK, HOG), 17 * MS);
	assert_equal(held(BLAMED_TASK, HELPER), 5000);
	assert_equal(waiter.wait.leader.holder.pid, HOG);
}

/* The idle task's key is 0, as is that of a leader that has never been set. */
TEST(a_first_wait_on_an_idle_cpu_is_led_by_the_idle_task, UNIT)
{
	start_waiting();
	hold(IDLE, MS);
	end_wait(0);
	assert_equal(waiter.wait.leader.holder.flags, HOLDER_IDLE);
}

/* The helper has half of the slices and a tenth of the time. */
TEST(many_slices_are_sampled_by_time, UNIT)
{
	u64 seed = 1;

	start_waiting();
	for (int wait = 0; wait < 2000; wait++) {
		for (int i = 0; i < (wait % 10 ? 50 : 2000); i++) {
			seed = seed * 6364136223846793005 + 1;
			hold(HOG, 8500 + (seed >> 33) % 1000);
			hold(HELPER, 1000);
		}
		book_wait(&tally, &waiter, &ledger, ledger.since_ns, 0);
	}
	end_wait(0);
	assert_equal(held(BLAMED_TASK, HOG) + held(BLAMED_TASK, HELPER),
		     ledger.since_ns - START_NS);
	assert_near(held(BLAMED_TASK, HELPER), 0.1L * (ledger.since_ns - START_NS), 0.3);
}

TEST(what_the_ledger_has_forgotten_is_blamed_on_nobody, UNIT)
{
	start_waiting();
	for (int i = 0; i < 4 * TICK_SLICES; i++)
		hold(i % 2 ? HOG : HELPER, 1 << TICK_SHIFT);
	end_wait(0);
	assert_near(held(BLAMED_OTHER, 0), 3 * (held(BLAMED_TASK, HOG) + held(BLAMED_TASK, HELPER)),
		    0.3);
}

static void wait_behind_a_hundred(u32 first)
{
	start_waiting();
	for (u32 pid = first; pid < first + 100; pid++) {
		hold(pid, pid == first + 50 ? 9 * MS : MS);
		book_wait(&tally, &waiter, &ledger, ledger.since_ns, 0);
	}
	end_wait(0);
	assert_equal(held(BLAMED_TASK, first + 50), 9 * MS);
}

TEST(holders_without_room_are_known_by_their_name, UNIT)
{
	wait_behind_a_hundred(CROWD);
	assert_equal(held(BLAMED_TASK, 0), (100 - TALLY_HOLDERS) * MS);
}

TEST(names_without_room_are_known_by_their_cgroup, UNIT)
{
	wait_behind_a_hundred(NAMED);
	assert_equal(held(BLAMED_CGROUP, 0), (100 - TALLY_HOLDERS - TALLY_NAMES) * MS);
}

TEST(the_turns_of_one_process_are_one_slice, UNIT)
{
	start_waiting();
	hold(HELPER, 3000);
	for (int i = 0; i < 10 * RECENT_SLICES; i++)
		hold(HOG, 1000);
	end_wait(0);
	assert_equal(held(BLAMED_TASK, HELPER), 3000);
	assert_equal(held(BLAMED_TASK, HOG), 10000 * RECENT_SLICES);
}

TEST(other_cpus_count_only_while_a_task_has_ours, UNIT)
{
	const struct idle_view view = { 100, .own = 0x3, .allowed = 0x7, .forbidden = 0x8 };
	const u64 end_ns = 100ULL << TICK_SHIFT;

	start_waiting();
	blame_idle_cpus(&tally, &view, 95ULL << TICK_SHIFT, end_ns);
	assert_equal(tally.sums.queued_ticks, 3 * IDLE_TICKS);
	assert_equal(tally.sums.allowed_idle_ticks, IDLE_TICKS);
	assert_equal(tally.sums.forbidden_idle_ticks, IDLE_TICKS);
	blame_idle_cpus(&tally, &(struct idle_view){ 100, .allowed = 1 }, end_ns - 9000, end_ns);
	assert_equal(tally.sums.allowed_idle_ticks, IDLE_TICKS);
	assert_equal(tally.sums.brief_idle_ticks, IDLE_TICKS);
}

/* One letter for each tick: a target, a stranger, or idle. */
static void fill(struct ledger *cpu, const char *ticks)
{
	*cpu = (struct ledger){ .since_ns = (1000ULL << TICK_SHIFT) + 1 };
	for (; *ticks; ticks++) {
		struct slice *slice = ledger_open_slice(cpu);

		slice->holder = (struct holder){ .pid = *ticks,
						 .flags = *ticks == '.'	  ? HOLDER_IDLE
							  : *ticks == 's' ? 0
									  : HOLDER_TARGET };
		holder_seal(&slice->holder);
		ledger_close(cpu, slice, cpu->since_ns + (1 << TICK_SHIFT), NULL);
	}
}

TEST(a_target_is_alone_beside_an_idle_cpu_and_no_other_target, UNIT)
{
	static struct ledger cpus[3];

	start_waiting();
	fill(&cpus[0], "AAAA.A.");
	fill(&cpus[1], "B.s.B..");
	fill(&cpus[2], "..ss...");
	alone_add(&row.holders, cpus, 3, 1000ULL << TICK_SHIFT, 1007ULL << TICK_SHIFT);
	assert_equal(held(BLAMED_TASK, 'A'), 3 << TICK_SHIFT);
	assert_equal(held(BLAMED_TASK, 'B'), 1 << TICK_SHIFT);
}

TEST(the_threads_that_serve_interrupts_are_known, UNIT)
{
	static const char names[][COMM_LEN] = { "ksoftirqd/3", "ktimers/0", "irq/24-virtio0",
						"napi/eth0-8193", "backlog_napi/1" };

	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		assert_true(serves_interrupts(names[i]));
	assert_false(serves_interrupts((char[COMM_LEN]){ "kswapd0" }));
}

TEST(nobody_is_blamed_for_throttled_time, UNIT)
{
	start_waiting();
	hold(SIBLING, 10 * MS);
	hold(HOG, 40 * MS);
	hold(IDLE, 40 * MS);
	hold(HOG, 4 * MS);
	end_wait(80 * MS);
	assert_equal(row.sums.part_ns[PART_THROTTLED], 80 * MS);
	assert_equal(row.sums.behind_own_ns, 10 * MS);
	assert_equal(held(BLAMED_TASK, HOG), 4 * MS);
	assert_equal(held(BLAMED_IDLE, 0), 0);
}

/* The thread gets its CPU after a report's end, but before user space has looked at it. */
TEST(a_cut_divides_a_wait_between_two_reports, UNIT)
{
	const u64 cut_ns = START_NS + 30 * MS;
	struct findings findings = { .kinship = KIN_CGROUP };
	struct waiter copy;

	start_waiting();
	waiter.seen[0] = (struct sighting){ cut_ns - MS, 19 * MS | THROTTLE_RUNS };
	hold(HOG, 50 * MS);
	waiter_cut(&waiter, cut_ns);
	book_wait(&tally, &waiter, &ledger, ledger.since_ns, 35 * MS);
	waiter.open.part = PART_RUNNING;
	assert_equal(tally.sums.part_ns[PART_THROTTLED], 15 * MS);
	assert_equal(tally.sums.part_ns[PART_QUEUED], 5 * MS);

	copy = waiter;
	findings_add_open(&findings, &(struct row){ .data = &row }, &copy, &ledger, START_NS,
			  cut_ns);
	findings_free(&findings);
	assert_equal(row.sums.part_ns[PART_THROTTLED], 20 * MS);
	assert_equal(why_wall_ns(&row), 30 * MS);
}

TEST(idle_ticks_cover_closed_slices_and_the_open_one, UNIT)
{
	const u64 tick = 1 << TICK_SHIFT;

	start_waiting();
	ledger.since_ns = 1000 * tick + 1;
	hold(IDLE, 3 * tick);
	hold(HOG, 2 * tick);
	ledger.idle = true;
	assert_equal(ledger_idle_ticks(&ledger, 1006), 0x39);
	assert_equal(ledger_idle_ticks(&ledger, 1003), 0x7);
	assert_true(ledger_idle_ticks(&ledger, 2000) == ~0ULL);
}
