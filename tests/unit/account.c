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
