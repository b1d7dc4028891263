waitscope-top(8)

# NAME

waitscope-top - a live view of who waits for a CPU, and why

# SYNOPSIS

*waitscope top* [_options_]

# DESCRIPTION

Shows the figures of *waitscope-why*(8) on the whole screen, anew for each interval. At the top, a
strip shows each CPU's queue over time. Below it are the containers, cgroups, processes or threads
that waited most, each with its time account and the cause.

It needs a terminal of at least 60x10; for a pipe or a log, use *waitscope latency -I 1s*. Colour is
never needed to read it, and *NO_COLOR* turns it off. Messages are held back until it ends.

# OPTIONS

The options that choose tasks, *-d* and *-I* are in *waitscope*(8). It runs no command. The interval is
1 second by default.

*--per-container*, *--per-cgroup*, *--per-process*, *--per-thread*, *--per-comm*
	The rows to begin with. The default is containers if any run and no tasks are named, and
	otherwise processes.

*--sort* _KEY_
	The order to begin with: *waiting* (the default), *share*, *running*, *queued*, *throttled*, *io*,
	*blocked*, *switch*, *max* or *name*.

# KEYS

*c*, *g*, *p*, *t*, *n*
	Group by container, cgroup, process, thread or task name. The table is empty for an interval,
	while the trace starts anew.

*<*, *>*, Left, Right, *s*
	Sort by the previous or the next column.

*/*
	Keep the rows whose name, or whose container's name, has the text that you type, in any
	case. Enter ends the text, and Esc clears it.

Up, Down, *k*, *j*, PgUp, PgDn, End, Home
	Choose a row. The cursor then stays with it as the order changes, until Home.

Enter
	Show the row's account, its causes, who held its CPU, and the histogram of its delays. If
	the histogram does not fit, the shortest delays share its first bar.

Space
	Pause, and go on. Rows can still be sorted, filtered and opened. The intervals that pass
	meanwhile are not shown.

*?*, *h*
	List the keys and marks.

*q*, Ctrl-C
	Quit.

# FIELDS

The first line has the time of day, the events *lost* since the start if there are any, and how long
all traced tasks waited in the interval.

The strip has a mark for each interval, the latest on the right. It stands for the mean number of
traced tasks that were queued on the CPU: *\_* under 0.001, then *.* from 0.001, *:* from 0.01, *+* from 0.1,
*#* from 0.5 and *@* from 2. The latest figure follows. Time throttled by a quota is not in it. If the
CPUs need more than a third of the screen, neighbours share a line, which shows their worst and
names it; *-C* picks out some.

Times in the table are sums over the row's threads, for one interval. Some columns appear only on a
wide screen, or while the table is sorted by them.

*WAITING*
	Time queued for a CPU or throttled by a quota.

*SHARE*
	That time, as a part of the time that the row wanted to run.

*RUNNING*, *QUEUED*, *THROTTL*, *I/O*, *BLOCKED*
	Those parts of the account.

*SWITCH*
	Times that a thread was given a CPU.

*MAX*
	The longest delay.

*ACCOUNT*
	The wall time as a bar: *#* running, *Q* queued, *T* throttled, *I* waiting for I/O, *B* blocked,
	*.* sleeping, *?* unknown.

*CAUSE*
	As *waitscope-why*(8) names it, followed by *+* if there is a second. Blank for none.

# OVERHEAD

Each context switch costs what it does under *why*. Each interval costs time in proportion to the
threads; a longer *-I* lowers that.

# EXAMPLES

The threads of one container:

	waitscope top --container redis --per-thread

Four CPUs of a large machine, four times a second:

	waitscope top -C 0-3 -I 250ms

# SEE ALSO

*waitscope*(8), *waitscope-why*(8), *waitscope-latency*(8), *waitscope-export*(8)
