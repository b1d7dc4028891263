// SPDX-License-Identifier: BSD-2-Clause
/* Messages for the user, on stderr. */
#include "util/message.h"

#include <ctype.h>
#include <stdarg.h>
#include <stdio.h>

bool verbose;

void say(const char *format, ...)
{
	char text[4096];
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(text, sizeof(text), format, arguments);
	va_end(arguments);
	/* A message may name a task or a cgroup, whose owner must not steer the terminal. */
	for (char *c = text; *c; c++) {
		if (iscntrl((unsigned char)*c) && *c != '\n' && *c != '\t')
			*c = '?';
	}
	/* One write, so that a workload's output cannot split the line. */
	fprintf(stderr, "waitscope: %s\n", text);
}
