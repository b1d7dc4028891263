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

#include "util/alloc.h"

#define LOG_SIZE (1 << 16)

struct template
{
	const char *name;
	struct bpf_insn *code;
	size_t length;
	struct bpf_prog_load_opts options;
};

struct loaded {
	struct program_copy copy;
	int fd;
};

struct programs {
	int handler;
	struct template *templates;
	size_t nr_templates;
	struct loaded *loaded;
	size_t nr_loaded;
};

static void *copy_of(const void *array, size_t count, size_t size)
{
	return memcpy(xcalloc(count, size), array, count * size);
}

/* libbpf insists on loading it too, and gets an empty program in its place. */
static int keep_template(struct bpf_program *program, struct bpf_prog_load_opts *options,
			 long cookie)
{
	struct bpf_insn empty[] = { { BPF_ALU64 | BPF_MOV | BPF_K }, { BPF_JMP | BPF_EXIT } };
	struct programs *programs = (struct programs *)cookie;
	struct template *template = array_push(programs->templates, programs->nr_templates);

	template->name = bpf_program__name(program);
	template->length = bpf_program__insn_cnt(program);
	template->code = copy_of(bpf_program__insns(program), template->length, sizeof(*empty));
	template->options = (struct bpf_prog_load_opts){
		.sz = sizeof(template->options),
		.prog_btf_fd = options->prog_btf_fd,
		.func_info = copy_of(options->func_info, options->func_info_cnt,
				     options->func_info_rec_size),
		.func_info_cnt = options->func_info_cnt,
		.func_info_rec_size = options->func_info_rec_size,
	};
	options->func_info_cnt = 0;
	options->line_info_cnt = 0;
	return bpf_program__set_insns(program, empty, ARRAY_SIZE(empty));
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

static int load(const struct template *template, const struct program_copy *copy)
{
	AUTO_FREE struct bpf_insn *code = copy_of(template->code, template->length, sizeof(*code));
	AUTO_FREE char *log = verbose ? xcalloc(1, LOG_SIZE) : NULL;
	struct bpf_prog_load_opts options = template->options;
	int fd;

	for (size_t i = 0; i + 1 < template->length; i++) {
		if (code[i].code == (BPF_LD | BPF_IMM | BPF_DW) && !code[i].src_reg &&
		    ((u64)code[i + 1].imm << 32 | (u32)code[i].imm) == FUNCTION_PLACEHOLDER) {
			code[i].imm = copy->function;
			code[i + 1].imm = 0;
		}
	}
	options.expected_attach_type = copy->attach_type;
	options.attach_btf_id = copy->btf_id;
	options.attach_btf_obj_fd = copy->btf_fd;
	options.log_buf = log;
	options.log_size = log ? LOG_SIZE : 0;
	fd = bpf_prog_load(copy->type, template->name, "Dual BSD/GPL", code, template->length,
			   &options);
	if (fd < 0 && log)
		fputs(log, stderr);
	return fd;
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
		if (!strcmp(programs->templates[i].name, copy.template))
			fd = load(&programs->templates[i], &copy);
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
	for (size_t i = 0; i < programs->nr_templates; i++) {
		free(programs->templates[i].code);
		free((void *)programs->templates[i].options.func_info);
	}
	free(programs->loaded);
	free(programs->templates);
	free(programs);
}
