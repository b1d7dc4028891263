// SPDX-License-Identifier: BSD-2-Clause
/* What this kernel and this user allow. */
#include "trace/features.h"

#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <errno.h>
#include <linux/capability.h>
#include <sys/syscall.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "host/tracing.h"
#include "util/alloc.h"
#include "util/file.h"

#define BTF_PATH "/sys/kernel/btf/vmlinux"
#define LOCKDOWN_PATH "/sys/kernel/security/lockdown"

bool kernel_is_at_least(int major, int minor)
{
	struct utsname system;
	long its_major;
	char *end;

	uname(&system);
	its_major = strtol(system.release, &end, 10);
	return its_major > major || (its_major == major && strtol(end + 1, NULL, 10) >= minor);
}

/* "bpf: Convert hash map to bpf_mem_alloc". */
bool kernel_allocates_in_hooks(void)
{
	return kernel_is_at_least(6, 1);
}

/* "fs/exec: replace strlcpy with strscpy_pad in __set_task_comm". */
bool kernel_pads_task_names(void)
{
	return kernel_is_at_least(5, 17);
}

/* With PREEMPT_DYNAMIC only debugfs tells, and lockdown closes that. */
bool kernel_may_preempt_itself(void)
{
	AUTO_FREE char *model = NULL;
	struct utsname system;

	uname(&system);
	if (!strstr(system.version, "PREEMPT"))
		return false;
	model = debugfs_read("sched/preempt");
	return !model || !(strstr(model, "(none)") || strstr(model, "(voluntary)"));
}

static bool is_capable(int capability)
{
	struct __user_cap_header_struct header = { _LINUX_CAPABILITY_VERSION_3 };
	struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3];

	return !syscall(SYS_capget, &header, sets) &&
	       (sets[CAP_TO_INDEX(capability)].effective & CAP_TO_MASK(capability));
}

char *bpf_obstacle(void)
{
	AUTO_FREE char *lockdown = read_text(LOCKDOWN_PATH);
	struct utsname system;

	uname(&system);
	if (!kernel_is_at_least(5, 15))
		return xasprintf("Linux %s is too old: boot 5.15 or later", system.release);
	/* "bpf, arm64: Support more atomic operations". */
	if (!strcmp(system.machine, "aarch64") && !kernel_is_at_least(5, 18))
		return xasprintf("Linux %s is too old on arm64: boot 5.18 or later",
				 system.release);
	if (!is_capable(CAP_SYS_ADMIN) && !(is_capable(CAP_BPF) && is_capable(CAP_PERFMON)))
		return xstrdup(
			"tracing needs root, or CAP_BPF and CAP_PERFMON: run it with sudo, or in a privileged container");
	if (access(BTF_PATH, R_OK))
		return xstrdup("this kernel has no BTF (" BTF_PATH
			       "): boot one built with CONFIG_DEBUG_INFO_BTF=y");
	if (lockdown && strstr(lockdown, "[confidentiality]"))
		return xstrdup(
			"kernel lockdown (confidentiality) forbids tracing: boot with lockdown=integrity");
	return NULL;
}

char *bpf_failure(const char *step, int error)
{
	const char *remedy =
		verbose ? "see the messages above" : "run again with -v for the details";

	if (error == -EPERM)
		remedy =
			"run as root outside user namespaces, and check lockdown, seccomp and LSM policy";
	else if (error == -ENOMEM)
		remedy = "free some memory, or lower --max-threads";
	return xasprintf("cannot %s the BPF programs (%s): %s", step, strerror(-error), remedy);
}

PRINTF(2, 0)
static int print_libbpf(enum libbpf_print_level level, const char *format, va_list arguments)
{
	return level == LIBBPF_DEBUG ? 0 : vfprintf(stderr, format, arguments);
}

void route_libbpf_messages(void)
{
	libbpf_set_print(verbose ? print_libbpf : NULL);
}

/* libbpf's own probe takes newer verifiers' word for a missing helper as a yes. */
bool kernel_reads_counter_times(void)
{
	int map = bpf_map_create(BPF_MAP_TYPE_PERF_EVENT_ARRAY, NULL, 4, 4, 1, NULL);
	const int size = sizeof(struct bpf_perf_event_value);
	const struct bpf_insn code[] = {
		{ BPF_LD | BPF_DW, BPF_REG_1, BPF_PSEUDO_MAP_FD, .imm = map },
		{ 0 },
		{ BPF_ALU64 | BPF_MOV, BPF_REG_2 },
		{ BPF_ALU64 | BPF_MOV | BPF_X, BPF_REG_3, BPF_REG_10 },
		{ BPF_ALU64 | BPF_ADD, BPF_REG_3, .imm = -size },
		{ BPF_ALU64 | BPF_MOV, BPF_REG_4, .imm = size },
		{ BPF_JMP | BPF_CALL, .imm = BPF_FUNC_perf_event_read_value },
		{ BPF_JMP | BPF_EXIT },
	};
	int program;

	if (map < 0)
		return false;
	program = bpf_prog_load(BPF_PROG_TYPE_RAW_TRACEPOINT, NULL, "GPL", code, ARRAY_SIZE(code),
				NULL);
	if (program >= 0)
		close(program);
	close(map);
	return program >= 0;
}
