// SPDX-License-Identifier: BSD-2-Clause
/* Attaches to user functions: all of a file at once where the kernel can, else one by one. */
#include <errno.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "func/probes.h"
#include "trace/features.h"

struct uprobe_multi_request {
	u32 program, target, attach_type, flags;
	u64 path, offsets, counter_offsets, cookies;
	u32 count, on_return, pid, padding;
};

/* In the order of attachment. */
enum hook {
	HOOK_EXIT,
	HOOK_RETURN,
	HOOK_ENTRY,
	NR_HOOKS,
};

static void add_place(struct places *places, u64 offset, u64 cookie)
{
	size_t count = places->count;

	*array_push(places->cookies, count) = cookie;
	*array_push(places->offsets, places->count) = offset;
}

static void add_places(struct places *places, const struct site *site, enum hook hook)
{
	u32 function = site->function->number;

	for (size_t i = 0; i < site->nr_exits && hook == HOOK_EXIT && site->mechanism == BY_EXITS;
	     i++)
		add_place(places, site->exits[i].offset,
			  function | (site->exits[i].shared ? COOKIE_SHARED_EXIT : 0));
	if (hook == HOOK_ENTRY || (hook == HOOK_RETURN && site->mechanism == BY_URETPROBE))
		add_place(places, site->address, function);
}

int probe_link_multi(int program, const char *path, int pid, const struct places *places,
		     bool on_return)
{
	struct uprobe_multi_request request = {
		.program = program,
		.attach_type = ATTACH_UPROBE_MULTI,
		.path = (u64)path,
		.offsets = (u64)places->offsets,
		.cookies = (u64)places->cookies,
		.count = places->count,
		.on_return = on_return,
		.pid = pid < 0 ? 0 : pid,
	};
	int link = syscall(SYS_bpf, BPF_LINK_CREATE, &request, sizeof(request));

	return link < 0 ? -errno : link;
}

static int link_places(struct probes *probes, const char *path, int pid, enum hook hook,
		       const struct places *places, bool multi)
{
	static const char *const templates[] = { "user_exit", "user_return", "user_entry" };
	int program = programs_get(probes->programs,
				   (struct program_copy){ templates[hook], BPF_PROG_TYPE_KPROBE,
							  multi ? ATTACH_UPROBE_MULTI : 0 });
	int result = 0;

	if (multi)
		return probes_keep(
			probes, probe_link_multi(program, path, pid, places, hook == HOOK_RETURN));
	for (size_t i = 0; i < places->count && !result; i++) {
		struct perf_event_attr attributes =
			probe_attributes("uprobe", hook == HOOK_RETURN, path, places->offsets[i]);

		result = probes_link_event(probes, &attributes, pid, program, places->cookies[i]);
	}
	return result;
}

/* The sites are all in one file. Either all are attached or none. */
static int attach(struct probes *probes, struct site **sites, size_t count, int pid, bool multi)
{
	AUTO_FREE char *path = xasprintf("/proc/self/fd/%d", sites[0]->binary->fd);
	size_t before = probes->nr_links;
	int error = 0;

	for (enum hook hook = 0; hook < NR_HOOKS && !error; hook++) {
		struct places places = { 0 };

		for (size_t i = 0; i < count; i++)
			add_places(&places, sites[i], hook);
		if (places.count)
			error = link_places(probes, path, pid, hook, &places, multi);
		free(places.offsets);
		free(places.cookies);
	}
	if (error)
		probes_detach(probes, before);
	for (size_t i = 0; i < count; i++)
		sites[i]->attached = !error;
	return error;
}

static const char *explain(int error)
{
	if (error == -ENOENT)
		return "this kernel has no uprobes (CONFIG_UPROBE_EVENTS)";
	/* The kernel's own ENOTSUPP is 524. */
	if (error == -524 || error == -ENOEXEC)
		return "it is untraceable: the kernel cannot probe its first instruction";
	return strerror(-error);
}

/* One bad instruction fails a whole link, and single probes are slow, so it is found by halves. */
static void attach_all(struct probes *probes, struct site **sites, size_t count, int pid,
		       bool multi)
{
	int error;

	if (probes_interrupted() || (multi && !attach(probes, sites, count, pid, true)))
		return;
	if (count > 1) {
		attach_all(probes, sites, count / 2, pid, multi);
		attach_all(probes, sites + count / 2, count - count / 2, pid, multi);
		return;
	}
	error = attach(probes, sites, 1, pid, false);
	sites[0]->obstacle = error ? explain(error) : NULL;
}

void probes_attach_user(struct probes *probes, struct functions *functions, int pid)
{
	AUTO_FREE struct site **sites = xcalloc(functions->nr_sites + 1, sizeof(*sites));

	for (size_t file = 0; file < functions->nr_binaries; file++) {
		size_t count = 0;

		for (size_t i = 0; i < functions->nr_sites; i++) {
			struct site *site = &functions->sites[i];

			if (site->binary == functions->binaries[file] && !site->obstacle)
				sites[count++] = site;
		}
		/* Before 6.10, its pid filter let only the first thread through. */
		if (count)
			attach_all(probes, sites, count, pid, kernel_is_at_least(6, 10));
	}
}
