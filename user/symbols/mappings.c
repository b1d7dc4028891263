// SPDX-License-Identifier: BSD-2-Clause
/* Follows the code that processes map: from /proc at first, then through perf's side-band. */
#include "symbols/mappings.h"

#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <dirent.h>
#include <errno.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "symbols/perf_records.h"

#define PAGES_PER_CPU 32
#define SWEEP_PERIOD_NS (5 * NSEC_PER_SEC)
/* Descriptors that the files leave for the rest of the program. */
#define SPARE_FDS 256

struct file {
	struct file_key {
		u64 device;
		u64 inode;
	} key;
	struct binary *binary;
	UT_hash_handle hh;
};

struct change {
	u64 time_ns;
	struct perf_event_header *record;
};

struct mappings {
	struct spaces spaces;
	struct file *files;
	struct binary **binaries;
	size_t nr_binaries;
	struct binary *vdso, *anonymous;
	rlim_t max_fd;

	int map_fd;
	struct perf_buffer *buffer;
	struct change *changes; /* read, but not yet applied */
	size_t nr_changes;
	u64 applied_ns;
	u32 reread_pid; /* the last one that was looked up in /proc */
};

static struct binary *new_binary(struct mappings *mappings, const char *path)
{
	return *array_push(mappings->binaries, mappings->nr_binaries) = binary_new(path);
}

static bool attach_file(struct mappings *mappings, struct file *file, int fd, const char *root)
{
	if (fd >= 0 && (rlim_t)fd < mappings->max_fd)
		return binary_attach(file->binary, fd, root);
	if (fd >= 0)
		close(fd);
	return false;
}

/* The same path may hold another file in another root, or by now. Overlays change the device. */
static bool attach_by_path(struct mappings *mappings, struct file *file, const char *root,
			   const char *path)
{
	int fd = open_in_root(root, path);
	struct stat status;

	if (fd >= 0 && (fstat(fd, &status) || status.st_ino != file->key.inode)) {
		close(fd);
		return false;
	}
	return attach_file(mappings, file, fd, root);
}

static void open_file(struct mappings *mappings, struct file *file, u32 pid,
		      const struct mapping *mapping, const char *path)
{
	AUTO_FREE char *link =
		xasprintf("/proc/%u/map_files/%llx-%llx", pid, mapping->start, mapping->end);
	AUTO_FREE char *root = xasprintf("/proc/%u/root", pid);
	/* A process that is gone already most likely shared its parent's files. */
	AUTO_FREE char *parent_root =
		xasprintf("/proc/%u/root", spaces_parent(&mappings->spaces, pid));

	if (!attach_by_path(mappings, file, root, path) &&
	    !attach_file(mappings, file, open_in_root(NULL, link), root) &&
	    !attach_by_path(mappings, file, parent_root, path))
		attach_by_path(mappings, file, NULL, path);
}

static void add_mapping(struct mappings *mappings, u32 pid, struct mapping mapping,
			struct file_key key, const char *path)
{
	struct file *file;

	if (!key.inode) {
		mapping.binary = strcmp(path, "[vdso]") ? mappings->anonymous : mappings->vdso;
		mapping.offset = 0;
		spaces_map(&mappings->spaces, pid, mapping);
		return;
	}
	HASH_FIND(hh, mappings->files, &key, sizeof(key), file);
	if (!file) {
		file = xcalloc(1, sizeof(*file));
		file->key = key;
		HASH_ADD(hh, mappings->files, key, sizeof(key), file);
	}
	/* The inode of a file that we do not hold open may have gone to another. */
	if (!file->binary || binary_has_changed(file->binary) ||
	    (file->binary->fd < 0 && strcmp(file->binary->path, path) != 0))
		file->binary = new_binary(mappings, path);
	if (file->binary->fd < 0)
		open_file(mappings, file, pid, &mapping, path);
	mapping.binary = file->binary;
	spaces_map(&mappings->spaces, pid, mapping);
}

static void read_process(struct mappings *mappings, u32 pid, u64 from_ns)
{
	AUTO_FREE char *name = xasprintf("/proc/%u/maps", pid);
	AUTO_FCLOSE FILE *file = fopen(name, "re");
	AUTO_FREE char *line = NULL;
	size_t size = 0;

	while (file && getline(&line, &size, file) > 0) {
		struct mapping mapping = { .from_ns = from_ns };
		unsigned int major, minor;
		int path_at = 0;
		u64 inode;

		sscanf(line, "%llx-%llx %*c%*cx%*c %llx %x:%x %llu %n", &mapping.start,
		       &mapping.end, &mapping.offset, &major, &minor, &inode, &path_at);
		if (!path_at || spaces_find(&mappings->spaces, pid, mapping.start, from_ns))
			continue;
		line[strcspn(line, "\n")] = '\0';
		add_mapping(mappings, pid, mapping,
			    (struct file_key){ makedev(major, minor), inode }, line + path_at);
	}
}

/* Now, since a process may exit right after its first stack. */
static void read_targets(struct mappings *mappings, const struct targets *targets)
{
	struct dirent *entry;
	DIR *proc;
	u64 pid;

	for (size_t i = 0; i < targets->nr_ids; i++)
		read_process(mappings, targets->ids[i].id, 0);
	if (targets->config.workload || targets->config.pids || !(proc = opendir("/proc")))
		return;
	while ((entry = readdir(proc))) {
		if (parse_u64(entry->d_name, &pid))
			read_process(mappings, pid, 0);
	}
	closedir(proc);
}

static void apply(struct mappings *mappings, const struct change *change)
{
	const struct perf_mmap2 *map = (const void *)change->record;
	const struct perf_fork *fork = (const void *)change->record;
	const struct perf_comm *comm = (const void *)change->record;

	if (change->record->type == PERF_RECORD_MMAP2 && map->pid)
		add_mapping(mappings, map->pid,
			    (struct mapping){ map->start, map->start + map->length, map->offset,
					      .from_ns = change->time_ns },
			    (struct file_key){ makedev(map->major, map->minor), map->inode },
			    map->path);
	else if (change->record->type == PERF_RECORD_FORK)
		spaces_fork(&mappings->spaces, fork->pid, fork->parent_pid, change->time_ns);
	else if (change->record->type == PERF_RECORD_COMM &&
		 (change->record->misc & PERF_RECORD_MISC_COMM_EXEC))
		spaces_exec(&mappings->spaces, comm->pid, change->time_ns);
}

static enum bpf_perf_event_ret on_record(void *context, int cpu, struct perf_event_header *record)
{
	struct mappings *mappings = context;
	struct change *change = array_push(mappings->changes, mappings->nr_changes);

	change->record = memcpy(xcalloc(1, record->size), record, record->size);
	memcpy(&change->time_ns, (char *)record + record->size - sizeof(u64), sizeof(u64));
	return LIBBPF_PERF_EVENT_CONT;
}

static int compare_changes(const void *left, const void *right)
{
	const struct change *a = left, *b = right;

	return (a->time_ns > b->time_ns) - (a->time_ns < b->time_ns);
}

static int catch_up(void *context)
{
	struct mappings *mappings = context;
	size_t before;

	/* The CPUs are read in turn: only a pass that finds nothing shows that no cause is unread.
	 */
	for (int pass = 0; pass < 4; pass++) {
		before = mappings->nr_changes;
		perf_buffer__consume(mappings->buffer);
		if (mappings->nr_changes == before)
			break;
	}
	if (!mappings->nr_changes)
		return 0;
	qsort(mappings->changes, mappings->nr_changes, sizeof(struct change), compare_changes);
	for (size_t i = 0; i < mappings->nr_changes; i++) {
		apply(mappings, &mappings->changes[i]);
		mappings->applied_ns = mappings->changes[i].time_ns;
		free(mappings->changes[i].record);
	}
	mappings->nr_changes = 0;
	mappings->reread_pid = 0;
	return 0;
}

static int on_ready(void *context)
{
	struct mappings *mappings = context;

	/* Only a poll clears the buffers' readiness. */
	perf_buffer__poll(mappings->buffer, 0);
	return catch_up(mappings);
}

bool process_lives(u32 pid)
{
	return !kill(pid, 0) || errno != ESRCH;
}

static int sweep(void *context)
{
	struct mappings *mappings = context;

	catch_up(mappings);
	spaces_sweep(&mappings->spaces, max_u64(mappings->applied_ns, monotonic_ns()),
		     process_lives);
	return 0;
}

/* libbpf's reader of perf buffers wants a map to put them in, though no program writes to it. */
static int open_side_band(struct mappings *mappings)
{
	struct perf_event_attr attributes = {
		.size = sizeof(attributes),
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_DUMMY,
		.sample_type = PERF_SAMPLE_TIME,
		.sample_id_all = true,
		.mmap = true,
		.mmap2 = true,
		.comm = true,
		.comm_exec = true,
		.task = true,
		.use_clockid = true,
		.clockid = CLOCK_MONOTONIC,
		.watermark = true,
		.wakeup_watermark = 1,
	};

	mappings->map_fd = bpf_map_create(BPF_MAP_TYPE_PERF_EVENT_ARRAY, "mappings", sizeof(int),
					  sizeof(int), libbpf_num_possible_cpus(), NULL);
	if (mappings->map_fd >= 0)
		mappings->buffer = perf_buffer__new_raw(mappings->map_fd, PAGES_PER_CPU,
							&attributes, on_record, mappings, NULL);
	if (!mappings->buffer)
		return fail("cannot follow the files that processes map: perf_event_open: %m; "
			    "stacks need CAP_PERFMON and a kernel with perf events");
	return 0;
}

struct mappings *mappings_watch(struct run *run)
{
	struct mappings *mappings = xcalloc(1, sizeof(*mappings));
	struct rlimit limit;

	getrlimit(RLIMIT_NOFILE, &limit);
	mappings->max_fd = limit.rlim_cur - min_u64(SPARE_FDS, limit.rlim_cur / 2);
	mappings->vdso = new_binary(mappings, "[vdso]");
	mappings->anonymous = new_binary(mappings, "[jit]");
	if (open_side_band(mappings)) {
		mappings_free(mappings);
		return NULL;
	}
	read_targets(mappings, &run->targets);
	run_watch(run, perf_buffer__epoll_fd(mappings->buffer), on_ready, mappings);
	run_every(run, SWEEP_PERIOD_NS, sweep, mappings);
	return mappings;
}

const struct mapping *mappings_find(struct mappings *mappings, u32 pid, u64 address, u64 time_ns)
{
	const struct mapping *mapping;

	if (time_ns > mappings->applied_ns)
		catch_up(mappings);
	mapping = spaces_find(&mappings->spaces, pid, address, time_ns);
	if (mapping || pid == mappings->reread_pid)
		return mapping;
	/* It is older than the watch, or the side-band has overflowed. */
	mappings->reread_pid = pid;
	read_process(mappings, pid, time_ns);
	return spaces_find(&mappings->spaces, pid, address, time_ns);
}

void mappings_free(struct mappings *mappings)
{
	if (!mappings)
		return;
	perf_buffer__free(mappings->buffer);
	if (mappings->map_fd >= 0)
		close(mappings->map_fd);
	spaces_free(&mappings->spaces);
	hash_destroy(mappings->files, free);
	for (size_t i = 0; i < mappings->nr_binaries; i++)
		binary_free(mappings->binaries[i]);
	free(mappings->binaries);
	free(mappings->changes);
	free(mappings);
}
