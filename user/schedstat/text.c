// SPDX-License-Identifier: BSD-2-Clause
/* The text of `schedstat report` and `diff`, in the order and with the marks that perf uses. */
#include <math.h>

#include "schedstat/sheet.h"

#define NAME_WIDTH 28
#define MOST_WITH_DECIMALS 1000

static void print_rule(FILE *file, const char *label)
{
	char rule[SCREEN_WIDTH + 1] = "";

	memset(rule, '-', SCREEN_WIDTH);
	if (label)
		fprintf(file, "-- %s %s\n", label, rule + strlen(label) + 4);
	else
		fprintf(file, "%s\n", rule);
}

static void print_source(const struct output *output, const char *label,
			 const struct period *period)
{
	const struct snapshot_pair *pair = &period->pair;
	AUTO_FREE char *first = text_printable(pair->snapshots[0].path);
	AUTO_FREE char *second = text_printable(pair->snapshots[1].path);
	AUTO_FREE char *command = text_printable(pair->command ?: "");
	AUTO_FREE char *kernel = text_printable(pair->kernel ?: "");
	FILE *file = output->file;

	fprintf(file, "%s%s%s", output_style(output, STYLE_BOLD), label, first);
	if (strcmp(first, second) != 0)
		fprintf(file, " to %s", second);
	fprintf(file, ": version %d%s%s", period->version, *kernel ? ", Linux " : "", kernel);
	if (pair->duration_ns)
		fprintf(file, ", for %s", duration(pair->duration_ns).text);
	if (*command)
		fprintf(file, " of `%s`", command);
	fprintf(file, "%s\n", output_style(output, STYLE_PLAIN));
}

static void print_sentences(const struct output *output, const struct sentences *sentences,
			    enum style style)
{
	if (sentences->count)
		fputc('\n', output->file);
	for (size_t i = 0; i < sentences->count; i++)
		fprintf(output->file, "%s%s%s\n", output_style(output, style), sentences->texts[i],
			output_style(output, STYLE_PLAIN));
}

static void print_name(FILE *file, const struct schedstat_field *field)
{
	bool derived = field_is_derived(field);

	fprintf(file, "%s%-*s", derived ? "*" : "", NAME_WIDTH - derived, field->name);
}

static void describe_fields(FILE *file, const struct sheet *sheet, bool of_domain)
{
	size_t count;
	const struct schedstat_field *fields = schedstat_fields(of_domain, &count);

	for (const struct schedstat_field *field = fields; field < fields + count; field++) {
		if (!field_is_in(field, sheet->periods[0].version) &&
		    !field_is_in(field, sheet->periods[sheet->nr_sides - 1].version))
			continue;
		if (field == fields || field->category)
			print_rule(file, field->category ?: "CPU");
		print_name(file, field);
		fprintf(file, "-> %s\n", field->help);
	}
}

static void print_legend(FILE *file, const struct sheet *sheet, bool describe)
{
	const char *const lines[][2] = {
		{ "DESC", describe
				  ? "the field; * marks a derived one"
				  : "the field; * marks a derived one, and -v describes them all" },
		{ "COUNT", "how much it grew; in a summary, the mean for one CPU" },
		{ "PERCENT", "( % ) of sched_count, ttwu_count and rq_cpu_time, in that order" },
		{ "AVG_JIFFIES", "$ jiffies $ between two such events, on average" },
		{ "PCT_CHANGE", "| % | from COUNT1 to COUNT2; \"new\" is a change from zero" },
	};

	fputc('\n', file);
	for (size_t i = 0; i < ARRAY_SIZE(lines) - (sheet->nr_sides == 1); i++)
		fprintf(file, "%-*s-> %s\n", NAME_WIDTH, lines[i][0], lines[i][1]);
	if (describe) {
		describe_fields(file, sheet, false);
		describe_fields(file, sheet, true);
	}
	fprintf(file, "\n%-*s: %14llu", NAME_WIDTH, "Time elapsed (in jiffies)",
		sheet->periods[0].jiffies);
	if (sheet->nr_sides > 1)
		fprintf(file, ", %14llu", sheet->periods[1].jiffies);
	fputc('\n', file);
}

static void print_heading(const struct output *output, const struct section *section)
{
	const struct block *block = section->sides[0], *other = section->sides[1];
	const struct counters *line = block->line;
	FILE *file = output->file;

	fprintf(file, "\n%sCPU ", output_style(output, STYLE_BOLD));
	if (block->is_mean)
		fputs("<ALL CPUS SUMMARY>", file);
	else
		fprintf(file, "%u", line->cpu);
	if (line->of_domain)
		fprintf(file, ", DOMAIN %s",
			domain_name(other && other->line->name ? other->line : line).text);
	if (line->of_domain && !block->is_mean)
		fprintf(file, " CPUS %s", line->span);
	else if (line->of_domain && (!line->name || block->twin))
		fprintf(file, " (%u CPUs wide)", line->width);
	if (block->is_mean && other && other->nr_cpus != block->nr_cpus)
		fprintf(file, ": means of %u and %u CPUs", block->nr_cpus, other->nr_cpus);
	else if (block->is_mean)
		fprintf(file, ": mean of %u CPU%s", block->nr_cpus, plural(block->nr_cpus));
	fprintf(file, "%s\n%-*s", output_style(output, STYLE_PLAIN), NAME_WIDTH, "DESC");
	if (!other)
		fprintf(file, "  %14s  %15s\n", "COUNT",
			line->of_domain ? "AVG_JIFFIES" : "PERCENT");
	else
		fprintf(file, "  %14s  %14s %12s %26s\n", "COUNT1", "COUNT2", "PCT_CHANGE",
			line->of_domain ? "AVG_JIFFIES1, AVG_JIFFIES2" : "PERCENT1, PERCENT2");
}

/* A small mean keeps its fraction, or one event among many CPUs would read as none. */
static void print_value(FILE *file, const struct entry *entry, int side)
{
	long double value = entry->value[side];

	if (isnan(value))
		fprintf(file, " %14s", "-");
	else if (entry->field->kind == FIELD_PULLED ||
		 (value < MOST_WITH_DECIMALS && value != (u64)value))
		fprintf(file, " %14.*f", value && value < 0.005L ? 4 : 2, (double)value);
	else
		fprintf(file, " %14llu", (u64)roundl(value));
}

static void print_entry(FILE *file, const struct entry *entry, int nr_sides)
{
	double first = entry->ratio[0], second = entry->ratio[1];

	print_name(file, entry->field);
	fputc(':', file);
	print_value(file, entry, 0);
	if (nr_sides > 1) {
		fputc(',', file);
		print_value(file, entry, 1);
		if (isfinite(entry->change))
			fprintf(file, " | %7.2f%% |", (double)entry->change);
		else
			fprintf(file, " | %8s |", isnan(entry->change) ? "-" : "new");
	}
	if (entry->field->percent_of && nr_sides > 1)
		fprintf(file, " ( %9.2f%%, %9.2f%% )", first, second);
	else if (entry->field->percent_of)
		fprintf(file, "  ( %10.2f%% )", first);
	else if (entry->field->has_period && nr_sides > 1)
		fprintf(file, " $ %10.2f, %10.2f $", first, second);
	else if (entry->field->has_period)
		fprintf(file, "  $ %11.2f $", first);
	fputc('\n', file);
}

void sheet_print_text(const struct output *output, const struct sheet *sheet, bool describe)
{
	FILE *file = output->file;

	if (sheet->nr_sides == 1) {
		print_source(output, "", &sheet->periods[0]);
	} else {
		print_source(output, "(1) ", &sheet->periods[0]);
		print_source(output, "(2) ", &sheet->periods[1]);
	}
	print_sentences(output, &sheet->highlights, STYLE_PLAIN);
	print_sentences(output, &sheet->notes, STYLE_ALERT);
	print_legend(file, sheet, describe);
	for (size_t i = 0; i < sheet->nr_sections && !ferror(file); i++) {
		struct entry entries[NR_DOMAIN_FIELDS];
		size_t count = section_entries(sheet, &sheet->sections[i], entries);

		print_heading(output, &sheet->sections[i]);
		for (size_t at = 0; at < count; at++) {
			if (!at || entries[at].field->category)
				print_rule(file, entries[at].field->category);
			print_entry(file, &entries[at], sheet->nr_sides);
		}
	}
}
