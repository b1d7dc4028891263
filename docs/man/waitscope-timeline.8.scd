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
runs another. To see who else was there, trace all tasks.

# OPTIONS

*waitscope*(8) describes the options that choose tasks, CPUs and duration.

*-o*, *--output* _FILE_
	Write to _FILE_ instead of _trace.pftrace_. *-* is standard output.

# FIELDS

The trace holds the kernel's release, the threads of each process, and these
ftrace events: *sched_switch*, *sched_waking*, *sched_wakeup_new*,
*sched_migrate_task*, *task_newtask*, *task_rename* and *sched_process_free*.
Where events were lost, the CPU has a bundle with *lost_events* set.

Times are those of *waitscope-timehist*(8). A task that is running when the
trace starts or ends gets a switch at that moment, so that its slice is drawn.
A task outside the pid namespace of the trace has a number above 4194304.

# OVERHEAD

As for *waitscope-record*(8), and the encoding besides. The trace is many times
the size of a recording, so on a busy machine record first and convert after.

# LIMITS

Perfetto starts a thread's runnable state at *sched_waking*, so its delays are
those of *--from waking*. Stacks are not written.

# EXAMPLES

```
waitscope timeline -d 2
waitscope timeline -o build.pftrace -- make -j8
waitscope timeline -i waitscope.data -o stall.pftrace
```

# SEE ALSO

*waitscope*(8), *waitscope-record*(8), *waitscope-map*(8)
