# SPDX-License-Identifier: BSD-2-Clause
# Cross-building for arm64, and its live tests on Debian's 6.12 kernel for it.

ARM64_ROOT := $(abspath $(B))/sysroot-arm64
ARM64 := B=$(B)/arm64 SYSROOT=$(ARM64_ROOT) TRIPLET=aarch64-linux-gnu AR=aarch64-linux-gnu-ar \
	CC='$(CLANG) --target=aarch64-linux-gnu --sysroot=$(ARM64_ROOT)'

.PHONY: arm64 test-arm64

arm64: ## cross-build build/arm64/waitscope, and a static one in build/arm64/static
	@tools/packages install build arm64
	@tools/sysroot arm64 $(ARM64_ROOT)
	@$(MAKE) -j$$(nproc) $(ARM64) all $(B)/arm64/static/waitscope

test-arm64: arm64 ## run the guest tests on arm64, under emulation
	@tools/packages install test
	@$(MAKE) -j$$(nproc) $(ARM64) test-programs $(B)/arm64/bin/live-tests
	@B=$(B)/arm64 SYSROOT=$(ARM64_ROOT) T='$(T)' GUEST_SECONDS=3000 tools/run-tests 6.12
