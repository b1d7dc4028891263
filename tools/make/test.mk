# SPDX-License-Identifier: BSD-2-Clause
# The tests. build/bin holds all that they run, on the host and in the guests.

TEST_FLAGS := $(USER_FLAGS) -Itests/harness
SANITIZE := -O1 -g -fsanitize=address,undefined -fno-sanitize-recover=all

HARNESS := $(wildcard tests/harness/*.c)
LIVE_SOURCES := $(wildcard tests/live/*.c) $(HARNESS)
UNIT_SOURCES := $(wildcard tests/unit/*.c) $(HARNESS)
LIBRARY_SOURCES := $(filter-out user/main.c user/cmd/%,$(USER_SOURCES))
WORKLOADS := $(patsubst tests/workloads/%.c,$(B)/bin/%,$(wildcard tests/workloads/*.c))

.PHONY: soak test test-build test-programs

$(B)/tests/%.o: tests/%.c Makefile | $(GENERATED)
	@mkdir -p $(@D)
	$(call say,CC)$(CC) $(TEST_FLAGS) -O1 -g -MD -MP -c $< -o $@

$(B)/sanitized/%.o: %.c Makefile | $(GENERATED)
	@mkdir -p $(@D)
	$(call say,CC)$(CC) $(TEST_FLAGS) $(SANITIZE) -MD -MP -c $< -o $@

$(B)/library.a: $(LIBRARY_SOURCES:%.c=$(B)/%.o)
	$(call say,AR)rm -f $@ && $(AR) rcs $@ $^

$(B)/sanitized/library.a: $(LIBRARY_SOURCES:%.c=$(B)/sanitized/%.o)
	$(call say,AR)rm -f $@ && $(AR) rcs $@ $^

$(B)/unit-tests: $(UNIT_SOURCES:%.c=$(B)/sanitized/%.o) $(B)/sanitized/library.a
	$(call say,LINK)$(CC) $(SANITIZE) $^ -Wl,--as-needed $(LIBS) -lcmocka -o $@

$(B)/bin/live-tests: $(LIVE_SOURCES:%.c=$(B)/%.o) $(B)/library.a
	@mkdir -p $(@D)
	$(call say,LINK)$(CC) $^ -Wl,--as-needed $(LIBS) -lcmocka -o $@

$(B)/bin/waitscope: $(B)/waitscope
	@mkdir -p $(@D)
	@ln -sf ../waitscope $@

$(B)/bin/%: tests/workloads/%.c $(wildcard tests/workloads/*.h) Makefile
	@mkdir -p $(@D)
	$(call say,CC)$(CC) $(TEST_FLAGS) -O2 -g -fno-omit-frame-pointer -mno-omit-leaf-frame-pointer \
		$(WORKLOAD_FLAGS) $< -pthread -o $@

# A workload that needs a rule of its own adds itself to this target.
test-programs: $(B)/bin/waitscope $(WORKLOADS)

test-build: test-programs $(B)/unit-tests $(B)/bin/live-tests

test: ## install what is missing and run the tests; ON='unit host 6.1 6.12 examples' and T='FILE/NAME*' choose
	@tools/packages install build test
	@$(MAKE) -j$$(nproc) test-build
	@B=$(B) T='$(T)' tools/run-tests $(ON)

soak: ## stress every tool in a guest for 40 minutes; MINUTES and STEPS shorten that
	@tools/packages install build test soak
	@$(MAKE) -j$$(nproc) test-programs
	@B=$(B) tests/soak.sh $(STEPS)
