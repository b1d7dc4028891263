/* SPDX-License-Identifier: BSD-2-Clause */
/* Recordings of made-up events on two CPUs, whose every figure is known. */
#pragma once

#include "events/encoder.h"
#include "live.h"

#define STORY "story.data"

/* It starts at 100 s. The times below are milliseconds since then, and priorities are 120. */
void story_begin(struct stream_info info);
void story_task(u32 ms, u32 tid, u32 pid, const char *name, enum phase phase, u32 cpu);
void story_event(u32 ms, struct raw_event event);
void story_switch(u32 ms, u32 cpu, u32 prev, enum left_state state, u32 next);
void story_wake(u32 ms, u32 cpu, u32 waker, u32 task, u32 to_cpu);
void story_stack(u32 id, const struct stream_frame *frames, size_t nr_frames);
void story_end(u32 ms);

/*
 *  ms     2    4  5      8    10    13 14       20    22 23 24   25    30    40
 *  CPU 0  hog--(wakes web, moves it)---(forks)--kid---hog-(wakes web)--idle--
 *  CPU 1  idle----------------web---idle--------------------web--idle--------
 */
void story_of_hog_and_web(void);

/* What "waitscope COMMAND -i story.data" prints, with each run of spaces made one. */
const char *view_of_story(const char *format, ...) PRINTF(1, 2);
