/* SPDX-License-Identifier: BSD-2-Clause */
/* For a workload that is called as PROGRAM [OPTION...] KIND [NUMBER...]. */
#pragma once

#include "workload.h"

struct kind {
	const char *name;
	void (*run)(void);
	const char *help;
};

/* The kind's numbers. By default the first is 1, and the others are -1. */
static long first, second, third;

/* Runs the one that argv[optind] names, and returns the exit status. */
static inline int run_kind(int argc, char **argv, const struct kind *kinds, size_t count,
			   const char *usage)
{
	first = argument(argc, argv, optind + 1, 1);
	second = argument(argc, argv, optind + 2, -1);
	third = argument(argc, argv, optind + 3, -1);
	for (size_t i = 0; i < count && optind < argc; i++) {
		if (!strcmp(argv[optind], kinds[i].name)) {
			kinds[i].run();
			return 0;
		}
	}
	fprintf(stderr, "usage: %s KIND ...\n", usage);
	for (size_t i = 0; i < count; i++)
		fprintf(stderr, "  %s %s\n", kinds[i].name, kinds[i].help);
	return 2;
}
