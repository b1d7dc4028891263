// SPDX-License-Identifier: BSD-2-Clause
/* Finds the serial part of a job in the CPUs' ledgers, so the scheduler's hooks pay nothing. */
#include "why/alone.h"

#include "why/holders.h"

static struct holder holder_at(struct ledger *ledger, u64 moment)
{
	const struct slice *slice;

	if (moment >= ledger->since_ns)
		return (struct holder){ .flags = ledger->idle ? HOLDER_IDLE : 0 };
	slice = ledger_slice_at(ledger, moment);
	return slice ? slice->holder : (struct holder){ .flags = HOLDER_UNKNOWN };
}

static void add_tick(struct blamed_list *alone, struct ledger *ledgers, u32 nr_cpus, u64 moment)
{
	struct holder only = { 0 };
	bool spare = false;

	for (u32 cpu = 0; cpu < nr_cpus; cpu++) {
		struct holder holder;

		if (ledgers[cpu].offline)
			continue;
		holder = holder_at(&ledgers[cpu], moment);
		if ((holder.flags & HOLDER_UNKNOWN) || (holder.flags & only.flags & HOLDER_TARGET))
			return;
		if (holder.flags & HOLDER_TARGET)
			only = holder;
		spare |= (holder.flags & HOLDER_IDLE) && !ledgers[cpu].isolated;
	}
	if (only.flags && spare)
		blamed_add(alone, BLAMED_TASK, &only, 1 << TICK_SHIFT, true);
}

void alone_add(struct blamed_list *alone, struct ledger *ledgers, u32 nr_cpus, u64 from_ns,
	       u64 to_ns)
{
	for (u64 tick = (from_ns >> TICK_SHIFT) + 1; tick <= to_ns >> TICK_SHIFT; tick++)
		add_tick(alone, ledgers, nr_cpus, tick << TICK_SHIFT);
}
