#!/bin/sh
# SPDX-License-Identifier: BSD-2-Clause
# `record` beside perf sched record: cost for each switch, file size, losses, and reading.
# shellcheck source=tools/bench/lib.sh
. "$(dirname "$0")/lib.sh"

ours='waitscope record -o ours.data'
theirs='perf sched record -o perf.data'

# switch_cost NAME LOAD UNIT [MUST AIM]
switch_cost() {
	compare "record: added to a switch, $1" "$(added "${pin:-} $ours" "$2")" \
		'perf sched' "$(added "${pin:-} $theirs" "$2")" "$3" "${4:-}" "${5:-}"
	rm -f ./*.data ./*.old
}

# The load outlasts many buffers, so that the recorder's own work falls within the measurement.
pipe() {
	switch_cost pipe 'load pipe 100000 0 0' instr 0.25x 0.12x
}

instructions() {
	in_guest pipe -p perf
}

# On the load's CPU, the recorder's own work counts too.
native() {
	ROUNDS=3
	pin='taskset -c 0'
	switch_cost pipe 'load pipe 200000 0 0' ns
	ROUNDS=1
}

# size_of NAME LOAD: of a recording of the whole machine, for each switch in it.
size_of() {
	$ours -a -- sh -c "$2" >/dev/null 2>record.err
	switches=$(sed -n 's/.*wrote \([0-9]*\) switches.*/\1/p' record.err)
	figure "record: file size for each switch, $1" \
		"$(calc "$(stat -c %s ours.data) / $switches")" bytes 8 4
}

# speed_of NAME LOAD: the time to read that load, as size_of has just recorded it and as perf does.
speed_of() {
	$theirs -- sh -c "$2" >/dev/null 2>&1
	for view in latency timehist map; do
		peer=$(calc "$(took "sh -c 'perf sched $view -i perf.data >/dev/null 2>&1'") / 1e6")
		for file in ours perf; do
			time=$(took "sh -c 'waitscope $view -i $file.data >/dev/null 2>&1'")
			[ $file = ours ] && goal='0.33x 0.1x' || goal='1x 0.33x'
			# shellcheck disable=SC2086
			compare "$view -i $file.data: $1" "$(calc "$time / 1e6")" 'perf sched' "$peer" ms $goal
		done
	done
	rm perf.data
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
	speed_of 'parallel build' "$load"
}

messaging() {
	load='perf bench sched messaging -p -g 4 -l 1000'
	size_of messaging "$load"
	speed_of messaging "$load"
}

redis() {
	redis-server --port 0 --unixsocket "$scratch/redis" --save '' >/dev/null &
	server=$!
	sleep "$settle"
	load="redis-benchmark -s $scratch/redis -c 1 -n 100000 -t get"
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
