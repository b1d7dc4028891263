/* SPDX-License-Identifier: BSD-2-Clause */
/* An HTTP server for one page, /metrics, on the runner's event loop. */
#pragma once

#include <netinet/in.h>
#include <stdio.h>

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
 * Listens, and says where; or returns NULL after an error message. @print writes the page, when a
 * client asks for it and the last one is too old.
 */
struct server *server_new(struct event_base *events, const union address *address,
			  void (*print)(FILE *out, void *context), void *context);
void server_free(struct server *server);
