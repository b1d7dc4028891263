waitscope-stat(8)

# NAME

waitscope-stat - count events by thread, cgroup or CPU topology

# SYNOPSIS

*waitscope stat* [_OPTION_...] [*--* _COMMAND_...]

# DESCRIPTION

Counts scheduler, software, hardware and tracepoint events for the targets, and
prints each beside a metric derived from it. The default is one total; every
*--per-* option of *waitscope*(8) splits it into rows.

Without *-e* it counts the seven scheduler events below and *page-faults*, and
where there is a PMU also *cycles*, *instructions*, *branches* and
*branch-misses*.

Perf events are opened once on each CPU. A BPF program reads them at each
context switch and gives the gain to the task that ran, so the number of open
descriptors is CPUs times events, however many threads or cgroups there are.

The lines follow perf's order: event by event for the total and for threads,
processes, names and CPUs; unit by unit for cgroups, cores, clusters, caches,
dies, sockets and nodes. The text shows every CPU or unit of topology, and the
ten largest of other rows; *--top* changes that. When every task is traced,
rows of tasks and cgroups show only the events that are not zero.

# OPTIONS

*-e*, *--event* _EVENT_,..
	Count these events instead of the default ones. May be repeated.

*-r*, *--repeat* _N_
	Do the whole run _N_ times and show the means, each with its standard error
	in percent. What one run leaves running does not count in the next. Ctrl-C ends
	the series and reports the whole runs so far, as does the end of a target. The exit status is the last run's.
	Excludes *-I*, *--per-thread* and *--per-process*.

*--metric-only*
	Show only the metrics, on one line for each row. JSON and CSV lose *counters*.

*--no-merge*
	Show an event that several PMUs have, such as each memory controller's
	*cas_count_read*, once for each PMU. By default they are added up.

*--hybrid-merge*
	Add up the hardware events of different kinds of core. By default
	*cpu_core/cycles/* and *cpu_atom/cycles/* stay apart.

*--percore-show-thread*
	With *-A*, show a core's sum of a *percore* event for each of its CPUs,
	instead of once under the core's name.

*--sort* _KEY_,..
	An event as it is spelled in the output, *name*, or *first* for the first
	event. Without it the text orders each event's tasks by that event.

# EVENTS

## Scheduler

*task-clock*
	Time on a CPU. Idle time is never included, even with *-a*; *cpu-clock* has it.

*sched-delay*
	Time spent ready to run but waiting for a CPU. With *-I*, a delay counts in
	the interval in which it ends; those still open count in the last one.

*context-switches*, *cs*
	Switches away from a target. When every task is traced, those away from
	an idle CPU count too, as in perf. A task's last switch counts; perf omits it.

*voluntary-switches*, *involuntary-switches*
	Those after which the task slept, and those after which it was still runnable.

*wakeups*
	Time slices that followed a wakeup or the task's birth.

*cpu-migrations*, *migrations*
	Time slices before which the task had been moved to another CPU.

## By perf's names

Software
	cpu-clock, page-faults (faults), minor-faults, major-faults,
	alignment-faults, emulation-faults, cgroup-switches

Hardware
	cycles (cpu-cycles), instructions, branches (branch-instructions),
	branch-misses, cache-references, cache-misses, bus-cycles, ref-cycles,
	stalled-cycles-frontend, stalled-cycles-backend; *r*_HEX_ for a raw code

Cache
	One of L1-dcache, L1-icache, LLC, dTLB, iTLB, branch and node, followed by
	one of -loads, -load-misses, -stores, -store-misses, -prefetches and
	\-prefetch-misses

Tracepoints
	_SYSTEM_:_NAME_, with wildcards if need be

Events of a PMU
	_PMU_/_EVENT_/, _PMU_/_FIELD_=_VALUE_,../ or just _EVENT_, as described under
	/sys/bus/event_source/devices. *imc* and *uncore_imc* both stand for
	*uncore_imc_0*, *uncore_imc_1* and so on.

After an event, *:u*, *:k* and *:h*, alone or together, count only user, kernel
and hypervisor mode. Any event takes two terms between slashes: *name=*_LABEL_
renames it, and *percore* makes *-A* add up the threads of each core, as in
*cycles/percore/u*.

# FIELDS

*CPUS*
	How many of the traced CPUs the unit has.

*COUNT*
	The count, scaled up if the event had to take turns on its PMU.
	*<not supported>*: no traced CPU can count it. *<not counted>*: it was never
	on the PMU while the row's tasks ran.

*METRIC*
	Computed from the row's own counts: see the table below.

*SPREAD*
	With *-r*, the standard error of the mean.

*COUNTED*
	The share of the time that a scaled event was on its PMU. Each CPU's or
	thread's reading is scaled by its own share before they are added.

The row *(other)* holds what no task answers for: events on idle CPUs, and in
slices whose start the kernel did not report.

[[ *Event*
:[ *Metric*
:[ *Key*
:[ *Heading*
|  task-clock
:  per elapsed time
:  cpus_utilized
:  UTILIZED
|  sched-delay
:  per elapsed time
:  tasks_waiting
:  WAITING
|  cpu-clock
:  per elapsed time
:  cpus_clocked
:  CLOCKED
|  cycles
:  per task-clock
:  ghz
:  GHZ
|  instructions
:  per cycle
:  instructions_per_cycle
:  IPC
|  branch-misses
:  of branches
:  branch_miss_share
:  BR-MISS
|  cache-misses
:  of references
:  cache_miss_share
:  CACHE-MISS
|  stalled-cycles-frontend
:  of cycles
:  frontend_stall_share
:  FE-STALL
|  stalled-cycles-backend
:  of cycles
:  backend_stall_share
:  BE-STALL
|  a cache's misses
:  of its accesses
:  EVENT_share
:  EVENT
|  any other
:  per elapsed second
:  EVENT_per_second
:  EVENT/s

A ratio needs both its events, with the same modifiers and PMU, which then
follow the key, as in *instructions_per_cycle:u*. Rates are per second of
elapsed time, so they add up across rows; perf's are per second of task-clock.
The default events' rates are headed SWITCH/s, VOL/s, INVOL/s, WAKE/s, MIGR/s,
FAULT/s and BRANCH/s.

In JSON each row has *metrics*, by the keys above, and *counters*, with these
keys for each event. CSV has the same, joined by dots.

*value*
	The scaled count, or null if there is none.

*unit*
	"ns", or the PMU's unit; absent for plain counts.

*status*
	"counted", "not counted", "not supported", or "in its core" for a *percore*
	event that the core's first CPU holds.

*raw*
	A hardware event's count before scaling.

*enabled_ns*, *running_ns*
	How long the event was wanted, and how long it was counted.

*spread*
	With *-r*, the standard error as a share of the mean. The report then also has
	*runs* and *elapsed_spread*, and lasts as long as the mean run.

*lost* has two causes of this tool's own. *unshared_slice* counts slices of
tasks that became targets while they ran on another CPU. *cpu_hotplug* counts
CPUs that came online during the report: their scheduler events are counted, but
their perf events only from the next interval on.

# OVERHEAD

A BPF program runs at each switch and wakeup. When perf events are counted by
task or cgroup, each adds one read to a switch of a target; for whole CPUs they
are read only for a report. Neither cost grows with the number of threads or
cgroups. Loading the programs takes some tens of milliseconds, once for all the runs
of *-r*, and outside the time that is measured.

# LIMITS

Hardware events and their scaling have run on QEMU's arm64 PMU, which counts cycles
and instructions, and on no real one. Cache, uncore and hybrid events are tested
on fixtures.

At most 64 perf events can be counted by task. Uncore events count for a whole
package, so they need every task to be traced, in total or by topology.

Some 6.12 kernels do not let BPF read how long an event was on its PMU. There,
tasks' counts are scaled by the share of time of all traced CPUs, and a note
says so. A task that ran only briefly may then be far off, and one with no count
at all is *<not counted>*.

A task that is moved to another cgroup, or renamed, while it runs on another
CPU takes that time slice with it.

perf's *--iostat*, metric groups (*-M*), event groups in braces and the vendor
event names that are built into perf are left out. Give such an event by its
fields, which *perf list --details* prints.

# EXAMPLES

The mean of five builds:

	waitscope stat -r 5 -- make -j8

A line for each cgroup:

	waitscope stat --per-cgroup --metric-only -d 5

Which of a process's threads call fsync, every second:

	waitscope stat -p 1234 --per-thread -I 1s -e syscalls:sys_enter_fsync

Instructions per cycle in user mode, by core:

	waitscope stat --per-core -d 10 -e cycles:u,instructions:u

# SEE ALSO

*waitscope*(8), *waitscope-diff*(8), *waitscope-latency*(8), *perf-stat*(1)
