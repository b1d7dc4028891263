# SPDX-License-Identifier: BSD-2-Clause
# The linters, over all code, tests included. clang-tidy runs again only on what has changed.

C_FILES = $(shell find bpf vmlinux user tests tools -name '*.[ch]' -o -name '*.cc')
SCRIPTS = $(shell grep -rlE '^(\#!/bin/(busybox )?(ba)?sh|\# shellcheck shell=)' .ci contrib tools tests)
TIDIED = $(patsubst %.c,$(B)/tidy/%.ok,$(filter %.c,$(C_FILES)))
TIDY = clang-tidy --quiet $< -- $1 2>$@.log || { cat $@.log; false; }

.PHONY: lint lint-all format

$(B)/tidy/bpf/%.ok: bpf/%.c .clang-tidy $(wildcard bpf/*.h vmlinux/*.h)
	@mkdir -p $(@D)
	$(call say,TIDY,$<)$(call TIDY,$(BPF_FLAGS))
	@touch $@

$(B)/tidy/%.ok: %.c .clang-tidy | $(GENERATED)
	@mkdir -p $(@D)
	@$(CLANG) $(TEST_FLAGS) -MM -MP -MT $@ -MF $(@:.ok=.d) $<
	$(call say,TIDY,$<)$(call TIDY,$(TEST_FLAGS))
	@touch $@

lint-all: $(TIDIED)
	$(call say,FORMAT,C)clang-format --dry-run -Werror $(C_FILES)
	$(call say,CHECK,scripts)shellcheck -x $(SCRIPTS)

lint: ## install what is missing and run clang-format, clang-tidy and shellcheck
	@tools/packages install build test lint
	@$(MAKE) -k -j$$(nproc) lint-all

format: ## lay the C sources out as the linter wants
	clang-format -i $(C_FILES)
