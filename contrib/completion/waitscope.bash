# SPDX-License-Identifier: BSD-2-Clause
# shellcheck shell=bash
# Completion for waitscope(8). It reads --help, so it always matches the installed program.

_waitscope()
{
	local program=$1 current=$2 previous=$3 command=${COMP_WORDS[1]} help words line at

	if ((COMP_CWORD == 1)); then
		words=$("$program" --help | sed -n '/Commands:/,/^$/s/^  \([a-z]*\) .*/\1/p')
		mapfile -t COMPREPLY < <(compgen -W "$words --help --version" -- "$current")
		return
	fi
	for ((at = 2; at < COMP_CWORD; at++)); do
		[[ ${COMP_WORDS[at]} == -- ]] || continue
		if declare -F _command_offset >/dev/null; then
			_command_offset $((at + 1))
		elif ((at + 1 == COMP_CWORD)); then
			mapfile -t COMPREPLY < <(compgen -c -- "$current")
		fi
		return
	done

	# Readline makes a word of the "=" in --option=value.
	[[ $current != = ]] || current=
	[[ $previous != = ]] || previous=${COMP_WORDS[COMP_CWORD - 2]}
	help=$("$program" "$command" --help 2>/dev/null | sed -nE 's/^ {2,6}((-., )*(--[^ ]+, )*--[^ ]+).*/\1/p')
	[[ $previous != -* ]] || line=$(grep -E -- "(^| )${previous//[^a-zA-Z0-9-]/}[,=]" <<<"$help")
	case ${line-} in
	*=PID* | *=TID*) words=$(cd /proc && echo [0-9]*) ;;
	*--user=*) words=$(compgen -u) ;;
	*--comm=*) words=$(cat /proc/[0-9]*/comm 2>/dev/null | grep -E '^[[:alnum:]_./:-]+$') ;;
	*=[a-z]*\|*) words=$(tr '|' ' ' <<<"${line#*=}") ;;
	*=*) return ;;
	*)
		[[ $current == -* ]] || return
		words=$(grep -oE -- '--[a-z][a-z0-9-]*' <<<"$help")
		;;
	esac
	mapfile -t COMPREPLY < <(compgen -W "$words" -- "$current")
}

complete -o default -F _waitscope waitscope
