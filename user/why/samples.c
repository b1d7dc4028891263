// SPDX-License-Identifier: BSD-2-Clause
/* The stacks that `why -g` samples on a timer. */
#include "why/samples.h"

#include <bpf/bpf.h>
#include <errno.h>
#include <linux/perf_event.h>
#include <sys/syscall.h>
#include <unistd.h>

struct sampler {
	struct stacks *stacks;
	struct bpf_link **links;
	size_t nr_links;
};

/* The cpu-clock is a timer, so it needs no PMU. */
static int sample_cpu(struct sampler *sampler, struct bpf_program *program, u32 cpu)
{
	struct perf_event_attr attr = {
		.type = PERF_TYPE_SOFTWARE,
		.size = sizeof(attr),
		.config = PERF_COUNT_SW_CPU_CLOCK,
		.sample_period = NSEC_PER_SEC / SAMPLE_HZ,
	};
	int fd = syscall(SYS_perf_event_open, &attr, -1, cpu, -1, PERF_FLAG_FD_CLOEXEC);
	struct bpf_link *link;

	if (fd < 0 && errno == ENODEV) /* offline */
		return 0;
	link = fd < 0 ? NULL : bpf_program__attach_perf_event(program, fd);
	if (link) {
		*array_push(sampler->links, sampler->nr_links) = link;
		return 0;
	}
	say("cannot sample stacks on CPU %u: %m; leave out -g", cpu);
	if (fd >= 0)
		close(fd);
	return -1;
}

struct sampler *sampler_start(struct tracer *tracer, struct bpf_program *program)
{
	struct sampler *sampler = xcalloc(1, sizeof(*sampler));
	bool failed = !(sampler->stacks = stacks_open(tracer));

	for (u32 cpu = 0; cpu < tracer->nr_cpus && !failed; cpu++)
		failed = target_has_cpu(&tracer->config.target, cpu) &&
			 sample_cpu(sampler, program, cpu);
	if (!failed)
		return sampler;
	sampler_free(sampler);
	return NULL;
}

void sampler_free(struct sampler *sampler)
{
	if (!sampler)
		return;
	for (size_t i = 0; i < sampler->nr_links; i++)
		bpf_link__destroy(sampler->links[i]);
	if (sampler->stacks)
		stacks_free(sampler->stacks);
	free(sampler->links);
	free(sampler);
}

static void add_stack(struct sampler *sampler, struct sampled *sampled,
		      const struct sample_key *key, u64 count)
{
	const struct stack *stack = stacks_get(sampler->stacks, key->stack);
	struct sampled_stack *added = array_push(sampled->stacks, sampled->nr_stacks);
	struct stack_names names;

	stacks_name(sampler->stacks, stack, &names);
	*added = (struct sampled_stack){ .count = count,
					 .frames = xcalloc(names.count, sizeof(*added->frames)),
					 .nr_frames = names.count,
					 .nr_kernel = names.nr_kernel };
	memcpy(added->comm, key->comm, COMM_LEN - 1);
	memcpy(added->frames, names.names, names.count * sizeof(*added->frames));
	sampled->count += count;
	if (stack && stack_lacks_frame_pointers(stack))
		sampled->without_frame_pointers += count;
}

static int by_names(const void *left, const void *right)
{
	const struct sampled_stack *a = left, *b = right;
	int order = strcmp(a->comm, b->comm) ?: (int)a->nr_frames - (int)b->nr_frames;

	for (size_t i = 0; i < a->nr_frames && !order; i++)
		order = strcmp(a->frames[i], b->frames[i]);
	return order;
}

static int by_count(const void *left, const void *right)
{
	const struct sampled_stack *a = left, *b = right;

	return a->count == b->count ? by_names(a, b) : a->count < b->count ? 1 : -1;
}

static void merge_stacks(struct sampled *sampled)
{
	struct sampled_stack *stacks = sampled->stacks;
	size_t kept = 0;

	if (!sampled->nr_stacks)
		return;
	qsort(stacks, sampled->nr_stacks, sizeof(*stacks), by_names);
	for (size_t i = 1; i < sampled->nr_stacks; i++) {
		if (by_names(&stacks[kept], &stacks[i])) {
			stacks[++kept] = stacks[i];
		} else {
			stacks[kept].count += stacks[i].count;
			free(stacks[i].frames);
		}
	}
	sampled->nr_stacks = kept + 1;
	qsort(stacks, sampled->nr_stacks, sizeof(*stacks), by_count);
}

void sampler_collect(struct sampler *sampler, const struct bpf_map *map,
		     struct sampled sampled[NR_SAMPLE_ROLES])
{
	struct sample_key key, next;
	int fd = bpf_map__fd(map);

	for (bool more = !bpf_map_get_next_key(fd, NULL, &key); more; key = next) {
		u64 count;

		more = !bpf_map_get_next_key(fd, &key, &next);
		if (!bpf_map_lookup_and_delete_elem(fd, &key, &count))
			add_stack(sampler, &sampled[key.role], &key, count);
	}
	for (int role = 0; role < NR_SAMPLE_ROLES; role++)
		merge_stacks(&sampled[role]);
	stacks_expire(sampler->stacks);
}

void sampled_clear(struct sampled *sampled)
{
	for (size_t i = 0; i < sampled->nr_stacks; i++)
		free(sampled->stacks[i].frames);
	free(sampled->stacks);
	*sampled = (struct sampled){ 0 };
}
