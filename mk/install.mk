# The installed tree has the build tree's layout and names no absolute path, so it can be moved.

MAN_PAGES := $(wildcard docs/man/*.[1-9])
man_path = share/man/man$(subst .,,$(suffix $(1)))/$(notdir $(1))
COMPLETIONS := $(addprefix share/bash-completion/completions/,$(notdir $(COMMANDS)))
ZSH_COMPLETION := share/zsh/site-functions/_passtrace
# What tells pkg-config and CMake of the library.
PACKAGE_FILES := lib/pkgconfig/passtrace.pc \
	$(addprefix lib/cmake/passtrace/passtrace-config,.cmake -version.cmake)
INSTALLED_PROGRAMS := $(patsubst $(BUILD)/%,%,$(COMMANDS) $(DEMANGLER) $(PRELOAD)) lib/$(SONAME)
INSTALLED_FILES := share/passtrace/fleet.sql $(COMPLETIONS) $(ZSH_COMPLETION) $(GCC_PLUGIN_FILES) \
	$(INSTALLED_PROGRAMS) lib/libpasstrace.a lib/libpasstrace.so $(OCAML_PACKAGE) \
	$(PACKAGE_FILES) include/passtrace.h $(foreach page,$(MAN_PAGES),$(call man_path,$(page)))
# Quoted for the shell, but for a leading ~/ that the user's shell left alone.
ROOT = '$(subst ','\'',$(DESTDIR)$(if $(filter ~/%,$(firstword $(PREFIX))),$(subst ^~,$(HOME),^$(PREFIX)),$(PREFIX)))'

# $(call install_file,mode,source,path under the prefix)
define install_file
$(call say,INSTALL,$(3))
$(INSTALL) -D -m $(1) $(2) $(ROOT)/$(3)

endef

.PHONY: install uninstall
install: all
	$(foreach file,$(INSTALLED_PROGRAMS),$(call install_file,755,$(BUILD)/$(file),$(file)))
	ln -sf $(SONAME) $(ROOT)/lib/libpasstrace.so
	$(call install_file,644,$(BUILD)/lib/libpasstrace.a,lib/libpasstrace.a)
	$(foreach file,$(PACKAGE_FILES),$(call install_file,644,$(BUILD)/obj/$(notdir $(file)),$(file)))
	$(call install_file,644,writer/passtrace.h,include/passtrace.h)
	$(call install_file,644,spec/fleet.sql,share/passtrace/fleet.sql)
	$(foreach page,$(MAN_PAGES),$(call install_file,644,$(page),$(call man_path,$(page))))
	$(foreach file,$(COMPLETIONS),$(call install_file,644,scripts/bash-completion,$(file)))
	$(call install_file,644,scripts/zsh-completion,$(ZSH_COMPLETION))
	$(foreach file,$(OCAML_BUILT),$(call install_file,644,$(BUILD)/$(file),$(file)))
	$(RM) $(addprefix $(ROOT)/,$(GCC_PLUGIN_FILES))
	$(foreach file,$(GCC_PLUGIN_BUILT),$(call install_file,644,$(BUILD)/$(file),$(file)))
	$(UPDATE_LOADER_CACHE)

# The reference is committed, so installing runs nothing that was built.
.PHONY: reference
reference: $(COMMANDS)
	$(PYTHON) scripts/write_reference.py $(BUILD)/bin/passtrace

uninstall:
	$(RM) $(foreach file,$(INSTALLED_FILES),$(ROOT)/$(file))
	[ ! -d $(ROOT)/lib/passtrace ] || rmdir --ignore-fail-on-non-empty $(ROOT)/lib/passtrace
	[ ! -d $(ROOT)/lib/cmake/passtrace ] || rmdir --ignore-fail-on-non-empty $(ROOT)/lib/cmake/passtrace
	[ ! -d $(ROOT)/share/passtrace ] || rmdir --ignore-fail-on-non-empty $(ROOT)/share/passtrace
	$(UPDATE_LOADER_CACHE)

# The loader finds libraries in /usr/local/lib only through its cache.
UPDATE_LOADER_CACHE = $(if $(DESTDIR),,$(if $(filter /usr /usr/local,$(PREFIX:/=)),-/sbin/ldconfig))

PACKAGE_FILES_BUILT := $(addprefix $(BUILD)/obj/,$(notdir $(PACKAGE_FILES)))
all: $(PACKAGE_FILES_BUILT)
$(PACKAGE_FILES_BUILT): $(BUILD)/obj/%: writer/packaging/%.in Makefile
	@mkdir -p $(@D)
	sed 's/@VERSION@/$(VERSION)/; s/@SONAME@/$(SONAME)/; s/@ZSTD_LIBS@/$(ZSTD_LIBS)/' $< >$@
