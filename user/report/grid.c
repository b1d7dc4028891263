// SPDX-License-Identifier: BSD-2-Clause
/* Lines of cells, aligned in columns. */
#include "report/grid.h"

#include <stdarg.h>

#define MIN_FIRST_WIDTH 16

struct grid_line {
	char **cells;
	size_t nr_cells;
	enum style style;
};

struct grid_column {
	int width;
	bool left;
};

struct grid {
	struct grid_line *lines;
	size_t nr_lines;
	struct grid_column *columns;
	size_t nr_columns;
};

struct grid *grid_new(void)
{
	return xcalloc(1, sizeof(struct grid));
}

void grid_line(struct grid *grid, enum style style)
{
	array_push(grid->lines, grid->nr_lines)->style = style;
}

PRINTF(3, 0)
static void add_cell(struct grid *grid, bool left, const char *format, va_list arguments)
{
	struct grid_line *line = &grid->lines[grid->nr_lines - 1];
	struct grid_column *column;
	char *text = strcmp(format, "%s") != 0 ? xvasprintf(format, arguments)
					       : xstrdup(va_arg(arguments, const char *));

	if (line->nr_cells == grid->nr_columns)
		array_push(grid->columns, grid->nr_columns)->left = left;
	column = &grid->columns[line->nr_cells];
	column->width = max_u64(column->width, text_width(text));
	*array_push(line->cells, line->nr_cells) = text;
}

void grid_left(struct grid *grid, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	add_cell(grid, true, format, arguments);
	va_end(arguments);
}

void grid_right(struct grid *grid, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	add_cell(grid, false, format, arguments);
	va_end(arguments);
}

/* Narrows the gaps, then the first column, to fit the screen. Returns the gap. */
static int fit(struct grid *grid)
{
	int gaps = grid->nr_columns - 1, rest = 0, room;

	for (size_t i = 1; i < grid->nr_columns; i++)
		rest += grid->columns[i].width;
	if (!grid->nr_columns || grid->columns[0].width + rest + 2 * gaps <= SCREEN_WIDTH)
		return 2;
	room = SCREEN_WIDTH - rest - gaps;
	grid->columns[0].width =
		min_u64(grid->columns[0].width, room > MIN_FIRST_WIDTH ? room : MIN_FIRST_WIDTH);
	return 1;
}

static void print_line(const struct grid *grid, const struct grid_line *line, int gap, FILE *file)
{
	int owed = 0; /* spaces, written only if something follows them */

	for (size_t i = 0; i < line->nr_cells; i++) {
		const struct grid_column *column = &grid->columns[i];
		int slack = column->width - text_width(line->cells[i]);

		if (!*line->cells[i]) {
			owed += column->width + gap;
			continue;
		}
		for (owed += column->left || slack < 0 ? 0 : slack; owed > 0; owed--)
			putc_unlocked(' ', file);
		fputs_unlocked(line->cells[i], file);
		owed = gap + (column->left ? slack : 0);
		if (slack < 0 && line->nr_cells > 1) {
			fputc('\n', file);
			owed = column->width + gap;
		}
	}
}

void grid_print(struct grid *grid, const struct output *output)
{
	int gap = fit(grid);

	for (size_t i = 0; i < grid->nr_lines; i++) {
		struct grid_line *line = &grid->lines[i];

		if (line->style)
			fputs(output_style(output, line->style), output->file);
		print_line(grid, line, gap, output->file);
		fprintf(output->file, "%s\n", line->style ? output_style(output, STYLE_PLAIN) : "");
		for (size_t cell = 0; cell < line->nr_cells; cell++)
			free(line->cells[cell]);
		free(line->cells);
	}
	free(grid->lines);
	free(grid->columns);
	free(grid);
}
