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

# both 'FIGURE' 'OPTIONS' [MUST]: from start to exit.
both() {
	compare "stat: $1" "$(calc "$(took "waitscope stat -o ours.out $2") / 1e6")" 'perf stat' \
		"$(calc "$(took "perf stat -o perf.out $2") / 1e6")" ms "${3:-}"
}

# threads N [MUST]: without a MUST, they are too many for perf.
threads() {
	load crowd "$1" 1 1000000000 2>"crowd$1.log" &
	crowd=$!
	until [ -s "crowd$1.log" ]; do sleep 0.1; done
	# perf opens each event for each thread: three stay within common limits on descriptors.
	for format in '' '-x,' -j; do
		options="$format -a --per-thread -e task-clock,context-switches,page-faults -- true"
		if [ "${2:-}" ]; then
			both "$1 threads $format" "$options" "$2"
		else
			figure "stat: $1 threads $format" \
				"$(calc "$(took "waitscope stat -o ours.out $options") / 1e6")" ms
		fi
	done
	kill "$crowd"
	wait "$crowd" 2>/dev/null || true
}

native() {
	ROUNDS=3
	both "one command" "-e $events -- true"
	both "20 repeats" "-r 20 -e $events -- true"
	threads 5000 0.5x
	threads 20000
}

all() {
	in_guest cgroups -p perf
	native
}

bench_main "$@"
