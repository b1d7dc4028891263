// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* Says which tasks are targets, and who they are. The timing itself is function_graph's. */
#include "control.bpf.h"
#include "profile.h"

struct {
	__uint(type, BPF_MAP_TYPE_RINGBUF);
} changes SEC(".maps");

/* As the kernel numbers them, whatever our pid namespace. */
u32 own_tid;
u32 workload_tid;

char function_name[FUNCTION_NAME_LEN];

COLD void announce(enum change_kind kind, u32 kernel_tid, const struct thread *t)
{
	struct task_change *change = bpf_ringbuf_reserve(&changes, sizeof(*change), 0);

	if (!change) {
		struct cpu_state *cpu = this_cpu_state();

		/* Unlike lose(), this counts during the first census too. */
		if (cpu)
			__sync_fetch_and_add(&cpu->lost[LOST_NO_ROOM], 1);
		return;
	}
	change->time_ns = bpf_ktime_get_ns();
	change->kernel_tid = kernel_tid;
	change->kind = kind;
	if (t)
		change->who = t->who;
	bpf_ringbuf_submit(change, BPF_RB_NO_WAKEUP);
}

INLINE void counted(const struct task_struct *p);

/* Switches are not counted here, so the base must find no difference between two counts. */
#define THREAD_ADOPTED(t, task) ((t)->state.switches = 0, announce(CHANGE_TARGET, (task)->pid, t))
#define THREAD_UPDATED(t, task) announce(CHANGE_TARGET, (task)->pid, t)
#define THREAD_LEAVING(t, task) announce(CHANGE_LEFT, (task)->pid, NULL)
#define THREAD_CENSUS(t, task) counted(task)
#include "tracer.bpf.h"

INLINE void counted(const struct task_struct *p)
{
	own_tid = bpf_get_current_pid_tgid();
	if (task_is_workload(p))
		workload_tid = p->pid;
}

/*
 * Never attached: user space runs it. Asking for a few hundred names is far cheaper than reading
 * /proc/kallsyms, and of a function's aliases it gives the one that ftrace's filters know.
 */
SEC("raw_tp")
int name_function(struct bpf_raw_tracepoint_args *ctx)
{
	u64 address = ctx->args[0];

	bpf_snprintf(function_name, sizeof(function_name), "%ps", &address, sizeof(address));
	return 0;
}

SEC("tp_btf/sched_process_exec")
int BPF_PROG(on_renumbering, struct task_struct *p, int old_tid)
{
	if (p->pid != old_tid)
		announce(CHANGE_RENUMBERED, old_tid, NULL);
	return 0;
}

/* thread_of() is where a thread finds that its process has changed cgroup. */
SEC("tp_btf/sched_switch")
int BPF_PROG(on_switch, bool preempt, struct task_struct *prev, struct task_struct *next)
{
	if (rarely(prev->__state == TASK_DEAD)) {
		thread_exited(thread_find(prev, prev->pid), prev);
		announce(CHANGE_DIED, prev->pid, NULL);
	}
	if (!thread_of(next) && rarely(thread_was_refused(next)))
		lose(LOST_NO_ROOM, 1);
	return 0;
}
