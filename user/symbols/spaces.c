// SPDX-License-Identifier: BSD-2-Clause
/* What code each process had mapped, and when. */
#include "symbols/spaces.h"

#include "util/alloc.h"

/* In one process. A compiler at run time can go on mapping for ever. */
#define MAX_MAPPINGS 4096

struct space {
	u32 pid;
	u32 parent;
	u64 swept_ns;
	struct mapping *mappings; /* oldest first: a later one hides what it overlaps */
	size_t count;
	UT_hash_handle hh;
};

static struct space *find_space(const struct spaces *spaces, u32 pid)
{
	struct space *space;

	HASH_FIND(hh, spaces->table, &pid, sizeof(pid), space);
	return space;
}

static struct space *make_space(struct spaces *spaces, u32 pid)
{
	struct space *space = find_space(spaces, pid);

	if (!space) {
		space = xcalloc(1, sizeof(*space));
		space->pid = pid;
		HASH_ADD(hh, spaces->table, pid, sizeof(pid), space);
	}
	return space;
}

static void end_mappings(struct space *space, u64 start, u64 end, u64 time_ns)
{
	for (size_t i = 0; i < space->count; i++) {
		struct mapping *mapping = &space->mappings[i];

		if (mapping->start >= start && mapping->end <= end)
			mapping->until_ns = min_u64(mapping->until_ns, time_ns);
	}
}

static void drop_ended(struct spaces *spaces, struct space *space, u64 time_ns)
{
	size_t kept = 0;

	for (size_t i = 0; i < space->count; i++) {
		if (space->mappings[i].until_ns > time_ns)
			space->mappings[kept++] = space->mappings[i];
	}
	spaces->nr_mappings -= space->count - kept;
	space->count = kept;
}

static void append(struct spaces *spaces, struct space *space, struct mapping mapping)
{
	if (space->count == MAX_MAPPINGS) {
		/* The program and its libraries came first, and stay. */
		for (size_t i = MAX_MAPPINGS / 2; i < MAX_MAPPINGS * 3 / 4; i++)
			space->mappings[i].until_ns = 0;
		drop_ended(spaces, space, mapping.from_ns);
	}
	*array_push(space->mappings, space->count) = mapping;
	spaces->nr_mappings++;
}

void spaces_map(struct spaces *spaces, u32 pid, struct mapping mapping)
{
	struct space *space = make_space(spaces, pid);

	end_mappings(space, mapping.start, mapping.end, mapping.from_ns);
	mapping.until_ns = NEVER;
	append(spaces, space, mapping);
}

void spaces_exec(struct spaces *spaces, u32 pid, u64 time_ns)
{
	end_mappings(make_space(spaces, pid), 0, ~0ULL, time_ns);
}

void spaces_fork(struct spaces *spaces, u32 pid, u32 parent, u64 time_ns)
{
	const struct space *from = find_space(spaces, parent);
	struct space *space;

	if (pid == parent)
		return;
	space = make_space(spaces, pid);
	space->parent = parent;
	end_mappings(space, 0, ~0ULL, time_ns);
	for (size_t i = 0; from && i < from->count; i++) {
		struct mapping mapping = from->mappings[i];

		mapping.from_ns = time_ns;
		if (mapping.until_ns == NEVER)
			append(spaces, space, mapping);
	}
}

u32 spaces_parent(const struct spaces *spaces, u32 pid)
{
	const struct space *space = find_space(spaces, pid);

	return space ? space->parent : 0;
}

const struct mapping *spaces_find(const struct spaces *spaces, u32 pid, u64 address, u64 time_ns)
{
	const struct space *space = find_space(spaces, pid);

	for (size_t i = space ? space->count : 0; i-- > 0;) {
		const struct mapping *mapping = &space->mappings[i];

		if (address >= mapping->start && address < mapping->end &&
		    time_ns >= mapping->from_ns && time_ns < mapping->until_ns)
			return mapping;
	}
	return NULL;
}

static void free_space(struct space *space)
{
	free(space->mappings);
	free(space);
}

void spaces_forget(struct spaces *spaces, u32 pid)
{
	struct space *space = find_space(spaces, pid);

	if (space) {
		spaces->nr_mappings -= space->count;
		/* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): the table holds @space */
		HASH_DEL(spaces->table, space);
		free_space(space);
	}
}

void spaces_sweep(struct spaces *spaces, u64 now_ns, bool (*lives)(u32 pid))
{
	for (struct space *space = spaces->table, *next; space; space = next) {
		next = space->hh.next;
		drop_ended(spaces, space, space->swept_ns);
		space->swept_ns = now_ns;
		if (!lives(space->pid))
			end_mappings(space, 0, ~0ULL, now_ns);
		if (!space->count)
			spaces_forget(spaces, space->pid);
	}
}

void spaces_free(struct spaces *spaces)
{
	hash_destroy(spaces->table, free_space);
}
