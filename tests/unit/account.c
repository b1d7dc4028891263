// SPDX-License-Identifier: BSD-2-Clause
/* The accounting core, on known sequences of events and on seeded random ones. */
#include "account.h"
#include "test.h"

TEST(a_sleep_is_one_wait_that_ends_with_its_delay, UNIT)
{
	struct task_state task;
	struct spans ended;

	task_born(&task, 100);
	assert_equal(task_switch_in(&task, 130, 0).delay.ns, 30);
	assert_equal(task_switch_out(&task, 200, false, 1).run.ns, 70);
	task_wakeup(&task, 500);
	task_wakeup(&task, 505);
	ended = task_switch_in(&task, 520, 1);
	assert_equal(ended.wait.ns, 320);
	assert_equal(ended.delay.ns, 20);
	assert_false(ended.preempted);
}

TEST(a_preempted_tasks_whole_wait_is_delay, UNIT)
{
	struct task_state task;
	struct spans ended;

	task_found(&task, 100, PHASE_RUNNING, 7);
	ended = task_switch_out(&task, 150, true, 8);
	assert_equal(ended.run.kind, SPAN_CUT);
	assert_equal(ended.run.ns, 50);
	task_wakeup(&task, 170);
	ended = task_switch_in(&task, 150 + (1ULL << 40), 8);
	assert_equal(ended.delay.ns, 1ULL << 40);
	assert_equal(ended.wait.ns, 1ULL << 40);
	assert_true(ended.preempted);
}

TEST(waking_before_the_switch_counts_from_the_switch, UNIT)
{
	struct task_state task;

	task_found(&task, 100, PHASE_RUNNING, 0);
	task_waking(&task, 190);
	task_switch_out(&task, 200, false, 1);
	task_wakeup_from_waking(&task);
	assert_equal(task_switch_in(&task, 230, 1).delay.ns, 30);

	/* Without its own sched_waking, the next sleep must not become a delay. */
	task_switch_out(&task, 300, false, 2);
	task_wakeup_from_waking(&task);
	assert_equal(task_switch_in(&task, 9000, 2).loss, LOST_WAKEUP);
}

TEST(a_clock_that_steps_back_is_a_loss_and_no_sample, UNIT)
{
	struct task_state task;
	struct spans ended;

	task_born(&task, 1000);
	ended = task_switch_in(&task, 900, 0);
	assert_true(ended.lost == 1 && ended.loss == LOST_CLOCK && !ended.delay.kind);
	ended = task_switch_out(&task, 800, false, 1);
	assert_true(ended.lost == 1 && ended.loss == LOST_CLOCK && !ended.run.kind);
	task_wakeup(&task, 850);
	assert_equal(task_switch_in(&task, 860, 1).delay.ns, 10);
}

/* A task's true history, and what the core made of the part that it was shown. */
struct world {
	unsigned int seed;
	unsigned int drop_percent;
	struct task_state task;
	enum phase phase;
	u64 now, since, ready;
	u32 switches;
	u64 slices, delays, lost, time;
};

static bool is_delivered(struct world *w)
{
	return rand_r(&w->seed) % 100U >= w->drop_percent;
}

static void check_span(struct span span, u64 truth)
{
	if (span.kind == SPAN_WHOLE)
		assert_equal(span.ns, truth);
	else
		assert_between(span.ns, 0, truth);
}

static void take(struct world *w, struct spans ended)
{
	check_span(ended.run, w->now - w->since);
	check_span(ended.wait, w->now - w->since);
	check_span(ended.delay, w->now - w->ready);
	w->delays += ended.delay.kind != SPAN_NONE;
	w->lost += ended.lost;
	w->time += ended.run.ns + ended.wait.ns;
}

static void step(struct world *w)
{
	w->now += 1 + rand_r(&w->seed) % 1000;
	if (w->phase == PHASE_RUNNING) {
		bool runnable = rand_r(&w->seed) % 2;

		w->switches++;
		if (is_delivered(w))
			take(w, task_switch_out(&w->task, w->now, runnable, w->switches));
		w->phase = runnable ? PHASE_PREEMPTED : PHASE_ASLEEP;
		w->since = w->ready = w->now;
	} else if (w->phase == PHASE_ASLEEP) {
		if (is_delivered(w))
			task_wakeup(&w->task, w->now);
		w->phase = PHASE_WOKEN;
		w->ready = w->now;
	} else {
		w->slices++;
		if (is_delivered(w))
			take(w, task_switch_in(&w->task, w->now, w->switches));
		w->phase = PHASE_RUNNING;
		w->since = w->now;
	}
	/* A wakeup for a task that is not asleep. */
	if (!w->drop_percent && w->phase != PHASE_ASLEEP && rand_r(&w->seed) % 4 == 0)
		task_wakeup(&w->task, ++w->now);
}

static struct world live_a_while(unsigned int seed, unsigned int drop_percent)
{
	/* The count of switches wraps on the way. */
	struct world w = { seed, drop_percent, .phase = seed % 4, .now = 5000, .switches = -50U };

	task_found(&w.task, w.now, w.phase, w.switches);
	for (int i = 0; i < 500; i++)
		step(&w);
	return w;
}

TEST(the_parts_add_up_to_the_wall_time, UNIT)
{
	for (unsigned int seed = 0; seed < 200; seed++) {
		struct world w = live_a_while(seed, 0);
		struct spans open = task_open_spans(&w.task, w.now + 9);

		assert_equal(w.lost, 0);
		assert_equal(w.delays, w.slices);
		assert_equal(w.time + open.run.ns + open.wait.ns, w.now + 9 - 5000);
	}
}

TEST(withheld_events_are_losses_and_never_false_samples, UNIT)
{
	for (unsigned int seed = 0; seed < 500; seed++) {
		struct world w = live_a_while(seed, 1 + seed % 40);

		w.drop_percent = 0;
		for (int i = 0; i < 4; i++)
			step(&w);
		assert_equal(w.delays + w.lost, w.slices);
	}
}

TEST(no_order_of_events_gives_an_impossible_span, UNIT)
{
	for (unsigned int seed = 0; seed < 300; seed++) {
		unsigned int random = seed;
		struct task_state task;

		task_found(&task, 1000, seed % 5, 0);
		for (int i = 0; i < 300; i++) {
			u64 now = 1000 + rand_r(&random) % 5000;
			u32 switches = task.switches + rand_r(&random) % 4 - 1;
			struct spans spans = task_open_spans(&task, now);
			int event = rand_r(&random) % 6;

			if (event == 0)
				spans = task_switch_out(&task, now, now % 2, switches);
			else if (event == 1)
				spans = task_switch_in(&task, now, switches);
			else if (event == 2)
				task_wakeup(&task, now);
			else if (event == 3)
				task_waking(&task, now);
			else if (event == 4)
				task_wakeup_from_waking(&task);
			assert_between(spans.run.ns + spans.wait.ns, 0, now - 1000);
			assert_between(spans.delay.ns, 0, spans.wait.ns);
			assert_between(spans.lost, 0, 3);
		}
	}
}
