// SPDX-License-Identifier: BSD-2-Clause
/* Folded stacks. */
#include "offcpu/folded.h"

#include "offcpu/rows.h"

/* The format has no way to quote its separator. */
static void put_frame(FILE *file, const char *name, const char *suffix)
{
	fputc_unlocked(';', file);
	for (const char *separator; (separator = strchr(name, ';')); name = separator + 1)
		fprintf(file, "%.*s:", (int)(separator - name), name);
	fputs_unlocked(name, file);
	fputs_unlocked(suffix, file);
}

static void put_nth(FILE *file, const struct frames *frames, u16 at)
{
	put_frame(file, frames->names[at], at < frames->nr_kernel ? FOLDED_KERNEL : "");
}

static void put_site(FILE *file, const struct site *site)
{
	if (site && site->state == OFF_PREEMPTED)
		put_frame(file, FOLDED_PREEMPTED, "");
	if (!site || !site->stack.count)
		put_frame(file, "(no stack)", "");
	if (!site)
		return;
	for (u16 i = site->stack.count; i-- > 0;)
		put_nth(file, &site->stack, i);
	if (!site->waker)
		return;
	/* The waker hangs from above, so that the two stacks meet at the wakeup. */
	put_frame(file, FOLDED_WAKER, "");
	for (u16 i = 0; i < site->waker_stack.count; i++)
		put_nth(file, &site->waker_stack, i);
	put_frame(file, site->waker, "");
}

static char *fold(const char *root, const struct site *site)
{
	size_t size;
	char *text;
	FILE *file = xopen_memstream(&text, &size);

	if (root)
		put_frame(file, *root ? root : "(no name)", "");
	put_site(file, site);
	if (fclose(file))
		out_of_memory();
	/* Drops the separator before the first frame. */
	return memmove(text, text + 1, size);
}

char *site_folded(const struct site *site)
{
	return fold(NULL, site);
}

static int compare_paths(const void *left, const void *right)
{
	return strcmp(((const struct folded_line *)left)->path,
		      ((const struct folded_line *)right)->path);
}

static void replace(struct folded_line *lines, size_t count, char old, char new)
{
	for (size_t i = 0; i < count; i++) {
		for (char *at = lines[i].path; *at; at++)
			*at = *at == old ? new : *at;
	}
}

/* The separator sorts before all else, or "a;b" and "a" could have "a.c" between them. */
static void sort_lines(struct folded_line *lines, size_t count)
{
	replace(lines, count, ';', '\1');
	qsort(lines, count, sizeof(*lines), compare_paths);
	replace(lines, count, '\1', ';');
}

struct folded_line *fold_report(const struct report *report, size_t *count)
{
	struct folded_line *lines = xcalloc(report->nr_rows + 1, sizeof(*lines));

	for (size_t i = 0; i < report->nr_rows; i++) {
		const struct row *row = report->rows[i];
		/* A label counts the row's threads, which would split a name's tower. */
		AUTO_FREE char *root = report->grouping == GROUP_COMM ? xstrdup(row->name)
								      : row_label(report, row);
		AUTO_FREE char *path = fold(root, row_site(report, row));

		lines[i] = (struct folded_line){ text_printable(path), row_time(row) };
	}
	sort_lines(lines, report->nr_rows);
	*count = 0;
	for (size_t i = 0; i < report->nr_rows; i++) {
		if (*count && !strcmp(lines[*count - 1].path, lines[i].path)) {
			lines[*count - 1].ns += lines[i].ns;
			free(lines[i].path);
		} else {
			lines[(*count)++] = lines[i];
		}
	}
	return lines;
}

void folded_free(struct folded_line *lines, size_t count)
{
	for (size_t i = 0; i < count; i++)
		free(lines[i].path);
	free(lines);
}

void print_folded(FILE *file, const struct report *report)
{
	size_t count;
	struct folded_line *lines = fold_report(report, &count);

	for (size_t i = 0; i < count; i++)
		fprintf(file, "%s %llu\n", lines[i].path,
			(lines[i].ns + NSEC_PER_USEC / 2) / NSEC_PER_USEC);
	folded_free(lines, count);
}
