# Each tool is a target, and clang-tidy runs per file, so that -j helps and a second run is short.

CODE_FOLDERS := analyzer examples format tests tui writer
COMPILED_FILES := $(call files,$(CODE_FOLDERS),*.c) $(call files,$(CODE_FOLDERS),*.cpp)
LINTERS := lint-format lint-tidy lint-layout lint-oldest lint-python lint-shell lint-page

.PHONY: lint format $(LINTERS)
lint: $(LINTERS)

format:
	clang-format -i $(COMPILED_FILES) $(call files,$(CODE_FOLDERS),*.h)

lint-format:
	@clang-format --dry-run --Werror $(COMPILED_FILES) $(call files,$(CODE_FOLDERS),*.h)

# The peers' programs need headers that only `make bench` installs, the stubs need OCaml's, the
# plugin gcc's, and the demangler LLVM's.
WITHOUT_HEADERS := tests/bench/peers/% $(if $(OCAML_VERSION),,writer/bindings/ocaml/%) \
	$(if $(GCC_FITS),,writer/compilers/gcc/%) $(if $(LLVM_LIBRARY),,%/llvm.cpp)
lint-tidy: $(patsubst %,$(BUILD)/obj/%.tidy,$(filter-out $(WITHOUT_HEADERS),$(COMPILED_FILES)))

# clang-tidy does not show the compiler's warnings, so clang itself checks the file first.
LINT_FLAGS = $(ALL_CPPFLAGS) $(if $(filter %.c,$<),$(ALL_CFLAGS),$(ALL_CXXFLAGS))
$(BUILD)/obj/%.tidy: % .clang-tidy
	@mkdir -p $(@D)
	@clang $(LINT_FLAGS) -Werror -fsyntax-only -MMD -MP -MT $@ -MF $@.d $<
	@clang-tidy --quiet $< -- $(LINT_FLAGS) -fno-caret-diagnostics
	@touch $@

lint-layout: $(sort $(WRITER_OBJECTS) $(PRELOAD_OBJECTS) $(ANALYZER_OBJECTS) $(COMMAND_OBJECTS) \
		$(TUI_OBJECTS))
	$(PYTHON) scripts/check_layout.py $^

# What `make test-oldest` would find, or would miss in a query that it does not run.
NEWER_SQL := AS (NOT )?MATERIALIZED|RETURNING|DROP COLUMN|->>|(FULL|RIGHT)( OUTER)? JOIN|DISTINCT FROM
NEWER_FUNCTIONS := ceil|ceiling|floor|ln|log|log2|log10|exp|pow|power|sqrt|mod|sign|format|concat|unixepoch
lint-oldest:
	! grep -rnE --include='*.[ch]' --include='*.sql' \
		'$(NEWER_SQL)|STATIC_LINKING_ONLY' analyzer format tui writer
	! grep -rnE --include='*.sql' '\b($(NEWER_FUNCTIONS))\(' analyzer

lint-python:
	flake8 $(call files,$(CODE_FOLDERS) scripts,*.py)
	mypy --cache-dir $(BUILD)/mypy $(call files,$(CODE_FOLDERS) scripts,*.py)

lint-shell:
	shellcheck .ci/run $(shell grep -rlE '^.!/.*sh$$' scripts) tests/e2e/hosts/*.sh

lint-page:
	tsc --project analyzer/export/html/source
