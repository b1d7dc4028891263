// SPDX-License-Identifier: BSD-2-Clause
/* The call chains of a perf.data, as stacks: its mappings tie user addresses to files. */
#include <sys/utsname.h>

#include "events/live.h"
#include "events/perf/reader.h"
#include "symbols/kernel.h"
#include "symbols/perf_records.h"

#define NR_DEFINED 1024
#define MAX_FRAMES 512
#define MAX_PATH_BYTES (32 << 20)
#define MAX_MAPPINGS (1024 * 1024)

struct named_binary {
	struct binary *binary;
	UT_hash_handle hh;
};

struct chains {
	struct perf_reader *reader;
	struct spaces spaces;
	u64 changes; /* to those */
	struct named_binary *binaries;
	size_t path_bytes;

	/* The stream has each of these as the stack whose id is its index plus one. */
	struct defined {
		struct blob *chain;
		u32 pid;
		u64 changes;
	} defined[NR_DEFINED];

	struct symtab kernel; /* empty unless the file is of the kernel that we run on */
	u64 kernel_shift;     /* from its addresses then to those now */
	bool kernel_checked;
};

struct chains *chains_new(struct perf_reader *reader)
{
	struct chains *chains = xcalloc(1, sizeof(*chains));

	chains->reader = reader;
	return chains;
}

static void free_binary(struct named_binary *named)
{
	binary_free(named->binary);
	free(named);
}

void chains_free(struct chains *chains)
{
	spaces_free(&chains->spaces);
	hash_destroy(chains->binaries, free_binary);
	symtab_free(&chains->kernel);
	free(chains);
}

struct spaces *chains_spaces(struct chains *chains)
{
	chains->changes++;
	return &chains->spaces;
}

struct binary *chains_binary(struct chains *chains, const char *path)
{
	struct named_binary *named;

	HASH_FIND_STR(chains->binaries, path, named);
	if (named)
		return named->binary;
	chains->path_bytes += sizeof(*named) + sizeof(struct binary) + strlen(path);
	if (chains->path_bytes > MAX_PATH_BYTES) {
		perf_damaged(chains->reader, "it names impossibly many files");
		return NULL;
	}
	named = xcalloc(1, sizeof(*named));
	named->binary = binary_new(path);
	HASH_ADD_KEYPTR(hh, chains->binaries, named->binary->path, strlen(path), named);
	return named->binary;
}

static int check_size(const struct chains *chains)
{
	if (chains->spaces.nr_mappings > MAX_MAPPINGS)
		return perf_damaged(chains->reader, "it has impossibly many mappings at once");
	return 0;
}

int chains_fork(struct chains *chains, u32 pid, u32 parent, u64 time_ns)
{
	spaces_fork(chains_spaces(chains), pid, parent, time_ns);
	return check_size(chains);
}

int chains_map(struct chains *chains, const struct item *item)
{
	/* PERF_RECORD_MMAP has the path where the newer record goes on with the device. */
	const struct perf_mmap2 *record = (const void *)item->blob->data;
	bool is_new = record->header.type == PERF_RECORD_MMAP2;
	const char *path = (const char *)record +
			   (is_new ? sizeof(*record) : offsetof(struct perf_mmap2, major));
	struct stream_info *info = &chains->reader->stream->info;
	struct binary *binary;

	if ((record->header.misc & PERF_RECORD_MISC_CPUMODE_MASK) != PERF_RECORD_MISC_USER) {
		if (!strcmp(path, "[kernel.kallsyms]_text"))
			info->kernel_text = record->offset;
		return 0;
	}
	if (record->header.misc & PERF_RECORD_MISC_MMAP_DATA)
		return 0;
	binary = chains_binary(chains, path);
	if (!binary)
		return -1;
	if (is_new && (record->header.misc & PERF_RECORD_MISC_MMAP_BUILD_ID)) {
		binary->build_id.size = min_u64(record->build_id_size, MAX_BUILD_ID);
		memcpy(binary->build_id.bytes, record->build_id, MAX_BUILD_ID);
	}
	spaces_map(chains_spaces(chains), record->pid,
		   (struct mapping){ record->start, record->start + record->length, record->offset,
				     binary, item->raw.time_ns });
	return check_size(chains);
}

/* perf.data has no symbols. Without a build-id, only the very same boot is sure to match. */
static void check_kernel(struct chains *chains)
{
	const struct stream_info *info = &chains->reader->stream->info;
	AUTO_FREE char *our_id = kernel_build_id();
	struct utsname ours;

	chains->kernel_checked = true;
	if (uname(&ours) || strcmp(ours.release, info->kernel_release ?: "") != 0 ||
	    (info->kernel_build_id && strcmp(info->kernel_build_id, our_id ?: "") != 0) ||
	    kernel_symbols_load(&chains->kernel, NULL))
		return;
	chains->kernel_shift = kernel_text_address(&chains->kernel) - info->kernel_text;
	if (!info->kernel_text || !kernel_text_address(&chains->kernel) ||
	    (chains->kernel_shift && !info->kernel_build_id))
		symtab_free(&chains->kernel);
}

static struct stream_frame kernel_frame(struct chains *chains, u64 address)
{
	const struct symbol *symbol;

	if (!chains->kernel_checked)
		check_kernel(chains);
	symbol = symtab_find(&chains->kernel, address + chains->kernel_shift);
	/* After a reboot, modules lie elsewhere. */
	if (!symbol || (symbol->module && chains->kernel_shift))
		return (struct stream_frame){ address };
	return (struct stream_frame){ address, symbol->name,
				      address + chains->kernel_shift - symbol->address };
}

static int define(struct chains *chains, const struct item *item, u32 id)
{
	char build_ids[MAX_FRAMES][BUILD_ID_TEXT_SIZE];
	struct stream_frame frames[MAX_FRAMES];
	size_t count = 0, first = 0;
	u64 context = 0;

	for (size_t i = 0; i < item->blob->size / sizeof(u64) && count < MAX_FRAMES; i++) {
		u64 entry = item->blob->data[i], address = entry - (count > first);
		const struct mapping *mapping;

		if (entry >= (u64)PERF_CONTEXT_MAX) {
			context = entry;
			first = count;
		} else if (context == (u64)PERF_CONTEXT_KERNEL) {
			frames[count++] = kernel_frame(chains, address);
		} else if (context == (u64)PERF_CONTEXT_USER) {
			mapping =
				spaces_find(&chains->spaces, item->pid, address, item->raw.time_ns);
			/* Past a function without a frame pointer, the chain leads into data. */
			if (!mapping && count > first)
				break;
			frames[count] = (struct stream_frame){ address, .path = "" };
			if (mapping)
				frames[count] = (struct stream_frame){
					address - mapping->start + mapping->offset,
					.path = mapping->binary->path,
					.build_id = build_id_text(&mapping->binary->build_id,
								  build_ids[count])
				};
			count++;
		}
	}
	return stream_define_stack(chains->reader->stream, id, frames, count);
}

int chains_define(struct chains *chains, const struct item *item, u32 *id)
{
	u32 index = (item->blob->hh.hashv + item->pid) % NR_DEFINED;
	struct defined *defined = &chains->defined[index];

	*id = index + 1;
	if (defined->chain == item->blob && defined->pid == item->pid &&
	    defined->changes == chains->changes)
		return 0;
	item->blob->users++;
	blob_put(chains->reader->order, defined->chain);
	*defined = (struct defined){ item->blob, item->pid, chains->changes };
	return define(chains, item, *id);
}
