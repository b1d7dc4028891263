# SPDX-License-Identifier: BSD-2-Clause
# `make` builds build/waitscope and installs nothing. `make help` lists the other targets.

VERSION := 0.1.0
B ?= build

ifeq ($(origin CC),default)
CC := clang
endif
CLANG ?= clang
BPFTOOL ?= $(or $(shell command -v bpftool),/usr/sbin/bpftool)
TRIPLET ?= $(shell $(CC) -print-multiarch 2>/dev/null)
BPF_ARCH := $(if $(filter aarch64%,$(TRIPLET)),arm64,x86)

WARNINGS := -Wall -Wextra -Wno-unused-parameter -Wshadow -Wstrict-prototypes $(if $(CI)$(WERROR),-Werror)
CFLAGS ?= -O2 -g -D_FORTIFY_SOURCE=2 -fstack-protector-strong
LDFLAGS ?= -Wl,-z,relro,-z,now
USER_FLAGS := -std=gnu11 -D_GNU_SOURCE -DVERSION='"$(VERSION)"' -Iuser -Ibpf -isystem $(B)/gen \
	$(WARNINGS) -Wmissing-prototypes -Wno-missing-field-initializers
BPF_FLAGS := -std=gnu11 -target bpf -mcpu=v3 -O2 -g -D__TARGET_ARCH_$(BPF_ARCH) -Ibpf -Ivmlinux \
	-idirafter $(SYSROOT)/usr/include/$(TRIPLET) \
	-fdebug-prefix-map=$(CURDIR)=. $(WARNINGS) -Wno-sign-compare
LIBS := -lbpf -lelf -ljson-c -levent_core -lunistring -lm
STATIC_LIBS := -lz

BPF_SOURCES := $(wildcard bpf/*.bpf.c)
USER_SOURCES := $(wildcard user/*.c user/*/*.c user/*/*/*.c)
GENERATED := $(BPF_SOURCES:bpf/%.bpf.c=$(B)/gen/%.skel.h)
OBJECTS = $(USER_SOURCES:%.c=$(B)/%.o)

ifeq ($(V),1)
say :=
else
say = @printf '  %-7s %s\n' '$1' '$(or $2,$@)';
endif

MAKEFLAGS += --no-builtin-rules --no-print-directory
.DELETE_ON_ERROR:
.SECONDARY:
.PHONY: all clean help demo have-packages

all: $(B)/waitscope ## build build/waitscope

# A tool that needs a library or generated code adds to LIBS and GENERATED in tools/make/NAME.mk.
include $(filter-out %/test.mk %/lint.mk,$(wildcard tools/make/*.mk))
include tools/make/test.mk tools/make/lint.mk

have-packages:
	@tools/packages check build

$(B)/bpf/%.bpf.o: bpf/%.bpf.c Makefile | have-packages
	@mkdir -p $(@D)
	$(call say,BPF)$(CLANG) $(BPF_FLAGS) -MD -MP -c $< -o $@

# Linking drops the DWARF, which would otherwise be embedded in the program.
$(B)/gen/%.skel.h: $(B)/bpf/%.bpf.o
	@mkdir -p $(@D)
	$(call say,SKEL)$(BPFTOOL) gen object $(<:.o=.linked.o) $< && \
		$(BPFTOOL) gen skeleton $(<:.o=.linked.o) name $*_bpf >$@
	@# The analyzer takes libbpf, being a system library, not to free what it is given.
	@sed -i 's|^\treturn err;$$|& /* NOLINT(clang-analyzer-unix.Malloc) */|' $@

$(B)/user/%.o: user/%.c Makefile | $(GENERATED)
	@mkdir -p $(@D)
	$(call say,CC)$(CC) $(USER_FLAGS) $(CPPFLAGS) $(CFLAGS) -MD -MP -c $< -o $@

$(B)/waitscope: $(OBJECTS)
	$(call say,LINK)$(CC) $(CFLAGS) $(LDFLAGS) $^ -Wl,--as-needed $(LIBS) -o $@

demo: ## install what is missing, build, and trace a contended workload
	@tools/packages install build
	@$(MAKE) -j$$(nproc) all
	@tools/as-root tools/demo $(B)/waitscope

clean: ## remove build/
	rm -rf $(B)

help: ## list these targets
	@sed -n 's/^\([a-z0-9-]*\):.*## /\1\t/p' $(filter-out %.d,$(MAKEFILE_LIST)) | expand -t 14

-include $(shell find $(B) -name '*.d' -type f 2>/dev/null)
