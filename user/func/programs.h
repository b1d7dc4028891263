/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * Loads copies of func.bpf.c's templates. An fentry program is tied to one function, and which
 * other kinds are wanted shows only as attachments fail, so neither can be left to the skeleton.
 */
#pragma once

#include <bpf/libbpf.h>

#include "base.h"

struct programs;

struct program_copy {
	const char *template;
	enum bpf_prog_type type;
	enum bpf_attach_type attach_type;
	/* For fentry and fexit. */
	u32 function;
	int btf_id;
	int btf_fd;
};

/* Call it before the BPF object is opened. The templates are taken from that as it loads. */
struct programs *programs_new(void);

/* Returns a descriptor that stays the set's own, or a negative errno. A copy is made only once. */
int programs_get(struct programs *programs, struct program_copy copy);

/* How often the kernel has skipped one that is named *_entry, since it was running already. */
u64 programs_missed_entries(const struct programs *programs);

void programs_free(struct programs *programs);
