// SPDX-License-Identifier: BSD-2-Clause
/* timehist's summary: a row for each thread, and the idle time of each CPU. */
#include <json-c/json.h>
#include <math.h>

#include "report/grid.h"
#include "timehist/timehist.h"

/* With --idle-hist, the slices are the idle periods that followed the thread. */
struct summary_row {
	u64 switches;
	u64 total_ns; /* cut slices included */
	struct dist slices;
	double squares; /* of those */
	u64 sleep_ns;
	u64 blocked_ns;
	u64 preempted_ns;
	u64 delay_ns;
	u64 migrations;
	u64 parent;
};

/* Where tasks were when they left a CPU idle. */
struct idle_stack {
	u64 idle_ns;
	u64 count;
	UT_hash_handle hh;
	char text[];
};

static void add_real(void *into, const void *from)
{
	*(double *)into += *(const double *)from;
}

static const struct merger merge_real = { add_real };

/* The sample's standard deviation, as a share of its mean. */
static struct cell relative_stddev(const struct report *report, const struct row *row,
				   const struct column *column)
{
	const struct summary_row *data = row->data;
	double count = data->slices.moments.count, total = data->slices.moments.total_ns, variance;

	if (count < 2 || !total)
		return (struct cell){ 0 };
	variance = fmax(data->squares - total * total / count, 0) / (count - 1);
	return (struct cell){ .type = CELL_SHARE, .real = sqrt(variance) * count / total };
}

static struct cell parent(const struct report *report, const struct row *row,
			  const struct column *column)
{
	u64 pid = ((const struct summary_row *)row->data)->parent;

	return cell_number(pid ? CELL_COUNT : CELL_EMPTY, pid);
}

#define SUM(field, type) STORED_SUM(struct summary_row, field, type)
#define SLICES(figure) FIGURE_OF(struct summary_row, slices, figure)

/* The columns, in an order that lets each kind of table take a range of them. */
enum {
	PARENT,
	SWITCHES,
	TOTAL,
	STAT,
	MIN,
	AVG,
	MAX,
	STDDEV,
	MIGRATIONS,
	SLEEP,
	BLOCKED,
	PREEMPTED,
	DELAY,
	NR_COLUMNS
};

static const struct column all_columns[NR_COLUMNS] = {
	[PARENT] = { "PARENT", "parent", NULL,
		     "pid of the process that started it, if that was seen", .derive = parent },
	[SWITCHES] = { "SWITCHES", "switches", "switches", "times that it left a CPU",
		       SUM(switches, CELL_COUNT) },
	[TOTAL] = { "RUN", "run_ns", "run", "all its time on a CPU", SUM(total_ns, CELL_DURATION) },
	[STAT] = { .key = "run", STORED_DIST(struct summary_row, slices) },
	[MIN] = { "MIN", NULL, "min", "its shortest whole slice", SLICES(DIST_MIN) },
	[AVG] = { "AVG", NULL, "avg", "the mean of those", SLICES(DIST_AVG) },
	[MAX] = { "MAX", NULL, "max", "the longest", SLICES(DIST_MAX) },
	[STDDEV] = { "STDDEV", "relative_stddev", "stddev",
		     "their standard deviation, as a share of the mean",
		     .offset = offsetof(struct summary_row, squares), .merger = &merge_real,
		     .derive = relative_stddev },
	[MIGRATIONS] = { "MIGRATIONS", "migrations", "migrations", "moves to another CPU",
			 SUM(migrations, CELL_COUNT) },
	[SLEEP] = { "SLEEP", "sleep_ns", "sleep", "time off the CPU after going to sleep",
		    SUM(sleep_ns, CELL_DURATION) },
	[BLOCKED] = { "BLOCKED", "blocked_ns", "blocked", "the same after blocking in state D",
		      SUM(blocked_ns, CELL_DURATION) },
	[PREEMPTED] = { "PREEMPTED", "preempted_ns", "preempted", "the same after a preemption",
			SUM(preempted_ns, CELL_DURATION) },
	[DELAY] = { "DELAY", "delay_ns", "delay", "the part of those three spent runnable",
		    SUM(delay_ns, CELL_DURATION) },
};

const struct schema *summary_schema(const struct timehist *timehist)
{
	static struct column columns[NR_COLUMNS];
	static struct schema schema;
	bool waits = timehist->state && !timehist->idle_only;

	memcpy(columns, all_columns, sizeof(columns));
	schema = (struct schema){ "timehist", "Run time", sizeof(struct summary_row),
				  columns,    NR_COLUMNS, "run" };
	for (int i = waits ? MIN : SLEEP; i <= (waits ? MIGRATIONS : DELAY); i++)
		columns[i].heading = NULL;
	if (waits) {
		schema.title = "Wait time";
		schema.default_sort = "delay,run";
	} else if (timehist->idle_only) {
		schema.title = "Idle time after the slices";
		schema.nr_columns = MIGRATIONS;
		schema.default_sort = "idle";
		columns[TOTAL] = (struct column){ "IDLE", "idle_ns", "idle",
						  "time for which it left a CPU idle",
						  SUM(total_ns, CELL_DURATION) };
		columns[STAT].key = "idle";
	}
	return &schema;
}

static struct span clip(const struct timehist *timehist, struct span span, u64 now_ns)
{
	u64 from_ns = max_u64(now_ns - span.ns, timehist->from_ns);
	u64 to_ns = min_u64(now_ns, timehist->to_ns);

	if (!span.kind || from_ns > to_ns)
		return (struct span){ 0 };
	return (struct span){ to_ns - from_ns, to_ns - from_ns == span.ns ? span.kind : SPAN_CUT };
}

static struct row *row_of(struct timehist *timehist, struct task *task)
{
	struct timehist_task *data = task->data;

	if (rarely(!data->row || !same_name(&data->row->who, &task->who))) {
		data->row = report_row(timehist->view.stream.run->report,
				       &(struct tally){ task->who, task->cpu });
		((struct summary_row *)data->row->data)->parent = task->parent_pid;
	}
	return data->row;
}

static void add_slice(struct summary_row *data, struct span slice)
{
	data->total_ns += slice.ns;
	if (slice.kind == SPAN_WHOLE) {
		moments_add(&data->slices.moments, slice.ns);
		data->squares += (double)slice.ns * slice.ns;
	}
}

void summary_add_run(struct timehist *timehist, struct task *task, struct span run, u64 now_ns,
		     bool switched)
{
	struct summary_row *data;

	run = clip(timehist, run, now_ns);
	switched &= timehist_in_window(timehist, now_ns);
	if (!run.kind && !switched)
		return;
	data = row_of(timehist, task)->data;
	data->switches += switched;
	add_slice(data, run);
}

void summary_add_wait(struct timehist *timehist, struct task *task, const struct spans *spans,
		      u64 now_ns)
{
	struct span wait = clip(timehist, spans->wait, now_ns);
	struct span delay = clip(timehist, spans->delay, now_ns);
	struct summary_row *data;

	/* A task that only ever sleeps has no row. */
	if (!wait.kind || (!spans->delay.kind && !((struct timehist_task *)task->data)->row))
		return;
	data = row_of(timehist, task)->data;
	if (spans->preempted)
		data->preempted_ns += wait.ns;
	else if (task->left == LEFT_BLOCKED || task->left == LEFT_IOWAIT)
		data->blocked_ns += wait.ns;
	else
		data->sleep_ns += wait.ns;
	data->delay_ns += delay.ns;
}

void summary_add_migration(struct timehist *timehist, struct task *task)
{
	((struct summary_row *)row_of(timehist, task)->data)->migrations++;
}

void summary_idle_begins(struct timehist *timehist, struct timehist_cpu *cpu,
			 const struct stream_event *event)
{
	const struct label *label = frames_of(&timehist->frames, event);
	struct idle_stack *stack;

	cpu->idler = row_of(timehist, event->prev);
	if (!label)
		return;
	HASH_FIND(hh, timehist->idle_stacks, label->text, label->size, stack);
	if (!stack) {
		stack = xcalloc(1, sizeof(*stack) + label->size + 1);
		memcpy(stack->text, label->text, label->size);
		HASH_ADD(hh, timehist->idle_stacks, text, label->size, stack);
	}
	cpu->idle_stack = stack;
}

void summary_add_idle(struct timehist *timehist, struct timehist_cpu *cpu, struct span idle,
		      u64 now_ns)
{
	idle = clip(timehist, idle, now_ns);
	if (!idle.kind)
		return;
	cpu->idle_ns += idle.ns;
	if (cpu->idler) {
		struct summary_row *data = cpu->idler->data;

		data->switches++;
		add_slice(data, idle);
	}
	if (cpu->idle_stack) {
		cpu->idle_stack->count++;
		cpu->idle_stack->idle_ns += idle.ns;
	}
}

static int by_idle_time(const struct idle_stack *a, const struct idle_stack *b)
{
	return (a->idle_ns < b->idle_ns) - (a->idle_ns > b->idle_ns);
}

/* Whether each of its idle periods was seen. */
static bool has_idle_time(const struct timehist *timehist, u32 cpu)
{
	return (timehist->with_idle || timehist->idle_only) && timehist->cpus[cpu].seen &&
	       stream_has_cpu(&timehist->view.stream, cpu);
}

void summary_finish(struct timehist *timehist, struct report *report)
{
	struct json_object *cpus = json_object_new_array(), *stacks = json_object_new_array();

	for (u32 cpu = 0; cpu < timehist->nr_cpus; cpu++) {
		struct json_object *object;

		if (!has_idle_time(timehist, cpu))
			continue;
		object = json_object_new_object();
		json_object_object_add(object, "cpu", json_object_new_uint64(cpu));
		json_object_object_add(object, "idle_ns",
				       json_object_new_uint64(timehist->cpus[cpu].idle_ns));
		json_object_array_add(cpus, object);
	}
	HASH_SORT(timehist->idle_stacks, by_idle_time);
	for_each_entry(stack, timehist->idle_stacks) {
		struct json_object *object = json_object_new_object();

		json_object_object_add(object, "stack", json_of_name(stack->text));
		json_object_object_add(object, "idle_ns", json_object_new_uint64(stack->idle_ns));
		json_object_object_add(object, "count", json_object_new_uint64(stack->count));
		json_object_array_add(stacks, object);
	}
	report_add_json(report, "cpus", cpus);
	report_add_json(report, "idle_stacks", stacks);
}

static void print_idle_cpus(const struct output *output, const struct report *report)
{
	const struct timehist *timehist = report->context;
	struct grid *grid = grid_new();
	bool any = false;

	for (u32 cpu = 0; cpu < timehist->nr_cpus; cpu++) {
		u64 idle_ns = timehist->cpus[cpu].idle_ns;
		u64 whole_ns = max_u64(report->end_ns - report->start_ns, 1);

		if (!has_idle_time(timehist, cpu))
			continue;
		if (!any) {
			fputc('\n', output->file);
			grid_line(grid, STYLE_BOLD);
			grid_left(grid, "CPU");
			grid_right(grid, "IDLE");
			grid_right(grid, "SHARE");
		}
		any = true;
		grid_line(grid, STYLE_PLAIN);
		grid_left(grid, "%u", cpu);
		grid_right(grid, "%s", duration(idle_ns).text);
		grid_right(grid, "%s", percentage((double)idle_ns / whole_ns).text);
	}
	grid_print(grid, output);
}

static void print_idle_stacks(const struct output *output, const struct timehist *timehist)
{
	size_t left = output->top ?: DEFAULT_TEXT_ROWS;

	if (timehist->idle_stacks)
		fprintf(output->file, "\n%s%6s %8s  WHERE THE LAST TASK LEFT THE CPU%s\n",
			output_style(output, STYLE_BOLD), "IDLE", "COUNT",
			output_style(output, STYLE_PLAIN));
	for_each_entry(stack, timehist->idle_stacks) {
		if (!stack->count || !left--)
			break;
		fprintf(output->file, "%6s %8llu  %s\n", duration(stack->idle_ns).text,
			stack->count, stack->text);
	}
}

void summary_print(const struct output *output, const struct report *report)
{
	print_table(output, report);
	print_idle_cpus(output, report);
	print_idle_stacks(output, report->context);
}

void summary_free(struct timehist *timehist)
{
	hash_destroy(timehist->idle_stacks, free);
}
