#!/bin/sh
# SPDX-License-Identifier: BSD-2-Clause
# `offcpu` beside offcputime: cost for each switch, each output, and memory.
# shellcheck source=tools/bench/lib.sh
. "$(dirname "$0")/lib.sh"

# switch_cost NAME LOAD UNIT [MUST AIM]
switch_cost() {
	peer=$(added offcputime "$2")
	compare "offcpu: added to a switch, $1" "$(added 'waitscope offcpu' "$2")" \
		offcputime "$peer" "$3" "${4:-}" "${5:-}"
}

# Real-time priority makes every switch a block, which is what takes a stack.
switches() {
	switch_cost pipe 'load pipe 20000 0 0' instr 1x 0.5x
	load='chrt -f 1 load pipe 20000 0 0'
	switch_cost 'all blocking' "$load" instr 1x 0.5x
	compare "offcpu: the same, --wakers" "$(added 'waitscope offcpu --wakers' "$load")" \
		offcputime "$peer" instr
}

instructions() {
	in_guest switches -p offcputime
}

native() {
	ROUNDS=3
	switch_cost pipe 'load pipe 200000 0 0' ns
}

memory() {
	start_tracer 'waitscope offcpu'
	blocker tree 12 >/dev/null
	figure "offcpu: memory, 4,096 stacks" "$(calc "$(tracer_memory) / 1024")" MB
	stop_tracer
}

# From the end of the load to the exit, with 4,096 stacks: as many as offcputime is sure to hold.
# The load stays, since offcputime cannot name the frames of a process that has gone.
report_ms() {
	blocker tree 12 -w -s >/dev/null &
	blocker=$!
	start_tracer "$1 -p $blocker"
	kill -CONT "$blocker"
	until grep -q '^State:.T' "/proc/$blocker/status"; do sleep 0.1; done
	began=$(date +%s%N)
	kill -INT "$tracer_pid"
	wait "$tracer_pid" || true
	calc "($(date +%s%N) - $began) / 1e6"
	kill -CONT "$blocker"
	wait "$blocker"
}

median_report_ms() {
	for _ in 1 2 3; do report_ms "$1" && echo; done | median
}

outputs() {
	peer=$(median_report_ms 'offcputime --stack-storage-size 16384')
	for output in '' '--top 9999' -j '-x,' --folded '--flamegraph off.svg'; do
		compare "offcpu: to its report, $output" \
			"$(median_report_ms "waitscope offcpu $output")" offcputime "$peer" ms
	done
}

all() {
	instructions
	native
	outputs
	memory
}

bench_main "$@"
