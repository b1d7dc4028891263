// SPDX-License-Identifier: BSD-2-Clause
/* Writes the metrics beside the file, under a name that node_exporter ignores, and renames that. */
#include "export/textfile.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

int textfile_write(const char *path, const struct metrics *metrics)
{
	AUTO_FREE char *draft = xasprintf("%s.XXXXXX", path);
	struct stat old;
	bool failed;
	FILE *out;
	int fd;

	if (!lstat(path, &old) && !S_ISREG(old.st_mode))
		return fail(
			"\"%s\" is no plain file, and would be replaced: name a file such as waitscope.prom",
			path);
	fd = mkostemp(draft, O_CLOEXEC);
	if (fd < 0)
		return fail("cannot write \"%s\": %m; check its directory", path);
	out = fdopen(fd, "w");
	if (!out)
		out_of_memory();
	metrics_print(out, metrics);
	/* node_exporter runs as another user. */
	failed = fchmod(fd, 0644) || ferror(out);
	if (!fclose(out) && !failed && !rename(draft, path))
		return 0;
	say("cannot write \"%s\": %m", path);
	unlink(draft);
	return -1;
}
