waitscope-offcpu(8)

# NAME

waitscope-offcpu - stacks where tasks block, and who wakes them

# SYNOPSIS

*waitscope offcpu* [_OPTION_...] [*--* _COMMAND_...]

# DESCRIPTION

Shows where the targets leave the CPU: kernel and user stacks, weighted by time and added up in the
kernel. A row is one group (by default a task name), one stack and one state. Stacks that have the
same function names are one.

A _block_ lasts from the switch-out to the wakeup. The wait for a CPU after a wakeup, and the time
for which a task was preempted, are scheduling delay. The report's first line gives both apart from
the blocked time; *waitscope-why*(8) names their cause.

A block that the start or end of the trace cuts is in its row's time but not in its count. A task
that was asleep before the trace began has its stack too. The text shows the five heaviest stacks,
and stacks that were asleep throughout make way for the others unless *--top* is given.

Names come from /proc/kallsyms and from each file's symbol tables, with C++ and Rust demangled. A
file is opened through the process that maps it and is held open until the report, so processes in
containers and processes that have exited keep their names. A separate debug file is found by
build-id under /usr/lib/debug/.build-id, in the process's root and then in ours. A frame without a
symbol is shown as its file, such as "[libc.so.6]".

# OPTIONS

The options for targets, duration, grouping and output are in *waitscope*(8). The keys of *--sort*
are *total* (the default), *count*, *avg* and *max*.

*--wakers*
	Split each stack by who ended the block, and show the waker's stack. A wakeup from an
	interrupt is shown as "(interrupt)" or "(softirq)", not as the task that it interrupted.
	Over loopback or a veth, the waker is the packet's sender.

*--state* _NAME_,..
	Only these states. The default is sleeping, blocked and stopped.

[[ *sleeping*, *S*
:[ an interruptible sleep: a timer, a socket, a futex
|  *blocked*, *D*
:  an uninterruptible sleep; it includes *io*
|  *io*
:  an uninterruptible sleep that the kernel counts as iowait
|  *stopped*, *T*
:  by a signal or a debugger
|  *idle*, *I*
:  a kernel thread without work
|  *preempted*, *R*
:  still runnable; these rows are apart from those of blocks
|  *all*
:  all of the above

*--min-block* _TIME_
	Only blocks at least this long. It needs a unit, as in 500us.

*-f*, *--folded*
	Print a line for each stack: its group, then its frames from the outermost, joined by
	semicolons, then its time in microseconds. Kernel frames end in "\_[k]". A waker follows
	"--", innermost frame first, and ends with its name.

*--flamegraph* _FILE.svg_
	Also draw all stacks as a flame graph, in one file that needs only a browser. Click a frame
	to zoom. Press / to search for text or a regular expression, and Esc to reset. Frames under
	0.001% of the total are not drawn.

# FIELDS

Each stack in the text has its share and its time, its group and state, how many blocks it had ("+"
if more were cut), and its longest block (">" if that was cut) with the moment that it began. Its
frames follow, innermost first.

JSON rows have these keys, and CSV has those that are not lists:

*stack*
	The folded frames.

*state*
	As for *--state*.

*time_ns*
	All of the row's time.

*blocked*, *preempted*
	Count, total, min, avg and max of the spans that began and ended in the trace.

*unfinished.blocked_ns*, *unfinished.preempted_ns*
	Time in spans that were cut. With *-I* it is the age of those still open, so it does not
	sum across intervals.

*longest.time_ns*, *longest.start_ns*, *longest.tid*
	The longest span, when it began, and whose it was.

*kernel_stack*, *user_stack*
	Lists of names, innermost first.

*no_frame_pointer_in*
	The file in which the user stack broke off after its first frame, or null.

*waker.name*, *waker.kernel_stack*, *waker.user_stack*
	With *--wakers*; null if no wakeup was seen.

The report's *apart* holds the time off the CPU that is in no row: *queued_ns* after wakeups,
*preempted_ns*, and *filtered_ns* for the blocks that *--state* and *--min-block* left out.

*lost.stack* counts the blocks whose stack, or whose waker's, could not be taken or stored. Their
time stays in the total. Without a stack of their own they are shown as "(no stack)", in the group
"(other)" if the table had no room.

# OVERHEAD

Each block of a target takes a stack, and *--wakers* takes a second. A stack goes to user space only
when it is first seen. On x86, a kernel stack that a CPU has seen lately is recognised by its return
addresses instead of being unwound again. States that *--state* leaves out take none. *--min-block*
saves little, since a block's length is not known when it begins. Other tasks cost one test at each switch.

# LIMITS

User stacks follow frame pointers. In code built without them the stack ends after its first frame,
which the report says, or it skips the callers in between, which cannot be told. Most distributions
build libc that way, so the direct caller of a libc function is often missing.

Each half of a stack has at most 127 frames. Code that is compiled at run time is "[jit]".

The kernel leaves the scheduler's own functions out of the stack of a task that was asleep before
the trace, so that block may have a row of its own.

A file system from which a traced program runs cannot be unmounted until the trace ends.

# EXAMPLES

Where a build blocks:

	waitscope offcpu -- make -j8

Who wakes a server's threads, as a picture:

	waitscope offcpu -p 1234 --wakers -d 10 --flamegraph off.svg

Long uninterruptible stalls in a container, with their time of day:

	waitscope offcpu --container db --state D --min-block 50ms --sort max --wall-clock

# SEE ALSO

*waitscope*(8), *waitscope-why*(8), *waitscope-latency*(8)
