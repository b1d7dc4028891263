// SPDX-License-Identifier: BSD-2-Clause
/* Signals through a descriptor. */
#include "util/signals.h"

#include <sys/signalfd.h>
#include <unistd.h>

#include "base.h"
#include "util/message.h"

static sigset_t given_mask;

bool signal_is_ignored(int number)
{
	struct sigaction action;

	return !sigaction(number, NULL, &action) && action.sa_handler == SIG_IGN;
}

int signals_take(void)
{
	static const int left_alone[] = { SIGABRT, SIGBUS,  SIGFPE,  SIGILL,  SIGSEGV, SIGSYS,
					  SIGTRAP, SIGTSTP, SIGTTIN, SIGTTOU, SIGCONT, SIGURG };
	static bool taken_before;
	sigset_t taken;
	int fd;

	sigfillset(&taken);
	for (size_t i = 0; i < ARRAY_SIZE(left_alone); i++)
		sigdelset(&taken, left_alone[i]);
	/* Under nohup. */
	if (signal_is_ignored(SIGHUP))
		sigdelset(&taken, SIGHUP);
	signal(SIGCHLD, SIG_DFL);
	sigprocmask(SIG_BLOCK, &taken, taken_before ? NULL : &given_mask);
	taken_before = true;
	/* These two stay blocked and unread: the write that raises one fails, and is reported. */
	sigdelset(&taken, SIGPIPE);
	sigdelset(&taken, SIGXFSZ);
	fd = signalfd(-1, &taken, SFD_NONBLOCK | SFD_CLOEXEC);
	return fd < 0 ? fail("cannot watch for signals: %m") : fd;
}

void signals_give_back(void)
{
	sigprocmask(SIG_SETMASK, &given_mask, NULL);
}

bool signals_next(int fd, struct caught_signal *caught)
{
	struct signalfd_siginfo info;
	int number;

	if (read(fd, &info, sizeof(info)) != sizeof(info))
		return false;
	number = info.ssi_signo;
	*caught = (struct caught_signal){
		number,
		.ends = number != SIGCHLD && number != SIGWINCH,
		.from_keyboard =
			info.ssi_code == SI_KERNEL && (number == SIGINT || number == SIGQUIT),
	};
	return true;
}
