#!/bin/sh
# SPDX-License-Identifier: BSD-2-Clause
# `profile`, from start to report, beside `perf ftrace trace` of the same command to /dev/null.
# shellcheck source=tools/bench/lib.sh
. "$(dirname "$0")/lib.sh"

milliseconds() {
	calc "$(took "$1") / 1e6"
	sleep "$settle"
}

# We print while the kernel is being unpatched, so the report comes before the exit. perf's default
# buffer overruns on a longer command, which leaves it less to print; hence the row with -m.
start_to_report() {
	eval "measure $1" >/dev/null # fills the caches
	mkfifo report
	first=$(milliseconds "sh -c 'waitscope profile -o report -- $1 & head -n 1 report'")
	rm report
	whole=$(milliseconds "waitscope profile -- $1")
	peer=$(milliseconds "perf ftrace trace -- $1")
	compare "profile $2: start to report" "$first" 'perf ftrace' "$peer" ms 0.5x 0.2x
	compare "profile $2: start to exit" "$whole" 'perf ftrace' "$peer" ms
	compare "profile $2: the same, perf's buffer enlarged" "$whole" 'perf -m 128M' \
		"$(milliseconds "perf ftrace trace -m 128M -- $1")" ms
	echo 1408 >/sys/kernel/tracing/buffer_size_kb
}

commands() {
	start_to_report 'sleep 0.1' sleep
	start_to_report 'ls -lR /sys/devices' ls
}

all() {
	in_guest commands -p perf
}

bench_main "$@"
