// SPDX-License-Identifier: BSD-2-Clause
/* `top` in a terminal: a tmux server of the test's own. */
#include <unistd.h>

#include "live.h"
#include "util/file.h"

#define TMUX "tmux -S socket "
#define POLLS 1500

/* The shell outlives top, and says whether the terminal's settings are as they were. */
static void start_top(const char *environment, const char *options)
{
	job_start("tmux -u -f /dev/null -S socket -D");
	for (int polls = 0; access("socket", F_OK) && polls < POLLS; polls++)
		sleep_ms(10);
	write_file("session",
		   text("trap : INT; before=$(stty -g); echo earlier\n"
			"%s sh -c 'echo $$ >pid; exec waitscope top -I 200 %s'\n"
			"echo \"status $? $([ \"$(stty -g)\" = \"$before\" ] && echo restored)\"\n"
			"read -r line\n",
			environment, options));
	run_ok(TMUX "new-session -d -x 80 -y 24 'sh session'");
}

static const char *await_screen(const char *needle, bool wanted)
{
	const char *screen = "";

	for (int polls = 0; polls < POLLS; polls++, sleep_ms(20)) {
		screen = run_ok(TMUX "capture-pane -p")->out;
		if (!strstr(screen, needle) != wanted)
			return screen;
	}
	FAIL("the screen %s \"%s\":\n%s", wanted ? "never had" : "kept", needle, screen);
}

static const char *press(const char *keys, const char *needle)
{
	run_ok(TMUX "send-keys %s", keys);
	return await_screen(needle, true);
}

static void assert_restored(void)
{
	assert_contains(await_screen("status 0 restored", true), "earlier");
	assert_string_equal(run_ok(TMUX "display -p '#{alternate_on}#{cursor_flag}'")->out, "01");
}

TEST(keys_regroup_sort_filter_pause_and_open_a_row, HOST)
{
	struct test_cgroup cgroup = cpu_cgroup("shown");
	struct job *victim = job_start("%s", inside(cgroup, "load -n victim spin 100000 0"));
	const char *paused;

	job_start("%s", inside(cgroup, "load -n hog spin 100000 0"));
	start_top("", text("-c %s", cgroup.dir));
	assert_contains(await_screen(text("victim:%d", victim->pid), true), "PROCESS");
	await_screen("QQ", true);
	await_screen("CPU 0", true);
	assert_contains(run_ok(TMUX "capture-pane -pe")->out, "\033[31m");
	press("g", "CGROUP");
	await_screen("-shown", true);
	press("t", "THREAD");
	press("Left", "by name");
	press("/ v i x BSpace c Enter", "1 row with \"vic\"");
	await_screen("hog:", false);
	press("Enter", "WHO HELD ITS CPU");
	assert_contains(await_screen("hog:", true), "Delay");
	press("Enter '?'", "group by container");
	paused = press("x Space", "PAUSED");
	sleep_ms(450);
	assert_string_equal(await_screen("PAUSED", true), paused);
	press("Space Escape", "hog:");
	assert_lacks(await_screen("PAUSED", false), "THROTTL");
	run_ok(TMUX "resize-window -x 132 -y 40");
	await_screen("THROTTL", true);
	run_ok(TMUX "resize-window -x 20 -y 3");
	await_screen("top needs", true);
	run_ok(TMUX "resize-window -x 80 -y 24");
	await_screen("ACCOUNT", true);
	run_ok(TMUX "send-keys q");
	assert_restored();
}

TEST(without_colour_and_ended_by_a_signal, HOST)
{
	struct job *named = job_start("load -n '\033[2J\xc3\xa9' spin 100000");
	const char *screen;

	start_top("NO_COLOR=1 LC_ALL=C.UTF-8", text("-p %d", named->pid));
	await_screen("\\x1b[2J\xc3\xa9", true);
	screen = run_ok(TMUX "capture-pane -pe")->out;
	for (int colour = 31; colour <= 36; colour++)
		assert_lacks(screen, text("\033[%dm", colour));
	kill(read_number(named->pid, "pid"), SIGTERM);
	assert_restored();
}

TEST(a_crash_restores_the_terminal, HOST)
{
	start_top("ulimit -c 0;", "");
	await_screen("ACCOUNT", true);
	run_ok("kill -ABRT \"$(cat pid)\"");
	assert_contains(await_screen("status 134 restored", true), "earlier");
}

TEST(without_a_terminal_it_points_to_latency, HOST)
{
	assert_contains(expect_status(run("waitscope top"), 1)->err, "waitscope latency -I");
	assert_contains(expect_status(run("waitscope top --sort size"), 2)->err, "waiting");
}
