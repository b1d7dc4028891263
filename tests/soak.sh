#!/bin/sh
# SPDX-License-Identifier: BSD-2-Clause
# Long stress in a 4 GB guest: tests/soak.sh [STEP...]. MINUTES sets the churn's length (20).
set -u

if [ ! -e /command ]; then
	exec "$(dirname "$0")/../tools/guest" -m 4G -t $((${MINUTES:-20} * 60 + 7200)) -f "$0" \
		-p bpftool -p jq -p prlimit 6.12 "MINUTES=${MINUTES:-20} sh /work/soak.sh $*"
fi
cd /tmp || exit

passed=0 failed=0
check() {
	what=$1
	shift
	if "$@" >/dev/null; then passed=$((passed + 1)); else failed=$((failed + 1)) what="FAILED: $what"; fi
	echo "$what"
}

# start NAME ARGUMENT...: runs waitscope in the background, into NAME and NAME.err, until it traces.
start() {
	name=$1
	shift
	waitscope "$@" >"$name" 2>"$name.err" &
	until grep -qs tracing "$name.err" || ! kill -0 $!; do sleep 0.2; done
}

slices() { jq -n '[inputs | .total.delay.count + .lost.total] | add' "$1"; }
anonymous_kb() { awk '/^RssAnon/ { print $2 }' "/proc/$1/status"; }

storms() {
	echo 1000 >/proc/sys/kernel/pid_max
	# shellcheck disable=SC2016 # the traced shell expands it
	waitscope latency -j --per-thread -- sh -c \
		'load storm 5000 & for i in $(seq 500); do /bin/true; done; wait' >storm 2>/dev/null
	check "fork and exec storms with reused tids: a row for each task" \
		jq -e '(.rows | length) == 5503 and .lost.total == 0' storm
	echo 4194304 >/proc/sys/kernel/pid_max
}

many_threads() {
	echo 4194304 >/proc/sys/kernel/pid_max
	echo 300000 >/proc/sys/kernel/threads-max
	echo 1000000 >/proc/sys/vm/max_map_count
	echo 1 >/proc/sys/vm/overcommit_memory
	start grown latency -j --comm load
	grown=$!
	prlimit --nproc=300000 load crowd 100000 1 2000000000 2>crowd.log &
	crowd=$!
	until [ -s crowd.log ]; do sleep 1; done
	cat crowd.log
	free=$(awk '/^MemFree/ { print $2 }' /proc/meminfo)
	start found latency -j --comm load
	echo "100,000 threads: started among them, it takes $(((free - $(awk '/^MemFree/ { print $2 }' /proc/meminfo)) / 1024)) MB"
	kill -INT $! $grown
	wait $! $grown
	kill $crowd
	wait $crowd 2>/dev/null
	check "100,000 threads that were there at the start" \
		jq -e '.rows[0].threads == 100001 and .lost.total == 0' found
	check "100,000 threads that came later" \
		jq -e '.total.delay.count > 100000 and .lost.total == 0' grown
}

churn_once() {
	mkdir "/sys/fs/cgroup/soak$1"
	sh -c "echo \$\$ >/sys/fs/cgroup/soak$1/cgroup.procs; exec load storm 20" >/dev/null
	until rmdir "/sys/fs/cgroup/soak$1" 2>/dev/null; do sleep 0.01; done
	[ $(($1 % 100)) -ne 0 ] || for online in 0 1; do echo $online >/sys/devices/system/cpu/cpu1/online; done
}

# Cgroups come and go, a CPU too, and one of several tracers is stopped and continued.
churn() {
	start whole latency -j --comm load
	whole=$!
	start paused latency -j --comm load -I 1s
	paused=$!
	start by_cgroup latency -j --comm load -I 1s --per-cgroup --top 1
	by_cgroup=$!
	start why why -j -I 5s --per-cgroup --top 1
	why=$!
	round=0 began=$(date +%s) early=
	while [ $(($(date +%s) - began)) -lt $((MINUTES * 60)) ]; do
		round=$((round + 1))
		churn_once $round
		case $((round % 40)) in 10) kill -STOP $paused ;; 30) kill -CONT $paused ;; esac
		[ "$early" ] || [ $(($(date +%s) - began)) -lt $((MINUTES * 15)) ] ||
			early=$(($(anonymous_kb $whole) + $(anonymous_kb $by_cgroup) + $(anonymous_kb $why)))
	done
	late=$(($(anonymous_kb $whole) + $(anonymous_kb $by_cgroup) + $(anonymous_kb $why)))
	kill -CONT $paused
	kill -INT $whole $paused $by_cgroup $why
	wait
	check "memory is flat over $round rounds: $early kB, then $late kB" [ "$late" -lt $((early + 1024)) ]
	check "every thread of the churn is counted" jq -e ".rows[0].threads == $round * 21" whole
	check "intervals by cgroup equal the whole" [ "$(slices by_cgroup)" = "$(slices whole)" ]
	check "a stopped and continued tracer equals the whole" [ "$(slices paused)" = "$(slices whole)" ]
	check "every cgroup kept its name" sh -c '! grep -q "(cgroup " by_cgroup'
}

hardships() {
	mkdir -p full
	mount -t tmpfs -o size=16k none full
	for command in 'latency -j -I 10ms' 'record -- load pipe 200000'; do
		# shellcheck disable=SC2086 # a list of words
		set -- $command
		tool=$1
		shift
		waitscope "$tool" -o full/file "$@" >/dev/null 2>err
		check "$tool says that the disk is full" grep -q 'No space left' err
		rm -f full/*
	done
	umount full
	check "a closed pipe ends it" sh -c 'waitscope timehist 2>/dev/null | head -1'
	echo +memory >/sys/fs/cgroup/cgroup.subtree_control
	mkdir /sys/fs/cgroup/capped
	echo 32M >/sys/fs/cgroup/capped/memory.max
	check "latency works within 32 MB" sh -c \
		'echo $$ >/sys/fs/cgroup/capped/cgroup.procs; exec waitscope latency load storm 5000 2>&1'
	rmdir /sys/fs/cgroup/capped
}

signals() {
	for command in latency why offcpu 'func vfs_read' profile stat 'record -o file' 'schedstat record'; do
		for delay in 0.02 0.1 0.2 0.4 0.7 1 1.5 2.5; do
			# shellcheck disable=SC2086 # a list of words
			waitscope $command -- sleep 1000 >/dev/null 2>&1 &
			sleep $delay
			kill -TERM $!
			sleep 0.02
			kill -TERM $! 2>/dev/null
			wait $! 2>/dev/null
		done
	done
	check "no workload outlives a signal" sh -c '! pidof sleep waitscope'
}

settings() {
	(cd /sys/kernel/tracing && cat current_tracer tracing_on set_ftrace_pid \
		set_ftrace_filter max_graph_depth trace_options kprobe_events uprobe_events && ls instances)
	cat /proc/sys/kernel/sched_schedstats
	find /sys/fs/cgroup -type d
	bpftool prog show | grep -v '^[[:space:]]' | sed 's/^[0-9]*//'
}

before=$(settings)
dmesg -c >/dev/null
[ $# -gt 0 ] || set -- storms hardships signals churn many_threads
for step in "$@"; do "$step"; done
sleep 2
check "nothing is left behind" [ "$(settings)" = "$before" ]
check "the kernel's log is clean" sh -c '! dmesg | grep -E "WARNING:|BUG:|Oops"'
echo "soak: $passed passed, $failed failed"
[ "$failed" -eq 0 ]
