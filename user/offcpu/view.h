/* SPDX-License-Identifier: BSD-2-Clause */
/* The reports of `offcpu` for people: the top stacks as text, and the flame graph's words. */
#pragma once

#include "offcpu/rows.h"

void offcpu_print(const struct output *output, const struct report *report);
void offcpu_draw(FILE *file, const struct report *report);
