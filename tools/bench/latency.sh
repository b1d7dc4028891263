#!/bin/sh
# SPDX-License-Identifier: BSD-2-Clause
# `latency` beside runqlat: cost for each switch, start-up, and memory.
# shellcheck source=tools/bench/lib.sh
. "$(dirname "$0")/lib.sh"

# switch_cost NAME LOAD
switch_cost() {
	compare "latency: added to a switch, $1" "$(added 'waitscope latency' "$2")" \
		runqlat "$(added runqlat "$2")" ns
}

# pipe_costs LOAD UNIT [MUST AIM MUST AIM]
pipe_costs() {
	peer=$(added runqlat "$1")
	compare "latency: added to a switch, pipe" "$(added 'waitscope latency' "$1")" \
		runqlat "$peer" "$2" "${3:-}" "${4:-}"
	compare "latency: the same, outside the filter" "$(added "waitscope latency -p $$" "$1")" \
		runqlat "$peer" "$2" "${5:-}" "${6:-}"
}

pipe() {
	ROUNDS=3
	load='load pipe 10000 0 0'
	pipe_costs "$load" instr 0.4x 0.25x 0.2x 0.15x
	for options in --per-cpu '--hist delay,wait,run' '--from waking'; do
		compare "latency: the same, $options" "$(added "waitscope latency $options" "$load")" \
			runqlat "$peer" instr
	done
}

with_redis() {
	redis-server --port 0 --unixsocket "$scratch/redis" --save '' >/dev/null &
	redis=$!
	sleep "$settle"
	"$@"
	kill "$redis"
	wait "$redis"
}

# The running tracer's time, in its programs and its own process, and how often the programs ran.
tracer_time() {
	cat "/proc/$tracer_pid/schedstat" "/proc/$tracer_pid"/fdinfo/* |
		awk 'NR == 1 { ns = $1 } /^run_time_ns/ { ns += $2 } /^run_cnt/ { runs += $2 }
			END { printf "%.0f %.0f\n", ns, runs }'
}

# accounted 'TRACER' 'LOAD' DISPATCH: the kernel's account of the tracer's cost for each switch,
# plus DISPATCH for each call of a program; then the calls for each switch.
accounted() {
	start_tracer "$1"
	echo 1 >/proc/sys/kernel/bpf_stats_enabled
	echo "$(tracer_time) $(eval "measure $2") $(tracer_time)" |
		awk -v dispatch="$3" '{ print ($6 - $1 + ($7 - $2) * dispatch) / $4, ($7 - $2) / $4 }'
	echo 0 >/proc/sys/kernel/bpf_stats_enabled
	stop_tracer
}

accounted_cost() {
	compare "latency: added to a switch, $1" \
		"$(accounted 'waitscope latency' "$2" "$dispatch" | median)" \
		runqlat "$(accounted runqlat "$2" "$dispatch" | median)" instr 0.4x 0.25x
}

# These loads switch a different number of times in each run, which would drown a difference of
# elapsed times. The kernel's account lacks the cost of calling a program; the pipe load gives that.
loads() {
	load='load pipe 10000 0 0'
	dispatch=$(echo "$(added 'waitscope latency' "$load") $(accounted 'waitscope latency' "$load" 0)" |
		awk '{ print ($1 - $2) / $3 }')
	accounted_cost messaging 'perf bench sched messaging -t -g 4 -l 100'
	accounted_cost 'thread storm' 'load storm 10000'
	with_redis accounted_cost redis "redis-benchmark -s $scratch/redis -c 1 -n 10000 -t get"
}

instructions() {
	in_guest pipe -p runqlat
	in_guest loads -p runqlat -p perf -p redis-server -p redis-benchmark
}

# On one CPU, since times across two vary by more than the tracers cost.
native() {
	ROUNDS=9
	taskset -p 1 $$ >/dev/null
	pipe_costs 'load pipe 100000 0 0' ns
	switch_cost 'thread storm' 'load storm 30000'
	with_redis switch_cost redis "redis-benchmark -s $scratch/redis -c 1 -n 30000 -t get"
}

start_up() {
	ROUNDS=21
	# With an interval of 0, runqlat attaches, prints once and leaves.
	for PAUSE in 0.2 0; do
		compare "latency: start to exit, $PAUSE s after the last run" \
			"$(calc "$(took 'waitscope latency -- true') / 1e6")" \
			runqlat "$(calc "$(took 'runqlat 0 1') / 1e6")" ms 1.5x 0.5x
	done
}

# memory_with THREADS [MUST AIM]
memory_with() {
	load crowd "$1" 100000 500000 2>crowd.log &
	crowd=$!
	until [ -s crowd.log ]; do sleep 0.1; done
	start_tracer 'waitscope latency -I 200ms'
	figure "latency: memory, $1 threads" "$(calc "$(tracer_memory) / 1024")" MB "${2:-}" "${3:-}"
	stop_tracer
	kill "$crowd"
	wait "$crowd" 2>/dev/null || true
	rm crowd.log
}

memory() {
	memory_with 1000 32 16
	memory_with 10000
}

all() {
	instructions
	start_up
	memory
	native
}

bench_main "$@"
