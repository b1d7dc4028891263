# SPDX-License-Identifier: BSD-2-Clause
# The benchmarks. They want the machine to themselves.

BENCH ?= $(filter-out lib,$(basename $(notdir $(wildcard tools/bench/*.sh))))

.PHONY: bench

bench: ## install what is missing and measure beside the peers; BENCH='latency ...' chooses
	@tools/packages install build test bench
	@$(MAKE) -j$$(nproc) test-programs
	@for name in $(BENCH); do tools/as-root env B=$(B) tools/bench/$$name.sh || exit; done
