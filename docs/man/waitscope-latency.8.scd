WAITSCOPE-LATENCY(8)

# NAME

waitscope-latency - scheduling delay, wait and run time

# SYNOPSIS

*waitscope latency* [_OPTION_...] [*--* _WORKLOAD_...]

# DESCRIPTION

Shows how long tasks were ready to run but waited for a CPU, after a wakeup or
after a preemption. The report has the rows that waited most, their total, the
single worst delay, and a histogram of all delays. It says so if a CPU quota
throttled the targets. With *-i* it reports on a recording.

Count, total, minimum and maximum are exact. Percentiles are within 7%.
*waitscope*(8) defines the terms, and has the options for targets, duration,
rows and output.

# OPTIONS

*--hist* _NAME_,...
	The histograms to keep and draw: *delay* (the default), *wakeup*, *preempt*,
	*wait* and *run*. JSON and CSV have percentiles for these and for the delay.

*--hist-per-row*
	Draw them for each row of the table too.

*--weight* *count*|*time*
	Draw each bucket by its count, or by the time spent in it, which shows one long
	stall among a million short delays. That time is within 7%.

*--from* *wakeup*|*waking*
	Start a delay at sched_wakeup, when the task is on a run queue, or like perf at
	sched_waking, when the waker begins. Across CPUs the second is longer by the
	time that it takes to reach the other CPU.

*-s*, *--sort* _KEY_,...
	*total* (the default), *runtime*, *switch*, *avg*, *p99*, *max* or *name*.
	perf sorts by *avg* first, which puts a task with one slow wakeup above one that
	waited throughout.

*-D*, *--dump-raw-trace*
	Print the raw events instead of the report.

*-f*, *--force*
	Use a damaged recording as far as it is sound.

# FIELDS

*RUN*
	Time from switch-in to switch-out, unfinished spans included. Interrupts and time that a hypervisor
	took are part of it.

*DELAY*
	All time spent waiting for a CPU, unfinished delays included, so that a task
	that never got one heads the table. Throttling by a quota is part of it.

*COUNT*, *AVG*, *P99*
	The number of delays, one for each time slice; their mean; their 99th
	percentile.

*MAX*, *MAX BEGAN*, *MAX ENDED*
	The longest delay, and its moments. *>* marks one that the start or end of the
	trace cut, and *not yet* one that goes on. Where the two moments are long, the
	second shows only the digits that may differ.

*PREEMPT*
	The share of DELAY that began with a preemption, not with a wakeup.

In JSON and CSV, *delay*, *wakeup_delay*, *preempt_delay*, *wait* and *run* are
each a stat of whole spans. *unfinished* has the *delay_ns*, *wait_ns* and
*run_ns* of cut ones. *max_delay* has the *start_ns*, *end_ns* and *tid* of the
longest whole delay.

# OVERHEAD

Two clock reads and a few hundred instructions for each context switch, with no
lock, atomic or shared write. Nothing is sent to user space for an event. A
switch between tasks that are no targets costs little more than the call of the
hook. Memory is about 2.5 kB for each live thread beyond the first 2,000, and
640 bytes more, twice over, for each further histogram.

# EXAMPLES

A command and all that it starts:

	waitscope latency -- make -j8

One process's threads, every second:

	waitscope latency -p 1234 --per-thread -I 1s

The whole machine by cgroup, for a script:

	waitscope latency --per-cgroup -d 10 --json

How long tasks run and sleep at a stretch:

	waitscope latency --hist run,wait -d 10

# SEE ALSO

*waitscope*(8), *waitscope-why*(8), *waitscope-timehist*(8)
