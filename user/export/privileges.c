// SPDX-License-Identifier: BSD-2-Clause
/* Keeps a capability only where a trial without it fails. */
#include "export/privileges.h"

#include <bpf/bpf.h>
#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <sched.h>
#include <sys/capability.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <unistd.h>

#include "util/alloc.h"

#define NICENESS (-10)

/* Until 5.19, kernel.unprivileged_bpf_disabled also barred using programs that were loaded. */
static bool bpf_needs_capability(void)
{
	__u32 size = 0;

	return bpf_obj_get_info_by_fd(-1, NULL, &size) == -EPERM;
}

static bool can_write_beside(const char *path)
{
	AUTO_FREE char *copy = xstrdup(path);

	return !faccessat(AT_FDCWD, dirname(copy), W_OK | X_OK, AT_EACCESS);
}

/* Returns whether we have it to keep. */
static bool keep(cap_t kept, cap_t had, cap_value_t capability)
{
	cap_flag_value_t value = CAP_CLEAR;

	cap_get_flag(had, capability, CAP_PERMITTED, &value);
	cap_set_flag(kept, CAP_PERMITTED, 1, &capability, value);
	cap_set_flag(kept, CAP_EFFECTIVE, 1, &capability, value);
	return value == CAP_SET;
}

int drop_privileges(const char *textfile)
{
	cap_t had = cap_get_proc(), kept = cap_init();
	int failed;

	if (!had || !kept)
		out_of_memory();
	/* The tracer runs in real time, which is too much for work that any client can ask for. */
	sched_setscheduler(0, SCHED_OTHER | SCHED_RESET_ON_FORK, &(struct sched_param){ 0 });
	setpriority(PRIO_PROCESS, 0, NICENESS);

	failed = cap_clear_flag(had, CAP_EFFECTIVE) || cap_set_proc(had);
	/* For the runtimes' state files, and to find a cgroup by its id. */
	keep(kept, had, CAP_DAC_READ_SEARCH);
	if (bpf_needs_capability() && !keep(kept, had, CAP_BPF))
		keep(kept, had, CAP_SYS_ADMIN);
	if (textfile && !can_write_beside(textfile))
		keep(kept, had, CAP_DAC_OVERRIDE);
	/* Without no_new_privs, root would get them all back at an exec. */
	failed = failed || cap_set_proc(kept) || prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
	if (failed)
		say("cannot give up capabilities: %m");
	cap_free(had);
	cap_free(kept);
	return -failed;
}
