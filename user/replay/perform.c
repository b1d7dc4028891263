// SPDX-License-Identifier: BSD-2-Clause
/* The threads that take a plan's steps. */
#include <errno.h>
#include <limits.h>
#include <linux/futex.h>
#include <poll.h>
#include <pthread.h>
#include <sys/eventfd.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "replay/plan.h"
#include "trace/runner.h"

#define STACK_SIZE (256 * 1024)

/* The states of a futex word. */
enum {
	NOT_GIVEN,
	AWAITED,
	GIVEN
};

struct player {
	struct stage *stage;
	const struct actor *actor;
};

struct stage {
	const struct plan *plan;
	struct player *players;
	pthread_attr_t attributes;
	u32 *signals;
	u32 begin; /* the signal that the first threads wait for */
	u32 stop;  /* the signal that cuts every step short */
	u32 nr_playing;
	int error;
	int done_fd; /* written by the last thread to end */
	u64 end_ns;
};

static bool is_given(const u32 *signal)
{
	return __atomic_load_n(signal, __ATOMIC_ACQUIRE) == GIVEN;
}

static void give(u32 *signal)
{
	if (__atomic_exchange_n(signal, GIVEN, __ATOMIC_ACQ_REL) == AWAITED)
		syscall(SYS_futex, signal, FUTEX_WAKE_PRIVATE, INT_MAX);
}

static void await(u32 *signal, u64 until_ns)
{
	struct timespec until = { until_ns / NSEC_PER_SEC, until_ns % NSEC_PER_SEC };
	u32 expected = NOT_GIVEN;

	__atomic_compare_exchange_n(signal, &expected, AWAITED, false, __ATOMIC_ACQ_REL,
				    __ATOMIC_ACQUIRE);
	while (!is_given(signal)) {
		if (syscall(SYS_futex, signal, FUTEX_WAIT_BITSET_PRIVATE, AWAITED,
			    until_ns == NEVER ? NULL : &until, NULL, FUTEX_BITSET_MATCH_ANY) &&
		    errno == ETIMEDOUT)
			return;
	}
}

/*
 * Spins until the thread has used @total_ns since it began. A recorded slice includes the cost of
 * sleeping and waking, and this way ours does too. The CPU clock needs a system call, so the spin
 * is on the other one, which is never slower.
 */
static void run_until(const struct stage *stage, u64 total_ns)
{
	struct timespec used;

	while (!clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used) && !is_given(&stage->stop)) {
		u64 used_ns = used.tv_sec * NSEC_PER_SEC + used.tv_nsec, until_ns;

		if (used_ns >= total_ns)
			return;
		until_ns = monotonic_ns() + total_ns - used_ns;
		while (monotonic_ns() < until_ns && !is_given(&stage->stop))
			;
	}
}

static void leave(struct stage *stage)
{
	int done_fd = stage->done_fd;

	if (__atomic_sub_fetch(&stage->nr_playing, 1, __ATOMIC_ACQ_REL))
		return;
	stage->end_ns = monotonic_ns();
	eventfd_write(done_fd, 1);
}

static void stop(struct stage *stage)
{
	give(&stage->stop);
	for (size_t i = 0; i < stage->plan->nr_signals; i++)
		give(&stage->signals[i]);
}

static void *play(void *argument);

static void spawn(struct stage *stage, size_t actor)
{
	struct player *player = &stage->players[actor];
	pthread_t thread;
	int error;

	*player = (struct player){ stage, &stage->plan->actors[actor] };
	__atomic_add_fetch(&stage->nr_playing, 1, __ATOMIC_ACQ_REL);
	error = pthread_create(&thread, &stage->attributes, play, player);
	if (error) {
		__atomic_store_n(&stage->error, error, __ATOMIC_RELAXED);
		stop(stage);
		leave(stage);
	}
}

static void *play(void *argument)
{
	const struct player *player = argument;
	const struct actor *actor = player->actor;
	struct stage *stage = player->stage;
	u64 run_ns = 0;

	prctl(PR_SET_NAME, actor->name);
	/* The recorded sleeps have had their slack already. */
	prctl(PR_SET_TIMERSLACK, 1UL);
	await(&stage->begin, NEVER);
	for (size_t i = 0; i < actor->nr_steps && !is_given(&stage->stop); i++) {
		struct step step = actor->steps[i];

		if (step.kind == STEP_RUN)
			run_until(stage, run_ns += step.value);
		else if (step.kind == STEP_SLEEP)
			await(&stage->stop, monotonic_ns() + step.value);
		else if (step.kind == STEP_SIGNAL)
			give(&stage->signals[step.value]);
		else if (step.kind == STEP_WAIT)
			await(&stage->signals[step.value], NEVER);
		else
			spawn(stage, step.value);
	}
	leave(stage);
	return NULL;
}

static struct round usage_so_far(void)
{
	struct rusage usage;

	getrusage(RUSAGE_SELF, &usage);
	return (struct round){
		monotonic_ns(),
		(usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) * NSEC_PER_SEC +
			(usage.ru_utime.tv_usec + usage.ru_stime.tv_usec) * NSEC_PER_USEC,
		usage.ru_nvcsw + usage.ru_nivcsw,
	};
}

/* Returns whether it was stopped. */
static bool perform(struct stage *stage, int stop_fd, struct round *round)
{
	struct pollfd fds[] = { { stage->done_fd, POLLIN }, { stop_fd, POLLIN } };
	struct round before;
	eventfd_t done;

	for (size_t i = 0; i < stage->plan->nr_actors && !is_given(&stage->stop); i++) {
		if (!stage->plan->actors[i].spawned)
			spawn(stage, i);
	}
	before = usage_so_far();
	give(&stage->begin);
	leave(stage);
	while (poll(fds, ARRAY_SIZE(fds), -1) < 0 && errno == EINTR)
		;
	if (!fds[0].revents)
		stop(stage);
	while (eventfd_read(stage->done_fd, &done) && errno == EINTR)
		;
	*round = usage_so_far();
	round->elapsed_ns = stage->end_ns - before.elapsed_ns;
	round->cpu_ns -= before.cpu_ns;
	round->switches -= before.switches;
	return fds[1].revents;
}

int plan_perform(const struct plan *plan, int stop_fd, struct round *round)
{
	AUTO_FREE struct player *players = xcalloc(plan->nr_actors + 1, sizeof(*players));
	AUTO_FREE u32 *signals = xcalloc(plan->nr_signals + 1, sizeof(*signals));
	struct stage stage = { plan, players, .signals = signals, .nr_playing = 1,
			       .done_fd = eventfd(0, EFD_CLOEXEC) };
	bool stopped;

	if (stage.done_fd < 0)
		return fail("cannot make an eventfd: %m");
	pthread_attr_init(&stage.attributes);
	pthread_attr_setdetachstate(&stage.attributes, PTHREAD_CREATE_DETACHED);
	pthread_attr_setstacksize(&stage.attributes, STACK_SIZE);
	stopped = perform(&stage, stop_fd, round);
	pthread_attr_destroy(&stage.attributes);
	close(stage.done_fd);
	if (stage.error)
		return fail("cannot start a thread for each recorded one: %s: "
			    "raise the limit on tasks, or replay fewer with -p or --comm",
			    strerror(stage.error));
	return stopped;
}
