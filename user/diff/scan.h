/* SPDX-License-Identifier: BSD-2-Clause */
/* Takes a file of JSON reports apart, so that no more than one row is in memory as a tree. */
#pragma once

struct json_object;

/* Each returns -1 after an error message. A report's rows come first, and it then has none. */
struct scan_ops {
	int (*row)(void *context, struct json_object *row);
	int (*report)(void *context, struct json_object *report);
};

/* "-" is standard input; messages call it @name. Returns -1 after an error message. */
int scan_reports(const char *path, const char *name, const struct scan_ops *ops, void *context);
