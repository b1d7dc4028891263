# SPDX-License-Identifier: BSD-2-Clause
# Installing, and the three forms in which waitscope travels: one static file, a package, a tarball.

PREFIX ?= /usr/local
SBINDIR ?= $(PREFIX)/sbin
DATADIR ?= $(PREFIX)/share
UNITDIR ?= $(PREFIX)/lib/systemd/system

PAGES := $(patsubst docs/man/%.scd,$(B)/man/%,$(wildcard docs/man/*.scd))
DOCS := README.md CHANGELOG.md $(wildcard docs/*.md contrib/*.yml contrib/*/*.yml)
UNITS := $(wildcard contrib/*.service contrib/*/*.service)

# What is installed, as MODE:SOURCE:DESTINATION.
INSTALLED = 755:$(B)/waitscope:$(SBINDIR)/waitscope \
	644:contrib/completion/waitscope.bash:$(DATADIR)/bash-completion/completions/waitscope \
	644:contrib/completion/_waitscope:$(ZSHDIR)/_waitscope \
	$(foreach f,$(PAGES),644:$f:$(DATADIR)/man/man8/$(notdir $f)) \
	$(foreach f,$(DOCS),644:$f:$(DATADIR)/doc/waitscope/$f) \
	$(foreach f,$(UNITS),644:$(B)/units/$f:$(UNITDIR)/$(notdir $f))
ZSHDIR ?= $(DATADIR)/zsh/site-functions

.PHONY: man install uninstall static deb dist test-install FORCE

$(B)/man/%: docs/man/%.scd
	@tools/packages check manual
	@mkdir -p $(@D)
	$(call say,MAN)scdoc <$< >$@

$(B)/units/%: % FORCE
	@mkdir -p $(@D)
	@sed -E 's|^(ExecStart=)[^ ]*waitscope|\1$(SBINDIR)/waitscope|' $< >$@

man: $(PAGES) ## build the manual pages

install: $(B)/waitscope $(PAGES) $(UNITS:%=$(B)/units/%) ## install under PREFIX (/usr/local), below DESTDIR
	@set -e; IFS=:; $(foreach item,$(INSTALLED),item='$(item)'; set -- $$item; \
		install -D -m "$$1" "$$2" "$(DESTDIR)$$3";)
	@echo "installed $(DESTDIR)$(SBINDIR)/waitscope"

uninstall: ## remove what install put there
	@$(foreach item,$(INSTALLED),rm -f "$(DESTDIR)$(word 3,$(subst :, ,$(item)))";)
	@[ ! -d "$(DESTDIR)$(DATADIR)/doc/waitscope" ] || \
		find "$(DESTDIR)$(DATADIR)/doc/waitscope" -type d -empty -delete

# glibc warns that looking up a user may load its NSS modules. /etc/passwd needs none.
$(B)/static/waitscope: $(OBJECTS)
	@mkdir -p $(@D)
	$(call say,LINK)$(CC) $(CFLAGS) $(LDFLAGS) -static -s $^ -Wl,-Map=$@.map \
		-Wl,--start-group $(LIBS) $(STATIC_LIBS) -Wl,--end-group -o $@ 2>$@.log || \
		{ cat $@.log; false; }

static: $(B)/static/waitscope ## link one file that needs no library; pack it with its notices
	@tools/pack-static $(B)/static $(VERSION) '$(LIBS) $(STATIC_LIBS)' $(OBJECTS)

deb: ## build a Debian package
	@tools/packages install build manual package
	@$(MAKE) -j$$(nproc) all man
	+@tools/pack-deb $(B) $(VERSION)

dist: ## pack the committed sources
	@mkdir -p $(B)
	git archive --prefix=waitscope-$(VERSION)/ -o $(B)/waitscope-$(VERSION).tar.gz HEAD

test-install: ## check that the package, tarball, static file and a clone each install and trace
	@tools/packages install build test manual package
	@$(MAKE) -j$$(nproc) test-programs man static dist
	@$(MAKE) deb
	@B=$(B) tests/install.sh $(VERSION)
