#!/bin/sh
# SPDX-License-Identifier: BSD-2-Clause
# Every output of timehist, map, script, timeline and replay, at 1 and at 10 million switches.
# shellcheck source=tools/bench/lib.sh
. "$(dirname "$0")/lib.sh"

ms_of() {
	calc "$(took "sh -c '$1 >/dev/null 2>&1'") / 1e6"
}

# beside_perf 'OURS' 'THEIRS': from our file, and from perf's.
beside_perf() {
	peer=$(ms_of "perf sched -i perf.data $2")
	compare "$1: 1M switches" "$(ms_of "waitscope $1 -i ours.data")" "perf $2" "$peer" ms \
		0.33x 0.1x
	compare "$1: the same from perf.data" "$(ms_of "waitscope $1 -i perf.data")" "perf $2" \
		"$peer" ms 1x 0.33x
}

small() {
	waitscope record -o ours.data -- load pipe 500000 0 0 >/dev/null 2>&1
	perf sched record -o perf.data -- load pipe 500000 0 0 >/dev/null 2>&1
	beside_perf timehist timehist
	beside_perf 'timehist -s' 'timehist -s'
	beside_perf 'timehist -wMnV --state' 'timehist -wMnV --state'
	beside_perf map map
	beside_perf script script
	rm perf.data
}

large() {
	waitscope record -a -o ours.data -- \
		sh -c 'load pipe 2500000 0 0 & load pipe 2500000 1 1; wait' >/dev/null 2>&1
	for view in timehist 'timehist -s' 'timehist -sj' 'timehist -sx,' 'timehist --slower 1us -j' \
		map script 'script -j' 'script -D' 'timeline -o -'; do
		# shellcheck disable=SC2086 # a command and its options
		command time -f '%e %M' -o usage waitscope $view -i ours.data >/dev/null 2>&1
		read -r seconds kb <usage
		figure "$view: 10M switches" "$(calc "$seconds * 1000")" ms
		figure "$view: its memory" "$(calc "$kb / 1024")" MB 64 32
	done
	figure 'timeline: file size for each switch' \
		"$(calc "$(waitscope timeline -o - -i ours.data 2>/dev/null | wc -c) / 1e7")" bytes
}

# The recording's figure is the peer here: a replay should come close to it.
replay() {
	waitscope record -o ours.data -- load pipe 100000 0 0 >/dev/null 2>&1
	taskset -c 0 waitscope replay -r 1 -j -i ours.data | tr -d '"{}' | tr , '\n' >report
	# shellcheck disable=SC2046 # the recording's, then the round's
	set -- $(sed -n 's/^switches://p' report)
	compare 'replay: switches of a ping-pong' "$2" recording "$1" ''
}

all() {
	small
	large
	replay
}

bench_main "$@"
