/* SPDX-License-Identifier: BSD-2-Clause */
/* The map: a line for each switch, with a column for each CPU that names the task on it. */
#pragma once

#include "views/view.h"

/* A letter and up to nine digits. */
struct short_name {
	char text[12];
};

struct map_task {
	struct identity who; /* that the rest was made of */
	struct short_name short_name;
	char *comm;  /* printable */
	u64 seen_at; /* the line that last switched to it; 0 if it needs explaining */
	bool named;  /* by --task-name, or there is none */
	bool coloured;
};

struct map_cpu {
	struct short_name cell;
	bool coloured;
	bool has_column;
};

struct map {
	struct view view;

	bool compact;
	bool fuzzy;
	bool has_cpus;
	struct cpu_set only_cpus;
	struct cpu_set coloured_cpus;
	struct id_list coloured_ids;
	struct name_list names;

	struct map_cpu *cpus;
	size_t nr_cpus;
	u32 *columns; /* the CPU of each */
	size_t nr_columns;
	u32 cell_width;
	u32 nr_names;
	u64 nr_lines;
	bool colour;
	bool needs_heading;
};

extern const struct stream_ops map_ops;

void map_free(struct map *map);
