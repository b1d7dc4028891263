waitscope-replay(8)

# NAME

waitscope-replay - re-enact a recording's runs, sleeps and wakeups

# SYNOPSIS

*waitscope replay* [*-i* _FILE_] [*-r* _N_] [_OPTION_...]

# DESCRIPTION

Starts a thread for each thread of a recording, under the same name. It uses the
CPU time that the original used, wakes the threads that it woke, and starts
those that it started. A sleep that no replayed thread ended, such as one for a
timer or a disk, keeps its recorded length. Time spent waiting for a CPU is left
out, so the rounds show how the same work fares on this machine, under its
scheduler, affinity and quota.

The recording is _waitscope.data_ unless *-i* names another, which may be that
of *perf sched record*. No recorded command is run, and no privilege is needed.

A thread that woke another twice without sleeping in between gives the second
wakeup only once the other is asleep again. This keeps a ping-pong in step,
whose answers on one CPU mostly arrive without a wakeup.

A thread waits only for what came earlier in the recording, so a replay cannot
deadlock. Where events were lost, the thread sleeps for the gap.

# OPTIONS

*waitscope*(8) describes the options that choose tasks, CPUs and output, *--json*
among them. *-d* takes only the start of the recording.

*-r*, *--repeat* _N_
	Replay it _N_ times. The default is 10, and 0 goes on until SIGINT or
	SIGTERM. A round that a signal cuts short is not counted.

*-D*, *--dump-raw-trace*, *-f*, *--force*
	As in *waitscope-timehist*(8).

# FIELDS

There is a line for the recording, one for each round, and their mean.

*ELAPSED*
	From the start until the last thread's last slice ended.

*CPU TIME*
	Of all the threads.

*RATIO*
	The figure before it, divided by the recording's.

*CPUS*
	CPU time divided by elapsed time.

*SWITCHES*
	The times that the threads left a CPU.

JSON is one report. Its *recording* has *threads*, *wakeups* (of one thread by
another), *sleeps*, *elapsed_ns*, *cpu_ns* and *switches*. Its *rounds* has
*elapsed* and *cpu*, each with count, total, min, avg and max, and the total of
*switches*.

# OVERHEAD

It loads the machine as the recorded tasks did. The whole pattern is held in
memory, at a few dozen bytes for each switch.

# LIMITS

Priorities, affinities, cgroups and memory traffic are not re-enacted. A slice
cannot be shorter than the few system calls that replay it, so a pattern of
microsecond slices takes longer than the original, most of all when the
scheduler spreads it over more CPUs.

# EXAMPLES

```
waitscope record -- make -j8
waitscope replay
taskset -c 0-1 waitscope replay -r 3
waitscope replay -i perf.data --comm nginx -r 0
```

# SEE ALSO

*waitscope*(8), *waitscope-record*(8)
