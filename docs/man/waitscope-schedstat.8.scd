WAITSCOPE-SCHEDSTAT(8)

# NAME

waitscope-schedstat - the scheduler's own counters, by CPU and domain

# SYNOPSIS

*waitscope schedstat* [_OPTION_...] [*--* _COMMAND_...]

*waitscope schedstat record* [_OPTION_...] [*--* _COMMAND_...]

*waitscope schedstat report* [_OPTION_...] [_FILE_ | _BEFORE_ _AFTER_]

*waitscope schedstat diff* [_OPTION_...] [_FILE1_ [_FILE2_]]

# DESCRIPTION

Shows how much the counters of _/proc/schedstat_ grew between two snapshots. It
reads versions 15, 16 and 17. The counters are the whole machine's: a _COMMAND_
only sets the time.

*record* takes a snapshot, and another when the _COMMAND_ exits, *-d* ends or a
signal arrives. It writes them to _schedstat.data_, and keeps the file that was
there as _schedstat.data.old_. If kernel.sched_schedstats is off, it is turned
on, which needs root, and off again when the last recording under way ends.
After a SIGKILL it stays on until the end of the next recording.

*report* shows a recording, by default _schedstat.data_, or two plain copies of
_/proc/schedstat_, in two files or one. It needs no root. A few lines say what
stands out. Then come the legend, the elapsed jiffies, the mean of all CPUs and
of each kind of domain, and each CPU with its domains.

*diff* puts two recordings side by side, with the change in percent. The
defaults are _schedstat.data.old_ and _schedstat.data_; one _FILE_ is compared
with the latter. They may be of different versions.

Without an action, it records and then reports.

## What is matched, and what is left out

CPUs are matched by number, and domains by their CPU list and name. A summary
gathers the domains of one name or, before version 17, of one width. What is in
only one snapshot or recording is left out, with a note.

The kernel rebuilds its domains when a CPU goes offline or a cpuset changes, and
their counters then start from zero. A CPU's domains are left out if the
recording saw a hotplug, or if one of their counts fell by less than 2^31. A
greater fall is a 32-bit wrap, and is corrected.

It is an error if a line is cut, the version is unknown, or the snapshots are
visibly swapped or from different boots.

# OPTIONS

*-d*, *-j* and *-x* are as in *waitscope*(8).

*--data* _FILE_
	Record to _FILE_, and keep the last one as _FILE_.old. A pipe, a device
	or *-* is just written to.

*--user* _NAME_
	Run the _COMMAND_ as this user.

*-i*, *--input* _FILE_
	The same as the operand _FILE_. *-* is standard input.

*-C*, *--cpu* _CPULIST_
	Show only these CPUs. The means are then theirs.

*-o*, *--output* _FILE_
	Write the report to _FILE_. For *record*, the same as *--data*.

*-v*, *--verbose*
	Describe every field in the legend.

# FIELDS

The fields have the names that *perf sched stats* gives them, and *-v* describes
each. *rq_cpu_time* and *run_delay* are nanoseconds.

*COUNT*
	How much the field grew. In a summary, the mean for one CPU; a mean under
	1000 keeps its fraction.

*PERCENT*
	*sched_goidle* of *sched_count*, *ttwu_local* of *ttwu_count*, and
	*run_delay* of *rq_cpu_time*.

*AVG_JIFFIES*
	The elapsed jiffies divided by COUNT; 0 if COUNT is.

*PCT_CHANGE*
	From COUNT1 to COUNT2. A change from zero is *new*, and a field that one
	version lacks is *-*.

_KIND_*\_lb_success_count*
	Attempts to balance, less those counted as balanced or failed; at least 0.

_KIND_*\_lb_avg_pulled*
	Tasks gained for each of those.

## JSON

One object. In a diff, *tool* is "schedstat diff", and each number marked (2)
is an array of the two recordings' values.

*version*, *jiffies*, *duration_ns* (2)
	*duration_ns* is null for plain copies.

*highlights*, *notes*
	The sentences above the legend.

*lost*
	*cpus*, *domains* and *total*: how many were left out.

*summary*, *rows*
	The means, and each CPU followed by its domains. Each row has the keys
	below.

*name*, *cpu*, *mean_of* (2)
	"CPU3", "CPU3/MC", "mean" or "mean/MC"; the CPU's number, or in a summary
	how many CPUs it is the mean of.

*domain*, *level*, *width*, *span*
	A domain's name (its level before version 17), its level, how many CPUs it
	spans and, outside a summary, their list.

*counters*, *percent*, *avg_jiffies* (2)
	By field name.

*change_percent*
	In a diff, by field name: a number, "new", or null.

## CSV

A line for each field of each row: *cpu* (or "mean"), *domain*, *width*, *span*,
*field*, *count*, *percent*, *avg_jiffies* and *jiffies*. A diff has the last
four twice, as *count1*, *count2* and so on, and then *change_percent*. Notes go
to standard error.

# OVERHEAD

Nothing runs between the two snapshots. With kernel.sched_schedstats on, the
scheduler updates a few more counters at each switch and wakeup.

# LIMITS

Recording needs CONFIG_SCHEDSTATS. While kernel.sched_schedstats is off, only
*rq_cpu_time*, *run_delay* and *pcount* count; a report notes that.

A time slice enters *rq_cpu_time* when it ends, so a report names the CPUs that
never switched: they may have been idle or busy. A 32-bit field that wraps more
than once reads too low; the *imbalance* fields wrap soonest. A rebuild of the
domains cannot be seen in plain copies, or after a cpuset change, if the spans
stay the same and every count has regained its old value.

# EXAMPLES

Compare two runs:

	waitscope schedstat record -- ./before++
waitscope schedstat record -- ./after++
waitscope schedstat diff

On a machine without waitscope, with kernel.sched_schedstats=1:

	cat /proc/schedstat >before; sleep 10; cat /proc/schedstat >after

and then anywhere:

	waitscope schedstat report before after

# SEE ALSO

*waitscope*(8), *waitscope-latency*(8), *perf-sched*(1). The file format is in
_docs/schedstat-format.md_.
