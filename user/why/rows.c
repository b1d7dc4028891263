// SPDX-License-Identifier: BSD-2-Clause
/* The rows of `why`. */
#include "why/holders.h"
#include "why/json.h"

#define TABLE_BAR_WIDTH 16

const char *cause_name(enum cause_kind kind)
{
	static const char *const names[NR_CAUSES] = {
		"none",	   "quota",	"neighbour",  "own-threads",
		"pinning", "imbalance", "interrupts", "steal",
	};

	return names[kind];
}

const char *part_name(enum part part)
{
	static const char *const names[NR_PARTS] = {
		"running", "queued", "throttled", "io", "blocked", "sleeping", "unknown",
	};

	return names[part];
}

const char *irq_name(u32 kind)
{
	static const char *const names[NR_IRQ_KINDS] = {
		"HI",	   "TIMER", "NET_TX",  "NET_RX", "BLOCK",   "IRQ_POLL",
		"TASKLET", "SCHED", "HRTIMER", "RCU",	 "hardirq",
	};

	return names[kind];
}

u64 why_wall_ns(const struct why_row *row)
{
	u64 ns = 0;

	for (int part = 0; part < NR_PARTS; part++)
		ns += row->sums.part_ns[part];
	return ns;
}

u64 why_waiting_ns(const struct why_row *row)
{
	return row->sums.part_ns[PART_QUEUED] + row->sums.part_ns[PART_THROTTLED];
}

u64 why_held_up_ns(const struct why_row *row)
{
	return row->sums.part_ns[PART_IO] + row->sums.part_ns[PART_BLOCKED];
}

u64 why_wanted_ns(const struct why_row *row)
{
	return why_waiting_ns(row) + row->sums.part_ns[PART_RUNNING];
}

void why_draw_account(const struct why_row *row, char *bar, size_t width)
{
	u64 wall = why_wall_ns(row), sum = 0;
	size_t at = 0;

	for (int part = 0; part < NR_PARTS && wall; part++) {
		sum += row->sums.part_ns[part];
		while (at < width && (double)at + 0.5 <= (double)sum / wall * width)
			bar[at++] = PART_SYMBOLS[part];
	}
	bar[at] = '\0';
}

static void merge_sums(void *into, const void *from)
{
	for (size_t at = 0; at < sizeof(struct why_sums); at += sizeof(u64))
		merge_sum.merge((char *)into + at, (const char *)from + at);
}

void worst_add(struct long_wait worst[NR_WORST], const struct long_wait *wait)
{
	struct long_wait *place = worst_make_room(worst, wait->ns);

	if (place)
		*place = *wait;
}

static void merge_worst(void *into, const void *from)
{
	for (int i = 0; i < NR_WORST; i++)
		worst_add(into, (const struct long_wait *)from + i);
}

static void merge_votes(void *into, const void *from)
{
	const struct majority *vote = from;
	struct majority *leader = into;

	if (leader->id == vote->id)
		leader->lead_ns += vote->lead_ns;
	else if (leader->lead_ns >= vote->lead_ns)
		leader->lead_ns -= vote->lead_ns;
	else
		*leader = (struct majority){ vote->id, vote->lead_ns - leader->lead_ns };
}

static void add_holders(struct why_row *row, const struct why_tally *tally, enum kinship kinship)
{
	const struct identity *who = &tally->head.who;
	bool mostly_own = tally->sums.behind_own_ns > tally->sums.behind_neighbour_ns;

	for (int i = 0; i < TALLY_HOLDERS + TALLY_NAMES; i++) {
		const struct held *held =
			i < TALLY_HOLDERS ? &tally->holders[i] : &tally->names[i - TALLY_HOLDERS];
		const struct holder *holder = &held->holder;
		bool own = i >= TALLY_HOLDERS && kinship == KIN_PROCESS
				   ? mostly_own && holder->cgroup == who->cgroup
				   : holder_is_kin(holder, who, kinship);

		blamed_add(&row->holders, blamed_of(holder).kind, holder, held->ns, own);
	}
	for (int i = 0; i < TALLY_CGROUPS; i++) {
		u64 id = tally->cgroups[i].id;

		blamed_add(&row->holders, id ? BLAMED_CGROUP : BLAMED_IDLE,
			   &(struct holder){ .cgroup = id }, tally->cgroups[i].ns,
			   id == who->cgroup && (kinship == KIN_CGROUP || mostly_own));
	}
}

void why_row_add(struct why_row *row, const struct why_tally *tally, enum kinship kinship)
{
	const u64 *part_ns = tally->sums.part_ns;
	u64 cgroup = tally->head.who.cgroup;

	merge_sums(&row->sums, &tally->sums);
	row->delay.has_hist = true;
	if (tally->delay.count)
		dist_add_series(&row->delay, &tally->delay, &tally->hist);
	merge_worst(row->worst, tally->worst);
	add_holders(row, tally, kinship);
	row->peak_running = max_u64(row->peak_running, tally->peak_running);
	if (tally->prio)
		merge_votes(&row->prio, &(struct majority){ tally->prio, part_ns[PART_QUEUED] });
	if (!cgroup)
		return;
	merge_votes(&row->waiting_in, &(struct majority){ cgroup, part_ns[PART_QUEUED] });
	merge_votes(&row->throttled_in, &(struct majority){ cgroup, part_ns[PART_THROTTLED] });
}

enum figure {
	WALL,
	WAITING,
	SHARE,
	MAX,
	BAR,
	CAUSE,
	CAUSE_SHARE,
	OTHER_CAUSES,
	HOLDERS,
};

static struct cell figure(const struct report *report, const struct row *row,
			  const struct column *column)
{
	static char bar[TABLE_BAR_WIDTH + 1];
	const struct why_row *data = row->data;

	switch (column->argument) {
	case WALL:
		return cell_number(CELL_DURATION, why_wall_ns(data));
	case WAITING:
		return cell_number(CELL_DURATION, why_waiting_ns(data));
	case SHARE:
		return cell_share(why_waiting_ns(data), why_wanted_ns(data));
	case MAX:
		return (struct cell){ CELL_DURATION, data->worst[0].cut || data->worst[0].open,
				      .number = data->worst[0].ns };
	case BAR:
		why_draw_account(data, bar, TABLE_BAR_WIDTH);
		return cell_text(bar);
	case CAUSE:
		return cell_text(cause_name(data->verdict.causes[0]));
	case CAUSE_SHARE:
		return (struct cell){ CELL_SHARE,
				      .real = data->verdict.shares[data->verdict.causes[0]] };
	case OTHER_CAUSES:
		return (struct cell){ CELL_JSON, .json = json_of_other_causes(&data->verdict) };
	default:
		return (struct cell){ CELL_JSON,
				      .json = json_of_holders(report->machine, &data->holders,
							      JSON_ROW_HOLDERS) };
	}
}

static bool is_dull(const struct row *row)
{
	return !why_wanted_ns(row->data);
}

static const struct merger add_sums = { merge_sums };
static const struct merger keep_worst = { merge_worst };
static const struct merger count_votes = { merge_votes };

#define AT(field) .offset = offsetof(struct why_row, field)
#define SUM(field) .type = CELL_DURATION, AT(sums.field)
#define DERIVED(which) .derive = figure, .argument = (which)

static const struct column columns[] = {
	{ .key = "time.wall_ns", DERIVED(WALL) },
	{ "RUNNING", "time.running_ns", "running", "time on a CPU", SUM(part_ns[PART_RUNNING]) },
	{ "QUEUED", "time.queued_ns", "queued", "time ready to run, and waiting for a CPU",
	  SUM(part_ns[PART_QUEUED]) },
	{ "THROTTLED", "time.throttled_ns", "throttled", "time ready to run, and held by a quota",
	  SUM(part_ns[PART_THROTTLED]) },
	{ .key = "time.io_ns", .sort = "io", SUM(part_ns[PART_IO]) },
	{ .key = "time.blocked_ns", .sort = "blocked", SUM(part_ns[PART_BLOCKED]) },
	{ .key = "time.sleeping_ns", SUM(part_ns[PART_SLEEPING]) },
	{ .key = "time.unknown_ns", SUM(part_ns[PART_UNKNOWN]) },
	{ .sort = "waiting", DERIVED(WAITING) },
	{ "WAITED", "waiting_share", "share",
	  "queued and throttled time, as a share of those and running time", DERIVED(SHARE) },
	{ "MAX", "worst_ns", "max", "longest wait; \">\" marks one cut by the start or the end",
	  DERIVED(MAX) },
	{ "CAUSE", "cause.kind", .help = "the main cause of the waiting", .type = CELL_TEXT,
	  DERIVED(CAUSE) },
	{ "WALL TIME", .type = CELL_TEXT, DERIVED(BAR),
	  .help = "# running, Q queued, T throttled, I in I/O, B blocked, . sleeping, ? unknown" },
	{ .key = "cause.share", DERIVED(CAUSE_SHARE) },
	{ .key = "cause.others", .type = CELL_JSON, DERIVED(OTHER_CAUSES) },
	{ .key = "user_ns", SUM(user_ns) },
	{ .key = "system_ns", SUM(system_ns) },
	{ .key = "memory_stall_ns", SUM(memory_stall_ns) },
	{ .key = "delay", STORED_DIST(struct why_row, delay) },
	{ .sort = "switch", FIGURE_OF(struct why_row, delay, DIST_COUNT) },
	{ .key = "holders", .type = CELL_JSON, DERIVED(HOLDERS) },

	{ AT(sums), .merger = &add_sums },
	{ AT(worst), .merger = &keep_worst },
	{ AT(holders), .merger = &merge_blamed },
	{ AT(waiting_in), .merger = &count_votes },
	{ AT(throttled_in), .merger = &count_votes },
	{ AT(prio), .merger = &count_votes },
	{ AT(peak_running), .merger = &merge_max },
};

const struct schema why_schema = {
	.tool = "why",
	.title = "Waiting",
	.data_size = sizeof(struct why_row),
	.columns = columns,
	.nr_columns = ARRAY_SIZE(columns),
	.default_sort = "waiting,running",
	.is_dull = is_dull,
};
