// SPDX-License-Identifier: BSD-2-Clause
/* The counters of `export`, fed with made-up reports. */
#include <event2/event.h>
#include <unistd.h>

#include "export/metrics.h"
#include "export/server.h"
#include "test.h"

/* Adds the second that ends at @second, in which the row @name, if any, had one delay. */
static void add_second(struct metrics *metrics, u64 second, const char *name, u64 delay_ns)
{
	struct report *report = report_new(&why_schema, GROUP_CONTAINER, &(struct machine){ 0 });

	report->start_ns = (second - 1) * NSEC_PER_SEC;
	report->end_ns = second * NSEC_PER_SEC;
	if (name) {
		struct why_row *row = report_named_row(report, name, 0)->data;

		dist_add(&row->delay, delay_ns);
		row->sums.part_ns[PART_QUEUED] = delay_ns;
	}
	report_lose(report, &core_losses[LOST_CLOCK], 2);
	report_finish(report, NULL);
	metrics_add(metrics, report);
	report_free(report);
}

static const char *page_of(const struct metrics *metrics)
{
	char *page;
	size_t size;
	FILE *out = open_memstream(&page, &size);

	metrics_print(out, metrics);
	fclose(out);
	at_test_end(free, page);
	return page;
}

TEST(samples_fall_on_the_right_side_of_each_bound, UNIT)
{
	struct metrics metrics = { .max_rows = 9, .expiry_ns = NEVER, .bucket_steps = 2 };
	static const u64 delays[] = { 0, 1023, 1025, 1535, 1537, 20 * NSEC_PER_SEC };
	const char *page;

	for (size_t i = 0; i < ARRAY_SIZE(delays); i++)
		add_second(&metrics, i + 1, "a", delays[i]);
	page = page_of(&metrics);
	assert_contains(page, "_bucket{container=\"a\",le=\"1.024e-06\"} 2\n");
	assert_contains(page, "le=\"1.536e-06\"} 4\n");
	assert_contains(page, "le=\"2.048e-06\"} 5\n");
	assert_contains(page, "le=\"8.589934592\"} 5\n");
	assert_contains(page, "le=\"+Inf\"} 6\n");
	assert_contains(page, "_sum{container=\"a\"} 20.000005120\n");
	assert_contains(page, "state=\"queued\"} 20.000005120\n");
	assert_contains(page, "{cause=\"clock\"} 12\n");
	metrics_free(&metrics);
}

TEST(the_recent_maximum_lasts_a_minute, UNIT)
{
	struct metrics metrics = { .max_rows = 9, .expiry_ns = NEVER, .bucket_steps = 1 };

	add_second(&metrics, 1000, "a", 7);
	add_second(&metrics, 1059, "a", 3);
	assert_contains(page_of(&metrics), "max_delay_seconds{container=\"a\"} 0.000000007\n");
	add_second(&metrics, 1076, NULL, 0);
	assert_contains(page_of(&metrics), "max_delay_seconds{container=\"a\"} 0.000000003\n");
	add_second(&metrics, 9000, NULL, 0);
	assert_contains(page_of(&metrics), "max_delay_seconds{container=\"a\"} 0.000000000\n");
	metrics_free(&metrics);
}

TEST(churn_leaves_a_bounded_table, UNIT)
{
	struct metrics metrics = { .max_rows = 3,
				   .expiry_ns = 10 * NSEC_PER_SEC,
				   .bucket_steps = 1 };

	/* A row holds its place for 12 reports, so 3 in each 12 get one. */
	for (int i = 1; i <= 1200; i++) {
		add_second(&metrics, i, text("c%d", i), 1);
		assert_between(HASH_COUNT(metrics.table), 1, 4);
	}
	add_second(&metrics, 5000, NULL, 0);
	assert_contains(page_of(&metrics), "switches_total{container=\"(other)\"} 900\n");
	assert_contains(page_of(&metrics), "waitscope_rows 0\n");
	metrics_free(&metrics);
}

TEST(names_stay_label_values, UNIT)
{
	struct metrics metrics = { .max_rows = 9, .expiry_ns = NEVER, .bucket_steps = 1 };

	add_second(&metrics, 1, "shop/cart-7/app", 1);
	add_second(&metrics, 2, "a\"\n\xff", 1);
	add_second(&metrics, 3, "a\"\\x0a\\xff", 1);
	assert_contains(page_of(&metrics),
			"{namespace=\"shop\",pod=\"cart-7\",container=\"app\"} 1\n");
	assert_contains(page_of(&metrics), "switches_total{container=\"a\\\"\\\\x0a\\\\xff\"} 2\n");
	metrics_free(&metrics);
}

TEST(addresses_need_a_host_and_a_port, UNIT)
{
	static const char *const wrong[] = { "",       "80",	     ":80",
					     "[:80",   "::1:80",     "[]:80",
					     "web:80", "127.0.0.1:", "127.0.0.1:65536" };
	union address address;

	assert_true(parse_address("[::1]:80", &address) &&
		    IN6_IS_ADDR_LOOPBACK(&address.v6.sin6_addr));
	assert_true(parse_address("localhost:80", &address));
	assert_equal(ntohl(address.v4.sin_addr.s_addr), INADDR_LOOPBACK);
	assert_equal(ntohs(address.v4.sin_port), 80);
	for (size_t i = 0; i < ARRAY_SIZE(wrong); i++)
		assert_false(parse_address(wrong[i], &address));
}

#define LARGE_PAGE_SIZE (24 << 20)

static void print_large_page(FILE *out, void *nr_pages)
{
	static char block[1 << 20];

	for (size_t size = 0; size < LARGE_PAGE_SIZE; size += sizeof(block))
		fwrite(block, sizeof(block), 1, out);
	++*(int *)nr_pages;
}

/* Returns once the answer has begun. */
static int ask(struct event_base *events, const union address *address)
{
	static const char request[] = "GET /metrics HTTP/1.0\r\n\r\n";
	int fd = socket(AF_INET, SOCK_STREAM, 0);

	assert_equal(connect(fd, &address->any, sizeof(address->v4)), 0);
	assert_equal(write(fd, request, strlen(request)), strlen(request));
	while (recv(fd, (char[1]){ 0 }, 1, MSG_PEEK | MSG_DONTWAIT) < 0)
		event_base_loop(events, EVLOOP_NONBLOCK);
	return fd;
}

static size_t read_all(struct event_base *events, int fd)
{
	static char buffer[1 << 20];
	size_t total = 0;

	for (ssize_t size; (size = recv(fd, buffer, sizeof(buffer), MSG_DONTWAIT));) {
		total += size > 0 ? size : 0;
		event_base_loop(events, EVLOOP_NONBLOCK);
	}
	close(fd);
	return total;
}

TEST(slow_readers_cannot_hold_many_large_pages, UNIT)
{
	int holder = socket(AF_INET, SOCK_STREAM, 0), nr_pages = 0, old_pages, readers[4];
	struct event_base *events = event_base_new();
	socklen_t size = sizeof(union address);
	union address address;
	struct server *server;

	/* A socket that does not listen keeps the port from others, but not from the server. */
	parse_address("localhost:0", &address);
	setsockopt(holder, SOL_SOCKET, SO_REUSEADDR, &(int){ 1 }, sizeof(int));
	assert_equal(bind(holder, &address.any, size) ?: getsockname(holder, &address.any, &size),
		     0);
	server = server_new(events, &address, print_large_page, &nr_pages);
	for (size_t i = 0; i < ARRAY_SIZE(readers); i++)
		readers[i] = ask(events, &address);
	old_pages = nr_pages;
	do
		assert_at_least(read_all(events, ask(events, &address)), LARGE_PAGE_SIZE);
	while (nr_pages == old_pages);
	for (size_t i = 0; i < ARRAY_SIZE(readers); i++)
		assert_equal(read_all(events, readers[i]) > LARGE_PAGE_SIZE, i >= 2);
	server_free(server);
	event_base_free(events);
	close(holder);
}
