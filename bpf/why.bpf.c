// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Where each thread's time goes, and who has the CPU while it waits. */
#include "runqueue.bpf.h"
#include "sleep_state.bpf.h"

static void waiter_adopted(struct waiter *w, const struct task_struct *p);
static void waiter_born(struct waiter *w, const struct task_struct *p);
static void look_at_task(struct waiter *w, const struct task_struct *p);

#define TALLY_TYPE struct why_tally
#define THREAD_TYPE struct waiter
#define THREAD_ADOPTED(t, task) waiter_adopted((struct waiter *)(t), task)
#define THREAD_BORN(t, task) waiter_born((struct waiter *)(t), task)
#define THREAD_CENSUS(t, task) look_at_task((struct waiter *)(t), task)
#include "tracer.bpf.h"

#include "irqtime.bpf.h"
#include "samples.bpf.h"
#include "workers.bpf.h"

INLINE void note_sleep(struct waiter *w, const struct task_struct *p)
{
	const struct task_struct___why_bits *bits = (const void *)p;
	enum part part = sleep_part(sleep_state(p));

	waiter_sleep(w, part,
		     part != PART_SLEEPING && bpf_core_field_exists(bits->in_memstall) &&
			     BPF_CORE_READ_BITFIELD_PROBED(bits, in_memstall));
	if (bpf_core_field_exists(more_of(p)->sched_info))
		w->run_delay_ns = more_of(p)->sched_info.run_delay;
}

/* @queue is that of @p. */
INLINE void note_queued_on(struct waiter *w, const struct task_struct *p,
			   const struct cfs_rq___why *queue, bool probe, u64 now)
{
	u32 cpu = task_cpu(p);

	if (usually(task_obeys_quotas(p))) {
		waiter_queue(w, now, cpu, queue_throttle_clock(queue, probe));
		w->run_queue = (u64)queue;
	} else {
		waiter_queue(w, now, cpu, 0);
		w->run_queue = 0;
	}
	if (why_config.stacks)
		watch_for_samples(ledger_of(cpu), p);
}

COLD void note_queued(struct waiter *w, const struct task_struct *p, u64 now)
{
	note_queued_on(w, p, probed_queue_of(p), true, now);
}

/* Readings compare only within one queue. */
INLINE u64 throttle_since_queued(const struct waiter *w, const struct cfs_rq___why *queue,
				 bool probe)
{
	return w->run_queue == (u64)queue ? queue_throttle_clock(queue, probe) : 0;
}

static __noinline void waiter_adopted(struct waiter *w, const struct task_struct *p)
{
	const struct task_state *state = &w->thread.state;

	w->open = (struct unbooked){ .from_ns = state->edge_ns,
				     .user_ns = more_of(p)->utime,
				     .system_ns = more_of(p)->stime };
	w->wait = (struct wait){ .kinship = why_config.kinship };
	w->seen[0] = w->seen[1] = (struct sighting){ 0 };
	w->cut_ns = 0;
	if (task_is_queued(state))
		note_queued(w, p, 0);
	else if (state->phase == PHASE_ASLEEP)
		note_sleep(w, p);
	else
		w->open.part = state->phase == PHASE_RUNNING ? PART_RUNNING : PART_UNKNOWN;
}

INLINE void waiter_born(struct waiter *w, const struct task_struct *p)
{
	if (!w || trace_has_ended())
		return;
	w->open.from_ns = w->thread.state.ready_ns;
	note_queued(w, p, w->open.from_ns);
}

/* As thread_tally(), and leaves to user space what came before the last report's end. */
INLINE struct why_tally *waiter_tally(struct waiter *w)
{
	struct tally *tally = thread_tally(&w->thread);

	if (tally && rarely(w->open.from_ns < control.cut_ns))
		waiter_cut(w, control.cut_ns);
	return (struct why_tally *)tally;
}

/* A function of its own, so that the verifier meets its loads once: see TASK_READ. */
__noinline u64 current_cgroup(void)
{
	return task_cgroup(bpf_get_current_task_btf());
}

INLINE void describe_stranger(struct holder *holder, const struct task_struct *p, bool hot)
{
	holder->pid = task_pid(p);
	holder->flags = 0;
	holder->comm_words[0] = *(const u64 *)&p->comm[0];
	holder->comm_words[1] = *(const u64 *)&p->comm[8];
	if (hot && config.target.any)
		holder->cgroup = current_cgroup();
	else
		holder->cgroup = css_set_cpu_cgroup(BPF_CORE_READ(p, cgroups), false);
}

/*
 * Ends the open slice of @ledger, which @p has had. @w and @tally are its own, or NULL.
 * @hot: this is its switch.
 */
INLINE bool close_slice(struct ledger *ledger, const struct task_struct *p, struct waiter *w,
			struct why_tally *tally, u64 now, bool hot)
{
	struct slice *slice = ledger_open_slice(ledger);
	struct holder *holder = &slice->holder;
	u32 tid = p->pid;

	if (w) {
		holder->cgroup = w->thread.who.cgroup;
		holder->pid = w->thread.who.pid;
		holder->comm_words[0] = w->thread.who.comm_words[0];
		holder->comm_words[1] = w->thread.who.comm_words[1];
		holder->flags = HOLDER_TARGET;
	} else if (tid) {
		describe_stranger(holder, p, hot);
	} else {
		*holder = (struct holder){ .flags = HOLDER_IDLE };
	}
	holder->prio = p->prio;
	holder->policy = p->policy;
	if (rarely(p->flags & PF_KTHREAD) && serves_interrupts(holder->comm))
		holder->flags |= HOLDER_IRQ_THREAD;
	/* The kernel withheld a switch, so others had some of this slice. */
	if (rarely(ledger->running_tid != tid))
		holder->flags = HOLDER_UNKNOWN;
	holder_seal(holder);
	return ledger_close(ledger, slice, now, tally ? &tally->sums.interrupted_ns : NULL);
}

INLINE bool extend_slice(struct ledger *ledger, const struct task_struct *p, const struct waiter *w,
			 u64 now)
{
	if (rarely(ledger->running_tid != p->pid))
		return false;
	if (w)
		return ledger_extend(ledger, w->thread.who.pid, w->thread.who.comm_words,
				     HOLDER_TARGET, now);
	return ledger_extend(ledger, task_pid(p), (const u64 *)p->comm, 0, now);
}

INLINE void settle_wait(struct waiter *w, struct why_tally *tally, struct ledger *ledger,
			const struct task_struct *p, u64 throttle, u64 now)
{
	u64 before = tally->sums.part_ns[PART_QUEUED];
	u64 from = book_wait(tally, w, ledger, now, throttle);

	ledger->queued_ns += tally->sums.part_ns[PART_QUEUED] - before;
	if (rarely((from ^ now) >> TICK_SHIFT))
		blame_other_cpus(tally, ledger, p, from, now);
}

/* The kernel's own notes tell how long ago the task was queued or switched in. */
INLINE u64 noted_moment(const struct task_struct *p, u64 stamp, u64 now)
{
	return stamp ? now - min_u64(now, queue_clock(p) - stamp) : now;
}

/*
 * The kernel withheld the switch-in of the current task, and perhaps more. Books what came before
 * it, with no holder. The function is global so that it is verified once.
 */
__noinline int recover_switch_in(struct waiter *w, struct why_tally *tally, u64 now)
{
	const struct task_struct *prev = bpf_get_current_task_btf();
	const struct task_struct___why *more = more_of(prev);
	enum part part = PART_UNKNOWN;
	u64 arrival = now, delay;

	if (!w || !tally)
		return 0;
	if (bpf_core_field_exists(more->sched_info)) {
		arrival = noted_moment(prev, more->sched_info.last_arrival, now);
		delay = min_u64(arrival, more->sched_info.run_delay - w->run_delay_ns);
		if (w->thread.state.switches + 1 == task_switches(prev)) {
			if (w->thread.state.phase == PHASE_ASLEEP)
				note_queued(w, prev, arrival - delay);
			part = w->open.part == PART_QUEUED ? PART_QUEUED : PART_UNKNOWN;
		}
	}
	if (part == PART_QUEUED) {
		u64 throttle = throttle_since_queued(w, probed_queue_of(prev), true);
		u64 throttled_ns = throttled_between(w->open.throttle, throttle, arrival);

		book_rest(tally, &w->open, PART_THROTTLED,
			  min_u64(arrival, waiting_since(&w->open) + throttled_ns));
	}
	book_rest(tally, &w->open, part, arrival);
	return 0;
}

/* It withheld the wakeup of @next. */
COLD void recover_wakeup(struct waiter *w, const struct task_struct *next, u64 now)
{
	if (bpf_core_field_exists(more_of(next)->sched_info))
		note_queued(w, next,
			    noted_moment(next, more_of(next)->sched_info.last_queued, now));
}

INLINE void switch_out(struct waiter *w, struct why_tally *tally, struct ledger *ledger,
		       const struct task_struct *prev, const struct cfs_rq___why *queue,
		       bool runnable, u64 now)
{
	struct task_state *state = &w->thread.state;
	u32 switches = task_switches(prev);
	struct spans ended;

	if (rarely(state->phase != PHASE_RUNNING || state->switches + 1 != switches))
		recover_switch_in(w, tally, now);
	if (usually(now > w->open.from_ns)) {
		tally->sums.part_ns[PART_RUNNING] += now - w->open.from_ns;
		ledger->ran_ns += now - w->open.from_ns;
		w->open.from_ns = now;
	}
	book_cpu_times(tally, &w->open, more_of(prev)->utime, more_of(prev)->stime);
	ended = task_switch_out(state, now, runnable, switches);
	count_losses(&ended);
	if (runnable) {
		note_queued_on(w, prev, queue, false, now);
		if (rarely(w->open.throttle & THROTTLE_RUNS))
			tally->peak_running =
				max_u64(tally->peak_running, count_running(w->thread.who.cgroup));
	} else if (usually(prev->__state != TASK_DEAD)) {
		note_sleep(w, prev);
	} else {
		tally->head.flags |= TALLY_LAST;
		if (rarely(w->cut_ns > control.looked_ns))
			thread_send(&w->thread, prev, NOTICE_THREAD_EXITED);
		thread_exited(&w->thread, prev);
	}
}

INLINE void switch_in(struct waiter *w, struct ledger *ledger, const struct task_struct *next,
		      const struct cfs_rq___why *queue, u64 now)
{
	struct why_tally *tally = waiter_tally(w);
	struct spans ended;

	if (rarely(!tally))
		return;
	ended = task_switch_in(&w->thread.state, now, task_switches(next));
	if (rarely(ended.lost)) {
		count_losses(&ended);
		if (ended.loss == LOST_WAKEUP)
			recover_wakeup(w, next, now);
		else
			w->open.part = PART_UNKNOWN;
	}
	if (usually(w->open.part == PART_QUEUED)) {
		settle_wait(w, tally, ledger, next, throttle_since_queued(w, queue, false), now);
		book_delay(tally, w, ended.delay, now);
	} else {
		book_rest(tally, &w->open, PART_UNKNOWN, now);
	}
	w->open.part = PART_RUNNING;
	if (rarely(tally->full))
		thread_tally_release(&w->thread, &tally->head);
}

SEC("tp_btf/sched_switch")
int BPF_PROG(on_switch, bool preempt, struct task_struct *prev, struct task_struct *next)
{
	const struct cfs_rq___why *prev_queue = queue_of(prev), *next_queue = queue_of(next);
	struct waiter *w = (struct waiter *)thread_of(prev);
	struct ledger *ledger = this_ledger();
	u64 now = bpf_ktime_get_ns();
	struct why_tally *tally;

	if (!ledger)
		return 0;
	if (rarely(ledger->softirq_since_ns))
		softirq_ends(ledger);
	tally = w ? waiter_tally(w) : NULL;
	if (!extend_slice(ledger, prev, w, now) &&
	    rarely(close_slice(ledger, prev, w, tally, now, true)))
		ledger->clock_skew_ns = now - next_queue->rq->clock;
	if (tally)
		switch_out(w, tally, ledger, prev, prev_queue, task_stays_runnable(prev, preempt),
			   now);

	ledger->running_tid = next->pid;
	ledger->idle = !next->pid;
	ledger->sent_packet = false;
	if (rarely(next->flags & PF_KTHREAD) && next->pid)
		check_worker(next, now, next_queue->rq->clock, false);
	w = (struct waiter *)thread_of(next);
	ledger->running_cgroup = w ? w->thread.who.cgroup : 0;
	if (w)
		switch_in(w, ledger, next, next_queue, now);
	else if (rarely(thread_was_refused(next)))
		lose(LOST_NO_ROOM, 1);
	return 0;
}

SEC("tp_btf/sched_wakeup")
int BPF_PROG(on_wakeup, struct task_struct *p)
{
	const struct cfs_rq___why *queue = queue_of(p);
	struct waiter *w = (struct waiter *)thread_woken(p);

	if (w)
		note_queued_on(w, p, queue, false, w->thread.state.ready_ns);
	if (is_unbound_worker(p))
		*worker_woken_ns(p) = bpf_ktime_get_ns();
	return 0;
}

/* Brings @ledger up to @now, when @p has its CPU and keeps it. */
COLD void split_slice(struct ledger *ledger, const struct task_struct *p, u64 now)
{
	struct waiter *w = (struct waiter *)thread_find(p, p->pid);

	close_slice(ledger, p, w, w ? (struct why_tally *)thread_tally(&w->thread) : NULL, now,
		    false);
	ledger->running_tid = p->pid;
	ledger->idle = !p->pid;
}

INLINE void waiter_moves(struct waiter *w, const struct task_struct *p, u32 cpu)
{
	struct ledger *ledger = ledger_of(cpu);
	const struct cfs_rq___why *queue;

	w->open.cpu = cpu;
	if (!ledger)
		return;
	watch_for_samples(ledger, p);
	queue = w->run_queue ? queue_on(p, ledger, cpu) : NULL;
	w->run_queue = (u64)queue;
	w->open.throttle = queue ? queue_throttle_clock(queue, true) : 0;
}

/* A wait is settled with the CPU that the task leaves, whose queue is locked meanwhile. */
SEC("tp_btf/sched_migrate_task")
int BPF_PROG(on_migrate, struct task_struct *p, int to_cpu)
{
	const struct cfs_rq___why *queue = queue_of(p);
	struct waiter *w = (struct waiter *)thread_find(p, p->pid);
	struct why_tally *tally;
	struct ledger *ledger;
	u64 now;

	if (!w || !task_is_queued(&w->thread.state) || task_cpu(p) == to_cpu)
		return 0;
	ledger = ledger_of(task_cpu(p));
	tally = waiter_tally(w);
	if (!ledger || !tally)
		return 0;
	now = bpf_ktime_get_ns();
	split_slice(ledger, queue->rq->curr, now);
	settle_wait(w, tally, ledger, p, throttle_since_queued(w, queue, false), now);
	waiter_moves(w, p, to_cpu);
	return 0;
}

/* The kernel's throttle clock scales with the CPU's frequency. */
bool throttle_is_estimate;

/* Never attached: user space runs it on each CPU, to learn who has it. */
SEC("raw_tp")
int split(void *ctx)
{
	struct task_struct *p = bpf_get_current_task_btf();
	const struct cfs_rq___why *queue = probed_queue_of(p);
	struct ledger *ledger = this_ledger();

	if (!ledger)
		return 0;
	throttle_is_estimate = !bpf_core_field_exists(queue->throttled_clock_self);
	ledger->run_queue = (u64)BPF_CORE_READ(queue, rq);
	split_slice(ledger, p, bpf_ktime_get_ns());
	return 0;
}

/* Outside the scheduler, the clock of an idle CPU's queue may have stood still for long. */
INLINE u64 throttle_clock_at(const struct waiter *w, const struct task_struct *p, u64 now)
{
	u64 throttle = throttle_since_queued(w, probed_queue_of(p), true);
	struct ledger *ledger = ledger_of(task_cpu(p));
	s64 lag;

	if (!(throttle & THROTTLE_RUNS) || !ledger || !ledger->clock_skew_ns)
		return throttle ?: w->open.throttle;
	lag = now - ledger->clock_skew_ns - queue_clock(p);
	return lag > 0 ? (throttle + lag) | THROTTLE_RUNS : throttle;
}

INLINE void look_at_task(struct waiter *w, const struct task_struct *p)
{
	u64 now = bpf_ktime_get_ns();
	struct sighting *seen;

	if ((p->flags & PF_KTHREAD) && !p->on_cpu && p->__state == TASK_RUNNING)
		check_worker(p, now, queue_clock(p), true);
	if (!w)
		return;
	seen = &w->seen[0];
	w->seen[1] = *seen;
	seen->at_ns = NEVER;
	barrier();
	seen->user_ns = more_of(p)->utime;
	seen->system_ns = more_of(p)->stime;
	if (w->open.part == PART_QUEUED) {
		seen->throttle = throttle_clock_at(w, p, now);
		view_take(&seen->view, p, task_cpu(p), now);
	}
	barrier();
	seen->at_ns = now;
}
