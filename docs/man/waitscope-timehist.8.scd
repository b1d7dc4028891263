waitscope-timehist(8)

# NAME

waitscope-timehist - a line for each context switch, or only for long delays

# SYNOPSIS

*waitscope timehist* [_OPTION_...] [*--* _COMMAND_...]

*waitscope timehist* *-i* _FILE_ [_OPTION_...]

# DESCRIPTION

Prints a line each time that a task leaves a CPU: how long it had been off the
CPU before that slice, how much of that time it was runnable, and how long it
then ran. A preempted task is runnable at once, so its whole wait is delay.

It traces live, unless *-i* names a recording of *waitscope-record*(8) or of
*perf sched record*. Lines are in time order across CPUs. Lost events get a
line where they were lost, and are totalled at the end.

The idle task has lines only when no tasks are named.

# OPTIONS

*waitscope*(8) describes the options that choose tasks, CPUs, duration and
output. *--sort*, *--top* and *-x* apply to the summary, and *--json* to the
summary and to *--slower*.

## Which lines

*--slower* _TIME_
	Only delays of at least _TIME_, each at the moment when it ends, with the task
	that held the CPU for most of it. A live trace filters them in the kernel.
	With *--json*, the lines are those of *waitscope-script*(8).

*-s*, *--summary*
	No lines, but a row for each thread and the idle time of each CPU.

*-S*, *--with-summary*
	The lines, and then the summary.

*-w*, *--wakeups*
	Also each wakeup, at its *sched_waking*: the waker or _<interrupt>_, then
	_awakened:_ and the task.

*-M*, *--migrations*
	Also each migration: the task on the CPU, then _migrated:_, the one that was
	moved, and from which CPU to which.

*--idle-hist*
	Only switches to and from the idle task. The summary charges each idle period
	to the task that ran before it, and to that task's stack. It needs a trace of
	all tasks. This is perf's *-I*, which elsewhere here means intervals.

*--prio* _LIST_
	Only slices that began at one of these priorities, such as _0,120-129_.
	120 is nice 0, and 0 to 99 are real-time.

*--time* _START_,_STOP_
	Only this window, in seconds since boot; either end may be left out. A line
	in the window shows its whole spans. The summary counts the part of each span
	that lies in the window.

*-D*, *--dump-raw-trace*
	Instead of the view, every event with all its fields, as _key_=_value_.

*-f*, *--force*
	Use a damaged recording as far as it is sound, and succeed.

## What is on them

*-V*, *--cpu-visual*
	A column for each CPU, with _s_ for a switch, _i_ for the end of an idle
	period and _m_ for a migration.

*-n*, *--next*
	The task that took over the CPU.

*--state*
	The state in which the task left. The summary shows wait time by state.

*--show-prio*
	Its priority; _120->125_ if that changed during the slice.

*-P*, *--pre-migrations*
	The part of the delay that passed before the task's last migration.

*--from* *wakeup*|*waking*
	Start a delay at *sched_wakeup* (the default), or like perf at
	*sched_waking*. A file that has only the latter implies it.

## Stacks

A recording's stacks are shown after each line, innermost function first,
without the scheduler's own frames. *-v* adds the addresses.

*-g*, *--call-graph*
	Take stacks in a live trace.

*--no-call-graph*
	Leave them out.

*--max-stack* _N_
	Show _N_ functions. The default is 5.

*-k*, *--vmlinux* _FILE_
	Name kernel functions by this uncompressed image.

*--kallsyms* _FILE_
	Name them by this copy of the traced boot's _/proc/kallsyms_.

*--symfs* _DIR_[,*hierarchy*|,*flat*]
	Look for programs and libraries under _DIR_: by their whole path (the
	default), or by their base name. A file with another build-id is not used.

Where these files have no name for a frame, the recorded name stays.

# FIELDS

Times on lines are milliseconds. A leading *>* marks a span that the start or
end of the trace has cut, and *-* one that is not known.

*time*, *cpu*
	When and where the task left the CPU.

*task name*
	_name_[_tid_], or _name_[_tid_/_pid_] for a process's further threads.

*wait time*
	From its previous switch out to its switch in.

*sch delay*
	The part of the wait in which it was runnable.

*run time*
	From its switch in to now.

*pre-mig*
	See *-P*.

*state*
	_R_ runnable, _R+_ preempted, _S_ asleep, _D_ blocked, _I_ idle, _T_ stopped,
	_t_ traced, _P_ parked, _X_ dead.

## With --slower

*after*
	What began the delay: _wakeup_ or _preempt_.

*held*, *by*
	The task that ran longest during the delay, and for how long; *~* marks an
	estimate from samples, for a delay that spans many switches.
	_<idle>_ points to a CPU quota or a slow wakeup of the CPU:
	*waitscope-why*(8) tells which. _(still waiting)_ marks a delay that had not
	ended when the trace did.

## Summary

JSON and CSV keys are in brackets. They hold every figure, with or without
*--state*.

*PARENT* (parent)
	The pid of the process that started the thread, if the trace saw that.

*SWITCHES* (switches)
	The times that it left a CPU.

*RUN* (run_ns)
	All its time on a CPU, cut slices included. With *--idle-hist* it is *IDLE*
	(idle_ns), and the slices below are idle periods (idle).

*MIN*, *AVG*, *MAX* (run)
	Of its whole slices.

*STDDEV* (relative_stddev)
	Their standard deviation, as a share of the mean.

*MIGRATIONS* (migrations)
	Its moves to another CPU.

*SLEEP*, *BLOCKED*, *PREEMPTED* (sleep_ns, blocked_ns, preempted_ns)
	Its wait time, by whether it left the CPU asleep, in state _D_, or runnable.

*DELAY* (delay_ns)
	The part of those three in which it was runnable.

*CPU*, *IDLE*, *SHARE* (cpus: cpu, idle_ns)
	Each CPU's idle time, if all its switches were seen.

*IDLE*, *COUNT*, *WHERE* (idle_stacks: idle_ns, count, stack)
	With *--idle-hist* and stacks: the idle periods by the stack of the task
	before them.

# DIFFERENCES FROM PERF

- perf prints 0.000 for a span that it does not know. Older versions also print
  a preempted task's delay as 0.
- perf counts a delay from a wakeup that came while the task was still on the
  CPU or the queue. Here it starts no sooner than the switch out.
- A new task's first wait is its first delay, where perf prints 0.
- A task has the kernel's name for it at the switch. perf adds a kworker's
  workqueue, and prints the last slice of an exited thread as _:-1_.
- perf's _stddev_ is the standard error of the mean, which shrinks as a trace
  gets longer.
- perf's summary counts migrations only with *-M*, and knows the parent of a
  task that was there before the trace. Its _iowait_ is *BLOCKED*. Its totals are
  the last row and the title, but its count of switches includes the idle task's.
- perf's *--time* shortens the spans on the lines at each end of the window.

# OVERHEAD

A live trace sends every event of its targets to user space, and formats a line
for each switch. If the output cannot keep up, lines are dropped and counted;
the traced tasks never wait. *--slower* sends only the long delays, and can be
left running.

# EXAMPLES

```
waitscope timehist --slower 10ms
waitscope timehist -wn --state -- sleep 1
waitscope timehist -i waitscope.data -s --top 30
waitscope timehist -i perf.data --time 81.5,81.6 -C 3
```

# SEE ALSO

*waitscope*(8), *waitscope-record*(8), *waitscope-map*(8), *waitscope-why*(8)
