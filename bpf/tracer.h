/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* What the shared BPF base (tracer.bpf.h) and its driver (user/trace/tracer.c) exchange. */
#pragma once

#include "account.h"

#define COMM_LEN 16
#define MAX_CPUS 8192
#define MAX_TIDS (4 * 1024 * 1024) /* the kernel's PID_MAX_LIMIT */
#define MAX_TARGET_COMMS 16
#define MAX_TARGET_CGROUPS 16
#define CGROUP_PATH_LEN 1024 /* the kernel's TRACE_CGROUP_PATH_LEN */

/* Who a thread is: all that rows are grouped by, apart from the CPU. */
struct identity {
	u64 born_ns; /* tells apart the owners of a reused tid */
	u64 process_born_ns;
	u64 cgroup; /* its id in the hierarchy that has the cpu controller */
	u32 tid;    /* as our pid namespace sees it; 0 outside */
	u32 pid;
	union {
		char comm[COMM_LEN]; /* padded with zeroes */
		u64 comm_words[2];
	};
};

/* Flags in the values of the target_ids map, whose keys are ids in our pid namespace. */
#define TARGET_PID 1
#define TARGET_TID 2

/* The kinds of target. They intersect. */
struct target_config {
	u64 comms[MAX_TARGET_COMMS][2];
	u64 cgroups[MAX_TARGET_CGROUPS]; /* at the start */
	u32 nr_comms;
	u32 nr_cgroups;
	u32 cgroup_hierarchy; /* of those cgroups; 0 is v2 */
	bool workload;	      /* it and its descendants, from its exec on */
	bool pids;
	bool tids;
	bool any; /* of the above */
	bool cpus;
	u64 cpu_mask[MAX_CPUS / 64];
};

INLINE bool target_has_cpu(const volatile struct target_config *target, u32 cpu)
{
	return !target->cpus || (target->cpu_mask[cpu / 64 % (MAX_CPUS / 64)] >> cpu % 64 & 1);
}

INLINE bool target_has_comm(const volatile struct target_config *target, const struct identity *who)
{
	KEEP_ROLLED
	for (u32 i = 0; i < MAX_TARGET_COMMS && i < target->nr_comms; i++) {
		if (target->comms[i][0] == who->comm_words[0] &&
		    target->comms[i][1] == who->comm_words[1])
			return true;
	}
	return !target->nr_comms;
}

/* @id_flags(id) says how the user named that id. */
#define target_has_ids(target, who, id_flags)                        \
	((!(target)->pids || (id_flags((who)->pid) & TARGET_PID)) && \
	 (!(target)->tids || (id_flags((who)->tid) & TARGET_TID)))

/* Fixed before the programs load, so that the verifier drops what a run does not use. */
struct tracer_config {
	struct target_config target;
	u32 thread_mask;
	u32 nr_tallies;	      /* in the ring; the scratch tally follows them */
	u32 spare_tallies;    /* of those, kept for the CPUs */
	u32 pid_ns;	      /* inode of our pid namespace; 0 for the initial one */
	u32 cgroup_hierarchy; /* that has the cpu controller; 0 is v2 */
	bool tally_by_cpu;
	bool from_waking;
	bool tallies_pass_on; /* from a short-lived thread to the next one like it */
	bool comm_is_padded;
};

/*
 * Tallies are claimed from a ring, in sequence. Raising @floor retires all that were claimed
 * so far: their writers claim new ones, and user space adds up the old ones, clears them and
 * advances @tail. That one step serves intervals, exits, renames and full counters alike.
 */
struct tracer_control {
	u64 floor;
	u64 start_ns; /* NEVER until the trace starts */
	u64 end_ns;   /* NEVER until it ends */
	u64 now_ns;   /* of the last command */
	u64 cut_ns;   /* of the start, or of the end of the last report */
	u64 tail;
	u64 workload_pid;
	u64 looked_ns; /* the last cut at which user space has read the threads */
	/* What follows is written often, and is off the line that every switch reads. */
	u64 head;
	u64 nr_extra_threads; /* at least the entries in extra_threads */
	u64 drain_asked;
	u64 census_ns;			 /* when the last one began */
	u64 targets_changed;		 /* a census decides afresh on every task */
	u64 cgroups[MAX_TARGET_CGROUPS]; /* the targets: one that restarts gets a new id */
} __attribute__((aligned(64)));

enum tracer_command {
	TRACER_SYNC,
	TRACER_START,
	TRACER_RETIRE,
	TRACER_CUT, /* retire, at the end of an interval */
	TRACER_END,
	TRACER_FLUSH,
};

/* A writer's hold on a tally. It has lapsed when @seq is under the floor. */
struct tally_ref {
	u64 seq;
	u32 index;
} __attribute__((packed, aligned(4)));

#define TALLY_FIRST 1 /* of its thread */
#define TALLY_LAST 2  /* its thread has exited */
#define TALLY_CPU 4   /* it belongs to a CPU, not a thread */

/* A tool's tally starts with this. */
struct tally {
	struct identity who;
	u16 cpu;
	u16 flags;
	u32 item;	 /* the tool's part of the row's key, such as a function */
	u64 forerunners; /* threads like @who that lived and died with this tally before it */
};

#define THREAD_TALLIED 1 /* it has had a tally */
#define THREAD_EXTRA 2	 /* it lives in extra_threads */

/* A target thread: two cache lines. A tool that keeps more starts its own type with this. */
struct thread {
	u64 task; /* the task_struct's address; 0 if free, odd while being filled in */
	u64 css_set;
	struct task_state state;
	_Alignas(u64) struct tally_ref tally;
	u32 confirmed_stamp;
	struct identity who;
	u32 kernel_tid;
	u16 cpu; /* at the last census */
	u16 flags;
};

/* The census stamps a state that the kernel confirms. The next switch outdates the stamp. */
INLINE u32 thread_stamp(const struct thread *t)
{
	return (u32)t->state.since_ns | 1;
}

struct cpu_state {
	struct tally_ref tally;
	_Alignas(u64) struct tally_ref vacated; /* by the last thread that exited here */
	u64 lost[LOST_MAX];
} __attribute__((aligned(64)));

enum notice_kind {
	NOTICE_DRAIN,	       /* the ring of tallies is filling up */
	NOTICE_PROCESS_MOVED,  /* to another cgroup, with threads that only a census will find */
	NOTICE_THREAD_LEFT,    /* it is no longer a target; its struct thread follows */
	NOTICE_THREAD_EXITED,  /* likewise; it may not have been read since the last cut */
	NOTICE_CGROUP_MADE,    /* a struct cgroup_notice follows */
	NOTICE_CGROUP_REMOVED, /* likewise */
	NOTICE_TOOL,	       /* a tool numbers its own kinds from here */
};

struct notice {
	u64 kind;
	u64 time_ns;
};

/* A cgroup's CPU quota, and how it has throttled. */
struct quota {
	u64 limit_ns; /* of CPU time in each period; 0 if there is no limit */
	u64 period_ns;
	u64 periods; /* in which the cgroup wanted to run */
	u64 throttled_periods;
	u64 throttled_ns; /* summed over the CPUs */
};

struct cgroup_notice {
	u64 id;
	struct quota quota;
	char path[CGROUP_PATH_LEN];
};
