/* SPDX-License-Identifier: BSD-2-Clause */
/* The serial part of a parallel job: when one target ran alone, with a CPU to spare. */
#pragma once

#include "why/rows.h"

/* Adds to @alone whoever did so at the ticks after @from_ns, up to @to_ns. */
void alone_add(struct blamed_list *alone, struct ledger *ledgers, u32 nr_cpus, u64 from_ns,
	       u64 to_ns);
