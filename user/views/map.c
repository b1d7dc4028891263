// SPDX-License-Identifier: BSD-2-Clause
/* The map of CPUs and tasks. */
#include "views/map.h"

#define LETTERS 26
#define MIN_CELL_WIDTH 3
#define CELL_ROOM 32	 /* with its colours */
#define SCREEN_HEIGHT 60 /* a name that has been away for longer is explained again */

static const struct short_name unknown = { "           " };
static const struct short_name idle = { ".          " };
static const struct short_name other = { "-          " };

static bool is_named(const struct map *map, const char *comm)
{
	for (size_t i = 0; i < map->names.count; i++) {
		const char *name = map->names.names[i];

		/* The kernel cuts a long name short. */
		if (map->fuzzy ? strstr(comm, name) != NULL : !strncmp(comm, name, COMM_LEN - 1))
			return true;
	}
	return !map->names.count;
}

static __attribute__((noinline)) void describe(const struct map *map, struct task *task)
{
	struct map_task *data = task->data;
	const struct identity *who = &task->who;

	free(data->comm);
	data->comm = text_printable(who->comm);
	if (strcmp(data->who.comm, who->comm) != 0)
		data->seen_at = 0;
	data->who = *who;
	data->named = is_named(map, who->comm);
	for (size_t i = 0; i < map->coloured_ids.count; i++)
		data->coloured |= map->coloured_ids.ids[i] == who->tid ||
				  map->coloured_ids.ids[i] == who->pid;
}

INLINE bool is_chosen(const struct map *map, struct task *task)
{
	const struct map_task *data = task->data;

	if (!task->matches)
		return false;
	if (rarely(!data->comm || !same_name(&data->who, &task->who)))
		describe(map, task);
	return data->named;
}

/* A0 to Z9 as in perf, which then starts again. These go on with A10, so each means one task. */
static void give_name(struct map *map, struct map_task *data)
{
	char *text = data->short_name.text;
	u32 width;

	data->short_name = unknown;
	text[0] = 'A' + map->nr_names % LETTERS;
	width = put_number(text + 1, map->nr_names++ / LETTERS) - text;
	if (width > map->cell_width) {
		map->cell_width = width;
		map->needs_heading = true;
	}
}

INLINE struct map_cpu *add_column(struct map *map, u32 cpu)
{
	struct map_cpu *slot = cpu_slot(map->cpus, map->nr_cpus, cpu);

	if (rarely(!slot->has_column)) {
		*slot = (struct map_cpu){ unknown, .has_column = true };
		*array_push(map->columns, map->nr_columns) = cpu;
		map->needs_heading = true;
	}
	return slot;
}

static void print_heading(struct map *map)
{
	struct lines *lines = &map->view.lines;
	const struct output *output = &map->view.options.output;
	char *at = lines_begin(lines, LINE_ROOM + map->nr_columns * CELL_ROOM);

	at = put_text(put_text(at, output_style(output, STYLE_BOLD)), "CPU");
	for (size_t i = 0; i < map->nr_columns; i++)
		at = put_padding(put_number(at, map->columns[i]), at, map->cell_width + 1);
	lines_end(lines, put_text(at, output_style(output, STYLE_PLAIN)));
	map->needs_heading = false;
}

static char *put_colour(char *at, const struct map *map, bool wanted, enum style style)
{
	return rarely(map->colour) && wanted
		       ? put_text(at, output_style(&map->view.options.output, style))
		       : at;
}

INLINE char *put_cell(char *at, const struct map_cpu *slot, u32 width, bool switched)
{
	*at++ = switched ? '*' : ' ';
	memcpy(at, &slot->cell, sizeof(slot->cell));
	return at + width;
}

static char *put_coloured_cells(char *at, const struct map *map, u32 switched_cpu)
{
	for (size_t i = 0; i < map->nr_columns; i++) {
		u32 cpu = map->columns[i];
		const struct map_cpu *slot = &map->cpus[cpu];
		bool coloured_cpu = cpu_set_has(&map->coloured_cpus, cpu);

		at = put_colour(at, map, coloured_cpu, STYLE_BOLD);
		at = put_colour(at, map, slot->coloured, STYLE_ALERT);
		at = put_cell(at, slot, map->cell_width, cpu == switched_cpu);
		at = put_colour(at, map, coloured_cpu || slot->coloured, STYLE_PLAIN);
	}
	return at;
}

static char *put_cells(char *at, const struct map *map, u32 switched_cpu)
{
	const u32 *columns = map->columns, *end = columns + map->nr_columns;
	const struct map_cpu *cpus = map->cpus;
	u32 width = map->cell_width;

	if (rarely(map->colour))
		return put_coloured_cells(at, map, switched_cpu);
	for (; columns < end; columns++)
		at = put_cell(at, &cpus[*columns], width, *columns == switched_cpu);
	return at;
}

/* @next is the task to explain if that is due, or NULL. */
static void print_line(struct map *map, const struct stream_event *event, struct map_task *next)
{
	struct lines *lines = &map->view.lines;
	char *at;

	if (rarely(map->needs_heading))
		print_heading(map);
	map->nr_lines++;
	at = put_text(lines_begin(lines, LINE_ROOM + map->nr_columns * CELL_ROOM), "  ");
	at = put_cells(at, map, event->cpu);
	at = put_moment(put_text(at, "  "), lines, event->time_ns, 12);
	at = map->view.options.output.wall_clock ? put_text(at, " ") : put_text(at, " secs ");
	if (next && (!next->seen_at || map->nr_lines - next->seen_at > SCREEN_HEIGHT || verbose)) {
		at = put_colour(at, map, next->coloured, STYLE_ALERT);
		at = mempcpy(at, next->short_name.text, strcspn(next->short_name.text, " "));
		at = put_text(put_text(at, " => "), next->comm);
		at = put_number(put_text(at, ":"), next->who.tid);
		at = put_colour(at, map, next->coloured, STYLE_PLAIN);
	}
	if (next)
		next->seen_at = map->nr_lines;
	lines_end(lines, at);
}

static void on_switch(struct map *map, const struct stream_event *event)
{
	bool leaves = is_chosen(map, event->prev), comes = is_chosen(map, event->next);
	struct map_task *next = event->next->data;
	struct map_cpu *slot;

	if (!leaves && !comes && (event->cpu >= map->nr_cpus || !map->cpus[event->cpu].has_column))
		return;
	slot = add_column(map, event->cpu);
	slot->coloured = false;
	if (leaves && map->names.count) {
		slot->cell = other;
		print_line(map, event, NULL);
	}
	if (comes) {
		if (rarely(!next->short_name.text[0]))
			give_name(map, next);
		slot->cell = next->short_name;
		slot->coloured = next->coloured;
	} else {
		/* Without the other tasks' switches, a CPU that was idle may be so no longer. */
		slot->cell =
			task_is_idle(event->next) && !map->view.stream.info.partial ? idle : other;
	}
	if (comes || (leaves && !map->names.count))
		print_line(map, event, comes ? next : NULL);
}

static bool shows_cpu(const struct map *map, u32 cpu)
{
	return stream_has_cpu(&map->view.stream, cpu) &&
	       (!map->has_cpus || cpu_set_has(&map->only_cpus, cpu));
}

static int on_event(struct stream *stream, const struct stream_event *event)
{
	struct map *map = stream->context;

	if (event->kind == EVENT_SWITCH && shows_cpu(map, event->cpu)) {
		on_switch(map, event);
	} else if (event->kind == EVENT_LOST) {
		if (event->cpu < map->nr_cpus)
			map->cpus[event->cpu].cell = unknown;
		view_print_loss(&map->view, event);
	}
	return view_status(&map->view);
}

static int begin(struct stream *stream)
{
	struct map *map = stream->context;
	bool asks_colour =
		map->coloured_ids.count ||
		memcmp(&map->coloured_cpus, &(struct cpu_set){ 0 }, sizeof(struct cpu_set)) != 0;

	map->cell_width = MIN_CELL_WIDTH;
	map->colour = asks_colour && map->view.options.output.colour;
	if (asks_colour && !map->colour)
		say("no highlights: colour is for a terminal, and NO_COLOR turns it off");
	for (u32 cpu = 0; cpu < stream->info.nr_cpus && !map->compact; cpu++) {
		if (shows_cpu(map, cpu))
			add_column(map, cpu);
	}
	return view_begin(stream);
}

static int snapshot(struct stream *stream, bool last)
{
	struct map *map = stream->context;

	if (!map->nr_lines)
		report_note(stream->run->report, "No switch matched%s.",
			    map->names.count && !map->fuzzy
				    ? ": --fuzzy-name lets --task-name match part of a name"
				    : "");
	return 0;
}

static void task_gone(struct stream *stream, struct task *task)
{
	free(((struct map_task *)task->data)->comm);
}

const struct stream_ops map_ops = {
	.begin = begin,
	.event = on_event,
	.flush = view_flush,
	.task_gone = task_gone,
	.snapshot = snapshot,
	.ignores_wakeups = true,
	.ignores_delays = true,
};

void map_free(struct map *map)
{
	name_list_free(&map->names);
	free(map->coloured_ids.ids);
	free(map->cpus);
	free(map->columns);
}
