/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * Follows the code that this machine's processes map. Each file is opened as soon as it is mapped
 * and kept open, so its symbols outlast the process, its container, and the file's own name.
 */
#pragma once

#include "symbols/spaces.h"
#include "trace/runner.h"

struct mappings;

/* Works from the run's event loop. Returns NULL after an error message. */
struct mappings *mappings_watch(struct run *run);

/* What @pid had mapped at @address at that moment, which must be recent; or NULL. */
const struct mapping *mappings_find(struct mappings *mappings, u32 pid, u64 address, u64 time_ns);

bool process_lives(u32 pid);

/* Frees the binaries too. */
void mappings_free(struct mappings *mappings);
