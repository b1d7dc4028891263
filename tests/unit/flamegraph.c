// SPDX-License-Identifier: BSD-2-Clause
/* The flame graph's geometry, and that no name can become markup. */
#include "offcpu/flamegraph.h"
#include "test.h"

static char *draw(const char *caption, const struct folded_line *lines, size_t count)
{
	size_t size;
	char *svg;
	FILE *file = open_memstream(&svg, &size);

	flamegraph_write(file, caption, lines, count);
	fclose(file);
	at_test_end(free, svg);
	return svg;
}

TEST(frames_stand_on_their_callers, UNIT)
{
	const struct folded_line lines[] = {
		{ "sh;main", 100 },
		{ "sh;main;read_[k]", 200 },
		{ "sh;main;read_[k];--;wake_[k];cat", 300 },
		{ "sh;main.cold", 400 },
	};
	const char *svg = draw("title", lines, ARRAY_SIZE(lines));

	assert_contains(svg,
			"\"n\" data-start=\"0\" data-ns=\"1000\" data-depth=\"1\"><title>sh (");
	assert_contains(svg,
			"\"u\" data-start=\"0\" data-ns=\"600\" data-depth=\"2\"><title>main (");
	assert_contains(svg,
			"\"u\" data-start=\"600\" data-ns=\"400\" data-depth=\"2\"><title>main.");
	assert_contains(svg,
			"\"k\" data-start=\"0\" data-ns=\"500\" data-depth=\"3\"><title>read (");
	assert_contains(svg,
			"\"w\" data-start=\"0\" data-ns=\"300\" data-depth=\"6\"><title>cat (");
	assert_contains(draw("nothing", NULL, 0), "<title>all (0");
}

TEST(names_and_figures_stay_text, UNIT)
{
	const struct folded_line lines[] = { { "<script>&\";\xef\xbf\xbf\xc3\xa9", 100000 },
					     { "tiny", 10 } };
	const char *svg = draw("a <b>\n\nc & d\n", lines, ARRAY_SIZE(lines));

	assert_contains(svg, "<title>&#60;script&#62;&#38;&#34; (");
	assert_contains(svg, "<title>&#65533;&#233; (");
	assert_contains(svg, "<title>tiny (10ns, &#60;0.1%)</title>");
	assert_contains(svg, ">a &#60;b&#62;</text>");
	assert_contains(svg, ">c &#38; d</text>");
}
