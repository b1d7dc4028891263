// SPDX-License-Identifier: BSD-2-Clause
/* The lists of those who held the CPU. */
#include "why/holders.h"

#include <sched.h>

/* So that a list stays small, the lightest are known only by name, and then only by cgroup. */
#define MAX_WITH_PID 256
#define MAX_NAMED 512
#define LARGEST 8

#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

static int by_identity(const void *left, const void *right)
{
	const struct blamed *a = left, *b = right;

	return COMPARE(a->kind, b->kind) ?: COMPARE(a->holder.cgroup, b->holder.cgroup) ?:
	       strcmp(a->holder.comm, b->holder.comm) ?: COMPARE(a->holder.pid, b->holder.pid);
}

static int by_time(const void *left, const void *right)
{
	const struct blamed *a = left, *b = right;

	return COMPARE(b->ns, a->ns) ?: by_identity(a, b);
}

static void merge_equals(struct blamed_list *list, bool any_pid)
{
	size_t kept = 0;

	if (!list->count)
		return;
	qsort(list->all, list->count, sizeof(*list->all), by_identity);
	for (size_t i = 1; i < list->count; i++) {
		struct blamed *last = &list->all[kept], next = list->all[i];

		if (any_pid)
			next.holder.pid = last->holder.pid;
		if (by_identity(last, &next)) {
			list->all[++kept] = list->all[i];
			continue;
		}
		/* The entry without a pid sorts first, and does not hide a process that outweighs
		 * it. */
		if (!last->holder.pid && next.ns > last->ns)
			last->holder.pid = list->all[i].holder.pid;
		last->ns += next.ns;
		last->own_ns += next.own_ns;
		last->processes += any_pid ? next.processes : 0;
	}
	list->merged = list->count = kept + 1;
	for (size_t i = 0; i < list->count; i++)
		list->all[i].own = list->all[i].own_ns > list->all[i].ns / 2;
	qsort(list->all, list->count, sizeof(*list->all), by_time);
}

static void forget_task(struct blamed *blamed)
{
	if (blamed->kind != BLAMED_TASK)
		return;
	blamed->kind = BLAMED_CGROUP;
	blamed->holder = (struct holder){ .cgroup = blamed->holder.cgroup };
}

static void add(struct blamed_list *list, const struct blamed *blamed)
{
	/* Most time goes to the few that were largest at the last merge. */
	for (size_t i = 0; i < min_u64(list->merged, LARGEST); i++) {
		struct blamed *known = &list->all[i];

		if (known->holder.key == blamed->holder.key && !by_identity(known, blamed)) {
			known->ns += blamed->ns;
			known->own_ns += blamed->own_ns;
			return;
		}
	}
	*array_push(list->all, list->count) = *blamed;
	if (list->count < 2 * list->merged + 16)
		return;
	merge_equals(list, false);
	if (list->count <= MAX_WITH_PID)
		return;
	for (size_t i = MAX_WITH_PID; i < list->count; i++)
		list->all[i].holder.pid = 0;
	merge_equals(list, false);
	for (size_t i = MAX_NAMED; i < list->count; i++)
		forget_task(&list->all[i]);
}

void blamed_add(struct blamed_list *list, enum blamed_kind kind, const struct holder *holder,
		u64 ns, bool own)
{
	struct blamed blamed = { kind, .ns = ns };

	if (kind == BLAMED_TASK || kind == BLAMED_CGROUP) {
		blamed.holder = *holder;
		blamed.holder.comm[COMM_LEN - 1] = '\0';
		blamed.own_ns = own ? ns : 0;
	}
	if (ns)
		add(list, &blamed);
}

static void merge_lists(void *into, const void *from)
{
	const struct blamed_list *other = from;

	for (size_t i = 0; i < other->count; i++)
		add(into, &other->all[i]);
}

static void release_list(void *list)
{
	free(((struct blamed_list *)list)->all);
}

const struct merger merge_blamed = { merge_lists, release_list };

u64 blamed_total_ns(const struct blamed_list *list)
{
	u64 ns = 0;

	for (size_t i = 0; i < list->count; i++)
		ns += list->all[i].ns;
	return ns;
}

void blamed_finish(struct blamed_list *list, u64 queued_ns)
{
	queued_ns -= min_u64(queued_ns, blamed_total_ns(list));
	blamed_add(list, BLAMED_OTHER, NULL, queued_ns, false);
	merge_equals(list, false);
}

struct blamed_list blamed_group(const struct blamed_list *list, bool by_name)
{
	struct blamed_list groups = { xcalloc(list->count, sizeof(*list->all)), list->count };

	for (size_t i = 0; i < list->count; i++) {
		groups.all[i] = list->all[i];
		groups.all[i].more = !list->all[i].holder.pid;
		groups.all[i].processes = !groups.all[i].more;
		if (!by_name)
			forget_task(&groups.all[i]);
	}
	merge_equals(&groups, true);
	return groups;
}

const char *blamed_name(const struct blamed *blamed)
{
	if (blamed->kind == BLAMED_TASK)
		return blamed->holder.comm;
	return blamed->kind == BLAMED_IDLE ? "(idle)" : "(other)";
}

struct blamed blamed_of(const struct holder *holder)
{
	struct blamed blamed = { BLAMED_TASK, *holder };

	blamed.holder.comm[COMM_LEN - 1] = '\0';
	if (holder->flags & (HOLDER_IDLE | HOLDER_UNKNOWN))
		blamed.kind = (holder->flags & HOLDER_IDLE) ? BLAMED_IDLE : BLAMED_OTHER;
	return blamed;
}

struct short_text blamed_class(const struct blamed *blamed)
{
	const struct holder *holder = &blamed->holder;
	struct short_text class = { "" };

	if (blamed->kind != BLAMED_TASK || holder->prio >= REAL_TIME_PRIOS)
		return class;
	if (holder->prio < 0)
		return (struct short_text){ "SCHED_DEADLINE" };
	/* A task of another policy has such a priority on loan, through a lock that it holds. */
	snprintf(class.text, sizeof(class.text), "%s %d",
		 holder->policy == SCHED_RR	? "SCHED_RR"
		 : holder->policy == SCHED_FIFO ? "SCHED_FIFO"
						: "real-time",
		 REAL_TIME_PRIOS - 1 - holder->prio);
	return class;
}
