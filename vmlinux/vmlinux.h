/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * The kernel types that every program reads, and only the fields that it reads. CO-RE finds the
 * real offsets at load time, so they hold for x86-64 and arm64 alike. A program that needs more
 * declares a flavour (struct task_struct___why) in a header beside this one.
 */
#pragma once

#include <linux/bpf.h>
#include <linux/types.h>
#include <stdbool.h>
#include <stddef.h>

#define TASK_RUNNING 0x00
#define TASK_INTERRUPTIBLE 0x01
#define TASK_UNINTERRUPTIBLE 0x02
#define TASK_DEAD 0x80
#define TASK_NOLOAD 0x400

#define PF_EXITING 0x00000004
#define PF_KTHREAD 0x00200000

/* It never changes, and each type that CO-RE looks up costs a millisecond at the start. */
struct list_head {
	struct list_head *next, *prev;
};

#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)

struct ns_common {
	unsigned int inum;
};

struct pid_namespace {
	struct ns_common ns;
};

struct upid {
	int nr;
	struct pid_namespace *ns;
};

struct pid {
	unsigned int level;
	struct upid numbers[1];
};

struct kernfs_node {
	__u64 id;
};

struct cgroup_root {
	int hierarchy_id;
};

struct cgroup_subsys_state {
	struct cgroup *cgroup;
	struct cgroup_subsys_state *parent;
};

struct cgroup {
	struct cgroup_subsys_state self;
	struct kernfs_node *kn;
	struct cgroup_subsys_state *subsys[16];
	struct cgroup_root *root;
};

struct css_set {
	struct cgroup_subsys_state *subsys[16];
	struct cgroup *dfl_cgrp;
	struct list_head cgrp_links;
};

struct cgrp_cset_link {
	struct cgroup *cgrp;
	struct list_head cgrp_link;
};

struct cfs_bandwidth___quota {
	__s64 period;
	__u64 quota;
	int nr_periods;
	int nr_throttled;
	__u64 throttled_time;
};

struct task_group___quota {
	struct cfs_bandwidth___quota cfs_bandwidth;
};

struct signal_struct {
	int nr_threads;
};

struct sched_entity {
	unsigned char sched_delayed; /* since 6.12, "sched/fair: Implement delayed dequeue" */
	struct cfs_rq *cfs_rq;
};

struct thread_info {
	__u32 cpu; /* since 5.16, "sched: move CPU field back into thread_info" */
};

struct task_struct {
	struct thread_info thread_info;
	unsigned int __state;
	unsigned int flags;
	unsigned int cpu;    /* before 5.16 */
	unsigned int on_cpu; /* these two have shrunk to a byte, which libbpf adapts the loads to */
	unsigned int on_rq;
	int prio;
	unsigned int policy;
	struct sched_entity se;
	struct mm_struct *mm;
	int pid;
	int tgid;
	struct task_struct *group_leader;
	struct pid *thread_pid;
	unsigned long nvcsw;
	unsigned long nivcsw;
	__u64 start_time;
	char comm[16];
	struct signal_struct *signal;
	struct mutex *blocked_on; /* in all builds since 6.17, for proxy execution */
	struct css_set *cgroups;
};

#pragma clang attribute pop

/* An iterator's context is an array of 64-bit slots, and its layout is part of the ABI. */
struct bpf_iter__task {
	struct bpf_iter_meta *meta;
	struct task_struct *task;
};
