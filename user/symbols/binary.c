// SPDX-License-Identifier: BSD-2-Clause
/* An executable or library: its build-id, its separate debug file, and its function symbols. */
#include "symbols/binary.h"

#include <elfutils/libdwelf.h>
#include <errno.h>
#include <fcntl.h>
#include <gelf.h>
#include <linux/openat2.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "util/alloc.h"

int symfs_parse(char *text, struct symfs *symfs)
{
	char *layout = strrchr(text, ',');
	struct stat status;

	*symfs = (struct symfs){ text, layout && !strcmp(layout, ",flat") };
	if (layout && (symfs->flat || !strcmp(layout, ",hierarchy")))
		*layout = '\0';
	if (stat(text, &status) || !S_ISDIR(status.st_mode))
		return fail("--symfs: no directory \"%s\": give DIRECTORY[,hierarchy|flat]", text);
	return 0;
}

/* Names come from containers and recordings, and merely opening a device or FIFO has effects. */
int open_in_root(const char *root, const char *path)
{
	struct open_how how = { .flags = O_PATH | O_CLOEXEC,
				.resolve = root ? RESOLVE_IN_ROOT : 0 };
	int directory = root ? open(root, O_PATH | O_CLOEXEC) : AT_FDCWD;
	int handle =
		directory == -1 ? -1 : syscall(SYS_openat2, directory, path, &how, sizeof(how));
	AUTO_FREE char *link = xasprintf("/proc/self/fd/%d", handle);
	struct stat status;
	int fd = -1;

	if (handle >= 0) {
		errno = ENOEXEC;
		if (!fstat(handle, &status) && S_ISREG(status.st_mode))
			fd = open(link, O_RDONLY | O_CLOEXEC);
		close(handle);
	}
	if (directory >= 0)
		close(directory);
	return fd;
}

/* Read, not mapped: a file that is cut short under us must not raise SIGBUS. */
Elf *elf_of(int fd)
{
	Elf *elf;

	elf_version(EV_CURRENT);
	elf = fd < 0 ? NULL : elf_begin(fd, ELF_C_READ, NULL);
	if (elf && elf_kind(elf) == ELF_K_ELF)
		return elf;
	elf_end(elf);
	return NULL;
}

static bool read_build_id(int fd, struct build_id *id)
{
	Elf *elf = elf_of(fd);
	const void *bytes;
	ssize_t size;

	*id = (struct build_id){ 0 };
	if (!elf)
		return false;
	size = dwelf_elf_gnu_build_id(elf, &bytes);
	if (size > 0) {
		id->size = min_u64(size, MAX_BUILD_ID);
		memcpy(id->bytes, bytes, id->size);
	}
	elf_end(elf);
	return true;
}

/* Opens the file only if it is an ELF with that build-id, or @wanted is empty. */
static int open_matching(const char *root, const char *path, const struct build_id *wanted)
{
	int fd = open_in_root(root, path);
	struct build_id id;

	/* Older perf pads a short id with zeroes, so the sizes may differ. */
	if (read_build_id(fd, &id) && !memcmp(id.bytes, wanted->bytes, wanted->size))
		return fd;
	if (fd >= 0) {
		say_verbose("%s is not the file that was traced: its build-id differs", path);
		close(fd);
	}
	return -1;
}

static int open_debug_file(const char *root, const struct build_id *id)
{
	char hex[2 * MAX_BUILD_ID + 1];
	AUTO_FREE char *path = NULL;
	int fd;

	if (id->size < 2)
		return -1;
	for (size_t i = 0; i < id->size; i++)
		sprintf(hex + 2 * i, "%02x", id->bytes[i]);
	path = xasprintf("/usr/lib/debug/.build-id/%.2s/%s.debug", hex, hex + 2);
	fd = open_matching(root, path, id);
	return fd < 0 && root ? open_matching(NULL, path, id) : fd;
}

struct binary *binary_new(const char *path)
{
	struct binary *binary = xcalloc(1, sizeof(*binary));

	*binary = (struct binary){ .path = xstrdup(path), .fd = -1, .debug_fd = -1 };
	return binary;
}

bool binary_attach(struct binary *binary, int fd, const char *root)
{
	struct stat status;

	if (fstat(fd, &status) || !read_build_id(fd, &binary->build_id)) {
		close(fd);
		return false;
	}
	binary->fd = fd;
	binary->modified = status.st_mtim;
	binary->debug_fd = open_debug_file(root, &binary->build_id);
	binary->loaded = false;
	return true;
}

struct binary *binary_open(const char *root, const char *path)
{
	int fd = open_in_root(root, path);
	struct binary *binary;

	if (fd < 0)
		return NULL;
	binary = binary_new(path);
	if (binary_attach(binary, fd, root))
		return binary;
	binary_free(binary);
	errno = ENOEXEC;
	return NULL;
}

struct binary *binary_find(const struct symfs *symfs, const char *path, const struct build_id *id)
{
	const char *root = symfs ? symfs->directory : NULL;
	int fd = open_matching(root, root && symfs->flat ? basename(path) : path, id);
	struct binary *binary = binary_new(path);

	if (fd < 0 || !binary_attach(binary, fd, root))
		binary->build_id = *id;
	return binary;
}

bool binary_has_changed(const struct binary *binary)
{
	struct stat status;

	return binary->fd >= 0 && !fstat(binary->fd, &status) &&
	       (status.st_mtim.tv_sec != binary->modified.tv_sec ||
		status.st_mtim.tv_nsec != binary->modified.tv_nsec);
}

static void add_section(struct symtab *table, Elf *elf, Elf_Scn *section, size_t names)
{
	Elf_Data *data = elf_getdata(section, NULL);
	GElf_Sym entry;

	for (int i = 0; data && gelf_getsym(data, i, &entry); i++) {
		int type = GELF_ST_TYPE(entry.st_info);
		const char *name = elf_strptr(elf, names, entry.st_name);

		if (!name || !*name || entry.st_shndx == SHN_UNDEF)
			continue;
		/* A kernel's _text is a bare label, which tells how far the kernel was moved. */
		if (type != STT_FUNC && type != STT_GNU_IFUNC && strcmp(name, "_text") != 0)
			continue;
		symtab_add(table, (struct symbol){
					  .name = name,
					  .address = entry.st_value,
					  .size = entry.st_size,
					  .ifunc = type == STT_GNU_IFUNC,
					  .global = GELF_ST_BIND(entry.st_info) != STB_LOCAL,
				  });
	}
}

static void add_file(struct symtab *table, int fd)
{
	Elf *elf = elf_of(fd);
	GElf_Shdr header;

	for (Elf_Scn *section = NULL; elf && (section = elf_nextscn(elf, section));) {
		if (gelf_getshdr(section, &header) &&
		    (header.sh_type == SHT_SYMTAB || header.sh_type == SHT_DYNSYM))
			add_section(table, elf, section, header.sh_link);
	}
	elf_end(elf);
}

void binary_linked_symbols(const struct binary *binary, struct symtab *table)
{
	add_file(table, binary->fd);
	add_file(table, binary->debug_fd);
	symtab_sort(table);
}

/* Turns a symbol's address into its offset in the file. False if no code is loaded there. */
static bool place_in_file(Elf *elf, struct symbol *symbol)
{
	GElf_Phdr segment;

	for (int i = 0; gelf_getphdr(elf, i, &segment); i++) {
		if (segment.p_type == PT_LOAD && (segment.p_flags & PF_X) &&
		    symbol->address - segment.p_vaddr < segment.p_filesz) {
			symbol->address += segment.p_offset - segment.p_vaddr;
			return true;
		}
	}
	return false;
}

const struct symtab *binary_symbols(struct binary *binary)
{
	struct symtab *table = &binary->symbols;
	size_t kept = 0;
	Elf *elf;

	if (binary->loaded)
		return table;
	binary->loaded = true;
	elf = binary_has_changed(binary) ? NULL : elf_of(binary->fd);
	if (!elf)
		return table;
	add_file(table, binary->fd);
	add_file(table, binary->debug_fd);
	for (size_t i = 0; i < table->count; i++) {
		if (place_in_file(elf, &table->symbols[i]))
			table->symbols[kept++] = table->symbols[i];
	}
	table->count = kept;
	symtab_sort(table);
	elf_end(elf);
	return table;
}

void binary_free(struct binary *binary)
{
	if (!binary)
		return;
	if (binary->fd >= 0)
		close(binary->fd);
	if (binary->debug_fd >= 0)
		close(binary->debug_fd);
	symtab_free(&binary->symbols);
	free(binary->path);
	free(binary);
}
