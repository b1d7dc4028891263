/* SPDX-License-Identifier: BSD-2-Clause */
/* One event as a line of text or JSON. */
#pragma once

#include "views/frames.h"
#include "views/view.h"

void script_print_text(struct view *view, struct frames *frames, const struct stream_event *event);

/* These go to the output's file, past view->lines. @frames may be NULL. */
void script_print_json(struct view *view, struct frames *frames, const struct stream_event *event);
void script_print_open_delay(struct view *view, const struct task *task, struct span delay);
