/* SPDX-License-Identifier: BSD-2-Clause */
/* What `top` shows, and how keys change it. */
#pragma once

#include <wchar.h>

#include "top/heat.h"

#define MAX_FILTER 32

enum page {
	PAGE_TABLE,
	PAGE_DETAIL,
	PAGE_HELP,
};

/* A column of the table: one of why_schema's, by its sort key. */
struct top_column {
	const char *sort;
	const char *heading;
	int least_screen_width;
};

extern const struct top_column top_columns[];
extern const size_t nr_top_columns;

struct view {
	struct report *report; /* the view's own; NULL until the first interval ends */
	struct heat heat;
	enum grouping grouping; /* that the user wants */
	const char *sort;
	u64 lost;    /* since the start */
	bool paused; /* intervals go by unseen */
	bool colour;
	enum page page;

	wchar_t filter[MAX_FILTER + 1];
	bool editing_filter;

	/* The report's rows that pass the filter. */
	const struct row **rows;
	size_t nr_rows;
	size_t cursor;
	size_t first_shown;
	int page_rows; /* as last drawn */

	/* The key of the row that the cursor follows from report to report, once it has been moved.
	 */
	void *chosen;
	size_t chosen_size;
	bool chosen_is_gone;
};

/* Takes over @report. NULL drops the one shown, as its machine is about to go. */
void view_show(struct view *view, struct report *report);

/* @key is a character, or with @is_function one of curses's KEY_*. Returns false to quit. */
bool view_press(struct view *view, wint_t key, bool is_function);

void view_free(struct view *view);

/* draw.c: onto curses's standard screen */
void view_draw(struct view *view);

/* detail.c: pages of plain text, for the caller to free */
char *detail_text(const struct report *report, const struct row *row, int nr_lines);
extern const char help_text[];
