#!/bin/sh
# SPDX-License-Identifier: BSD-2-Clause
# Runs every example of the docs and of --help in a guest, on the stage of stage.sh. Each must
# succeed and leave a report. The arguments are patterns, such as 'examples/why*'.
set -uf
here=$(dirname "$0")

list_examples() {
	commands=$("$1" --help | sed -n '/Commands:/,/^$/s/^  \([a-z]*\) .*/\1/p')
	for command in '' $commands; do
		"$1" ${command:+"$command"} --help >"$scratch/${command:-waitscope}--help"
	done
	set +f
	awk -v commands="$(echo "$commands" | paste -sd'|')" -f "$here/extract.awk" \
		"$scratch"/*--help "$top"/README.md "$top"/docs/*.md "$top"/docs/man/*.scd
}

choose() {
	while read -r name example; do
		for pattern in "${@:-*}"; do
			# shellcheck disable=SC2254 # a pattern
			case examples/$name in $pattern) printf '%s %s\n' "$name" "$example" && break ;; esac
		done
	done
}

if [ ! -e /command ]; then
	top=$here/../.. scratch=$(mktemp -d)
	trap 'rm -rf "$scratch"' EXIT
	list_examples "${B:-$top/build}/waitscope" | choose "$@" >"$scratch/list"
	[ -s "$scratch/list" ] || exit $((!$#))
	"$top/tools/guest" -n -t 2400 -f "$here" -f "$scratch/list" -f /lib/terminfo/v \
		-p perf -p jq -p script 6.12 'sh /work/examples/run.sh'
	exit
fi

# shellcheck source=tests/examples/stage.sh
. "$here/stage.sh"

# On standard output, or in a file that it wrote.
has_report() {
	[ -s /tmp/out ] || [ "$(find . /var/lib/prometheus -type f -size +0 -mtime -1)" ]
}

# Whether the example is under way, and would go on for long: this is when a user presses Ctrl-C.
awaits_interrupt() {
	case $1 in
	*' -- '*) false ;;
	*'waitscope top'*) grep -q '[0-9][um]s' /tmp/out ;;
	*' -r 0'* | *--textfile*) has_report ;;
	*'waitscope export'*)
		url=$(grep -o 'http://.*' /tmp/err) &&
			wget -qO- "$(echo "$url" | sed 's|//.*:|//127.0.0.1:|')" >/tmp/out
		;;
	*) grep -q Ctrl-C /tmp/err ;;
	esac
}

signal_waitscopes() {
	while read -r pid; do kill "-$1" "$pid" 2>/dev/null; done </tmp/pids
}

interrupt() {
	polls=0 sent=
	while [ ! -e /tmp/ended ] && /bin/usleep 100000; do
		[ $((polls += 1)) -lt 1800 ] || signal_waitscopes KILL
		if [ ! "$sent" ] && awaits_interrupt "$1"; then
			/bin/usleep 150000
			signal_waitscopes INT
			sent=1
		fi
	done
}

run_example() {
	: >/tmp/out && : >/tmp/err && : >/tmp/pids
	find . -type f -exec touch -t 200001010000 {} +
	interrupt "$1" &
	case $1 in
	*'waitscope top'*) /bin/sh -c 'script -qec "$1" /dev/null' sh "$1" <>/tmp/keyboard ;;
	# Busybox's shell has pipefail, but would prefer its own applets to the stage's programs.
	*) /bin/sh -o pipefail -c "$1" </dev/null ;;
	esac >>/tmp/out 2>>/tmp/err
	status=$?
	: >/tmp/ended
	wait $!
	rm /tmp/ended
	# How long a task waits in a guest is not ours to say.
	case $status:$1 in 3:*--fail-if*) status=0 ;; esac
	[ $status -eq 0 ] || { echo "it ended with status $status" && return 1; }
	has_report || { echo "it left no report" && return 1; }
	! grep 'No task matched' /tmp/out
}

build_stage || exit
failed=0
while read -r name example <&3; do
	echo "[ RUN      ] examples/$name"
	dress_stage "$example"
	if run_example "$example"; then
		echo "[       OK ] examples/$name"
	else
		failed=$((failed + 1))
		printf '$ %s\n%s\n' "$example" "$(head -c 500 /tmp/out | strings; head -n 10 /tmp/err)"
		echo "[  FAILED  ] examples/$name"
	fi
done 3</work/list
strike_stage
echo "[==========] $(wc -l </work/list) examples run, $failed failed."
[ $failed -eq 0 ]
