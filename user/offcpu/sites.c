// SPDX-License-Identifier: BSD-2-Clause
/* Turns the program's stack ids into sites. */
#include "offcpu/sites.h"

#include <zlib.h>

const char *const off_state_names[NR_OFF_STATES + 1] = {
	[OFF_SLEEPING] = "sleeping", [OFF_BLOCKED] = "blocked", [OFF_IO] = "io",
	[OFF_IDLE] = "idle",	     [OFF_STOPPED] = "stopped", [OFF_PREEMPTED] = "preempted",
};

/* Spares the naming of stacks that were seen before. */
struct shortcut {
	struct shortcut_key {
		const struct stack *stack, *waker_stack;
		u64 waker_words[2];
		u64 state;
	} key;
	const struct site *site;
	UT_hash_handle hh;
};

struct sites {
	struct stacks *stacks;
	struct shortcut *shortcuts;
	struct site *table; /* keyed by all its names, each ended by a zero */
	struct site **items;
	size_t count;
};

struct sites *sites_new(struct stacks *stacks)
{
	struct sites *sites = xcalloc(1, sizeof(*sites));

	sites->stacks = stacks;
	*array_push(sites->items, sites->count) = NULL;
	return sites;
}

static bool is_among(const char *name, const char *const *prefixes)
{
	while (*prefixes && strncmp(name, *prefixes, strlen(*prefixes)) != 0)
		prefixes++;
	return *prefixes;
}

/* Every block ends in these, so they say nothing. */
static size_t count_scheduler_frames(const struct stack_names *stack)
{
	size_t count = 0;

	while (count + 1 < stack->nr_kernel && (!strcmp(stack->names[count], "__schedule") ||
						!strcmp(stack->names[count], "schedule")))
		count++;
	return count;
}

/* A packet for loopback or a veth is received in a softirq, which its sender runs at once. */
static bool is_local_delivery(const struct stack_names *stack, size_t softirq)
{
	static const char *const runners[] = { "do_softirq", "__local_bh_enable_ip", NULL };
	bool local = false, by_task = false;

	for (size_t i = 0; i < stack->nr_kernel; i++) {
		local |= i < softirq && !strcmp(stack->names[i], "process_backlog");
		by_task |= i > softirq && is_among(stack->names[i], runners);
	}
	return local && by_task;
}

/* An interrupt borrows the stack of a task that has nothing to do with it: cut that off. */
static const char *cut_at_interrupt(struct stack_names *stack)
{
	static const char *const soft[] = { "handle_softirqs", "__do_softirq", NULL };
	static const char *const hard[] = { "asm_sysvec_",   "asm_common_interrupt", "fred_extint",
					    "el0_interrupt", "el1_interrupt",	     NULL };

	for (size_t i = 0; i < stack->nr_kernel; i++) {
		bool is_soft = is_among(stack->names[i], soft);

		if (is_soft ? !is_local_delivery(stack, i) : is_among(stack->names[i], hard)) {
			stack->count = stack->nr_kernel = i + 1;
			return is_soft ? "(softirq)" : "(interrupt)";
		}
	}
	return NULL;
}

static struct frames frames_of(struct stack_names *stack, size_t skipped)
{
	return (struct frames){ stack->names + skipped, stack->count - skipped,
				stack->nr_kernel - skipped };
}

static void describe_frames(FILE *key, const struct frames *frames)
{
	fprintf(key, "%u %u%c", frames->count, frames->nr_kernel, '\0');
	for (u16 i = 0; i < frames->count; i++)
		fwrite_unlocked(frames->names[i], 1, strlen(frames->names[i]) + 1, key);
}

static void keep_names(struct frames *frames)
{
	frames->names = memcpy(xcalloc(frames->count + 1, sizeof(char *)), frames->names,
			       frames->count * sizeof(char *));
}

static const struct site *intern(struct sites *sites, const struct site *draft)
{
	struct site *site;
	size_t size;
	char *text;
	FILE *key = xopen_memstream(&text, &size);
	unsigned int hash;

	fprintf(key, "%s%c%u ", draft->waker ?: "", '\0', draft->state);
	describe_frames(key, &draft->stack);
	describe_frames(key, &draft->waker_stack);
	if (fclose(key))
		out_of_memory();
	/* Far quicker than uthash's own on keys of this length. */
	hash = crc32(0, (const u8 *)text, size);
	HASH_FIND_BYHASHVALUE(hh, sites->table, text, size, hash, site);
	if (!site) {
		site = xcalloc(1, sizeof(*site) + size);
		*site = *draft;
		site->item = sites->count;
		memcpy(site + 1, text, size);
		site->waker = draft->waker ? (const char *)(site + 1) : NULL;
		keep_names(&site->stack);
		keep_names(&site->waker_stack);
		HASH_ADD_KEYPTR_BYHASHVALUE(hh, sites->table, site + 1, size, hash, site);
		*array_push(sites->items, sites->count) = site;
	}
	free(text);
	return site;
}

static const struct site *name_site(struct sites *sites, const struct shortcut_key *key,
				    const char *waker)
{
	struct stack_names stack, waker_stack;
	struct site draft = { .state = key->state };

	stacks_name(sites->stacks, key->stack, &stack);
	stacks_name(sites->stacks, key->waker_stack, &waker_stack);
	draft.waker = cut_at_interrupt(&waker_stack) ?: *waker ? waker : NULL;
	draft.stack = frames_of(&stack, count_scheduler_frames(&stack));
	draft.waker_stack = frames_of(&waker_stack, 0);
	if (key->stack && stack_lacks_frame_pointers(key->stack)) {
		const struct binary *binary = key->stack->frames[key->stack->nr_kernel].binary;

		draft.frameless = binary ? basename(binary->path) : "unknown code";
	}
	return intern(sites, &draft);
}

const struct site *sites_find(struct sites *sites, const struct block_site *raw)
{
	struct shortcut_key key;
	struct shortcut *shortcut;
	char waker[COMM_LEN] = { 0 };

	memset(&key, 0, sizeof(key));
	memcpy(waker, raw->waker, strnlen(raw->waker, COMM_LEN - 1));
	memcpy(key.waker_words, waker, COMM_LEN);
	key.stack = stacks_get(sites->stacks, raw->stack);
	key.waker_stack = stacks_get(sites->stacks, raw->waker_stack);
	key.state = raw->state;
	HASH_FIND(hh, sites->shortcuts, &key, sizeof(key), shortcut);
	if (!shortcut) {
		shortcut = xcalloc(1, sizeof(*shortcut));
		shortcut->key = key;
		shortcut->site = name_site(sites, &key, waker);
		HASH_ADD(hh, sites->shortcuts, key, sizeof(key), shortcut);
	}
	return shortcut->site;
}

const struct site *sites_item(const struct sites *sites, u64 item)
{
	return sites->items[item];
}

static void free_site(struct site *site)
{
	free(site->stack.names);
	free(site->waker_stack.names);
	free(site);
}

void sites_free(struct sites *sites)
{
	if (!sites)
		return;
	hash_destroy(sites->shortcuts, free);
	hash_destroy(sites->table, free_site);
	free(sites->items);
	free(sites);
}
