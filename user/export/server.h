/* SPDX-License-Identifier: BSD-2-Clause */
/* An HTTP server for one page, /metrics, on the runner's event loop. */
#pragma once

#include <netinet/in.h>

#include "base.h"

struct event_base;
struct server;

union address {
	struct sockaddr any;
	struct sockaddr_in v4;
	struct sockaddr_in6 v6;
};

/* "127.0.0.1:9849", "[::1]:9849" or "localhost:9849". Port 0 lets the kernel choose. */
bool parse_address(const char *text, union address *address);

/*
 * Listens, and says where; or returns NULL after an error message. @refresh is called before each
 * answer, and may call server_publish().
 */
struct server *server_new(struct event_base *events, const union address *address,
			  void (*refresh)(void *context), void *context);
void server_free(struct server *server);

/* Takes over @text, as the page from now on. */
void server_publish(struct server *server, char *text, size_t size);
