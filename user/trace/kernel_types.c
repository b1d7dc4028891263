// SPDX-License-Identifier: BSD-2-Clause
/* Gives libbpf an excerpt of the kernel's types to relocate against, and the numbers of hooks. */
#include "trace/kernel_types.h"

#include <bpf/bpf.h>
#include <errno.h>
#include <limits.h>
#include <malloc.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base.h"

#include "trace/loading.h"
#include "util/alloc.h"

/* Stands where a hook is in another program, which libbpf needs no kernel types to find. */
#define NO_PROGRAM INT_MAX

/* The types that have been chosen, by their numbers in the kernel and in order. */
struct excerpt {
	u32 *chosen;
	size_t count;
	u32 *new_ids;
};

struct wanted_name {
	UT_hash_handle hh;
};

static struct btf *vmlinux;
static int excerpt_fd = -1;

/* Of the object that is being loaded. */
static struct program_code *hooks;
static size_t nr_hooks;

struct btf *kernel_types(void)
{
	return vmlinux ?: (vmlinux = btf__load_vmlinux_btf());
}

void kernel_types_release(void)
{
	btf__free(vmlinux);
	vmlinux = NULL;
	malloc_trim(0);
}

/* Returns the number that the type will have. Relocation sees through typedefs and qualifiers. */
static u32 choose(struct excerpt *excerpt, u32 id)
{
	id = btf__resolve_type(vmlinux, id);
	if (!excerpt->new_ids[id]) {
		*array_push(excerpt->chosen, excerpt->count) = id;
		excerpt->new_ids[id] = excerpt->count;
	}
	return excerpt->new_ids[id];
}

static bool can_be_relocated(const struct btf_type *type)
{
	return type->name_off && (btf_is_composite(type) || btf_is_any_enum(type));
}

/* Of our "task_struct___why", the kernel knows "task_struct". */
static void choose_namesakes(struct excerpt *excerpt, const struct btf *ours)
{
	AUTO_FREE struct wanted_name *entries = xcalloc(btf__type_cnt(ours), sizeof(*entries));
	struct wanted_name *names = NULL, *found;
	bool initials[UCHAR_MAX + 1] = { 0 };

	for (u32 id = 1; id < btf__type_cnt(ours); id++) {
		const struct btf_type *type = btf__type_by_id(ours, id);
		const char *name = btf__name_by_offset(ours, type->name_off);

		if (!can_be_relocated(type))
			continue;
		HASH_ADD_KEYPTR(hh, names, name, (strstr(name, "___") ?: strchr(name, 0)) - name,
				&entries[id]);
		initials[(u8)*name] = true;
	}
	for (u32 id = 1, count = btf__type_cnt(vmlinux); id < count; id++) {
		const struct btf_type *type = btf__type_by_id(vmlinux, id);
		const char *name;

		if (!can_be_relocated(type))
			continue;
		name = btf__name_by_offset(vmlinux, type->name_off);
		found = NULL;
		if (initials[(u8)*name])
			HASH_FIND_STR(names, name, found);
		if (found)
			choose(excerpt, id);
	}
	HASH_CLEAR(hh, names);
}

/* Copies the type, and chooses what it is made of. No relocation follows a pointer. */
static int copy_type(struct excerpt *excerpt, struct btf *copy, u32 id)
{
	int new_id = btf__add_type(copy, vmlinux, btf__type_by_id(vmlinux, id));
	struct btf_type *type;

	if (new_id < 0)
		return new_id;
	type = (struct btf_type *)btf__type_by_id(copy, new_id);
	if (btf_is_ptr(type))
		type->type = 0;
	if (btf_is_array(type)) {
		btf_array(type)->type = choose(excerpt, btf_array(type)->type);
		btf_array(type)->index_type = choose(excerpt, btf_array(type)->index_type);
	}
	for (int i = 0; btf_is_composite(type) && i < btf_vlen(type); i++)
		btf_members(type)[i].type = choose(excerpt, btf_members(type)[i].type);
	return 0;
}

static int write_excerpt(const struct btf *ours)
{
	struct excerpt excerpt = { .new_ids = xcalloc(btf__type_cnt(vmlinux), sizeof(u32)) };
	struct btf *copy = btf__new_empty();
	const void *data;
	int error = 0;
	u32 size;

	if (!copy)
		out_of_memory();
	choose_namesakes(&excerpt, ours);
	for (size_t i = 0; i < excerpt.count && !error; i++)
		error = copy_type(&excerpt, copy, excerpt.chosen[i]);
	data = error ? NULL : btf__raw_data(copy, &size);
	if (!data || write(excerpt_fd, data, size) != size)
		error = error ?: -errno;
	btf__free(copy);
	free(excerpt.chosen);
	free(excerpt.new_ids);
	return error;
}

static int find_hook(struct bpf_program *program, struct bpf_prog_load_opts *options, long cookie)
{
	bool iterates = bpf_program__expected_attach_type(program) == BPF_TRACE_ITER;
	AUTO_FREE char *name = xasprintf("%s_%s", iterates ? "bpf_iter" : "btf_trace",
					 strchr(bpf_program__section_name(program), '/') + 1);
	int id = btf__find_by_name_kind(vmlinux, name, iterates ? BTF_KIND_FUNC : BTF_KIND_TYPEDEF);

	if (id < 0) {
		say_verbose("this kernel has no %s", name);
		return id;
	}
	options->attach_prog_fd = 0;
	options->attach_btf_id = id;
	return program_code_take(array_push(hooks, nr_hooks), program, options);
}

static int attach_hook(const struct bpf_program *program, long cookie, struct bpf_link **link)
{
	*link = bpf_program__attach_trace(program);
	return *link ? 0 : -errno;
}

const struct bpf_object_open_opts *kernel_types_open_options(void)
{
	static struct bpf_object_open_opts options = { .sz = sizeof(options) };
	LIBBPF_OPTS(libbpf_prog_handler_opts, handler, .prog_prepare_load_fn = find_hook);

	if (options.btf_custom_path)
		return &options;
	excerpt_fd = memfd_create("types", MFD_CLOEXEC);
	if (excerpt_fd < 0)
		return NULL;
	options.btf_custom_path = xasprintf("/proc/self/fd/%d", excerpt_fd);
	libbpf_register_prog_handler("iter/", BPF_PROG_TYPE_TRACING, BPF_TRACE_ITER, &handler);
	handler.prog_attach_fn = attach_hook;
	libbpf_register_prog_handler("tp_btf/", BPF_PROG_TYPE_TRACING, BPF_TRACE_RAW_TP, &handler);
	return &options;
}

int kernel_types_load(struct bpf_object_skeleton *skeleton)
{
	struct bpf_program *program;
	int error;

	if (!kernel_types() || ftruncate(excerpt_fd, 0) || lseek(excerpt_fd, 0, SEEK_SET))
		return -errno;
	bpf_object__for_each_program(program, *skeleton->obj) {
		if (bpf_program__type(program) == BPF_PROG_TYPE_TRACING)
			bpf_program__set_attach_target(program, NO_PROGRAM, NULL);
	}
	error = write_excerpt(bpf_object__btf(*skeleton->obj))
			?: bpf_object__load_skeleton(skeleton);
	error = error ?: program_codes_install(hooks, nr_hooks);
	program_codes_free(hooks, nr_hooks);
	hooks = NULL;
	nr_hooks = 0;
	return error;
}
