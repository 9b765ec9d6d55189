# The writer has its own copy of zstd, in one object with its only caller. That copy takes no memory
# from the host's malloc, shows no symbol, and makes a process start sooner. Without libzstd.a, or
# with `make OWN_ZSTD=`, the writer uses the shared library (docs/install.md).

FIND_ZSTD = $(CC) $(filter -L%,$(LDFLAGS)) -fno-lto -r -nostdlib
OWN_ZSTD := $(shell mkdir -p $(BUILD)/obj && \
	$(FIND_ZSTD) -o $(BUILD)/obj/zstd-trial.o -u ZSTD_versionNumber -l:libzstd.a 2>/dev/null && echo yes)
ZSTD_LIBS := $(if $(OWN_ZSTD),,-lzstd)
NO_OWN_ZSTD := Without libzstd.a, the writer compresses with memory from the program's malloc.
warn_of_zstd = $(if $(OWN_ZSTD),,$(info $(NO_OWN_ZSTD) See docs/install.md.))
with_zstd = $(if $(OWN_ZSTD),$(1:%/chunk_builder.o=%/chunk_builder.zstd.o),$(1))

%.zstd.o: %.o
	$(call say,LD)
	$(FIND_ZSTD) -o $@ $< -l:libzstd.a
	$(OBJCOPY) $(foreach name,malloc calloc free,--redefine-sym $(name)=zstd_memory_$(name)) \
		--wildcard --keep-global-symbol='chunk_*' $@
