// SPDX-License-Identifier: BSD-2-Clause
/* Keeps each command's options, help, manual page and completion in step. */
#include "live.h"

/* The words that a shell command prints, each between spaces. */
#define words_of(...) \
	text(" %s ", run_ok("{ %s; } | LC_ALL=C sort -u | xargs echo", text(__VA_ARGS__))->out)

#define for_each_word(word, words)                                                                \
	for (char *word##_rest, *(word) = strtok_r(text("%s", words), " ", &word##_rest); (word); \
	     (word) = strtok_r(NULL, " ", &word##_rest))

#define LONG_OPTIONS "grep -oE -- '--[a-zA-Z][a-zA-Z0-9-]*'"

static const char *commands(void)
{
	return words_of("waitscope --help | sed -n '/Commands:/,/^$/s/^  \\([a-z]*\\) .*/\\1/p'");
}

static const char *options_in_help(const char *command)
{
	return words_of("waitscope %s --help | grep -oE '^ {2,6}-[^ ]+(, -[^ ]+)*' | " LONG_OPTIONS,
			command);
}

static const char *page(const char *command)
{
	return text("%s/../docs/man/waitscope%s%s.8.scd", tests_dir(), *command ? "-" : "",
		    command);
}

/* An option is documented where a line of the page starts with it, or with others beside it. */
static const char *options_in_page(const char *command)
{
	return words_of("sed -n '/^# OPTIONS/,/^# [^O]/p' %s | grep '^\\*-' | " LONG_OPTIONS,
			page(command));
}

TEST(every_option_is_in_the_manual_and_no_other, HOST)
{
	const char *shared = options_in_page(""), *overview = file_text(page(""));

	for_each_word(command, commands()) {
		const char *in_help = options_in_help(command), *own = options_in_page(command);

		assert_contains(overview, text("*%s*", command));
		assert_contains(file_text(page(command)), "\n# EXAMPLES\n");
		assert_contains(file_text(page(command)), "\n# OVERHEAD\n");
		assert_contains(run_ok("waitscope %s --help", command)->out, "\nExamples:\n");
		run_ok("scdoc <%s", page(command));
		for_each_word(option, in_help)
			assert_contains(text("%s:%s%s", command, own, shared),
					text(" %s ", option));
		for_each_word(option, own)
			assert_contains(text("%s:%s", command, in_help), text(" %s ", option));
	}
}

static const char *bash_completes(const char *line)
{
	return words_of("bash -c '. %s/../contrib/completion/waitscope.bash; COMP_WORDS=(%s); "
			"COMP_CWORD=$((${#COMP_WORDS[@]} - 1)); "
			"_waitscope waitscope \"${COMP_WORDS[-1]}\" \"${COMP_WORDS[-2]}\"; "
			"printf \"%%s\\n\" \"${COMPREPLY[@]}\"'",
			tests_dir(), line);
}

/* With a stand-in for _arguments, which prints the options that it is given. */
static const char *zsh_offers(const char *command)
{
	return words_of(
		"zsh -fc '_arguments() { print -rl -- \"$@\" }; words=(waitscope %s --); CURRENT=3; "
		"f() { . %s/../contrib/completion/_waitscope }; f' | grep -oE '^\\*--[^=[]*' | "
		"cut -c2-",
		command, tests_dir());
}

TEST(completion_offers_every_command_and_option, HOST)
{
	assert_string_equal(bash_completes("waitscope \"\""),
			    text(" --help --version%s", commands()));
	assert_string_equal(bash_completes("waitscope latency --from w"), " wakeup waking ");
	for_each_word(command, commands()) {
		const char *in_help = options_in_help(command);

		assert_string_equal(bash_completes(text("waitscope %s --", command)), in_help);
		assert_string_equal(zsh_offers(command), in_help);
	}
}
