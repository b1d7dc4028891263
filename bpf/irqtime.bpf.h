/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Times softirqs and device interrupts, and adds them to the open slice of their CPU's ledger. */
#pragma once

#include "runqueue.bpf.h"

/*
 * A packet sent over loopback or a veth is received in a softirq, at once and on the sender's
 * time. That is the sender's own work, and no interruption.
 */
SEC("tp_btf/netif_rx")
int on_local_packet(void *ctx)
{
	struct ledger *ledger = this_ledger();

	if (ledger && !ledger->softirq_since_ns && !ledger->hardirq_since_ns)
		ledger->sent_packet = true;
	return 0;
}

INLINE void add_irq_time(struct ledger *ledger, u64 kind, u64 since)
{
	u64 ns = bpf_ktime_get_ns() - max_u64(since, ledger->since_ns);

	if (kind < NR_IRQ_KINDS && (s64)ns > 0) {
		ledger->irq_ns[kind] += ns;
		ledger->irq_total_ns += ns;
	}
}

SEC("tp_btf/softirq_entry")
int BPF_PROG(on_softirq, unsigned int kind)
{
	struct ledger *ledger = this_ledger();

	if (ledger && !(kind == NET_RX_SOFTIRQ && ledger->sent_packet)) {
		ledger->softirq = kind;
		ledger->softirq_since_ns = bpf_ktime_get_ns();
	}
	return 0;
}

/* Also at a switch: under PREEMPT_RT a softirq can be preempted, and the next task is not in it. */
__noinline int softirq_ends(struct ledger *ledger)
{
	if (ledger) {
		add_irq_time(ledger, ledger->softirq, ledger->softirq_since_ns);
		ledger->softirq_since_ns = 0;
	}
	return 0;
}

SEC("tp_btf/softirq_exit")
int on_softirq_exit(void *ctx)
{
	struct ledger *ledger = this_ledger();

	if (!ledger)
		return 0;
	if (ledger->softirq_since_ns)
		softirq_ends(ledger);
	else
		ledger->sent_packet = false;
	return 0;
}

/* One that interrupts a softirq is counted with it. */
SEC("tp_btf/irq_handler_entry")
int on_hardirq(void *ctx)
{
	struct ledger *ledger = this_ledger();

	if (ledger && !ledger->softirq_since_ns)
		ledger->hardirq_since_ns = bpf_ktime_get_ns();
	return 0;
}

SEC("tp_btf/irq_handler_exit")
int on_hardirq_exit(void *ctx)
{
	struct ledger *ledger = this_ledger();

	if (ledger && ledger->hardirq_since_ns) {
		add_irq_time(ledger, IRQ_HARD, ledger->hardirq_since_ns);
		ledger->hardirq_since_ns = 0;
	}
	return 0;
}
