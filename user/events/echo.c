// SPDX-License-Identifier: BSD-2-Clause
/*
 * Each line that we print wakes a kworker, which wakes a terminal, and those events would be more
 * lines. This follows the chain of wakeups from our own thread. We wake a workload too, as it
 * starts, so a task counts as part of the chain only once the chain keeps waking it.
 */
#include "events/state.h"

#define MAX_DEPTH 6
#define SCORE_NEEDED 3
#define MAX_SCORE 8

static u8 depth_of(const struct stream *stream, const struct task *task)
{
	return task->who.pid == stream->state->own_pid ? 1 : tracked_of(task)->echo_depth;
}

static void follow_waking(const struct stream *stream, const struct stream_event *event)
{
	struct tracked *woken = tracked_of(event->task);
	u8 depth = event->by_interrupt ? 0 : depth_of(stream, event->waker);

	if (!depth || depth >= MAX_DEPTH) {
		woken->echo_score -= woken->echo_score > 0;
		woken->echo_depth = 0;
		return;
	}
	woken->echo_score += woken->echo_score < MAX_SCORE;
	if (woken->echo_score >= SCORE_NEEDED)
		woken->echo_depth = depth + 1;
}

bool event_is_echo(struct stream *stream, const struct stream_event *event)
{
	struct stream_state *state = stream->state;
	bool is_echo;

	if (event->kind == EVENT_WAKING)
		follow_waking(stream, event);
	if (event->kind > EVENT_MIGRATE)
		return false;
	is_echo = depth_of(stream, event->task) ||
		  (event->kind == EVENT_SWITCH && depth_of(stream, event->next));
	if (!is_echo || !state->begun || !stream_wants(stream, event))
		return false;
	if (state->echo_allowance) {
		state->echo_allowance--;
		return false;
	}
	state->nr_echoes++;
	return true;
}
