# SPDX-License-Identifier: BSD-2-Clause
# Each tests/fuzz/NAME.c is a libFuzzer target. It starts from the files in tests/data, and keeps
# what it learns in build/fuzz/NAME.corpus.

FUZZ_SECONDS ?= 60
FUZZERS := $(patsubst tests/fuzz/%.c,$(B)/fuzz/%.fuzzer,$(wildcard tests/fuzz/*.c))
FUZZED_SOURCES := $(filter-out user/main.c user/cmd/%,$(USER_SOURCES))

.PHONY: fuzz fuzz-build

$(B)/fuzz/%.o: %.c Makefile | $(B)/waitscope
	@mkdir -p $(@D)
	$(call say,CC)$(CLANG) $(TEST_FLAGS) $(SANITIZE) -fsanitize=fuzzer-no-link -MD -MP -c $< -o $@

$(B)/fuzz/library.a: $(FUZZED_SOURCES:%.c=$(B)/fuzz/%.o)
	$(call say,AR)rm -f $@ && $(AR) rcs $@ $^

$(B)/fuzz/%.fuzzer: $(B)/fuzz/tests/fuzz/%.o $(B)/fuzz/library.a
	$(call say,LINK)$(CLANG) $(SANITIZE) -fsanitize=fuzzer $^ -Wl,--as-needed $(LIBS) -o $@

fuzz-build: $(FUZZERS)

fuzz: ## fuzz the readers of files under the sanitizers, each for FUZZ_SECONDS=60
	@tools/packages install build test fuzz
	@$(MAKE) -j$$(nproc) fuzz-build
	@for fuzzer in $(FUZZERS); do \
		corpus=$${fuzzer%.fuzzer}.corpus && mkdir -p $$corpus && \
		cp tests/data/*.data $$corpus && \
		$$fuzzer -max_total_time=$(FUZZ_SECONDS) -timeout=10 -rss_limit_mb=1024 \
			-close_fd_mask=3 -verbosity=0 -print_final_stats=1 \
			-artifact_prefix=$(B)/fuzz/ $$corpus || exit; \
	done
