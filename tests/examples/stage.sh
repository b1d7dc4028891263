# SPDX-License-Identifier: BSD-2-Clause
# shellcheck shell=sh disable=SC2016 # the programs expand their own words
# What the examples name, in a guest: process 1234, containers, cgroups, files and programs.

program() {
	printf '#!/opt/bin/sh\n%s\n' "$2" >"/stage/bin/$1"
	chmod +x "/stage/bin/$1"
}

# Long jobs are cut short, and other machines are this one.
make_programs() {
	program make 'load cycle 5 >/dev/null & load storm 5 >/dev/null; wait'
	program sleep 'exec /bin/usleep 100000'
	program seq 'exec /bin/seq 1000'
	program ssh 'shift; exec "$@"'
	program sudo 'exec "$@"'
	program docker 'until [ "$1" = /waitscope ]; do shift; done; shift; exec waitscope "$@"'
	program waitscope 'echo $$ >>/tmp/pids
		for word; do
			shift
			case $last:$word in
			--time:*) word=$(cat /stage/window) ;;
			*:FUNCTION) word=vfs_read ;;
			esac
			last=$word
			set -- "$@" "$word"
		done
		exec /opt/bin/waitscope "$@"'
}

make_files() {
	began=$(cut -d' ' -f1 /proc/uptime)
	perf sched record -o perf.data -- taskset -c 3 make &&
		echo "$began,$(cut -d' ' -f1 /proc/uptime)" >/stage/window &&
		waitscope record -a -o waitscope.data -- make &&
		waitscope schedstat record -- make && cp schedstat.data schedstat.data.old &&
		waitscope latency -i waitscope.data --json -o report.json &&
		cat /proc/schedstat >before && make && cat /proc/schedstat >after
}

build_stage() {
	export PATH="/stage/bin:$PATH" TERM=vt100 TERMINFO=/work
	mkdir -p /stage/bin /stage/files /usr/share /dev/pts /var/lib/prometheus/node-exporter
	mount -t devpts devpts /dev/pts
	mkfifo /tmp/keyboard
	cp /etc/passwd /usr/share/
	echo +cpu >/sys/fs/cgroup/cgroup.subtree_control
	echo 1 >/proc/sys/kernel/sched_schedstats
	make_programs
	echo 1233 >/proc/sys/kernel/ns_last_pid
	server redis &
	servers=$!
	server nginx &
	servers="$servers $!"
	cd /stage/files && make_files >/tmp/out 2>&1 && return
	cat /tmp/out
	strike_stage
	false
}

join_cgroup() {
	set -- "/sys/fs/cgroup/${1#/sys/fs/cgroup}"
	mkdir -p "$1" && echo 1234 >"$1/cgroup.procs"
}

# As Docker lays one out; NAMESPACE/POD is named as under Kubernetes.
join_container() {
	id=$(echo "$1" | sha256sum | cut -c-64)
	case $1 in */*) set -- "k8s_app_${1#*/}_${1%%/*}_uid_0" ;; esac
	mkdir -p "/var/lib/docker/containers/$id"
	echo "{\"Name\": \"/$1\"}" >"/var/lib/docker/containers/$id/config.v2.json"
	join_cgroup "docker-$id.scope"
}

# Makes a fresh directory the current one, and provides what the words of this example name.
dress_stage() {
	cd / && rm -rf /stage/now && cp -r /stage/files /stage/now && cd /stage/now || return
	find /var/lib/prometheus -type f -exec rm {} +
	last=
	for word in $1; do
		case $last:$word in
		--container:*) join_container "$word" ;;
		-c:*[a-z]* | --cgroup:*) join_cgroup "$word" ;;
		-o:* | -i:-) ;;
		-i:*) [ -e "$word" ] || cp waitscope.data "$word" ;;
		*:./*:*) ln -sf /opt/bin/server "${word%%:*}" ;;
		*:./*) ln -sf /stage/bin/make "${word%;}" ;;
		*.json) cp report.json "$word" ;;
		*:before.txt | *:after.txt) cp "${word%.txt}" "$word" ;;
		esac
		last=$word
	done
}

strike_stage() {
	# shellcheck disable=SC2086 # a list of pids
	kill $servers
}
