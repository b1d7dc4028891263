waitscope-timeline(8)

# NAME

waitscope-timeline - a scheduling trace for Perfetto

# SYNOPSIS

*waitscope timeline* [*-o* _FILE_] [_OPTION_...] [*--* _COMMAND_...]

*waitscope timeline* [*-o* _FILE_] *-i* _FILE_ [_OPTION_...]

# DESCRIPTION

Writes a trace in Perfetto's protobuf format, for ui.perfetto.dev or
*trace_processor*. Perfetto draws from it a track of slices for each CPU and a
track of states for each thread, and links each wakeup to its waker. It traces
live, unless *-i* names a recording of *waitscope-record*(8) or of
*perf sched record*.

When tasks are named, only they have slices, and a CPU's track is empty while it
runs another. To see who else was there, trace all tasks. With *-C*, a thread that
is moved to another CPU keeps its last state until it returns.

# OPTIONS

*waitscope*(8) describes the options that choose tasks, CPUs and duration.

*-o*, *--output* _FILE_
	Write to _FILE_ instead of _trace.pftrace_. *-* is standard output.

*-f*, *--force*
	As in *waitscope-timehist*(8).

# FIELDS

The trace holds the kernel's release, the date, the threads of each process, and
these ftrace events: *sched_switch*, *sched_waking*, *sched_wakeup_new*,
*sched_migrate_task*, *task_newtask*, *task_rename*, *sched_process_free* and,
for a wait on I/O, *sched_blocked_reason*. A wakeup from an interrupt sets
Perfetto's _irq_context_.

Times are those of *waitscope-timehist*(8). Events of one CPU that have the same
time are put a nanosecond apart, to keep their order. A slice or delay that an
end of the trace cuts is drawn up to that end. Where events were lost, the CPU
has _ftrace_cpu_has_data_loss_ in Perfetto's stats; a slice whose end is missing
stops where its task was last seen. A task outside the pid namespace of the
trace has a number above 4194304.

# OVERHEAD

As for *waitscope-record*(8), and the encoding besides. The trace is a few times
the size of a recording.

# LIMITS

Perfetto starts a thread's runnable state at *sched_waking* or at its fork, so
its delays are close to those of *--from waking*. A process with several threads
gets no end time, since Perfetto would end them all with the first. Perfetto
takes CPUs 0 to 1023. Stacks are not written.

# EXAMPLES

```
waitscope timeline -d 2
waitscope timeline -o build.pftrace -- make -j8
waitscope timeline -i waitscope.data -o stall.pftrace
```

# SEE ALSO

*waitscope*(8), *waitscope-record*(8), *waitscope-map*(8)
