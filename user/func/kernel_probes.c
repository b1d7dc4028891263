// SPDX-License-Identifier: BSD-2-Clause
/*
 * Attaches to kernel functions. fentry is the cheapest for each call, but takes milliseconds to set
 * up for each function, and needs its BTF. And while a task is preempted within an fentry program,
 * the kernel skips that program for all others on its CPU. kprobe.multi takes any number at once.
 * A kprobe works where neither does.
 */
#include <bpf/bpf.h>
#include <errno.h>
#include <unistd.h>

#include "func/probes.h"
#include "trace/features.h"
#include "trace/kernel_types.h"

#define MANY_SITES 100
#define RETURN_SLOTS 16384

struct function_types {
	const struct symtab *symbols;
	const char *module_name;
	struct btf *module;
	int module_fd; /* valid with @module */
};

static void close_module(struct function_types *types)
{
	if (types->module)
		close(types->module_fd);
	btf__free(types->module);
	types->module = NULL;
}

static void open_module(struct function_types *types, const char *module)
{
	close_module(types);
	types->module_name = module;
	for (u32 id = 0; !types->module && !bpf_btf_get_next_id(id, &id);) {
		char name[64] = "";
		struct bpf_btf_info info = { .name = (u64)name, .name_len = sizeof(name) };
		u32 size = sizeof(info);

		types->module_fd = bpf_btf_get_fd_by_id(id);
		if (types->module_fd < 0)
			continue;
		if (!bpf_obj_get_info_by_fd(types->module_fd, &info, &size) && info.kernel_btf &&
		    !strcmp(name, module))
			types->module = btf__load_from_kernel_by_id_split(id, kernel_types());
		if (!types->module)
			close(types->module_fd);
	}
}

static bool is_unique(const struct symtab *symbols, const char *name)
{
	size_t count = 0;

	for_each_symbol(symbol, symbols) count += !strcmp(symbol->name, name);
	return count == 1;
}

/* BTF has one name for each function. A system call without arguments has three. */
static int find_by_alias(const struct symtab *symbols, const struct btf *btf, u64 address)
{
	int id = -ENOENT;

	for_each_symbol(symbol, symbols)
	{
		if (id < 0 && address && symbol->address == address &&
		    is_unique(symbols, symbol->name))
			id = btf__find_by_name_kind(btf, symbol->name, BTF_KIND_FUNC);
	}
	return id;
}

static int find_btf_id(struct function_types *types, const struct site *site)
{
	const struct btf *btf;
	int id;

	/* BTF goes by name, and would lead to any one of the functions that have it. */
	if (site->ambiguous)
		return -ENOTUNIQ;
	if (site->module && site->module != types->module_name)
		open_module(types, site->module);
	btf = site->module ? types->module : kernel_types();
	if (!btf)
		return -ENOENT;
	id = btf__find_by_name_kind(btf, site->symbol, BTF_KIND_FUNC);
	return id < 0 ? find_by_alias(types->symbols, btf, site->address) : id;
}

static int link_trampoline(struct probes *probes, struct program_copy copy, bool on_return)
{
	int program;

	copy.template = on_return ? "trampoline_return" : "trampoline_entry";
	copy.attach_type = on_return ? BPF_TRACE_FEXIT : BPF_TRACE_FENTRY;
	program = programs_get(probes->programs, copy);
	return probes_keep(probes, program < 0 ? program : bpf_raw_tracepoint_open(NULL, program));
}

static int attach_fentry(struct probes *probes, struct function_types *types,
			 const struct site *site)
{
	struct program_copy copy = { .type = BPF_PROG_TYPE_TRACING,
				     .function = site->function->number,
				     .btf_id = find_btf_id(types, site) };

	if (copy.btf_id < 0)
		return copy.btf_id;
	copy.btf_fd = site->module ? types->module_fd : 0;
	return link_trampoline(probes, copy, true) ?: link_trampoline(probes, copy, false);
}

static int kprobe_program(struct probes *probes, bool on_return, enum bpf_attach_type attach_type)
{
	return programs_get(probes->programs,
			    (struct program_copy){ on_return ? "kprobe_return" : "kprobe_entry",
						   BPF_PROG_TYPE_KPROBE, attach_type });
}

static int link_kprobe(struct probes *probes, const struct site *site, bool on_return)
{
	struct perf_event_attr attributes = probe_attributes(
		"kprobe", on_return, site->address ? NULL : site->symbol, site->address);

	/* Where addresses are hidden, a name reaches only one of its functions. */
	if (site->ambiguous && !site->address)
		return -ENOTUNIQ;
	return probes_link_event(probes, &attributes, -1, kprobe_program(probes, on_return, 0),
				 site->function->number);
}

/*
 * Before 6.14 a link can follow two calls at a time for each CPU and address, and drops the rest.
 * It has no setting for that, but an address may be given more than once.
 */
static bool needs_addresses(enum mechanism mechanism)
{
	return mechanism == BY_KPROBE_MULTI && !kernel_is_at_least(6, 14);
}

static size_t padded_count(struct site **sites, size_t count)
{
	if (!sites[0]->address || !needs_addresses(BY_KPROBE_MULTI))
		return count;
	return max_u64(count, RETURN_SLOTS / 2 / libbpf_num_possible_cpus());
}

static int link_multi(struct probes *probes, struct site **sites, size_t nr_sites, bool on_return)
{
	size_t count = on_return ? padded_count(sites, nr_sites) : nr_sites;
	AUTO_FREE unsigned long *addresses = xcalloc(count, sizeof(*addresses));
	AUTO_FREE const char **names = xcalloc(count, sizeof(*names));
	AUTO_FREE u64 *cookies = xcalloc(count, sizeof(*cookies));
	int program = kprobe_program(probes, on_return, BPF_TRACE_KPROBE_MULTI);
	LIBBPF_OPTS(bpf_link_create_opts, options,
		    .kprobe_multi = { .flags = on_return ? BPF_F_KPROBE_MULTI_RETURN : 0,
				      .cnt = count,
				      .syms = sites[0]->address ? NULL : names,
				      .addrs = sites[0]->address ? addresses : NULL,
				      .cookies = cookies });

	for (size_t i = 0; i < count; i++) {
		const struct site *site = sites[i % nr_sites];

		if (site->ambiguous && !site->address)
			return -ENOTUNIQ;
		addresses[i] = site->address;
		names[i] = site->symbol;
		cookies[i] = site->function->number;
	}
	if (program < 0)
		return program;
	return probes_keep(probes, bpf_link_create(program, 0, BPF_TRACE_KPROBE_MULTI, &options));
}

static const char *explain(enum mechanism mechanism, int error)
{
	if (error == -EPERM || error == -EACCES)
		return "the kernel refuses to probe it (-v says more)";
	if (error == -ENOTUNIQ && mechanism != BY_FENTRY)
		return "several functions have its name, and kernel.kptr_restrict hides their addresses";
	if (error == -EMFILE || error == -ENOMEM)
		return strerror(-error);
	if (mechanism == BY_FENTRY)
		return "fentry does not take it: its name is not unique or not in BTF, or its "
		       "prototype does not suit";
	return "it is untraceable (notrace, or barred from kprobes): probe its caller";
}

static void settle(struct site *site, enum mechanism mechanism, int error)
{
	site->attached = !error;
	site->obstacle = error ? explain(mechanism, error) : NULL;
	site->mechanism = mechanism;
	if (error)
		say_verbose("%s: %s: %s", site->symbol, mechanism_names[mechanism],
			    strerror(-error));
}

/* One bad address fails the whole link, so it is hunted down by halves. */
static int attach_multi(struct probes *probes, struct site **sites, size_t count)
{
	size_t before = probes->nr_links;
	int error =
		link_multi(probes, sites, count, true) ?: link_multi(probes, sites, count, false);

	if (error)
		probes_detach(probes, before);
	if (error && count > 1 && error != -EPERM && error != -ENOMEM)
		return attach_multi(probes, sites, count / 2) +
		       attach_multi(probes, sites + count / 2, count - count / 2);
	for (size_t i = 0; i < count; i++)
		settle(sites[i], BY_KPROBE_MULTI, error);
	return error ? 0 : count;
}

/* A kernel that has it objects to the address, and one that does not to the request. */
static bool kernel_has_multi(struct probes *probes)
{
	static const char *const no_name = "";
	LIBBPF_OPTS(bpf_link_create_opts, options,
		    .kprobe_multi = { .cnt = 1, .syms = (const char **)&no_name });
	int program = kprobe_program(probes, false, BPF_TRACE_KPROBE_MULTI);

	return program >= 0 &&
	       bpf_link_create(program, 0, BPF_TRACE_KPROBE_MULTI, &options) == -ESRCH;
}

/* The sites that are left, for the caller to free. */
static struct site **pending(const struct functions *functions, size_t *count)
{
	struct site **sites = xcalloc(functions->nr_sites, sizeof(*sites));

	*count = 0;
	for (size_t i = 0; i < functions->nr_sites; i++) {
		if (!functions->sites[i].binary && !functions->sites[i].attached)
			sites[(*count)++] = &functions->sites[i];
	}
	return sites;
}

static void attach_pending(struct probes *probes, struct functions *functions,
			   enum mechanism mechanism)
{
	size_t count;
	AUTO_FREE struct site **sites = pending(functions, &count);
	struct function_types types = { &functions->kernel };

	if (mechanism == BY_KPROBE_MULTI) {
		if (count && kernel_has_multi(probes))
			attach_multi(probes, sites, count);
		return;
	}
	if (mechanism == BY_KPROBE && !kernel_has_kprobes())
		return;
	if (count > MANY_SITES)
		say("%s takes %zu functions one by one, which is slow to start and to end",
		    mechanism_names[mechanism], count);
	for (size_t i = 0; i < count && !probes_interrupted(); i++) {
		size_t before = probes->nr_links;
		int error = mechanism == BY_FENTRY ? attach_fentry(probes, &types, sites[i])
						   : link_kprobe(probes, sites[i], true)
							     ?: link_kprobe(probes, sites[i], false);

		if (error)
			probes_detach(probes, before);
		settle(sites[i], mechanism, error);
	}
	close_module(&types);
}

static size_t count_pending(const struct functions *functions)
{
	size_t count;

	free(pending(functions, &count));
	return count;
}

int probes_attach_kernel(struct probes *probes, struct functions *functions, enum mechanism forced)
{
	enum mechanism order[] = { BY_FENTRY, BY_KPROBE_MULTI, BY_KPROBE };
	size_t count = count_pending(functions), tries = ARRAY_SIZE(order);

	if (!count)
		return 0;
	if (forced == BY_KPROBE_MULTI && !kernel_has_multi(probes))
		return fail("this kernel has no kprobe.multi (CONFIG_FPROBE): drop --attach");
	if (forced == BY_KPROBE && !kernel_has_kprobes())
		return fail("this kernel has no kprobes (CONFIG_KPROBE_EVENTS): drop --attach");
	if (forced <= BY_KPROBE) {
		order[0] = forced;
		tries = 1;
	} else if (count > MAX_FENTRY_SITES || kernel_may_preempt_itself()) {
		order[0] = BY_KPROBE_MULTI;
		order[1] = BY_FENTRY;
	}
	/* Most functions' names are all that it takes. */
	if (!functions->kernel.count && !needs_addresses(order[0]))
		attach_pending(probes, functions, order[0]);
	for (size_t i = 0; i < tries && count_pending(functions); i++) {
		if (kernel_functions_locate(functions))
			return -1;
		attach_pending(probes, functions, order[i]);
	}
	return 0;
}
