/* SPDX-License-Identifier: BSD-2-Clause */
/* The file behind an output. A run that fails to start leaves an existing file as it was. */
#pragma once

#include "report/output.h"
#include "report/spool.h"

struct sink {
	struct output *output;
	const char *path; /* NULL for standard output */
	FILE *direct;	  /* the output's file, unless it has a spool */
	struct spool *spool;
	bool created;
	bool claimed;
	bool reader_left; /* a closed pipe, which is no failure */
	bool failed;
};

/* These return -1 after an error message. @path may be NULL or "-". */
int sink_open(struct sink *sink, struct output *output, const char *path);

/* If it is a pipe or a socket, keeps it from blocking @events until it is closed. */
void sink_spool(struct sink *sink, struct event_base *events, int signal_fd);

/* Empties the file, now that there will be something to put in it. */
int sink_claim(struct sink *sink);

/* Returns -1 also, and quietly, if the reader has left. */
int sink_flush(struct sink *sink);

int sink_close(struct sink *sink);

/* Prints a finished report in the output's format. @print_text may be NULL for a plain table. */
int sink_report(struct sink *sink, const struct report *report,
		void (*print_text)(const struct output *output, const struct report *report));
