// SPDX-License-Identifier: BSD-2-Clause
/* A report's top rows and its total as a text table. */
#include "report/grid.h"
#include "util/number.h"

/* Of any cell but a text. */
static struct short_text figure_text(const struct output *output, const struct report *report,
				     struct cell cell)
{
	struct short_text result = { 0 };

	switch (cell.type) {
	case CELL_COUNT:
		put_digits(result.text, cell.number, 1);
		return result;
	case CELL_DURATION:
		return duration(cell.number);
	case CELL_MOMENT:
		return output_moment(output, report->machine, cell.number);
	case CELL_SHARE:
		return percentage(cell.real);
	case CELL_REAL:
		snprintf(result.text, sizeof(result.text), "%.2f", cell.real);
		return result;
	default:
		return (struct short_text){ "-" };
	}
}

char *cell_string(const struct output *output, const struct report *report, struct cell cell)
{
	if (cell.type == CELL_TEXT)
		return text_printable(cell.text);
	return cell.at_least ? xasprintf(">%s", figure_text(output, report, cell).text)
			     : xstrdup(figure_text(output, report, cell).text);
}

const struct row **table_rows(const struct output *output, const struct report *report,
			      size_t *count)
{
	size_t limit = min_u64(output->top ?: DEFAULT_TEXT_ROWS, report->nr_rows);
	const struct row **rows = xcalloc(limit, sizeof(*rows));
	/* Dull rows make way, unless the user chose the number of rows or there is room for all. */
	bool choosy = report->schema->is_dull && !output->top && limit < report->nr_rows;

	*count = 0;
	for (size_t i = 0; i < report->nr_rows && *count < limit; i++) {
		if (!choosy || !report->schema->is_dull(report->rows[i]))
			rows[(*count)++] = report->rows[i];
	}
	return rows;
}

static bool shows_groups(const struct report *report)
{
	return report->grouping != GROUP_NONE || !report->schema->item_name;
}

static void add_headings(struct grid *grid, const struct report *report)
{
	grid_line(grid, STYLE_BOLD);
	if (shows_groups(report))
		grid_left(grid, "%s", grouping_heading(report->grouping));
	if (report->schema->item_name)
		grid_left(grid, "%s", report->schema->item_heading);
	for_each_column(column, report->schema) {
		if (column->heading)
			(column->type == CELL_TEXT ? grid_left : grid_right)(grid, "%s",
									     column->heading);
	}
}

#define MOMENT_TAIL 9 /* "41.082420" */

/* Of two long moments side by side, the second shows only its last digits if the rest is alike. */
static void add_cell(struct grid *grid, const char *text, const char *moment_before)
{
	int head = (int)strlen(text) - MOMENT_TAIL;

	if (moment_before && head > 3 && !strncmp(text, moment_before, head))
		grid_right(grid, "..%s", text + head);
	else
		grid_right(grid, "%s", text);
}

static void add_row(struct grid *grid, const struct output *output, const struct report *report,
		    const struct row *row)
{
	AUTO_FREE char *label = row_label(report, row);
	AUTO_FREE char *item = text_printable(row->item_name ?: shows_groups(report) ? "" : label);
	AUTO_FREE char *before = NULL;
	enum cell_type type_before = CELL_EMPTY;

	grid_line(grid, row->is_total ? STYLE_BOLD : STYLE_PLAIN);
	if (shows_groups(report))
		grid_left(grid, "%s", label);
	if (report->schema->item_name)
		grid_left(grid, "%s", item);
	for_each_column(column, report->schema) {
		struct cell cell;
		char *text;

		if (!column->heading)
			continue;
		cell = column_cell(report, row, column);
		text = cell_string(output, report, cell);
		add_cell(grid, text,
			 cell.type == CELL_MOMENT && type_before == CELL_MOMENT ? before : NULL);
		free(before);
		before = text;
		type_before = cell.type;
	}
}

void print_table(const struct output *output, const struct report *report)
{
	size_t count, left_out;
	AUTO_FREE const struct row **rows = table_rows(output, report, &count);
	struct grid *grid = grid_new();

	add_headings(grid, report);
	for (size_t i = 0; i < count; i++)
		add_row(grid, output, report, rows[i]);
	add_row(grid, output, report, report->total);
	grid_print(grid, output);

	left_out = report->nr_rows - count;
	if (left_out)
		fprintf(output->file, "%s%zu more row%s in the total; --top %zu shows all.%s\n",
			output_style(output, STYLE_DIM), left_out, left_out == 1 ? " is" : "s are",
			report->nr_rows, output_style(output, STYLE_PLAIN));
}
