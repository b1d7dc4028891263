// SPDX-License-Identifier: BSD-2-Clause
/* `export`, as Prometheus, node_exporter and ill-behaved clients meet it, all on loopback. */
#include <arpa/inet.h>
#include <linux/capability.h>
#include <math.h>
#include <sys/stat.h>
#include <unistd.h>

#include "live.h"
#include "util/file.h"

#define POLLS 1200
#define POLL_MS 50
#define REQUEST "GET /metrics HTTP/1.0\r\n\r\n"
#define EXPORT "waitscope export --listen 127.0.0.1:0"

static int port_after(struct job *job, const char *words)
{
	return strtol(strstr(file_text(job_await(job, words)->err_path), words) + strlen(words),
		      NULL, 10);
}

static int port_of(struct job *exporter)
{
	return port_after(job_await(exporter, "tracing"), "serving http://127.0.0.1:");
}

static void close_socket(void *fd)
{
	close((long)fd);
}

static int send_request(int port, const char *request)
{
	struct sockaddr_in address = { AF_INET, htons(port), { htonl(INADDR_LOOPBACK) } };
	long fd = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);

	at_test_end(close_socket, (void *)fd);
	setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &(struct timeval){ 60 }, sizeof(struct timeval));
	if (connect(fd, (void *)&address, sizeof(address)))
		FAIL("cannot connect to port %d: %m", port);
	send(fd, request, strlen(request), MSG_NOSIGNAL);
	return fd;
}

static const char *answer_to(int port, const char *request)
{
	AUTO_FCLOSE FILE *in = fdopen(dup(send_request(port, request)), "r");
	AUTO_FREE char *answer = NULL;
	size_t size = 0;

	return getdelim(&answer, &size, '\0', in) > 0 ? text("%s", answer) : "";
}

static const char *scrape(int port)
{
	const char *answer = answer_to(port, REQUEST);

	assert_contains(answer, "200 OK");
	return strstr(answer, "\r\n\r\n") + 4;
}

/* The value of a series, which is given without "waitscope_"; or -1. */
static long double value_of(const char *page, const char *series)
{
	const char *line = text("\nwaitscope_%s ", series), *at = strstr(page, line);

	return at ? strtold(at + strlen(line), NULL) : -1;
}

static const char *await_value(int port, const char *series, long double low, long double high)
{
	const char *page = "";

	for (int polls = 0; polls < POLLS / 4; polls++, sleep_ms(2 * POLL_MS)) {
		page = scrape(port);
		if (value_of(page, series) >= low && value_of(page, series) <= high)
			return page;
	}
	FAIL("%s never came between %Lg and %Lg in:\n%.3000s", series, low, high, page);
}

static void assert_no_counter_went_back(const char *before, const char *after)
{
	int counters = 0;

	for (const char *at = before; (at = strstr(at + 1, "\nwaitscope_"));) {
		const char *name = at + strlen("\nwaitscope_");
		char *series = text("%.*s", (int)strcspn(name, "\n"), name);

		*strrchr(series, ' ') = '\0';
		if (strstr(series, "_total{") || !strncmp(series, "delay_", strlen("delay_"))) {
			assert_at_least(value_of(after, series), value_of(before, series));
			counters++;
		}
	}
	assert_at_least(counters, 30);
}

static u64 capabilities_of(const struct job *job)
{
	return strtoull(strstr(file_text(text("/proc/%d/status", job->pid)), "CapPrm:") +
				strlen("CapPrm:"),
			NULL, 16);
}

TEST(counters_follow_a_throttled_cgroup_without_privileges, EVERYWHERE)
{
	struct test_cgroup cgroup = cpu_cgroup("limited");
	struct job *exporter = job_start(EXPORT " -I 100 -c %s", cgroup.dir), *load;
	const char *labels = text("cgroup=\"%s\"", cgroup.path), *before, *after;
	const char *sum = text("delay_seconds_sum{%s}", labels);
	int port = port_of(exporter);
	long double wall = 0;

	assert_equal(capabilities_of(exporter), 1 << CAP_DAC_READ_SEARCH);
	cgroup_set_quota(cgroup, 5000, 100000);
	load = job_start("%s", inside(cgroup, "load spin 1000000"));
	before = await_value(port, text("state_seconds_total{%s,state=\"throttled\"}", labels), 0.1,
			     INFINITY);
	after = await_value(port, sum, value_of(before, sum) + 0.2, INFINITY);
	cgroup_set_quota(cgroup, 100000, 100000);
	job_stop(load, SIGKILL);
	assert_no_counter_went_back(before, after);
	assert_at_least(value_of(after, text("recent_max_delay_seconds{%s}", labels)), 0.01);
	assert_equal(value_of(after, text("delay_seconds_bucket{%s,le=\"+Inf\"}", labels)),
		     value_of(after, text("switches_total{%s}", labels)));
	for (const char *at = after; (at = strstr(at + 1, "\nwaitscope_state_seconds_total"));)
		wall += strtold(strchr(at, '}') + 1, NULL);
	assert_between(value_of(after, sum), 0.2, wall + 0.01);
	assert_equal(value_of(after, "lost_events_total{cause=\"no_room\"}"), 0);
	expect_status(job_stop(exporter, SIGTERM), 0);
}

/* The low or high bound of the bucket that holds the sample of this rank. */
static long double bound_at_rank(struct json_object *stat, long double rank, int side)
{
	long double bound = 0;

	for_each_json(bucket, stat, "buckets") {
		bound = number(bucket, side ? "1" : "0");
		rank -= number(bucket, "2");
		if (rank <= 0)
			break;
	}
	return bound;
}

static long double query(int port, const char *expression)
{
	struct job *job = run(
		"curl -sf --noproxy '*' http://127.0.0.1:%d/api/v1/query --data-urlencode 'query=%s'",
		port, expression);
	struct json_object *answer = job->status ? NULL : report_of(job);

	return answer && length(answer, "data/result")
		       ? strtold(string(answer, "data/result/0/value/1"), NULL)
		       : -1;
}

TEST(prometheus_computes_the_p99_of_latency, HOST)
{
	struct test_cgroup cgroup = cpu_cgroup("busy");
	int port = port_of(job_start(EXPORT " --bucket-steps 8 -c %s", cgroup.dir)), web;
	struct job *latency = tracer_start("latency -j -c %s", cgroup.dir);
	struct json_object *report, *delay;
	long double count, slack, exported;

	write_file("prometheus.yml", text("scrape_configs: [{job_name: w, scrape_interval: 500ms, "
					  "static_configs: [{targets: ['127.0.0.1:%d']}]}]\n",
					  port));
	web = port_after(
		job_start("prometheus --config.file prometheus.yml --storage.tsdb.path data "
			  "--web.listen-address 127.0.0.1:0"),
		"\"Listening on\" address=127.0.0.1:");
	run_ok("%s", inside(cgroup, "load spin 2500 0 3"));
	report = report_of(job_stop(latency, SIGINT));
	delay = get(report, "total/delay");
	count = number(delay, "count");
	slack = 3 + number(report, "lost/total");
	sleep_ms(300); /* for a page that is newer than the load's end */
	exported = value_of(scrape(port), text("switches_total{cgroup=\"%s\"}", cgroup.path));
	assert_between(exported, count - slack, count + slack);
	for (int polls = 0; query(web, "waitscope_switches_total") < exported; polls++) {
		assert_between(4 * polls, 0, POLLS);
		sleep_ms(4 * POLL_MS);
	}
	assert_between(
		SECONDS * query(web, "histogram_quantile(0.99, waitscope_delay_seconds_bucket)"),
		bound_at_rank(delay, 0.99 * count - slack, 0) * 0.875,
		bound_at_rank(delay, 0.99 * count + slack, 1) * 1.125);
}

TEST(bad_clients_hold_up_nobody, HOST)
{
	struct job *exporter = job_start(EXPORT " --bucket-steps 8");
	int port = port_of(exporter);
	const char *before = scrape(port);

	for (int i = 0; i < 50; i++) {
		send_request(port, "");
		send_request(port, "GET /metrics HTTP/1.1\r\nHost: half");
		send_request(port, REQUEST);
	}
	assert_contains(answer_to(port, "\x01\x02 nonsense\r\n\r\n"), " 400 ");
	assert_contains(answer_to(port, "GET /other HTTP/1.0\r\n\r\n"), " 404 ");
	assert_lacks(answer_to(port, "POST /metrics HTTP/1.0\r\nContent-Length: 99999999\r\n\r\n"),
		     " 200 ");
	assert_lacks(answer_to(port, text("GET /metrics HTTP/1.0\r\nX: %099999d\r\n\r\n", 0)),
		     " 200 ");
	assert_lacks(answer_to(port, "HEAD /metrics HTTP/1.0\r\n\r\n"), "# HELP");
	assert_between(
		strtol(run_ok("ls -l /proc/%d/fd | grep -c socket", exporter->pid)->out, NULL, 10),
		1, 36);
	assert_no_counter_went_back(
		before,
		await_value(port, "switches_total{cgroup=\"/\"}",
			    value_of(before, "switches_total{cgroup=\"/\"}") + 1, INFINITY));
	assert_contains(expect_status(run("waitscope export --listen localhost:%d", port), 1)->err,
			"already in use");
	expect_status(job_stop(exporter, SIGTERM), 0);
}

TEST(rows_are_capped_and_ended_cgroups_expire, HOST)
{
	struct test_cgroup top = cpu_cgroup("top"), odd = cpu_cgroup("top/a\"b\\c");
	struct test_cgroup extra = cpu_cgroup("top/extra");
	int port = port_of(job_start(EXPORT " -I 50 --max-rows 1 --expire 100ms -c %s", top.dir));
	const char *series = text("switches_total{cgroup=\"%s/a\\\"b\\\\c\"}", top.path);
	struct job *first = job_start("load cycle 100000");

	write_file(text("%s/cgroup.procs", odd.dir), text("%d", first->pid));
	await_value(port, series, 1, INFINITY);
	run_ok("%s", inside(extra, "load cycle 50"));
	write_file("page", await_value(port, "switches_total{cgroup=\"(other)\"}", 40, INFINITY));
	assert_lacks(file_text("page"), "extra");
	assert_string_equal(run_ok("promtool check metrics <page")->err, "");
	job_stop(first, SIGKILL);
	assert_at_least(
		value_of(await_value(port, series, -1, -1), "switches_total{cgroup=\"(other)\"}"),
		40);
}

TEST(a_textfile_is_replaced_whole, HOST)
{
	struct stat file;

	run_ok("mkdir out && chown nobody out");
	run_ok("waitscope export --per-container --textfile out/w.prom -I 20 -d 200ms");
	assert_contains(file_text("out/w.prom"), "waitscope_switches_total{container=\"(host)\"} ");
	assert_string_equal(run_ok("ls -A out")->out, "w.prom");
	assert_equal(stat("out/w.prom", &file) ?: (int)file.st_mode & 0777, 0644);
	assert_contains(expect_status(run("waitscope export --textfile missing/w.prom"), 1)->err,
			"cannot write");
	assert_contains(expect_status(run("waitscope export --textfile out"), 1)->err,
			"no plain file");
	assert_contains(expect_status(run("waitscope export --listen 9849"), 2)->err,
			"no ADDR:PORT");
	assert_contains(
		expect_status(run("waitscope export --listen localhost:0 --textfile x"), 2)->err,
		"exclude");
}

TEST(the_unit_and_the_rules_hold, HOST)
{
	const char *unit = text("%s/../contrib/waitscope-export.service", tests_dir());
	const char *powers =
		run_ok("sed -n 's/^AmbientCapabilities=//p' %s | sed 's/CAP_/+/g' | tr 'A-Z ' a-z,",
		       unit)
			->out;
	struct job *exporter;

	run_ok("promtool check rules %1$s/../contrib/*.yml && promtool test rules %1$s/data/export-rules.yml",
	       tests_dir());
	run_ok("systemd-analyze security --offline=true --threshold=25 %s", unit);
	/* An ordinary user with just the unit's capabilities. */
	exporter = job_start("setpriv --reuid nobody --inh-caps %1$s --ambient-caps %1$s " EXPORT,
			     powers);
	await_value(port_of(exporter), "rows", 1, INFINITY);
	assert_equal(capabilities_of(exporter), 1 << CAP_DAC_READ_SEARCH);
}
