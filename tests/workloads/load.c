// SPDX-License-Identifier: BSD-2-Clause
/* Scheduling loads with known answers: load [-n NAME] [-w] [-s] KIND ARGUMENT... */
#include <linux/futex.h>
#include <signal.h>
#include <sys/syscall.h>

#include "kinds.h"

static bool stop_at_end;

/* A stopped task keeps its counters in /proc, exact and at rest. */
static void finish(void)
{
	if (stop_at_end)
		raise(SIGSTOP);
	print_counters();
}

static void *spinner(void *unused)
{
	spin_us(CLOCK_MONOTONIC, first * 1000);
	print_counters();
	return NULL;
}

static void spin(void)
{
	pthread_t threads[64];
	long others = 0;

	pin_to(second);
	while (others + 1 < third && others < (long)ARRAY_SIZE(threads))
		threads[others++] = start_thread(spinner, NULL);
	spinner(NULL);
	while (others)
		pthread_join(threads[--others], NULL);
}

static void cycle(void)
{
	for (long i = 0; i < first; i++) {
		spin_us(CLOCK_THREAD_CPUTIME_ID, second < 0 ? 0 : second);
		usleep(third < 0 ? 1000 : third);
	}
	finish();
}

static int pipes[2][2];

static void *pipe_player(void *is_second)
{
	bool side = is_second;
	char ball = 0;

	pin_to(side ? third : second);
	for (long i = 0; i < first; i++) {
		if ((!side && write(pipes[1][1], &ball, 1) != 1) ||
		    read(pipes[side][0], &ball, 1) != 1 ||
		    (side && write(pipes[0][1], &ball, 1) != 1))
			err(1, "pipe");
	}
	print_counters();
	return NULL;
}

static void *futex_player(void *is_second)
{
	static int turn;
	int side = is_second != NULL;

	pin_to(side ? third : second);
	for (long i = 0; i < first; i++) {
		while (__atomic_load_n(&turn, __ATOMIC_ACQUIRE) != side)
			syscall(SYS_futex, &turn, FUTEX_WAIT_PRIVATE, !side, NULL);
		__atomic_store_n(&turn, !side, __ATOMIC_RELEASE);
		syscall(SYS_futex, &turn, FUTEX_WAKE_PRIVATE, 1);
	}
	print_counters();
	return NULL;
}

static void play(void *(*player)(void *))
{
	pthread_t other = start_thread(player, &other);

	player(NULL);
	pthread_join(other, NULL);
}

static void pipe_pong(void)
{
	if (pipe(pipes[0]) || pipe(pipes[1]))
		err(1, "pipe");
	play(pipe_player);
}

static void futex_pong(void)
{
	play(futex_player);
}

static void *nothing(void *unused)
{
	return NULL;
}

static void storm(void)
{
	for (long i = 0; i < first; i++)
		pthread_join(start_thread(nothing, NULL), NULL);
	finish();
}

static pthread_barrier_t everyone;

static void *crowd_member(void *unused)
{
	pthread_barrier_wait(&everyone);
	for (long i = 0; i < second; i++)
		usleep(third < 0 ? 1000 : third);
	return NULL;
}

static void crowd(void)
{
	pthread_t *threads = calloc(first, sizeof(*threads));

	pthread_barrier_init(&everyone, NULL, first + 1);
	for (long i = 0; i < first; i++)
		threads[i] = start_thread(crowd_member, NULL);
	pthread_barrier_wait(&everyone);
	dprintf(STDERR_FILENO, "crowd is up\n");
	for (long i = 0; i < first; i++)
		pthread_join(threads[i], NULL);
	free(threads);
}

static void *sleeper(void *us)
{
	usleep((long)us);
	return NULL;
}

static void dwindle(void)
{
	pthread_t *threads = calloc(first, sizeof(*threads));

	for (long i = 0; i < first; i++)
		threads[i] = start_thread(sleeper, (void *)(i * second));
	for (long i = 0; i < first; i++)
		pthread_join(threads[i], NULL);
	free(threads);
}

static void *exec_cycle(void *unused)
{
	usleep(1000);
	execl("/proc/self/exe", "load", "cycle", "20", NULL);
	err(1, "exec");
}

static void exec_in_thread(void)
{
	pthread_join(start_thread(exec_cycle, NULL), NULL);
}

static const struct kind kinds[] = {
	{ "spin", spin, "MS [CPU [THREADS]]: each thread spins until MS have passed" },
	{ "cycle", cycle, "N [SPIN_US [SLEEP_US]]: N times, uses that much CPU and sleeps" },
	{ "pipe", pipe_pong, "N [CPU CPU]: two threads pass a byte to and fro N times" },
	{ "futex", futex_pong, "N [CPU CPU]: the same through a futex" },
	{ "storm", storm, "N: starts and joins N threads, one at a time" },
	{ "crowd", crowd, "THREADS [N [SLEEP_US]]: all alive at once, each sleeps N times" },
	{ "dwindle", dwindle, "THREADS US: each sleeps US longer than the last, and exits" },
	{ "exec", exec_in_thread, ": a second thread calls exec, to cycle 20 times" },
};

int main(int argc, char **argv)
{
	for (int option; (option = getopt(argc, argv, "+n:ws")) != -1;) {
		if (option == 'n')
			prctl(PR_SET_NAME, optarg);
		else if (option == 'w')
			raise(SIGSTOP);
		else
			stop_at_end = true;
	}
	return run_kind(argc, argv, kinds, ARRAY_SIZE(kinds),
			"load [-n NAME] [-w: stop first] [-s: stop at the end]");
}
