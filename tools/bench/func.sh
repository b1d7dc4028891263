#!/bin/sh
# SPDX-License-Identifier: BSD-2-Clause
# `func` beside funclatency: cost for each call, start-up, and a thousand functions.
# shellcheck source=tools/bench/lib.sh
. "$(dirname "$0")/lib.sh"

kernel_function=__task_pid_nr_ns # getppid() calls it once
calls=100000

kernel_call() {
	load="calls getppid $calls"
	peer=$(added "funclatency $kernel_function" "$load" $calls)
	compare "func: added to a kernel call" \
		"$(added "waitscope func $kernel_function" "$load" $calls)" funclatency "$peer" instr \
		0.4x 0.28x
	for options in --per-thread --split '--attach kprobe.multi' '--attach kprobe'; do
		compare "func: the same, $options" \
			"$(added "waitscope func $kernel_function $options" "$load" $calls)" \
			funclatency "$peer" instr
	done
}

# Each tool is measured above an empty pair that is attached as its own is.
user_call() {
	load="calls ticks $calls" program=$(command -v calls)
	plain=$(added "empty-uprobes $program tick" "$load" $calls)
	multi=$(added "empty-uprobes $program tick multi" "$load" $calls)
	peer=$(calc "$(added "funclatency $program:tick" "$load" $calls) - $plain")
	figure "func: an empty uprobe pair" "$plain" instr
	figure "func: the same, through uprobe.multi" "$multi" instr
	compare "func: added to a user call, above that" \
		"$(calc "$(added "waitscope func $program:tick" "$load" $calls) - $multi")" \
		funclatency "$peer" instr 0.5x 0.3x
	compare "func: the same, --attach exits" \
		"$(calc "$(added "waitscope func $program:tick --attach exits" "$load" $calls) - $multi")" \
		funclatency "$peer" instr
}

# The shortest that funclatency traces for is a second, so both do, and that is taken off.
start_to_exit() {
	ours=$(took "waitscope func $1 -d 1")
	sleep "$settle"
	compare "func: start to exit, $2" "$(calc "$ours / 1e6 - 1000")" \
		funclatency "$(calc "$(took "funclatency -d 1 $1") / 1e6 - 1000")" ms 1x 0.5x
	sleep "$settle"
}

# How long the kernel's grace periods take depends on when they begin.
start_up() {
	ROUNDS=5 PAUSE=$settle
	start_to_exit $kernel_function 'kernel function, guest'
	start_to_exit "$(command -v calls):tick" 'user function, guest'
}

thousand() {
	ROUNDS=1
	globs='tcp_*,ip_*,inet_*,ip6_*,sock_*'
	count=$(waitscope func --list "$globs" | wc -l)
	figure "func: start to exit, $count functions" \
		"$(calc "$(took "waitscope func $globs -- true") / 1e6")" ms
	start_tracer "waitscope func $globs --per-comm -I 1s"
	figure "func: memory, the same by task" "$(calc "$(tracer_memory) / 1024")" MB 64
	stop_tracer
}

guest() {
	kernel_call
	user_call
	start_up
	thousand
}

all() {
	in_guest guest -p funclatency -p "$B/func/empty-uprobes"
	ROUNDS=5
	start_to_exit "$(command -v calls):tick" 'user function, native'
}

bench_main "$@"
