WAITSCOPE(8)

# NAME

waitscope - tell where a Linux task's time went, and why it waited

# SYNOPSIS

*waitscope* _COMMAND_ [_OPTION_...] [*--* _WORKLOAD_...]

# DESCRIPTION

waitscope loads BPF programs that add up scheduler events or function calls in
the kernel, and prints the result when it is interrupted, when a duration ends,
or when the targets exit. It needs Linux 5.15 or later (on arm64, 5.18) with
BTF, and root, or CAP_BPF and CAP_PERFMON. It pins nothing, and puts back any
setting that it changes. Whatever it could not measure is counted, and shown as lost.

This page has what the commands share. Each has a page of its own, such as
*waitscope-latency*(8), and *--help*.

# COMMANDS

*latency*
	Scheduling delay, wait and run time: a table and histograms.

*why*
	Wall time by state, the cause of the waiting, and who held the CPU.

*offcpu*
	The stacks where tasks block, and their wakers.

*func*, *profile*
	The latency of chosen functions; the time in every kernel function.

*stat*
	Counters by thread, cgroup or CPU topology.

*record*
	Scheduler events to a file, or a flight recorder.

*timehist*, *map*, *script*, *timeline*, *replay*
	Events one by one, live or from a file; a trace for Perfetto; a re-enactment.

*schedstat*
	/proc/schedstat by CPU and domain.

*diff*
	Two saved JSON reports side by side.

*top*, *export*
	A live full-screen view; Prometheus metrics.

*check*
	What this kernel and this user allow.

# TERMS

```
switched out         woken           switched in        switched out
----|------------------|------------------|------------------|----
    |<--------------- wait -------------->|<------ run ----->|
                       |<----- delay ---->|
```

A task that is switched out while still runnable is ready at once, so its whole
wait is delay. A new task's first wait is the delay that follows its birth. The
idle task is never a row.

A span that the start or end of the trace cuts is no sample. Its time within the
trace is _unfinished_. In an interval, that is the age of the spans still open,
so it does not sum across intervals.

A span belongs to the name, cgroup and CPU that its task has when the span ends.
The first moments of a command therefore go to the name of the shell that forked
it. *--per-thread* shows each thread under its last name.

# OPTIONS

A _TIME_ is a number and a unit: *ns*, *us*, *ms*, *s*, *m* or *h*.

## Who

Kinds intersect. With none, every task is traced. Pids are read and shown as
the caller's pid namespace sees them; a task outside it has pid 0.

*--* _WORKLOAD_...
	Run it, and trace it and all its descendants from its exec until it exits.
	Beside any other kind but *--comm*, it only sets the duration. The *--* is
	optional where a command has no other operand. If the trace ends first, the
	workload gets the SIGINT that ended it, or else SIGTERM, as it does in a
	background job that ignores SIGINT. waitscope waits for it, and says so after a
	second; a further Ctrl-C then kills it.

*-p*, *--pid* _PID_,...
	These processes: all their threads, later ones too, but not their children.
	White space may part the ids too, as in *-p "$(pidof nginx)"*.

*-t*, *--tid* _TID_,...
	These threads.

*--comm* _NAME_,...
	Tasks while they have one of these names, of which 15 bytes count. At most 16.

*-c*, *--cgroup* _PATH_
	This cgroup and those below it: a directory of any v1 or v2 hierarchy, or a
	path as *--per-cgroup* prints it. May be given up to 16 times.

*--container* _NAME_|_ID_,...
	These containers, by name, start of the id, or _namespace_/_pod_. They are
	followed across a restart.

*-C*, *--cpu* _CPULIST_
	What happens on these CPUs, such as 0,2-5.

*-a*, *--all-cpus*
	Every task, even with a workload.

*--user* _NAME_
	Run the workload as this user.

*--max-threads* _N_
	Size the tables for _N_ live target threads. By default they hold over 135,000,
	or twice the machine's threads if that is more; before Linux 6.1, over 24,000.

## How long

*-d*, *--duration* _TIME_
	Stop after _TIME_, at least 1ms. A bare number is seconds.

*-I*, *--interval* _TIME_
	Report every _TIME_. A bare number is milliseconds. Intervals follow each
	other without a gap, and their samples sum to the whole. If a report takes more
	than half an interval, the next one covers several.

*-i*, *--input* _FILE_
	Read a recording of *waitscope record* or *perf sched record* instead of
	tracing. *-* is standard input.

## Rows

*--per-comm*, *--per-thread*, *--per-process*
	A row for each task name, thread or process. A table labels a row
	_name_:_tid_, or _name_:(_N_) where it merges _N_ threads.

*--per-cgroup*, *--per-container*
	A row for each cgroup, in the hierarchy that has the cpu controller, or for
	each container.

*-A*, *--per-cpu*, *--per-core*, *--per-cluster*, *--per-cache*, *--per-die*, *--per-socket*, *--per-node*
	A row for each of these, under the labels of *perf stat*. The cache is the
	last level.

*--sort* _KEY_,...
	Order the rows. Each command has its own keys, and *name*.

*--top* _N_
	Show _N_ rows. A table has 10 by default; JSON and CSV have all.

A row named *(other)* holds figures that are in the total but could not be kept
apart, because the tables were full for a moment.

## Output

Reports go to standard output, and messages to standard error. With JSON or CSV
on standard output, a workload's output goes to standard error. Colour is used
only on a terminal, and not if *NO_COLOR* is set.

While a pipe is full, tracing goes on and intervals stretch. Up to 4 MB of output
waits in memory; beyond that, a command that prints events counts those that it
loses. At the end waitscope waits for the reader. After a signal other than a
first Ctrl-C, it fails once the reader has taken nothing for 3 seconds.

*-j*, *--json*
	One JSON object for each report or interval, on one line. Times are whole
	nanoseconds. _docs/json.md_ has the contract.

*-x*, *--field-separator* _SEP_
	CSV: a header, then a line for each row. Names are quoted, and one that a
	spreadsheet would take for a formula starts with an apostrophe.

*-o*, *--output* _FILE_
	Write to _FILE_. A run that cannot start leaves it as it was. It may not be the
	input.

*--wall-clock*
	Print moments as the time of day, not as seconds since boot (CLOCK_MONOTONIC).

*-v*, *--verbose*
	Say more, libbpf's and the verifier's messages included.

*--help*, *--usage*, *--version*
	Describe the command, list its options, or name this build.

# LOSSES

Reports count these. A command may add its own.

*missed_switch*
	Slices whose switch the kernel did not deliver. They are found by comparing
	with the task's own count of switches, and give no sample.

*missed_wakeup*
	Delays whose wakeup the kernel did not deliver.

*clock*
	Spans across which the clock stepped back.

*no_room*
	Events of threads beyond *--max-threads*.

*notice*
	Names of removed cgroups, or open spans of tasks that exited or left the
	targets, that did not fit the buffer.

*overflow*
	Events, live or recorded, that came faster than they were read.

*recursion*
	Events that the kernel skipped because their program was already running.

# EXIT STATUS

With a workload, its status: 128+_N_ if signal _N_ ended it, 126 if it could not
be run, 127 if it was not found, and 125 if waitscope failed. Without one, 0, or
1 for a failure. A usage error is 2. A closed pipe ends the trace and is no
failure.

# OVERHEAD

While it traces, waitscope runs at the lowest real-time priority, so that it can
empty its tables however busy the machine is. It sleeps between reports. A
workload does not inherit that priority. A real-time task that never gives up its
CPU can hold up intervals and *-d*, under PREEMPT_RT even while other CPUs are
free; keep waitscope off that CPU with *taskset*(1).
_docs/benchmarks.md_ has the figures.

# EXAMPLES

Why is this build slow?

	waitscope why -- make -j8

Which containers wait most for a CPU?

	waitscope latency --per-container -d 10

# SEE ALSO

*perf-sched*(1), *perf-stat*(1), *perf-ftrace*(1), *cgroups*(7), *sched*(7)
