/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * Adds a finished call to a tally: its CPU's for that function, or its thread's where rows tell
 * threads apart. These programs run with interrupts on, so each says while it is at work.
 */
#pragma once

#include "calls.bpf.h"
#include "tallies.bpf.h"

#define THREAD_HOLD_WAYS 4

/* By CPU and function. */
struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(map_flags, BPF_F_MMAPABLE);
	__type(key, u32);
	__type(value, struct cpu_hold);
} cpu_holds SEC(".maps");

/* A cache, by thread and function, of tallies' numbers. The tally itself says whose it is. */
struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__type(key, u32);
	__type(value, u64[THREAD_HOLD_WAYS]);
} thread_holds SEC(".maps");

INLINE bool tally_belongs_to(const struct func_tally *tally, const struct thread *t, u32 function,
			     u32 cpu)
{
	const struct identity *a = &tally->head.who, *b = &t->who;

	return tally->owner == t->task && tally->head.item == function &&
	       a->born_ns == b->born_ns && a->cgroup == b->cgroup && a->tid == b->tid &&
	       a->comm_words[0] == b->comm_words[0] && a->comm_words[1] == b->comm_words[1] &&
	       (!config.tally_by_cpu || tally->head.cpu == cpu);
}

INLINE struct func_tally *tally_for_thread(const struct thread *t, u32 function, u32 cpu)
{
	u32 key = ((t->task ^ (u64)function << 20) * 0x9e3779b97f4a7c15ULL >> 32) &
		  func_config.thread_hold_mask;
	u64 *ways = bpf_map_lookup_elem(&thread_holds, &key), *lapsed = ways;
	struct func_tally *tally;
	struct tally_ref ref;

	if (!ways)
		return NULL;
	for (u32 way = 0; way < THREAD_HOLD_WAYS; way++) {
		u64 seq = *(volatile u64 *)&ways[way];

		if (seq < control.floor) {
			lapsed = &ways[way];
			continue;
		}
		tally = (struct func_tally *)tally_at(seq % config.nr_tallies);
		if (tally && tally_belongs_to(tally, t, function, cpu))
			return tally;
	}
	tally = (struct func_tally *)tally_claim(&ref, config.nr_tallies / 4);
	if (!tally)
		return NULL;
	tally->head = (struct tally){ t->who, cpu, .item = function };
	tally->owner = t->task;
	*lapsed = ref.seq;
	return tally;
}

INLINE struct func_tally *tally_for_cpu(struct cpu_hold *hold, u32 function, u32 cpu)
{
	struct tally *tally;

	if (usually(tally_is_held(&hold->ref)))
		return (struct func_tally *)tally_at(hold->ref.index);
	tally = tally_claim(&hold->ref, config.spare_tallies / 4);
	if (tally) {
		tally->cpu = cpu;
		tally->flags = TALLY_CPU;
		tally->item = function;
	}
	return (struct func_tally *)tally;
}

/* @call holds differences by now. Returns whether the tally is full. */
INLINE bool tally_add(struct func_tally *tally, const struct call *call, u64 now)
{
	u64 ns = now - call->start_ns, bucket;
	bool full;

	if (rarely(call->start_ns < control.start_ns)) {
		tally->cut_count++;
		tally->cut_ns += now - control.start_ns;
		return false;
	}
	moments_add(&tally->latency, ns);
	if (func_config.split) {
		tally->off_cpu.wait_ns += call->off_cpu.wait_ns;
		tally->off_cpu.delay_ns += call->off_cpu.delay_ns;
	}
	full = hist_add(&tally->hist, ns);
	if (!func_config.linear.width_ns)
		return full;
	bucket = linear_bucket(&func_config.linear, ns);
	barrier_var(bucket);
	return (bucket < HIST_BUCKETS && ++tally->linear[0].counts[bucket] == 0xffff) || full;
}

INLINE void record(struct func_thread *t, const struct call *call, u32 function, u64 now,
		   enum side side)
{
	u32 cpu = bpf_get_smp_processor_id(), key = cpu * func_config.holds_per_cpu + function;
	struct cpu_hold *hold = bpf_map_lookup_elem(&cpu_holds, &key);
	struct func_tally *tally = NULL;
	bool taken;

	if (!hold)
		return;
	/* A program can be preempted by another for the same function, which then keeps off. */
	taken = __sync_fetch_and_add(&hold->busy, 1);
	if (usually(now >= control.start_ns && !trace_has_ended())) {
		if (func_config.by_thread || (side == SIDE_USER && rarely(taken)))
			tally = tally_for_thread(&t->thread, function, cpu);
		if (tally) {
			if (tally_add(tally, call, now))
				tally->owner = 0;
		} else if (!taken && (tally = tally_for_cpu(hold, function, cpu))) {
			if (tally_add(tally, call, now))
				tally_release(&hold->ref);
		} else {
			lose(LOST_TALLY, 1);
		}
	}
	__sync_fetch_and_add(&hold->busy, -1);
}

/* The same where no option asks for more. Returns false if it would take a new tally. */
INLINE bool record_plainly(u32 function, u64 ns)
{
	u32 key = bpf_get_smp_processor_id() * func_config.holds_per_cpu + function;
	struct cpu_hold *hold = bpf_map_lookup_elem(&cpu_holds, &key);
	struct func_tally *tally = NULL;

	if (rarely(!hold))
		return false;
	if (usually(!__sync_fetch_and_add(&hold->busy, 1) &&
		    tally_is_held(__builtin_assume_aligned(&hold->ref, sizeof(u64)))))
		tally = (struct func_tally *)tally_at(hold->ref.index);
	if (rarely(!tally)) {
		__sync_fetch_and_add(&hold->busy, -1);
		return false;
	}
	moments_add(&tally->latency, ns);
	if (hist_add(&tally->hist, ns))
		tally_release(&hold->ref);
	__sync_fetch_and_add(&hold->busy, -1);
	return true;
}
