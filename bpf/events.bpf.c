// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Sends scheduler events to user space: all those of the targets, or only their long delays. */
#include "vmlinux.h"

#include "lanes.h"

struct traced_thread {
	struct thread thread;
	struct stays stays;
	u32 waits_on;	  /* the CPU, plus one */
	u64 throttle;	  /* the throttle clock of its queue, when it joined that */
	u64 throttled_ns; /* of this delay, on earlier queues */
};

INLINE void adopted(struct traced_thread *t)
{
	t->waits_on = 0;
	t->throttle = 0;
	t->throttled_ns = 0;
}

INLINE void born(struct thread *t, const struct task_struct *p);

#define THREAD_TYPE struct traced_thread
#define THREAD_ADOPTED(t, p) adopted((struct traced_thread *)(t))
#define THREAD_BORN(t, p) born(t, p)
#include "tracer.bpf.h"

#include "context.bpf.h"
#include "describe.bpf.h"
#include "runqueue.bpf.h"
#include "sleep_state.bpf.h"
#include "stacks.bpf.h"

const volatile struct events_config events_config = {};

/* Set by user space, for its second roll call. */
bool closing;

/* With no targets named, the plain stream has no use for the table of threads. */
INLINE bool follows_threads(void)
{
	return config.target.any || events_config.throttling;
}

INLINE struct traced_thread *thread_if_needed(const struct task_struct *p)
{
	return follows_threads() ? (struct traced_thread *)thread_of(p) : NULL;
}

INLINE void count_waiter(u32 cpu_plus_one, int change)
{
	struct lane *lane = config.target.any && cpu_plus_one
				    ? lane_on(cpu_plus_one - 1, LANE_SCHEDULER)
				    : NULL;

	if (lane)
		__sync_fetch_and_add(&lane->nr_waiting, change);
}

INLINE void waits_on(struct traced_thread *traced, u32 cpu_plus_one)
{
	count_waiter(traced->waits_on, -1);
	count_waiter(cpu_plus_one, 1);
	traced->waits_on = cpu_plus_one;
}

INLINE void wait_begins(struct traced_thread *t, const struct task_struct *p)
{
	if (!t || !follows_threads() || t->waits_on)
		return;
	t->waits_on = task_cpu(p) + 1;
	count_waiter(t->waits_on, 1);
	if (events_config.throttling) {
		t->throttle = throttle_clock(p);
		t->throttled_ns = 0;
	}
}

INLINE u64 throttled_so_far(const struct traced_thread *t, const struct task_struct *p)
{
	return t->throttled_ns + throttled_between(t->throttle, throttle_clock(p), NEVER);
}

INLINE void wait_moves(struct traced_thread *t, const struct task_struct *p, u32 cpu)
{
	const struct cfs_rq___why *queue;
	const struct ledger *ledger;

	if (!t || !t->waits_on)
		return;
	waits_on(t, cpu + 1);
	ledger = events_config.throttling ? ledger_of(cpu) : NULL;
	if (!ledger)
		return;
	t->throttled_ns = throttled_so_far(t, p);
	queue = queue_on(p, ledger, cpu);
	t->throttle = queue ? queue_throttle_clock(queue, true) : 0;
}

/* Returns how much of the wait a quota caused. */
INLINE u64 wait_ends(struct traced_thread *t, const struct task_struct *p)
{
	struct ledger *ledger;

	if (!t || !t->waits_on)
		return 0;
	waits_on(t, 0);
	ledger = events_config.throttling ? ledger_of(task_cpu(p)) : NULL;
	if (!ledger)
		return 0;
	if (!ledger->run_queue && kernel_has_quotas())
		ledger->run_queue = address_of(queue_of(p)->rq);
	return throttled_so_far(t, p);
}

/* To be asked after thread_if_needed(). */
INLINE bool is_wanted(const struct task_struct *p)
{
	return !config.target.any || tid_is_target(p->pid) || task_was_traced(p);
}

INLINE bool may_be_wanted(const struct task_struct *p)
{
	return task_may_be_target(p, p->pid) || task_was_traced(p);
}

INLINE enum left_state left_state(const struct task_struct *prev, bool preempt)
{
	if (task_stays_runnable(prev, preempt))
		return preempt ? LEFT_PREEMPTED : LEFT_RUNNABLE;
	return sleep_state(prev);
}

INLINE void send_switch(struct lane *lane, const struct task_struct *prev,
			const struct task_struct *next, enum left_state state, u64 stack)
{
	struct raw_event *event = lane_event(lane, EVENT_SWITCH, prev->pid, stack);

	if (!event)
		return;
	event->other = next->pid;
	event->prio = prev->prio;
	event->other_prio = next->prio;
	event->state = state;
	if (events_config.stacks)
		event->extra = stack >> 32;
}

INLINE u64 stack_if_wanted(void *ctx, const struct task_struct *prev)
{
	u64 id;

	if (!events_config.stacks || !prev->pid || !is_wanted(prev))
		return 0;
	id = stack_capture(ctx, STACK_KERNEL | STACK_USER);
	if (id == STACK_LOST)
		lose(LOST_STACK, 1);
	return id;
}

/* @sent: user space has seen the switch. */
COLD void died(const struct task_struct *p, bool sent)
{
	struct told *entry = told_of(p->pid);
	struct lane *lane;

	thread_exited(thread_find(p, p->pid), p);
	if (entry->task != (u64)p)
		return;
	entry->task = 0;
	lane = sent ? NULL : lane_open(LANE_SCHEDULER);
	if (lane) {
		lane_note(lane, NOTE_GONE, p->pid, 0);
		lane_close(lane);
	}
}

/* Returns whether the switch is to be sent. */
INLINE bool follow_targets(const struct lane *lane, const struct task_struct *prev,
			   const struct task_struct *next, bool runnable, u64 *throttled_ns)
{
	struct traced_thread *left = thread_if_needed(prev), *enters;

	if (left && rarely(left->waits_on))
		waits_on(left, 0);
	if (runnable)
		wait_begins(left, prev);
	enters = thread_if_needed(next);
	*throttled_ns = wait_ends(enters, next);
	return left || enters || lane->nr_waiting || is_wanted(prev) || is_wanted(next);
}

/* Returns whether it was sent. */
COLD bool any_switch(void *ctx, bool preempt, const struct task_struct *prev,
		     const struct task_struct *next, u64 throttled_ns)
{
	struct lane *lane = lane_open(LANE_SCHEDULER);

	if (!lane)
		return false;
	introduce_at_switch(lane, prev, prev->pid, true);
	introduce_at_switch(lane, next, next->pid, false);
	if (throttled_ns)
		lane_note(lane, NOTE_THROTTLED, next->pid,
			  min_u64(throttled_ns / NSEC_PER_USEC + 1, ~0U));
	send_switch(lane, prev, next, left_state(prev, preempt), stack_if_wanted(ctx, prev));
	lane_close(lane);
	return true;
}

/*
 * Nearly all events need no note, so each hook first tries a way that has no provision for any.
 * Those ways return whether they did the job.
 */
INLINE bool quick_switch(struct lane *lane, bool preempt, const struct task_struct *prev,
			 const struct task_struct *next)
{
	u32 state = task_leaving_state(prev, preempt), switches = task_switches(prev);
	u32 leaves = prev->pid, enters = next->pid;
	struct told *entry = told_of(leaves);
	struct raw_event *event;

	if (state > TASK_INTERRUPTIBLE || !lane_is_roomy(lane) ||
	    (leaves && !is_as_told(entry, prev, leaves, switches - 1)) ||
	    (enters && !is_as_told(told_of(enters), next, enters, task_switches(next))))
		return false;
	if (leaves)
		entry->switches = switches;
	event = lane_begin_one(lane, EVENT_SWITCH, leaves, enters);
	if (!event)
		return true;
	event->value = 0;
	event->prio = prev->prio;
	event->other_prio = next->prio;
	event->state = state ? LEFT_SLEEPING : preempt ? LEFT_PREEMPTED : LEFT_RUNNABLE;
	lane_close(lane);
	return true;
}

INLINE bool quick_wakeup(enum event_kind kind, const struct task_struct *p)
{
	const struct task_struct *current = bpf_get_current_task_btf();
	struct lane *lane = lane_of(LANE_SCHEDULER);
	u32 woken = p->pid, waker = current->pid;
	const struct told *entry = told_of(woken);
	struct raw_event *event;

	if (!lane || !lane_is_roomy(lane) || !is_known(entry, p))
		return false;
	if (config.target.any &&
	    (!entry->traced || (waker && told_of(waker)->task != (u64)current)))
		return false;
	event = lane_begin_one(lane, kind, woken, waker);
	if (!event)
		return true;
	event->value = task_cpu(p);
	event->prio = p->prio;
	if (kind == EVENT_WAKING && in_interrupt(&lane->context, current))
		event->state = WOKEN_BY_INTERRUPT;
	lane_close(lane);
	return true;
}

SEC("tp_btf/sched_switch")
int BPF_PROG(all_switch, bool preempt, struct task_struct *prev, struct task_struct *next)
{
	struct lane *lane = lane_of(LANE_SCHEDULER);
	u64 throttled_ns = 0;
	bool sent = false;

	if (lane &&
	    (!follows_threads() ||
	     follow_targets(lane, prev, next, task_stays_runnable(prev, preempt), &throttled_ns))) {
		if (!events_config.stacks && !throttled_ns &&
		    quick_switch(lane, preempt, prev, next))
			return 0;
		sent = any_switch(ctx, preempt, prev, next, throttled_ns);
	}
	if (rarely(task_leaving_state(prev, preempt) & TASK_DEAD))
		died(prev, sent);
	return 0;
}

/* An event that the current task does to @p. */
INLINE void send_deed(struct lane *lane, enum event_kind kind, const struct task_struct *p,
		      u32 value)
{
	const struct task_struct *current = bpf_get_current_task_btf();
	u32 other = current->pid;
	struct raw_event *event;

	/* With all tasks traced, its switch-in has introduced it. */
	if (config.target.any && other)
		introduce(lane, current, other, false);
	event = lane_event(lane, kind, p->pid, value);
	if (!event)
		return;
	event->other = other;
	event->prio = p->prio;
	event->state = kind == EVENT_WAKING && in_interrupt(&lane->context, current);
}

COLD int send_if_wanted(enum event_kind kind, const struct task_struct *p, u32 value)
{
	struct lane *lane = is_wanted(p) ? lane_open(LANE_SCHEDULER) : NULL;

	if (lane) {
		introduce(lane, p, p->pid, false);
		send_deed(lane, kind, p, value);
		lane_close(lane);
	}
	return 0;
}

SEC("tp_btf/sched_waking")
int BPF_PROG(all_waking, struct task_struct *p)
{
	if (!may_be_wanted(p) || quick_wakeup(EVENT_WAKING, p))
		return 0;
	thread_if_needed(p);
	return send_if_wanted(EVENT_WAKING, p, task_cpu(p));
}

SEC("tp_btf/sched_wakeup")
int BPF_PROG(all_wakeup, struct task_struct *p)
{
	struct traced_thread *t;

	if (!may_be_wanted(p))
		return 0;
	t = thread_if_needed(p);
	if (t && !p->on_cpu)
		wait_begins(t, p);
	return quick_wakeup(EVENT_WAKEUP, p) ? 0 : send_if_wanted(EVENT_WAKEUP, p, task_cpu(p));
}

SEC("tp_btf/softirq_raise")
int all_softirq(void *ctx)
{
	struct lane *lane = lane_of(LANE_SCHEDULER);

	if (lane)
		softirq_raised(&lane->context, bpf_get_current_task_btf());
	return 0;
}

SEC("tp_btf/sched_migrate_task")
int BPF_PROG(all_migrate, struct task_struct *p, int cpu)
{
	wait_moves(thread_if_needed(p), p, cpu);
	return send_if_wanted(EVENT_MIGRATE, p, task_cpu(p) << 16 | (u16)cpu);
}

INLINE void born(struct thread *t, const struct task_struct *p)
{
	struct lane *lane;

	/* It may have the address and the number of one whose death went unseen. */
	told_of(p->pid)->task = 0;
	if (events_config.slower_ns || !is_wanted(p))
		return;
	wait_begins((struct traced_thread *)t, p);
	lane = lane_open(LANE_SCHEDULER);
	if (!lane)
		return;
	tell(lane, p, p->comm, false);
	send_deed(lane, EVENT_FORK, p, task_cpu(p));
	send_deed(lane, EVENT_WAKEUP_NEW, p, task_cpu(p));
	lane_close(lane);
}

/*
 * These run after the base's hooks on the same events, which have settled who is a target. @comm
 * is NULL if the task's description stands. NOTE_TASK as the @kind sends no more than that.
 */
INLINE int send_life_event(enum event_kind kind, const struct task_struct *p, u32 other,
			   const char *comm)
{
	struct raw_event *event;
	struct lane *lane;

	if (comm)
		forget(p);
	/* A holder is named by its description too, so that must not wait for its next slice. */
	if (events_config.slower_ns ? !comm : !is_wanted(p))
		return 0;
	lane = lane_open(LANE_PROCESS);
	if (!lane)
		return 0;
	if (comm)
		tell(lane, p, comm, false);
	else
		introduce(lane, p, p->pid, false);
	event = kind == NOTE_TASK || events_config.slower_ns ? NULL
							     : lane_event(lane, kind, p->pid, 0);
	if (event)
		event->other = other;
	lane_close(lane);
	return 0;
}

SEC("tp_btf/task_rename")
int BPF_PROG(life_rename, struct task_struct *p, const char *comm)
{
	char name[COMM_LEN] = {};

	bpf_probe_read_kernel_str(name, sizeof(name), comm);
	return send_life_event(EVENT_RENAME, p, p->pid, name);
}

SEC("tp_btf/sched_process_exec")
int BPF_PROG(life_exec, struct task_struct *p, int old_tid)
{
	return send_life_event(EVENT_EXEC, p, old_tid, NULL);
}

SEC("tp_btf/sched_process_exit")
int BPF_PROG(life_exit, struct task_struct *p)
{
	return send_life_event(EVENT_EXIT, p, p->pid, NULL);
}

SEC("tp_btf/cgroup_attach_task")
int BPF_PROG(life_attach, struct cgroup *cgroup, const char *path, struct task_struct *p)
{
	char name[COMM_LEN] = {};

	bpf_probe_read_kernel_str(name, sizeof(name), p->comm);
	return send_life_event(NOTE_TASK, p, 0, name);
}

#include "slower.bpf.h"

/* Describes the targets before the start. At the end, it gives their counts of switches. */
SEC("iter/task")
int roll_call(struct bpf_iter__task *ctx)
{
	struct task_struct *p = ctx->task;
	struct described out = {};
	struct thread *t;

	if (!p || (p->flags & PF_EXITING))
		return 0;
	if (follows_threads() && !closing) {
		t = thread_review(p, NULL);
		if (t && task_is_queued(&t->state))
			wait_begins((struct traced_thread *)t, p);
	}
	/* One that is on a CPU may be the first holder. */
	if (config.target.any && !tid_is_target(p->pid) && (closing || !p->on_cpu))
		return 0;
	out.head.time_ns = bpf_ktime_get_ns();
	describe(&out, p, p->comm);
	bpf_seq_write(ctx->meta->seq, &out, sizeof(out));
	return 0;
}
