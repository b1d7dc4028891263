// SPDX-License-Identifier: BSD-2-Clause
/* The parts of the JSON of `why` that are not plain columns. */
#include "why/json.h"

#include <json-c/json.h>
#include <stdint.h>

#include "why/findings.h"
#include "why/holders.h"

#define JSON_STACKS 20

static void put(struct json_object *object, const char *key, struct json_object *value)
{
	json_object_object_add(object, key, value);
}

static void put_number(struct json_object *object, const char *key, u64 number)
{
	put(object, key, json_object_new_uint64(number));
}

/* A negative one is unknown. */
static void put_share(struct json_object *object, const char *key, double share)
{
	char digits[32];

	snprintf(digits, sizeof(digits), "%.6g", share);
	put(object, key, share < 0 ? NULL : json_object_new_double_s(share, digits));
}

static struct json_object *json_of_cause(const struct verdict *verdict, enum cause_kind kind)
{
	struct json_object *cause = json_object_new_object();

	put(cause, "kind", json_object_new_string(cause_name(kind)));
	put_share(cause, "share", verdict->shares[kind]);
	return cause;
}

struct json_object *json_of_other_causes(const struct verdict *verdict)
{
	struct json_object *others = json_object_new_array_ext(1);

	for (const enum cause_kind *kind = &verdict->causes[1]; *kind; kind++)
		json_object_array_add(others, json_of_cause(verdict, *kind));
	return others;
}

static struct json_object *json_of_holder(struct machine *machine, const struct blamed *blamed)
{
	struct json_object *holder = json_object_new_object();
	const struct cgroup *cgroup =
		blamed_has_cgroup(blamed) ? machine_cgroup(machine, blamed->holder.cgroup) : NULL;

	put(holder, "name", json_of_name(blamed_name(blamed)));
	put_number(holder, "pid", blamed->kind == BLAMED_TASK ? blamed->holder.pid : 0);
	put(holder, "cgroup", json_of_name(cgroup ? cgroup->path : ""));
	if (cgroup && cgroup->container)
		put(holder, "container", json_of_name(cgroup->container));
	if (*blamed_class(blamed).text)
		put(holder, "class", json_object_new_string(blamed_class(blamed).text));
	if (blamed->ns) {
		put(holder, "own", json_object_new_boolean(blamed->own));
		put_number(holder, "held_ns", blamed->ns);
	}
	return holder;
}

struct json_object *json_of_holders(struct machine *machine, const struct blamed_list *list,
				    size_t limit)
{
	struct json_object *holders = json_object_new_array_ext(JSON_ROW_HOLDERS + 1);
	struct blamed_list shown = { 0 };

	for (size_t i = 0; i < list->count && i < limit; i++)
		*array_push(shown.all, shown.count) = list->all[i];
	blamed_finish(&shown, blamed_total_ns(list));
	for (size_t i = 0; i < shown.count; i++)
		json_object_array_add(holders, json_of_holder(machine, &shown.all[i]));
	free(shown.all);
	return holders;
}

static struct json_object *json_of_cgroups(struct machine *machine, const struct blamed_list *list)
{
	struct blamed_list groups = blamed_group(list, false);
	struct json_object *holders = json_of_holders(machine, &groups, SIZE_MAX);

	for (size_t i = 0; i < json_object_array_length(holders); i++) {
		struct json_object *holder = json_object_array_get_idx(holders, i);
		struct json_object *name = json_object_object_get(holder, "container")
						   ?: json_object_object_get(holder, "cgroup");

		if (json_object_get_string_len(name))
			put(holder, "name", json_object_get(name));
		json_object_object_del(holder, "pid");
	}
	free(groups.all);
	return holders;
}

static struct json_object *json_of_waits(struct machine *machine, const struct long_wait *waits)
{
	struct json_object *array = json_object_new_array();

	for (const struct long_wait *wait = waits; wait < waits + NR_WORST && wait->ns; wait++) {
		struct json_object *object = json_object_new_object();
		struct blamed holder = blamed_of(&wait->holder);

		put_number(object, "delay_ns", wait->ns);
		put_number(object, "throttled_ns", wait->throttled_ns);
		put_number(object, "start_ns", wait->end_ns - wait->ns);
		put(object, "name", json_of_name(wait->comm));
		put_number(object, "tid", wait->tid);
		put_number(object, "cpu", wait->cpu);
		put(object, "unfinished", json_object_new_boolean(wait->cut || wait->open));
		put(object, "holder", json_of_holder(machine, &holder));
		json_object_array_add(array, object);
	}
	return array;
}

static struct json_object *json_of_limits(const struct findings *findings)
{
	struct json_object *array = json_object_new_array();

	for (size_t i = 0; i < findings->nr_limits; i++) {
		const struct quota *quota = &findings->limits[i].quota;
		struct json_object *object = json_object_new_object();

		put(object, "cgroup", json_of_name(findings->limits[i].path));
		put_number(object, "limit_ns", quota->limit_ns);
		put_number(object, "period_ns", quota->period_ns);
		put_number(object, "periods", quota->periods);
		put_number(object, "throttled_periods", quota->throttled_periods);
		put_number(object, "throttled_ns", quota->throttled_ns);
		json_object_array_add(array, object);
	}
	return array;
}

static struct json_object *json_of_weight(const char *path, s64 weight)
{
	struct json_object *object = path ? json_object_new_object() : NULL;

	if (object) {
		put(object, "cgroup", json_of_name(path));
		put_number(object, "weight", weight);
	}
	return object;
}

static struct json_object *json_of_evidence(const struct findings *findings, struct report *report)
{
	struct json_object *evidence = json_object_new_object(), *irqs = json_object_new_object();
	const struct why_row *focus = findings->focus->data;
	const struct weights *weights = &findings->weights;

	put(evidence, "row", json_of_name(findings->focus->name));
	if (findings->limit) {
		put(evidence, "limit_cgroup", json_of_name(findings->limit->path));
		put_number(evidence, "peak_running", focus->peak_running);
	}
	if (findings->neighbour)
		put(evidence, "neighbour", json_of_holder(report->machine, findings->neighbour));
	if (weights->file) {
		put(evidence, "own_weight", json_of_weight(weights->own.path, weights->own.weight));
		put(evidence, "neighbour_weight",
		    json_of_weight(weights->other.path, weights->other.weight));
	}
	for (u32 kind = 0; kind < NR_IRQ_KINDS; kind++) {
		if (irq_lost_ns(&focus->sums, kind))
			put_number(irqs, irq_name(kind), irq_lost_ns(&focus->sums, kind));
	}
	put(evidence, "interrupts_ns", irqs);
	put(evidence, "alone",
	    json_of_holders(report->machine, &findings->alone, JSON_ROW_HOLDERS));
	put_share(evidence, "steal", findings->recorded ? -1 : findings->steal);
	put_share(evidence, "memory_pressure", findings->memory_pressure);
	put_share(evidence, "io_pressure", findings->io_pressure);
	return evidence;
}

static struct json_object *json_of_stacks(const struct findings *findings)
{
	static const char *const roles[NR_SAMPLE_ROLES] = { "holder", "softirq", "target" };
	struct json_object *array = json_object_new_array();

	for (int role = 0; role < NR_SAMPLE_ROLES; role++) {
		const struct sampled *sampled = &findings->sampled[role];

		for (size_t i = 0; i < min_u64(sampled->nr_stacks, JSON_STACKS); i++) {
			const struct sampled_stack *stack = &sampled->stacks[i];
			struct json_object *object = json_object_new_object();
			struct json_object *frames = json_object_new_array();

			for (size_t at = 0; at < stack->nr_frames; at++)
				json_object_array_add(frames, json_of_name(stack->frames[at]));
			put(object, "role", json_object_new_string(roles[role]));
			put(object, "name", json_of_name(stack->comm));
			put_number(object, "samples", stack->count);
			put_share(object, "share", (double)stack->count / sampled->count);
			put_number(object, "kernel_frames", stack->nr_kernel);
			put(object, "frames", frames);
			json_object_array_add(array, object);
		}
	}
	return array;
}

void findings_add_json(const struct findings *findings, struct report *report)
{
	const struct why_row *total = report->total->data;
	const struct verdict *verdict = &((const struct why_row *)findings->focus->data)->verdict;
	struct json_object *cause = json_of_cause(verdict, verdict->causes[0]);
	struct machine *machine = report->machine;

	put(cause, "others", json_of_other_causes(verdict));
	report_add_json(report, "cause", cause);
	report_add_json(report, "holders", json_of_holders(machine, &total->holders, SIZE_MAX));
	report_add_json(report, "holder_cgroups", json_of_cgroups(machine, &total->holders));
	report_add_json(report, "worst", json_of_waits(machine, total->worst));
	report_add_json(report, "late_workers", json_of_waits(machine, findings->late_workers));
	report_add_json(report, "quotas", json_of_limits(findings));
	report_add_json(report, "evidence", json_of_evidence(findings, report));
	report_add_json(report, "stacks", json_of_stacks(findings));
}
