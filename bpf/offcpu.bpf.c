// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Time off the CPU, tallied in the kernel by thread, stack, state and waker. */
#include "offcpu.h"
#include "sleep_state.bpf.h"
#include "stack_cache.bpf.h"

#define NR_SITE_PAGES 4
#define SITES_PER_PAGE 1024 /* a per-CPU value holds at most 32 KB */

INLINE enum off_state off_state(const struct task_struct *p)
{
	switch (sleep_state(p)) {
	case LEFT_BLOCKED:
		return OFF_BLOCKED;
	case LEFT_IOWAIT:
		return OFF_IO;
	case LEFT_IDLE:
	case LEFT_PARKED:
		return OFF_IDLE;
	case LEFT_STOPPED:
	case LEFT_TRACED:
		return OFF_STOPPED;
	default:
		return OFF_SLEEPING;
	}
}

INLINE void adopted(struct offcpu_thread *t, const struct task_struct *p)
{
	t->site = (struct block_site){ .state = off_state(p) };
}

static void find_stack(struct offcpu_thread *t, struct task_struct *p);

#define TALLY_TYPE struct offcpu_tally
#define THREAD_TYPE struct offcpu_thread
#define THREAD_ADOPTED(t, p) adopted((struct offcpu_thread *)(t), p)
#define THREAD_CENSUS(t, p) find_stack((struct offcpu_thread *)(t), p)
#include "tracer.bpf.h"

const volatile struct offcpu_config offcpu_config = {};

/* Each CPU's way to its tallies. A site that is pushed out just claims another tally. */
struct site_page {
	struct site_slot {
		u64 key;
		struct tally_ref tally;
	} slots[SITES_PER_PAGE];
};

struct {
	__uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
	__uint(max_entries, NR_SITE_PAGES);
	__type(key, u32);
	__type(value, struct site_page);
} site_pages SEC(".maps");

INLINE u64 state_of(const struct offcpu_thread *t, bool preempted)
{
	return preempted ? OFF_PREEMPTED : t->site.state;
}

/* For a thread that left its CPU before it was a target. */
static void find_stack(struct offcpu_thread *t, struct task_struct *p)
{
	u32 switches = task_switches(p);
	u64 stack;

	if (!t || t->site.stack != STACK_LOST || p->on_cpu || !switches ||
	    !state_is_wanted(&offcpu_config, state_of(t, t->thread.state.phase == PHASE_PREEMPTED)))
		return;
	stack = stack_of_sleeper(p);
	barrier();
	if (!p->on_cpu && task_switches(p) == switches)
		t->site.stack = stack;
}

INLINE u64 site_key(const struct offcpu_thread *t)
{
	const struct identity *who = &t->thread.who;
	u64 key = stack_hash(t->site.stack + t->site.state, who->born_ns);

	key = stack_hash(key, who->cgroup ^ (u64)t->thread.kernel_tid << 40);
	key = stack_hash(stack_hash(key, who->comm_words[0]), who->comm_words[1]);
	if (!offcpu_config.wakers)
		return key;
	key = stack_hash(key, t->site.waker_stack);
	return stack_hash(stack_hash(key, t->site.waker_words[0]), t->site.waker_words[1]);
}

INLINE struct offcpu_tally *site_tally(const struct offcpu_thread *t)
{
	u64 key = site_key(t);
	u32 page_number = key / SITES_PER_PAGE % NR_SITE_PAGES;
	struct site_page *page = bpf_map_lookup_elem(&site_pages, &page_number);
	struct offcpu_tally *tally;
	struct site_slot *slot;

	if (!page)
		return NULL;
	slot = &page->slots[key % SITES_PER_PAGE];
	if (usually(slot->key == key && tally_is_held(&slot->tally)))
		return (struct offcpu_tally *)tally_at(slot->tally.index);
	tally = (struct offcpu_tally *)tally_claim(&slot->tally, config.spare_tallies);
	if (!tally)
		return (struct offcpu_tally *)cpu_tally();
	slot->key = key;
	tally->head.who = t->thread.who;
	tally->head.cpu = bpf_get_smp_processor_id();
	tally->site = t->site;
	return tally;
}

INLINE void switch_out(void *ctx, struct offcpu_thread *t, const struct task_struct *prev,
		       bool preempt, u64 now)
{
	bool runnable = task_stays_runnable(prev, preempt);
	struct spans ended = task_switch_out(&t->thread.state, now, runnable, task_switches(prev));

	count_losses(&ended);
	if (rarely(prev->__state == TASK_DEAD)) {
		thread_exited(&t->thread, prev);
		return;
	}
	t->site.state = runnable ? OFF_PREEMPTED : off_state(prev);
	if (offcpu_config.wakers && runnable)
		t->site = (struct block_site){ .state = OFF_PREEMPTED };
	if (state_is_wanted(&offcpu_config, t->site.state))
		t->site.stack = stack_capture_in_scheduler(ctx, EVENT_SWITCH);
}

INLINE void add_block(struct offcpu_thread *t, const struct spans *ended, u64 now)
{
	struct block block = block_of(ended, now);
	struct offcpu_tally *tally;
	u64 state = t->site.state = state_of(t, ended->preempted);

	if (block_is_wanted(&offcpu_config, state, &block)) {
		tally = site_tally(t);
		if (tally)
			tally_block(tally, state, &block, t->thread.who.tid);
	} else {
		tally = (struct offcpu_tally *)cpu_tally();
		if (tally)
			tally_unwanted(tally, state, &block);
	}
}

INLINE void switch_in(struct offcpu_thread *t, const struct task_struct *next, u64 now)
{
	struct task_state *state = &t->thread.state;
	bool started = trace_has_started();
	struct spans ended;

	if (started)
		state->edge_ns = max_u64(state->edge_ns, control.start_ns);
	ended = task_switch_in(state, now, task_switches(next));
	count_losses(&ended);
	if (started && ended.wait.kind && on_target_cpu())
		add_block(t, &ended, now);
	t->site = (struct block_site){ 0 };
}

SEC("tp_btf/sched_switch")
int BPF_PROG(on_switch, bool preempt, struct task_struct *prev, struct task_struct *next)
{
	struct thread *t;
	u64 now = 0;

	/* The states hold the open spans. */
	if (rarely(trace_has_ended()))
		return 0;
	t = thread_of(prev);
	if (t) {
		now = bpf_ktime_get_ns();
		switch_out(ctx, (struct offcpu_thread *)t, prev, preempt, now);
	}
	t = thread_of(next);
	if (t)
		switch_in((struct offcpu_thread *)t, next, now ?: bpf_ktime_get_ns());
	else if (rarely(thread_was_refused(next)))
		lose(LOST_NO_ROOM, 1);
	return 0;
}

SEC("tp_btf/sched_wakeup")
int BPF_PROG(on_wakeup, struct task_struct *p)
{
	thread_woken(p);
	return 0;
}

/*
 * Only sched_waking is sure to run in the waker. It can precede the sleeper's switch-out, so it
 * cannot go by the phase. The last one before a switch-in is the one that ended the block.
 */
SEC("tp_btf/sched_waking")
int BPF_PROG(on_waker, struct task_struct *p)
{
	struct offcpu_thread *t = (struct offcpu_thread *)thread_of(p);

	if (!t || task_is_queued(&t->thread.state))
		return 0;
	t->site.waker_stack = stack_capture_in_scheduler(ctx, EVENT_WAKING);
	bpf_get_current_comm(t->site.waker, sizeof(t->site.waker));
	return 0;
}
