#!/bin/sh
# SPDX-License-Identifier: BSD-2-Clause
# `why` beside runqlat: cost for each switch, start-up, each output, and memory with many cgroups.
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
	ROUNDS=3
	load='load pipe 20000 0 0'
	switch_cost pipe "$load" instr 0.75x 0.5x
	compare "why: the same, outside the filter" "$(added "waitscope why -p $$" "$load")" \
		runqlat "$peer" instr
	switch_cost '100 runnable threads' 'chrt -f 1 trouble yield 100 500 0' instr 0.75x 0.5x
	switch_cost '100 runnable processes' 'chrt -f 1 trouble rivals 100 500 0' instr
}

# A first start also waits for the kernel, which an instruction clock would count: take the least.
start_cost() {
	for _ in 1 2 3; do
		measure waitscope "$1" -- true 2>/dev/null
		sleep "$settle"
	done | sort -g | awk 'NR == 1 { print $1 / 1e6 }'
}

start_up() {
	compare 'why: start to exit' "$(start_cost why)" latency "$(start_cost latency)" Minstr
}

# No peer reads a recording for this, so it stands beside our own simplest view.
outputs() {
	ROUNDS=3
	waitscope record -o pipe -- load pipe 500000 0 0 >/dev/null 2>&1
	waitscope record -o threads -- load crowd 2000 20 20000 >/dev/null 2>&1
	for file in pipe threads; do
		for output in '' -j '-x,' '-j -I 100ms' '-j --per-thread'; do
			compare "why: -i $file $output" \
				"$(calc "$(took "waitscope why -i $file $output 2>/dev/null") / 1e6")" latency \
				"$(calc "$(took "waitscope latency -i $file $output 2>/dev/null") / 1e6")" ms
		done
	done
}

native() {
	ROUNDS=3
	switch_cost pipe 'load pipe 300000 0 0' ns
	switch_cost '100 runnable threads' 'trouble yield 100 5000 0' ns
}

remove_cgroups() {
	# shellcheck disable=SC2086 # a list of pids
	kill $sleepers
	wait
	rmdir "$parent"/[0-9]* "$parent"
}

# Each cgroup has a process that wakes twice a second.
memory() (
	parent=/sys/fs/cgroup/cpu sleepers=''
	[ -e "$parent/cpu.shares" ] || parent=/sys/fs/cgroup
	parent=$parent/waitscope-bench-$$
	mkdir "$parent"
	trap remove_cgroups EXIT
	seq -f "$parent/%g" 1000 | xargs mkdir
	for number in $(seq 1000); do
		load cycle 100000 20 500000 &
		sleepers="$sleepers $!"
		echo $! >"$parent/$number/cgroup.procs"
	done
	start_tracer 'waitscope why --per-cgroup -I 1s'
	sleep 5
	figure 'why: memory, --per-cgroup with 1000 cgroups' "$(calc "$(tracer_memory) / 1024")" MB 64
	stop_tracer
	grep -q ' more rows are in the total' tracer.out
)

instructions() {
	in_guest switches -p runqlat -p chrt
	in_guest start_up
}

all() {
	instructions
	native
	outputs
	memory
}

bench_main "$@"
