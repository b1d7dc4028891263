# SPDX-License-Identifier: BSD-2-Clause
LIBS += -lcapstone

# Only the host runs these, so they are kept out of what every guest is given.
FUNC_PROGRAMS := $(addprefix $(B)/func/,calls-static calls-fixed throws grows empty-uprobes)
FUNC_FLAGS = $(TEST_FLAGS) -O2 -g -fno-omit-frame-pointer -pthread

$(B)/func/calls-static: LINKING := -static
$(B)/func/calls-fixed: LINKING := -fno-pie -no-pie
$(B)/func/calls-static $(B)/func/calls-fixed: tests/workloads/calls.c tests/workloads/func/twin.c
	@mkdir -p $(@D)
	$(call say,CC)$(CC) $(FUNC_FLAGS) $(LINKING) $^ -o $@

$(B)/func/throws: tests/workloads/func/throws.cc
	@mkdir -p $(@D)
	$(call say,CXX)$(CXX) -O2 -g $< -o $@

$(B)/func/grows: tests/workloads/func/grows.go
	@mkdir -p $(@D)
	$(call say,GO)GOCACHE=$(abspath $(@D))/go-cache go build -o $@ $<

$(B)/func/empty-uprobes: tools/bench/programs/empty-uprobes.c $(B)/library.a
	@mkdir -p $(@D)
	$(call say,CC)$(CC) $(USER_FLAGS) $^ -Wl,--as-needed $(LIBS) -o $@

test-programs: $(FUNC_PROGRAMS)
