// SPDX-License-Identifier: BSD-2-Clause
/* The verifier takes most of our start-up, and libbpf gives it one program at a time. */
#include "trace/loading.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "base.h"

#include "util/alloc.h"
#include "util/parallel.h"

#define LOG_SIZE (16 * 1024 * 1024)

struct batch {
	const struct program_code *codes;
	_Atomic int error;
};

static void *copy_of(const void *array, size_t count, size_t size)
{
	return count ? memcpy(xcalloc(count, size), array, count * size) : NULL;
}

int program_code_take(struct program_code *code, struct bpf_program *program,
		      struct bpf_prog_load_opts *options)
{
	struct bpf_insn empty[] = { { BPF_ALU64 | BPF_MOV | BPF_K }, { BPF_JMP | BPF_EXIT } };
	size_t length = bpf_program__insn_cnt(program);

	*code = (struct program_code){ program, bpf_program__type(program),
				       copy_of(bpf_program__insns(program), length, sizeof(*empty)),
				       length, *options };
	code->options.sz = sizeof(code->options);
	code->options.func_info =
		copy_of(options->func_info, options->func_info_cnt, options->func_info_rec_size);
	code->options.line_info =
		copy_of(options->line_info, options->line_info_cnt, options->line_info_rec_size);
	options->func_info_cnt = 0;
	options->line_info_cnt = 0;
	return bpf_program__set_insns(program, empty, ARRAY_SIZE(empty));
}

int program_code_load(const struct program_code *code)
{
	AUTO_FREE char *log = verbose ? xcalloc(1, LOG_SIZE) : NULL;
	struct bpf_prog_load_opts options = code->options;
	const char *name = bpf_program__name(code->program);
	int fd;

	options.log_buf = log;
	options.log_size = log ? LOG_SIZE : 0;
	fd = bpf_prog_load(code->type, name, "Dual BSD/GPL", code->instructions, code->length,
			   &options);
	if (fd < 0 && log)
		fprintf(stderr, "%s: %s\n%s", name, strerror(-fd), log);
	return fd;
}

static void install(void *context, size_t index)
{
	struct batch *batch = context;
	const struct program_code *code = &batch->codes[index];
	int fd = batch->error ?: program_code_load(code);

	if (fd < 0) {
		batch->error = fd;
		return;
	}
	if (dup3(fd, bpf_program__fd(code->program), O_CLOEXEC) < 0)
		batch->error = -errno;
	close(fd);
}

static int longest_first(const void *a, const void *b)
{
	return (int)((const struct program_code *)b)->length -
	       (int)((const struct program_code *)a)->length;
}

int program_codes_install(struct program_code *codes, size_t count)
{
	struct batch batch = { codes };

	qsort(codes, count, sizeof(*codes), longest_first);
	in_parallel(count, install, &batch);
	return batch.error;
}

void program_codes_free(struct program_code *codes, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		free(codes[i].instructions);
		free((void *)codes[i].options.func_info);
		free((void *)codes[i].options.line_info);
	}
	free(codes);
}
