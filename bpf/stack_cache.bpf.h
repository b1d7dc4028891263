/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * Stack capture for the scheduler's tracepoints, mostly without the kernel's unwinder, which on
 * x86 searches the ORC tables for every frame.
 *
 * Each return address fixes where the next one lies. So once a stack has been unwound, finding the
 * same return addresses at the same distances from the tracepoint shows that it is the same stack.
 * The unwinder does not say where it found them: we note every word that equals one, and strike
 * off those that prove to be leftovers. The true places always remain.
 */
#pragma once

#include "stacks.bpf.h"

#ifdef __TARGET_ARCH_x86

#define NR_KNOWN_STACKS 128
#define KNOWN_FRAMES 28
#define MAX_PLACES 56
#define MAX_STACK_WORDS 512
#define SCAN_STEP 32
/* Those of the program and its caller lie below the tracepoint's arguments, and never change. */
#define TRACING_FRAMES 3
/* Learning costs as much as unwinding, so an entry gives way only after this many misses. */
#define PATIENCE 16

struct known_stack {
	u64 key;
	u64 frames[KNOWN_FRAMES];
	u32 nr_frames;
	u32 nr_places;
	u32 needed; /* a bit for each frame that must have a place */
	u16 patience;
	bool usable;
	struct place {
		u32 bit; /* of its frame; 0 once it is struck off */
		u16 word;
		u16 frame;
	} places[MAX_PLACES];
};

struct {
	__uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
	__uint(max_entries, NR_KNOWN_STACKS);
	__type(key, u32);
	__type(value, struct known_stack);
} known_stacks SEC(".maps");

INLINE struct known_stack *known_stack_at(u64 key)
{
	u32 index = key % NR_KNOWN_STACKS;

	return bpf_map_lookup_elem(&known_stacks, &index);
}

INLINE u64 stack_word(u64 bottom, u64 index)
{
	u64 word;

	bpf_probe_read_kernel(&word, sizeof(word), (void *)(bottom + index * sizeof(word)));
	return word;
}

INLINE bool place_holds(const struct known_stack *known, const struct place *place, u64 bottom)
{
	u64 frame = place->frame;

	barrier_var(frame);
	return frame < KNOWN_FRAMES && known->frames[frame] == stack_word(bottom, place->word);
}

/* If the stack from @bottom up is the one known by @key, copies it and returns its depth. */
__noinline u32 known_stack_recall(u64 key, u64 bottom, u32 index)
{
	struct stack_buffer *buffer = bpf_map_lookup_elem(&stack_buffers, &index);
	struct known_stack *known = known_stack_at(key);

	if (!buffer || !known || known->key != key || !known->usable)
		return 0;
	for (u64 i = 0; i < MAX_PLACES && i < known->nr_places; i++) {
		if (known->places[i].bit && !place_holds(known, &known->places[i], bottom))
			return 0;
	}
	__builtin_memcpy(buffer->record.addresses, known->frames, sizeof(known->frames));
	known->patience = PATIENCE;
	return known->nr_frames;
}

__noinline int known_stack_prune(u64 key, u64 bottom)
{
	struct known_stack *known = known_stack_at(key);

	if (!known)
		return 0;
	for (u64 i = 0; i < MAX_PLACES && i < known->nr_places; i++) {
		if (!place_holds(known, &known->places[i], bottom))
			known->places[i].bit = 0;
	}
	return 0;
}

__noinline int known_stack_judge(u64 key)
{
	struct known_stack *known = known_stack_at(key);
	u32 placed = 0;

	if (!known)
		return 0;
	for (u64 i = 0; i < MAX_PLACES && i < known->nr_places; i++)
		placed |= known->places[i].bit;
	known->usable = known->nr_places <= MAX_PLACES && !(known->needed & ~placed);
	return 0;
}

INLINE void place_add(struct known_stack *known, u64 word, u64 frame)
{
	u64 count = known->nr_places++;

	barrier_var(count);
	if (count < MAX_PLACES)
		known->places[count] = (struct place){ 1U << frame, word, frame };
}

/* Returns whether there are words left. A frame that recurs gets no place, so is never trusted. */
__noinline int known_stack_scan(u64 key, u64 bottom, u64 at, u64 nr_words)
{
	struct known_stack *known = known_stack_at(key);
	u64 word = stack_word(bottom, at);

	/* All code, that of modules too, is in the top 2 GB. */
	if (!known || word >> 31 != ~0ULL >> 31)
		return at + 1 < nr_words;
	for (u64 i = 0; i < KNOWN_FRAMES && i < known->nr_frames; i++) {
		if (known->frames[i] == word) {
			place_add(known, at, i);
			break;
		}
	}
	return at + 1 < nr_words;
}

/* In two levels, since the verifier walks every turn of a loop. */
__noinline int known_stack_scan_some(u64 key, u64 bottom, u64 from, u64 nr_words)
{
	for (u64 i = 0; i < SCAN_STEP; i++) {
		if (!known_stack_scan(key, bottom, from + i, nr_words))
			return false;
	}
	return true;
}

__noinline int known_stack_is_in(u64 key, u32 index)
{
	struct stack_buffer *buffer = bpf_map_lookup_elem(&stack_buffers, &index);
	struct known_stack *known = known_stack_at(key);

	if (!buffer || !known || known->key != key || known->nr_frames != buffer->record.nr_kernel)
		return false;
	for (u64 i = 0; i < KNOWN_FRAMES && i < known->nr_frames; i++) {
		if (known->frames[i] != buffer->record.addresses[i])
			return false;
	}
	return true;
}

/* The unwinder has put the stack from @bottom up into a buffer. */
__noinline int known_stack_learn(u64 key, u64 bottom, u64 nr_words, u32 index, bool in_syscall)
{
	struct stack_buffer *buffer = bpf_map_lookup_elem(&stack_buffers, &index);
	struct known_stack *known = known_stack_at(key);

	if (!buffer || !known || buffer->record.nr_kernel <= TRACING_FRAMES + 1 ||
	    buffer->record.nr_kernel > KNOWN_FRAMES)
		return 0;
	if (known_stack_is_in(key, index))
		return known->usable ? known_stack_prune(key, bottom) + known_stack_judge(key) : 0;
	if (known->patience--)
		return 0;
	known->key = key;
	known->patience = PATIENCE;
	known->nr_frames = buffer->record.nr_kernel;
	known->nr_places = 0;
	/* A system call's first function moves the stack by a random amount. It has one caller. */
	known->needed = (1U << (known->nr_frames - in_syscall)) - (1U << TRACING_FRAMES);
	__builtin_memcpy(known->frames, buffer->record.addresses, sizeof(known->frames));
	for (u64 at = 0; at < MAX_STACK_WORDS && known_stack_scan_some(key, bottom, at, nr_words);
	     at += SCAN_STEP)
		;
	return known_stack_judge(key);
}

/*
 * Like stack_capture() of both halves. Only for tp_btf programs that run with interrupts off;
 * each tracepoint passes a @hook number of its own.
 */
INLINE u64 stack_capture_in_scheduler(void *ctx, u64 hook)
{
	struct task_struct *p = bpf_get_current_task_btf();
	struct pt_regs___stacks *regs = (void *)bpf_task_pt_regs(p);
	u64 bottom = address_of(ctx), nr_words = (address_of(regs) - bottom) / sizeof(u64);
	bool in_syscall = p->mm && (long)regs->orig_ax >= 0;
	u32 index = stack_buffer_claim();
	struct stack_buffer *buffer = bpf_map_lookup_elem(&stack_buffers, &index);
	u64 key, nr_kernel;

	if (!buffer)
		return STACK_LOST;
	/*
	 * In a system call the key is only a guess at the stack. Elsewhere it has the depth, which
	 * shows that the stack ends where the known one does: an exception can nest in another.
	 */
	key = in_syscall ? regs->orig_ax << 24 | (regs->ip & 0xfff) << 12 | (regs->sp & 0xfff)
			 : ~nr_words;
	key = stack_hash(hook << 56, key);
	nr_kernel = known_stack_recall(key, bottom, index);
	/* An interrupt's own stack fails the test of the depth. */
	if (!nr_kernel || nr_words > MAX_STACK_WORDS) {
		buffer->record.nr_kernel = nr_kernel = stack_read(ctx, buffer->record.addresses, 0);
		if (nr_words <= MAX_STACK_WORDS)
			known_stack_learn(key, bottom, nr_words, index, in_syscall);
	}
	return stack_complete(ctx, index, buffer, nr_kernel, true);
}

#else

/* arm64 follows frame pointers, which is cheap as it is. */
INLINE u64 stack_capture_in_scheduler(void *ctx, u64 hook)
{
	return stack_capture(ctx, STACK_KERNEL | STACK_USER);
}

#endif
