// SPDX-License-Identifier: BSD-2-Clause
/* Signals through a descriptor. */
#include "util/signals.h"

#include <sys/signalfd.h>
#include <unistd.h>

#include "base.h"
#include "util/message.h"

int signals_take(sigset_t *old_mask)
{
	static const int left_alone[] = { SIGABRT, SIGBUS,  SIGFPE,  SIGILL,  SIGSEGV, SIGSYS,
					  SIGTRAP, SIGTSTP, SIGTTIN, SIGTTOU, SIGCONT, SIGURG };
	struct sigaction hangup;
	sigset_t taken;
	int fd;

	sigfillset(&taken);
	for (size_t i = 0; i < ARRAY_SIZE(left_alone); i++)
		sigdelset(&taken, left_alone[i]);
	/* Under nohup. */
	if (!sigaction(SIGHUP, NULL, &hangup) && hangup.sa_handler == SIG_IGN)
		sigdelset(&taken, SIGHUP);
	signal(SIGCHLD, SIG_DFL);
	sigprocmask(SIG_BLOCK, &taken, old_mask);
	/* These two stay blocked and unread: the write that raises one fails, and is reported. */
	sigdelset(&taken, SIGPIPE);
	sigdelset(&taken, SIGXFSZ);
	fd = signalfd(-1, &taken, SFD_NONBLOCK | SFD_CLOEXEC);
	return fd < 0 ? fail("cannot watch for signals: %m") : fd;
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
