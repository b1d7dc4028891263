// SPDX-License-Identifier: BSD-2-Clause
/* Receives stacks from BPF, and ties their user addresses to files while the process lives. */
#include "symbols/stacks.h"

#include <sys/uio.h>

#include "symbols/kernel.h"
#include "symbols/mappings.h"
#include "symbols/names.h"

#define MAX_TRACING_FRAMES 6
#define NEW_IDS_PER_SWEEP 4096

struct stack_id {
	u64 id;
	const struct stack *stack;
	u32 pid; /* 0 if any process may have it */
	u32 sweeps_dead;
	UT_hash_handle hh;
};

struct stacks {
	struct ring_buffer *ring;
	struct mappings *mappings;
	struct stack_id *ids;
	size_t nr_new_ids;
	struct stack *table;
	struct frame_names names;
	struct symtab kernel;
	bool kernel_loaded;
};

static const struct stack *intern(struct stacks *stacks, const struct frame *frames, u16 nr_kernel,
				  u16 nr_user)
{
	size_t size = (nr_kernel + nr_user) * sizeof(*frames);
	struct stack *stack;

	HASH_FIND(hh, stacks->table, frames, size, stack);
	if (stack)
		return stack;
	stack = xcalloc(1, sizeof(*stack) + size);
	*stack = (struct stack){ HASH_COUNT(stacks->table), nr_kernel, nr_user };
	memcpy(stack->frames, frames, size);
	HASH_ADD(hh, stacks->table, frames, size, stack);
	return stack;
}

/* BPF cannot read the memory of a task other than the current one. */
static void follow_frame_pointer(struct stack_record *record)
{
	struct {
		u64 next;
		u64 return_address;
	} frame;
	struct iovec to = { &frame, sizeof(frame) };

	for (u64 at = record->frame_pointer; at && record->nr_user < MAX_STACK_DEPTH;) {
		struct iovec from = { (void *)at, sizeof(frame) };

		if (process_vm_readv(record->pid, &to, 1, &from, 1, 0) != sizeof(frame))
			break;
		record->addresses[record->nr_kernel + record->nr_user++] = frame.return_address;
		at = frame.next > at ? frame.next : 0;
	}
}

/* A return address may already be the next function's, so frames point one byte before it. */
static const struct stack *resolve(struct stacks *stacks, const struct stack_record *record)
{
	struct frame frames[2 * MAX_STACK_DEPTH];
	u16 nr_user;

	for (u16 i = 0; i < record->nr_kernel; i++)
		frames[i] = (struct frame){ record->addresses[i] - !!i };
	for (nr_user = 0; nr_user < record->nr_user; nr_user++) {
		u64 address = record->addresses[record->nr_kernel + nr_user] - !!nr_user;
		const struct mapping *mapping =
			mappings_find(stacks->mappings, record->pid, address, record->time_ns);

		/* Past a function without a frame pointer, the chain leads into data. */
		if (!mapping && nr_user && frames[record->nr_kernel].binary)
			break;
		frames[record->nr_kernel + nr_user] =
			mapping ? (struct frame){ address - mapping->start + mapping->offset,
						  mapping->binary }
				: (struct frame){ 0 };
	}
	return intern(stacks, frames, record->nr_kernel, nr_user);
}

static struct stack_id *find_id(const struct stacks *stacks, u64 id)
{
	struct stack_id *entry;

	HASH_FIND(hh, stacks->ids, &id, sizeof(id), entry);
	return entry;
}

static int on_stack(void *context, void *data, size_t size)
{
	struct stacks *stacks = context;
	struct stack_record record;
	struct stack_id *entry;

	memcpy(&record, data, size);
	if (find_id(stacks, record.id))
		return 0;
	follow_frame_pointer(&record);
	entry = xcalloc(1, sizeof(*entry));
	entry->id = record.id;
	entry->pid = record.nr_user ? record.pid : 0;
	stacks->nr_new_ids++;
	entry->stack = resolve(stacks, &record);
	HASH_ADD(hh, stacks->ids, id, sizeof(entry->id), entry);
	return 0;
}

static int receive(void *context)
{
	ring_buffer__consume(((struct stacks *)context)->ring);
	return 0;
}

struct stacks *stacks_open(struct tracer *tracer)
{
	struct stacks *stacks = xcalloc(1, sizeof(*stacks));

	stacks->ring = ring_buffer__new(
		bpf_object__find_map_fd_by_name(*tracer->object->obj, "new_stacks"), on_stack,
		stacks, NULL);
	if (stacks->ring)
		stacks->mappings = mappings_watch(tracer->run);
	else
		say("cannot map the ring buffer for stacks: %m");
	if (!stacks->mappings) {
		stacks_free(stacks);
		return NULL;
	}
	run_watch(tracer->run, ring_buffer__epoll_fd(stacks->ring), receive, stacks);
	return stacks;
}

void stacks_free(struct stacks *stacks)
{
	if (!stacks)
		return;
	ring_buffer__free(stacks->ring);
	hash_destroy(stacks->ids, free);
	hash_destroy(stacks->table, free);
	frame_names_free(&stacks->names);
	symtab_free(&stacks->kernel);
	mappings_free(stacks->mappings);
	free(stacks);
}

const struct stack *stacks_get(struct stacks *stacks, u64 id)
{
	const struct stack_id *entry = find_id(stacks, id);

	/* It has been sent, but may lie behind a record that another CPU is still writing. */
	for (int tries = 0; !entry && id != STACK_LOST && tries < 100; tries++) {
		if (tries)
			nanosleep(&(struct timespec){ .tv_nsec = 100 * NSEC_PER_USEC }, NULL);
		receive(stacks);
		entry = find_id(stacks, id);
	}
	return entry ? entry->stack : NULL;
}

void stacks_expire(struct stacks *stacks)
{
	u32 living = 0; /* a process's ids mostly follow each other */

	if (stacks->nr_new_ids < NEW_IDS_PER_SWEEP)
		return;
	stacks->nr_new_ids = 0;
	for (struct stack_id *entry = stacks->ids, *next; entry; entry = next) {
		next = entry->hh.next;
		if (entry->pid && !entry->sweeps_dead &&
		    (entry->pid == living || process_lives(entry->pid))) {
			living = entry->pid;
			continue;
		}
		if (!entry->pid || ++entry->sweeps_dead <= 2)
			continue;
		/* NOLINTNEXTLINE(clang-analyzer-*): the table holds @entry */
		HASH_DEL(stacks->ids, entry);
		free(entry);
	}
}

const struct symtab *stacks_kernel_symbols(struct stacks *stacks)
{
	struct symtab *kernel = &stacks->kernel;

	if (!stacks->kernel_loaded && !kernel_symbols_load(kernel, NULL) &&
	    !kernel->symbols[kernel->count - 1].address)
		say("kernel frames have no names, as /proc/kallsyms hides their addresses: "
		    "that needs CAP_SYSLOG, and kernel.kptr_restrict below 2");
	stacks->kernel_loaded = true;
	return kernel;
}

void stacks_name(struct stacks *stacks, const struct stack *stack, struct stack_names *names)
{
	names->count = names->nr_kernel = 0;
	if (!stack)
		return;
	for (u16 i = 0; i < stack->nr_kernel; i++) {
		const char *name =
			kernel_frame_name(stacks_kernel_symbols(stacks), stack->frames[i].address);

		names->names[names->count++] = name;
		/* BPF programs have names only under net.core.bpf_jit_kallsyms. */
		if (i < MAX_TRACING_FRAMES && kernel_symbol_is_tracing(name))
			names->count = 0;
	}
	names->nr_kernel = names->count;
	for (u16 i = stack->nr_kernel; i < stack->nr_kernel + stack->nr_user; i++)
		names->names[names->count++] = user_frame_name(
			&stacks->names, stack->frames[i].binary, stack->frames[i].address);
}
