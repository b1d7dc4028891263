// SPDX-License-Identifier: BSD-2-Clause
/* Reports as CSV: one header, then a line for each row of each report. */
#include "report/output.h"

/* A line in the making: the header if there is no row. */
struct line {
	const struct output *output;
	const struct report *report;
	const struct row *row;
	bool begun;
};

void csv_print_text(FILE *file, const char *text)
{
	AUTO_FREE char *printable = text_printable(text);

	putc_unlocked('"', file);
	/* A spreadsheet would run this name as a formula, quoted or not. */
	if (*printable && strchr("=+-@", *printable))
		putc_unlocked('\'', file);
	for (const char *c = printable; *c; c++) {
		if (*c == '"')
			putc_unlocked('"', file);
		putc_unlocked(*c, file);
	}
	putc_unlocked('"', file);
}

static void print_heading(const struct line *line, const char *key, const char *figure)
{
	char heading[strlen(key) + 32], *end = heading;

	for (; *key; key++) {
		if (*key != '\\')
			*end++ = *key;
	}
	sprintf(end, "%s%.16s", figure ? "." : "", figure ?: "");
	if (strstr(heading, line->output->separator) || strchr(heading, '"'))
		csv_print_text(line->output->file, heading);
	else
		fputs(heading, line->output->file);
}

static void print_field(struct line *line, const char *key, const char *figure, struct cell cell)
{
	FILE *file = line->output->file;

	for (const char *c = line->output->separator; *c && line->begun; c++)
		putc_unlocked(*c, file);
	line->begun = true;
	if (!line->row)
		print_heading(line, key, figure);
	else if (cell.type == CELL_TEXT)
		csv_print_text(file, cell.text);
	else if (cell_is_number(cell))
		print_number_cell(file, cell);
}

static void print_column(struct line *line, const struct column *column)
{
	struct cell cell = { 0 };

	if (!column->key || column->type == CELL_JSON)
		return;
	if (line->row)
		cell = column_cell(line->report, line->row, column);
	if (column->type != CELL_DIST) {
		print_field(line, column->key, NULL, cell);
		return;
	}
	for (int figure = 0; figure < NR_DIST_FIGURES; figure++) {
		struct cell part = { 0 };

		if (cell.type && (figure < DIST_P50 || cell.dist->has_hist))
			part = cell_number(CELL_COUNT, dist_figure(cell.dist, figure));
		print_field(line, column->key, dist_figure_key(figure), part);
	}
}

static void print_line(const struct output *output, const struct report *report,
		       const struct row *row)
{
	struct line line = { output, report, row };
	size_t nr_identity;
	const struct column *identity = identity_columns(report->grouping, &nr_identity);

	print_field(&line, "name", NULL, cell_text(row ? row_name(report, row) : NULL));
	if (report->schema->item_key)
		print_field(&line, report->schema->item_key, NULL,
			    cell_text(row ? row->item_name : NULL));
	for (size_t i = 0; i < nr_identity; i++)
		print_column(&line, &identity[i]);
	for_each_column(column, report->schema)
		print_column(&line, column);
	print_field(&line, "start_ns", NULL, cell_number(CELL_MOMENT, report->start_ns));
	print_field(&line, "end_ns", NULL, cell_number(CELL_MOMENT, report->end_ns));
	print_field(&line, "lost.total", NULL, cell_number(CELL_COUNT, report_lost(report)));
	putc_unlocked('\n', output->file);
}

void print_csv(const struct output *output, const struct report *report)
{
	size_t nr_rows = output_nr_rows(output, report);

	if (!output->reports)
		print_line(output, report, NULL);
	for (size_t i = 0; i < nr_rows && !ferror(output->file); i++)
		print_line(output, report, report->rows[i]);
}
