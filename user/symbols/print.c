// SPDX-License-Identifier: BSD-2-Clause
/* Stacks in a text report. */
#include "symbols/print.h"

#define LABEL_INDENT 7
#define FRAME_INDENT 16

void print_frames(const struct output *output, const char *label, const char *const *names,
		  size_t count, const char *ending)
{
	int column = FRAME_INDENT;

	if (!count)
		return;
	fprintf(output->file, "%*s%s%-*s%s", LABEL_INDENT, "", output_style(output, STYLE_DIM),
		FRAME_INDENT - LABEL_INDENT, label, output_style(output, STYLE_PLAIN));
	for (size_t i = 0; i < count + !!ending; i++) {
		AUTO_FREE char *name = text_printable(i < count ? names[i] : ending);
		int width = text_width(name) + (i ? 3 : 0);

		if (i && column + width > SCREEN_WIDTH) {
			column = FRAME_INDENT - 1;
			fprintf(output->file, "\n%*s", column, "");
		}
		fputs_unlocked(i ? " < " : "", output->file);
		fputs_unlocked(name, output->file);
		column += width;
	}
	fputc('\n', output->file);
}
