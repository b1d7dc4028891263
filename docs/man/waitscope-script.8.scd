waitscope-script(8)

# NAME

waitscope-script - every scheduler event, as text or JSON

# SYNOPSIS

*waitscope script* [_OPTION_...] [*--* _COMMAND_...]

*waitscope script* *-i* _FILE_ [_OPTION_...]

# DESCRIPTION

Prints a line for each event, in time order across CPUs. It traces live, unless
*-i* names a recording of *waitscope-record*(8) or of *perf sched record*. When
tasks are named, an event is shown if one of its two tasks is among them.

# OPTIONS

*waitscope*(8) describes the options that choose tasks, CPUs, duration and
output, *--json* among them.

*-g*, *--call-graph*, *--no-call-graph*, *--max-stack* _N_, *-k*, *--vmlinux* _FILE_, *--kallsyms* _FILE_, *--symfs* _DIR_
	As in *waitscope-timehist*(8), but whole stacks are shown by default.

*-D*, *--dump-raw-trace*, *-f*, *--force*
	As in *waitscope-timehist*(8).

# FIELDS

A line of text has the time, the CPU, the event and its details. A JSON object
has *event*, *time_ns*, *cpu* and the keys in brackets.

*sched_switch* (prev, next)
	The task that left, its state, and the task that took over.

*sched_waking*, *sched_wakeup*, *sched_wakeup_new* (task, to_cpu, waker)
	The task that is woken, the CPU that it is to run on, and its waker. A wakeup
	from an interrupt is by _<interrupt>_; in JSON it has *interrupt* instead of
	*waker*.

*sched_migrate_task* (task, from_cpu, to_cpu)
	The task that is moved.

*sched_process_fork* (task, parent)
	A new process or thread.

*sched_process_exec*, *sched_process_exit* (task)
	The task that calls exec, or exits. Its last switch follows its exit.

*task_rename* (task, old_name)
	A task with its new name.

*lost* (count)
	Events of this CPU are missing here.

In JSON a task has *name*, *tid*, *pid*, *prio* and, where known, *cgroup*. The
idle task has tid 0. In a switch, *prev* adds *state*, *run_ns* and *stack*, and
*next* adds *wait_ns*, *delay_ns* and *preempted*. A span that is not known is
absent, and one that the start of the trace has cut is under *unfinished*.

*timehist --slower --json* adds *holder* to a switch: a task with *held_ns*,
*cpu* and, if so, *estimated*. It ends with a *still_waiting* event
for each long delay that is open.

The last line of JSON is a report as in *waitscope*(8), with *lost*, and a row
with the *count* of each kind of event. It has no key *event*.

# OVERHEAD

As for *waitscope-timehist*(8).

# EXAMPLES

```
waitscope script -- sleep 1
waitscope script -i waitscope.data -p 1234
waitscope script -i perf.data --json | jq 'select(.next.delay_ns > 1e6)'
```

# SEE ALSO

*waitscope*(8), *waitscope-record*(8), *waitscope-timehist*(8)
