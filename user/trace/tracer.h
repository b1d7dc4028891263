/* SPDX-License-Identifier: BSD-2-Clause */
/* The source for every program built on bpf/tracer.bpf.h: it loads it, and collects its figures. */
#pragma once

#include "trace/kernel_types.h"
#include "trace/runner.h"

struct tracer;

/* What a tool says about its program. Only @open is required. */
struct tracer_ops {
	/*
	 * Opens the skeleton with TRACER_OPEN(), and applies the tool's settings.
	 * The tracer's config has been filled in by then, and the tool may change it.
	 */
	int (*open)(struct tracer *tracer);
	/* After all that has a SEC() target is attached, before the start. */
	int (*attach)(struct tracer *tracer);
	/* Waits for programs that run with interrupts on to let go of retired tallies. */
	void (*settle)(struct tracer *tracer);

	/* Adds a retired tally to tracer->run->report. */
	void (*add_tally)(struct tracer *tracer, const struct tally *tally);
	/*
	 * Adds what a thread has open at @now_ns: at a report's end, or as it leaves the targets.
	 * @thread is a copy, as long as the program's type; @source is for report_row().
	 */
	void (*add_open)(struct tracer *tracer, const struct thread *thread,
			 const struct tally *source, u64 now_ns);
	/* A notice from NOTICE_TOOL on, or of a cgroup that the machine has just learned of. */
	void (*notice)(struct tracer *tracer, const struct notice *notice, size_t size);
	/* Holds the cgroups that the report will name, other than its rows' own. */
	void (*hold_cgroups)(struct tracer *tracer);
	/* Adds whatever else belongs in the report, after its tallies and open spans. */
	int (*snapshot)(struct tracer *tracer, bool last);
	/* Releases what the tool holds, before the skeleton goes. Open may have failed. */
	void (*close)(struct tracer *tracer);

	const struct loss_kind *losses; /* the tool's own, from LOST_TOOL on */
	size_t nr_losses;
};

/* For open_spans.c. */
struct open_spans {
	bool looking; /* for the threads of the report that is ending */
	u64 *present; /* those that were in the table */
	size_t nr_present;
	struct notice **departed; /* of those that have gone since its end */
	size_t nr_departed;
};

struct tracer {
	struct source source;
	const struct tracer_ops *ops;
	void *context; /* the tool's */
	struct run *run;
	void *skeleton; /* the tool's struct NAME_bpf */
	struct tracer_config config;

	/* Open may change these. 0 means the program's own size, or a number that suits. */
	size_t tally_size;
	u32 nr_tallies;
	bool watches_new_cgroups;
	bool watches_moves;	  /* between cgroups as they happen, not at the task's next event */
	bool flushes;		  /* the program defines CPU_FLUSH() */
	bool wants_stale_threads; /* in add_open, as PHASE_UNKNOWN: the kernel contradicts them */

	/* The tracer's own. */
	struct bpf_object_skeleton *object;
	struct tracer_config *rodata;
	void *globals;
	size_t globals_size;
	struct tracer_control *control; /* among them */
	struct tables *tables;
	struct ring_buffer *notices;
	struct bpf_program *command;
	struct bpf_link *census;
	struct restarts *restarts; /* or NULL */
	struct open_spans open_spans;
	u32 nr_cpus;
	u64 lost[LOST_MAX]; /* as last reported */
	u64 recursions;
	u64 nr_removed; /* cgroups, since the last sweep */
	bool busy;	/* reading notices */
	bool drain_wanted;
	bool census_wanted;
};

/* For a tool that loads more programs than its skeleton has, and counts their misses. */
extern const struct loss_kind lost_recursion;

void tracer_init(struct tracer *tracer, const struct tracer_ops *ops, void *context);

/* Opens the skeleton of that type, which becomes the tracer's. Is NULL after an error message. */
#define TRACER_OPEN(tracer, type)                                                          \
	({                                                                                 \
		const struct bpf_object_open_opts *options_ = kernel_types_open_options(); \
		struct type *opened_ = options_ ? type##__open_opts(options_) : NULL;      \
                                                                                           \
		if (opened_) {                                                             \
			(tracer)->skeleton = opened_;                                      \
			(tracer)->object = opened_->skeleton;                              \
			(tracer)->rodata = &opened_->rodata->config;                       \
			(tracer)->globals = opened_->bss;                                  \
			(tracer)->globals_size = sizeof(*opened_->bss);                    \
			(tracer)->control = &opened_->bss->control;                        \
		} else {                                                                   \
			say("cannot open the BPF object: %m");                             \
		}                                                                          \
		opened_;                                                                   \
	})

/* The time on the programs' clock, as of the last start, drain or snapshot. */
static inline u64 tracer_now(const struct tracer *tracer)
{
	return tracer->control->now_ns;
}

/* Adds the losses since the last call or snapshot to the run's report. */
void tracer_count_losses(struct tracer *tracer);

/* Loads and attaches the program, and lets it go again. For a command's check. */
bool tracer_check(struct tracer *tracer, char **detail);
