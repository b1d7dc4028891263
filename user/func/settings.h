/* SPDX-License-Identifier: BSD-2-Clause */
/* The options of `func`. */
#pragma once

#include "func/functions.h"

struct func_settings {
	struct options options;
	struct patterns patterns;
	struct name_list events; /* none, or two */
	enum mechanism mechanism;
	struct linear_scale linear;
	u64 slower_ns;
	bool split;
	bool stacks;
	bool list;
	bool hist_per_row;
	bool hide_empty;
};

/* Or exits. Set options.schema first. */
void func_settings_parse(struct func_settings *settings, int argc, char **argv);

/* All but ->options, which the runner frees. */
void func_settings_free(struct func_settings *settings);
