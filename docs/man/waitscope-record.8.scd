WAITSCOPE-RECORD(8)

# NAME

waitscope-record - scheduler events to a file

# SYNOPSIS

*waitscope record* [_OPTION_...] [*--* _COMMAND_...]

*waitscope record* *--last* _TIME_ [*--trigger* _TIME_] [_OPTION_...]

# DESCRIPTION

Writes switches, wakeups with the task or interrupt behind them (sched_waking,
sched_wakeup and sched_wakeup_new), migrations, forks, execs, exits and renames.
*latency*, *why*, *timehist*, *map*, *script*, *timeline* and *replay* read the
file with *-i*, without root and on any machine: it carries the names of tasks,
cgroups and containers, the counts of CPU quotas, the CPU topology, the symbols
and build-ids of its stacks, and the clock's relation to the date.

*waitscope*(8) has the options for targets and duration. With targets, the file
holds all their events, and other tasks' switches on a CPU while a target waits
for it. Give *-a* beside a command to record the whole machine while it runs.
*-C* is stored with the file and applied when it is read; the other CPUs are
recorded too, because a delay can begin there.

The file has mode 0600. An existing one becomes _FILE_.old, once tracing and
the command have started. A file cut short by a kill or a full disk reads up to
its last whole block, with a message; a block is written at least once a
second. Any other damage is an error that gives its place in the file; with *-f*,
readers use the part before it.

# OPTIONS

*-o*, *--output* _FILE_
	Write here, not to waitscope.data. *-* is standard output, and a command's
	own output then goes to standard error. A reader at the other end of a pipe
	lets the first Ctrl-C pass, so that it reports on all that was recorded.

*-g*, *--call-graph*
	Add the kernel and user stack of each target as it leaves the CPU. User
	stacks need frame pointers.

*perf sched*'s *-i*, *-D* and *-f* are options of the commands that read the file.
There is no *-z*, as the file is always compressed.

## Flight recorder

*--last* _TIME_
	Keep only this much of the past, compressed in memory. It is written to
	_FILE_ at the end, and to _FILE_._YYYYMMDD-HHMMSS.mmm_ on SIGUSR2. A file may
	reach back further, by an eighth of _TIME_ and a tenth of a second.

*--trigger* _TIME_
	Also write a dated file when a target has waited this long for a CPU, and go
	on watching. The file is named for the end of that delay, and starts *--last*
	before it. Delays that follow each other closely share a file: at most one is
	written for each stretch of *--last*. A delay that is still going on after half
	of *--last* trips the trigger then too, so that its start is not forgotten.

*--aftermath* _TIME_
	Include this much after the delay. The default is a quarter of *--last*, and
	at most 1s.

*--ignore-quota*
	Time that a CPU quota throttled the task does not count toward *--trigger*.

*--keep* _N_
	Remove the oldest dated file of this run when there are more than _N_
	(default 10). Files of other runs are never removed.

*--buffer* _MB_
	Hold at most this much of the past (default 64). A message says so if that is
	less than *--last*.

A dated file that cannot be written gets an error message and makes the final
exit status a failure, but does not end the watch.

# FIELDS

The closing message gives the number of switches, the duration and the file's
size, and the losses that the recorder knows of. Readers show them all, in JSON
under _lost_:

_overflow_
	Events that came while a CPU's buffer was full. Each gap is marked at its
	place in the stream.

_missed_switch_, _missed_wakeup_
	Slices that have no figures, because of such a gap or because the kernel did
	not deliver an event. Readers find them by the kernel's count of each task's
	switches, so no span is ever measured across a gap.

_recursion_
	Events that the kernel skipped, as the program for them was running already.

_notice_
	Cgroups whose making or removal was missed, so that they may lack a name.

_stack_
	Stacks that could not be taken.

_slow_output_
	In a live view only: events dropped because the terminal fell half a second
	behind.

A JSON report of a file without its last block has _cut_short_: true.

# OVERHEAD

Each event is a 32-byte write to a buffer of its CPU, without a lock, a copy or
a wakeup. The recorder merges and compresses them ten times a second, or when a
buffer is a quarter full, at real-time priority if it may. Buffers take 4.5 MB
for each CPU, and less from 17 CPUs on, down to 576 kB. With targets, their
events cost somewhat more, and other tasks' much less.
*--last* adds the accounting that readers
otherwise do, and *-g* a stack walk at each switch.

# LIMITS

A softirq counts as the work of the task that raised it, as for a packet over
loopback, and else as an interrupt. On x86, telling interrupts from tasks takes
CONFIG_FAIR_GROUP_SCHED, which distributions set. Under PREEMPT_RT most
interrupts and timers run in kernel threads, and those are named as wakers.

With *--ignore-quota*, the trigger looks at a delay only when it ends, since only
then is the quota's part known.

Cgroups are those of the hierarchy that has the cpu controller, and *-c* with
*-i* names one of those. Quotas are read about once a second, and more
seldom where there are hundreds of cgroups, so *latency -i* with a shorter *-I*
has its notes on throttling in only some intervals.

Readers hold at most 1,048,576 threads at once, 256 MB of stacks, 64 MB of cgroup
names and 65,536 cgroups with quotas, and refuse a file that needs more.

# EXAMPLES

Record a build, and see which threads waited:

	waitscope record -- make -j8++
waitscope latency -i waitscope.data --per-thread

Catch a rare stall of a container overnight:

	waitscope record --container web --last 10s --trigger 50ms --ignore-quota

Record on one machine and read on another:

	ssh host sudo waitscope record -d 5 -o - | waitscope timehist -i - --slower 5ms

# SEE ALSO

*waitscope*(8), *waitscope-latency*(8), *waitscope-timehist*(8)

docs/recording-format.md describes the file.
