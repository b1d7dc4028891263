/* SPDX-License-Identifier: BSD-2-Clause */
/* The stacks that `why -g` samples on a timer. */
#pragma once

#include "symbols/stacks.h"
#include "waiter.h"

/* Not a multiple of any common timer's rate. */
#define SAMPLE_HZ 199

struct sampled_stack {
	char comm[COMM_LEN];
	u64 count;
	const char **frames; /* innermost first */
	size_t nr_frames;
	size_t nr_kernel;
};

/* The stacks of one role, the most frequent first. Those that name the same functions are one. */
struct sampled {
	struct sampled_stack *stacks;
	size_t nr_stacks;
	u64 count;
	u64 without_frame_pointers; /* of those */
};

struct sampler;

/* Runs @program on every CPU's timer. Returns NULL after an error message. */
struct sampler *sampler_start(struct tracer *tracer, struct bpf_program *program);
void sampler_free(struct sampler *sampler);

/* Moves the counts out of @map. The names of frames last as long as the sampler. */
void sampler_collect(struct sampler *sampler, const struct bpf_map *map,
		     struct sampled sampled[NR_SAMPLE_ROLES]);

void sampled_clear(struct sampled *sampled);
