// SPDX-License-Identifier: BSD-2-Clause
/* The links that hold the programs in place, and pairs of tracepoints. */
#include "func/probes.h"

#include <bpf/bpf.h>
#include <errno.h>
#include <signal.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "host/tracing.h"
#include "util/file.h"

int probes_keep(struct probes *probes, int link)
{
	if (link < 0)
		return link;
	*array_push(probes->links, probes->nr_links) = link;
	return 0;
}

bool probes_interrupted(void)
{
	sigset_t waiting;

	return !sigpending(&waiting) &&
	       (sigismember(&waiting, SIGINT) || sigismember(&waiting, SIGTERM));
}

void probes_detach(struct probes *probes, size_t keep)
{
	while (probes->nr_links > keep)
		close(probes->links[--probes->nr_links]);
}

struct perf_event_attr probe_attributes(const char *source, bool on_return, const char *name,
					u64 offset)
{
	return (struct perf_event_attr){
		.type = read_number(-1, "/sys/bus/event_source/devices/%s/type", source),
		.config = on_return,
		.config1 = (u64)name,
		.config2 = offset,
	};
}

int probe_open(struct perf_event_attr *attributes, int pid)
{
	int event;

	attributes->size = sizeof(*attributes);
	/* A program runs on every CPU, whichever the event is opened on. */
	event = syscall(SYS_perf_event_open, attributes, pid, pid < 0 ? 0 : -1, -1,
			PERF_FLAG_FD_CLOEXEC);
	return event < 0 ? -errno : event;
}

int probes_link_event(struct probes *probes, struct perf_event_attr *attributes, int pid,
		      int program, u64 cookie)
{
	LIBBPF_OPTS(bpf_link_create_opts, options, .perf_event.bpf_cookie = cookie);
	int event = program < 0 ? program : probe_open(attributes, pid), link;

	if (event < 0)
		return event;
	link = bpf_link_create(program, event, BPF_PERF_EVENT, &options);
	close(event);
	return probes_keep(probes, link);
}

static int link_tracepoint(struct probes *probes, const char *template, const char *event)
{
	const char *colon = strchr(event, ':');
	struct program_copy copy = { template, colon ? BPF_PROG_TYPE_TRACEPOINT
						     : BPF_PROG_TYPE_RAW_TRACEPOINT };
	AUTO_FREE char *system = colon ? xasprintf("%.*s", (int)(colon - event), event) : NULL;
	int program = programs_get(probes->programs, copy);
	int id = colon ? tracepoint_id(system, colon + 1) : 0;

	if (program < 0 || id < 0)
		return program < 0 ? program : id;
	if (!colon)
		return probes_keep(probes, bpf_raw_tracepoint_open(event, program));
	return probes_link_event(probes,
				 &(struct perf_event_attr){ PERF_TYPE_TRACEPOINT, .config = id },
				 -1, program, 0);
}

static int attach_event(struct probes *probes, const char *template, const char *event)
{
	int error = link_tracepoint(probes, template, event);

	if (error == -ENOENT)
		return fail("no tracepoint \"%s\": available_events in tracefs lists them, and a "
			    "system call's is written like syscalls:sys_enter_read",
			    event);
	return error ? fail("cannot attach to tracepoint \"%s\": %s", event, strerror(-error)) : 0;
}

int probes_attach_events(struct probes *probes, const char *begin, const char *end)
{
	return attach_event(probes, "event_return", end)
		       ?: attach_event(probes, "event_entry", begin);
}
