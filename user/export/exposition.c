// SPDX-License-Identifier: BSD-2-Clause
/* The counters in Prometheus's text format, version 0.0.4. */
#include "export/metrics.h"

#include "util/number.h"

static void print_label(FILE *out, const char *key, const char *value)
{
	AUTO_FREE char *printable = text_printable(value);

	fprintf(out, "%s%s=\"", ftell(out) ? "," : "", key);
	for (const char *c = printable; *c; c++) {
		if (*c == '"' || *c == '\\')
			fputc('\\', out);
		fputc(*c, out);
	}
	fputc('"', out);
}

/* A container of a pod gets the three labels that Kubernetes's own metrics have. */
static void print_container(FILE *out, const char *name)
{
	AUTO_FREE char *copy = xstrdup(name);
	char *rest = copy;
	const char *namespace = strsep(&rest, "/"), *pod = strsep(&rest, "/");

	if (rest) {
		print_label(out, "namespace", namespace);
		print_label(out, "pod", pod);
	}
	print_label(out, "container", rest ?: name);
}

char *labels_of_row(const struct report *report, const struct row *row)
{
	const char *name = row ? row->name : "(other)", *container = name;
	char *labels;
	size_t size;
	FILE *out = xopen_memstream(&labels, &size);

	if (report->grouping == GROUP_CGROUP) {
		print_label(out, "cgroup", name);
		container =
			row ? machine_cgroup(report->machine, row->who.cgroup)->container : NULL;
	}
	if (container)
		print_container(out, container);
	fclose(out);
	return labels;
}

static void print_family(FILE *out, const char *name, const char *type, const char *help)
{
	fprintf(out, "# HELP waitscope_%s %s\n# TYPE waitscope_%s %s\n", name, help, name, type);
}

/* Times are whole nanoseconds, written as exact decimal seconds. */
static void print_sample(FILE *out, const char *name, const struct series *series,
			 const char *more_labels, u64 value, bool is_time)
{
	char line[strlen(name) + strlen(series->labels) + strlen(more_labels) + 64];
	char *end = stpcpy(stpcpy(stpcpy(line, "waitscope_"), name), "{");

	end = stpcpy(stpcpy(stpcpy(end, series->labels), more_labels), "} ");
	if (is_time)
		end = stpcpy(put_digits(end, value / NSEC_PER_SEC, 1), ".");
	end = put_digits(end, is_time ? value % NSEC_PER_SEC : value, is_time ? 9 : 1);
	*end++ = '\n';
	fwrite_unlocked(line, 1, end - line, out);
}

static void print_delays(FILE *out, const struct metrics *metrics)
{
	u32 count = metrics_nr_buckets(metrics);
	AUTO_FREE struct short_text *bounds = xcalloc(count, sizeof(*bounds));

	for (u32 i = 0; i < count; i++)
		snprintf(bounds[i].text, sizeof(bounds[i].text), ",le=\"%.10g\"",
			 (double)metrics_bound_ns(metrics, i) / NSEC_PER_SEC);
	print_family(out, "delay_seconds", "histogram",
		     "Time from being ready to run until running, throttling included.");
	for_each_entry(series, metrics->table) {
		u64 below = 0;

		for (u32 i = 0; i < count; i++)
			print_sample(out, "delay_seconds_bucket", series, bounds[i].text,
				     below += series->buckets[i], false);
		print_sample(out, "delay_seconds_bucket", series, ",le=\"+Inf\"", series->delays,
			     false);
		print_sample(out, "delay_seconds_sum", series, "", series->delay_ns, true);
		print_sample(out, "delay_seconds_count", series, "", series->delays, false);
	}
}

static void print_rows(FILE *out, const struct metrics *metrics)
{
	struct short_text states[NR_PARTS];

	for (int part = 0; part < NR_PARTS; part++)
		snprintf(states[part].text, sizeof(states[part].text), ",state=\"%s\"",
			 part_name(part));
	print_family(out, "state_seconds_total", "counter",
		     "Time that threads spent in each state, summed over the threads.");
	for_each_entry(series, metrics->table) {
		for (int part = 0; part < NR_PARTS; part++)
			print_sample(out, "state_seconds_total", series, states[part].text,
				     series->part_ns[part], true);
	}
	print_family(out, "switches_total", "counter", "Times that a thread was given a CPU.");
	for_each_entry(series, metrics->table)
		print_sample(out, "switches_total", series, "", series->delays, false);
	print_family(out, "recent_max_delay_seconds", "gauge",
		     "The longest delay of the last minute, ended or not.");
	for_each_entry(series, metrics->table) {
		u64 longest = 0;

		for (int slot = 0; slot < NR_RECENT_SLOTS; slot++)
			longest = max_u64(longest, series->recent_max_ns[slot]);
		print_sample(out, "recent_max_delay_seconds", series, "", longest, true);
	}
}

void metrics_print(FILE *out, const struct metrics *metrics)
{
	print_delays(out, metrics);
	print_rows(out, metrics);
	print_family(out, "lost_events_total", "counter",
		     "Events that could not be accounted for, by cause.");
	for (size_t i = 0; i < metrics->nr_losses; i++)
		fprintf(out, "waitscope_lost_events_total{cause=\"%s\"} %llu\n",
			metrics->losses[i].kind->key, metrics->losses[i].count);
	print_family(out, "rows", "gauge", "Cgroups or containers that have series of their own.");
	fprintf(out, "waitscope_rows %zu\n", metrics->nr_rows);
	print_family(out, "folded_rows", "gauge",
		     "Cgroups or containers that are counted in (other) because of --max-rows.");
	fprintf(out, "waitscope_folded_rows %zu\n", metrics->nr_folded);
	print_family(out, "build_info", "gauge", "The version of waitscope.");
	fputs("waitscope_build_info{version=\"" VERSION "\"} 1\n", out);
}
