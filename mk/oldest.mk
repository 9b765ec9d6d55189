# `make test-oldest` builds with the oldest compiler and libraries that docs/install.md names, from
# conda-forge, and runs the tests that depend on them. OLDEST_E2E picks others.

OLDEST := $(abspath $(BUILD))/oldest
OLDEST_TOOLS := gcc_linux-64=11.2 sysroot_linux-64=2.34 gxx_linux-64=11.2 zstd=1.4.8 sqlite=3.34.0 \
	xxhash=0.8.1 zlib
# Without their dependencies, since this elfutils asks for a newer SQLite, for its server alone.
OLDEST_LIBRARIES := elfutils=0.186 libedit=3.1.20191231 ncurses=6.2 yajl
# Not `merge`, which wants a build id in every library that a sample may fall into.
OLDEST_E2E ?= append build_commands build_report code_names commands format migrations \
	odd_control_flow selection sql stored unwinding

# cmocka, libarchive and libiberty are Debian's, the last with its headers where other systems have them.
$(OLDEST)/installed:
	$(if $(CONDA),,$(error The old libraries need micromamba, mamba or conda))
	scripts/need-packages test
	$(RM) -r $(OLDEST)
	$(CONDA_CREATE) -p $(OLDEST)/tools $(OLDEST_TOOLS)
	$(CONDA_CREATE) -p $(OLDEST)/libraries --no-deps $(OLDEST_LIBRARIES)
	ln -sf /usr/include/libiberty/*.h /usr/include/cmocka.h /usr/include/archive*.h \
		$(OLDEST)/libraries/include
	ln -s $(foreach file,libiberty.a libcmocka.so,$$($(CC) -print-file-name=$(file))) \
		$(OLDEST)/libraries/lib
	touch $@

OLDEST_FOLDERS := $(OLDEST)/libraries $(OLDEST)/tools
OLDEST_COMPILER := $(OLDEST)/tools/bin/x86_64-conda-linux-gnu-
# With what Ubuntu's compiler does unasked. gcc 11 warns falsely of the tests' made-up addresses.
OLDEST_FLAGS := -O2 -g -Werror -D_FORTIFY_SOURCE=2 -fstack-protector-strong -fcf-protection \
	-Wno-stringop-overread
.PHONY: test-oldest
test-oldest: $(OLDEST)/installed
	@$(MAKE) --no-print-directory BUILD=$(OLDEST)/build CC=$(OLDEST_COMPILER)gcc \
		CXX=$(OLDEST_COMPILER)g++ PLUGIN_GCC= OCAMLOPT= LLVM= \
		CPPFLAGS='$(OLDEST_FOLDERS:%=-isystem %/include)' \
		CFLAGS='$(OLDEST_FLAGS) -fno-var-tracking' CXXFLAGS='$(OLDEST_FLAGS)' \
		LDFLAGS='$(foreach folder,$(OLDEST_FOLDERS),-L$(folder)/lib -Wl,-rpath,$(folder)/lib) \
			-Wl,--allow-shlib-undefined,--build-id' E2E='$(OLDEST_E2E)' check
