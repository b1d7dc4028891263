/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * The kernel's BTF, read once. Left to itself, libbpf goes through all 100,000 types for each one
 * that a program relocates, and through every module's for each that this kernel lacks.
 */
#pragma once

#include <bpf/btf.h>
#include <bpf/libbpf.h>

/* NULL and errno if they cannot be read. They stay until kernel_types_release(). */
struct btf *kernel_types(void);
void kernel_types_release(void);

/* What an object must be opened with, to be loaded by the next. NULL and errno on failure. */
const struct bpf_object_open_opts *kernel_types_open_options(void);

/* Returns 0 or a negative errno. */
int kernel_types_load(struct bpf_object_skeleton *skeleton);
