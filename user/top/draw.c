// SPDX-License-Identifier: BSD-2-Clause
/* Draws the view. Every mark is ASCII and means the same without colour. */
#include <curses.h>
#include <unistr.h>
#include <uniwidth.h>

#include "report/output.h"
#include "top/terminal.h"
#include "top/view.h"

#define LEAST_COLUMNS 60
#define LEAST_LINES 10
#define NUMBER_WIDTH 8
#define BAR_WIDTH 10
#define CAUSE_WIDTH 12
#define HEAT_LABEL_WIDTH 10
#define HEAT_NOW_WIDTH 16

struct mark {
	char character;
	enum ink ink;
};

static const struct mark heat_marks[NR_HEAT_LEVELS] = {
	{ '_', INK_PLAIN },  { '.', INK_BLUE }, { ':', INK_GREEN },
	{ '+', INK_YELLOW }, { '#', INK_RED },	{ '@', INK_MAGENTA },
};

static const enum ink part_inks[NR_PARTS] = {
	[PART_RUNNING] = INK_GREEN, [PART_QUEUED] = INK_RED,   [PART_THROTTLED] = INK_MAGENTA,
	[PART_IO] = INK_BLUE,	    [PART_BLOCKED] = INK_CYAN,
};

static void put_mark(const struct view *view, struct mark mark)
{
	addch((unsigned char)mark.character | (view->colour ? COLOR_PAIR(mark.ink) : 0));
}

/* Printable UTF-8, cut to @width. Whatever the locale cannot show becomes a question mark. */
static void put_text(int line, int column, int width, const char *text)
{
	const u8 *at = (const u8 *)text;
	ucs4_t character;

	move(line, column);
	while ((at = u8_next(&character, at)) &&
	       (width -= abs(uc_width(character, "UTF-8"))) >= 0) {
		wchar_t wide = wcwidth(character) < 0 ? '?' : character;

		addnwstr(&wide, 1);
	}
}

PRINTF(2, 3) static void put_line(int line, const char *format, ...)
{
	AUTO_FREE char *text = NULL;
	va_list arguments;

	va_start(arguments, format);
	text = xvasprintf(format, arguments);
	va_end(arguments);
	put_text(line, 0, COLS, text);
	/* A number that is cut short must not pass for whole. */
	if (text_width(text) > COLS)
		mvaddch(line, COLS - 1, '~');
}

/* A long name loses its middle: paths and pod names differ at both ends. */
static void put_name(int line, int width, const char *name)
{
	const char *tail = name;
	int head = text_width(name) <= width ? width : (width - 1) / 3;

	put_text(line, 0, head, name);
	if (head == width)
		return;
	while (text_width(tail) > width - head - 1)
		tail += u8_strmblen((const u8 *)tail);
	mvaddch(line, head, '~');
	put_text(line, head + 1, width - head - 1, tail);
}

static void draw_title(const struct view *view)
{
	const struct report *report = view->report;
	AUTO_FREE char *subject = text_printable(report ? report->subject : "");
	AUTO_FREE char *lost = view->lost ? xasprintf("lost %llu  ", view->lost) : xstrdup("");
	const struct why_row *total = report ? report->total->data : NULL;

	attron(A_BOLD);
	if (total)
		put_line(0, "waitscope top  %.8s  %s%s%s waited %s in %s",
			 moment(report->end_ns, report->machine->realtime_offset_ns).text,
			 view->paused ? "PAUSED  " : "", lost, subject,
			 duration(why_waiting_ns(total)).text,
			 duration(report->end_ns - report->start_ns).text);
	else
		put_line(0, "waitscope top  %s", view->paused ? "PAUSED" : "");
	attroff(A_BOLD);
}

static void draw_band(const struct view *view, int line, size_t from, size_t to)
{
	const struct heat *heat = &view->heat;
	int width = COLS - HEAT_LABEL_WIDTH - HEAT_NOW_WIDTH;
	double queued = 0;
	u32 cpu = 0;

	if (to - from == 1)
		put_line(line, "CPU %u", heat->cpus[from]);
	else
		put_line(line, "%u-%u", heat->cpus[from], heat->cpus[to - 1]);
	for (int age = min_u64(width, min_u64(heat->nr_intervals, HEAT_HISTORY)); age--;) {
		queued = heat_worst(heat, from, to, age, &cpu);
		move(line, HEAT_LABEL_WIDTH + width - 1 - age);
		put_mark(view, heat_marks[heat_level(queued)]);
	}
	if (heat->nr_intervals)
		printw(" %6.*f", queued < 100 ? 2 : 0, queued);
	if (to - from > 1 && heat_level(queued))
		printw(" CPU %u", cpu);
}

/* Takes at most a third of the screen, so CPUs may share a line. Returns the next free line. */
static int draw_heat(const struct view *view, int line)
{
	size_t nr_cpus = view->heat.nr_cpus, room = LINES / 3;
	size_t each = (nr_cpus + room - 1) / room;

	put_line(line++, "Tasks queued %s:  _ 0  . 0.001  : 0.01  + 0.1  # 0.5  @ 2+",
		 each > 1 ? "on the worst CPU" : "on each CPU");
	for (size_t from = 0; from < nr_cpus; from += each)
		draw_band(view, line++, from, min_u64(from + each, nr_cpus));
	return line + 1;
}

static bool is_shown(const struct view *view, const struct top_column *column)
{
	return COLS >= column->least_screen_width || !strcmp(column->sort, view->sort);
}

static int name_width(const struct view *view)
{
	int width = COLS - 2 - BAR_WIDTH - CAUSE_WIDTH - 1;

	for (size_t i = 0; i < nr_top_columns; i++)
		width -= is_shown(view, &top_columns[i]) ? NUMBER_WIDTH : 0;
	return width > 4 ? width : 4;
}

static void draw_headings(const struct view *view, int line)
{
	attron(A_REVERSE);
	put_line(line, "%-*s", name_width(view), grouping_heading(view->report->grouping));
	for (size_t i = 0; i < nr_top_columns; i++) {
		if (is_shown(view, &top_columns[i]))
			printw("%*s", NUMBER_WIDTH, top_columns[i].heading);
	}
	printw("  %-*s %-*s", BAR_WIDTH, "ACCOUNT", CAUSE_WIDTH, "CAUSE");
	attroff(A_REVERSE);
}

static void draw_account(const struct view *view, const struct why_row *row)
{
	static const char symbols[] = PART_SYMBOLS;
	char bar[BAR_WIDTH + 1];

	why_draw_account(row, bar, BAR_WIDTH);
	for (const char *symbol = bar; *symbol; symbol++)
		put_mark(view,
			 (struct mark){ *symbol, part_inks[strchr(symbols, *symbol) - symbols] });
	printw("%*s", BAR_WIDTH - (int)strlen(bar), "");
}

static void draw_row(const struct view *view, int line, const struct row *row, bool at_cursor)
{
	const struct report *report = view->report;
	const struct why_row *data = row->data;
	AUTO_FREE char *label = row_label(report, row);
	int width = name_width(view);

	put_name(line, width, label);
	move(line, width);
	for (size_t i = 0; i < nr_top_columns; i++) {
		const struct column *column =
			schema_sort_column(report->schema, top_columns[i].sort);
		AUTO_FREE char *cell = NULL;

		if (!is_shown(view, &top_columns[i]))
			continue;
		cell = cell_string(&(struct output){ 0 }, report, column_cell(report, row, column));
		printw("%*s", NUMBER_WIDTH, cell);
	}
	addstr("  ");
	draw_account(view, data);
	if (data->verdict.causes[0] != CAUSE_NONE)
		printw(" %s%s", cause_name(data->verdict.causes[0]),
		       data->verdict.causes[1] != CAUSE_NONE ? "+" : "");
	if (at_cursor)
		mvchgat(line, 0, width, A_REVERSE, 0, NULL);
}

static void draw_table(struct view *view, int line)
{
	size_t room = LINES - 2 - line;

	view->page_rows = room;
	view->first_shown = min_u64(view->first_shown, view->cursor);
	if (view->cursor >= view->first_shown + room)
		view->first_shown = view->cursor - room + 1;
	draw_headings(view, line++);
	for (size_t i = view->first_shown; i < min_u64(view->nr_rows, view->first_shown + room);
	     i++)
		draw_row(view, line++, view->rows[i], i == view->cursor);
	if (!view->nr_rows)
		put_line(line, "%s",
			 *view->filter ? "No row matches the filter; Esc clears it." : "No tasks.");
}

static void draw_page(const char *text)
{
	for (int line = 2; line < LINES - 1 && *text; line++) {
		int length = strcspn(text, "\n");

		put_line(line, "%.*s", length, text);
		text += length + !!text[length];
	}
}

static void draw_detail(const struct view *view)
{
	AUTO_FREE char *text = NULL;

	if (view->nr_rows && !view->chosen_is_gone)
		text = detail_text(view->report, view->rows[view->cursor], LINES - 3);
	draw_page(text ?: "It had no task in this interval.");
}

static void draw_footer(const struct view *view)
{
	int line = LINES - 1;

	if (view->editing_filter)
		put_line(line, "Filter: %ls_", view->filter);
	else if (view->page == PAGE_HELP)
		put_line(line, "Any key goes back.");
	else if (view->page == PAGE_DETAIL)
		put_line(line, "Enter back  Up/Down other rows  Space pause  ? keys  q quit");
	else if (!view->report || view->report->grouping != view->grouping)
		put_line(line, "Measuring by %s...", grouping_name(view->grouping));
	else
		put_line(line, "%zu row%s%s%ls%s by %s  |  Enter details  / filter  ? keys  q quit",
			 view->nr_rows, plural(view->nr_rows), *view->filter ? " with \"" : "",
			 view->filter, *view->filter ? "\"" : "", view->sort);
}

void view_draw(struct view *view)
{
	erase();
	if (COLS < LEAST_COLUMNS || LINES < LEAST_LINES) {
		put_line(0, "top needs %dx%d", LEAST_COLUMNS, LEAST_LINES);
		refresh();
		return;
	}
	draw_title(view);
	if (view->page == PAGE_HELP) {
		draw_page(help_text);
	} else if (view->page == PAGE_DETAIL) {
		draw_detail(view);
	} else {
		int line = draw_heat(view, 1);

		if (view->report)
			draw_table(view, line);
	}
	draw_footer(view);
	refresh();
}
