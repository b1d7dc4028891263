# SPDX-License-Identifier: BSD-2-Clause
# Prints each distinct example of the Markdown, scdoc and --help files that it is given, as
# "FILE:LINE COMMAND". An example is a line of code that runs one of `commands` ("why|top|...").

function found(text) {
	sub(/^[ \t]*([#$] )?/, "", text)
	gsub(/[ \t]+/, " ", text)
	if (text ~ "(^|[ /])waitscope (" commands ")( |;|$)" && !seen[text]++)
		print name ":" FNR (on_line[name, FNR]++ ? "." on_line[name, FNR] : ""), text
}

function code(line) {
	if (sub(/\\$/, "", line)) {
		begun = begun line
		return
	}
	found(begun line)
	begun = ""
}

function unescaped(line, plain) {
	for (plain = ""; match(line, /\\./); line = substr(line, RSTART + 2))
		plain = plain substr(line, 1, RSTART - 1) substr(line, RSTART + 1, 1)
	return plain line
}

FNR == 1 { name = FILENAME; sub(/.*\//, "", name); fenced = listed = 0 }
/^\t*```/ { fenced = !fenced; next }

name ~ /\.md$/ && (fenced || /^    /) { code($0); next }
# In prose, a command with no more than its name is a mention.
name ~ /\.md$/ {
	for (i = split($0, spans, "`") - 1; i > 1; i -= 2)
		if (spans[i] ~ /waitscope [a-z]+ ./)
			found(spans[i])
}

name ~ /\.scd$/ && !fenced && /^# / { listed = /EXAMPLES/ }
name ~ /\.scd$/ && (fenced || listed && !/\*waitscope/) { sub(/\+\+$/, ""); code(unescaped($0)) }

# Two spaces set the explanation apart.
name ~ /help$/ && !/^  / { listed = /^Examples:/; next }
name ~ /help$/ && listed { sub(/^ +/, ""); sub(/  .*/, ""); code($0) }
