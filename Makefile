VERSION := 0.1.0
SONAME := libpasstrace.so.1

PREFIX ?= /usr/local
BUILD ?= build
CFLAGS ?= -O2 -g
CXXFLAGS ?= -O2 -g
OBJCOPY ?= objcopy
NM ?= nm
INSTALL ?= install
PYTHON ?= python3
# For -fsanitize=, such as address,undefined. Give each choice its own BUILD.
SANITIZE ?=

# A short line for each file; with V=1, the commands; with -s, neither.
ifneq ($(V),1)
.SILENT:
say = $(if $(findstring s,$(firstword -$(MAKEFLAGS))),,$(info $(1) $(or $(2),$@)))
endif

WARNINGS := -Wall -Wextra -Wshadow -Wconversion -Wwrite-strings -Wformat=2 -Wundef -Wvla
C_WARNINGS := $(WARNINGS) -Wstrict-prototypes -Wmissing-prototypes
SANITIZER_FLAGS = $(if $(SANITIZE),-fsanitize=$(SANITIZE) -fno-sanitize-recover=all)
ALL_CPPFLAGS = -I. -Iwriter -D_GNU_SOURCE -DPASSTRACE_VERSION='"$(VERSION)"' $(CPPFLAGS)
ALL_CFLAGS = -std=gnu11 -pthread $(C_WARNINGS) $(SANITIZER_FLAGS) $(CFLAGS)
ALL_CXXFLAGS = -std=gnu++17 -pthread $(WARNINGS) $(SANITIZER_FLAGS) $(CXXFLAGS)

files = $(sort $(if $(wildcard $(1)),$(shell find $(wildcard $(1)) -name '$(2)')))
sources = $(call files,$(1),*.c)
objects = $(patsubst %.c,$(BUILD)/obj/%.o,$(1))

# All of format/ runs inside traced programs, but for format/read/.
ENCODER_OBJECTS := $(call objects,$(wildcard format/*.c format/encode/*.c))
WRITER_FOLDERS := $(addprefix writer/,core drain profile stacks requests unwind library)
WRITER_OBJECTS := $(ENCODER_OBJECTS) $(call objects,$(call sources,$(WRITER_FOLDERS)))
PRELOAD_OBJECTS := $(call objects,$(call sources,writer/preload))
COMMAND_OBJECTS := $(call objects,$(call sources,analyzer/cli))
DEMANGLER_FOLDER := analyzer/symbols/demangle/program
ANALYZER_OBJECTS := $(filter-out $(COMMAND_OBJECTS) $(BUILD)/obj/$(DEMANGLER_FOLDER)/%, \
	$(call objects,$(call sources,format analyzer)))
EMBEDDED_SQL := $(patsubst %,$(BUILD)/obj/%.o,named_queries schema_parts schema_tables schema_views)
ANALYZER_OBJECTS += $(EMBEDDED_SQL)
# For the collector.
ANALYZER_OBJECTS += $(call objects,$(call sources,writer/core/common writer/drain))
TUI_OBJECTS := $(call objects,$(call sources,tui))
ANALYZER_LIBS := -lsqlite3 -ldw -lelf -liberty -lyajl -lxxhash -lz -lzstd -lm

COMMANDS := $(BUILD)/bin/passtrace $(BUILD)/bin/passtrace-tui
DEMANGLER := $(BUILD)/lib/passtrace/demangler
PRELOAD := $(BUILD)/lib/passtrace/libpasstrace-preload.so
LIBRARIES := $(BUILD)/lib/libpasstrace.a $(BUILD)/lib/libpasstrace.so $(PRELOAD)

.PHONY: all clean
.DELETE_ON_ERROR:
all: $(COMMANDS) $(LIBRARIES)

include mk/zstd.mk

$(BUILD)/obj/%.o: %.c
	@mkdir -p $(@D)
	$(call say,CC,$<)
	$(CC) $(ALL_CPPFLAGS) $(ALL_CFLAGS) -MMD -MP -c -o $@ $<

# Sanitizer runtimes replace malloc, so the preload library and the programs that it is tested on
# get only UBSan's traps, which need no runtime. Their objects are then kept apart.
PLAIN_SANITIZER_FLAGS := $(if $(SANITIZE),-fsanitize=undefined -fsanitize-undefined-trap-on-error)
plain = $(if $(SANITIZE),$(patsubst $(BUILD)/obj/%,$(BUILD)/obj/plain/%,$(1)),$(1))
$(PRELOAD) $(BUILD)/tests/programs/plain/%: SANITIZER_FLAGS = $(PLAIN_SANITIZER_FLAGS)

$(BUILD)/obj/plain/%.o: %.c
	@mkdir -p $(@D)
	$(call say,CC,$<)
	$(CC) $(ALL_CPPFLAGS) $(ALL_CFLAGS) -MMD -MP -c -o $@ $<

$(WRITER_OBJECTS) $(PRELOAD_OBJECTS) $(BUILD)/obj/writer/link/%.o $(BUILD)/obj/plain/%.o: \
	ALL_CFLAGS += -fPIC -fvisibility=hidden -fno-plt -fno-lto -fdata-sections
# gcc would pack a walk's registers into vectors, and unpack them at every frame.
$(BUILD)/obj/writer/unwind/%.o: ALL_CFLAGS += -fno-tree-slp-vectorize

# One object with only passtrace_* global, so that no internal name can clash with the host's.
$(BUILD)/lib/libpasstrace.a: $(call with_zstd,$(WRITER_OBJECTS)) $(BUILD)/obj/writer/link/static.o
	@mkdir -p $(@D)
	$(call say,LD)
	$(CC) -r -nostdlib -o $(BUILD)/obj/passtrace.o $^
	$(OBJCOPY) --localize-hidden $(BUILD)/obj/passtrace.o
	$(AR) rcs $@ $(BUILD)/obj/passtrace.o

# nodelete: the drain thread and the exit handler must outlive dlclose.
SHARED_FLAGS := -shared -Wl,-z,nodelete -Wl,-z,now
$(BUILD)/lib/$(SONAME): $(call with_zstd,$(WRITER_OBJECTS)) $(BUILD)/obj/writer/link/shared.o \
		writer/link/exports.map
	@mkdir -p $(@D)
	$(call say,LD)
	$(CC) $(ALL_CFLAGS) $(LDFLAGS) $(SHARED_FLAGS) -Wl,-soname,$(SONAME) \
		-Wl,--version-script=$(filter %.map,$^) -o $@ $(filter %.o,$^) $(ZSTD_LIBS)

$(BUILD)/lib/libpasstrace.so: $(BUILD)/lib/$(SONAME)
	ln -sf $(SONAME) $@

# Every import is made weak, so that musl's loader, which a child may have, can load it too. The
# first link takes in the archives, since weak references would not.
PRELOAD_WHOLE := $(BUILD)/obj/preload.o
# See writer/preload/own_mappings.h and writer/preload/waits/own_waits.c.
OWN_CALLS = $$($(NM) -P $^ | sed -n 's/^__wrap_\([^ ]*\) T .*/-Wl,--wrap=\1/p')
# Each page that a process touches costs it a fault, so the variables are sorted by size.
SIZES_IN_NAMES = $$($(NM) -P -t d $(PRELOAD_WHOLE) | awk '$$2 ~ /^[bB]$$/ && !seen[$$1]++ \
	{ printf "--rename-section .bss.%s=.bss.%09d.%s ", $$1, $$4, $$1 }')
$(PRELOAD): $(call plain,$(call with_zstd,$(WRITER_OBJECTS)) $(PRELOAD_OBJECTS) \
		$(BUILD)/obj/writer/link/shared.o)
	@mkdir -p $(@D)
	$(call say,LD)
	$(warn_of_zstd)
	$(CC) -r -nostdlib $(OWN_CALLS) -o $(PRELOAD_WHOLE) $^ -lc_nonshared -lgcc
	$(NM) -uP $(PRELOAD_WHOLE) | cut -d' ' -f1 >$(PRELOAD_WHOLE:.o=.imports)
	$(OBJCOPY) --weaken-symbols=$(PRELOAD_WHOLE:.o=.imports) $(SIZES_IN_NAMES) $(PRELOAD_WHOLE)
	$(CC) $(ALL_CFLAGS) $(LDFLAGS) $(SHARED_FLAGS) -Wl,--version-script=writer/preload/exports.map \
		-Wl,--gc-sections,--sort-section=name -o $@ $(PRELOAD_WHOLE) -Wl,--no-as-needed \
		$(ZSTD_LIBS) -lc

# Each is an array of its name, whose type is in its header. The folders are prerequisites so that
# removing a file is noticed.
sql_in = $(foreach folder,$(1),$(call files,$(folder),*.sql) \
	$(addsuffix /.,$(shell find $(folder) -type d)))
$(BUILD)/obj/named_queries.o: analyzer/sql/named.h $(call sql_in,analyzer/sql/queries)
$(BUILD)/obj/schema_parts.o: analyzer/db/schema.h analyzer/db/parts/build/is_system.sql
$(BUILD)/obj/schema_tables.o: analyzer/db/schema.h $(call sql_in,analyzer/db/parts) \
	analyzer/db/tables.sql
$(BUILD)/obj/schema_views.o: analyzer/db/schema.h $(call sql_in,analyzer/db/parts analyzer/db/views)
$(EMBEDDED_SQL): $(BUILD)/obj/%.o: scripts/embed_sql.awk
	@mkdir -p $(@D)
	awk -v array=$* -v type=$(patsubst %s,%,$(*:ies=y)) -v header=$(filter %.h,$^) -f $< \
		$(filter %.sql,$^) >$(@:.o=.c)
	$(call say,CC)
	$(CC) $(ALL_CPPFLAGS) $(ALL_CFLAGS) -c -o $@ $(@:.o=.c)

# It includes them by .incbin, which the compiler's list of dependencies lacks.
$(BUILD)/obj/analyzer/export/html/html.o: $(wildcard analyzer/export/html/source/*)

$(BUILD)/obj/libanalyzer.a: $(ANALYZER_OBJECTS)
	$(RM) $@
	$(call say,AR)
	$(AR) rcs $@ $^

$(BUILD)/bin/passtrace: $(COMMAND_OBJECTS) $(BUILD)/obj/libanalyzer.a
	@mkdir -p $(@D)
	$(call say,LD)
	$(CC) $(ALL_CFLAGS) $(LDFLAGS) -o $@ $^ -ledit $(ANALYZER_LIBS)

$(BUILD)/bin/passtrace-tui: $(TUI_OBJECTS) $(BUILD)/obj/libanalyzer.a
	@mkdir -p $(@D)
	$(call say,LD)
	$(CC) $(ALL_CFLAGS) $(LDFLAGS) -o $@ $^ -lncursesw -ltinfo -ledit $(ANALYZER_LIBS)

include mk/demangler.mk
include mk/ocaml.mk mk/gcc_plugin.mk mk/install.mk mk/programs.mk mk/test.mk mk/fleet.mk mk/fuzz.mk mk/lint.mk
include mk/rust.mk mk/oldest.mk mk/deb.mk

clean:
	$(RM) -r $(BUILD)

-include $(shell find $(BUILD)/obj -name '*.d' 2>/dev/null)
