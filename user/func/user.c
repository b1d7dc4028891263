// SPDX-License-Identifier: BSD-2-Clause
/* Finds the user functions that a pattern names, and how each can be probed without harm. */
#include <elfutils/libdw.h>
#include <fnmatch.h>
#include <gelf.h>
#include <sys/utsname.h>

#include "func/exits.h"
#include "func/objects.h"
#include "trace/features.h"

#define IFUNC_OBSTACLE                                                                     \
	"it is an IFUNC, whose symbol only picks the code for this CPU: probe that code, " \
	"which --list finds if the file's debug symbols are installed"

struct traits {
	bool foreign;
	bool go;
	bool library;
	bool has_plugins;
	bool unwinds; /* exceptions or coroutines may pass through its functions */
};

struct search {
	struct functions *functions;
	const char *pattern;
	const char *prefix;
	enum mechanism forced;
	struct binary *binary;
	struct traits traits;
	struct code *code;
};

static bool is_mangled(const char *name)
{
	return !strncmp(name, "_Z", 2) || !strncmp(name, "_RN", 3) || !strncmp(name, "_RI", 3);
}

static void note_symbols(struct traits *traits, Elf *elf, Elf_Scn *section, size_t names)
{
	Elf_Data *data = elf_getdata(section, NULL);
	GElf_Sym entry;

	for (int i = 0; data && gelf_getsym(data, i, &entry); i++) {
		const char *name = elf_strptr(elf, names, entry.st_name) ?: "";
		/* The C library has functions that it does not use. */
		bool used = !traits->library || entry.st_shndx == SHN_UNDEF;

		traits->unwinds |=
			is_mangled(name) || strstr(name, "__gxx_personality") ||
			strstr(name, "__cxa_throw") ||
			(used && (strstr(name, "swapcontext") || strstr(name, "jump_fcontext")));
		traits->has_plugins |= entry.st_shndx == SHN_UNDEF && !strncmp(name, "dlopen", 6);
	}
}

static bool has_soname(Elf_Scn *section)
{
	Elf_Data *data = elf_getdata(section, NULL);
	GElf_Dyn entry;

	for (int i = 0; data && gelf_getdyn(data, i, &entry); i++) {
		if (entry.d_tag == DT_SONAME)
			return true;
	}
	return false;
}

static struct traits traits_of(const struct binary *binary)
{
	struct traits traits = { .library = strstr(basename(binary->path), ".so") };
	Elf *elf = elf_of(binary->fd);
	GElf_Shdr header;
	size_t names = 0;

	traits.foreign = gelf_getclass(elf) != ELFCLASS64;
	elf_getshdrstrndx(elf, &names);
	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
		const char *name;

		if (!gelf_getshdr(section, &header))
			continue;
		name = elf_strptr(elf, names, header.sh_name) ?: "";
		traits.go |= !strcmp(name, ".go.buildinfo") || strstr(name, ".gopclntab");
		traits.library |= header.sh_type == SHT_DYNAMIC && has_soname(section);
		if (header.sh_type == SHT_SYMTAB || header.sh_type == SHT_DYNSYM)
			note_symbols(&traits, elf, section, header.sh_link);
	}
	elf_end(elf);
	return traits;
}

static bool is_among(const char *symbol, const char *const *patterns)
{
	while (*patterns && fnmatch(*patterns, symbol, 0))
		patterns++;
	return *patterns;
}

/* From 6.11 it makes a system call, which filters killed until 6.12.14 and 6.13.3. */
static bool uretprobe_trips_seccomp(void)
{
	struct utsname system;

	uname(&system);
	return kernel_is_at_least(6, 11) &&
	       strverscmp(system.release, kernel_is_at_least(6, 13) ? "6.13.3" : "6.12.14") < 0;
}

/* Chooses between a uretprobe and the exits. Returns why neither will do, or NULL. */
static const char *plan(struct search *search, struct site *site)
{
	static const char *const never_called[] = { "_start",	       "_dl_start_user",
						    "__restore_rt",    "_dl_runtime_*",
						    "__start_context", NULL };
	static const char *const read_their_caller[] = { "*setjmp", "*etcontext", "*swapcontext",
							 "dl*open", "dl*sym",	  "*vfork",
							 "*clone",  "*clone3",	  "_Unwind_*",
							 "*mcount", "*backtrace", NULL };
	bool fatal = search->traits.unwinds || is_among(site->symbol, read_their_caller);
	/* Code that we cannot see may be of that kind. */
	bool risky =
		search->traits.library || search->traits.has_plugins || uretprobe_trips_seccomp();

	if (is_among(site->symbol, never_called))
		return "it is jumped to, not called, so it has no return";
	if (search->forced == BY_URETPROBE)
		return NULL;
	if (!search->code)
		search->code = code_open(search->binary);
	if (code_find_exits(search->code, site)) {
		/* A uretprobe is cheaper, but follows only 64 nested calls. */
		if (fatal || risky || site->recursive || search->forced == BY_EXITS)
			site->mechanism = BY_EXITS;
		return NULL;
	}
	if (search->forced == BY_EXITS)
		return "not all of its exits can be found: drop --attach";
	return fatal ? "not all of its exits can be found, and a uretprobe would crash the program if "
		       "an exception passed through it; --attach uretprobe takes that risk"
		     : NULL;
}

static bool matches(const char *pattern, const char *symbol)
{
	AUTO_FREE char *stem = NULL;
	AUTO_FREE char *name = NULL;

	if (symbol_matches(pattern, symbol))
		return true;
	if (!is_mangled(symbol) || strstr(symbol, ".cold"))
		return false;
	stem = xasprintf("%.*s", (int)symbol_stem(symbol), symbol);
	name = demangle(stem, strchr(pattern, '('));
	return symbol_matches(pattern, name);
}

/* An old version of an IFUNC's name can be a plain function, which nothing calls. */
static bool is_ifunc(const struct symtab *table, const char *name)
{
	for_each_symbol(symbol, table)
	{
		if (symbol->ifunc && !strcmp(symbol->name, name))
			return true;
	}
	return false;
}

static bool has_site(const struct functions *functions, const struct binary *binary, u64 address)
{
	for (size_t i = functions->nr_sites; i--;) {
		if (functions->sites[i].address == address && functions->sites[i].binary == binary)
			return true;
	}
	return false;
}

/* Returns how many symbols match. */
static size_t add_matches(struct search *search)
{
	const struct symtab *table = binary_symbols(search->binary);
	bool any_ifunc = false, any_whole = false, glob = pattern_is_glob(search->pattern);
	AUTO_FREE bool *matching = xcalloc(table->count + 1, sizeof(*matching));
	size_t count = 0;

	for_each_symbol(symbol, table)
	{
		bool match = matching[symbol - table->symbols] =
			matches(search->pattern, symbol->name);

		any_ifunc |= match && symbol->ifunc;
		any_whole |= match && !symbol_is_part(symbol->name);
	}
	/* Backwards, so that of a function's aliases the plainest comes first. */
	for (size_t i = table->count; i--;) {
		const struct symbol *symbol = &table->symbols[i];
		struct site site = { .symbol = symbol->name,
				     .binary = search->binary,
				     .address = symbol->address,
				     .mechanism = BY_URETPROBE,
				     .required = !glob };
		AUTO_FREE char *function = NULL;
		AUTO_FREE char *plain = NULL;
		AUTO_FREE char *name = NULL;

		if (!matching[i] || (!glob && any_whole && symbol_is_part(symbol->name)))
			continue;
		count++;
		if (has_site(search->functions, site.binary, site.address))
			continue;
		site.obstacle = any_ifunc && is_ifunc(table, symbol->name) ? IFUNC_OBSTACLE
									   : plan(search, &site);
		function = symbol_function(symbol->name);
		plain = demangle(function, true);
		name = xasprintf("%s%s", search->prefix, plain);
		functions_add_site(search->functions, name, site);
	}
	return count;
}

struct inlined {
	const char *name;
	bool found;
};

static int check_inlined(Dwarf_Die *function, void *context)
{
	struct inlined *inlined = context;

	inlined->found = !strcmp(dwarf_diename(function) ?: "", inlined->name) &&
			 dwarf_func_inline(function) > 0;
	return inlined->found ? DWARF_CB_ABORT : DWARF_CB_OK;
}

/* Sets @known if the file has the debug information to tell. */
static bool was_inlined(const struct binary *binary, const char *name, bool *known)
{
	Elf *elf = elf_of(binary->debug_fd >= 0 ? binary->debug_fd : binary->fd);
	Dwarf *dwarf = elf ? dwarf_begin_elf(elf, DWARF_C_READ, NULL) : NULL;
	struct inlined inlined = { strchr(name, ':') ? strrchr(name, ':') + 1 : name };
	Dwarf_Die unit;

	for (Dwarf_CU *at = NULL;
	     dwarf && !inlined.found && !dwarf_get_units(dwarf, at, &at, NULL, NULL, &unit, NULL);)
		dwarf_getfuncs(&unit, check_inlined, &inlined, 0);
	*known = dwarf;
	dwarf_end(dwarf);
	elf_end(elf);
	return inlined.found;
}

static int no_such_function(struct binary *binary, const char *pattern)
{
	AUTO_FREE char *path = text_printable(binary->path);
	struct near_names near = { pattern };
	AUTO_FREE char *hint = NULL;
	bool known;

	if (!binary_symbols(binary)->count)
		return fail("%s is stripped of its symbols: install its debug package", path);
	if (pattern_is_glob(pattern))
		return fail("no function in %s matches \"%s\": --list shows those that it has",
			    path, pattern);
	for_each_symbol(symbol, binary_symbols(binary))
	{
		AUTO_FREE char *name = demangle(symbol->name, false);

		if (!strstr(symbol->name, ".cold"))
			near_names_offer(&near, name);
	}
	hint = near_names_text(&near);
	if (was_inlined(binary, pattern, &known))
		return fail("\"%s\" was inlined wherever %s calls it: probe its caller%s", pattern,
			    path, hint);
	return fail("no function \"%s\" in %s%s%s", pattern, path,
		    known ? "" : ": it is unknown, or was inlined or stripped", hint);
}

int user_functions_find(struct functions *functions, const struct pattern *pattern,
			const char *prefix, const struct run *run, enum mechanism forced)
{
	AUTO_FREE struct binary **binaries = objects_find(functions, pattern->object, run);
	size_t count = 0;

	if (!binaries || !*binaries)
		return -1;
	for (struct binary **binary = binaries; *binary; binary++) {
		struct search search = { functions, pattern->symbol, prefix,
					 forced,    *binary,	     traits_of(*binary) };
		AUTO_FREE char *path = text_printable((*binary)->path);
		size_t found = add_matches(&search);

		code_close(search.code);
		if (search.traits.go && (found || !binaries[1]))
			return fail(
				"%s is a Go program, whose stacks move: a probe would crash it or "
				"time it wrongly; use \"go tool trace\" or pprof",
				path);
		if (search.traits.foreign && found)
			return fail("%s is a 32-bit file: only 64-bit functions can be timed",
				    path);
		count += found;
	}
	return count ? 0 : no_such_function(binaries[0], pattern->symbol);
}
