// SPDX-License-Identifier: BSD-2-Clause
/* The spans that threads have open at a report's end, or as they leave the targets. */
#include "trace/open_spans.h"

#include "trace/tables.h"

/* The kernel's view of a task may lag ours for the length of a switch, but not for this long. */
#define SWITCH_LAG_NS NSEC_PER_MSEC

static void add_open(struct tracer *tracer, struct thread *thread, u64 now_ns)
{
	struct tally source = { thread->who, thread->cpu };

	if (!tracer->ops->add_open || !target_has_cpu(&tracer->config.target, thread->cpu))
		return;
	thread->state.edge_ns = max_u64(thread->state.edge_ns, tracer->control->start_ns);
	tracer->ops->add_open(tracer, thread, &source, now_ns);
}

static struct thread *thread_in(struct notice *notice)
{
	return (struct thread *)(notice + 1);
}

static void settle(struct tracer *tracer, struct notice *notice)
{
	if (notice->kind == NOTICE_THREAD_LEFT)
		add_open(tracer, thread_in(notice), notice->time_ns);
	free(notice);
}

void open_spans_notice(struct tracer *tracer, const struct notice *notice)
{
	struct open_spans *spans = &tracer->open_spans;
	size_t size = sizeof(*notice) + tables_thread_size(tracer->tables);
	struct notice *copy = memcpy(xcalloc(1, size), notice, size);

	if (spans->looking && copy->time_ns >= tracer->control->cut_ns)
		*array_push(spans->departed, spans->nr_departed) = copy;
	else
		settle(tracer, copy);
}

/* Those that left just after the last report's end did so within this one. */
void open_spans_begin(struct tracer *tracer)
{
	struct open_spans *spans = &tracer->open_spans;

	for (size_t i = 0; i < spans->nr_departed; i++)
		settle(tracer, spans->departed[i]);
	spans->nr_departed = spans->nr_present = 0;
	spans->looking = true;
}

/* If a switch was withheld, the thread's open spans are not what they seem. */
static bool is_trusted(const struct tracer *tracer, const struct thread *thread)
{
	u64 last_seen_ns = max_u64(thread->state.since_ns, thread->state.edge_ns);

	/* A census cannot see outside our pid namespace. */
	return thread->confirmed_stamp == thread_stamp(thread) || !thread->who.tid ||
	       last_seen_ns + SWITCH_LAG_NS >= tracer->control->census_ns;
}

/* An address alone may have gone to a new task. */
static u64 key_of(const struct thread *thread)
{
	return thread->task + thread->who.born_ns;
}

static void add_present(void *context, struct thread *thread)
{
	struct tracer *tracer = context;

	*array_push(tracer->open_spans.present, tracer->open_spans.nr_present) = key_of(thread);
	if (!is_trusted(tracer, thread)) {
		if (tracer->control->end_ns != NEVER) /* else its next switch will count it */
			report_lose(tracer->run->report, &core_losses[LOST_SWITCH], 1);
		if (!tracer->wants_stale_threads)
			return;
		thread->state.phase = PHASE_UNKNOWN;
	}
	add_open(tracer, thread, tracer_now(tracer));
}

void open_spans_add_present(struct tracer *tracer)
{
	if (tracer->ops->add_open)
		tables_each_thread(tracer->tables, tracer->control->nr_extra_threads, add_present,
				   tracer);
	tracer->control->looked_ns = tracer->control->cut_ns;
}

static int by_value(const void *left, const void *right)
{
	u64 a = *(const u64 *)left, b = *(const u64 *)right;

	return (a > b) - (a < b);
}

void open_spans_add_departed(struct tracer *tracer)
{
	struct open_spans *spans = &tracer->open_spans;

	if (spans->nr_departed && spans->nr_present)
		qsort(spans->present, spans->nr_present, sizeof(u64), by_value);
	for (size_t i = 0; i < spans->nr_departed; i++) {
		struct thread *thread = thread_in(spans->departed[i]);
		u64 key = key_of(thread);

		if (!spans->nr_present ||
		    !bsearch(&key, spans->present, spans->nr_present, sizeof(u64), by_value))
			add_open(tracer, thread, tracer_now(tracer));
	}
	spans->looking = false;
}

void open_spans_free(struct open_spans *spans)
{
	for (size_t i = 0; i < spans->nr_departed; i++)
		free(spans->departed[i]);
	free(spans->departed);
	free(spans->present);
}
