// SPDX-License-Identifier: BSD-2-Clause
/* empty-uprobes PATH SYMBOL [multi]: holds empty programs on an entry and its return, until a
 * signal. */
#include <bpf/bpf.h>
#include <err.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

#include "func/probes.h"
#include "symbols/binary.h"

static void attach(const char *path, u64 offset, bool on_return, bool multi)
{
	static struct probes probes;
	struct bpf_insn empty[] = { { BPF_ALU64 | BPF_MOV | BPF_K }, { BPF_JMP | BPF_EXIT } };
	struct perf_event_attr attributes = probe_attributes("uprobe", on_return, path, offset);
	struct places places = { &offset, NULL, 1 };
	LIBBPF_OPTS(bpf_prog_load_opts, options,
		    .expected_attach_type = multi ? ATTACH_UPROBE_MULTI : 0);
	int program = bpf_prog_load(BPF_PROG_TYPE_KPROBE, NULL, "GPL", empty, 2, &options);

	if ((multi ? probe_link_multi(program, path, -1, &places, on_return)
		   : probes_link_event(&probes, &attributes, -1, program, 0)) < 0)
		err(1, "cannot probe %s", path);
}

int main(int argc, char **argv)
{
	struct binary *binary = argc >= 3 ? binary_open(NULL, argv[1]) : NULL;

	if (!binary)
		errx(2, "usage: empty-uprobes PATH SYMBOL [multi]");
	for_each_symbol(symbol, binary_symbols(binary))
	{
		if (strcmp(symbol->name, argv[2]) != 0)
			continue;
		attach(argv[1], symbol->address, false, argc > 3);
		attach(argv[1], symbol->address, true, argc > 3);
		/* A shell starts background commands with it ignored. */
		signal(SIGINT, SIG_DFL);
		pause();
	}
	errx(1, "no function %s", argv[2]);
}
