// SPDX-License-Identifier: BSD-2-Clause
/* Blocks in known stacks: blocker naps | twins | park | post | tree LEVELS [-w] */
#include <arpa/inet.h>
#include <signal.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/timerfd.h>
#include <sys/wait.h>

#include "workload.h"

#define FRAME __attribute__((noinline, disable_tail_calls)) static

/* Not through libc, whose functions keep no frame pointer and so would hide their callers. */
INLINE long call(long number, long first, long second, long third)
{
#ifdef __x86_64__
	__asm__ volatile("syscall"
			 : "+a"(number)
			 : "D"(first), "S"(second), "d"(third)
			 : "rcx", "r11", "memory");
	return number;
#else
	register long x8 __asm__("x8") = number, x0 __asm__("x0") = first;
	register long x1 __asm__("x1") = second, x2 __asm__("x2") = third;

	__asm__ volatile("svc 0" : "+r"(x0) : "r"(x8), "r"(x1), "r"(x2) : "memory");
	return x0;
#endif
}

INLINE void nap_us(long us)
{
	struct timespec time = { us / 1000000, us % 1000000 * 1000 };

	call(SYS_nanosleep, (long)&time, 0, 0);
}

FRAME void short_nap(void)
{
	nap_us(2000);
}

/* To the symbol table this is C++. */
FRAME void long_nap(void) __asm__("_ZN5House8long_napEi");
FRAME void long_nap(void)
{
	u64 start_ns = clock_ns(CLOCK_MONOTONIC);

	nap_us(150000);
	dprintf(STDERR_FILENO, "{\"start_ns\":%llu,\"end_ns\":%llu}\n", start_ns,
		clock_ns(CLOCK_MONOTONIC));
}

/* Like code that uses the frame pointer's register for something else. */
FRAME void frameless_nap(void)
{
	struct timespec time = { 0, 20 * NSEC_PER_MSEC };
#ifdef __x86_64__
	long number = SYS_nanosleep;

	__asm__ volatile("mov %%rbp, %%r12; mov $1, %%ebp; syscall; mov %%r12, %%rbp"
			 : "+a"(number)
			 : "D"(&time), "S"(0)
			 : "rcx", "r11", "r12", "memory");
#else
	__asm__ volatile("mov x19, x29; mov x29, 1; mov x8, %0; mov x0, %1; mov x1, 0; svc 0;"
			 "mov x29, x19" ::"i"(SYS_nanosleep),
			 "r"(&time)
			 : "x0", "x1", "x8", "x19", "memory");
#endif
}

static int child_nap(void *unused)
{
	prctl(PR_SET_NAME, "child");
	nap_us(50000);
	return 0;
}

/* The wait for a vfork child is uninterruptible. */
FRAME void await_child(void)
{
	static char stack[65536] __attribute__((aligned(16)));

	waitpid(clone(child_nap, stack + sizeof(stack), CLONE_VFORK | SIGCHLD, NULL), NULL, 0);
}

static int door[2];

FRAME void ring_bell(void)
{
	call(SYS_write, door[1], (long)"", 1);
}

FRAME void await_bell(void)
{
	char sound;

	call(SYS_read, door[0], (long)&sound, 1);
}

static void *visitor(void *unused)
{
	prctl(PR_SET_NAME, "visitor");
	pin_to(1);
	for (int i = 0; i < 5; i++) {
		nap_us(20000);
		ring_bell();
	}
	return NULL;
}

INLINE void receive_visitor(void)
{
	pthread_t other;

	pin_to(0);
	other = start_thread(visitor, NULL);
	for (int i = 0; i < 5; i++)
		await_bell();
	pthread_join(other, NULL);
}

FRAME void naps(void)
{
	for (int i = 0; i < 20; i++)
		short_nap();
	long_nap();
	frameless_nap();
	await_child();
	receive_visitor();
}

FRAME void park(void)
{
	dprintf(STDERR_FILENO, "parked\n");
	await_bell();
}

/* The same as in naps(), but the bell is a socket on the loopback device. */
FRAME void post(void)
{
	struct sockaddr_in self = { AF_INET, 0, { htonl(INADDR_LOOPBACK) } };
	socklen_t size = sizeof(self);

	door[0] = door[1] = socket(AF_INET, SOCK_DGRAM, 0);
	if (bind(door[0], (void *)&self, size) || getsockname(door[0], (void *)&self, &size) ||
	    connect(door[0], (void *)&self, size))
		err(1, "a socket");
	receive_visitor();
}

FRAME void read_either(int fd)
{
	u64 word;

	call(SYS_read, fd, (long)&word, sizeof(word));
}

/* One user stack with two kernel stacks: 60 waits for a timer, and 20 for a socket's timeout. */
FRAME void twins(void)
{
	int fds[3] = { timerfd_create(CLOCK_MONOTONIC, 0) };

	if (socketpair(AF_UNIX, SOCK_STREAM, 0, fds + 1) ||
	    setsockopt(fds[1], SOL_SOCKET, SO_RCVTIMEO, &(struct timeval){ 0, 4000 },
		       sizeof(struct timeval)))
		err(1, "socket");
	for (volatile int i = 0; i < 80; i++) {
		timerfd_settime(fds[0], 0, &(struct itimerspec){ .it_value.tv_nsec = 2000000 },
				NULL);
		read_either(fds[i % 4 == 3]);
	}
}

static void branch(long padding, long levels);

FRAME void left(long levels)
{
	branch(0, levels);
}

FRAME void right(long levels)
{
	branch(0, levels);
}

/* Sleeps once in each of 2^@levels stacks. @padding makes them all deeper. */
FRAME void branch(long padding, long levels)
{
	if (padding) {
		branch(padding - 1, levels);
	} else if (levels) {
		left(levels - 1);
		right(levels - 1);
	} else {
		nap_us(20);
	}
}

int main(int argc, char **argv)
{
	const char *kind = argc > 1 ? argv[1] : "";

	if (pipe(door))
		err(1, "pipe");
	if (!strcmp(kind, "naps")) {
		naps();
	} else if (!strcmp(kind, "twins")) {
		twins();
	} else if (!strcmp(kind, "park")) {
		park();
	} else if (!strcmp(kind, "post")) {
		post();
	} else if (!strcmp(kind, "tree")) {
		if (argc > 3)
			raise(SIGSTOP);
		branch(argc > 3 ? 80 : 0, argument(argc, argv, 2, 1));
		print_counters();
		if (argc > 4)
			raise(SIGSTOP);
	} else {
		errx(2,
		     "usage: blocker naps | twins | park | post | tree LEVELS [-w: stop first, and go deep [-s: stop at the end]]");
	}
	return 0;
}
