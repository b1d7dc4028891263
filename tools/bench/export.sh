#!/bin/sh
# SPDX-License-Identifier: BSD-2-Clause
# `export`: the time for a scrape of 1,000 and 10,000 cgroups, and its memory while cgroups come and go.
# shellcheck source=tools/bench/lib.sh
. "$(dirname "$0")/lib.sh"

with_cgroup() {
	parent=/sys/fs/cgroup
	[ ! -e $parent/cpu/cpu.shares ] || parent=$parent/cpu
	parent=$parent/waitscope-bench-$$
	mkdir "$parent"
	# Not under `set -e`, so that the cgroups go whatever happens.
	"$@" || status=$?
	find "$parent" -depth -type d -exec rmdir {} +
	return "${status:-0}"
}

scrape() {
	curl -sf --noproxy '*' -o page -w '%{time_total}\n' "$(grep -o 'http://.*' tracer.err)"
}

# many_cgroups N [MUST]
many_cgroups() {
	sleepers=
	seq -f "$parent/%g" "$1" | xargs mkdir
	for i in $(seq "$1"); do
		load cycle 1000 0 $(($1 * 500)) &
		echo $! >"$parent/$i/cgroup.procs"
		sleepers="$sleepers $!"
	done
	settle=2
	start_tracer 'waitscope export --listen 127.0.0.1:0 --max-rows 20000'
	before=$(cut -d' ' -f1 "/proc/$tracer_pid/schedstat")
	# Far enough apart that each scrape collects the figures and makes the page anew.
	seconds=$(for _ in $(seq 7); do sleep 1.5 && scrape; done | median)
	figure "export: a scrape of $(sed -n 's/^waitscope_rows //p' page) cgroups" \
		"$(calc "$seconds * 1000")" ms "${2:-}"
	figure "export: its own CPU time for each" \
		"$(calc "($(cut -d' ' -f1 "/proc/$tracer_pid/schedstat") - $before) / 7e6")" ms
	figure "export: its size" "$(calc "$(wc -c <page) / 1e6")" MB
	figure "export: memory" "$(calc "$(tracer_memory) / 1024")" MB
	stop_tracer
	# shellcheck disable=SC2086 # a list of pids
	kill $sleepers
	wait
}

churn() {
	start_tracer 'waitscope export --listen 127.0.0.1:0 -I 200 --expire 1s --max-rows 100'
	for round in 1 2 3; do
		for i in $(seq 2000); do
			mkdir "$parent/$round-$i"
			sh -c 'echo $$ >"$1/cgroup.procs"; exec true' sh "$parent/$round-$i"
			rmdir "$parent/$round-$i"
		done
		scrape >/dev/null
		figure "export: memory after $((round * 2000)) cgroups have ended" \
			"$(calc "$(tracer_memory) / 1024")" MB
	done
	stop_tracer
}

all() {
	with_cgroup many_cgroups 1000 100
	with_cgroup many_cgroups 10000
	with_cgroup churn
}

bench_main "$@"
