// SPDX-License-Identifier: BSD-2-Clause
/* The one table of /proc/schedstat's fields. */
#include "schedstat/fields.h"

/* clang-format off */
static const struct schedstat_field cpu_fields[NR_CPU_FIELDS] = {
	{ "yld_count", "calls of sched_yield()" },
	{ "array_exp", "unused; always 0" },
	{ "sched_count", "calls of schedule()" },
	{ "sched_goidle", "those that left the CPU idle", .percent_of = SCHED_COUNT },
	{ "ttwu_count", "wakeups done by this CPU" },
	{ "ttwu_local", "those of a task on this same CPU", .percent_of = TTWU_COUNT },
	{ "rq_cpu_time", "nanoseconds that tasks ran", FIELD_WIDE },
	{ "run_delay", "nanoseconds that tasks waited to run; percent is of rq_cpu_time",
	  FIELD_WIDE, .percent_of = RQ_CPU_TIME },
	{ "pcount", "time slices run", FIELD_WIDE },
};

#define BALANCE(kind, when)                                                                     \
	{ kind "_lb_count", "attempts to balance " when, .has_period = true,                    \
	  .category = "load balancing " when },                                                 \
	{ kind "_lb_balanced", "those that found nothing to do", .has_period = true },          \
	{ kind "_lb_failed", "those that tried to pull a task and could not",                   \
	  .has_period = true },                                                                 \
	{ kind "_lb_imbalance", "sum of the imbalances found", FIELD_AMOUNT, .until = 16 },     \
	{ kind "_lb_imbalance_load", "sum of the imbalances in load", FIELD_AMOUNT,             \
	  .since = 17 },                                                                        \
	{ kind "_lb_imbalance_util", "sum of the imbalances in utilization", FIELD_AMOUNT,      \
	  .since = 17 },                                                                        \
	{ kind "_lb_imbalance_task", "sum of the imbalances in number of tasks", FIELD_AMOUNT,  \
	  .since = 17 },                                                                        \
	{ kind "_lb_imbalance_misfit", "sum of the tasks too big for their CPU", FIELD_AMOUNT,  \
	  .since = 17 },                                                                        \
	{ kind "_lb_gained", "tasks pulled" },                                                  \
	{ kind "_lb_hot_gained", "tasks pulled although their cache was warm" },                \
	{ kind "_lb_nobusyq", "attempts that found no busier CPU", .has_period = true },        \
	{ kind "_lb_nobusyg", "attempts that found no busier group", .has_period = true },      \
	{ kind "_lb_success_count", "attempts neither balanced nor failed", FIELD_SUCCESS },    \
	{ kind "_lb_avg_pulled", "tasks pulled for each of those", FIELD_PULLED }

static const struct schedstat_field domain_fields[NR_DOMAIN_FIELDS] = {
	BALANCE("busy", "while busy"),
	BALANCE("idle", "while idle"),
	BALANCE("newidle", "on going idle"),
	{ "alb_count", "attempts to push a task off a busy CPU", .category = "active balancing" },
	{ "alb_failed", "those that moved none" },
	{ "alb_pushed", "those that moved one" },
	{ "sbe_count", "unused; always 0", .category = "balancing at exec" },
	{ "sbe_balanced", "unused; always 0" },
	{ "sbe_pushed", "unused; always 0" },
	{ "sbf_count", "unused; always 0", .category = "balancing at fork" },
	{ "sbf_balanced", "unused; always 0" },
	{ "sbf_pushed", "unused; always 0" },
	{ "ttwu_wake_remote", "wakeups of a task on another CPU of this domain",
	  .category = "wakeups" },
	{ "ttwu_move_affine", "wakeups that moved the task toward its waker" },
	{ "ttwu_move_balance", "unused; always 0" },
};
/* clang-format on */

const struct schedstat_field *schedstat_fields(bool of_domain, size_t *count)
{
	*count = of_domain ? NR_DOMAIN_FIELDS : NR_CPU_FIELDS;
	return of_domain ? domain_fields : cpu_fields;
}

bool field_is_in(const struct schedstat_field *field, int version)
{
	return version >= field->since && (!field->until || version <= field->until);
}

size_t fields_of_line(int version, bool of_domain, int order[NR_DOMAIN_FIELDS])
{
	size_t nr_fields, count = 0;
	const struct schedstat_field *fields = schedstat_fields(of_domain, &nr_fields);

	for (int i = 0; i < (int)nr_fields; i++) {
		int field = i;

		/* Version 16 changed nothing but this: before it, idle came ahead of busy. */
		if (of_domain && version < 16 && i < 2 * NR_BALANCE_FIELDS)
			field = (i + NR_BALANCE_FIELDS) % (2 * NR_BALANCE_FIELDS);
		if (field_is_in(&fields[field], version) && !field_is_derived(&fields[field]))
			order[count++] = field;
	}
	return count;
}
