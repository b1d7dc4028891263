/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * Finds the instructions by which a user function returns. A uretprobe swaps the return address,
 * which is fatal to whatever walks or switches the stack; uprobes on these leave it alone.
 */
#pragma once

#include "func/functions.h"

struct code;

struct code *code_open(const struct binary *binary);
void code_close(struct code *code);

/* Fills in the site's exits, with those of the code that it jumps to. False if some are unknown. */
bool code_find_exits(struct code *code, struct site *site);
