// SPDX-License-Identifier: BSD-2-Clause
/* The text report of `why`: the finding, the evidence, then what to try. */
#include "report/grid.h"
#include "symbols/print.h"
#include "why/holders.h"
#include "why/story.h"

#define ACCOUNT_BAR_WIDTH 50
#define SHOWN_HOLDERS 5
#define SHOWN_STACKS 3
#define SHOWN_FRAMES 12 /* of the kernel, and again of user space */

/* Prints and frees @raw, which may be NULL, in lines that fit the screen. */
static void print_paragraph(const struct output *output, enum style style, char *raw)
{
	AUTO_FREE char *text = raw ? text_printable(raw) : NULL;
	int column = 0;

	free(raw);
	if (!text)
		return;
	fputs(output_style(output, style), output->file);
	for (char *rest = text, *word; (word = strsep(&rest, " "));) {
		if (column) {
			bool fits = column + 1 + text_width(word) <= SCREEN_WIDTH;

			fputc(fits ? ' ' : '\n', output->file);
			column = fits ? column + 1 : 0;
		}
		fputs(word, output->file);
		column += text_width(word);
	}
	fprintf(output->file, "%s\n", output_style(output, STYLE_PLAIN));
}

static struct grid *start_grid(const struct output *output)
{
	struct grid *grid = grid_new();

	fputc('\n', output->file);
	grid_line(grid, STYLE_BOLD);
	return grid;
}

/* Takes over @raw. */
static void add_name(struct grid *grid, char *raw)
{
	AUTO_FREE char *text = text_printable(raw);

	grid_left(grid, "%s", text);
	free(raw);
}

static void print_account(const struct output *output, const struct findings *findings)
{
	const struct why_row *row = findings->focus->data;
	u64 wall_ns = why_wall_ns(row), wanted_ns = why_wanted_ns(row);
	struct grid *grid = start_grid(output);

	grid_left(grid, "STATE");
	grid_right(grid, "TIME");
	grid_right(grid, "OF WANTED");
	grid_right(grid, "OF WALL");
	grid_left(grid, "%s", "");
	for (int part = 0; part < NR_PARTS; part++) {
		double ns = row->sums.part_ns[part];
		char bar[ACCOUNT_BAR_WIDTH + 1] = "";

		if (!ns)
			continue;
		memset(bar, PART_SYMBOLS[part], (size_t)(ns / wall_ns * ACCOUNT_BAR_WIDTH + 0.5));
		grid_line(grid, STYLE_PLAIN);
		grid_left(grid, "%s%s", part == PART_IO ? "I/O" : part_name(part),
			  part == PART_THROTTLED && findings->throttle_is_estimate ? " (estimate)"
										   : "");
		grid_right(grid, "%s", duration(row->sums.part_ns[part]).text);
		grid_right(grid, "%s",
			   part <= PART_THROTTLED ? percentage(ns / wanted_ns).text : "");
		grid_right(grid, "%s", percentage(ns / wall_ns).text);
		grid_left(grid, "%s", bar);
	}
	grid_print(grid, output);
}

static void print_holders(const struct output *output, const struct report *report,
			  const struct blamed_list *list, bool by_name)
{
	const struct why_row *row = ((const struct findings *)report->context)->focus->data;
	u64 queued_ns = row->sums.part_ns[PART_QUEUED];
	struct grid *grid = start_grid(output);

	grid_left(grid, by_name ? "QUEUED BEHIND" : "QUEUED BEHIND CGROUP");
	grid_right(grid, "TIME");
	grid_right(grid, "SHARE");
	grid_left(grid, by_name ? "IN" : "");
	for (size_t i = 0; i < list->count && i < SHOWN_HOLDERS; i++) {
		const struct blamed *blamed = &list->all[i];
		AUTO_FREE char *cgroup =
			blamed_has_cgroup(blamed)
				? story_cgroup(report->machine, blamed->holder.cgroup)
				: NULL;
		struct short_text class = blamed_class(blamed);

		if (i && blamed->ns < queued_ns / 100)
			break;
		grid_line(grid, STYLE_PLAIN);
		add_name(grid, by_name || !cgroup ? story_holder(blamed) : xstrdup(cgroup));
		grid_right(grid, "%s", duration(blamed->ns).text);
		grid_right(grid, "%s", percentage((double)blamed->ns / queued_ns).text);
		add_name(grid, xasprintf("%s%s%s%s", by_name && cgroup ? cgroup : "",
					 blamed->own ? " (own)" : "", *class.text ? ", " : "",
					 class.text));
	}
	grid_print(grid, output);
}

/* Whether the list by cgroup says more than the first few names do. */
static bool cgroups_add_something(const struct findings *findings)
{
	const struct blamed_list *names = &findings->by_name, *cgroups = &findings->by_cgroup;

	return cgroups->count > 1 && blamed_has_cgroup(&cgroups->all[1]) &&
	       cgroups->all[1].ns > cgroups->all[0].ns / 100 &&
	       cgroups->all[0].ns > names->all[0].ns + names->all[0].ns / 4;
}

static char *held_by(const struct long_wait *wait)
{
	struct blamed holder = blamed_of(&wait->holder);
	AUTO_FREE char *name = story_holder(&holder);

	if (wait->throttled_ns > wait->ns / 2)
		return xasprintf("its quota, for %s", duration(wait->throttled_ns).text);
	if (*blamed_class(&holder).text)
		return xasprintf("%s, %s", name, blamed_class(&holder).text);
	return xstrdup(name);
}

static void print_waits(const struct output *output, const struct report *report,
			const char *heading, const struct long_wait *waits)
{
	struct grid *grid;

	if (!waits->ns)
		return;
	grid = start_grid(output);
	grid_left(grid, "%s", heading);
	grid_right(grid, "WAITED");
	grid_right(grid, "FROM");
	grid_right(grid, "CPU");
	grid_left(grid, "HELD BY");
	for (const struct long_wait *wait = waits; wait < waits + NR_WORST && wait->ns; wait++) {
		grid_line(grid, STYLE_PLAIN);
		add_name(grid, xasprintf("%s:%u", wait->comm, wait->tid));
		grid_right(grid, "%s%s", wait->cut || wait->open ? ">" : "",
			   duration(wait->ns).text);
		grid_right(
			grid, "%s",
			moment(wait->end_ns - wait->ns, report->machine->realtime_offset_ns).text);
		grid_right(grid, "%u", wait->cpu);
		add_name(grid, held_by(wait));
	}
	grid_print(grid, output);
}

static void print_inner_frames(const struct output *output, const char *label,
			       const char *const *frames, size_t count)
{
	print_frames(output, label, frames, min_u64(count, SHOWN_FRAMES),
		     count > SHOWN_FRAMES ? "..." : NULL);
}

static void print_stacks(const struct output *output, const char *heading,
			 const struct sampled *sampled)
{
	if (!sampled->count)
		return;
	fprintf(output->file, "\n%s%s%s (%llu sample%s)\n", output_style(output, STYLE_BOLD),
		heading, output_style(output, STYLE_PLAIN), sampled->count, plural(sampled->count));
	for (size_t i = 0; i < sampled->nr_stacks && i < SHOWN_STACKS; i++) {
		const struct sampled_stack *stack = &sampled->stacks[i];
		AUTO_FREE char *comm = text_printable(stack->comm);

		if (i && stack->count < sampled->stacks[0].count / 10)
			break;
		fprintf(output->file, "%5s  %s%s\n",
			percentage((double)stack->count / sampled->count).text, comm,
			stack->nr_frames ? "" : ", whose stack could not be taken");
		print_inner_frames(output, "kernel", stack->frames, stack->nr_kernel);
		print_inner_frames(output, "user", stack->frames + stack->nr_kernel,
				   stack->nr_frames - stack->nr_kernel);
	}
	if (sampled->without_frame_pointers > sampled->count / 2)
		fputs("These user stacks end early: their code has no frame pointers.\n",
		      output->file);
}

static void print_samples(const struct output *output, const struct findings *findings)
{
	const struct why_row *row = findings->focus->data;
	const struct sampled *sampled = findings->sampled;

	print_stacks(output, "WHAT THE HOLDERS RAN", &sampled[SAMPLE_HOLDER]);
	if (sampled[SAMPLE_SOFTIRQ].count >
	    (sampled[SAMPLE_HOLDER].count + sampled[SAMPLE_TARGET].count) / 20)
		print_stacks(output, "WHAT THE SOFTIRQS RAN", &sampled[SAMPLE_SOFTIRQ]);
	if (row->sums.part_ns[PART_RUNNING] > why_waiting_ns(row) ||
	    row->sums.behind_own_ns > why_waiting_ns(row) / 2 ||
	    row->verdict.causes[0] == CAUSE_QUOTA)
		print_stacks(output, "WHAT THE TARGETS RAN", &sampled[SAMPLE_TARGET]);
}

/* With one busy row, the table would repeat the account. */
static bool table_adds_something(const struct output *output, const struct report *report)
{
	size_t busy = 0;

	for (size_t i = 0; i < report->nr_rows; i++)
		busy += !why_schema.is_dull(report->rows[i]);
	return busy > 1 || output->top || (report->grouping != GROUP_COMM && report->nr_rows > 1);
}

void findings_print(const struct output *output, const struct report *report)
{
	const struct findings *findings = report->context;
	const struct why_row *row = findings->focus->data;
	const enum cause_kind *causes = row->verdict.causes;

	if (!report->nr_rows) {
		fputs("No task matched.\n", output->file);
		return;
	}
	print_paragraph(output, STYLE_BOLD, story_finding(report));
	print_paragraph(output, STYLE_ALERT, story_stall(report));
	print_paragraph(output, STYLE_BOLD, story_besides(report));
	for (int i = 0; !i || causes[i]; i++)
		print_paragraph(output, STYLE_PLAIN, story_evidence(report, causes[i]));
	if (!findings->ranks)
		print_account(output, findings);
	if (findings->ranks || table_adds_something(output, report)) {
		fputc('\n', output->file);
		print_table(output, report);
	}
	if (row->sums.part_ns[PART_QUEUED] > why_wanted_ns(row) / 100)
		print_holders(output, report, &findings->by_name, true);
	if (causes[0] && cgroups_add_something(findings))
		print_holders(output, report, &findings->by_cgroup, false);
	print_waits(output, report, "WORST WAITS",
		    ((const struct why_row *)report->total->data)->worst);
	print_waits(output, report, "LATE KERNEL WORKERS", findings->late_workers);
	if (findings->late_workers[0].ns)
		fputs("Packets, timers and I/O of any task may have waited with them.\n",
		      output->file);
	print_samples(output, findings);
	fputc('\n', output->file);
	print_paragraph(output, STYLE_PLAIN, story_advice(report, causes[0]));
}
