// SPDX-License-Identifier: BSD-2-Clause
/* The rows of `offcpu`, and their columns. */
#include "offcpu/rows.h"

#include <json-c/json.h>

#include "offcpu/folded.h"

static const struct loss_kind lost_stack = {
	"stack", "stacks that could not be taken or stored; their time is in the total"
};

const struct site *row_site(const struct report *report, const struct row *row)
{
	return sites_item(((const struct offcpu_rows *)report->context)->sites, row->item);
}

u64 row_time(const struct row *row)
{
	const struct offcpu_row *data = row->data;

	return data->blocked.moments.total_ns + data->unfinished_blocked_ns +
	       data->preempted.moments.total_ns + data->unfinished_preempted_ns;
}

static void keep_longer(void *into, const void *from)
{
	struct longest_block *kept = into;
	const struct longest_block *offered = from;

	if (offered->ns > kept->ns)
		*kept = *offered;
}

static const struct merger merge_longest = { keep_longer };

static void add_blocks(struct offcpu_row *data, const struct blocks *blocks, struct dist *dist,
		       u64 *unfinished_ns)
{
	dist_add_series(dist, &blocks->whole, NULL);
	*unfinished_ns += blocks->cut_ns;
	keep_longer(&data->longest, &blocks->longest);
}

void offcpu_add_tally(struct report *report, const struct offcpu_tally *tally)
{
	struct offcpu_rows *rows = report->context;
	const struct blocks *blocked = &tally->blocked, *preempted = &tally->preempted;
	struct tally source = tally->head;
	struct offcpu_row *data;
	bool has_stacks = false;

	rows->apart.queued_ns += tally->apart.queued_ns;
	rows->apart.preempted_ns += tally->apart.preempted_ns;
	rows->apart.filtered_ns += tally->apart.filtered_ns;
	if (!blocked->longest.ns && !preempted->longest.ns)
		return;
	if (!(source.flags & TALLY_CPU)) {
		const struct site *site = sites_find(rows->sites, &tally->site);

		source.item = site->item;
		has_stacks = site->stack.count && (!site->waker || site->waker_stack.count);
	}
	if (!has_stacks)
		report_lose(report, &lost_stack,
			    blocked->whole.count + !!blocked->cut_ns + preempted->whole.count +
				    !!preempted->cut_ns);
	data = report_row(report, &source)->data;
	add_blocks(data, blocked, &data->blocked, &data->unfinished_blocked_ns);
	add_blocks(data, preempted, &data->preempted, &data->unfinished_preempted_ns);
}

void offcpu_add_open(struct report *report, const struct offcpu_thread *thread,
		     const struct tally *source, u64 now_ns)
{
	const struct offcpu_rows *rows = report->context;
	struct spans open = task_open_spans(&thread->thread.state, now_ns);
	struct offcpu_tally tally = { *source, thread->site };
	struct block block = block_of(&open, now_ns);

	if (open.preempted)
		tally.site.state = OFF_PREEMPTED;
	/* That wakeup came while it was still running. */
	if (thread->thread.state.phase == PHASE_ASLEEP)
		tally.site = (struct block_site){ tally.site.stack, .state = tally.site.state };
	if (block_is_wanted(&rows->config, tally.site.state, &block))
		tally_block(&tally, tally.site.state, &block, source->who.tid);
	else
		tally_unwanted(&tally, tally.site.state, &block);
	offcpu_add_tally(report, &tally);
}

static void note_frame_pointers(struct report *report)
{
	const char *worst = NULL;
	u64 time_ns = 0, worst_ns = 0;

	for (size_t i = 0; i < report->nr_rows; i++) {
		const struct site *site = row_site(report, report->rows[i]);
		u64 ns = row_time(report->rows[i]);

		if (!site || !site->frameless)
			continue;
		time_ns += ns;
		if (ns > worst_ns) {
			worst_ns = ns;
			worst = site->frameless;
		}
	}
	if (!worst)
		return;
	report_note(report, "User stacks lack frame pointers for %s of the time: they end in %s.",
		    percentage((double)time_ns / row_time(report->total)).text, worst);
	report_note(report, "Build the programs and their libraries with -fno-omit-frame-pointer.");
}

void offcpu_conclude(struct report *report)
{
	const struct time_apart *apart = &((const struct offcpu_rows *)report->context)->apart;
	struct json_object *object = json_object_new_object();

	json_object_object_add(object, "queued_ns", json_object_new_uint64(apart->queued_ns));
	json_object_object_add(object, "preempted_ns", json_object_new_uint64(apart->preempted_ns));
	json_object_object_add(object, "filtered_ns", json_object_new_uint64(apart->filtered_ns));
	report_add_json(report, "apart", object);
	report_lose(report, &lost_stack, 0);
	note_frame_pointers(report);
}

enum figure {
	TIME,
	COUNT,
	AVERAGE,
	LONGEST,
	BEGAN,
	TID,
	STATE,
	WAKER,
	FRAMELESS,
	KERNEL_STACK,
	USER_STACK,
	WAKER_KERNEL_STACK,
	WAKER_USER_STACK,
};

static struct cell of_blocks(const struct report *report, const struct row *row,
			     const struct column *column)
{
	const struct offcpu_row *data = row->data;
	u64 count = data->blocked.moments.count + data->preempted.moments.count;
	u64 whole_ns = data->blocked.moments.total_ns + data->preempted.moments.total_ns;

	switch (column->argument) {
	case TIME:
		return cell_number(CELL_DURATION, row_time(row));
	case COUNT:
		return cell_number(CELL_COUNT, count);
	case AVERAGE:
		return count ? cell_number(CELL_DURATION, whole_ns / count) : (struct cell){ 0 };
	case LONGEST:
		return (struct cell){ CELL_DURATION, data->longest.cut,
				      .number = data->longest.ns };
	case BEGAN:
		return data->longest.ns ? cell_number(CELL_MOMENT, data->longest.start_ns)
					: (struct cell){ 0 };
	default:
		return cell_number(data->longest.ns ? CELL_COUNT : CELL_EMPTY, data->longest.tid);
	}
}

static struct cell cell_of_frames(const struct frames *frames, bool kernel)
{
	struct json_object *array = json_object_new_array();

	for (int i = kernel ? 0 : frames->nr_kernel;
	     i < (kernel ? frames->nr_kernel : frames->count); i++)
		json_object_array_add(array, json_of_name(frames->names[i]));
	return (struct cell){ CELL_JSON, .json = array };
}

static struct cell of_site(const struct report *report, const struct row *row,
			   const struct column *column)
{
	const struct site *site = row_site(report, row);

	if (!site)
		return (struct cell){ 0 };
	switch (column->argument) {
	case STATE:
		return cell_text(off_state_names[site->state]);
	case WAKER:
		return cell_text(site->waker);
	case FRAMELESS:
		return cell_text(site->frameless);
	case KERNEL_STACK:
	case USER_STACK:
		return cell_of_frames(&site->stack, column->argument == KERNEL_STACK);
	default:
		return site->waker ? cell_of_frames(&site->waker_stack,
						    column->argument == WAKER_KERNEL_STACK)
				   : (struct cell){ 0 };
	}
}

#define BLOCKS(figure) .derive = of_blocks, .argument = (figure)
#define SITE(figure, cell_type) .derive = of_site, .argument = (figure), .type = (cell_type)
#define SUM(field) STORED_SUM(struct offcpu_row, field, CELL_DURATION)

static const struct column columns[] = {
	{ .key = "state", SITE(STATE, CELL_TEXT) },
	{ .key = "time_ns",
	  .sort = "total",
	  BLOCKS(TIME),
	  .help = "time off the CPU, unfinished blocks included" },
	{ .sort = "count", BLOCKS(COUNT), .help = "blocks that began and ended in the trace" },
	{ .sort = "avg", BLOCKS(AVERAGE), .help = "their mean length" },
	{ .key = "blocked", STORED_DIST(struct offcpu_row, blocked) },
	{ .key = "preempted", STORED_DIST(struct offcpu_row, preempted) },
	{ .key = "unfinished.blocked_ns", SUM(unfinished_blocked_ns) },
	{ .key = "unfinished.preempted_ns", SUM(unfinished_preempted_ns) },
	{ .key = "longest.time_ns",
	  .sort = "max",
	  BLOCKS(LONGEST),
	  .offset = offsetof(struct offcpu_row, longest),
	  .merger = &merge_longest,
	  .help = "the longest block" },
	{ .key = "longest.start_ns", BLOCKS(BEGAN) },
	{ .key = "longest.tid", BLOCKS(TID) },
	{ .key = "kernel_stack", SITE(KERNEL_STACK, CELL_JSON) },
	{ .key = "user_stack", SITE(USER_STACK, CELL_JSON) },
	{ .key = "no_frame_pointer_in", SITE(FRAMELESS, CELL_TEXT) },
	{ .key = "waker.name", SITE(WAKER, CELL_TEXT) },
	{ .key = "waker.kernel_stack", SITE(WAKER_KERNEL_STACK, CELL_JSON) },
	{ .key = "waker.user_stack", SITE(WAKER_USER_STACK, CELL_JSON) },
};

/* In folded form: outermost first, with semicolons. */
static char *stack_name(const struct report *report, u64 item)
{
	return site_folded(sites_item(((const struct offcpu_rows *)report->context)->sites, item));
}

const struct schema offcpu_schema = {
	.tool = "offcpu",
	.title = "Off-CPU time",
	.data_size = sizeof(struct offcpu_row),
	.columns = columns,
	.nr_columns = ARRAY_SIZE(columns),
	.default_sort = "total,count",
	.item_key = "stack",
	.item_heading = "STACK",
	.item_name = stack_name,
};
