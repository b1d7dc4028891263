// SPDX-License-Identifier: BSD-2-Clause
/* The terminal under curses. */
#include "top/terminal.h"

#include <curses.h>
#include <locale.h>
#include <poll.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <term.h>
#include <unistd.h>

#include "base.h"
#include "util/alloc.h"

#define ESCAPE_DELAY_MS 25
#define ALTERNATIVE "for a series of plain reports, use \"waitscope latency -I 1s\""

static SCREEN *screen;
static FILE *real_stderr;
static char *messages;
static size_t messages_size;

int terminal_check(void)
{
	const char *type = getenv("TERM") ?: "";
	bool can_move;
	int error;

	if (!isatty(STDIN_FILENO) || !isatty(STDOUT_FILENO))
		return fail("top needs a terminal: " ALTERNATIVE);
	if (setupterm(NULL, STDOUT_FILENO, &error) != OK)
		return fail("unknown terminal type \"%s\": set TERM=xterm or, " ALTERNATIVE, type);
	can_move = cursor_address;
	del_curterm(cur_term);
	return can_move ? 0 : fail("a \"%s\" terminal cannot move its cursor: " ALTERNATIVE, type);
}

/* The runner takes every other signal, and curses deals with SIGTSTP. */
static void on_crash(int number)
{
	/* NOLINTNEXTLINE(bugprone-signal-handler): nothing is left to spoil */
	endwin();
	raise(number);
}

static bool start_colours(void)
{
	static const short colours[] = {
		[INK_BLUE] = COLOR_BLUE, [INK_GREEN] = COLOR_GREEN,	[INK_YELLOW] = COLOR_YELLOW,
		[INK_RED] = COLOR_RED,	 [INK_MAGENTA] = COLOR_MAGENTA, [INK_CYAN] = COLOR_CYAN,
	};

	if (*(getenv("NO_COLOR") ?: "") || !has_colors() || start_color() || use_default_colors())
		return false;
	for (size_t ink = INK_BLUE; ink < ARRAY_SIZE(colours); ink++)
		init_pair(ink, colours[ink], -1);
	return true;
}

int terminal_open(bool *colour)
{
	static const int crashes[] = { SIGABRT, SIGBUS, SIGFPE, SIGILL, SIGSEGV, SIGSYS, SIGTRAP };

	setlocale(LC_CTYPE, "");
	screen = newterm(NULL, stdout, stdin);
	if (!screen)
		return fail("cannot set up the terminal: " ALTERNATIVE);
	atexit(terminal_close);
	for (size_t i = 0; i < ARRAY_SIZE(crashes); i++)
		sigaction(crashes[i],
			  &(struct sigaction){ .sa_handler = on_crash, .sa_flags = SA_RESETHAND },
			  NULL);
	cbreak();
	noecho();
	curs_set(0);
	keypad(stdscr, true);
	nodelay(stdscr, true);
	set_escdelay(ESCAPE_DELAY_MS);
	*colour = start_colours();
	/* A message would spoil the screen, and vanish with it. */
	real_stderr = stderr;
	stderr = xopen_memstream(&messages, &messages_size);
	return 0;
}

void terminal_close(void)
{
	if (!screen)
		return;
	endwin();
	delscreen(screen);
	screen = NULL;
	if (!real_stderr)
		return;
	fclose(stderr);
	stderr = real_stderr;
	fputs(messages, stderr);
	free(messages);
}

void terminal_resized(void)
{
	struct winsize size;

	if (!ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) && size.ws_row && size.ws_col)
		resizeterm(size.ws_row, size.ws_col);
}

bool terminal_is_gone(void)
{
	return poll(&(struct pollfd){ STDIN_FILENO }, 1, 0) > 0;
}
