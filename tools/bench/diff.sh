#!/bin/sh
# SPDX-License-Identifier: BSD-2-Clause
# `diff` on reports of 10,000 and 100,000 rows, beside jq, which only parses the two.
# shellcheck source=tools/bench/lib.sh
. "$(dirname "$0")/lib.sh"

rows() {
	for side in before after; do
		waitscope latency -j -- load cycle 200 2>/dev/null |
			jq -c ".rows |= [range($1) as \$i | .[0] | .name = \"task\\(\$i)\"]" >$side.json
	done
	theirs=$(calc "$(took 'jq empty before.json after.json') / 1e6")
	for format in '' '-x,' -j; do
		compare "diff: $1 rows $format" \
			"$(calc "$(took "waitscope diff $format -o /dev/null before.json after.json") / 1e6")" \
			'jq empty' "$theirs" ms
	done
}

all() {
	rows 10000
	rows 100000
}

bench_main "$@"
