/* SPDX-License-Identifier: BSD-2-Clause */
/* Follows each task's nested calls, and adds up their total and self time for the report. */
#pragma once

#include "profile.h"
#include "profile/ftrace.h"
#include "profile/buffers.h"
#include "report/report.h"

struct calls;

/* The figures go to *@report, whichever report that is at the time. */
struct calls *calls_new(struct report **report, const struct target_config *target,
			const struct graph_settings *settings);
void calls_free(struct calls *calls);

/* Changes and events must come in the order of their times. */
void calls_change(struct calls *calls, const struct task_change *change);
void calls_add(struct calls *calls, const struct graph_event *event);

/* Between passes: forgets the tasks that died. */
void calls_sweep(struct calls *calls);

/* Completes the report, with the calls that are open at its end_ns. */
void calls_report(struct calls *calls);
