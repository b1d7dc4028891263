#!/bin/sh
# SPDX-License-Identifier: BSD-2-Clause
# `schedstat report` and `diff` through every output, on made-up snapshots of large machines.
# shellcheck source=tools/bench/lib.sh
. "$(dirname "$0")/lib.sh"

# snapshots CPUS: two of version 17, where each CPU has domains of 32, 128 and all CPUs.
snapshots() {
	awk -v cpus="$1" '
	function counters(count, n,  text) {
		while (count--)
			text = text " " int((n + rand() / 2) * 1e6)
		return text
	}
	function mask(cpu, width,  base, text) {
		for (base = 0; base < cpus; base += 32)
			text = (int(base / width) == int(cpu / width) ? "ffffffff" : "00000000") \
				(base ? "," : "") text
		return text
	}
	BEGIN {
		for (n = 1; n <= 2; n++) {
			print "version 17\ntimestamp " n * 1000
			for (cpu = 0; cpu < cpus; cpu++) {
				print "cpu" cpu counters(9, n)
				print "domain0 MC " mask(cpu, 32) counters(45, n)
				print "domain1 PKG " mask(cpu, 128) counters(45, n)
				print "domain2 NUMA " mask(cpu, cpus) counters(45, n)
			}
		}
	}' >pair
}

all() {
	for cpus in 1024 8192; do
		snapshots $cpus
		[ $cpus = 1024 ] && must=1000 || must=
		for action in 'report pair' 'diff pair pair'; do
			for format in '' -j '-x,'; do
				time=$(took "waitscope schedstat $action $format -o /dev/null")
				figure "schedstat ${action%% *} $format: $cpus CPUs" \
					"$(calc "$time / 1e6")" ms "$must"
			done
		done
	done
}

bench_main "$@"
