// SPDX-License-Identifier: BSD-2-Clause
/* `diff` on reports with known figures: reading, matching, conditions and text. */
#include <math.h>

#include "diff/print.h"
#include "live.h"

#define MICROS(us) ((us)*NSEC_PER_USEC)

/* @count samples of @us each, as a JSON stat. */
static const char *samples(u64 count, u64 us)
{
	struct dist dist = { .has_hist = true };
	struct json_object *stat;
	const char *result;

	for (u64 i = 0; i < count; i++)
		dist_add(&dist, MICROS(us));
	stat = json_of_dist(&dist);
	result = text("%s", json_object_to_json_string(stat));
	json_object_put(stat);
	dist_free(&dist);
	return result;
}

static const char *task(const char *name, u64 count, u64 us, u64 unfinished_us)
{
	return text("{\"name\":\"%s\",\"delay\":%s,\"unfinished\":{\"delay_ns\":%llu}}", name,
		    samples(count, us), MICROS(unfinished_us));
}

static const char *report(const char *tool, const char *group, int seconds, const char *total,
			  const char *rows)
{
	return text("{\"schema\":1,\"tool\":\"%s\",\"group\":\"%s\",\"target\":\"all tasks\","
		    "\"start_ns\":0,\"end_ns\":%d000000000,\"total\":%s,\"rows\":[%s]}\n",
		    tool, group, seconds, total, rows);
}

/* With one row. */
static const char *latency(int seconds, u64 count, u64 us, u64 unfinished_us)
{
	return report("latency", "comm", seconds, task("total", count, us, unfinished_us),
		      task("web", count, us, unfinished_us));
}

static const char *counters(const char *cs, const char *ipc)
{
	const char *row = text("{\"name\":\"total\",\"counters\":{\"cs\":{\"value\":%s},"
			       "\"task-clock\":{\"value\":5,\"unit\":\"ns\"}},"
			       "\"metrics\":{\"instructions_per_cycle\":%s}}",
			       cs, ipc);

	return report("stat", "none", 1, row, row);
}

static void release(void *comparison)
{
	comparison_free(comparison);
	free(comparison);
}

static struct comparison *try_compare(const char *before, const char *after)
{
	struct comparison *c = xcalloc(1, sizeof(*c));

	at_test_end(release, c);
	write_file("before", before);
	write_file("after", after);
	return comparison_open(c, (const char *[]){ "before", "after" }) ? NULL : c;
}

static struct comparison *compare(const char *before, const char *after)
{
	struct comparison *c = try_compare(before, after);

	assert_non_null(c);
	return c;
}

static struct change change_of(const struct comparison *c, const struct pair *pair,
			       const char *name)
{
	const struct figure *figure = comparison_figure(c, "test", name);

	assert_non_null(figure);
	return comparison_change(c, pair, figure, false);
}

static const char *as_text(const struct comparison *c)
{
	AUTO_FREE char *buffer = NULL;
	size_t size;
	struct output output = { open_memstream(&buffer, &size) };

	diff_print_text(&output, c);
	fclose(output.file);
	return text("%s", buffer);
}

/* 3 if it holds, as the command would exit. */
static int verdict(const struct comparison *c, const char *text)
{
	struct condition condition;
	int status = condition_parse(&condition, text) ? 2 : condition_test(&condition, c);

	free(condition.figure_name);
	return status ?: 3 * condition.holds;
}

TEST(rows_match_by_name_and_the_largest_change_leads, UNIT)
{
	const struct comparison *c =
		compare(report("latency", "thread", 1, task("total", 111, 10, 0),
			       text("%s,%s,%s,%s", task("a", 50, 10, 0), task("a", 50, 10, 0),
				    task("small", 1, 10, 0), task("old", 10, 10, 0))),
			report("latency", "thread", 1, task("total", 135, 10, 9000),
			       text("%s,%s,%s", task("small", 5, 10, 0), task("a", 130, 10, 0),
				    task("starved", 0, 0, 9000))));
	static const char *const order[] = { "starved", "a", "old", "small" };

	assert_int_equal(c->nr_pairs, ARRAY_SIZE(order));
	for (size_t i = 0; i < ARRAY_SIZE(order); i++)
		assert_string_equal(c->pairs[i].name, order[i]);
	assert_true(isinf(change_of(c, &c->pairs[0], "delay.all").change));
	assert_near(change_of(c, &c->pairs[1], "delay.count").change, 0.3, 1e-9);
	assert_true(isnan(change_of(c, &c->pairs[2], "delay.p99").of[AFTER]));
	assert_contains(as_text(c), "gone");
	assert_lacks(as_text(c), "/s");
}

static const char *two_tasks(u64 web_us, u64 batch_us)
{
	return report("latency", "comm", 1, task("total", 2, (web_us + batch_us) / 2, 0),
		      text("%s,%s", task("web", 1, web_us, 0), task("batch", 1, batch_us, 0)));
}

static const char *repeated(u64 cpu_ns, double spread)
{
	return text(
		"{\"schema\":1,\"tool\":\"stat\",\"group\":\"none\",\"target\":\"`make`\","
		"\"start_ns\":0,\"end_ns\":%1$llu,\"elapsed_spread\":%2$f,\"rows\":[],\"total\":"
		"{\"counters\":{\"task-clock\":{\"value\":%1$llu,\"unit\":\"ns\",\"spread\":%2$f}}}}",
		cpu_ns, spread);
}

TEST(the_verdict_weighs_totals_rows_rates_and_noise, UNIT)
{
	const char *even = two_tasks(500, 500),
		   *shifted = as_text(compare(even, two_tasks(100, 900)));

	assert_contains(as_text(compare(even, two_tasks(520, 540))), "Verdict: no clear change.");
	assert_contains(as_text(compare(even, two_tasks(500, 100))), "Verdict: better.");
	assert_contains(as_text(compare(even, two_tasks(500, 900))),
			"worse.\n  The time waited for a CPU rose: 1.00ms to 1.40ms, +40.0%.");
	assert_contains(shifted, "Verdict: mixed.");
	assert_contains(shifted, "rose most for batch: 500us to 900us");
	assert_contains(shifted, "fell most for web: 500us to 100us");
	assert_contains(as_text(compare(latency(1, 100, 10, 0), latency(1, 10, 50, 0))), "mixed");
	assert_contains(as_text(compare(latency(1, 100, 10, 0), latency(3, 300, 10, 0))),
			"no clear");
	assert_contains(as_text(compare(latency(1, 0, 0, 0), latency(1, 1, 10, 0))), "worse");
	assert_lacks(as_text(compare(counters("1", "1"), counters("9", "1"))), "Verdict");

	assert_contains(as_text(compare(repeated(1000, 0.002), repeated(1030, 0.002))), "worse");
	assert_contains(as_text(compare(repeated(1000, 0.1), repeated(1200, 0.1))), "no clear");
	assert_equal(verdict(compare(repeated(1000, 0), repeated(1030, 0)), "elapsed>+2%"), 3);
}

static const char *calls(const char *function, u64 us)
{
	return text("{\"name\":\"db\",\"function\":\"%s\",\"latency\":%s}", function,
		    samples(1, us));
}

static const char *waiting(u64 queued_ns, u64 throttled_ns)
{
	const char *row =
		text("{\"name\":\"db\",\"time\":{\"queued_ns\":%llu,\"throttled_ns\":%llu,"
		     "\"running_ns\":50000}}",
		     queued_ns, throttled_ns);

	return report("why", "comm", 1, row, row);
}

TEST(functions_stay_apart_and_waiting_is_queued_plus_throttled, UNIT)
{
	const char *total = calls("", 30);
	const struct comparison *c =
		compare(report("func", "comm", 1, total,
			       text("%s,%s", calls("read", 10), calls("write", 20))),
			report("func", "comm", 1, total,
			       text("%s,%s", calls("write", 5), calls("read", 25))));

	assert_string_equal(c->pairs[0].name, "db read");
	assert_equal(change_of(c, &c->pairs[0], "latency.total").change, 1.5);
	assert_equal(change_of(c, &c->pairs[1], "latency.total").change, -0.75);
	c = compare(waiting(100, 0), waiting(50, 250));
	assert_equal(change_of(c, &c->total, "waiting").change, 2);
	assert_equal(verdict(c, "time.queued_ns<-40%"), 3);
	assert_contains(as_text(c),
			"no clear change.\n  The time waited for a CPU rose, by too little");
	assert_contains(as_text(compare(waiting(100, 0), waiting(50, 900))), "worse");
}

static const char *profiled(u64 inner_us)
{
	const char *format = "{\"name\":\"%s\",\"latency\":%s,\"self_ns\":%llu}";

	return report("profile", "none", 1,
		      text(format, "total", samples(2, inner_us + 5), MICROS(inner_us + 10)),
		      text("%s,%s", text(format, "caller", samples(1, inner_us + 10), MICROS(10)),
			   text(format, "inner", samples(1, inner_us), MICROS(inner_us))));
}

TEST(a_profile_leads_with_the_function_that_changed_and_not_its_caller, UNIT)
{
	const struct comparison *c = compare(profiled(100), profiled(300));

	assert_string_equal(c->pairs[0].name, "inner");
	assert_equal(change_of(c, &c->total, "self").of[AFTER], MICROS(310));
}

TEST(intervals_add_up_and_other_durations_give_rates, UNIT)
{
	const struct comparison *c =
		compare(latency(1, 100, 10, 0),
			text("%s%s", latency(1, 198, 10, 500), latency(1, 2, 900, 7)));

	assert_equal(change_of(c, &c->total, "delay.count").of[AFTER], 200);
	assert_near(change_of(c, &c->total, "delay.p99").of[AFTER], MICROS(10), 0.07);
	assert_equal(change_of(c, &c->total, "delay.max_ns").of[AFTER], MICROS(900));
	assert_equal(change_of(c, &c->total, "unfinished.delay").of[AFTER], MICROS(7));
	assert_contains(as_text(c), "100/s      0%\n");
	assert_contains(as_text(c),
			"8.19us - 16.4us         100  |########################    198  |#");
	assert_equal(verdict(c, "delay.count>+50%"), 3);
	assert_equal(verdict(c, "delay.count/s>+50%"), 0);
}

TEST(a_row_beyond_top_is_unknown_and_not_zero, UNIT)
{
	const struct comparison *c = compare(
		latency(1, 10, 10, 0),
		report("latency", "comm", 1, task("total", 30, 10, 0), task("db", 20, 10, 0)));

	assert_contains(as_text(c), "after holds only its top rows");
	assert_lacks(as_text(c), "gone");
	assert_equal(verdict(c, "delay.count@web<-10%"), 1);
}

TEST(conditions_hold_as_written, UNIT)
{
	static const struct {
		const char *text;
		int status;
	} cases[] = {
		{ "delay.p99>+19%", 3 },      { "delay.p99>+20%", 0 },	  { "delay.p99>=+20%", 3 },
		{ " delay.p99 > 19.5% ", 3 }, { "delay.count<-40%", 3 },  { "delay.count<-50%", 0 },
		{ "delay.avg>+19us", 3 },     { "delay.avg>+0.02ms", 0 }, { "delay.max>119us", 3 },
		{ "delay.max@web<1ms", 3 },   { "delay.count<-4", 3 },	  { "delay.count>5", 0 },
		{ "delay.p99", 2 },	      { "delay.p98>1%", 2 },	  { "delay.p99>5", 2 },
		{ "delay.count>5ms", 2 },     { "delay.p99/s>1%", 2 },	  { "delay.p99@db>1%", 2 },
		{ "delay.p99>", 2 },	      { "delay.p99>+nan%", 2 },	  { "delay.count<20%", 2 },
	};
	const struct comparison *c = compare(latency(1, 10, 100, 0), latency(1, 5, 120, 0));

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		if (verdict(c, cases[i].text) != cases[i].status)
			FAIL("\"%s\" gives %d", cases[i].text, verdict(c, cases[i].text));
	}
}

TEST(what_was_not_measured_passes_no_condition, UNIT)
{
	const char *once = counters("10", "2");

	assert_equal(verdict(compare(latency(1, 5, 10, 0), latency(1, 0, 0, 0)), "delay.p99>+1%"),
		     1);
	assert_equal(verdict(compare(once, counters("null", "2")), "cs>+1%"), 1);
	assert_equal(verdict(compare(counters("0", "2"), once), "counters.cs.value>+1000%"), 3);
	assert_equal(verdict(compare(once, counters("10", "1.5")), "instructions_per_cycle<-20%"),
		     3);
	assert_equal(verdict(compare(once, text("%s%s", once, once)), "instructions_per_cycle>3"),
		     1);
}

TEST(a_report_that_was_saved_again_reads_the_same, UNIT)
{
	const char *clean = latency(1, 10, 100, 3), *pretty = "\xef\xbb\xbf\r\n";
	const char *expected = as_text(compare(clean, clean));

	for (const char *c = clean; *c; c++)
		pretty = text("%s%c%s", pretty, *c, strchr(",{[", *c) ? " \r\n\t" : "");
	assert_string_equal(as_text(compare(clean, pretty)), expected);
	assert_string_equal(as_text(compare(clean, text("[%s]", clean))), expected);
	assert_string_equal(
		as_text(compare(clean,
				text("{%.*s,%.*s}", (int)strlen(strstr(clean, "\"rows\"")) - 2,
				     strstr(clean, "\"rows\""),
				     (int)(strstr(clean, ",\"rows\"") - clean - 1), clean + 1))),
		expected);
	assert_string_equal(as_text(compare(clean, text("%.*s", (int)strlen(clean) - 1, clean))),
			    expected);
}

TEST(no_cut_or_damaged_report_is_taken, UNIT)
{
	const char *clean = latency(1, 10, 100, 3);

	for (int size = 0; size < (int)strlen(clean) - 1; size += 37)
		assert_null(try_compare(clean, text("%.*s", size, clean)));
	assert_null(try_compare(clean, text("%s%.50s", clean, clean)));
	assert_null(try_compare(clean, text("%s%s", clean, counters("1", "1"))));
	assert_null(try_compare(clean, report("latency", "comm", 1, "{}", "7")));
	assert_null(try_compare(counters("1", "1"), counters("\"many\"", "1")));
	assert_null(try_compare(clean, "null\n"));
	assert_null(try_compare(clean, text("[%s %s]", clean, clean)));
}
