/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * Hands out tallies: the accumulators that a tool adds its figures to. Each has one writer, a
 * thread or a CPU, so none needs an atomic. struct tracer_control describes the ring.
 *
 * A program defines TALLY_TYPE, which starts with a struct tally, before it includes this.
 */
#pragma once

#include "threads.bpf.h"

#ifndef TALLY_TYPE
#define TALLY_TYPE struct tally
#endif

struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(map_flags, BPF_F_MMAPABLE);
	__uint(key_size, sizeof(u32));
	__uint(value_size, sizeof(TALLY_TYPE));
} tallies SEC(".maps");

INLINE struct tally *tally_at(u32 index)
{
	return bpf_map_lookup_elem(&tallies, &index);
}

INLINE bool tally_is_held(const struct tally_ref *ref)
{
	return ref->seq >= control.floor;
}

INLINE bool thread_holds_tally(const struct thread *t)
{
	return tally_is_held(__builtin_assume_aligned(&t->tally, sizeof(u64)));
}

/* For a writer whose tally can take no more. */
INLINE void tally_release(struct tally_ref *ref)
{
	ref->seq = 0;
}

/*
 * Points @ref at an empty tally and returns it. Threads leave @keep tallies for the CPUs, whose
 * own take the figures of every thread that finds the ring full.
 */
INLINE struct tally *tally_claim(struct tally_ref *ref, u32 keep)
{
	u64 used = control.head - control.tail;
	struct notice *notice;
	u64 seq;

	if (used >= config.nr_tallies / 2 && !control.drain_asked) {
		notice = bpf_ringbuf_reserve(&notices, sizeof(*notice), 0);
		if (notice) {
			control.drain_asked = true;
			notice->kind = NOTICE_DRAIN;
			bpf_ringbuf_submit(notice, 0);
		}
	}
	if (used + keep >= config.nr_tallies)
		return NULL;
	seq = __sync_fetch_and_add(&control.head, 1);
	ref->index = seq % config.nr_tallies;
	ref->seq = seq;
	return tally_at(ref->index);
}

/* Takes what is measured before the start, or on a CPU that is no target. Nobody reads it. */
INLINE struct tally *scratch_tally(void)
{
	return tally_at(config.nr_tallies + bpf_get_smp_processor_id());
}

/* This CPU's tally. Only for hooks that cannot nest, such as the scheduler's. */
INLINE struct tally *cpu_tally(void)
{
	u32 id = bpf_get_smp_processor_id();
	struct cpu_state *cpu = bpf_map_lookup_elem(&cpu_states, &id);
	struct tally *tally;

	if (!cpu)
		return NULL;
	if (tally_is_held(&cpu->tally))
		return tally_at(cpu->tally.index);
	tally = tally_claim(&cpu->tally, config.spare_tallies / 4);
	if (!tally) {
		lose(LOST_NO_ROOM, 1);
		return scratch_tally();
	}
	tally->cpu = id;
	tally->flags = TALLY_CPU;
	return tally;
}

/*
 * In a storm of short-lived threads, adding up a tally for each would cost more than tracing
 * them. Where rows do not tell such threads apart, each takes over the last one's.
 */
INLINE void thread_tally_vacate(const struct thread *t, struct tally *tally)
{
	struct cpu_state *cpu;

	tally->flags |= TALLY_LAST;
	if (config.tallies_pass_on && (tally->flags & TALLY_FIRST) && (cpu = this_cpu_state()))
		cpu->vacated = t->tally;
}

INLINE struct tally *thread_tally_take_over(struct thread *t)
{
	struct cpu_state *cpu = config.tallies_pass_on ? this_cpu_state() : NULL;
	struct tally *tally;

	if (!cpu || cpu->vacated.seq < control.floor)
		return NULL;
	tally = tally_at(cpu->vacated.index);
	if (!tally || tally->who.process_born_ns != t->who.process_born_ns ||
	    tally->who.pid != t->who.pid || tally->who.cgroup != t->who.cgroup ||
	    tally->who.comm_words[0] != t->who.comm_words[0] ||
	    tally->who.comm_words[1] != t->who.comm_words[1] || tally->who.tid == tally->who.pid)
		return NULL;
	t->tally = cpu->vacated;
	cpu->vacated.seq = 0;
	tally->forerunners++;
	tally->who.born_ns = t->who.born_ns;
	tally->who.tid = t->who.tid;
	return tally;
}

COLD struct tally *thread_tally_renew(struct thread *t)
{
	struct tally *tally;

	if (trace_has_ended())
		return NULL;
	if (!trace_has_started())
		return scratch_tally();
	t->state.edge_ns = max_u64(t->state.edge_ns, control.start_ns);
	if (!on_target_cpu())
		return scratch_tally();
	if (config.tally_by_cpu)
		return cpu_tally();
	tally = thread_tally_take_over(t);
	if (!tally) {
		tally = tally_claim(&t->tally, config.spare_tallies);
		if (!tally)
			return cpu_tally();
		tally->who = t->who;
	}
	tally->flags = (t->flags & THREAD_TALLIED) ? 0 : TALLY_FIRST;
	t->flags |= THREAD_TALLIED;
	return tally;
}

/*
 * Where the figures of @t go. Call it before advancing t->state, which it prepares. It returns
 * NULL once the trace has ended: leave the state alone then, for it holds the open spans.
 */
INLINE struct tally *thread_tally(struct thread *t)
{
	if (usually(thread_holds_tally(t))) {
		if (!on_target_cpu())
			return scratch_tally();
		return tally_at(t->tally.index);
	}
	return thread_tally_renew(t);
}

/* Makes the next thread_tally() return another one than @tally, which is full. */
COLD void thread_tally_release(struct thread *t, const struct tally *tally)
{
	struct cpu_state *cpu = this_cpu_state();

	if (!(tally->flags & TALLY_CPU))
		tally_release(&t->tally);
	else if (cpu)
		tally_release(&cpu->tally);
}
