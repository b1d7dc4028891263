#!/bin/sh
# SPDX-License-Identifier: BSD-2-Clause
# `why` beside runqlat: cost for each switch, and memory with many cgroups.
# shellcheck source=tools/bench/lib.sh
. "$(dirname "$0")/lib.sh"

# switch_cost NAME LOAD UNIT [MUST AIM]
switch_cost() {
	peer=$(added runqlat "$2")
	compare "why: added to a switch, $1" "$(added 'waitscope why' "$2")" runqlat "$peer" \
		"$3" "${4:-}" "${5:-}"
}

# Real-time priority makes the yielding threads take turns, so that each waits for all the others.
switches() {
	load='load pipe 20000 0 0'
	switch_cost pipe "$load" instr 0.75x 0.5x
	compare "why: the same, outside the filter" "$(added "waitscope why -p $$" "$load")" \
		runqlat "$peer" instr
	switch_cost '100 runnable threads' 'chrt -f 1 trouble yield 100 500 0' instr 0.75x 0.5x
}

native() {
	ROUNDS=3
	switch_cost pipe 'load pipe 300000 0 0' ns
	switch_cost '100 runnable threads' 'trouble yield 100 5000 0' ns
}

# Each cgroup has a process that wakes twice a second. The guest takes them all down with it.
cgroups() {
	echo +cpu >/sys/fs/cgroup/cgroup.subtree_control
	for number in $(seq 1000); do
		mkdir "/sys/fs/cgroup/$number"
		load cycle 100000 100 500000 &
		echo $! >"/sys/fs/cgroup/$number/cgroup.procs"
	done
	settle=3
	start_tracer 'waitscope why --per-cgroup -I 1s'
	figure 'why: memory, --per-cgroup with 1000 cgroups' "$(calc "$(tracer_memory) / 1024")" MB 64
	settle=0
	stop_tracer
	grep -q ' more rows are in the total' tracer.out
}

instructions() {
	in_guest switches -p runqlat -p chrt
}

memory() {
	in_guest cgroups
}

all() {
	instructions
	native
	memory
}

bench_main "$@"
