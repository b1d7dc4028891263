// SPDX-License-Identifier: BSD-2-Clause
/* Builds the columns of `stat` from its events. */
#include "stat/rows.h"

#include <math.h>

static void merge_counts(void *into, const void *from)
{
	count_merge(into, from);
}

static const struct merger merge_count = { merge_counts };

enum part {
	VALUE,
	UNIT,
	STATUS,
	RAW,
	ENABLED,
	RUNNING,
	SPREAD,
	NR_PARTS,
};

static struct cell cell_real(double real)
{
	return isnan(real) ? (struct cell){ 0 } : (struct cell){ .type = CELL_REAL, .real = real };
}

bool stat_is_elsewhere(const struct stat_layout *layout, const struct count *count)
{
	return count->borrowed && !layout->percore_show_thread;
}

double stat_metric(const struct report *report, const struct row *row, size_t event)
{
	const struct stat_layout *layout = layout_of(report);

	if (stat_is_elsewhere(layout, (const struct count *)row->data + event))
		return NAN;
	return metric_value(&layout->metrics[event], layout->list, row->data,
			    report->end_ns - report->start_ns);
}

static struct cell derive_part(const struct report *report, const struct row *row,
			       const struct column *column)
{
	const struct stat_layout *layout = layout_of(report);
	size_t index = column->offset / sizeof(struct count);
	const struct stat_event *event = &layout->list->events[index];
	const struct count *count = (const struct count *)row->data + index;
	enum count_status status = count_status(count, event);

	if (stat_is_elsewhere(layout, count))
		return cell_text(column->argument == STATUS ? "in its core" : NULL);
	switch (column->argument) {
	case UNIT:
		return cell_text(event->unit ?: "ns");
	case STATUS:
		return cell_text(count_status_name(status));
	case ENABLED:
		return cell_number(CELL_DURATION, count->enabled_ns);
	case RUNNING:
		return cell_number(CELL_DURATION, count->running_ns);
	default:
		break;
	}
	if (status != COUNTED)
		return (struct cell){ 0 };
	if (column->argument == RAW)
		return cell_number(CELL_COUNT, count->raw);
	if (column->argument == SPREAD)
		return cell_real(count->spread);
	if (event->scale != 1 || (layout->repeated && !event_is_time(event)))
		return cell_real(count_value(count, event));
	return cell_number(CELL_COUNT, round(count_value(count, event)));
}

static struct cell derive_metric(const struct report *report, const struct row *row,
				 const struct column *column)
{
	return cell_real(stat_metric(report, row, column->argument));
}

/* "GROUP.NAME", or "GROUP.NAME.PART". The dots in a name nest nothing. */
static char *key_of(const char *group, const char *name, const char *part)
{
	AUTO_FREE char *valid = text_valid(name);
	AUTO_FREE char *escaped = xcalloc(2 * strlen(valid) + 1, 1);

	for (char *from = valid, *to = escaped; *from; from++) {
		if (*from == '.' || *from == '\\')
			*to++ = '\\';
		*to++ = *from;
	}
	return xasprintf("%s.%s%s%s", group, escaped, part ? "." : "", part ?: "");
}

static void add_column(struct stat_layout *layout, struct column column)
{
	*array_push(layout->columns, layout->schema.nr_columns) = column;
}

static void add_event_columns(struct stat_layout *layout, size_t index)
{
	static const char *const parts[NR_PARTS] = {
		"value", "unit", "status", "raw", "enabled_ns", "running_ns", "spread",
	};
	const struct stat_event *event = &layout->list->events[index];
	struct column column = { .offset = index * sizeof(struct count), .derive = derive_part };
	struct column stored = column;

	stored.sort = event->name;
	stored.merger = &merge_count;
	add_column(layout, stored);
	for (int part = 0; part < NR_PARTS && !layout->metric_only; part++) {
		if ((part == UNIT && !event->unit && !event_is_time(event)) ||
		    (part == RAW && !event->hardware) || (part == SPREAD && !layout->repeated))
			continue;
		column.key = key_of("counters", event->name, parts[part]);
		column.argument = part;
		add_column(layout, column);
	}
}

void stat_layout_build(struct stat_layout *layout)
{
	size_t nr_events = layout->list->nr_events;

	layout->schema =
		(struct schema){ "stat", "Counters", (nr_events + 1) * sizeof(struct count) };
	layout->metrics = xcalloc(nr_events, sizeof(*layout->metrics));
	for (size_t i = 0; i < nr_events; i++)
		add_event_columns(layout, i);
	for (size_t i = 0; i < nr_events; i++) {
		layout->metrics[i] = metric_of(layout->list, i);
		add_column(layout,
			   (struct column){ .key = key_of("metrics", layout->metrics[i].key, NULL),
					    .derive = derive_metric,
					    .argument = i });
	}
	add_column(layout, (struct column){ .offset = nr_events * sizeof(struct count),
					    .merger = &merge_count });
	add_column(layout, (struct column){ .sort = "first", .derive = derive_part });
	layout->schema.columns = layout->columns;
	layout->schema.default_sort = grouping_is_by_cpu(layout->grouping) ? NULL : "first";
}

void stat_layout_free(struct stat_layout *layout)
{
	for (size_t i = 0; i < layout->schema.nr_columns; i++)
		free((char *)layout->columns[i].key);
	for (size_t i = 0; i < layout->list->nr_events; i++) {
		free(layout->metrics[i].key);
		free(layout->metrics[i].heading);
	}
	free(layout->metrics);
	free(layout->columns);
}

/* The row of the lowest CPU that shares a core with @row's. */
static struct row *first_of_core(const struct report *report, struct row *row)
{
	struct group_key core = group_key(GROUP_CORE, report->machine, NULL, row->cpu);

	for (size_t i = 0; i < report->nr_rows; i++) {
		struct row *other = report->rows[i];
		struct group_key its = group_key(GROUP_CORE, report->machine, NULL, other->cpu);

		if (other->cpu < row->cpu &&
		    !memcmp(its.numbers, core.numbers, sizeof(its.numbers)))
			row = other;
	}
	return row;
}

static void sum_cores(struct report *report, size_t event)
{
	AUTO_FREE struct count **firsts = xcalloc(report->nr_rows, sizeof(*firsts));

	for (size_t i = 0; i < report->nr_rows; i++) {
		struct count *own = (struct count *)report->rows[i]->data + event;

		firsts[i] = (struct count *)first_of_core(report, report->rows[i])->data + event;
		if (firsts[i] != own)
			count_merge(firsts[i], own);
	}
	for (size_t i = 0; i < report->nr_rows; i++) {
		struct count *own = (struct count *)report->rows[i]->data + event;

		if (firsts[i] != own) {
			*own = *firsts[i];
			own->borrowed = true;
		}
	}
}

void stat_sum_cores(struct report *report)
{
	const struct event_list *list = layout_of(report)->list;

	for (size_t i = 0; i < list->nr_events && report->grouping == GROUP_CPU; i++) {
		if (list->events[i].percore)
			sum_cores(report, i);
	}
}
