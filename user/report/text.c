// SPDX-License-Identifier: BSD-2-Clause
/* The lines that open and close every text report. */
#include "report/output.h"

void print_title(const struct output *output, const struct report *report)
{
	AUTO_FREE char *subject = text_printable(report->subject);
	FILE *file = output->file;

	fprintf(file, "%s%s%s of %s for %s", output->reports ? "\n" : "",
		output_style(output, STYLE_BOLD), report->schema->title, subject,
		duration(report->end_ns - report->start_ns).text);
	if (output->intervals)
		fprintf(file, ", until %s",
			output_moment(output, report->machine, report->end_ns).text);
	fprintf(file, "%s\n\n", output_style(output, STYLE_PLAIN));
}

void print_notes(const struct output *output, const struct report *report, FILE *file)
{
	bool apart = file != output->file;
	const char *before = apart ? "waitscope: " : output_style(output, STYLE_ALERT);
	const char *after = apart ? "" : output_style(output, STYLE_PLAIN);

	if (!apart && (report->nr_notes || report_lost(report)))
		fputc('\n', file);
	for (size_t i = 0; i < report->nr_notes; i++) {
		AUTO_FREE char *note = text_printable(report->notes[i]);

		fprintf(file, "%s%s%s\n", before, note, after);
	}
	for (size_t i = 0; i < report->nr_losses; i++) {
		const struct loss_count *loss = &report->losses[i];

		if (loss->count)
			fprintf(file, "%sLost: %llu (%s).%s\n", before, loss->count,
				loss->kind->explanation, after);
	}
}
