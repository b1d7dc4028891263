// SPDX-License-Identifier: BSD-2-Clause
/* Cgroups and kernel settings for live tests. */
#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

#include "host/cgroupfs.h"
#include "live.h"
#include "util/file.h"

/* Whatever is still inside was started by the test. */
static void remove_cgroup(void *dir)
{
	for (int tries = 0; tries < 2000 && rmdir(dir) && errno == EBUSY; tries++) {
		pid_t pid = read_number(0, "%s/cgroup.procs", (char *)dir);

		if (pid > 0)
			kill(pid, SIGKILL);
		sleep_ms(5);
	}
}

struct test_cgroup cgroup_of(const char *controller, const char *name)
{
	struct hierarchy hierarchy;
	struct test_cgroup cgroup;

	hierarchy_of_controller(*controller ? controller : "no such controller", &hierarchy);
	if (!hierarchy.mount)
		FAIL("no cgroup hierarchy for \"%s\" is mounted", controller);
	cgroup.path = text("/waitscope-%d-%s", getpid(), name);
	cgroup.dir = text("%s%s", hierarchy.mount, cgroup.path);
	cgroup.v1 = hierarchy.id;
	hierarchy_free(&hierarchy);
	if (!cgroup.v1 && *controller)
		write_file(text("%.*s/cgroup.subtree_control",
				(int)(strrchr(cgroup.dir, '/') - cgroup.dir), cgroup.dir),
			   text("+%s", controller));
	if (mkdir(cgroup.dir, 0755) && errno != EEXIST)
		FAIL("cannot make %s: %m", cgroup.dir);
	at_test_end(remove_cgroup, (void *)cgroup.dir);
	return cgroup;
}

void cgroup_set_quota(struct test_cgroup cgroup, unsigned int limit_us, unsigned int period_us)
{
	if (cgroup.v1) {
		write_file(text("%s/cpu.cfs_period_us", cgroup.dir), text("%u", period_us));
		write_file(text("%s/cpu.cfs_quota_us", cgroup.dir), text("%u", limit_us));
	} else {
		write_file(text("%s/cpu.max", cgroup.dir), text("%u %u", limit_us, period_us));
	}
}

const char *inside(struct test_cgroup cgroup, const char *command)
{
	return text("sh -c 'echo $$ >%s/cgroup.procs && exec \"$@\"' sh %s", cgroup.dir, command);
}

static void restore_setting(void *saved)
{
	const char *path = saved;
	FILE *file = fopen(path, "we");

	if (file) {
		fputs(path + strlen(path) + 1, file);
		fclose(file);
	}
}

void guest_setting(const char *path, const char *value)
{
	if (!(place & GUESTS))
		FAIL("only a guest's settings may be changed");
	at_test_end(restore_setting, text("%s%c%s", path, '\0', file_text(path)));
	write_file(path, value);
}
