#!/bin/sh
# SPDX-License-Identifier: BSD-2-Clause
# Long stress of every tool in a 4 GB guest: tests/soak.sh [STEP...]. MINUTES sets the churn's
# length (20). KEEP names a directory for the reports and messages of the checks that fail.
# shellcheck disable=SC2086,SC2046,SC2016,SC2094 # lists of words; inner shells; $tool is no file
set -u

if [ ! -e /command ]; then
	exec "$(dirname "$0")/../tools/guest" -m 4G -t $((${MINUTES:-20} * 60 + 7200)) -f "$0" \
		-f /lib/terminfo/v ${KEEP:+-o "$KEEP"} -p bpftool -p jq -p prlimit -p script 6.12 \
		"MINUTES=${MINUTES:-20} sh /work/soak.sh $*"
fi
export TERM=vt100 TERMINFO=/work
mkdir /dev/pts && mount -t devpts devpts /dev/pts
cd /tmp && mkfifo keyboard || exit

reporters='latency why offcpu stat func'
streams='record timehist map script timeline'

command_of() {
	case $1 in
	stat) echo stat -e cs ;;
	func) echo func kernel_clone ;;
	profile) echo profile -T kernel_clone ;;
	record | timeline) echo "$1 -o -" ;;
	*) echo "$1" ;;
	esac
}

# for_a_while TOOL WORKLOAD: export alone runs none.
for_a_while() { [ "$1" = export ] && echo '-d 100ms' || echo "-- $2"; }

passed=0 failed=0
# check NAME WHAT COMMAND...: NAME and NAME.err are the run's output.
check() {
	name=$1 what=$2
	shift 2
	if "$@" >/dev/null; then
		passed=$((passed + 1))
		echo "$name: $what"
	else
		failed=$((failed + 1))
		echo "$name: FAILED: $what"
		tail -n 3 "$name.err" 2>/dev/null
		tail -c 200000 "$name" >"/out/$failed-$name" 2>/dev/null
	fi
}

# await 'CONDITION': gives up after two minutes, or the given tenths of a second.
await() {
	tenths=${2:-1200}
	until eval "$1"; do
		[ $((tenths -= 1)) -gt 0 ] || return
		sleep 0.1
	done
}

# start NAME ARGUMENT...: runs waitscope in the background, into NAME and NAME.err, until it traces.
start() {
	name=$1
	shift
	: >"$name.err"
	waitscope "$@" >"$name" 2>"$name.err" &
	echo $! >"$name.pid"
	await "grep -qE 'Ctrl-C|serving' $name.err || ! kill -0 $!" 6000
}

signal() { kill "-$1" "$(cat "$2.pid")"; }

stop() {
	for name; do signal CONT "$name" && signal INT "$name"; done
	for name; do
		wait "$(cat "$name.pid")" || check "$name" "it ends with status 0, not $?" false
	done
}

# counts NAME WHAT FIGURE TRUTH: over all reports, the figure falls short by no more than is lost.
counts() {
	set -- "$@" $(jq -nr "[inputs | [([$3] | add // 0), .lost.total]] | transpose[] | add" "$1") 0 0
	check "$1" "$2: $5 counted and $6 lost, of $4" [ $(($5 <= $4 && $4 <= $5 + $6)) = 1 ]
}

storms() {
	storm='load storm 2000 >/dev/null & for i in $(seq 200); do /bin/true; done; wait'
	tasks=2203
	echo 1000 >/proc/sys/kernel/pid_max
	for tool in $reporters profile; do
		waitscope $(command_of $tool) -j --per-thread -- sh -c "$storm" >$tool 2>$tool.err
	done
	waitscope record -o storm -- sh -c "$storm" 2>storm.err
	echo 4194304 >/proc/sys/kernel/pid_max
	for tool in latency why; do waitscope $tool -i storm -j --per-thread >$tool-i 2>$tool-i.err; done
	for tool in latency why stat latency-i why-i; do
		counts $tool "a row for each task of a storm that reuses tids" '.rows | length' $tasks
	done
	for tool in func profile; do
		counts $tool "a call for each fork" .total.latency.count $((tasks - 1))
	done
	check offcpu "nothing of the storm is lost" jq -e '.total.blocked.count > 0 and .lost.total == 0' offcpu
	check storm "script has each fork" \
		[ "$(waitscope script -i storm | grep -c sched_process_fork)" = $((tasks - 1)) ]
	for view in timehist map 'timeline -o -' 'replay -r 1'; do
		check storm "$view reads it" sh -c "waitscope $view -i storm 2>storm.err"
	done
}

many_threads() {
	echo 4194304 >/proc/sys/kernel/pid_max
	echo 300000 >/proc/sys/kernel/threads-max
	echo 1000000 >/proc/sys/vm/max_map_count
	echo 1 >/proc/sys/vm/overcommit_memory
	for tool in latency why stat; do start grown-$tool $(command_of $tool) -j --per-comm --comm load; done
	start grown record -o - --comm load
	prlimit --nproc=300000 load crowd 100000 1 2000000000 2>crowd.log &
	crowd=$!
	await '[ -s crowd.log ]' 30000
	stop grown-latency grown-why grown-stat grown
	waitscope latency -i grown -j >grown-record 2>grown-record.err
	for tool in latency why stat record; do
		counts grown-$tool "100,000 threads that came later" '.rows[].threads' 100001
	done
	check grown-record "the recorder kept up with them" jq -e '.lost.overflow == 0' grown-record
	for tool in $reporters export; do
		start $tool $(command_of $tool) --comm load $([ $tool = export ] || echo -j --per-comm)
		echo "$tool: $(($(memory_of $tool) / 1024)) MB among 100,000 threads"
		[ $tool != export ] || check export "it is scraped" wget -qO- 127.0.0.1:9849/metrics
		stop $tool
	done
	for tool in latency why; do
		counts $tool "100,000 threads that were there at the start" '.rows[].threads' 100001
	done
	kill $crowd
	wait $crowd 2>/dev/null
}

churn_once() {
	mkdir "/sys/fs/cgroup/soak$1"
	sh -c "echo \$\$ >/sys/fs/cgroup/soak$1/cgroup.procs; exec load storm 20" >/dev/null
	until rmdir "/sys/fs/cgroup/soak$1" 2>/dev/null; do sleep 0.01; done
	[ $(($1 % 50)) -ne 0 ] || for online in 0 1; do echo $online >/sys/devices/system/cpu/cpu1/online; done
	[ $(($1 % 20)) -ne 0 ] || wget -qO export 127.0.0.1:9849/metrics
}

# The kB of its heap and its BPF maps.
memory_of() {
	cat "/proc/$(cat "$1.pid")/status" "/proc/$(cat "$1.pid")"/fdinfo/* 2>/dev/null |
		awk '/^RssAnon/ { kb += $2 } /^memlock/ { kb += $2 / 1024 } END { print int(kb) }'
}

await_stop() { await "grep -q '^State:.T' /proc/$1/status"; }
switches_of() { awk "/^$2.*_ctxt_switches/ { n += \$2 } END { print n }" "/proc/$1/status"; }

start_all_at_once() {
	for tool in $reporters; do start $tool $(command_of $tool) -j --per-comm -I 5s --comm load,steady; done
	start profile $(command_of profile) -j --per-comm -I 5s --comm load
	start whole latency -j --comm load,steady
	start cgroups latency -j --comm load,steady -I 1s --per-cgroup --top 1
	start record record -o - --comm load,steady
	start flight record -o flight.data --last 5s --buffer 1
	start slower timehist --slower 1s
	start schedstat schedstat -j
	start export export --expire 10s
	script -qec 'echo $$ >top.pid; exec waitscope top' /dev/null <>keyboard >top 2>top.err &
	terminal=$!
	await "grep -q '[0-9][um]s' top"
	paused="$reporters profile record" others='whole cgroups flight slower schedstat export'
}

check_churn() {
	slices=$(($(switches_of $steady '') - slices)) sleeps=$(($(switches_of $steady vol) - sleeps))
	waitscope latency -i record -j >recorded 2>recorded.err
	of_steady='.rows[] | select(.name == "steady")'
	for tool in whole latency recorded; do
		counts $tool "the slices of a steady task" "$of_steady | .delay.count" $slices
	done
	counts stat "its switches" "$of_steady | .counters.cs.value" $slices
	# The last of them, the stop, is still open.
	counts offcpu "its sleeps" "$of_steady | .blocked.count" $((sleeps - 1))
	for tool in whole recorded; do
		counts $tool "the threads" '.rows[] | select(.name == "load").threads' $((round * 21))
	done
	for tool in func profile; do counts $tool "the forks" .total.latency.count $((round * 20)); done
	for tool in latency cgroups; do
		counts $tool "intervals equal the whole" .total.delay.count "$(jq .total.delay.count whole)"
	done
	check why "the steady task's time is all of the trace" jq -en \
		"[inputs | ($of_steady | .time.wall_ns) - (.end_ns - .start_ns)] | add | fabs < 1e6" why
	check cgroups "every cgroup kept its name" sh -c '! grep -q "(cgroup " cgroups'
	check export "it serves the churn's cgroups" grep -q 'cgroup="/soak' export
	check flight "its file reads" waitscope latency -i flight.data
	check schedstat "it reports" jq -e . schedstat
}

# All tools at once, while cgroups and a CPU come and go, and each in turn is stopped and continued.
churn() {
	load -n steady -w cycle 100000000 0 50000 &
	steady=$!
	await_stop $steady
	slices=$(switches_of $steady '') sleeps=$(switches_of $steady vol)
	start_all_at_once
	kill -CONT $steady
	round=0 began=$(date +%s) settled=
	set -- $paused
	while age=$(($(date +%s) - began)) && [ $age -lt $((MINUTES * 60)) ]; do
		churn_once $((round += 1))
		case $((round % 40)) in
		10) signal STOP "$1" ;;
		30) signal CONT "$1" && set -- "$@" "$1" && shift ;;
		esac
		[ "$settled" ] || [ $age -lt $((MINUTES * 15)) ] || for settled in $paused $others top; do
			memory_of $settled >$settled.kb
		done
	done
	kill -STOP $steady
	await_stop $steady
	for tool in $paused $others top; do
		early=$(cat $tool.kb) late=$(memory_of $tool)
		check $tool "memory is flat over $round rounds: $early kB, then $late kB" \
			[ $((late > 0 && late < early + 1024)) = 1 ]
	done
	signal INT top
	check top "it ends with status 0" wait $terminal
	stop $paused $others
	check_churn
	kill -KILL $steady
	wait $steady 2>/dev/null
}

# ends NAME STATUS
ends() {
	await "[ -s $1.status ]" && grep -qx "$2" "$1.status" && return
	echo "status $(cat "$1.status")" >>"$1.err"
	signal KILL "$1" 2>/dev/null
	false
}

# run NAME ARGUMENT...: waitscope as part of a pipeline, leaving its pid and status in files.
run() {
	name=$1
	shift
	sh -c 'echo $$ >"$0.pid"; exec waitscope "$@"' "$name" "$@" 2>"$name.err"
	echo $? >"$name.status"
}

full_disk() {
	mkdir -p full
	mount -t tmpfs -o size=16k none full
	cat /dev/zero >full/ballast 2>/dev/null
	for tool in $reporters profile $streams schedstat export; do
		case $tool in
		export) file='--textfile full/file' ;;
		schedstat) file='record --data full/file' ;;
		*) file='-o full/file' ;;
		esac
		run $tool $(command_of $tool) $file $(for_a_while $tool "load storm 100") >/dev/null
		check $tool "it fails on a full disk, and says so" \
			sh -c "grep -q 'No space left' $tool.err && grep -qxE '1|125' $tool.status"
		rm -f full/file
	done
	check full "no draft is left" [ "$(ls -A full)" = ballast ]
	umount full
}

pipes() {
	load -n chatter cycle 100000000 0 1000 &
	chatter=$!
	for tool in $reporters profile $streams; do
		case " $streams " in *" $tool "*) often= ;; *) often='-j -I 10ms' ;; esac
		rm -f $tool.status
		run $tool $(command_of $tool) -a $often | head -c 1 >/dev/null &
		check $tool "a closed pipe ends it, and is no failure" ends $tool 0
		wait $!
		rm -f $tool.status $tool.err stuck && mkfifo stuck
		{
			head -c 65536 /dev/zero
			run $tool $(command_of $tool) -a $often
		} 1<>stuck &
		await "grep -qs Ctrl-C $tool.err"
		sleep 1
		signal TERM $tool
		check $tool "a signal ends it while its pipe is full" ends $tool 1
		wait $!
	done
	kill $chatter
	wait $chatter 2>/dev/null
}

capped() (
	echo "$1" >/sys/fs/cgroup/capped/memory.max
	echo 0 >/sys/fs/cgroup/capped/cgroup.procs
	run $2 $(command_of $2) $(for_a_while $2 "load storm 1000") >/dev/null
)

# Too little may get it killed, which leaves nothing behind of a tool that changes no setting.
memory_cap() {
	echo +memory >/sys/fs/cgroup/cgroup.subtree_control
	mkdir /sys/fs/cgroup/capped
	for tool in $reporters profile $streams schedstat export; do
		capped 64M $tool
		check $tool "it works within 64 MB" ends $tool 0
	done
	for tool in $reporters record; do
		for cap in 6M 16M; do
			capped $cap $tool 2>/dev/null
			check $tool "within $cap it works, fails or is killed: $(cat $tool.status)" \
				grep -qxE '0|125|137' $tool.status
		done
	done
	check capped "no task is left" await 'rmdir /sys/fs/cgroup/capped 2>capped.err'
}

# Two signals in a row, at moments spread over the time that a short run takes from start to exit.
signals() {
	mkdir signalled && cd signalled || return
	for tool in $reporters profile $streams schedstat export; do
		line="waitscope $(command_of $tool | sed 's/-o -/-o file/') -d 50ms $(for_a_while $tool 'sleep 1000')"
		ns=$(measure sh -c "$line >/dev/null 2>&1; true" | cut -d' ' -f1) statuses=
		allowed='125|129|130|143'
		[ $tool != export ] || allowed='0|129|143'
		set -- TERM HUP INT
		for percent in 1 10 25 40 55 70 80 87 94 100; do
			$line >/dev/null 2>>$tool.err &
			usleep $((ns * percent / 100000))
			kill "-$1" $! 2>/dev/null && kill -TERM $! 2>/dev/null
			wait $! 2>/dev/null
			statuses="$statuses $?"
			set -- "$2" "$3" "$1"
		done
		check $tool "signals end it in order:$statuses" \
			sh -c "! echo $statuses | xargs -n1 | grep -vxE '$allowed'"
		check $tool "no workload or draft is left" sh -c '! pidof sleep waitscope && ! ls | grep "\.[^.]\{6\}$"'
	done
	cd ..
}

settings() {
	(cd /sys/kernel/tracing && cat current_tracer tracing_on set_ftrace_pid set_ftrace_filter \
		max_graph_depth trace_options kprobe_events uprobe_events buffer_percent && ls instances)
	cat /proc/sys/kernel/sched_schedstats
	find /sys/fs/cgroup -type d
	bpftool prog show | grep -v '^[[:space:]]' | sed 's/^[0-9]*//'
	pidof waitscope load
}

settings >before
dmesg -c >/dev/null
[ $# -gt 0 ] || set -- storms full_disk pipes memory_cap signals churn many_threads
for step; do
	echo "== $step, at $(cut -d. -f1 /proc/uptime) s"
	"$step"
	# The kernel frees programs a while after their last user.
	check "$step" "nothing is left behind" await "settings | diff before - >$step.err" 50
	dmesg -c >"$step.err"
	check "$step" "the kernel's log is clean" sh -c "! grep -E 'WARNING:|BUG:|Oops|segfault' $step.err"
done
echo "soak: $passed passed, $failed failed"
[ "$failed" -eq 0 ]
