#!/bin/sh
# SPDX-License-Identifier: BSD-2-Clause
# `top`: the CPU time of its own process, beside 1,000 threads that each wake twice a second.
# shellcheck source=tools/bench/lib.sh
. "$(dirname "$0")/lib.sh"

cpu_ns() { cut -d' ' -f1 "/proc/$(cat pid)/schedstat"; }

cpu_use() {
	tmux -S "socket$1" -f /dev/null new-session -d -x 132 -y 50 "echo \$\$ >pid; exec waitscope top $1"
	sleep 3
	before=$(cpu_ns)
	sleep 10
	figure "top: CPU use with 1000 threads, $1" "$(calc "($(cpu_ns) - $before) / 1e8")" % 1
	tmux -S "socket$1" send-keys q
}

all() {
	load crowd 1000 100 500000 2>crowd.log &
	crowd=$!
	until [ -s crowd.log ]; do sleep 0.1; done
	cpu_use --per-process
	cpu_use --per-thread
	kill "$crowd"
}

bench_main "$@"
