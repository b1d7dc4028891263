/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* The writing end of the lanes: open one, take slots, close it. */
#pragma once

#include "control.bpf.h"
#include "lanes.h"

struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(map_flags, BPF_F_MMAPABLE);
	__uint(key_size, sizeof(u32));
	__uint(value_size, sizeof(struct lane));
} lanes SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(map_flags, BPF_F_MMAPABLE);
	__uint(key_size, sizeof(u32));
	__uint(value_size, sizeof(struct raw_event));
} slots SEC(".maps");

/* Wakes user space ahead of its timer. */
struct {
	__uint(type, BPF_MAP_TYPE_RINGBUF);
	__uint(max_entries, 64 * 1024);
} doorbell SEC(".maps");

INLINE struct raw_event *lane_slot(struct lane *lane)
{
	u32 key = lane->first + (lane->head++ & lane->mask);

	return bpf_map_lookup_elem(&slots, &key);
}

/* The caller fills in the fields that its kind has. */
INLINE struct raw_event *lane_event(struct lane *lane, enum event_kind kind, u32 task, u32 value)
{
	struct raw_event *event = lane_slot(lane);

	if (event) {
		event->time_ns = lane->now_ns;
		event->task = task;
		event->value = value;
		event->cpu = lane->cpu;
		event->kind = kind;
	}
	return event;
}

INLINE void lane_note(struct lane *lane, enum event_kind kind, u32 task, u32 value)
{
	struct raw_event *note = lane_event(lane, kind, task, value);

	if (note)
		note->extra = 0;
}

/* @data must be readable up to the end of its last slot. */
INLINE void lane_copy(struct lane *lane, const void *data, u32 nr_slots)
{
	for (u32 i = 0; i < nr_slots; i++) {
		struct raw_event *slot = lane_slot(lane);

		if (slot)
			bpf_probe_read_kernel(slot, sizeof(*slot), data + i * sizeof(*slot));
	}
}

INLINE void lane_close(struct lane *lane)
{
#ifdef __TARGET_ARCH_x86
	barrier();
	lane->published = 2 * lane->head;
#else
	/* The only barrier that BPF has. */
	__sync_lock_test_and_set(&lane->published, 2 * lane->head);
#endif
}

/* Rings when a quarter is used. After a loss it waits for real room, so that gaps are few. */
COLD bool lane_has_room(struct lane *lane)
{
	u64 tail = *(volatile u64 *)&lane->tail;
	u64 size = lane->mask + 1, used = lane->head - tail;

	if (!lane->mask)
		return false;
	if (used >= size / 4 && lane->rung_tail != tail + 1) {
		lane->rung_tail = tail + 1;
		bpf_ringbuf_output(&doorbell, &tail, sizeof(tail), 0);
	}
	if (used + (lane->lost ? size / 4 : 0) + LANE_BURST >= size) {
		lane->lost += !trace_has_ended();
		return false;
	}
	if (lane->lost)
		lane_note(lane, EVENT_LOST, 0, min_u64(lane->lost, ~0U));
	lane->lost = 0;
	lane->alarm = min_u64(lane->head + size / 16, tail + size - LANE_BURST);
	return true;
}

INLINE struct lane *lane_on(u32 cpu, u32 which)
{
	u32 key = cpu * LANES_PER_CPU + which;

	return bpf_map_lookup_elem(&lanes, &key);
}

INLINE struct lane *lane_of(u32 which)
{
	return lane_on(bpf_get_smp_processor_id(), which);
}

INLINE bool lane_is_roomy(const struct lane *lane)
{
	return usually(lane->head < lane->alarm);
}

/* Reads the clock. If it returns NULL, the event has been counted as lost. */
INLINE struct lane *lane_open(u32 which)
{
	struct lane *lane = lane_of(which);

	if (!lane)
		return NULL;
	lane->published |= 1;
	lane->now_ns = bpf_ktime_get_ns();
	if (lane_is_roomy(lane) || lane_has_room(lane))
		return lane;
	lane_close(lane);
	return NULL;
}

/* lane_open() and lane_event() in one, for a roomy lane. The state is 0. */
INLINE struct raw_event *lane_begin_one(struct lane *lane, enum event_kind kind, u32 task,
					u32 other)
{
	struct raw_event *event = lane_slot(lane);

	if (!event)
		return NULL;
	event->task = task;
	event->other = other;
	*(u32 *)&event->cpu = lane->cpu | kind << 16;
	lane->published |= 1;
	event->time_ns = lane->now_ns = bpf_ktime_get_ns();
	return event;
}
