// SPDX-License-Identifier: BSD-2-Clause
/* The `-- COMMAND`. */
#include "trace/workload.h"

#include <errno.h>
#include <grp.h>
#include <poll.h>
#include <pwd.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#define EXIT_CANNOT_RUN 126
#define EXIT_NOT_FOUND 127
#define PATIENCE_MS 1000

/* What we were started with. Each workload gets this, not what tracing has made of it. */
static struct {
	struct rlimit files;
	int niceness;
	bool known;
} given;

static const struct passwd *find_user(const char *name)
{
	const struct passwd *user = getpwnam(name);
	u64 uid;

	if (!user && parse_u64(name, &uid) && uid <= UINT_MAX)
		user = getpwuid(uid);
	if (!user)
		say("no user \"%s\": \"getent passwd\" lists them", name);
	return user;
}

static int become(const struct passwd *user)
{
	return initgroups(user->pw_name, user->pw_gid) || setgid(user->pw_gid) ||
	       setuid(user->pw_uid) || setenv("HOME", user->pw_dir, true) ||
	       setenv("USER", user->pw_name, true) || setenv("LOGNAME", user->pw_name, true);
}

/* An exec closes the socket; a failure first sends its errno. */
static _Noreturn void run_child(int socket, char **command, const struct passwd *user)
{
	int error = 0, status = EXIT_OUR_FAILURE;
	char go;

	setrlimit(RLIMIT_NOFILE, &given.files);
	setpriority(PRIO_PROCESS, 0, given.niceness);
	if (user && become(user))
		error = errno;
	if (read(socket, &go, 1) != 1)
		_exit(status);
	if (!error) {
		signals_give_back();
		execvp(command[0], command);
		error = errno;
		status = error == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN;
	}
	send(socket, &error, sizeof(error), MSG_NOSIGNAL);
	_exit(status);
}

int workload_fork(struct workload *workload, const struct options *options, bool stdout_to_stderr)
{
	const struct passwd *user = NULL;
	int sockets[2];
	pid_t pid;

	if (options->user && !(user = find_user(options->user)))
		return -1;
	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, sockets))
		return fail("cannot start \"%s\": %m", options->command[0]);
	if (!given.known) {
		given.known = !getrlimit(RLIMIT_NOFILE, &given.files);
		given.niceness = getpriority(PRIO_PROCESS, 0);
	}
	pid = fork();
	if (!pid) {
		close(sockets[0]);
		if (stdout_to_stderr)
			dup2(STDERR_FILENO, STDOUT_FILENO);
		run_child(sockets[1], options->command, user);
	}
	close(sockets[1]);
	if (pid < 0) {
		close(sockets[0]);
		return fail("cannot start \"%s\": %m", options->command[0]);
	}
	*workload = (struct workload){ pid, sockets[0], .name = options->command[0] };
	return 0;
}

static void hang_up(struct workload *workload)
{
	close(workload->socket);
	workload->socket = -1;
}

int workload_release(struct workload *workload)
{
	int error;
	bool failed;

	send(workload->socket, "", 1, MSG_NOSIGNAL);
	failed = read(workload->socket, &error, sizeof(error)) == sizeof(error);
	hang_up(workload);
	if (!failed)
		return 0;
	workload_reap(workload, true);
	return fail("cannot run \"%s\": %s", workload->name,
		    error == ENOENT ? "command not found" : strerror(error));
}

bool workload_reap(struct workload *workload, bool wait)
{
	int status;

	if (workload->pid && waitpid(workload->pid, &status, wait ? 0 : WNOHANG) > 0) {
		workload->pid = 0;
		workload->status =
			WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
	}
	return !workload->pid;
}

void workload_stop(struct workload *workload, struct caught_signal ending)
{
	if (workload_reap(workload, false))
		return;
	if (workload->socket >= 0) {
		hang_up(workload);
		kill(workload->pid, SIGKILL);
		return;
	}
	/* A script's background job ignores SIGINT, and so does the workload that it starts. */
	if (ending.number == SIGINT ? signal_is_ignored(SIGINT) : !ending.from_keyboard)
		kill(workload->pid, SIGTERM);
	else if (!ending.from_keyboard)
		kill(workload->pid, SIGINT);
	/* One that is stopped would not act on it. */
	kill(workload->pid, SIGCONT);
}

void workload_await(struct workload *workload, int signal_fd, struct caught_signal *ending)
{
	int timeout = PATIENCE_MS;

	while (!workload_reap(workload, false)) {
		struct caught_signal caught;

		if (!poll(&(struct pollfd){ signal_fd, POLLIN }, 1, timeout)) {
			say("waiting for \"%s\" (pid %d) to exit; Ctrl-C kills it", workload->name,
			    workload->pid);
			timeout = -1;
		} else if (signals_next(signal_fd, &caught) && caught.ends) {
			*ending = caught;
			if (timeout < 0 && (caught.number == SIGINT || caught.number == SIGTERM))
				kill(workload->pid, SIGKILL);
			else
				workload_stop(workload, caught);
		}
	}
}
