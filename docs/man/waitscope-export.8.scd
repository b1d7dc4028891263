waitscope-export(8)

# NAME

waitscope-export - Prometheus metrics of scheduling delay, by cgroup or container

# SYNOPSIS

*waitscope export* [*--listen* _ADDR_:_PORT_ | *--textfile* _PATH_] [_options_]

# DESCRIPTION

Traces as *waitscope-why*(8) does, and keeps its figures as counters for Prometheus: how long each
cgroup's or container's tasks waited for a CPU, and where their time went. It serves them at
_/metrics_, or writes them to a file for node_exporter's textfile collector.

A scrape gets figures that are at most 250 ms old. With thousands of rows they may be older, since
making pages is held to a tenth of a CPU.

The server has no TLS and no authentication, and its labels name what runs on the machine, so it
listens on loopback unless told otherwise. It keeps 32 connections; one more closes the oldest, and
20 seconds of silence closes any. If more than two slow readers hold over 64 MB of pages, the oldest
are closed.

Once its programs are attached it gives up every capability but CAP_DAC_READ_SEARCH, with which it
reads the names of cgroups and containers. It also keeps CAP_BPF if the kernel demands that for
using loaded programs, and CAP_DAC_OVERRIDE if it could not otherwise write the textfile.

The source's _contrib_ directory has a systemd unit, _waitscope-export.service_, which runs it as an
unprivileged user, and queries and alerts in _waitscope.rules.yml_.

# OPTIONS

The options that choose tasks, *-d* and *-I* are in *waitscope*(8). It runs no command. The interval,
5 seconds by default, is how often it collects between scrapes, and writes the textfile.

*--listen* _ADDR_:_PORT_
	Serve here, not on 127.0.0.1:9849. _ADDR_ is an IPv4 address, an IPv6 address in brackets, or
	*localhost*. With port 0 it takes a free one, and prints it.

*--textfile* _PATH_
	Serve nothing, and replace this file in one step at each interval and at the end. A failure
	to write it at the start is fatal; later ones are reported, and leave the old file.

*--per-cgroup*
	A row for each cgroup of the cpu controller that has tasks. This is the default. A parent's
	row does not include its children's.

*--per-container*
	A row for each container, and *(host)* for all other tasks.

*--max-rows* _N_
	Give at most _N_ rows series of their own; 2000 by default. Further rows are added to
	*(other)* until there is room. With the default buckets, a row has 36 series.

*--expire* _TIME_
	Drop the series of a row that has had no task for _TIME_; 5m by default. Keep it longer than
	the time between scrapes, or a row's last figures may never be seen.

*--bucket-steps* *1*|*2*|*4*|*8*
	Histogram buckets to each doubling of the delay, from 1.024 us to 8.6 s. With 1, the
	default, a quantile is within a factor of 2; with 8, within 12.5%.

# FIELDS

A row's labels are *cgroup*, unless rows are by container, and *container* if it is in one. Under
Kubernetes it also has *namespace* and *pod*; scrape with *honor_labels: true* if the job sets those
labels too. A counter never goes back; a row that returns after it
has expired starts from 0.

*waitscope_delay_seconds*
	Histogram of the time from being ready to run until running, throttling included. A delay
	counts when it ends.

*waitscope_state_seconds_total*
	Thread time by *state*: *running*, *queued*, *throttled*, *io*, *blocked*, *sleeping* and
	*unknown*, as in *waitscope-why*(8). Waits that have not ended count too.

*waitscope_switches_total*
	Times that a thread was given a CPU.

*waitscope_recent_max_delay_seconds*
	The longest delay, ended or not, of the last 60 to 75 seconds. Scraping does not reset it.

*waitscope_lost_events_total*
	What could not be accounted for, by *cause*. It has no row labels.

*waitscope_rows*, *waitscope_folded_rows*
	How many rows have their own series, and how many went to *(other)* in the last interval for
	lack of room. *(other)* also takes what did not fit the kernel's tables.

*waitscope_build_info*
	1, with the label *version*.

# OVERHEAD

Each context switch costs what it does under *why*. Each interval and scrape costs time in proportion
to the threads and the rows. Memory follows the live threads and *--max-rows*. It runs at nice -10,
so as to keep up on a busy machine.

# EXAMPLES

Serve each container's figures to other machines:

	waitscope export --per-container --listen 0.0.0.0:9849

The 99th percentile of each row's delay:

```
histogram_quantile(0.99, rate(waitscope_delay_seconds_bucket[5m]))
```

The five rows that quotas hold back most, in CPUs:

```
topk(5, rate(waitscope_state_seconds_total{state="throttled"}[5m]))
```

# SEE ALSO

*waitscope*(8), *waitscope-why*(8), *waitscope-top*(8)
