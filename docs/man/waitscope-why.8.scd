waitscope-why(8)

# NAME

waitscope-why - where the time went, the cause of the waiting, and who held the CPU

# SYNOPSIS

*waitscope why* [_OPTION_...] [*--* _COMMAND_...]

# DESCRIPTION

*why* divides the wall time of its targets into running, waiting for a CPU and
sleeping, and names the cause of the waiting. The report gives the finding, the
evidence, and what to try.

Without a target it ranks the machine's cgroups, or with *--per-container* its
containers, each with its cause, and explains the one that waited longest for a
cause that it can name. One that waits for its own threads is chosen last.

Waiting is judged against the _wanted_ time: running, queued and throttled. Idle
threads therefore do not dilute a finding.

Two things slow a job without making it wait for a CPU, and the finding states
them too: I/O and blocked time, when they exceed the waiting; and a _serial part_,
when for a quarter of the report one target ran alone while a CPU was idle.

# OPTIONS

The options that choose targets, duration, rows and output are in *waitscope*(8).

*-g*, *--stacks*
	Sample stacks 199 times a second on each CPU, on a timer that needs no PMU.
	The report shows the stacks of holders once a target has been queued for
	1 ms, of softirqs that hold a target up, and of the targets when they mostly
	run, wait for each other or spend a quota.

*-i*, *--input* _FILE_
	Read a recording or a perf.data. See *RECORDINGS*.

*-f*, *--force*
	Use a damaged recording as far as it is sound.

*-s* _KEY_,...
	The same as *--sort*. The keys are *waiting* (the default: queued and
	throttled time), *share*, *running*, *queued*, *throttled*, *io*, *blocked*,
	*max*, *switch* and *name*.

# CAUSES

Each nanosecond that a row wanted to run and did not goes to one cause at most.

*quota*
	A CPU quota of its cgroup, or of an ancestor, throttled it.

*imbalance*
	It was queued behind a task, for 0.5 ms or more, while another CPU that it may
	use was idle.

*pinning*
	It was queued behind a task while only CPUs that it may not use were idle.
	This does not apply to kernel threads that are bound to a CPU, and CPUs in
	*isolcpus* count only for tasks that are on one.

*own-threads*
	It was queued behind its own threads, with no CPU idle. With a target, those
	are all the targets. In rows of cgroups or containers they are the tasks of
	the same cgroup. Otherwise they are the tasks of the same process or, in rows
	by name, of the same name.

*neighbour*
	It was queued behind any other task, with no CPU idle.

*interrupts*
	Softirqs or device interrupts ran on its time, or held the CPU while it was
	queued, in ksoftirqd and in interrupt and NAPI threads too. Receiving a packet
	that the task has just sent over loopback or a veth is its own work.

*steal*
	The hypervisor took a share of the busy time of the targets' CPUs, according
	to _/proc/stat_. That share of the running and queued time goes to steal, and
	the other causes, apart from quota, shrink by as much. With *--per-cpu* each
	row has its own CPU's share; otherwise one share holds for all rows.

*none*
	No cause matters. Waiting for an idle CPU to wake up has no cause, nor has
	waiting behind a holder that is not known, nor a wait beside an idle CPU that
	is too brief for the kernel to move the task.

A cause matters if it took 10% of the wanted time and 10 ms, and either 1% of the
report's duration or the row had a single wait of 50 ms. All that matter are
shown, largest first. The exception is that quota comes before the row's waiting
for its own threads, since more CPUs would only spend the quota sooner.

A wait of 50 ms is stated in the finding even when the cause is none.

# FIELDS

## The account

The parts sum to the wall time: the time for which each thread was a target,
summed over the threads. Each interval has its own part of a span that crosses
its ends.

[[ *Text*
:[ *JSON, under time*
:[ *Meaning*
|  running, *#*
:  running_ns
:  on a CPU, interrupts and steal included
|  queued, *Q*
:  queued_ns
:  runnable, and waiting for a CPU
|  throttled, *T*
:  throttled_ns
:  runnable, and held back by a quota
|  I/O, *I*
:  io_ns
:  in an uninterruptible sleep that counts as iowait
|  blocked, *B*
:  blocked_ns
:  in another uninterruptible sleep
|  sleeping, *.*
:  sleeping_ns
:  in any other sleep, or stopped
|  unknown, *?*
:  unknown_ns
:  between events that the kernel did not deliver
|  WALL TIME
:  wall_ns
:  their sum; in text, a bar of the symbols

Throttled time is summed over threads, and that of _cpu.stat_ over CPUs. The two
agree when one thread is throttled on each CPU.

## Rows

*WAITED*, *waiting_share*
	Queued and throttled time, as a share of the wanted time.

*MAX*, *worst_ns*
	The longest wait. *>* marks one cut by the start or the end.

*CAUSE*, *cause*
	Its *kind*, its *share* of the wanted time, and *others* that matter.

*holders*
	The row's five largest holders, and the rest as *(other)*.

*delay*
	The statistics and histogram of whole waits, throttled or not.

*user_ns*, *system_ns*
	Running time, as the kernel's tick divides it.

*memory_stall_ns*
	The blocked and I/O time that memory reclaim caused. It needs PSI.

## The report

*cause*
	That of the targets as one set or, in a ranking, of the worst-off row.

*QUEUED BEHIND*, *holders*
	Who held the CPU while the targets were queued, by time held: *name*, *pid*,
	*cgroup*, *container*, *class* if real-time, *own* and *held_ns*. They sum to
	the queued time, with *(idle)* and *(other)*. Of processes that each held the
	CPU briefly, only the name may be known (*pid* is 0), or only the cgroup
	(*name* is *(other)*). The text joins the processes of one name, as in
	*cc1:(12)*, or *cc1:(12+)* if there were more.

*QUEUED BEHIND CGROUP*, *holder_cgroups*
	The same by cgroup, named after its container if it has one.

*WORST WAITS*, *worst*
	The three longest waits: *delay_ns*, *throttled_ns*, *start_ns*, *name*, *tid*,
	*cpu*, *unfinished*, and the *holder* that had most of the queued part.

*LATE KERNEL WORKERS*, *late_workers*
	Likewise for waits of 20 ms or more by kworkers, ksoftirqd, ktimers and
	interrupt threads, whether or not they are targets. The targets' packets, timers
	or I/O may have waited with them.

*quotas*
	The limits that throttled: *cgroup*, *limit_ns*, *period_ns*, and for the
	report's duration *periods*, *throttled_periods* and *throttled_ns*.

*evidence*
	For the *row* that the finding is about. For a quota: *limit_cgroup*, and
	*peak_running*, the threads of the cgroup on a CPU when it struck. For a
	*neighbour*: *own_weight* and *neighbour_weight*, each the *cgroup* and *weight*
	just below the point where the two paths part. Always: *interrupts_ns* by
	softirq; *steal*; the machine's *memory_pressure* and *io_pressure* as shares of
	the duration, or null; and *alone*, the targets that ran in the serial part, in
	the form of holders. That list is empty without a target, with *-C*, and from a
	recording.

*stacks*
	With *-g*, up to 20 for each *role* (holder, softirq, target): *name*,
	*samples*, *share* of the role, and *frames*, innermost first, of which the
	first *kernel_frames* are the kernel's.

# RECORDINGS

With *-i* the account, the holders and the worst waits come from the same code as
live. Rows are by name unless *--per-cgroup* or the like is given.

A recording has no affinities, interrupts, steal, weights or user and system split,
and its throttled time is part of queued. So it names a cause only when what it
lacks could not overturn it; otherwise the cause is none, and the report says what
it suspects.

- _quota_ needs waits of 20 ms or more under a limit that throttled. A perf.data
  has no limits.
- _own-threads_ and _neighbour_ need the other CPUs to be known busy. A recording
  of chosen targets or CPUs rarely shows that.

# OVERHEAD

Every context switch on the machine is noted, since any task may become a holder.
The work for a wait is bounded, however long the queue. Softirqs and device
interrupts are timed. Nothing is sent to user space for each event. Each CPU takes
50 kB. Once a second, each CPU that runs a chosen target is interrupted.

# LIMITS

- A wait that spans more than a few slices, 16 at most, is divided among its
  holders by evenly spread samples. The sum is exact and no holder is favoured.
- A CPU remembers its last 256 slices, and a sample of at least two seconds before
  them. The part of a wait that is older goes to *(other)*.
- Other CPUs' idleness, and the serial part, are sampled every 4 ms. For a longer
  wait than 268 ms, the idleness at its end stands for all of it.
- Before Linux 6.6 the kernel's throttle clock scales with CPU frequency, and the
  figure is labelled an estimate.
- A limit is read at the report's end, or when its cgroup is removed.
- Timer interrupts and IPIs are not timed. Under a hypervisor that reports no
  steal, a CPU that is stopped inside a softirq makes that softirq look long.
- io_uring waits interruptibly, so its I/O is in sleeping.
- Under sched_ext, the holders are those of the CPU that the task last had or was
  woken for, though it may wait on a queue that many CPUs share.
- The kernel needs CONFIG_FAIR_GROUP_SCHED, as container runtimes do.
- Any cgroup may turn out to be a holder, so one that is removed costs about 150
  bytes until the next report.

# EXAMPLES

Why is this container slow?

	waitscope why --container redis -d 10

Why is this build slow?

	waitscope why -- make -j8

Which containers are worst off?

	waitscope why --per-container -d 10

Wait for a rare stall, and see what its holder was running:

	waitscope why -g -p 1234

Print a service's cause every minute:

	waitscope why -c system.slice/web.service -I 1m -j | jq -r .cause.kind

# SEE ALSO

*waitscope*(8), *waitscope-latency*(8), *waitscope-offcpu*(8), *waitscope-record*(8)
