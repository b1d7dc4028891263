// SPDX-License-Identifier: BSD-2-Clause
/* The screen of `top` for a made-up machine with 256 CPUs and 100 rows. */
#include <curses.h>

#include "test.h"
#include "top/view.h"

#define NR_CPUS 256
#define NR_ROWS 100

static struct machine machine;

/* Row N waits N ms, or with @reversed, 101 - N. */
static void show_interval(struct view *view, bool reversed)
{
	struct report *report = report_new(&why_schema, GROUP_CONTAINER, &machine);
	struct why_cpu cpus[NR_CPUS] = { [200].queued_ns = 3 * NSEC_PER_SEC };

	report->end_ns = NSEC_PER_SEC;
	for (int i = 1; i <= NR_ROWS; i++) {
		struct why_row *row =
			report_named_row(report, text("a-long-namespace/a-long-pod/c%d", i), 0)
				->data;

		row->sums.part_ns[PART_QUEUED] = (reversed ? NR_ROWS + 1 - i : i) * NSEC_PER_MSEC;
		row->sums.part_ns[PART_RUNNING] = row->sums.part_ns[PART_QUEUED];
		for (u64 ns = 1; ns < NSEC_PER_SEC; ns *= 2)
			dist_add(&row->delay, ns);
	}
	report_finish(report, view->sort);
	heat_add(&view->heat, cpus, NR_CPUS, NSEC_PER_SEC);
	view_show(view, report);
}

static const char *screen_of(struct view *view)
{
	const char *screen = "";
	char line[256];

	view_draw(view);
	for (int y = 0; y < LINES; y++) {
		mvinnstr(y, 0, line, sizeof(line) - 1);
		screen = text("%s%s\n", screen, line);
	}
	return screen;
}

TEST(a_large_machine_fits_a_small_screen, UNIT)
{
	struct view view = { .grouping = GROUP_CONTAINER, .sort = "waiting" };
	AUTO_FCLOSE FILE *terminal = fopen("terminal", "w+e");
	SCREEN *screen = newterm("vt100", terminal, terminal);
	struct cpu_set cpus = { 0 };

	assert_non_null(screen);
	resizeterm(24, 80);
	parse_cpu_list("0-255", &cpus);
	heat_init(&view.heat, &cpus);
	assert_contains(screen_of(&view), "Measuring by container");
	show_interval(&view, false);
	show_interval(&view, false);
	assert_contains(screen_of(&view), "\n224-255 ");
	assert_contains(screen_of(&view), " @@   3.00 CPU 200");
	assert_contains(screen_of(&view), " __   0.00");
	assert_contains(screen_of(&view), "/c100   100ms     50%");
	assert_contains(screen_of(&view), "#####QQQQQ");

	/* The cursor keeps to its row when the order changes, and the table scrolls to it. */
	view_press(&view, KEY_DOWN, true);
	show_interval(&view, true);
	assert_contains(screen_of(&view), "/c99  2.00ms");
	view_press(&view, '\n', false);
	assert_contains(screen_of(&view), "a-long-namespace/a-long-pod/c99 ");
	assert_contains(screen_of(&view), "count 30 ");

	for (int size = 1; size < 70; size++) {
		resizeterm(size, 3 * size);
		view_press(&view, '\n', false);
		view_draw(&view);
	}
	view_free(&view);
	endwin();
	delscreen(screen);
}
