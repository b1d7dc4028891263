/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* The tally of `latency`, and how spans are added to it, live or from a recording. */
#pragma once

#include "hist.h"
#include "tracer.h"

enum series {
	SERIES_WAKEUP,
	SERIES_PREEMPT,
	SERIES_WAIT,
	SERIES_RUN,
	NR_SERIES,
};

/* Histograms beyond the one of all delays. Their places in the tally are fixed at load time. */
struct latency_config {
	u8 preempt_hist; /* if 0, preempted delays share the first histogram with wakeups */
	u8 wait_hist;	 /* if 0, none */
	u8 run_hist;
};

struct longest_delay {
	u64 ns;
	u64 end_ns;
	struct identity who;
};

struct latency_tally {
	struct tally head;
	u64 cut_delay_ns;
	u64 cut_preempt_ns; /* of that */
	u64 cut_wait_ns;
	u64 cut_run_ns;
	struct longest_delay longest;
	struct longest_delay longest_cut;
	struct moments series[NR_SERIES];
	struct hist hists[];
};

INLINE void longest_delay_offer(struct longest_delay *longest, u64 ns, u64 now,
				const struct identity *who)
{
	if (ns <= longest->ns)
		return;
	longest->ns = ns;
	longest->end_ns = now;
	longest->who = *who;
}

INLINE bool latency_add_span(struct latency_tally *tally, enum series series, u8 hist,
			     struct span span, u64 *cut_ns)
{
	if (usually(span.kind == SPAN_WHOLE)) {
		moments_add(&tally->series[series], span.ns);
		return hist && hist_add(&tally->hists[hist], span.ns);
	}
	if (span.kind == SPAN_CUT)
		*cut_ns += span.ns;
	return false;
}

INLINE bool latency_add_delay(struct latency_tally *tally,
			      const volatile struct latency_config *config,
			      const struct spans *spans, u64 now, const struct identity *who)
{
	struct moments *series = &tally->series[SERIES_WAKEUP];
	struct hist *hist = &tally->hists[0];
	u64 ns = spans->delay.ns;

	if (rarely(spans->delay.kind != SPAN_WHOLE)) {
		tally->cut_delay_ns += ns;
		tally->cut_preempt_ns += spans->preempted ? ns : 0;
		longest_delay_offer(&tally->longest_cut, ns, now, who);
		return false;
	}
	if (spans->preempted) {
		KEEP_BRANCH();
		series = &tally->series[SERIES_PREEMPT];
		hist = &tally->hists[config->preempt_hist];
	}
	__asm__ volatile("" : "+r"(hist));
	if (rarely(moments_add(series, ns)))
		longest_delay_offer(&tally->longest, ns, now, who);
	return hist_add(hist, ns);
}

/* Adds the spans that one switch ended at @now. Returns whether the tally is full. */
INLINE bool latency_add(struct latency_tally *tally, const volatile struct latency_config *config,
			const struct spans *spans, u64 now, const struct identity *who)
{
	bool full = false;

	if (spans->run.kind)
		return latency_add_span(tally, SERIES_RUN, config->run_hist, spans->run,
					&tally->cut_run_ns);
	if (spans->wait.kind)
		full = latency_add_span(tally, SERIES_WAIT, config->wait_hist, spans->wait,
					&tally->cut_wait_ns);
	if (!spans->delay.kind || usually(!latency_add_delay(tally, config, spans, now, who)))
		return full;
	KEEP_BRANCH();
	return true;
}
