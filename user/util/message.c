// SPDX-License-Identifier: BSD-2-Clause
/* Messages for the user, on stderr. */
#include "util/message.h"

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
	/* One write, so that a workload's output cannot split the line. */
	fprintf(stderr, "waitscope: %s\n", text);
}
