// SPDX-License-Identifier: BSD-2-Clause
/* What `top` shows, and how keys change it. */
#include "top/view.h"

#include <curses.h>
#include <limits.h>
#include <wctype.h>

#include "report/sort.h"

#define ESCAPE 27
#define DELETE 127

const struct top_column top_columns[] = {
	{ "waiting", "WAITING" },
	{ "share", "SHARE" },
	{ "running", "RUNNING" },
	{ "queued", "QUEUED", 100 },
	{ "throttled", "THROTTL", 100 },
	{ "io", "I/O", 120 },
	{ "blocked", "BLOCKED", 120 },
	{ "switch", "SWITCH", 130 },
	{ "max", "MAX" },
};

const size_t nr_top_columns = ARRAY_SIZE(top_columns);

static bool passes(const struct view *view, const struct row *row, const char *filter)
{
	AUTO_FREE char *label = *filter ? row_label(view->report, row) : NULL;
	const struct cgroup *cgroup;

	if (!label || strcasestr(label, filter))
		return true;
	/* So that a container's name picks out its processes or threads. */
	if (!row->nr_threads || !grouping_shows_containers(view->report->grouping))
		return false;
	cgroup = machine_cgroup(view->report->machine, row->who.cgroup);
	return cgroup->container && strcasestr(cgroup->container, filter);
}

static void list_rows(struct view *view)
{
	char filter[MAX_FILTER * MB_LEN_MAX + 1] = "";
	struct report *report = view->report;

	if (!report)
		return;
	wcstombs(filter, view->filter, sizeof(filter));
	view->rows = xreallocarray(view->rows, report->nr_rows, sizeof(*view->rows));
	view->nr_rows = 0;
	view->chosen_is_gone = view->chosen;
	for (size_t i = 0; i < report->nr_rows; i++) {
		const struct row *row = report->rows[i];

		if (!passes(view, row, filter))
			continue;
		if (view->chosen && row->hh.keylen == view->chosen_size &&
		    !memcmp(row->key, view->chosen, view->chosen_size)) {
			view->cursor = view->nr_rows;
			view->chosen_is_gone = false;
		}
		view->rows[view->nr_rows++] = row;
	}
	view->cursor = view->nr_rows ? min_u64(view->cursor, view->nr_rows - 1) : 0;
}

static void unchoose(struct view *view)
{
	free(view->chosen);
	view->chosen = NULL;
	view->chosen_is_gone = false;
	view->cursor = 0;
}

void view_show(struct view *view, struct report *report)
{
	if (!report)
		unchoose(view);
	view->nr_rows = 0;
	report_free(view->report);
	view->report = report;
	list_rows(view);
}

static void move_cursor(struct view *view, long by)
{
	long to = (long)view->cursor + by;
	const struct row *row;

	if (!view->nr_rows)
		return;
	unchoose(view);
	view->cursor = to < 0 ? 0 : min_u64(to, view->nr_rows - 1);
	row = view->rows[view->cursor];
	view->chosen_size = row->hh.keylen;
	view->chosen = memcpy(xcalloc(1, view->chosen_size), row->key, view->chosen_size);
}

/* Steps through the columns, and then the name. */
static void step_sort(struct view *view, int by)
{
	size_t at = 0;

	while (at < nr_top_columns && strcmp(top_columns[at].sort, view->sort) != 0)
		at++;
	at = (at + nr_top_columns + 1 + by) % (nr_top_columns + 1);
	view->sort = at < nr_top_columns ? top_columns[at].sort : "name";
	if (view->report)
		sort_rows(view->report, view->sort);
	unchoose(view);
	list_rows(view);
}

static void edit_filter(struct view *view, wint_t key)
{
	size_t length = wcslen(view->filter);

	view->editing_filter = key != '\n' && key != ESCAPE;
	if (key == ESCAPE) {
		view->filter[0] = 0;
	} else if ((key == DELETE || key == '\b') && length) {
		view->filter[length - 1] = 0;
	} else if (iswprint(key) && length < MAX_FILTER) {
		view->filter[length] = key;
		view->filter[length + 1] = 0;
	}
	unchoose(view);
	list_rows(view);
}

/* The character that does the same, or 0. */
static wint_t character_for(wint_t key, bool editing)
{
	static const wint_t movements[][2] = {
		{ KEY_UP, 'k' },   { KEY_DOWN, 'j' }, { KEY_PPAGE, 'K' }, { KEY_NPAGE, 'J' },
		{ KEY_HOME, '^' }, { KEY_END, '$' },  { KEY_LEFT, '<' },  { KEY_RIGHT, '>' },
	};

	for (size_t i = 0; i < ARRAY_SIZE(movements) && !editing; i++) {
		if (movements[i][0] == key)
			return movements[i][1];
	}
	return key == KEY_ENTER ? '\n' : key == KEY_BACKSPACE ? DELETE : 0;
}

static void press_to_regroup(struct view *view, wint_t key)
{
	static const struct {
		wint_t key;
		enum grouping grouping;
	} groupings[] = {
		{ 'c', GROUP_CONTAINER }, { 'g', GROUP_CGROUP }, { 'p', GROUP_PROCESS },
		{ 't', GROUP_THREAD },	  { 'n', GROUP_COMM },
	};

	for (size_t i = 0; i < ARRAY_SIZE(groupings); i++) {
		if (groupings[i].key != key)
			continue;
		view->grouping = groupings[i].grouping;
		view->page = PAGE_TABLE;
		view->paused = false;
	}
}

static void press_to_move(struct view *view, wint_t key)
{
	if (key == 'j' || key == 'k')
		move_cursor(view, key == 'j' ? 1 : -1);
	else if (key == 'J' || key == 'K')
		move_cursor(view, key == 'J' ? view->page_rows : -view->page_rows);
	else if (key == '$')
		move_cursor(view, view->nr_rows);
	else if (key == '^')
		unchoose(view);
}

bool view_press(struct view *view, wint_t key, bool is_function)
{
	enum page page = view->page;

	if (is_function)
		key = character_for(key, view->editing_filter);
	if (!key)
		return true;
	if (view->editing_filter) {
		edit_filter(view, key);
	} else if (key == 'q' && page != PAGE_HELP) {
		return false;
	} else if (page == PAGE_HELP || (page == PAGE_DETAIL && (key == '\n' || key == ESCAPE))) {
		view->page = PAGE_TABLE;
	} else if (key == '\n' && view->nr_rows) {
		move_cursor(view, 0);
		view->page = PAGE_DETAIL;
	} else if (key == '?' || key == 'h') {
		view->page = PAGE_HELP;
	} else if (key == '/' || key == ESCAPE) {
		view->page = PAGE_TABLE;
		edit_filter(view, ESCAPE);
		view->editing_filter = key == '/';
	} else if (key == ' ') {
		view->paused = !view->paused;
	} else if (key == '<' || key == '>' || key == 's') {
		view->page = PAGE_TABLE;
		step_sort(view, key == '<' ? -1 : 1);
	} else {
		press_to_regroup(view, key);
		press_to_move(view, key);
	}
	return true;
}

void view_free(struct view *view)
{
	report_free(view->report);
	heat_free(&view->heat);
	free(view->rows);
	free(view->chosen);
}
