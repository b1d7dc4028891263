/* SPDX-License-Identifier: BSD-2-Clause */
/* The findings of `why` in sentences. Each returns raw bytes, for the caller to free. */
#pragma once

#include "why/findings.h"

/* How much waiting there was, and its cause. */
char *story_finding(const struct report *report);

/* What shows @kind to be a cause; for CAUSE_NONE, where the time did go. */
char *story_evidence(const struct report *report, enum cause_kind kind);

char *story_advice(const struct report *report, enum cause_kind kind);

/* These are NULL unless they matter: a stall that no cause accounts for; */
char *story_stall(const struct report *report);

/* and what held the targets up other than waiting for a CPU, such as I/O or a serial step. */
char *story_besides(const struct report *report);

/* "hog:1234", "cc1:(12)", "cc1:(256+)", "(idle)". */
char *story_holder(const struct blamed *blamed);

/* "container redis", or the cgroup's path. */
char *story_cgroup(struct machine *machine, u64 id);
