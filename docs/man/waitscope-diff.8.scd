waitscope-diff(8)

# NAME

waitscope-diff - compare two saved reports

# SYNOPSIS

*waitscope diff* [_OPTION_...] _BEFORE_ _AFTER_

# DESCRIPTION

Compares two reports that *latency*, *why*, *func*, *profile* or *stat* saved
with *--json*. Both must come from the same tool and grouping. *-* is standard
input. It needs no privileges.

The text has a verdict, the main figures of the totals, the rows that changed
most, and the two histograms side by side, each drawn as shares of its own
samples. When the durations differ by more than 2%, counts and totals are also
shown per second.

Rows are matched by name, and by function where they have one. Ids change from
run to run, so threads or processes of one name count as one row. Rows are
ordered by the size of the difference, not its percentage: the difference in
rate if the durations differ, unless _BEFORE_ traced a command, whose work is
the same however long it takes.

A file may hold a series of reports, as *-I* writes them or as a JSON array.
They are added up, and percentiles come from the merged histograms. Indentation,
the order of keys, CRLF and a UTF-8 byte-order mark make no difference.

# VERDICT

It is *better*, *worse*, *mixed* or *no clear change*, with a sentence for each
figure behind it. Of these, less is better:

- the time waited for a CPU, and the 99th percentile of delay;
- a call's mean time, and its 99th percentile;
- if a command was traced, its duration, CPU time and time in the kernel.

A change counts above 10%, and that of a percentile above 15%. One run cannot
show its own noise, so measure a setting twice to learn it. Where *stat -r* saved
the spread, a change counts above three standard errors, and at least 1%.
A change in waiting of under 1% of the time on a CPU does not count.

The rows that rose and fell most are named too. If the totals hold while waiting
moves from one row to another, as with nice levels or weights, it is *mixed*.

# OPTIONS

*--fail-if* _CONDITION_
	Exit with 3 if the condition holds. May be repeated; one that holds is
	enough. Each outcome goes to standard error.

*--sort* _FIGURE_
	Order the rows by this figure, and show it.

*--top* _N_
	Show _N_ rows. The text has 10 by default, JSON and CSV all.

*-j*, *-x* _SEP_, *-o* _FILE_
	As in *waitscope*(8).

# CONDITIONS

A condition is a figure, one of *>*, *>=*, *<* and *<=*, and a limit. Quote it
for the shell. It is about the total, or with _FIGURE_*@*_ROW_ about one row.
_FIGURE_*/s* is the rate of a count or total; without it the durations play no
part.

[[ *Limit*
:[ *Is compared with*
|  +20%, -20%
:  the change, as a share of before
|  +5ms, -100
:  after less before
|  5ms, 100
:  after

A rise from zero exceeds any percentage. A figure that was not measured, such
as a percentile of no samples or an event that was not supported, is an error
and never a pass.

# FIGURES

A figure goes by its JSON key, with or without *\_ns*. The total also has
*elapsed*, the duration.

*latency*
	*delay*, *wakeup_delay*, *preempt_delay*, *wait* and *run*, each followed by
	*.count*, *.total*, *.min*, *.avg* or *.max*, and where it has a histogram
	*.p50*, *.p90*, *.p99* or *.p999*. *unfinished.delay*, *unfinished.wait* and
	*unfinished.run*. *delay.all*, which orders the rows, and *run.all* are the
	total plus the unfinished time.

*why*
	*time.wall*, *time.running*, *time.queued*, *time.throttled*, *time.io*,
	*time.blocked*, *time.sleeping* and *time.unknown*; *time.* may be left out.
	*time.waiting*, which orders the rows, is queued plus throttled. *delay* is
	as above. The heading names each report's cause.

*func*, *profile*
	*latency*, followed as *delay* is. *latency.total* orders *func*'s rows, and
	*self*, the time outside callees, *profile*'s.
	*unfinished.count* and *unfinished.total*; where *func* saved them,
	*split.on_cpu*, *split.queued* and *split.asleep*.

*stat*
	Each event that both reports count, and their metrics other than rates.
	*task-clock*, or else the first event in the alphabet, orders the rows.

# FIELDS

*BEFORE*, *AFTER*, *BEFORE/s*, *AFTER/s*
	The figure and its rate. "-" is unknown.

*CHANGE*
	In percent of before, or as a factor beyond a hundredfold. "new" is a rise
	from zero or a row that only _AFTER_ has; "gone" is a row that it lacks.

JSON is one object with these keys:

*of*, *group*
	The tool and grouping of the reports.

*before*, *after*
	Each has *file*, *target*, *duration_ns*, *reports*, *lost*, and for *why*
	*cause*.

*verdict*, *reasons*
	The word, or null if the reports have none of its figures; the sentences.

*total*, *rows*
	Each has *name*, *in* ("both", "before" or "after") and *figures*. A figure
	has *before*, *after* and *change*, a share that is null for a rise from
	zero. A count or total has the same three again under *per_second*. Times are
	nanoseconds.

*conditions*
	Each has *condition*, *before*, *after*, *change* and *failed*.

*notes*
	What the text prints at its end.

CSV has a line for each figure of each row: *name*, *figure*, *before*, *after*,
*change*, *per_second.before*, *per_second.after* and *per_second.change*.

# EXIT STATUS

0 if no condition holds, and 3 if one does. 1 if the reports cannot be read or
compared, or lack the value for a condition. 2 for a usage error, such as an
unknown figure or row.

# LIMITS

Percentiles are each within 7%, so allow for that in a limit.

Of a series, only the last report's unfinished time counts. The metrics of
*stat* cannot be added up, so they are unknown for a series and for a name that
several rows have.

A report that was saved with *--top* lacks rows. Their figures are unknown, not
zero, and a note says so.

# OVERHEAD

It traces nothing. It holds one file at a time in memory, and the figures of both.

# EXAMPLES

Does the benchmark wait less under SCHED_BATCH?

```
waitscope latency --json -o before.json -- ./benchmark
waitscope latency --json -o after.json -- chrt --batch 0 ./benchmark
waitscope diff before.json after.json
```

Fail a CI job if the tail grew by a fifth, or if one task ever waited 50 ms:

```
waitscope diff before.json after.json \\
    --fail-if 'delay.p99>+20%' --fail-if 'delay.max@nginx>50ms'
```

# SEE ALSO

*waitscope*(8), *waitscope-latency*(8), *waitscope-why*(8), *waitscope-func*(8),
*waitscope-profile*(8), *waitscope-stat*(8)
