// SPDX-License-Identifier: BSD-2-Clause
/* Kernel and ELF symbols, and the history of address spaces. */
#include <dlfcn.h>
#include <sys/stat.h>
#include <unistd.h>

#include "symbols/kernel.h"
#include "symbols/names.h"
#include "symbols/spaces.h"
#include "test.h"

static const struct symbol *symbol_named(const struct symtab *table, const char *name)
{
	for_each_symbol(symbol, table)
	{
		if (!strcmp(symbol->name, name))
			return symbol;
	}
	FAIL("no symbol %s", name);
}

TEST(kallsyms_reads_as_people_save_it, UNIT)
{
	struct symtab table = { 0 };

	write_file("kallsyms", "\xef\xbb\xbf"
			       "ffffffff81000000 T _text\r\n"
			       "\r\n"
			       "ffffffffc0001000 t probe\t[e1000]\r\n"
			       "ffffffff810000f0 T __pfx_schedule\r\n"
			       "ffffffff81000100 t __alias\r\n"
			       "ffffffff81000100 T schedule  \r\n"
			       "ffffffff81000180 D some_data\r\n"
			       "ffffffff81000200 W last");
	assert_equal(kernel_symbols_load(&table, "kallsyms"), 0);
	assert_true(kernel_text_address(&table) == 0xffffffff81000000);
	assert_string_equal(kernel_frame_name(&table, 0xffffffff810000ff), "_text");
	assert_string_equal(kernel_frame_name(&table, 0xffffffff810001ff), "schedule");
	assert_string_equal(kernel_frame_name(&table, 0xffffffff81000200), "last");
	assert_string_equal(kernel_frame_name(&table, 0xffffffff90000000), UNKNOWN_FRAME);
	assert_string_equal(kernel_frame_name(&table, 0x1000), UNKNOWN_FRAME);
	assert_string_equal(symtab_find(&table, 0xffffffffc0001004)->module, "e1000");
	symtab_free(&table);

	write_file("kallsyms", "not a list of symbols\n");
	assert_equal(kernel_symbols_load(&table, "kallsyms"), -1);
	assert_equal(kernel_symbols_load_vmlinux(&table, "kallsyms", 0), -1);
	assert_equal(kernel_symbols_load_vmlinux(&table, "/proc/self/exe", 0), -1);
	symtab_free(&table);
}

static __attribute__((noinline)) int landmark(int number)
{
	return number * 12345 + 678;
}

TEST(a_symbol_leads_to_its_code_in_the_file, UNIT)
{
	struct binary *binary = binary_open(NULL, "/proc/self/exe");
	const struct symbol *symbol = symbol_named(binary_symbols(binary), "landmark");
	struct frame_names names = { 0 };
	char code[8];

	assert_equal(pread(binary->fd, code, sizeof(code), symbol->address), sizeof(code));
	assert_memory_equal(code, landmark, sizeof(code));
	assert_string_equal(user_frame_name(&names, binary, symbol->address + symbol->size - 1),
			    "landmark");
	assert_string_equal(user_frame_name(&names, binary, 0), "[exe]");
	frame_names_free(&names);
	binary_free(binary);
}

static const char *libc_path(void)
{
	Dl_info library;

	assert_true(dladdr(stdout, &library));
	return library.dli_fname;
}

TEST(an_ifunc_is_marked, UNIT)
{
	struct binary *libc = binary_open(NULL, libc_path());

	assert_true(symbol_named(binary_symbols(libc), "memchr")->ifunc);
	assert_false(symbol_named(binary_symbols(libc), "malloc")->ifunc);
	binary_free(libc);
}

static bool is_found(const char *option, const char *path, const struct build_id *id)
{
	struct binary *binary;
	struct symfs symfs;
	bool found;

	assert_equal(symfs_parse(text("%s", option), &symfs), 0);
	binary = binary_find(&symfs, path, id);
	found = binary_symbols(binary)->count;
	binary_free(binary);
	return found;
}

TEST(a_symfs_has_two_layouts_and_only_the_right_file_is_used, UNIT)
{
	struct binary *libc = binary_open(NULL, libc_path());
	struct build_id id = libc->build_id;

	binary_free(libc);
	assert_equal(system(text("mkdir -p root/lib && cp %s root/lib/a.so", libc_path())), 0);
	assert_true(is_found("root", "/lib/a.so", &id));
	assert_true(is_found("root,hierarchy", "/lib/a.so", &id));
	assert_true(is_found("root/lib,flat", "/elsewhere/a.so", &id));
	assert_false(is_found("root,flat", "/lib/a.so", &id));

	assert_equal(symlink("/lib/a.so", "root/inside"), 0);
	assert_equal(symlink(libc_path(), "root/outside"), 0);
	assert_equal(mkfifo("root/fifo", 0600), 0);
	assert_true(is_found("root", "/inside", &id));
	assert_false(is_found("root", "/outside", &id));
	assert_false(is_found("root", "/fifo", &id));
	id.bytes[3] ^= 1;
	assert_false(is_found("root", "/lib/a.so", &id));
}

TEST(cpp_and_rust_names_are_demangled, UNIT)
{
	AUTO_FREE char *brief = demangle("_ZN5House3napEi", false);
	AUTO_FREE char *full = demangle("_ZN5House3napEi", true);
	AUTO_FREE char *rust = demangle("_ZN3std6thread4park17h0123456789abcdefE", false);
	AUTO_FREE char *plain = demangle("f", true);

	assert_string_equal(brief, "House::nap");
	assert_string_equal(full, "House::nap(int)");
	assert_string_equal(rust, "std::thread::park");
	assert_string_equal(plain, "f");
}

static bool only_the_first_lives(u32 pid)
{
	return pid == 1;
}

TEST(an_address_means_what_was_mapped_at_the_time, UNIT)
{
	struct binary shell, program;
	struct spaces spaces = { 0 };

	spaces_map(&spaces, 1, (struct mapping){ 0x1000, 0x2000, 0, &shell, 10 });
	spaces_fork(&spaces, 2, 1, 20);
	spaces_exec(&spaces, 2, 30);
	spaces_map(&spaces, 2, (struct mapping){ 0x1800, 0x3000, 0, &program, 40 });
	assert_null(spaces_find(&spaces, 2, 0x1900, 19));
	assert_ptr_equal(spaces_find(&spaces, 2, 0x1900, 25)->binary, &shell);
	assert_null(spaces_find(&spaces, 2, 0x1100, 45));
	assert_ptr_equal(spaces_find(&spaces, 2, 0x1900, 45)->binary, &program);

	/* Its stacks may still be on their way when it is first found gone. */
	spaces_sweep(&spaces, 50, only_the_first_lives);
	assert_non_null(spaces_find(&spaces, 2, 0x1900, 45));
	spaces_sweep(&spaces, 60, only_the_first_lives);
	assert_equal(spaces.nr_mappings, 1);
	assert_ptr_equal(spaces_find(&spaces, 1, 0x1900, 70)->binary, &shell);
	spaces_free(&spaces);
}
