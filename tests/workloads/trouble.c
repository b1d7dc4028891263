// SPDX-License-Identifier: BSD-2-Clause
/* The causes of waiting, on demand: trouble [-n NAME] KIND A B C. */
#include <arpa/inet.h>
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/if_ether.h>
#include <net/if.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/mount.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/wait.h>

#include "kinds.h"

#define COSTLY_SOCKETS 12
#define COSTLY_STEPS 200
#define PACKETS_AT_ONCE 64

static pthread_barrier_t barrier;

static void become_real_time(void)
{
	if (sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){ 10 }))
		err(1, "SCHED_FIFO");
}

static void *burster(void *unused)
{
	for (;;) {
		pthread_barrier_wait(&barrier);
		spin_us(CLOCK_THREAD_CPUTIME_ID, second * 1000);
		pthread_barrier_wait(&barrier);
	}
	return NULL;
}

static void burst(void)
{
	pthread_barrier_init(&barrier, NULL, first + 1);
	for (long i = 0; i < first; i++)
		start_thread(burster, NULL);
	for (long i = 0; i < third; i++) {
		pthread_barrier_wait(&barrier);
		pthread_barrier_wait(&barrier);
		usleep(400000);
	}
}

/* A running task is moved by its CPU's migration thread, which so runs just after it. */
static void hop(void)
{
	become_real_time();
	for (long i = 0; i < first; i++) {
		pin_to(second);
		spin_us(CLOCK_MONOTONIC, 20000);
		pin_to(third);
		usleep(2000);
	}
}

static void on_alarm(int number)
{
}

/* The buffer is one small file mapped over and over, and the call ends at the signal. */
static void long_call(void)
{
	const size_t piece = 1 << 20, size = 1024 * piece;
	char *buffer = mmap(NULL, size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	struct itimerval alarm = { .it_value = { first / 1000, first % 1000 * 1000 } };
	int fd = memfd_create("piece", 0);

	if (buffer == MAP_FAILED || ftruncate(fd, piece))
		err(1, "a buffer");
	for (size_t at = 0; at < size; at += piece) {
		if (mmap(buffer + at, piece, PROT_WRITE, MAP_SHARED | MAP_FIXED, fd, 0) ==
		    MAP_FAILED)
			err(1, "a buffer");
	}
	signal(SIGALRM, on_alarm);
	pin_to(second);
	become_real_time();
	setitimer(ITIMER_REAL, &alarm, NULL);
	syscall(SYS_getrandom, buffer, size, 0);
}

static void *huddler(void *unused)
{
	cpu_set_t both;

	CPU_ZERO(&both);
	CPU_SET(second, &both);
	CPU_SET(third, &both);
	pthread_barrier_wait(&barrier);
	if (sched_setaffinity(0, sizeof(both), &both))
		err(1, "sched_setaffinity");
	spin_us(CLOCK_MONOTONIC, first * 1000);
	return NULL;
}

static void huddle(void)
{
	pin_to(second);
	pthread_barrier_init(&barrier, NULL, 2);
	start_thread(huddler, NULL);
	huddler(NULL);
}

static void grow(void)
{
	for (long i = 0; i < first; i++) {
		if (mmap(NULL, 1 << 20, PROT_READ | PROT_WRITE,
			 MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0) == MAP_FAILED)
			err(1, "memory");
	}
}

/* In namespaces of its own, so that the machine's loopback device is left alone. */
static void steer_packets_to(long cpu)
{
	struct ifreq up = { .ifr_name = "lo", .ifr_flags = IFF_UP };

	if (unshare(CLONE_NEWNET | CLONE_NEWNS) ||
	    mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL) ||
	    mount("sysfs", "/sys", "sysfs", 0, NULL) ||
	    ioctl(socket(AF_INET, SOCK_DGRAM, 0), SIOCSIFFLAGS, &up))
		err(1, "a network namespace");
	if (cpu >= 0 &&
	    dprintf(open("/sys/class/net/lo/queues/rx-0/rps_cpus", O_WRONLY), "%x", 1 << cpu) < 0)
		err(1, "rps_cpus");
}

/* Each packet passes many long filters, which then refuse it. */
static void make_packets_costly(void)
{
	struct sock_filter steps[COSTLY_STEPS + 1] = { [COSTLY_STEPS] = BPF_STMT(BPF_RET, 0) };
	struct sock_fprog filter = { ARRAY_SIZE(steps), steps };

	for (int i = 0; i < COSTLY_STEPS; i++)
		steps[i] = (struct sock_filter)BPF_STMT(BPF_LD | BPF_W | BPF_ABS,
							SKF_AD_OFF + SKF_AD_RANDOM);
	for (int i = 0; i < COSTLY_SOCKETS; i++) {
		if (setsockopt(socket(AF_PACKET, SOCK_DGRAM, htons(ETH_P_IP)), SOL_SOCKET,
			       SO_ATTACH_FILTER, &filter, sizeof(filter)))
			err(1, "a packet filter");
	}
}

static void packets(void)
{
	struct sockaddr_in self = { AF_INET, htons(9), { htonl(INADDR_LOOPBACK) } };
	u64 end_ns, sent_ns;
	char byte = 0;
	int fd;

	pin_to(second);
	steer_packets_to(third);
	make_packets_costly();
	fd = socket(AF_INET, SOCK_DGRAM, 0);
	if (bind(fd, (void *)&self, sizeof(self)) || connect(fd, (void *)&self, sizeof(self)))
		err(1, "a socket");
	dprintf(STDERR_FILENO, "sending\n");
	end_ns = clock_ns(CLOCK_MONOTONIC) + first * NSEC_PER_MSEC;
	while ((sent_ns = clock_ns(CLOCK_MONOTONIC)) < end_ns) {
		for (int i = 0; i < PACKETS_AT_ONCE; i++)
			send(fd, &byte, 1, 0);
		for (int i = 0; i < PACKETS_AT_ONCE; i++)
			recv(fd, &byte, 1, 0);
		usleep(min_u64((clock_ns(CLOCK_MONOTONIC) - sent_ns) / 2 / NSEC_PER_USEC, 5000));
	}
}

static void *yielder(void *unused)
{
	pthread_barrier_wait(&barrier);
	for (long i = 0; i < second; i++)
		sched_yield();
	return NULL;
}

static void yield(void)
{
	pthread_t threads[first];

	pin_to(third);
	pthread_barrier_init(&barrier, NULL, first);
	for (long i = 0; i < first; i++)
		threads[i] = start_thread(yielder, NULL);
	for (long i = 0; i < first; i++)
		pthread_join(threads[i], NULL);
}

static void rivals(void)
{
	pin_to(third);
	for (long i = 1; i < first && fork(); i++)
		;
	for (long i = 0; i < second; i++)
		sched_yield();
	while (wait(NULL) > 0)
		;
}

static const struct kind kinds[] = {
	{ "burst", burst, "THREADS MS N: N times, all use that much CPU at once, then rest" },
	{ "hop", hop, "N CPU OTHER: real-time; N times, holds CPU for 20 ms and moves to OTHER" },
	{ "call", long_call, "MS CPU: real-time; holds CPU in one getrandom() for that long" },
	{ "huddle", huddle, "MS CPU OTHER: two spinners start on CPU, and may use OTHER too" },
	{ "grow", grow, "MB: takes that much memory" },
	{ "packets", packets,
	  "MS CPU [OTHER]: sends packets, whose softirqs keep OTHER half busy" },
	{ "yield", yield, "THREADS N CPU: all are runnable on CPU, and yield it N times" },
	{ "rivals", rivals, "PROCESSES N CPU: the same with processes" },
};

int main(int argc, char **argv)
{
	while (getopt(argc, argv, "+n:") == 'n')
		prctl(PR_SET_NAME, optarg);
	return run_kind(argc, argv, kinds, ARRAY_SIZE(kinds), "trouble [-n NAME]");
}
