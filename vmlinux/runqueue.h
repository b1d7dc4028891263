/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* The run queues, and what else `why` reads of a task. */
#pragma once

#include "vmlinux.h"

#define PF_WQ_WORKER 0x00000020
#define PF_NO_SETAFFINITY 0x04000000
#define MAX_RT_PRIO 100
#define SCHED_IDLE 5
#define NET_RX_SOFTIRQ 3
#define SCX_TASK_QUEUED 1

#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)

struct cfs_rq___why;

struct rq___why {
	struct task_struct *curr;
	__u64 clock;
	__u64 clock_pelt;
	unsigned long lost_idle_time;
};

struct task_group___why {
	struct cfs_rq___why **cfs_rq;
};

struct cfs_rq___why {
	struct task_group___why *tg;
	struct rq___why *rq;
	int throttle_count; /* of it and its ancestors; these need CONFIG_CFS_BANDWIDTH */
	/* Since 6.6, "sched: add throttled time stat for throttled children". */
	__u64 throttled_clock_self;
	__u64 throttled_clock_self_time;
	/* Since 5.19, "sched/fair: Fix cfs_rq_clock_pelt() for throttled cfs_rq". */
	__u64 throttled_clock_pelt;
	__u64 throttled_clock_pelt_time;
};

struct cfs_rq___old {
	__u64 throttled_clock_task;
	__u64 throttled_clock_task_time;
};

struct rq___old {
	__u64 clock_task;
};

struct sched_info___why {
	__u64 run_delay;
	__u64 last_arrival;
	__u64 last_queued;
};

struct cpumask___why {
	unsigned long bits[1];
};

struct sched_ext_entity___why {
	__u32 flags;
};

struct task_struct___why {
	struct sched_ext_entity___why scx; /* since 6.12, with CONFIG_SCHED_CLASS_EXT */
	int nr_cpus_allowed;
	struct cpumask___why cpus_mask;
	struct sched_info___why sched_info; /* CONFIG_SCHED_INFO */
	__u64 utime;
	__u64 stime;
};

struct task_struct___why_bits {
	unsigned int in_memstall : 1; /* CONFIG_PSI */
};

#pragma clang attribute pop
