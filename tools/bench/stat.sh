#!/bin/sh
# SPDX-License-Identifier: BSD-2-Clause
# `stat` beside perf stat: cost for each switch by cgroup, and start-up by thread.
# shellcheck source=tools/bench/lib.sh
. "$(dirname "$0")/lib.sh"

# Both count perf's default events for a machine without a PMU.
events=task-clock,context-switches,cpu-migrations,page-faults

# In a guest, whose cgroups go with it. Every switch of the load is from one cgroup to another.
cgroups() {
	echo +cpu >/sys/fs/cgroup/cgroup.subtree_control
	names=$(seq 100 | sed 's/^/ring/' | xargs | tr ' ' ,)
	dirs=$(seq 100 | sed 's|^|/sys/fs/cgroup/ring|' | xargs)
	echo "$dirs" | xargs mkdir
	load="chrt -f 1 cgroup-ring 500 $dirs"
	ours=$(added "waitscope stat --per-cgroup -e $events" "$load")
	compare "stat: added to a switch, 100 cgroups" "$ours" 'perf stat' \
		"$(added "perf stat -a -e $events --for-each-cgroup $names" "$load")" instr 0.5x
}

threads() {
	ROUNDS=5
	load crowd 5000 1 1000000000 2>crowd.log &
	crowd=$!
	until [ -s crowd.log ]; do sleep 0.1; done
	# perf opens each event for each thread: three stay within common limits on descriptors.
	events=task-clock,context-switches,page-faults
	compare "stat: start to exit, 5000 threads" \
		"$(calc "$(took "waitscope stat -a --per-thread -e $events -- true") / 1e6")" 'perf stat' \
		"$(calc "$(took "perf stat -a --per-thread -e $events -o perf.out -- true") / 1e6")" ms 0.5x
	kill "$crowd"
	wait "$crowd" 2>/dev/null || true
}

all() {
	in_guest cgroups -p perf
	threads
}

bench_main "$@"
