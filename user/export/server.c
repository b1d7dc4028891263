// SPDX-License-Identifier: BSD-2-Clause
/* Serves /metrics. What a client can hold, in time, descriptors and memory, is bounded. */
#include "export/server.h"

#include <arpa/inet.h>
#include <event2/buffer.h>
#include <event2/bufferevent.h>
#include <event2/http.h>
#include <event2/listener.h>
#include <time.h>

#include "trace/runner.h"
#include "util/alloc.h"
#include "util/parse.h"

#define MAX_CLIENTS 32
#define MAX_REQUEST_SIZE 8192
#define TIMEOUT_SECONDS 20
#define WRITE_SIZE (256 * 1024)
/* In old pages, which live until their slowest reader is done. */
#define MAX_HELD_SIZE (64 << 20)
/* However often clients ask, making pages takes no more than a tenth of a CPU. */
#define LEAST_PAGE_LIFETIME_NS (250 * NSEC_PER_MSEC)
#define LIFETIME_PER_COST 9

struct server {
	struct evhttp *http;
	struct evbuffer *page;
	u64 page_expires_ns;
	void (*print)(FILE *out, void *context);
	void *context;
	/* The oldest first. We hold a reference to each. */
	struct bufferevent *clients[MAX_CLIENTS];
	size_t nr_clients;
};

bool parse_address(const char *text, union address *address)
{
	AUTO_FREE char *host = xstrdup(text);
	char *colon = strrchr(host, ':');
	u64 port;

	*address = (union address){ 0 };
	if (!colon || !parse_u64(colon + 1, &port) || port > UINT16_MAX)
		return false;
	*colon = '\0';
	if (host[0] == '[' && colon[-1] == ']') {
		colon[-1] = '\0';
		address->v6 = (struct sockaddr_in6){ AF_INET6, htons(port) };
		return inet_pton(AF_INET6, host + 1, &address->v6.sin6_addr) == 1;
	}
	address->v4 = (struct sockaddr_in){ AF_INET, htons(port), { htonl(INADDR_LOOPBACK) } };
	return !strcmp(host, "localhost") || inet_pton(AF_INET, host, &address->v4.sin_addr) == 1;
}

static char *address_string(const union address *address)
{
	char host[INET6_ADDRSTRLEN];

	if (address->any.sa_family == AF_INET6)
		return xasprintf("[%s]:%u",
				 inet_ntop(AF_INET6, &address->v6.sin6_addr, host, sizeof(host)),
				 ntohs(address->v6.sin6_port));
	return xasprintf("%s:%u", inet_ntop(AF_INET, &address->v4.sin_addr, host, sizeof(host)),
			 ntohs(address->v4.sin_port));
}

/* libevent 2.1 does not tell of a closed connection, but it clears its callbacks. */
static void forget_closed_clients(struct server *server)
{
	size_t kept = 0;

	for (size_t i = 0; i < server->nr_clients; i++) {
		bufferevent_event_cb on_event;

		bufferevent_getcb(server->clients[i], NULL, NULL, &on_event, NULL);
		if (on_event)
			server->clients[kept++] = server->clients[i];
		else
			bufferevent_decref(server->clients[i]);
	}
	server->nr_clients = kept;
}

static void drop_client(struct server *server, size_t at)
{
	bufferevent_trigger_event(server->clients[at], BEV_EVENT_ERROR, 0);
	bufferevent_decref(server->clients[at]);
	memmove(server->clients + at, server->clients + at + 1,
		(--server->nr_clients - at) * sizeof(*server->clients));
}

/* The oldest client makes room for the newest, so those that hang on cannot keep a scraper out. */
static struct bufferevent *admit_client(struct event_base *events, void *context)
{
	struct bufferevent *client = bufferevent_socket_new(events, -1, 0);
	struct server *server = context;

	if (!client)
		out_of_memory();
	forget_closed_clients(server);
	if (server->nr_clients == MAX_CLIENTS)
		drop_client(server, 0);
	bufferevent_setwatermark(client, EV_READ, 0, 2 * MAX_REQUEST_SIZE);
	bufferevent_set_max_single_write(client, WRITE_SIZE);
	bufferevent_incref(client);
	server->clients[server->nr_clients++] = client;
	return client;
}

/* Two stay however large the page is, as Prometheus often runs in pairs. */
static void drop_slow_readers(struct server *server, size_t page_size)
{
	size_t readers = 0;

	forget_closed_clients(server);
	for (size_t at = server->nr_clients; at--;) {
		if (evbuffer_get_length(bufferevent_get_output(server->clients[at])) &&
		    ++readers > 2 && readers * page_size > MAX_HELD_SIZE)
			drop_client(server, at);
	}
}

static ssize_t add_to_page(void *page, const char *text, size_t size)
{
	return evbuffer_add(page, text, size) ? 0 : (ssize_t)size;
}

static void make_page(struct server *server)
{
	clock_t began = clock();
	FILE *out;

	if (server->page) {
		drop_slow_readers(server, evbuffer_get_length(server->page));
		evbuffer_free(server->page);
	}
	server->page = evbuffer_new();
	out = fopencookie(server->page, "w", (cookie_io_functions_t){ .write = add_to_page });
	if (!server->page || !out)
		out_of_memory();
	server->print(out, server->context);
	if (ferror(out) | fclose(out))
		out_of_memory();
	server->page_expires_ns = monotonic_ns() + max_u64(LEAST_PAGE_LIFETIME_NS,
							   LIFETIME_PER_COST * (clock() - began) *
								   (NSEC_PER_SEC / CLOCKS_PER_SEC));
}

static void on_metrics(struct evhttp_request *request, void *context)
{
	struct server *server = context;

	evhttp_add_header(evhttp_request_get_output_headers(request), "Content-Type",
			  "text/plain; version=0.0.4; charset=utf-8");
	if (evhttp_request_get_command(request) == EVHTTP_REQ_GET) {
		if (monotonic_ns() >= server->page_expires_ns)
			make_page(server);
		/* Clients share the page, which lives until the last has been sent it. */
		if (evbuffer_add_buffer_reference(evhttp_request_get_output_buffer(request),
						  server->page))
			out_of_memory();
	}
	evhttp_send_reply(request, HTTP_OK, "OK", NULL);
}

static void on_other_path(struct evhttp_request *request, void *context)
{
	evhttp_send_error(request, HTTP_NOTFOUND, "Not Found: the metrics are at /metrics");
}

struct server *server_new(struct event_base *events, const union address *address,
			  void (*print)(FILE *out, void *context), void *context)
{
	AUTO_FREE char *wanted = address_string(address);
	AUTO_FREE char *bound = NULL;
	union address actual = *address;
	socklen_t size = sizeof(actual);
	struct server *server;
	struct evconnlistener *listener = evconnlistener_new_bind(
		events, NULL, NULL,
		LEV_OPT_CLOSE_ON_FREE | LEV_OPT_CLOSE_ON_EXEC | LEV_OPT_REUSEABLE, SOMAXCONN,
		&address->any, size);

	if (!listener) {
		say("cannot listen on %s: %m; choose another address with --listen", wanted);
		return NULL;
	}
	server = xcalloc(1, sizeof(*server));
	*server = (struct server){ evhttp_new(events), .print = print, .context = context };
	if (!server->http || !evhttp_bind_listener(server->http, listener) ||
	    evhttp_set_cb(server->http, "/metrics", on_metrics, server))
		out_of_memory();
	evhttp_set_gencb(server->http, on_other_path, NULL);
	evhttp_set_bevcb(server->http, admit_client, server);
	evhttp_set_allowed_methods(server->http, EVHTTP_REQ_GET | EVHTTP_REQ_HEAD);
	evhttp_set_max_headers_size(server->http, MAX_REQUEST_SIZE);
	evhttp_set_max_body_size(server->http, 0);
	evhttp_set_timeout(server->http, TIMEOUT_SECONDS);
	getsockname(evconnlistener_get_fd(listener), &actual.any, &size);
	bound = address_string(&actual);
	say("serving http://%s/metrics", bound);
	return server;
}

void server_free(struct server *server)
{
	if (!server)
		return;
	evhttp_free(server->http);
	forget_closed_clients(server);
	if (server->page)
		evbuffer_free(server->page);
	free(server);
}
