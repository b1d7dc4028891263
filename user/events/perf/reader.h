/* SPDX-License-Identifier: BSD-2-Clause */
/*
 * The parts of the perf.data reader. Records are cut from the file (records.c), decoded into items
 * (samples.c) by what the file says of itself (header.c, formats.c), put in order (order.c), and
 * fed to the stream (deliver.c, chains.c). Functions that are -1 have given an error message.
 */
#pragma once

#include <linux/perf_event.h>

#include "events/perf/bytes.h"
#include "events/perf/order.h"
#include "events/state.h"
#include "symbols/spaces.h"

#define NR_CACHED_IDS 1024
#define MAX_SECTION_SIZE (64 << 20)

/* An item's kind is an enum event_kind, or one of these. Their blob is the record. */
enum {
	ITEM_MAP = 0x80,
	ITEM_COMM,
	ITEM_FORK,
	ITEM_EXIT,
	ITEM_SWITCH_IN, /* of item.tid; it has no blob */
};

/* The fields of a tracepoint, by what they mean in a struct raw_event. */
enum role {
	ROLE_FLAGS,
	ROLE_CURRENT,
	ROLE_TASK,
	ROLE_TASK_COMM,
	ROLE_PRIO,
	ROLE_OTHER,
	ROLE_OTHER_COMM,
	ROLE_OTHER_PRIO,
	ROLE_STATE,
	ROLE_FROM_CPU,
	ROLE_TO_CPU,
	NR_ROLES,
};

struct field {
	u16 offset;
	u16 size;     /* 0 if the tracepoint has no such field */
	bool dynamic; /* it holds the place of the data */
};

struct layout {
	u64 id; /* the tracepoint's; 0 if the file has no format for it */
	u32 min_size;
	struct field fields[NR_ROLES];
};

/* One of the events that perf opened. */
struct selector {
	u64 tracepoint; /* 0 if it is none */
	u64 sample_type;
	u64 read_format;
	bool sample_id_all;
	u8 time_at, cpu_at, rest_at; /* in a sample; the tid is before the time */
	int kind;		     /* enum event_kind, or -1 for an event that is of no use */
};

struct selector_id {
	u64 id;
	struct selector *selector;
	UT_hash_handle hh;
};

struct perf_reader {
	struct stream *stream;
	struct input *input;

	/* What the file says of itself. */
	struct selector **selectors;
	size_t nr_selectors;
	struct selector_id *ids, *cached_ids[NR_CACHED_IDS];
	struct layout layouts[NR_EVENT_KINDS];
	char state_letters[32]; /* by the bit of prev_state */
	bool recorded[NR_EVENT_KINDS];
	struct cpu_set cpus; /* those recorded */
	u32 nr_online;
	bool has_id_index;
	u8 id_at; /* in a sample */
	u64 features_seen;
	bool settled;	     /* the selectors have their kinds */
	bool namespaced;     /* perf ran in a pid namespace, so its tids are not the tracepoints' */
	bool inherits;	     /* its events follow a task's children */
	bool has_switch_ins; /* --switch-events */

	struct order *order;
	u64 nr_lost;	     /* as the kernel marked them */
	u64 nr_lost_samples; /* as perf added them up at the end */

	bool begun;
	struct raw_event last;
	u64 idled_ns[MAX_CPUS]; /* when each last went idle; only if some were not recorded */
	struct known_thread *threads;
	struct chains *chains;
};

int perf_damaged(const struct perf_reader *reader, const char *what);

/* header.c */
/* Reads all but the records, and leaves the file at those. *@size is theirs, or NEVER. */
int perf_read_header(struct perf_reader *reader, u64 *size);
int perf_add_selector(struct perf_reader *reader, struct bytes attributes, struct bytes ids);
struct selector *perf_find_selector(struct perf_reader *reader, u64 id);
/* Once the selectors and formats are in: whether there is anything to show. */
int perf_settle(struct perf_reader *reader);
void perf_free_selectors(struct perf_reader *reader);

/* features.c */
#define FEATURE_TRACING_DATA 1
bool perf_feature_is_wanted(u64 feature);
int perf_read_feature(struct perf_reader *reader, u64 feature, struct bytes data);
int perf_read_build_id(struct perf_reader *reader, u16 misc, struct bytes body);

/* formats.c */
int perf_read_formats(struct perf_reader *reader, struct bytes tracing_data);

/* samples.c: these queue what the kernel's records have to say */
void perf_lay_out_samples(struct perf_reader *reader, struct selector *selector);
int perf_take_sample(struct perf_reader *reader, const char *body, size_t size);
int perf_take_side_band(struct perf_reader *reader, struct perf_event_header header,
			struct bytes record);

/* deliver.c */
int perf_deliver(void *reader, const struct item *item);
/* perf followed this thread, and not the whole machine. */
int perf_add_target(struct perf_reader *reader, u32 tid);
/* Gives up on a delay on an unrecorded CPU, or on one that has gone idle and so lost the task. */
void perf_check_not_taken(void *reader, struct task *task);
void perf_free_threads(struct perf_reader *reader);

/* chains.c */
struct chains *chains_new(struct perf_reader *reader);
void chains_free(struct chains *chains);
/* NULL after an error message. */
struct binary *chains_binary(struct chains *chains, const char *path);
int chains_map(struct chains *chains, const struct item *item);
int chains_fork(struct chains *chains, u32 pid, u32 parent, u64 time_ns);
struct spaces *chains_spaces(struct chains *chains); /* to be changed */
/* Gives the stream the stack of a switch, and sets *@id to its number. */
int chains_define(struct chains *chains, const struct item *item, u32 *id);
