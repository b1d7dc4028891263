WAITSCOPE-FUNC(8)

# NAME

waitscope-func - latency of kernel and user functions

# SYNOPSIS

*waitscope func* [_OPTION_...] _FUNCTION_,... [*--* _WORKLOAD_...]

*waitscope func* [_OPTION_...] *-e* _A_,_B_ [*--* _WORKLOAD_...]

*waitscope func* *--list* [_PATTERN_]

# DESCRIPTION

Times each call from its entry to its return. One function gives a histogram;
several give a table with a row for each, and *--per-comm* and the like split
the rows further. Calls may sleep, recurse, move between CPUs, or run in an
interrupt or the idle task. A call that could not be timed is counted as lost.

Count, total, minimum and maximum are exact. Percentiles are within 7%.
*waitscope*(8) has the options for targets, duration, rows and output.

A _FUNCTION_ is a name or a glob, in one of these forms:

_SYMBOL_
	In the kernel or a loaded module.

_PATH_*:*_SYMBOL_
	In that file. With *-p*, *-t*, *--comm*, *--cgroup* or *--container*, the path
	is resolved in the mount namespace of each target that is running at the
	start, and a file that has been replaced since it was mapped is still found.

_LIBRARY_*:*_SYMBOL_
	Such as *libc:malloc*. The name is looked for among the target's mappings, in
	LD_LIBRARY_PATH, in the standard directories, and then as a program in PATH.

*:*_SYMBOL_
	In the executable of the target or the workload.

In a list, a bare name belongs to the file before it: *libc:malloc,free*. C++ and
Rust names are written as *--list* prints them; add the parameters to pick one overload.
Symbols also come from a debug file under /usr/lib/debug/.build-id.

A function's row takes in its clones (*.isra*, *.constprop*) and all static
functions of that name. A *.part* clone has a row of its own, if a glob matches
it or nothing else is left of the function.

# OPTIONS

*-T*, *--trace-funcs* _FUNCTION_,...
	The same as the operand, as perf spells it.

*-e*, *--events* _A_,_B_
	Time from tracepoint _A_ to the next _B_ in the same thread. Each is _NAME_, or
	_SYSTEM_:_NAME_, which system calls need. An _A_ that is followed by another
	_A_ is counted as lost, and so is a _B_ that follows none.

*-l*, *--list*
	Only list the functions that match and can be probed; by default the kernel's.

*--attach* *fentry*|*kprobe.multi*|*kprobe*|*uretprobe*|*exits*
	Force one of the MECHANISMS. *-v* names the one that each function got.

*--split*
	Divide the time of the calls into running, waiting for a CPU, and asleep.

*--slower* _TIME_
	Also print each call that takes longer, as it ends: the moment, its time, the
	function, the task and the CPU. With CSV, these lines go to stderr.

*-g*, *--call-graph*
	With *--slower*, print the callers of each such call. User code needs frame
	pointers.

*--hist-per-row*
	Draw a histogram for each row of the table.

*--bucket-range* _TIME_, *--min-latency* _TIME_, *--max-latency* _TIME_
	Draw buckets of one width from the minimum to the maximum, and one beyond each
	end. There are 20 unless both width and maximum are given, and at most 318.
	Their counts are exact, and the statistics are the same with and without them.
	As in perf, a bare number is microseconds.

*-n*, *--use-nsec*
	A bare number in those three is nanoseconds. Times are always kept in
	nanoseconds.

*--hide-empty*
	Leave out empty buckets.

*-b*, *--use-bpf*
	Accepted for perf's sake. BPF is always used.

*-s*, *--sort* _KEY_,...
	*total* (the default; unfinished time counts), *count*, *avg*, *min*, *p99*,
	*max*, *unfinished* or *name*; with *--split*, *on-cpu*, *queued* or *asleep*.

# FIELDS

*TOTAL*, *COUNT*, *AVG*, *MIN*, *P99*, *MAX*
	Of the calls that began and ended within the trace. A call's time includes its
	callees, so nested and recursive calls overlap in a total.

*ON-CPU*, *QUEUED*, *ASLEEP*
	With *--split*, the shares of TOTAL. Interrupts are part of the first, and
	throttling by a quota of the second.

*OPEN*, *OPEN FOR*
	Unfinished calls, which the start or end of the trace cut, and their time
	within the trace. In an interval they are the calls then in flight.

In JSON and CSV a row has *function*, the stat *latency*, and *unfinished* with
*count*, *total_ns* and *max_ns*, the age of the oldest call in flight. *--split*
adds *split* with *on_cpu_ns*, *queued_ns* and *asleep_ns*. The bucket options add
*linear_buckets* to JSON, as [low_ns, high_ns, count].

With *--slower*, JSON has a line for each slow call. Its key *call* holds
*function*, the task's *name*, *tid*, *pid*, *cpu*, *start_ns*, *latency_ns*, and
if asked for *split* and *stack*, innermost first.

Beside the shared causes, *lost* has:

*missed_entry*
	Returns whose entry was not seen, such as a forked child's from *fork*.

*missed_return*
	Calls that ended in an exit, exec, longjmp or exception, or whose return probe
	was at its limit.

*too_deep*
	Calls nested over 256 deep in one thread, or deep calls of very many threads.

*no_tally*
	Calls that came faster than their tables could be emptied.

*slow_call*, *stack*
	Lines and stacks for *--slower* that did not fit their buffers. The calls are
	in the figures.

# MECHANISMS

*fentry*
	The cheapest for each call. It needs the function's BTF and a unique name, and is
	slow to attach. While a task is preempted within the probe, the kernel skips it
	for all others on that CPU. So where there is kprobe.multi, fentry is used for up
	to 16 functions, and only if the kernel runs with preempt=none or voluntary.

*kprobe.multi*
	Attaches thousands of functions at once. It needs CONFIG_FPROBE. Before Linux
	6.14 it follows at least 16,384 calls at a time.

*kprobe*
	For the rest. It follows two calls for each CPU at a time, and at least 10.

*uretprobe*
	For user functions in C programs. It swaps the return address, and follows 64
	nested calls.

*exits*
	A uprobe on each return instruction of the function, and of the code that it
	jumps to. It costs more, but leaves the stack alone. It is used in files with
	C++, Rust or coroutines, which a uretprobe can crash; such a function is refused
	if not all its exits can be found. It is also preferred for functions that call
	themselves, in libraries, and in programs that load plug-ins.

# OVERHEAD

Two BPF programs run for each call, and a short one for each context switch;
*--split* adds the cost of *waitscope-latency*(8). Part of the probes' own time is
in every call's, which matters for functions that take under a microsecond.

A user probe is a trap into the kernel. With a single *-p* or *-t* only that process
takes it. Otherwise every process that maps the file does, target or not.

# LIMITS

Calls that were in flight before the probes were attached, and calls that the
compiler inlined, are not seen. Nor are those in a file that takes a probed one's
place, as when a container restarts from a new image.

A call belongs to the CPU where it returns. One in an interrupt belongs to the task
that was interrupted.

Go programs, 32-bit programs and IFUNC symbols such as *memcpy* are refused.

A C function whose exits cannot be found, or that is in a plain C program, gets a
uretprobe. An exception or a coroutine of another file must not pass through it.

With a single *-p* or *-t*, user probes can stop if the process's first thread exits
before the others.

Under fentry on a preemptible kernel, a skipped return that is followed by a skipped
entry joins two calls into one. The second is counted in *lost.recursion*.

Without kprobe.multi, as on Debian's 6.1, each kernel function takes tens of
milliseconds to attach and to detach. So does each user probe before Linux 6.10.

# EXAMPLES

```
waitscope func synchronize_rcu -d 10
waitscope func 'vfs_*' --per-comm -- tar cf /dev/null /usr
waitscope func ./server:handle_request -p 1234 --split
waitscope func libc:fsync --container db --slower 10ms -g
waitscope func -ab -T vfs_read --bucket-range 10 --max-latency 200 -- sleep 1
waitscope func -e contention_begin,contention_end -d 10
waitscope func --list 'libc:*alloc*'
```

# SEE ALSO

*waitscope*(8), *waitscope-profile*(8), *waitscope-offcpu*(8), *perf-ftrace*(1)
