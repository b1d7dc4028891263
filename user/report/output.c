// SPDX-License-Identifier: BSD-2-Clause
/* What the printers share. */
#include "report/output.h"

#include <math.h>

#include "util/number.h"

const char *output_style(const struct output *output, enum style style)
{
	static const char *const sequences[] = {
		[STYLE_PLAIN] = "\033[0m",
		[STYLE_BOLD] = "\033[1m",
		[STYLE_DIM] = "\033[2m",
		[STYLE_ALERT] = "\033[33m",
	};

	return output->colour ? sequences[style] : "";
}

struct short_text output_moment(const struct output *output, const struct machine *machine, u64 ns)
{
	return moment(ns, output->wall_clock ? machine->realtime_offset_ns : 0);
}

size_t output_nr_rows(const struct output *output, const struct report *report)
{
	return output->top ? min_u64(output->top, report->nr_rows) : report->nr_rows;
}

const char *row_name(const struct report *report, const struct row *row)
{
	return report->grouping == GROUP_NONE && row->item_name ? row->item_name : row->name;
}

static bool is_real(struct cell cell)
{
	return cell.type == CELL_SHARE || cell.type == CELL_REAL;
}

bool cell_is_number(struct cell cell)
{
	return is_real(cell) ? isfinite(cell.real)
			     : cell.type == CELL_COUNT || cell.type == CELL_DURATION ||
				       cell.type == CELL_MOMENT;
}

void print_number_cell(FILE *file, struct cell cell)
{
	if (is_real(cell))
		fprintf(file, "%.9g", cell.real);
	else
		print_digits(file, cell.number);
}

enum field {
	THREADS,
	TID,
	PID,
	CGROUP,
	CONTAINER,
	CONTAINER_ID,
	CPU,
	CPUS,
	SOCKET,
	DIE,
	CLUSTER,
	CORE,
	CACHE,
	NODE
};

static struct cell thread_field(const struct report *report, const struct row *row,
				const struct column *column)
{
	bool merged = report->grouping == GROUP_COMM && row->nr_threads > 1;

	if (!row->nr_threads)
		return (struct cell){ 0 };
	if (column->argument == THREADS)
		return cell_number(CELL_COUNT, row->nr_threads);
	if (column->argument == CGROUP)
		return cell_text(report->grouping == GROUP_CGROUP
					 ? row->name
					 : machine_cgroup(report->machine, row->who.cgroup)->path);
	if (column->argument == CONTAINER || column->argument == CONTAINER_ID) {
		const struct cgroup *cgroup = machine_cgroup(report->machine, row->who.cgroup);

		if (report->grouping == GROUP_CONTAINER && !strcmp(row->name, HOST_ROW_NAME))
			return (struct cell){ 0 };
		return cell_text(column->argument == CONTAINER ? cgroup->container
							       : cgroup->container_id);
	}
	if (merged)
		return (struct cell){ 0 };
	return cell_number(CELL_COUNT, column->argument == TID ? row->who.tid : row->who.pid);
}

static struct cell cpu_field(const struct report *report, const struct row *row,
			     const struct column *column)
{
	const struct cpu_place *place = machine_cpu(report->machine, row->cpu);
	const u64 values[] = {
		[CPU] = row->cpu,	    [CPUS] = row->nr_cpus, [SOCKET] = place->socket,
		[DIE] = place->die,	    [CORE] = place->core,  [CACHE] = place->cache,
		[CLUSTER] = place->cluster, [NODE] = place->node,
	};

	return row->nr_cpus ? cell_number(CELL_COUNT, values[column->argument])
			    : (struct cell){ 0 };
}

#define OF_THREAD(name, field)                                             \
	{                                                                  \
		.key = (name), .derive = thread_field, .argument = (field) \
	}
#define OF_CPU(name, field)                                             \
	{                                                               \
		.key = (name), .derive = cpu_field, .argument = (field) \
	}
#define IN_CGROUP OF_THREAD("cgroup", CGROUP), OF_THREAD("container", CONTAINER)
#define IN_DIE OF_CPU("socket", SOCKET), OF_CPU("die", DIE), OF_CPU("cpus", CPUS)

const struct column *identity_columns(enum grouping grouping, size_t *count)
{
	static const struct column columns[GROUP_NONE + 1][5] = {
		[GROUP_COMM] = { OF_THREAD("tid", TID), OF_THREAD("pid", PID),
				 OF_THREAD("threads", THREADS) },
		[GROUP_THREAD] = { OF_THREAD("tid", TID), OF_THREAD("pid", PID), IN_CGROUP },
		[GROUP_PROCESS] = { OF_THREAD("pid", PID), IN_CGROUP,
				    OF_THREAD("threads", THREADS) },
		[GROUP_CGROUP] = { IN_CGROUP, OF_THREAD("threads", THREADS) },
		[GROUP_CONTAINER] = { OF_THREAD("container", CONTAINER),
				      OF_THREAD("container_id", CONTAINER_ID),
				      OF_THREAD("threads", THREADS) },
		[GROUP_CPU] = { OF_CPU("cpu", CPU) },
		[GROUP_CORE] = { OF_CPU("core", CORE), IN_DIE },
		[GROUP_CLUSTER] = { OF_CPU("cluster", CLUSTER), IN_DIE },
		[GROUP_CACHE] = { OF_CPU("cache", CACHE), IN_DIE },
		[GROUP_DIE] = { IN_DIE },
		[GROUP_SOCKET] = { OF_CPU("socket", SOCKET), OF_CPU("cpus", CPUS) },
		[GROUP_NODE] = { OF_CPU("node", NODE), OF_CPU("cpus", CPUS) },
	};

	for (*count = 0; columns[grouping][*count].key;)
		++*count;
	return columns[grouping];
}
