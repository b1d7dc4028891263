// SPDX-License-Identifier: BSD-2-Clause
/* Runs the tests of one place: PROGRAM PLACE [PATTERN...], where a pattern matches FILE/NAME. */
#include "test.h"

#include <fnmatch.h>
#include <ftw.h>
#include <libgen.h>
#include <limits.h>
#include <signal.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

extern const struct test *__start_tests[], *__stop_tests[];

enum place place;

static struct cleanup {
	void (*undo)(void *argument);
	void *argument;
} * cleanups;
static size_t nr_cleanups;
static char tests_path[PATH_MAX], scratch[PATH_MAX];
static struct timespec began;
static pid_t runner;

__attribute__((weak)) void test_begins(void)
{
}

__attribute__((weak)) int test_ended(void)
{
	return 0;
}

void at_test_end(void (*undo)(void *argument), void *argument)
{
	*array_push(cleanups, nr_cleanups) = (struct cleanup){ undo, argument };
}

char *text(const char *format, ...)
{
	va_list arguments;
	char *result;

	va_start(arguments, format);
	result = xvasprintf(format, arguments);
	va_end(arguments);
	at_test_end(free, result);
	return result;
}

const char *tests_dir(void)
{
	return tests_path;
}

void write_file(const char *path, const char *content)
{
	FILE *file = fopen(path, "we");

	if (!file || (fputs(content, file) < 0) + fclose(file))
		FAIL("cannot write \"%s\" to %s: %m", content, path);
}

void fail_at(const char *file, int line, const char *format, ...)
{
	va_list arguments;

	fflush(stdout);
	va_start(arguments, format);
	vfprintf(stderr, format, arguments);
	va_end(arguments);
	fputc('\n', stderr);
	_fail(file, line);
	abort();
}

void check_between(long double value, long double low, long double high, const char *what,
		   const char *file, int line)
{
	if (!(value >= low && value <= high))
		fail_at(file, line, "%s is %.15Lg, not from %.15Lg to %.15Lg", what, value, low,
			high);
}

void check_contains(const char *haystack, const char *needle, bool wanted, const char *file,
		    int line)
{
	if (!haystack || !strstr(haystack, needle) == wanted)
		fail_at(file, line, "%s \"%s\" in:\n%.4000s", wanted ? "no" : "unwanted", needle,
			haystack ?: "(null)");
}

static int set_up(void **state)
{
	snprintf(scratch, sizeof(scratch), "/tmp/waitscope-test-XXXXXX");
	/* Some workloads run as another user. */
	if (!mkdtemp(scratch) || chmod(scratch, 0755) || chdir(scratch))
		return -1;
	clock_gettime(CLOCK_MONOTONIC, &began);
	test_begins();
	return 0;
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *where)
{
	return remove(path);
}

static void clean_up(void)
{
	while (nr_cleanups) {
		nr_cleanups--;
		cleanups[nr_cleanups].undo(cleanups[nr_cleanups].argument);
	}
}

/* Jobs have process groups of their own, so a tracer would outlive a run that is interrupted. */
static void on_interrupt(int number)
{
	signal(number, SIG_DFL);
	if (getpid() == runner)
		clean_up();
	raise(number);
}

static int tear_down(void **state)
{
	struct timespec now;
	int result;

	clean_up();
	result = test_ended();
	clock_gettime(CLOCK_MONOTONIC, &now);
	if (now.tv_sec - began.tv_sec > 2)
		printf("[   SLOW   ] %ld s\n", now.tv_sec - began.tv_sec);
	return result | chdir("/") |
	       nftw(scratch, remove_entry, 16, FTW_DEPTH | FTW_PHYS | FTW_MOUNT);
}

static bool is_chosen(const char *name, char **patterns)
{
	for (char **pattern = patterns; *pattern; pattern++) {
		if (!fnmatch(*pattern, name, 0))
			return true;
	}
	return !*patterns;
}

int main(int argc, char **argv)
{
	static const char *const places[] = { "unit", "host", "6.1", "6.12" };
	static const struct sigaction interrupt = { .sa_handler = on_interrupt };
	static struct CMUnitTest *chosen;
	size_t count = 0;

	for (size_t i = 0; i < ARRAY_SIZE(places) && argc > 1; i++)
		place |= !strcmp(argv[1], places[i]) << i;
	if (!place || !realpath(getenv("TESTS_DIR") ?: "tests", tests_path)) {
		fprintf(stderr, "usage, in the checkout: %s unit|host|6.1|6.12 [FILE/NAME...]\n",
			argv[0]);
		return 2;
	}
	runner = getpid();
	sigaction(SIGINT, &interrupt, NULL);
	sigaction(SIGTERM, &interrupt, NULL);
	sigaction(SIGHUP, &interrupt, NULL);
	setvbuf(stdout, NULL, _IOLBF, 0);
	for (const struct test **test = __start_tests; test < __stop_tests; test++) {
		const char *file = strrchr((*test)->file, '/') + 1;
		char *name = xasprintf("%.*s/%s", (int)strcspn(file, "."), file, (*test)->name);

		if (((*test)->places & place) && is_chosen(name, argv + 2))
			*array_push(chosen, count) =
				(struct CMUnitTest){ name, (*test)->run, set_up, tear_down };
		else
			free(name);
	}
	return _cmocka_run_group_tests(argv[1], chosen, count, NULL, NULL) != 0;
}
