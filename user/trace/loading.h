/* SPDX-License-Identifier: BSD-2-Clause */
/* Loads programs that libbpf has relocated: several at once, or one many times. */
#pragma once

#include <bpf/bpf.h>
#include <bpf/libbpf.h>

struct program_code {
	const struct bpf_program *program;
	enum bpf_prog_type type;
	struct bpf_insn *instructions;
	size_t length;
	struct bpf_prog_load_opts options;
};

/* For a prog_prepare_load_fn. libbpf insists on loading something, and gets an empty program. */
int program_code_take(struct program_code *code, struct bpf_program *program,
		      struct bpf_prog_load_opts *options);

/* Returns a descriptor, or a negative errno. */
int program_code_load(const struct program_code *code);

/* Puts each behind the descriptor of its empty program. Returns 0 or a negative errno. */
int program_codes_install(struct program_code *codes, size_t count);

void program_codes_free(struct program_code *codes, size_t count);
