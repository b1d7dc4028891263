/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* The part of events.bpf.c that does the accounting in the kernel, to send only long delays. */
#pragma once

struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(key_size, sizeof(u32));
	__uint(value_size, sizeof(struct cpu_history));
} histories SEC(".maps");

/* Returns whether older ones are needed. Global, so that the verifier reads it once. */
__noinline int send_slice(u32 cpu, u32 level, u32 age, u64 from_ns)
{
	const struct cpu_history *history = bpf_map_lookup_elem(&histories, &cpu);
	struct lane *lane = lane_of(LANE_SCHEDULER);
	struct raw_event slice, *slot;

	if (!history || !lane || !history_slice(history, level, age, &slice))
		return false;
	slot = lane_slot(lane);
	if (!slot)
		return false;
	slot->time_ns = slice.time_ns;
	slot->task = slice.task;
	return slice.time_ns > from_ns;
}

/* The slices that reach into the stay follow, newest first. The note's value is their level. */
INLINE void send_slow_note(struct lane *lane, const struct slow_note *slow)
{
	u32 cpu = slow->stay.cpu;
	const struct cpu_history *history = bpf_map_lookup_elem(&histories, &cpu);
	struct raw_event *note = history ? lane_event(lane, NOTE_SLOW, 0, 0) : NULL;
	u64 first = lane->head;

	if (!note)
		return;
	lane_copy(lane, slow, SLOTS_FOR(sizeof(*slow)));
	note->value = history_level(history, slow->stay.from_ns);
	KEEP_ROLLED
	for (u32 age = 0; age <= NR_SLICES; age++) {
		if (!send_slice(cpu, note->value, age, slow->stay.from_ns))
			break;
	}
	note->extra = lane->head - first;
}

/* Returns whether the delay that ends now is one to send. */
INLINE bool account_switch(const struct task_struct *prev, const struct task_struct *next,
			   bool runnable, u64 now, struct slow_note *slow)
{
	struct thread *t = thread_of(prev);
	struct stays *stays;

	if (t) {
		slow->ended = task_switch_out(&t->state, now, runnable, task_switches(prev));
		count_losses(&slow->ended);
	}
	t = thread_of(next);
	if (!t) {
		if (thread_was_refused(next))
			lose(LOST_NO_ROOM, 1);
		return false;
	}
	if (trace_has_started())
		t->state.edge_ns = max_u64(t->state.edge_ns, control.start_ns);
	stays = &((struct traced_thread *)t)->stays;
	stay_ends(stays, &t->state, bpf_get_smp_processor_id(), now);
	slow->stay = stays->longest;
	slow->ended = task_switch_in(&t->state, now, task_switches(next));
	count_losses(&slow->ended);
	return slow->ended.delay.ns >= events_config.slower_ns && on_target_cpu();
}

INLINE bool is_news(const struct task_struct *p)
{
	return p->pid && !is_known(told_of(p->pid), p);
}

SEC("tp_btf/sched_switch")
int BPF_PROG(slow_switch, bool preempt, struct task_struct *prev, struct task_struct *next)
{
	u32 cpu = bpf_get_smp_processor_id();
	struct cpu_history *history = bpf_map_lookup_elem(&histories, &cpu);
	enum left_state state = left_state(prev, preempt);
	struct slow_note slow = {};
	u64 now = bpf_ktime_get_ns();
	struct lane *lane = NULL;
	bool is_slow;

	if (!history)
		return 0;
	is_slow = account_switch(prev, next, left_runnable(state), now, &slow);
	if (!history->levels[0].count)
		slices_add(&history->levels[0], 0, prev->pid);
	if (is_slow || is_news(next))
		lane = lane_open(LANE_SCHEDULER);
	if (lane) {
		lane->now_ns = now;
		if (next->pid)
			introduce(lane, next, next->pid, false);
		if (is_slow) {
			if (prev->pid)
				introduce(lane, prev, prev->pid, true);
			send_slow_note(lane, &slow);
			send_switch(lane, prev, next, state, 0);
		}
		lane_close(lane);
	}
	history_add(history, now, prev->pid, next->pid);
	if (rarely(state == LEFT_DEAD))
		died(prev, lane && is_slow);
	return 0;
}

SEC("tp_btf/sched_wakeup")
int BPF_PROG(slow_wakeup, struct task_struct *p)
{
	thread_woken(p);
	return 0;
}

SEC("tp_btf/sched_migrate_task")
int BPF_PROG(slow_migrate, struct task_struct *p)
{
	struct thread *t = thread_of(p);

	if (t && task_is_queued(&t->state))
		stay_ends(&((struct traced_thread *)t)->stays, &t->state, task_cpu(p),
			  bpf_ktime_get_ns());
	return 0;
}
