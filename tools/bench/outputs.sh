#!/bin/sh
# SPDX-License-Identifier: BSD-2-Clause
# The cost of each output of a report with a row for each of many threads, in CPU time.
# shellcheck source=tools/bench/lib.sh
. "$(dirname "$0")/lib.sh"

# cpu_ms 'COMMAND': its median user and system time, of three runs.
cpu_ms() {
	for _ in 1 2 3; do
		bash -c "TIMEFORMAT='%3U %3S'; time $1 >/dev/null 2>&1" 2>&1
	done | awk '{ print ($1 + $2) * 1000 }' | median
}

# perf mounts tracefs, which must not outlast it.
from_files() {
	waitscope record -o ours.data -- load storm "$1" >/dev/null 2>&1
	unshare -m perf sched record -m 16M -o perf.data -- load storm "$1" >/dev/null 2>&1
	peer=$(cpu_ms 'perf sched latency -p -i perf.data')
	for output in '--top 10' '--top 1000000' '-x,' --json; do
		compare "$1 rows from a file, $output" \
			"$(cpu_ms "waitscope latency -i ours.data --per-thread $output")" \
			'perf sched' "$peer" ms
	done
}

# The CPU time that the tracer uses for the load and for its reports, beyond that of an empty run.
tracer_ms() {
	for threads in 0 "$2"; do
		bash -c "TIMEFORMAT='%3U %3S'; time sh -c 'echo \$\$ >pid; exec $1 >/dev/null 2>&1'" 2>&1 &
		sleep 0.6
		load storm "$threads" >/dev/null
		kill -INT "$(cat pid)"
		wait
	done | awk '{ ms = ($1 + $2) * 1000 - ms } END { print ms }'
}

# runqlat keeps 10,240 rows at most, with a histogram each and no statistics.
live() {
	peer=$(tracer_ms 'runqlat -L' "$1")
	for output in '--top 1000000' '-x,' --json '--json -I 100ms'; do
		ms=$(tracer_ms "waitscope latency --comm load --per-thread $output" "$1")
		if [ "$1" -le 10000 ]; then
			compare "$1 rows live, $output" "$ms" 'runqlat -L' "$peer" ms
		else
			figure "$1 rows live, $output" "$ms" ms
		fi
	done
}

all() {
	for rows in 1000 10000 100000; do from_files $rows; done
	# Fewer rows vanish in the noise of start-up.
	for rows in 10000 100000; do live $rows; done
}

bench_main "$@"
