// SPDX-License-Identifier: BSD-2-Clause
/* Finds the instructions by which a user function returns. */
#include "func/exits.h"

#include <capstone/capstone.h>
#include <dwarf.h>
#include <elfutils/libdw.h>
#include <gelf.h>
#include <unistd.h>

#define MAX_RANGES 32
#define MAX_EXITS 64

#ifdef __aarch64__
#define ARCHITECTURE CS_ARCH_ARM64, CS_MODE_ARM
#define DWARF_STACK_POINTER 31
#define EMPTY_FRAME_SIZE 0
#else
#define ARCHITECTURE CS_ARCH_X86, CS_MODE_64
#define DWARF_STACK_POINTER 7
#define EMPTY_FRAME_SIZE 8
#endif

/* Of one function, or of one part of it, as linked. */
struct range {
	u64 start;
	u64 size;
};

struct code {
	int fd;
	Elf *elf;
	Dwarf_CFI *cfi;
	csh decoder;
	struct range *ranges;
	size_t nr_ranges;
};

struct walk {
	struct code *code;
	struct site *site;
	u64 shift; /* from an offset in the file to its address */
	const struct range *ranges[MAX_RANGES];
	size_t nr_ranges;
};

/* The unwind tables bound every function, also those that have no symbol. */
static void read_ranges(struct code *code, Elf_Data *data, u64 address)
{
	const unsigned char *ident = (const unsigned char *)elf_getident(code->elf, NULL);
	Dwarf_CFI_Entry entry;

	for (Dwarf_Off at = 0; !dwarf_next_cfi(ident, data, true, at, &at, &entry);) {
		s32 fields[2]; /* the start, counted from this field, and the size */

		if (dwarf_cfi_cie_p(&entry) ||
		    entry.fde.end - entry.fde.start < (long)sizeof(fields))
			continue;
		memcpy(fields, entry.fde.start, sizeof(fields));
		*array_push(code->ranges, code->nr_ranges) =
			(struct range){ address + (entry.fde.start - (const u8 *)data->d_buf) +
						fields[0],
					(u32)fields[1] };
	}
}

struct code *code_open(const struct binary *binary)
{
	struct code *code = xcalloc(1, sizeof(*code));
	GElf_Shdr header;
	size_t names;

	code->fd = binary->fd;
	code->elf = elf_of(binary->fd);
	if (!code->elf || elf_getshdrstrndx(code->elf, &names) ||
	    cs_open(ARCHITECTURE, &code->decoder))
		return code;
	cs_option(code->decoder, CS_OPT_DETAIL, CS_OPT_ON);
	code->cfi = dwarf_getcfi_elf(code->elf);
	for (Elf_Scn *section = NULL; (section = elf_nextscn(code->elf, section));) {
		const char *name = gelf_getshdr(section, &header)
					   ? elf_strptr(code->elf, names, header.sh_name)
					   : NULL;
		Elf_Data *data =
			name && !strcmp(name, ".eh_frame") ? elf_rawdata(section, NULL) : NULL;

		if (data && data->d_buf)
			read_ranges(code, data, header.sh_addr);
	}
	return code;
}

void code_close(struct code *code)
{
	if (!code)
		return;
	if (code->decoder)
		cs_close(&code->decoder);
	if (code->cfi)
		dwarf_cfi_end(code->cfi);
	elf_end(code->elf);
	free(code->ranges);
	free(code);
}

/* Queues the code at @address, unless that has been done. */
static bool follow(struct walk *walk, u64 address)
{
	for (size_t i = 0; i < walk->nr_ranges; i++) {
		if (address - walk->ranges[i]->start < walk->ranges[i]->size)
			return true;
	}
	for (size_t i = 0; i < walk->code->nr_ranges && walk->nr_ranges < MAX_RANGES; i++) {
		const struct range *range = &walk->code->ranges[i];

		if (address - range->start < range->size) {
			walk->ranges[walk->nr_ranges++] = range;
			return true;
		}
	}
	return false;
}

/* A function cannot leave with its frame in place, so a computed jump there is a switch. */
static bool has_frame(const struct code *code, u64 address)
{
	AUTO_FREE Dwarf_Frame *frame = NULL;
	Dwarf_Op *rule;
	size_t count;

	if (!code->cfi || dwarf_cfi_addrframe(code->cfi, address, &frame) ||
	    dwarf_frame_cfa(frame, &rule, &count) || count != 1 || rule->atom != DW_OP_bregx)
		return false;
	return rule->number != DWARF_STACK_POINTER || rule->number2 > EMPTY_FRAME_SIZE;
}

/* Where a jump goes, or 0 if that is computed. */
static u64 jump_target(const cs_insn *jump)
{
#ifdef __aarch64__
	const cs_arm64 *detail = &jump->detail->arm64;
	const cs_arm64_op *last = &detail->operands[detail->op_count - 1];

	return last->type == ARM64_OP_IMM ? last->imm : 0;
#else
	const cs_x86_op *operand = &jump->detail->x86.operands[0];

	return operand->type == X86_OP_IMM ? operand->imm : 0;
#endif
}

static bool visit(struct walk *walk, const cs_insn *instruction, bool shared)
{
	csh decoder = walk->code->decoder;
	struct site *site = walk->site;
	u64 target;

	if (cs_insn_group(decoder, instruction, CS_GRP_RET)) {
		*array_push(site->exits, site->nr_exits) =
			(struct exit_point){ instruction->address - walk->shift, shared };
		return site->nr_exits <= MAX_EXITS;
	}
	if (cs_insn_group(decoder, instruction, CS_GRP_CALL) ||
	    !strcmp(instruction->mnemonic, "bl"))
		site->recursive |= jump_target(instruction) == site->address + walk->shift;
	/* On arm64 a call counts among the jumps. */
	if (!cs_insn_group(decoder, instruction, CS_GRP_JUMP) ||
	    !strcmp(instruction->mnemonic, "bl") || !strcmp(instruction->mnemonic, "blr"))
		return true;
	target = jump_target(instruction);
	return target ? follow(walk, target) : has_frame(walk->code, instruction->address);
}

static bool sweep(struct walk *walk, const struct range *range, bool shared)
{
	AUTO_FREE u8 *bytes = range->size <= 1 << 24 ? xcalloc(1, range->size) : NULL;
	cs_insn *instruction = cs_malloc(walk->code->decoder);
	uint64_t address = range->start;
	size_t left = range->size;
	const u8 *at = bytes;
	bool known = bytes && instruction &&
		     pread(walk->code->fd, bytes, left, address - walk->shift) == (ssize_t)left;

	while (known && left)
		known = cs_disasm_iter(walk->code->decoder, &at, &left, &address, instruction) &&
			visit(walk, instruction, shared);
	if (instruction)
		cs_free(instruction, 1);
	return known;
}

bool code_find_exits(struct code *code, struct site *site)
{
	struct walk walk = { code, site };
	GElf_Phdr segment;
	bool known;

	for (int i = 0; code->elf && gelf_getphdr(code->elf, i, &segment); i++) {
		if (segment.p_type == PT_LOAD &&
		    site->address - segment.p_offset < segment.p_filesz)
			walk.shift = segment.p_vaddr - segment.p_offset;
	}
	known = follow(&walk, site->address + walk.shift) &&
		walk.ranges[0]->start == site->address + walk.shift;
	for (size_t i = 0; known && i < walk.nr_ranges; i++)
		known = sweep(&walk, walk.ranges[i], i > 0);
	return known;
}
