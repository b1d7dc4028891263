/* SPDX-License-Identifier: BSD-2-Clause */
/* The stacks that a program takes with bpf/stacks.bpf.h, and the names of their frames. */
#pragma once

#include "stack_record.h"

#include "symbols/binary.h"
#include "trace/tracer.h"

struct frame {
	/* Inside the call instruction: a kernel address, or an offset in the binary's file. */
	u64 address;
	struct binary *binary; /* NULL in the kernel, and where the mapping is not known */
};

/* Equal stacks of different processes are one, so pointers to them can be compared. */
struct stack {
	u32 index; /* counts from 0 */
	u16 nr_kernel;
	u16 nr_user;
	UT_hash_handle hh;
	struct frame frames[]; /* the kernel's, then the user's; innermost first */
};

/* A stack in words, innermost first, without the frames of the tracing itself. */
struct stack_names {
	size_t count;
	size_t nr_kernel; /* these come first */
	const char *names[2 * MAX_STACK_DEPTH];
};

struct stacks;

/* Call it from tracer_ops.attach. Returns NULL after an error message. */
struct stacks *stacks_open(struct tracer *tracer);
void stacks_free(struct stacks *stacks);

/* NULL for STACK_LOST. The stack lasts until stacks_free(). */
const struct stack *stacks_get(struct stacks *stacks, u64 id);

/*
 * Keeps memory flat while processes come and go. Call it whenever all the ids that the program had
 * taken by the call before have been looked up: it forgets those of processes that are long gone.
 */
void stacks_expire(struct stacks *stacks);

/* The running kernel's symbols. The first call reads them, which takes tens of milliseconds. */
const struct symtab *stacks_kernel_symbols(struct stacks *stacks);

/*
 * Names are demangled, and are raw bytes that last until stacks_free(). A frame without a symbol
 * is "[libc.so.6]", or "[unknown]". A NULL @stack has no names.
 */
void stacks_name(struct stacks *stacks, const struct stack *stack, struct stack_names *names);

/* Whether the user half broke off at once, as it does in code without frame pointers. */
static inline bool stack_lacks_frame_pointers(const struct stack *stack)
{
	return stack->nr_user == 1;
}
