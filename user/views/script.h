/* SPDX-License-Identifier: BSD-2-Clause */
/* One event as a line of text or JSON. */
#pragma once

#include "views/frames.h"
#include "views/view.h"

void script_print_text(struct view *view, struct frames *frames, const struct stream_event *event);

/* @frames may be NULL. */
void script_print_json(struct view *view, struct frames *frames, const struct stream_event *event);
void script_print_open_delay(struct view *view, struct task *task, struct span delay);
