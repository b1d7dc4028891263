// SPDX-License-Identifier: BSD-2-Clause
/* What the live stream says of this machine. */
#include <elf.h>
#include <sys/utsname.h>

#include "events/live.h"
#include "trace/kernel_types.h"

#define NOTE_ALIGN(size) (((size_t)(size) + 3) & ~(size_t)3)

const char *build_id_text(const struct build_id *id, char text[BUILD_ID_TEXT_SIZE])
{
	for (size_t i = 0; i < id->size; i++)
		snprintf(text + 2 * i, 3, "%02x", id->bytes[i]);
	return id->size ? text : NULL;
}

char *kernel_build_id(void)
{
	AUTO_FCLOSE FILE *notes = fopen("/sys/kernel/notes", "re");
	char name[sizeof(ELF_NOTE_GNU)], text[BUILD_ID_TEXT_SIZE];
	struct build_id id;
	Elf64_Nhdr note;

	while (notes && fread(&note, sizeof(note), 1, notes)) {
		long next = ftell(notes) + NOTE_ALIGN(note.n_namesz) + NOTE_ALIGN(note.n_descsz);

		id.size = note.n_descsz;
		if (note.n_type == NT_GNU_BUILD_ID && note.n_namesz == sizeof(name) &&
		    note.n_descsz <= MAX_BUILD_ID && fread(name, sizeof(name), 1, notes) &&
		    !memcmp(name, ELF_NOTE_GNU, sizeof(name)) && fread(id.bytes, id.size, 1, notes))
			return xstrdup(build_id_text(&id, text));
		if (fseek(notes, next, SEEK_SET))
			break;
	}
	return NULL;
}

/* Returns the variable's offset in each CPU's area, or -1. */
static s64 per_cpu_offset(const struct btf *btf, const struct btf_type *area, const char *name)
{
	for (int i = 0; area && i < btf_vlen(area); i++) {
		const struct btf_var_secinfo *place = &btf_var_secinfos(area)[i];

		if (!strcmp(btf__name_by_offset(btf, btf__type_by_id(btf, place->type)->name_off),
			    name))
			return place->offset;
	}
	return -1;
}

struct context_config kernel_context_config(void)
{
	const struct btf *btf = kernel_types();
	int id = btf ? btf__find_by_name_kind(btf, ".data..percpu", BTF_KIND_DATASEC) : -1;
	const struct btf_type *area = id < 0 ? NULL : btf__type_by_id(btf, id);
	s64 queue = per_cpu_offset(btf, area, "runqueues");
	s64 count = per_cpu_offset(btf, area, "__preempt_count");
	s64 hot = per_cpu_offset(btf, area, "pcpu_hot");
	struct context_config config = { .hard_bits = 0x7fff0000 };

	/* Where there is this struct, as in 6.12, the count follows the current task in it. */
	if (hot >= 0)
		count = hot + sizeof(void *);
	if (queue >= 0 && count >= 0)
		config.from_run_queue = count - queue;
	/* With this came HARDIRQ_DISABLE_BITS, which took the third byte for another count. */
	if (per_cpu_offset(btf, area, "local_interrupt_disable_state") >= 0)
		config.hard_bits = 0x7f000000;
	return config;
}

void live_describe(struct live *live)
{
	struct stream *stream = live->stream;
	struct topology *topology = &stream->run->machine.topology;
	struct utsname names;

	uname(&names);
	topology_read(topology);
	stream->info = (struct stream_info){
		.hostname = xstrdup(names.nodename),
		.kernel_release = xstrdup(names.release),
		.kernel_build_id = kernel_build_id(),
		.subject = xstrdup(stream->run->targets.subject),
		.nr_cpus = topology->nr_cpus,
		.start_ns = live->tracer.control->start_ns,
		.kernel_text = live->kernel_text,
		.has_waking = true,
		.has_wakeup = true,
		.has_stacks = stream->wants_stacks,
		.partial = stream->run->targets.config.any,
	};
}
