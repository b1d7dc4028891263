/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* The line to user space: settings, the trace's start and end, losses and notices. */
#pragma once

#include "vmlinux.h"

#include <bpf/bpf_core_read.h>
#include <bpf/bpf_helpers.h>
#include <bpf/bpf_tracing.h>

#include "tracer.h"

/* Out of line, so that the hot paths stay short and keep their registers. */
#define COLD static __attribute__((noinline, unused))

/* What a program does on each CPU after the start and before each report, if its tracer flushes. */
#ifndef CPU_FLUSH
#define CPU_FLUSH() 0
#endif

char LICENSE[] SEC("license") = "Dual BSD/GPL";

const volatile struct tracer_config config = {};
struct tracer_control control;

struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(map_flags, BPF_F_MMAPABLE);
	__type(key, u32);
	__type(value, struct cpu_state);
} cpu_states SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_RINGBUF);
	__uint(max_entries, 256 * 1024);
} notices SEC(".maps");

INLINE struct cpu_state *this_cpu_state(void)
{
	u32 cpu = bpf_get_smp_processor_id();

	return bpf_map_lookup_elem(&cpu_states, &cpu);
}

INLINE bool trace_has_started(void)
{
	return control.start_ns != NEVER;
}

INLINE bool trace_has_ended(void)
{
	return control.end_ns != NEVER;
}

INLINE bool trace_is_on(void)
{
	return trace_has_started() && !trace_has_ended();
}

INLINE bool on_target_cpu(void)
{
	return !config.target.cpus || target_has_cpu(&config.target, bpf_get_smp_processor_id());
}

/* Global, so that the verifier reads it once and not at every call. */
__noinline int lose(u32 loss, u32 count)
{
	struct cpu_state *cpu = this_cpu_state();

	if (cpu && trace_is_on() && on_target_cpu())
		__sync_fetch_and_add(&cpu->lost[loss % LOST_MAX], count);
	return 0;
}

/* Returns room for @size bytes after the header, to be passed on with bpf_ringbuf_submit(). */
INLINE struct notice *notice_new(enum notice_kind kind, u32 size)
{
	struct notice *notice = bpf_ringbuf_reserve(&notices, sizeof(*notice) + size, 0);

	if (!notice) {
		lose(LOST_NOTICE, 1);
		return NULL;
	}
	notice->kind = kind;
	notice->time_ns = bpf_ktime_get_ns();
	return notice;
}

/*
 * Never attached: user space runs it. It takes an interrupt to run on another CPU, and the
 * scheduler's hooks run with interrupts off, so TRACER_SYNC also waits for those in progress.
 */
SEC("raw_tp")
int command(struct bpf_raw_tracepoint_args *ctx)
{
	u64 order = ctx->args[0];
	u64 now;

	if (order == TRACER_SYNC)
		return 0;
	if (order == TRACER_FLUSH)
		return CPU_FLUSH();
	now = bpf_ktime_get_ns();
	if (order == TRACER_START)
		control.start_ns = now;
	if (order == TRACER_END)
		control.end_ns = now;
	if (order != TRACER_RETIRE)
		control.cut_ns = now;
	/* Whoever finds its tally retired must see the cut. */
	barrier();
	control.floor = control.head;
	control.now_ns = now;
	return 0;
}
