/* SPDX-License-Identifier: BSD-2-Clause */
/* Writes the live stream to a recording: all of it, or as a flight recorder its recent past. */
#pragma once

#include "events/state.h"
#include "record/destination.h"

struct flight_options {
	u64 last_ns; /* 0 to record everything */
	u64 trigger_ns;
	u64 aftermath_ns;
	u64 buffer_size;
	u32 keep;
	bool ignore_quota;
};

struct recorder {
	struct stream stream;
	struct destination destination;
	struct encoder *encoder;
	struct flight *flight;	 /* or NULL */
	struct defined *defined; /* the cgroups and stacks that need not be written again */
	u64 flushed_ns;
	u64 tidied_ns;
	u64 counts_due_ns;
	u64 losses_written[NR_UNTIMED_LOSSES];
	bool to_file;
	bool failed; /* in a way that did not end the run */
};

/* Runs to the end, frees the options, and returns the exit status. */
int record(const char *path, bool stacks, const struct flight_options *flight,
	   struct options *options);

/* Writes what a reader needs to start from here: every task, and its phase. */
int recorder_write_key(struct recorder *recorder);

/* Ends a block, with the losses so far. With @whole, the quotas are up to date too. */
int recorder_catch_up(struct recorder *recorder, bool whole);

/* The opening of a file whose events begin at @start_ns. */
struct bytes recorder_opening(const struct recorder *recorder, u64 start_ns);

/* "1.2 MB" */
struct short_text file_size(u64 bytes);
