# SPDX-License-Identifier: BSD-2-Clause
# shellcheck shell=sh
# What the benchmarks share. Each NAME.sh sources this, defines functions, and ends with
# `bench_main "$@"`, which calls the function named on the command line, or `all`.
set -eu

if [ -e /command ] && [ -e /init ]; then
	settle=10 # a guest's sleep is free
else
	settle=0.5
	top=$(realpath "$(dirname "$0")/../..")
	B=$(realpath "${B:-$top/build}")
	export B PATH="$B/bin:$PATH:/usr/sbin"
fi

bench_main() {
	scratch=$(mktemp -d)
	trap 'rm -rf "$scratch"' EXIT
	script=$(realpath "$0")
	cd "$scratch"
	"${@:-all}"
}

# in_guest FUNCTION [OPTION...]: calls it in a 6.12 guest where a nanosecond is one instruction.
# The options are those of tools/guest, such as -p runqlat.
in_guest() {
	function=$1
	shift
	"$top/tools/guest" -i -t 1500 -f "$script" -f "$top/tools/bench/lib.sh" "$@" 6.12 \
		"sh /work/$(basename "$script") $function"
}

calc() { awk "BEGIN { printf \"%.4f\", $* }"; }

# The median of the first column of standard input.
median() {
	sort -g | awk '{ v[NR] = $1 } END { print v[int((NR + 1) / 2)] }'
}

# start_tracer 'COMMAND' starts it in the background and gives it time to attach; '' is none.
start_tracer() {
	tracer_pid=
	[ "$1" ] || return 0
	sh -c "exec $1" >tracer.out 2>tracer.err &
	tracer_pid=$!
	sleep "$settle"
	kill -0 "$tracer_pid" || { cat tracer.err >&2 && false; }
}

stop_tracer() {
	[ "$tracer_pid" ] || return 0
	kill -INT "$tracer_pid"
	wait "$tracer_pid" || true
	# The kernel frees its programs and maps afterwards.
	sleep "$settle"
}

# under 'TRACER' 'LOAD': prints what `measure` does for the load while the tracer runs.
under() {
	start_tracer "$1"
	eval "measure $2"
	stop_tracer
}

# added 'TRACER' 'LOAD' [EVENTS]: the nanoseconds (in a guest, instructions) that the tracer adds to
# each of the load's EVENTS, by default its context switches. The tracer's own process counts too
# when it shares the load's CPU, as in a guest. Natively, set ROUNDS to take a median.
added() {
	for _ in $(seq "${ROUNDS:-1}"); do
		echo "$(under '' "$2") $(under "$1" "$2")"
	done | awk -v events="${3:-0}" '{ print ($4 - $1) / (events ? events : $5) }' | median
}

# took 'COMMAND': the median nanoseconds from start to exit, over ROUNDS runs. Each follows a pause,
# since a tracepoint that has just been let go waits for a grace period before it is used again.
took() {
	for _ in $(seq "${ROUNDS:-1}"); do
		sleep "${PAUSE:-0.2}"
		eval "measure $1"
	done | median
}

# The kB that the running tracer holds: its resident pages and its BPF maps, each counted once.
tracer_memory() {
	cat "/proc/$tracer_pid/status" "/proc/$tracer_pid/smaps" "/proc/$tracer_pid"/fdinfo/* 2>/dev/null |
		awk '/^VmRSS:/ { kb += $2 }
			/^[0-9a-f]+-[0-9a-f]+ / { map = /bpf-map/ }
			/^Rss:/ && map { kb -= $2 }
			/^memlock:/ { kb += $2 / 1024 }
			END { print int(kb) }'
}

# compare 'FIGURE' OURS 'PEER' THEIRS UNIT [MUST AIM]: prints ours as a multiple of the peer's.
compare() {
	printf '%-52s %8.1f %-5s %-12s %8.1f  %5.2fx  %s\n' "$1" "$2" "$5" "$3" "$4" \
		"$(calc "$2 / $4")" "${6:+must $6, aim ${7:--}}"
}

# figure 'FIGURE' VALUE UNIT [MUST AIM]: prints one that has no peer.
figure() {
	printf '%-52s %8.1f %-5s %29s  %s\n' "$1" "$2" "$3" '' "${4:+must $4, aim ${5:--}}"
}
