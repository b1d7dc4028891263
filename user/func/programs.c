// SPDX-License-Identifier: BSD-2-Clause
/*
 * Opening the object again for each copy would cost a pass over the kernel's BTF each time, so
 * the templates are kept as libbpf has relocated them, and loaded directly.
 */
#include "func/programs.h"

#include <bpf/bpf.h>
#include <errno.h>
#include <unistd.h>

#include "func.h"

#include "trace/loading.h"
#include "util/alloc.h"

struct loaded {
	struct program_copy copy;
	int fd;
};

struct programs {
	int handler;
	struct program_code *templates;
	size_t nr_templates;
	struct loaded *loaded;
	size_t nr_loaded;
};

static int keep_template(struct bpf_program *program, struct bpf_prog_load_opts *options,
			 long cookie)
{
	struct programs *programs = (struct programs *)cookie;

	return program_code_take(array_push(programs->templates, programs->nr_templates), program,
				 options);
}

struct programs *programs_new(void)
{
	struct programs *programs = xcalloc(1, sizeof(*programs));
	LIBBPF_OPTS(libbpf_prog_handler_opts, options, .cookie = (long)programs,
		    .prog_prepare_load_fn = keep_template);

	programs->handler = libbpf_register_prog_handler(TEMPLATE_SECTION,
							 BPF_PROG_TYPE_RAW_TRACEPOINT, 0, &options);
	return programs;
}

static int load(struct program_code code, const struct program_copy *copy)
{
	AUTO_FREE struct bpf_insn *insns = xcalloc(code.length, sizeof(*insns));

	code.instructions = memcpy(insns, code.instructions, code.length * sizeof(*insns));
	for (size_t i = 0; i + 1 < code.length; i++) {
		if (insns[i].code == (BPF_LD | BPF_IMM | BPF_DW) && !insns[i].src_reg &&
		    ((u64)insns[i + 1].imm << 32 | (u32)insns[i].imm) == FUNCTION_PLACEHOLDER) {
			insns[i].imm = copy->function;
			insns[i + 1].imm = 0;
		}
	}
	code.type = copy->type;
	code.options.expected_attach_type = copy->attach_type;
	code.options.attach_btf_id = copy->btf_id;
	code.options.attach_btf_obj_fd = copy->btf_fd;
	return program_code_load(&code);
}

int programs_get(struct programs *programs, struct program_copy copy)
{
	int fd = -ENOENT;

	for (size_t i = 0; i < programs->nr_loaded && !copy.btf_id; i++) {
		const struct program_copy *other = &programs->loaded[i].copy;

		if (!strcmp(other->template, copy.template) && other->type == copy.type &&
		    other->attach_type == copy.attach_type)
			return programs->loaded[i].fd;
	}
	for (size_t i = 0; i < programs->nr_templates; i++) {
		if (!strcmp(bpf_program__name(programs->templates[i].program), copy.template))
			fd = load(programs->templates[i], &copy);
	}
	if (fd >= 0)
		*array_push(programs->loaded, programs->nr_loaded) = (struct loaded){ copy, fd };
	return fd;
}

u64 programs_missed_entries(const struct programs *programs)
{
	u64 misses = 0;

	for (size_t i = 0; i < programs->nr_loaded; i++) {
		struct bpf_prog_info info = { 0 };
		u32 size = sizeof(info);

		if (!strstr(programs->loaded[i].copy.template, "_entry"))
			continue;
		if (!bpf_obj_get_info_by_fd(programs->loaded[i].fd, &info, &size))
			misses += info.recursion_misses;
	}
	return misses;
}

void programs_free(struct programs *programs)
{
	if (!programs)
		return;
	libbpf_unregister_prog_handler(programs->handler);
	for (size_t i = 0; i < programs->nr_loaded; i++)
		close(programs->loaded[i].fd);
	program_codes_free(programs->templates, programs->nr_templates);
	free(programs->loaded);
	free(programs);
}
