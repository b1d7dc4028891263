#!/bin/sh
# SPDX-License-Identifier: BSD-2-Clause
# `top`: the CPU time of its own process, beside 1,000 and 10,000 threads that wake now and then.
# shellcheck source=tools/bench/lib.sh
. "$(dirname "$0")/lib.sh"

cpu_ns() { cut -d' ' -f1 "/proc/$(cat pid)/schedstat"; }

# cpu_use OPTION THREADS [MUST]
cpu_use() {
	tmux -S "socket$1$2" -f /dev/null new-session -d -x 132 -y 50 "echo \$\$ >pid; exec waitscope top $1"
	sleep 3
	before=$(cpu_ns)
	sleep 10
	figure "top: CPU use with $2 threads, $1" "$(calc "($(cpu_ns) - $before) / 1e8")" % "${3:-}"
	tmux -S "socket$1$2" send-keys q
}

# beside THREADS [MUST]: together they wake 2,000 times a second.
beside() {
	load crowd "$1" 100 $(($1 * 500)) 2>"crowd$1.log" &
	crowd=$!
	until [ -s "crowd$1.log" ]; do sleep 0.1; done
	cpu_use --per-process "$@"
	cpu_use --per-thread "$@"
	kill "$crowd"
}

all() {
	beside 1000 1
	beside 10000
}

bench_main "$@"
