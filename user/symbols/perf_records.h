/* SPDX-License-Identifier: BSD-2-Clause */
/* The side-band records of perf_event_open(2), which its header describes only in comments. */
#pragma once

#include <linux/perf_event.h>

#include "base.h"

struct perf_mmap2 {
	struct perf_event_header header;
	u32 pid, tid;
	u64 start, length, offset;
	union {
		struct {
			u32 major, minor;
			u64 inode, generation;
		};
		struct { /* with PERF_RECORD_MISC_MMAP_BUILD_ID */
			u8 build_id_size, reserved[3];
			u8 build_id[20];
		};
	};
	u32 protection, flags;
	char path[];
};

/* PERF_RECORD_EXIT too. */
struct perf_fork {
	struct perf_event_header header;
	u32 pid, parent_pid;
	u32 tid, parent_tid;
	u64 time_ns;
};

struct perf_comm {
	struct perf_event_header header;
	u32 pid, tid;
	char comm[];
};
