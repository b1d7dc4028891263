// SPDX-License-Identifier: BSD-2-Clause
/* empty-uprobes PATH SYMBOL: holds empty programs on an entry and its return, until a signal. */
#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <err.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>

#include <linux/perf_event.h>

#include "symbols/binary.h"
#include "util/file.h"

static void attach(const char *path, u64 offset, bool on_return)
{
	struct bpf_insn empty[] = { { BPF_ALU64 | BPF_MOV | BPF_K }, { BPF_JMP | BPF_EXIT } };
	struct perf_event_attr attributes = {
		.type = read_number(-1, "/sys/bus/event_source/devices/uprobe/type"),
		.size = sizeof(attributes),
		.config = on_return,
		.config1 = (u64)path,
		.config2 = offset,
	};
	int program = bpf_prog_load(BPF_PROG_TYPE_KPROBE, NULL, "GPL", empty, 2, NULL);
	int event = syscall(SYS_perf_event_open, &attributes, -1, 0, -1, 0);

	if (program < 0 || event < 0 || ioctl(event, PERF_EVENT_IOC_SET_BPF, program))
		err(1, "cannot probe %s", path);
}

int main(int argc, char **argv)
{
	struct binary *binary = argc == 3 ? binary_open(NULL, argv[1]) : NULL;

	if (!binary)
		errx(2, "usage: empty-uprobes PATH SYMBOL");
	for_each_symbol(symbol, binary_symbols(binary))
	{
		if (strcmp(symbol->name, argv[2]) != 0)
			continue;
		attach(argv[1], symbol->address, false);
		attach(argv[1], symbol->address, true);
		/* A shell starts background commands with it ignored. */
		signal(SIGINT, SIG_DFL);
		pause();
	}
	errx(1, "no function %s", argv[2]);
}
