// SPDX-License-Identifier: BSD-2-Clause
/* Finds tracefs and debugfs. */
#include "host/tracing.h"

#include <errno.h>
#include <sys/mount.h>
#include <tracefs.h>
#include <unistd.h>

#include "util/alloc.h"
#include "util/file.h"

/* A mount that is attached nowhere lasts only as long as its descriptor. */
static int mount_detached(const char *type)
{
	int context = fsopen(type, FSOPEN_CLOEXEC), root = -1;

	if (context < 0)
		return -1;
	if (!fsconfig(context, FSCONFIG_CMD_CREATE, NULL, NULL, 0))
		root = fsmount(context, FSMOUNT_CLOEXEC, 0);
	close(context);
	return root;
}

const char *tracing_dir(void)
{
	static char path[32];
	static const char *found;
	int root;

	if (found)
		return found;
	if (tracefs_tracing_dir_is_mounted(false, NULL) > 0)
		return found = tracefs_tracing_dir();
	root = mount_detached("tracefs");
	if (root < 0)
		return NULL;
	snprintf(path, sizeof(path), "/proc/self/fd/%d", root);
	if (tracefs_set_tracing_dir(path))
		out_of_memory();
	return found = path;
}

int tracepoint_id(const char *system, const char *name)
{
	const char *dir = tracing_dir();
	int id = dir ? read_number(-1, "%s/events/%s/%s/id", dir, system, name) : -1;

	return id < 0 ? -(errno ?: ENOENT) : id;
}

char *debugfs_read(const char *file)
{
	int root = mount_detached("debugfs");
	char *text = root < 0 ? NULL : read_text("/proc/self/fd/%d/%s", root, file);

	if (root >= 0)
		close(root);
	return text;
}
