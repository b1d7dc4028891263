WAITSCOPE-PROFILE(8)

# NAME

waitscope-profile - total, average, longest and self time of each kernel function

# SYNOPSIS

*waitscope profile* [_OPTION_...] [*--* _COMMAND_...]

# DESCRIPTION

Times every kernel function that the targets run, with ftrace's function_graph
tracer, and prints a row for each function. The shared groupings, such as
*--per-thread*, split those rows further. It needs a target or an explicit *-a*.

A call belongs to the task as it is, and to the CPU where it is, when the call
returns. The *execve* that starts a command therefore counts.
Interrupts count for the task that they interrupt. When no task is named, the
idle task's calls count too, under *(other)* in a grouping by task.

## Sharing ftrace

From Linux 6.11, *profile* works in a tracefs instance named *waitscope*; before
that, it borrows the top level. It refuses to start, and says which file to look
at, if someone is running a function or latency tracer or has set a graph
filter. At the top level, it also refuses if there are enabled events, function
filters or unread entries. One *profile* runs at a time.

Each change to tracefs is first noted in _/run/waitscope-profile_. A second
process undoes the changes when the run ends, be it by a crash or SIGKILL. If
that process is killed as well, the next *profile* undoes them. One thing stays
before 6.11: the kernel's first use of the top level allocates 1.4 MB a CPU.

# OPTIONS

The options for targets, duration, rows and output are in *waitscope*(8).

_FUNC_ is a name, a glob such as *'ext4\_\*'*, or *'\*:mod:*_MODULE_*'*. Each
filter may be repeated. A _FUNC_ that matches nothing is an error.

*-T*, *--trace-funcs* _FUNC_,...
	Trace only these functions.

*-N*, *--notrace-funcs* _FUNC_,...
	Do not trace these. What they call is still traced.

*-G*, *--graph-funcs* _FUNC_,...
	Trace only these, and what they call.

*-g*, *--nograph-funcs* _FUNC_,...
	Trace neither these nor what they call.

*--graph-opts* _OPT_,...
	*depth=*_N_ follows calls only _N_ traced functions deep.

	*thresh=*_N_ counts only calls of _N_ microseconds or more. No call is
	then reported as unfinished.

	*noirqs* leaves out the functions of hardware interrupt handlers. Their
	time stays in the function that they interrupted.

	*nosleep-time* leaves out the time that a task is off the CPU.

*-m*, *--buffer-size* _SIZE_
	The kernel's buffer for each CPU, with a unit: B, K, M or G. The default
	is 8M, or less, down to 1M, so that all CPUs together take no more than
	256M or a quarter of the available memory. It is read every 10 ms.

*-s* _KEY_,...
	The same as *--sort*: *total* (the default), *avg*, *max*, *count*,
	*self*, *asleep* or *name*.

# FIELDS

*FUNCTION*, *function*
	The name that ftrace's filters know it by, followed by its module, if
	any, in brackets. Static functions of one name share a row.

*TOTAL*
	Time from entry to return, summed over the calls. Each level of a
	recursion counts. A *>* marks a sum that has the age of unfinished calls
	in it. Calls nest, so the last line has neither TOTAL nor AVG.

*AVG*, *MAX*, *COUNT*, *latency*
	Of the calls that returned. *latency* has *count*, *total_ns*, *min_ns*,
	*avg_ns* and *max_ns*.

*SELF*, *self_ns*
	Their time, less that of the traced calls within them. Time in functions
	that are inlined, filtered out, too deep or under the threshold is the
	caller's own. The five rows with the most follow a table that is cut short.

*asleep_ns*
	The time in *schedule* that this function asked for, directly or through the
	likes of *io_schedule*. The five with the most follow those. It is 0 where
	*schedule* is not traced, and with *nosleep-time*.

*unfinished.count*, *unfinished.total_ns*
	Calls that had not returned at the end of the report or of their task,
	such as *do_exit*, and their age. The age is 0 with *nosleep-time*, and
	does not sum across intervals.

*lost.overrun*
	Entries and returns that the kernel overwrote before they were read. A
	call is two of them; it is counted if its return was read.

*lost.self_time*
	Calls that are counted, but left out of SELF, because events within them
	were or may have been overwritten, or an exec changed their thread's id.

*lost.too_deep*
	Calls that found the kernel's return stack full. Before 6.11 it holds 50.

The other keys of *lost* are in *waitscope*(8).

# OVERHEAD

Heavy. Every traced call writes two events, so system calls run several times
slower, and a caller's time includes that cost for all that it calls. Tasks
outside the targets pay a smaller cost at each kernel function. *-T* is the one
option that spares the other functions altogether. It also shortens the start
and the exit, most of which is the kernel patching each function.

The events are read in binary, by a real-time process. Where it takes a target's
CPU, the wait shows in the target's calls, unless *nosleep-time* is given.

# LIMITS

It needs root and CONFIG_FUNCTION_GRAPH_TRACER. A call that was under way at the
start is not seen, nor are the calls of *waitscope* itself.

With *--comm*, *-c*, *--container* or *-C* alone, the kernel records every task
and *profile* picks the targets' calls. On a large, busy machine, add *-T* or
*-G*.

# EXAMPLES

The outermost five levels of a command:

	waitscope profile --graph-opts depth=5 -- sleep 0.1

Where a command's CPU time in the kernel went:

	waitscope profile -s self --graph-opts nosleep-time -- ls -R /usr

What a job's fsyncs do, and where they sleep:

	waitscope profile -G '\*sys_fsync' -- ./job

All that one process's reads call, for five seconds:

	waitscope profile -G vfs_read -p 1234 -d 5

# SEE ALSO

*waitscope*(8), *waitscope-func*(8), *perf-ftrace*(1)
