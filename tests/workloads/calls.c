// SPDX-License-Identifier: BSD-2-Clause
/* calls MODE [NUMBER...]: functions whose calls and times are known. main() lists the modes. */
#include <setjmp.h>
#include <signal.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "workload.h"

/* Kept as a function of its own, with every call made. */
#define PROBED static __attribute__((noinline, used))
#define KEEP_CALL() __asm__ volatile("" ::: "memory")

static jmp_buf escape;
static long count, crowd_size;

PROBED void tick(void)
{
	KEEP_CALL();
}

/* What a compiler makes of a function whose parameters it has rearranged. */
PROBED void cloned(void) __asm__("cloned.isra.0");
PROBED void cloned(void)
{
	KEEP_CALL();
}

/* The build makes a second one of this name. */
PROBED void twin(void)
{
	KEEP_CALL();
}

void other_twin(void) __attribute__((weak));

static inline __attribute__((always_inline)) void tick_inlined(void)
{
	count++;
	KEEP_CALL();
}

PROBED void tail_caller(void)
{
	KEEP_CALL();
	tick();
}

PROBED void recurse(long depth, long us)
{
	if (us)
		usleep(us);
	if (depth > 1)
		recurse(depth - 1, us);
	KEEP_CALL();
}

PROBED void dive(long depth)
{
	if (depth > 1)
		dive(depth - 1);
	else
		pause();
	KEEP_CALL();
}

PROBED void leap(bool away)
{
	if (away)
		longjmp(escape, 1);
	usleep(2000);
	KEEP_CALL();
}

PROBED void nap(long us)
{
	usleep(us);
	KEEP_CALL();
}

PROBED void spin(long us)
{
	spin_us(CLOCK_MONOTONIC, us);
	KEEP_CALL();
}

/* Both processes return from it. */
PROBED pid_t divide(void)
{
	pid_t pid = fork();

	KEEP_CALL();
	return pid;
}

static void *ticks(void *times)
{
	for (long i = 0; i < (long)times; i++)
		tick();
	return NULL;
}

static void await_signal(void)
{
	sigset_t set;

	sigemptyset(&set);
	sigaddset(&set, SIGUSR1);
	sigwaitinfo(&set, NULL);
}

/* Prints its thread's id, and holds all calls back until SIGUSR1. */
static void *gated_ticks(void *gate)
{
	dprintf(STDOUT_FILENO, "%d ready\n", gettid());
	pthread_barrier_wait(gate);
	return ticks((void *)100);
}

static void threads(void)
{
	pthread_t early[3];
	pthread_barrier_t gate;

	pthread_barrier_init(&gate, NULL, ARRAY_SIZE(early) + 1);
	for (size_t i = 0; i < ARRAY_SIZE(early); i++)
		early[i] = start_thread(gated_ticks, &gate);
	await_signal();
	pthread_barrier_wait(&gate);
	for (size_t i = 0; i < ARRAY_SIZE(early); i++)
		pthread_join(early[i], NULL);
	pthread_join(start_thread(ticks, (void *)100), NULL);
}

static void leaps(long times)
{
	for (volatile long i = 0; i < 2 * times; i++) {
		if (!setjmp(escape))
			leap(i % 2 == 0);
	}
	if (!divide())
		_exit(0);
	wait(NULL);
}

static void *sleep_once(void *us)
{
	usleep((long)us);
	return NULL;
}

/* Sleeps, and then waits for good in another system call. */
static void *stay(void *us)
{
	static long slept;

	usleep((long)us);
	if (__atomic_add_fetch(&slept, 1, __ATOMIC_RELAXED) == crowd_size)
		dprintf(STDOUT_FILENO, "slept\n");
	pause();
	return NULL;
}

static void *spin_once(void *us)
{
	spin((long)us);
	return NULL;
}

/* Runs @work in @nr threads at once. */
static void crowd(long nr, void *(*work)(void *), long argument)
{
	pthread_t all[nr];

	crowd_size = nr;
	for (long i = 0; i < nr; i++)
		all[i] = start_thread(work, (void *)argument);
	for (long i = 0; i < nr; i++)
		pthread_join(all[i], NULL);
}

static void kinds(long times)
{
	for (long i = 0; i < times; i++) {
		tick_inlined();
		tail_caller();
		cloned();
		twin();
		if (other_twin)
			other_twin();
		syscall(SYS_getppid);
		getsid(0);
	}
}

PROBED void repeat(const char *mode, long times, long a, long b)
{
	for (long i = 0; i < times; i++) {
		if (!strcmp(mode, "recurse")) {
			recurse(a, b);
		} else if (!strcmp(mode, "nap-spin")) {
			nap(a);
			spin(a);
		} else {
			errx(2, "no mode \"%s\"", mode);
		}
	}
}

int main(int argc, char **argv)
{
	const char *mode = argc > 1 ? argv[1] : "";
	long n = argument(argc, argv, 2, 1), a = argument(argc, argv, 3, 0);
	sigset_t set;

	sigemptyset(&set);
	sigaddset(&set, SIGUSR1);
	sigprocmask(SIG_BLOCK, &set, NULL);
	if (getenv("GATED")) {
		dprintf(STDOUT_FILENO, "ready\n");
		await_signal();
	}
	if (!strcmp(mode, "ticks"))
		crowd(a ?: 1, ticks, n);
	else if (!strcmp(mode, "getppid"))
		for (long i = 0; i < n; i++)
			syscall(SYS_getppid);
	else if (!strcmp(mode, "threads"))
		threads();
	else if (!strcmp(mode, "dive"))
		dive(n);
	else if (!strcmp(mode, "leaps"))
		leaps(n);
	else if (!strcmp(mode, "kinds"))
		kinds(n);
	else if (!strcmp(mode, "sleepers"))
		crowd(n, sleep_once, a);
	else if (!strcmp(mode, "stayers"))
		crowd(n, stay, a);
	else if (!strcmp(mode, "spinners"))
		crowd(n, spin_once, a);
	else
		repeat(mode, n, a, argument(argc, argv, 4, 0));
	return 0;
}
