// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* The time from a function's entry to its return, tallied in the kernel. */
#define TALLY_TYPE struct func_tally
#define THREAD_CENSUS(t, task) take_stock((struct func_thread *)(t), task)

#include "calls.bpf.h"
#include "probes.h"

INLINE bool has_kretprobes_pending(const struct task_struct___probes *p)
{
	if (bpf_core_field_exists(p->rethooks))
		return BPF_CORE_READ(p, rethooks.first);
	return !bpf_core_field_exists(p->kretprobe_instances) ||
	       BPF_CORE_READ(p, kretprobe_instances.first);
}

INLINE void take_stock(struct func_thread *t, const struct task_struct *p)
{
	u64 now = bpf_ktime_get_ns();

	if (!t)
		return;
	if (!has_kretprobes_pending((const void *)p))
		t->unhooked_ns = now;
	/* Nothing then follows the thread's state, and the census must not take that amiss. */
	if (!func_config.split)
		t->thread.state.since_ns = NEVER / 2;
}

#include "tracer.bpf.h"

#include "func_tallies.bpf.h"
#include "stacks.bpf.h"

/* The loader gives these programs their type, and loads a copy whenever it needs one. */
#define TEMPLATE SEC(TEMPLATE_SECTION)

/* Tracepoints have no place on the stack, so they all get this one. */
#define EVENT_STACK_POINTER 8

/* Where the program that ends a call runs. */
enum ending {
	AFTER_RETURN,
	AT_EXIT,	/* on a return instruction */
	AT_SHARED_EXIT, /* that other functions end at too, so it is no loss if it ends no call */
};

/* By CPU. Every idle task has pid 0, so the table of threads has none of them. */
struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__type(key, u32);
	__type(value, struct func_thread);
} idle_threads SEC(".maps");

INLINE struct func_thread *idle_thread(void)
{
	u32 cpu = bpf_get_smp_processor_id();

	return bpf_map_lookup_elem(&idle_threads, &cpu);
}

/* NULL if it is no target, or found no room. */
INLINE struct func_thread *func_thread_of(const struct task_struct *p)
{
	u32 tid = p->pid;

	if (!config.target.any && rarely(!tid))
		return idle_thread();
	/* All other changes have hooks, and leaving this out makes each program quick to load. */
	if (func_config.follows_cgroups)
		return (struct func_thread *)thread_of(p);
	if (config.target.any && !tid_is_target(tid))
		return NULL;
	return (struct func_thread *)thread_find(p, tid);
}

/* On a function's first or last instruction. */
INLINE u64 user_return_address(const struct probe_regs *regs)
{
#ifdef __TARGET_ARCH_arm64
	return regs->link;
#else
	u64 address = 0;

	bpf_probe_read_user(&address, sizeof(address), (void *)regs->sp);
	return address;
#endif
}

/* The frame is gone, so a walk starts at the function and skips its caller. That takes its place.
 */
INLINE u64 stack_capture_at_exit(struct probe_regs *regs)
{
	u32 index = stack_buffer_claim();
	struct stack_buffer *buffer = bpf_map_lookup_elem(&stack_buffers, &index);

	if (!buffer)
		return STACK_LOST;
	buffer->record.nr_kernel = 0;
	buffer->record.nr_user = stack_read_user(regs, buffer->record.addresses);
	buffer->record.addresses[0] = user_return_address(regs);
	buffer->record.frame_pointer = 0;
	return stack_buffer_finish(index, stack_seed(bpf_get_current_task_btf()), 0);
}

INLINE void report_slow_call(void *ctx, const struct func_thread *t, const struct call *call,
			     u32 function, u64 now, enum side side, enum ending ending)
{
	struct slow_call *slow;
	struct notice *notice;
	u64 stack = STACK_LOST;

	/* First, so that the stack is there when the notice is read. */
	if (func_config.stacks) {
		if (ending == AFTER_RETURN)
			stack = stack_capture(
				ctx, STACK_USER | (side == SIDE_KERNEL ? STACK_KERNEL : 0));
		else
			stack = stack_capture_at_exit(ctx);
		lose(LOST_STACK, stack == STACK_LOST);
	}
	notice = bpf_ringbuf_reserve(&notices, sizeof(*notice) + sizeof(*slow), 0);
	if (!notice) {
		lose(LOST_SLOW_CALL, 1);
		return;
	}
	*notice = (struct notice){ NOTICE_SLOW_CALL, now };
	slow = (struct slow_call *)(notice + 1);
	slow->who = t->thread.who;
	slow->ns = now - call->start_ns;
	slow->off_cpu = call->off_cpu;
	slow->stack = stack;
	slow->function = function;
	slow->cpu = bpf_get_smp_processor_id();
	bpf_ringbuf_submit(notice, 0);
}

/* After a tail call the return address is already the kernel's, and an equal id is no orphan. */
COLD bool return_is_hooked(const struct probe_regs *regs)
{
	struct task_struct *p = (struct task_struct *)bpf_get_current_task();
	struct mm_struct___probes *mm = (void *)BPF_CORE_READ(p, mm);
	u64 address = user_return_address(regs);

	return address && address == BPF_CORE_READ(mm, uprobes_state.xol_area, vaddr);
}

INLINE int enter_any(void *ctx, const struct task_struct *p, enum side side, u64 id)
{
	struct func_thread *t = func_thread_of(p);
	struct call *call;

	if (!t) {
		if (rarely(thread_was_refused(p)))
			lose(LOST_NO_ROOM, 1);
		return 0;
	}
	if (rarely(trace_has_ended()))
		return 0;
	call = calls_top(t, side);
	if (call && rarely(call_is_within(side, call->id, id))) {
		if (side == SIDE_USER && return_is_hooked(ctx))
			calls_unwind(t, side, id);
		else if (calls_surface(t, side, id))
			calls_abandon(t, side, stack_of(t, side)->depth - 1);
	}
	call = calls_push(t, side);
	if (rarely(!call))
		return lose(LOST_DEPTH, 1);
	if (func_config.split)
		call->off_cpu = t->off_cpu;
	call->start_ns = bpf_ktime_get_ns();
	barrier();
	call->id = id;
	return 0;
}

INLINE int leave_any(void *ctx, const struct task_struct *p, enum side side, u64 id,
		     enum ending ending)
{
	struct func_thread *t = func_thread_of(p);
	u64 now;
	struct call *top, call = { 0 };

	/* After the end, the calls that are left are the unfinished ones. */
	if (!t || rarely(trace_has_ended()))
		return 0;
	now = bpf_ktime_get_ns();
	top = calls_top(t, side);
	if (rarely(!top || top->id != id)) {
		/* A call that was too deep has been counted at its entry. */
		if (!calls_surface(t, side, id))
			return lose(LOST_ENTRY, ending != AT_SHARED_EXIT &&
							stack_of(t, side)->depth < MAX_CALL_DEPTH);
		top = calls_top(t, side);
		if (!top)
			return 0;
	}
	call.start_ns = top->start_ns;
	if (func_config.split) {
		call.off_cpu.wait_ns = t->off_cpu.wait_ns - top->off_cpu.wait_ns;
		call.off_cpu.delay_ns = t->off_cpu.delay_ns - top->off_cpu.delay_ns;
	}
	calls_cut(t, side, stack_of(t, side)->depth - 1);
	if (!on_target_cpu())
		return 0;
	if (rarely(now < call.start_ns))
		return lose(LOST_CLOCK, 1);
	record(t, &call, call_function(id), now, side);
	if (func_config.slower_ns && now - call.start_ns > func_config.slower_ns &&
	    now >= control.start_ns)
		report_slow_call(ctx, t, &call, call_function(id), now, side, ending);
	return 0;
}

/*
 * Nearly every call is the only one in flight in its thread. The next two deal with just those,
 * in a straight line, and leave all others to the general code above.
 */
INLINE bool enter_plainly(const struct task_struct *p, enum side side, u64 id)
{
	struct func_thread *t = (struct func_thread *)thread_slot(p->pid);
	struct call_stack *stack;

	if (rarely(!t || t->thread.task != (u64)p))
		return false;
	stack = stack_of(t, side);
	if (rarely(stack->depth))
		return false;
	stack->depth = 1;
	barrier();
	stack->near[0].start_ns = bpf_ktime_get_ns();
	barrier();
	stack->near[0].id = id;
	return true;
}

INLINE bool leave_plainly(const struct task_struct *p, enum side side, u64 id)
{
	struct func_thread *t = (struct func_thread *)thread_slot(p->pid);
	struct call_stack *stack;
	u64 now, start;

	if (rarely(!t || t->thread.task != (u64)p))
		return false;
	stack = stack_of(t, side);
	if (rarely(stack->depth != 1 || stack->near[0].id != id))
		return false;
	now = bpf_ktime_get_ns();
	start = stack->near[0].start_ns;
	if (rarely(start < control.start_ns || now < start ||
		   !record_plainly(call_function(id), now - start)))
		return false;
	stack->near[0].id = 0;
	barrier();
	stack->depth = 0;
	return true;
}

/* Out of line, so that the straight line keeps its registers. */
COLD void enter_kernel(void *ctx, const struct task_struct *p, u64 id)
{
	enter_any(ctx, p, SIDE_KERNEL, id);
}

COLD void leave_kernel(void *ctx, const struct task_struct *p, u64 id)
{
	leave_any(ctx, p, SIDE_KERNEL, id, AFTER_RETURN);
}

INLINE int enter(void *ctx, enum side side, u64 id)
{
	struct task_struct *p = bpf_get_current_task_btf();

	if (usually(func_config.plain && enter_plainly(p, side, id)))
		return 0;
	if (side == SIDE_USER)
		return enter_any(ctx, p, side, id);
	if (task_may_be_target(p, p->pid))
		enter_kernel(ctx, p, id);
	return 0;
}

INLINE int leave(void *ctx, enum side side, u64 id, enum ending ending)
{
	struct task_struct *p = bpf_get_current_task_btf();

	if (usually(func_config.plain && leave_plainly(p, side, id)))
		return 0;
	if (side == SIDE_USER)
		return leave_any(ctx, p, side, id, ending);
	if (task_may_be_target(p, p->pid))
		leave_kernel(ctx, p, id);
	return 0;
}

/*
 * A trampoline hands fentry and fexit the same context, which is on the stack. Half of a pointer
 * is a number to the verifier, and half is enough to tell kernel stacks apart.
 */
INLINE u64 trampoline_call_id(void *ctx)
{
	u64 function;
	u32 address;

	__asm__ volatile("%0 = %1 ll" : "=r"(function) : "i"(FUNCTION_PLACEHOLDER));
	__asm__ volatile("%0 = %1" : "=w"(address) : "w"((u32)(u64)ctx));
	return (u64)address << FUNCTION_BITS | function;
}

TEMPLATE
int trampoline_entry(void *ctx)
{
	return enter(ctx, SIDE_KERNEL, trampoline_call_id(ctx));
}

TEMPLATE
int trampoline_return(void *ctx)
{
	return leave(ctx, SIDE_KERNEL, trampoline_call_id(ctx), AFTER_RETURN);
}

INLINE u64 kernel_call_id(struct probe_regs *regs, u64 popped)
{
	return call_id((u32)(regs->sp - popped), bpf_get_attach_cookie(regs));
}

INLINE u64 user_call_id(struct probe_regs *regs, u64 popped)
{
	return call_id(regs->sp - popped, call_function(bpf_get_attach_cookie(regs)));
}

TEMPLATE
int kprobe_entry(struct probe_regs *regs)
{
	return enter(regs, SIDE_KERNEL, kernel_call_id(regs, 0));
}

TEMPLATE
int kprobe_return(struct probe_regs *regs)
{
	return leave(regs, SIDE_KERNEL, kernel_call_id(regs, RETURN_ADDRESS_SIZE), AFTER_RETURN);
}

TEMPLATE
int user_entry(struct probe_regs *regs)
{
	return enter(regs, SIDE_USER, user_call_id(regs, 0));
}

TEMPLATE
int user_return(struct probe_regs *regs)
{
	return leave(regs, SIDE_USER, user_call_id(regs, RETURN_ADDRESS_SIZE), AFTER_RETURN);
}

/* At a return instruction, before it runs. */
TEMPLATE
int user_exit(struct probe_regs *regs)
{
	return leave(regs, SIDE_USER, user_call_id(regs, 0),
		     (bpf_get_attach_cookie(regs) & COOKIE_SHARED_EXIT) ? AT_SHARED_EXIT : AT_EXIT);
}

TEMPLATE
int event_entry(void *ctx)
{
	return enter(ctx, SIDE_KERNEL, call_id(EVENT_STACK_POINTER, 0));
}

TEMPLATE
int event_return(void *ctx)
{
	return leave(ctx, SIDE_KERNEL, call_id(EVENT_STACK_POINTER, 0), AFTER_RETURN);
}

/* A lost switch matters only within a call. */
INLINE void count_losses_within(const struct func_thread *t, const struct spans *ended)
{
	if (t->stacks[SIDE_KERNEL].depth || t->stacks[SIDE_USER].depth)
		count_losses(ended);
}

INLINE void split_switch(bool preempt, struct task_struct *prev, struct task_struct *next)
{
	struct func_thread *t = (struct func_thread *)thread_of(prev);
	u64 now = bpf_ktime_get_ns();
	struct spans ended;

	if (t) {
		ended = task_switch_out(&t->thread.state, now, task_stays_runnable(prev, preempt),
					task_switches(prev));
		count_losses_within(t, &ended);
	}
	t = (struct func_thread *)thread_of(next);
	if (t) {
		ended = task_switch_in(&t->thread.state, now, task_switches(next));
		count_losses_within(t, &ended);
		t->off_cpu.wait_ns += ended.wait.ns;
		t->off_cpu.delay_ns += ended.delay.ns;
	}
}

SEC("tp_btf/sched_switch")
int BPF_PROG(on_switch, bool preempt, struct task_struct *prev, struct task_struct *next)
{
	struct func_thread *t;

	if (func_config.split && !trace_has_ended())
		split_switch(preempt, prev, next);
	if (usually(prev->__state != TASK_DEAD) || trace_has_ended())
		return 0;
	t = (struct func_thread *)thread_find(prev, prev->pid);
	if (t)
		calls_abandon_all(t, 0);
	thread_exited(&t->thread, prev);
	return 0;
}

SEC("tp_btf/sched_wakeup")
int BPF_PROG(on_wakeup, struct task_struct *p)
{
	thread_woken(p);
	return 0;
}

/* The old program's calls will never return. */
SEC("tp_btf/sched_process_exec")
int BPF_PROG(on_user_exec, struct task_struct *p)
{
	struct func_thread *t = (struct func_thread *)thread_find(p, p->pid);

	if (t && !trace_has_ended())
		calls_abandon(t, SIDE_USER, 0);
	return 0;
}
