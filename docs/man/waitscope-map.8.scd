waitscope-map(8)

# NAME

waitscope-map - which task is on which CPU, switch by switch

# SYNOPSIS

*waitscope map* [_OPTION_...] [*--* _COMMAND_...]

*waitscope map* *-i* _FILE_ [_OPTION_...]

# DESCRIPTION

Prints a line for each context switch, with a column for each CPU that holds the
short name of the task on it. It traces live, unless *-i* names a recording of
*waitscope-record*(8) or of *perf sched record*.

```
CPU0   1
  *A0         81.500120 secs A0 => make:1200
   A0 *B0     81.500410 secs B0 => cc1:1201
  *.   B0     81.500433 secs
```

# OPTIONS

*waitscope*(8) describes the options that choose tasks, duration and output.
*-v* explains the short name on every line.

*--compact*
	Give a CPU its column at its first switch. The heading is repeated whenever a
	column is added.

*--cpus* _CPULIST_
	Show only these CPUs' columns and lines. So does *-C*, but beside that a
	_COMMAND_ only sets the time.

*--color-cpus* _CPULIST_
	Show these CPUs' columns in bold, on a terminal.

*--color-pids* _PID_,..
	Show these processes or threads in colour, on a terminal.

*--task-name* _NAME_,..
	Show only the tasks with these names. A line with *\*-* marks each time that
	one leaves its CPU.

*--fuzzy-name*
	Let *--task-name* match any part of a name.

*-D*, *--dump-raw-trace*, *-f*, *--force*
	As in *waitscope-timehist*(8).

# FIELDS

*\**
	The CPU that switched.

*A0*
	A task. Names run from A0 to Z9 and go on with A10, and the columns widen as
	needed, so no two tasks share one.

*.*
	The idle task.

*-*
	A task that was not chosen. A trace of some tasks does not see all switches,
	so there it also stands for the idle task.

(blank)
	Not known: the CPU has not switched yet, or not since it lost events.

*A0 => make:1200*
	The task's name and tid. It is given when the task first appears, when it is
	renamed, and when it returns after more than 60 lines.

# DIFFERENCES FROM PERF

perf has no heading, explains each short name once, and uses the names again
after 260 tasks.

# OVERHEAD

As for *waitscope-timehist*(8).

# EXAMPLES

```
waitscope map -- make -j4
waitscope map -i waitscope.data --compact
waitscope map -d 1 --task-name redis --fuzzy-name
```

# SEE ALSO

*waitscope*(8), *waitscope-record*(8), *waitscope-timeline*(8)
