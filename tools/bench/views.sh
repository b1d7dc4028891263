#!/bin/sh
# SPDX-License-Identifier: BSD-2-Clause
# `timehist` and `map` beside perf's: speed and memory on a million switches.
# shellcheck source=tools/bench/lib.sh
. "$(dirname "$0")/lib.sh"

ms() { calc "$(took "$1" 2>/dev/null) / 1e6"; }

# Both tools record one run of the load, so that their files hold the same switches.
record_both() {
	waitscope record -a -o ours.data -- perf sched record -q -m 16M -o perf.data -- "$@" \
		>/dev/null 2>record.log || { cat record.log >&2 && false; }
	switches=$(waitscope map -i ours.data 2>/dev/null | wc -l)
}

# speeds NAME: prints speed in millions of switches a second.
speeds() {
	for view in timehist map; do
		peer=$(calc "$switches / $(ms "perf sched $view -i perf.data") / 1000")
		compare "$view: speed from our file, $1" \
			"$(calc "$switches / $(ms "waitscope $view -i ours.data") / 1000")" \
			perf "$peer" M/s 3x 10x
		compare "$view: speed from perf.data, $1" \
			"$(calc "$switches / $(ms "waitscope $view -i perf.data") / 1000")" \
			perf "$peer" M/s 1x 3x
	done
}

peak_mb() { measure "$@" 2>/dev/null | awk '{ print $3 / 1024 }'; }

pipe() {
	record_both load pipe 500000 0 0
	ROUNDS=3
	speeds pipe
	for view in timehist map; do
		figure "$view: memory, 1 million switches" \
			"$(peak_mb waitscope "$view" -i ours.data)" MB 64 32
	done
}

# A hundred and sixty tasks, on all CPUs.
messaging() {
	record_both perf bench sched messaging -p -g 4 -l 1000
	ROUNDS=3
	speeds messaging
}

all() {
	pipe
	messaging
}

bench_main "$@"
