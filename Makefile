VERSION := 0.1.0
SONAME := libpasstrace.so.1

PREFIX ?= /usr/local
BUILD ?= build
CFLAGS ?= -O2 -g
CXXFLAGS ?= -O2 -g
OBJCOPY ?= objcopy
INSTALL ?= install
PYTHON ?= python3
# For -fsanitize=, such as address,undefined. Give each choice its own BUILD.
SANITIZE ?=

WARNINGS := -Wall -Wextra -Wshadow -Wconversion -Wwrite-strings -Wformat=2 -Wundef -Wvla
C_WARNINGS := $(WARNINGS) -Wstrict-prototypes -Wmissing-prototypes
SANITIZER_FLAGS = $(if $(SANITIZE),-fsanitize=$(SANITIZE) -fno-sanitize-recover=all)
ALL_CPPFLAGS = -I. -Iwriter -D_GNU_SOURCE -DPASSTRACE_VERSION='"$(VERSION)"' $(CPPFLAGS)
ALL_CFLAGS = -std=gnu11 -pthread $(C_WARNINGS) $(SANITIZER_FLAGS) $(CFLAGS)
ALL_CXXFLAGS = -std=gnu++17 -pthread $(WARNINGS) $(SANITIZER_FLAGS) $(CXXFLAGS)

files = $(sort $(if $(wildcard $(1)),$(shell find $(wildcard $(1)) -name '$(2)')))
sources = $(call files,$(1),*.c)
objects = $(patsubst %.c,$(BUILD)/obj/%.o,$(1))

# format/*.c runs inside traced programs; format/read/ only in the tools.
ENCODER_OBJECTS := $(call objects,$(wildcard format/*.c))
WRITER_OBJECTS := $(ENCODER_OBJECTS) $(call objects,$(wildcard writer/*.c))
PRELOAD_OBJECTS := $(call objects,$(wildcard writer/preload/*.c))
COMMAND_OBJECTS := $(call objects,$(call sources,analyzer/cli))
ANALYZER_OBJECTS := $(filter-out $(COMMAND_OBJECTS),$(call objects,$(call sources,format analyzer)))
TUI_OBJECTS := $(call objects,$(call sources,tui))
ANALYZER_LIBS := -lsqlite3 -lzstd -lm

COMMANDS := $(BUILD)/bin/passtrace $(BUILD)/bin/passtrace-tui
PRELOAD := $(BUILD)/lib/passtrace/libpasstrace-preload.so
LIBRARIES := $(BUILD)/lib/libpasstrace.a $(BUILD)/lib/libpasstrace.so $(PRELOAD)

.PHONY: all clean
.DELETE_ON_ERROR:
all: $(COMMANDS) $(LIBRARIES) $(BUILD)/obj/passtrace.pc

$(BUILD)/obj/%.o: %.c
	@mkdir -p $(@D)
	$(CC) $(ALL_CPPFLAGS) $(ALL_CFLAGS) -MMD -MP -c -o $@ $<

# Sanitizer runtimes replace malloc, so the preload library and the programs that it is tested on
# get only UBSan's traps, which need no runtime. Their objects are then kept apart.
PLAIN_SANITIZER_FLAGS := $(if $(SANITIZE),-fsanitize=undefined -fsanitize-undefined-trap-on-error)
plain = $(if $(SANITIZE),$(patsubst $(BUILD)/obj/%,$(BUILD)/obj/plain/%,$(1)),$(1))
$(PRELOAD) $(BUILD)/tests/programs/plain/%: SANITIZER_FLAGS = $(PLAIN_SANITIZER_FLAGS)

$(BUILD)/obj/plain/%.o: %.c
	@mkdir -p $(@D)
	$(CC) $(ALL_CPPFLAGS) $(ALL_CFLAGS) -MMD -MP -c -o $@ $<

$(WRITER_OBJECTS) $(PRELOAD_OBJECTS) $(BUILD)/obj/writer/link/%.o $(BUILD)/obj/plain/%.o: \
	ALL_CFLAGS += -fPIC -fvisibility=hidden -fno-plt -fno-lto

# One object with only passtrace_* global, so that no internal name can clash with the host's.
$(BUILD)/lib/libpasstrace.a: $(WRITER_OBJECTS) $(BUILD)/obj/writer/link/static.o
	@mkdir -p $(@D)
	$(CC) -r -nostdlib -o $(BUILD)/obj/passtrace.o $^
	$(OBJCOPY) --localize-hidden $(BUILD)/obj/passtrace.o
	$(AR) rcs $@ $(BUILD)/obj/passtrace.o

# nodelete: the drain thread and the exit handler must outlive dlclose.
SHARED_FLAGS := -shared -Wl,-z,nodelete -Wl,-z,now
$(BUILD)/lib/$(SONAME): $(WRITER_OBJECTS) $(BUILD)/obj/writer/link/shared.o
	@mkdir -p $(@D)
	$(CC) $(ALL_CFLAGS) $(LDFLAGS) $(SHARED_FLAGS) -Wl,-soname,$(SONAME) -o $@ $^ -lzstd

$(BUILD)/lib/libpasstrace.so: $(BUILD)/lib/$(SONAME)
	ln -sf $(SONAME) $@

$(PRELOAD): $(call plain,$(WRITER_OBJECTS) $(PRELOAD_OBJECTS) $(BUILD)/obj/writer/link/shared.o)
	@mkdir -p $(@D)
	$(CC) $(ALL_CFLAGS) $(LDFLAGS) $(SHARED_FLAGS) -o $@ $^ -lzstd

$(BUILD)/obj/libanalyzer.a: $(ANALYZER_OBJECTS)
	$(RM) $@
	$(AR) rcs $@ $^

$(BUILD)/bin/passtrace: $(COMMAND_OBJECTS) $(BUILD)/obj/libanalyzer.a
	@mkdir -p $(@D)
	$(CC) $(ALL_CFLAGS) $(LDFLAGS) -o $@ $^ $(ANALYZER_LIBS)

$(BUILD)/bin/passtrace-tui: $(TUI_OBJECTS) $(BUILD)/obj/libanalyzer.a
	@mkdir -p $(@D)
	$(CC) $(ALL_CFLAGS) $(LDFLAGS) -o $@ $^ -lncursesw -ltinfo $(ANALYZER_LIBS)

# The installed tree has the build tree's layout and names no absolute path, so it can be moved.

MAN_PAGES := $(wildcard docs/man/*.[1-9])
man_path = share/man/man$(subst .,,$(suffix $(1)))/$(notdir $(1))
INSTALLED_PROGRAMS := $(patsubst $(BUILD)/%,%,$(COMMANDS) $(PRELOAD)) lib/$(SONAME)
INSTALLED_FILES := $(INSTALLED_PROGRAMS) lib/libpasstrace.a lib/libpasstrace.so \
	lib/pkgconfig/passtrace.pc include/passtrace.h $(foreach page,$(MAN_PAGES),$(call man_path,$(page)))
# Quoted for the shell, but for a leading ~/ that the user's shell left alone.
ROOT = '$(subst ','\'',$(DESTDIR)$(if $(filter ~/%,$(firstword $(PREFIX))),$(subst ^~,$(HOME),^$(PREFIX)),$(PREFIX)))'

# $(call install_file,mode,source,path under the prefix)
define install_file
$(INSTALL) -D -m $(1) $(2) $(ROOT)/$(3)

endef

.PHONY: install uninstall
install: all
	$(foreach file,$(INSTALLED_PROGRAMS),$(call install_file,755,$(BUILD)/$(file),$(file)))
	ln -sf $(SONAME) $(ROOT)/lib/libpasstrace.so
	$(call install_file,644,$(BUILD)/lib/libpasstrace.a,lib/libpasstrace.a)
	$(call install_file,644,$(BUILD)/obj/passtrace.pc,lib/pkgconfig/passtrace.pc)
	$(call install_file,644,writer/passtrace.h,include/passtrace.h)
	$(foreach page,$(MAN_PAGES),$(call install_file,644,$(page),$(call man_path,$(page))))
	$(UPDATE_LOADER_CACHE)

uninstall:
	$(RM) $(foreach file,$(INSTALLED_FILES),$(ROOT)/$(file))
	[ ! -d $(ROOT)/lib/passtrace ] || rmdir --ignore-fail-on-non-empty $(ROOT)/lib/passtrace
	$(UPDATE_LOADER_CACHE)

# The loader finds libraries in /usr/local/lib only through its cache.
UPDATE_LOADER_CACHE = $(if $(DESTDIR),,$(if $(filter /usr /usr/local,$(PREFIX:/=)),-/sbin/ldconfig))

$(BUILD)/obj/passtrace.pc: writer/passtrace.pc.in Makefile
	@mkdir -p $(@D)
	sed 's/@VERSION@/$(VERSION)/' $< >$@

# Programs that use libpasstrace: examples, benchmarks and what the tests run.

CURRY := $(BUILD)/examples/curry
EXAMPLES := $(CURRY) $(patsubst %.c,$(BUILD)/%,$(wildcard examples/*.c))
BENCHMARKS := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/bench/*.c))
PROGRAM_SOURCES := $(wildcard $(foreach folder,tests/programs tests/programs/plain, \
	$(folder)/*.c $(folder)/*.cpp))
TEST_PROGRAMS := $(addprefix $(BUILD)/,$(basename $(PROGRAM_SOURCES)))
# NAME-static is built for the tests that name it.
STATIC_PROGRAMS := $(filter $(TEST_PROGRAMS:=-static),$(addprefix $(BUILD)/tests/programs/, \
	$(shell grep -rhoE --include='*.py' '[[:alnum:]_]+-static' tests/e2e)))

SHARED_LIBRARY := $(BUILD)/lib/libpasstrace.so
STATIC_LIBRARY := $(BUILD)/lib/libpasstrace.a
LINK_SHARED := -L$(BUILD)/lib -Wl,-rpath,'$$ORIGIN/../lib:$$ORIGIN/../../lib' -lpasstrace -lm
LINK_STATIC := $(STATIC_LIBRARY) -lzstd -lm

# $(call program,compiler and flags,libraries) builds $@ from the one source file $<.
define program
@mkdir -p $(@D) $(dir $(BUILD)/obj/$<)
$(1) $(ALL_CPPFLAGS) -MMD -MP -MF $(@:$(BUILD)/%=$(BUILD)/obj/%.program.d) $(LDFLAGS) -o $@ $< $(2)
endef

$(BUILD)/%: %.c $(SHARED_LIBRARY)
	$(call program,$(CC) $(ALL_CFLAGS),$(LINK_SHARED))
$(BUILD)/%: %.cpp $(SHARED_LIBRARY)
	$(call program,$(CXX) $(ALL_CXXFLAGS),$(LINK_SHARED))
$(BUILD)/%-static: %.c $(STATIC_LIBRARY)
	$(call program,$(CC) $(ALL_CFLAGS),$(LINK_STATIC))
$(BUILD)/%-static: %.cpp $(STATIC_LIBRARY)
	$(call program,$(CXX) $(ALL_CXXFLAGS),$(LINK_STATIC))
$(BUILD)/tests/programs/plain/%: tests/programs/plain/%.c
	$(call program,$(CC) $(ALL_CFLAGS))
$(BUILD)/tests/programs/plain/%: tests/programs/plain/%.cpp
	$(call program,$(CXX) $(ALL_CXXFLAGS))

$(CURRY): $(call objects,$(call sources,examples/curry)) $(SHARED_LIBRARY)
	@mkdir -p $(@D)
	$(CC) $(ALL_CFLAGS) $(LDFLAGS) -o $@ $(filter %.o,$^) $(LINK_SHARED)

UNIT_TESTS := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/unit/*_test.c))
RING_TESTS := $(filter $(BUILD)/tests/unit/ring%,$(UNIT_TESTS))

$(BUILD)/obj/libsupport.a: $(call objects,$(wildcard tests/unit/support/*.c))
	@mkdir -p $(@D)
	$(RM) $@
	$(AR) rcs $@ $^

$(UNIT_TESTS): $(BUILD)/%: $(BUILD)/obj/%.o $(BUILD)/obj/libsupport.a $(BUILD)/obj/libanalyzer.a \
		$(STATIC_LIBRARY)
	@mkdir -p $(@D)
	$(CC) $(ALL_CFLAGS) $(LDFLAGS) -o $@ $^ -lcmocka $(ANALYZER_LIBS)

# `demo` and `test` install what is missing, then start a second make that can use it.

.PHONY: examples benchmarks test-programs demo run-demo test check check-ring bench
examples: $(EXAMPLES)
benchmarks: $(BENCHMARKS)
test-programs: all examples benchmarks $(UNIT_TESTS) $(TEST_PROGRAMS) $(STATIC_PROGRAMS)
TEST_ENVIRONMENT = PASSTRACE_TEST_BUILD='$(abspath $(BUILD))' PASSTRACE_TEST_SANITIZE='$(SANITIZE)'

demo:
	@scripts/need-packages build
	@$(MAKE) --no-print-directory run-demo

run-demo: all $(CURRY)
	$(BUILD)/bin/passtrace record -o $(BUILD)/demo --replace -- \
		$(CURRY) examples/curry/programs/demo.curry
	$(BUILD)/bin/passtrace report $(BUILD)/demo
	@if [ -t 0 ] && [ -t 1 ]; then $(BUILD)/bin/passtrace tui $(BUILD)/demo; fi

test:
	@scripts/need-packages test
	@$(MAKE) --no-print-directory check

check: test-programs
	$(TEST_ENVIRONMENT) $(PYTHON) tests/run.py $(UNIT_TESTS) $(wildcard tests/e2e/test_*.py)

check-ring: $(RING_TESTS)
	$(TEST_ENVIRONMENT) $(PYTHON) tests/run.py $(RING_TESTS)

bench: all examples benchmarks
	$(TEST_ENVIRONMENT) $(PYTHON) tests/bench/run.py

# Each tool is a target, and clang-tidy runs per file, so that -j helps and a second run is short.

CODE_FOLDERS := analyzer examples format tests tui writer
COMPILED_FILES := $(call files,$(CODE_FOLDERS),*.c) $(call files,$(CODE_FOLDERS),*.cpp)
LINTERS := lint-format lint-tidy lint-python lint-shell

.PHONY: lint format $(LINTERS)
lint: $(LINTERS)

format:
	clang-format -i $(COMPILED_FILES) $(call files,$(CODE_FOLDERS),*.h)

lint-format:
	@clang-format --dry-run --Werror $(COMPILED_FILES) $(call files,$(CODE_FOLDERS),*.h)

lint-tidy: $(COMPILED_FILES:%=$(BUILD)/obj/%.tidy)

# clang-tidy does not show the compiler's warnings, so clang itself checks the file first.
LINT_FLAGS = $(ALL_CPPFLAGS) $(if $(filter %.c,$<),$(ALL_CFLAGS),$(ALL_CXXFLAGS))
$(BUILD)/obj/%.tidy: % .clang-tidy
	@mkdir -p $(@D)
	@clang $(LINT_FLAGS) -Werror -fsyntax-only -MMD -MP -MT $@ -MF $@.d $<
	@clang-tidy --quiet $< -- $(LINT_FLAGS) -fno-caret-diagnostics
	@touch $@

lint-python:
	flake8 $(call files,$(CODE_FOLDERS) scripts,*.py)
	mypy --cache-dir $(BUILD)/mypy $(call files,$(CODE_FOLDERS) scripts,*.py)

lint-shell:
	shellcheck .ci/run $(shell grep -rlE '^.!/.*sh$$' scripts)

clean:
	$(RM) -r $(BUILD)

-include $(shell find $(BUILD)/obj -name '*.d' 2>/dev/null)
