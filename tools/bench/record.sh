#!/bin/sh
# SPDX-License-Identifier: BSD-2-Clause
# `record` beside perf sched record: cost for each switch, file size, losses, and reading.
# shellcheck source=tools/bench/lib.sh
. "$(dirname "$0")/lib.sh"

ours='waitscope record -o ours.data'
theirs='perf sched record -o perf.data'

# switch_cost NAME LOAD UNIT [MUST AIM]: of recording all tasks, and only the load's.
switch_cost() {
	peer=$(added "${pin:-} $theirs" "$2")
	compare "record: added to a switch, $1" "$(added "${pin:-} $ours" "$2")" \
		'perf sched' "$peer" "$3" "${4:-}" "${5:-}"
	compare "record --comm: added to a switch, $1" "$(added "${pin:-} $ours --comm load" "$2")" \
		'perf sched' "$peer" "$3"
	rm -f ./*.data ./*.old
}

# The load outlasts many buffers, so that the recorder's own work falls within the measurement.
# As a batch task it has one wakeup for each switch; else their number changes from run to run.
pipe() {
	switch_cost pipe 'chrt -b 0 load pipe 60000 0 0' instr 0.25x 0.12x
}

instructions() {
	in_guest pipe -p perf
}

# On the load's CPU, the recorder's own work counts too.
native() {
	pin='taskset -c 0'
	switch_cost pipe 'chrt -b 0 load pipe 200000 0 0' ns
}

# size_of NAME LOAD: of a recording of the whole machine, for each switch in it.
size_of() {
	$ours -a -- sh -c "$2" >/dev/null 2>record.err
	switches=$(sed -n 's/.*wrote \([0-9]*\) switches.*/\1/p' record.err)
	figure "record: file size for each switch, $1" \
		"$(calc "$(stat -c %s ours.data) / $switches")" bytes 8 4
}

ms() { calc "$(took "$*") / 1e6"; }

# speed_of NAME LOAD: the time to read that load, as size_of has just recorded it and as perf does.
speed_of() {
	$theirs -- sh -c "$2" >/dev/null 2>&1
	for view in latency timehist map; do
		peer=$(ms perf sched $view -i perf.data)
		compare "$view -i ours.data: $1" "$(ms waitscope $view -i ours.data)" \
			'perf sched' "$peer" ms 0.33x 0.1x
		compare "$view -i perf.data: $1" "$(ms waitscope $view -i perf.data)" \
			'perf sched' "$peer" ms 1x 0.33x
	done
	rm perf.data
}

outputs_of() {
	for output in '' -j '-x,' '--per-thread -I 10ms' '-A -I 10ms -j'; do
		figure "latency -i $output: $1" "$(ms waitscope latency -i ours.data "$output")" ms
	done
}

memory_of() {
	command time -f %M -o peak waitscope latency -i ours.data >/dev/null
	figure "latency -i: memory, $1" "$(calc "$(cat peak) / 1024")" MB 64 32
}

ping_pong() {
	size_of ping-pong 'load pipe 500000 0 0'
	speed_of '1M switches, ping-pong' 'load pipe 500000 0 0'
	memory_of '1M switches'
}

build() {
	load="MAKEFLAGS= timeout 10 make -C $top -j8 B=$scratch/build all; rm -r $scratch/build"
	size_of 'parallel build' "$load"
	ROUNDS=9
	speed_of 'parallel build' "$load"
	outputs_of 'parallel build'
	ROUNDS=1
}

messaging() {
	load='perf bench sched messaging -p -g 4 -l 500'
	size_of messaging "$load"
	speed_of messaging "$load"
}

redis() {
	redis-server --port 0 --unixsocket "$scratch/redis" --save '' >/dev/null &
	server=$!
	sleep "$settle"
	load="redis-benchmark -s $scratch/redis -c 1 -n 50000 -t get"
	size_of redis "$load"
	speed_of redis "$load"
	kill "$server"
	wait "$server"
}

flat_out() {
	$ours -a -- sh -c 'load pipe 2500000 0 0 & load pipe 2500000 1 1; wait' >/dev/null 2>&1
	figure 'record: events lost, two CPUs switching flat out' \
		"$(waitscope latency -i ours.data -j | sed 's/.*"overflow": *\([0-9]*\).*/\1/')" '' 0
	memory_of '10M switches'
	outputs_of '10M switches'
}

all() {
	instructions
	native
	ping_pong
	build
	messaging
	redis
	flat_out
}

bench_main "$@"
