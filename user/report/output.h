/* SPDX-License-Identifier: BSD-2-Clause */
/* Where and how reports are printed, and the printers. These read rows and compute nothing. */
#pragma once

#include "report/report.h"
#include "util/text.h"

#define SCREEN_WIDTH 100
#define DEFAULT_TEXT_ROWS 10

enum format {
	FORMAT_TEXT,
	FORMAT_JSON,
	FORMAT_CSV,
};

struct output {
	FILE *file;
	int fd; /* behind @file, which may have none of its own: to ask what it is */
	enum format format;
	const char *separator; /* of CSV */
	size_t top;	       /* rows; 0 leaves it to the format */
	bool wall_clock;
	bool colour;
	bool intervals; /* there will be a series of reports */
	size_t reports; /* printed so far */
};

enum style {
	STYLE_PLAIN,
	STYLE_BOLD,
	STYLE_DIM,
	STYLE_ALERT,
};

/* The escape sequence, or "" without colour. */
const char *output_style(const struct output *output, enum style style);

/* A moment of @machine, as --wall-clock asks. */
struct short_text output_moment(const struct output *output, const struct machine *machine, u64 ns);

/* How many of the report's rows JSON and CSV hold. */
size_t output_nr_rows(const struct output *output, const struct report *report);

/* The columns that say whose row it is, beside its name: they depend on the grouping. */
const struct column *identity_columns(enum grouping grouping, size_t *count);

/* A row's "name" in JSON and CSV: its group's, or its item's if there is no grouping. */
const char *row_name(const struct report *report, const struct row *row);

/* As JSON and CSV write it. An infinite or undefined figure is no number. */
bool cell_is_number(struct cell cell);
void print_number_cell(FILE *file, struct cell cell);

/* json.c */
void print_json(const struct output *output, const struct report *report);
struct json_object *json_of_name(const char *name);
struct json_object *json_of_dist(const struct dist *dist);
void json_print(FILE *file, struct json_object *object); /* and release it */

/* csv.c */
void print_csv(const struct output *output, const struct report *report);
void csv_print_text(FILE *file, const char *text);

/* text.c: a tool's text is the title, then the table or what else it has to say, then the notes */
void print_title(const struct output *output, const struct report *report);
void print_notes(const struct output *output, const struct report *report, FILE *file);

/* table.c */
void print_table(const struct output *output, const struct report *report);
/* The rows that the table shows, for the caller to free. */
const struct row **table_rows(const struct output *output, const struct report *report,
			      size_t *count);
/* As the table shows it; the caller frees it. */
char *cell_string(const struct output *output, const struct report *report, struct cell cell);
