# `make fuzz` runs each tests/fuzz/NAME_fuzzer.c, from the files in tests/fuzz/NAME_seeds/ if any.
# What a run learns, and any input that fails, stays beside the fuzzer's binary.

FUZZ_SECONDS ?= 60
# What ends a run. CI gives a number of inputs and a seed instead, so that it repeats.
FUZZ_LIMIT ?= -max_total_time=$(FUZZ_SECONDS)
FUZZ ?= $(patsubst tests/fuzz/%_fuzzer.c,%,$(wildcard tests/fuzz/*_fuzzer.c))
FUZZERS := $(FUZZ:%=$(BUILD)/tests/fuzz/%_fuzzer)
FUZZ_RUNS := $(FUZZ:%=run-fuzzer-%)

.PHONY: fuzz $(FUZZ_RUNS)
fuzz:
	@scripts/need-packages fuzz
	@$(MAKE) --no-print-directory BUILD=$(BUILD)/fuzz CC=clang CFLAGS='-O1 -gline-tables-only' \
		SANITIZE=fuzzer-no-link,address,undefined $(FUZZ_RUNS)

# Through the link they find the demangler, as a command does.
$(FUZZERS): $(BUILD)/%: $(BUILD)/obj/%.o $(call objects,tests/unit/support/well_formed.c) \
		$(BUILD)/obj/libanalyzer.a | $(DEMANGLER)
	@mkdir -p $(@D)
	@ln -sfn ../lib $(BUILD)/tests/lib
	$(call say,LD)
	$(CC) $(ALL_CFLAGS) -fsanitize=fuzzer $(LDFLAGS) -o $@ $^ $(ANALYZER_LIBS)

# A database outlives many inputs, so each would look like a leak and cost a search. Leaks are still
# found at the exit.
$(FUZZ_RUNS): run-fuzzer-%: $(BUILD)/tests/fuzz/%_fuzzer
	@mkdir -p $<.corpus
	@$< $(FUZZ_LIMIT) -max_len=8192 -len_control=10 -timeout=20 -detect_leaks=0 \
		-artifact_prefix=$<. $<.corpus $(wildcard tests/fuzz/$*_seeds/) \
		>$<.log 2>&1 || { tail -n 60 $<.log; exit 1; }
	@echo "$*: $$(grep DONE $<.log)"
