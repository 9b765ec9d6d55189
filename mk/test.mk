# Tests and benchmarks (docs/testing.md). `test`, `test-aarch64` and `bench` install what is
# missing, then start a second make that can use it.

UNIT_TESTS := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/unit/*_test.c))
unit_tests = $(filter $(foreach prefix,$(1),$(BUILD)/tests/unit/$(prefix)%),$(UNIT_TESTS))
RING_TESTS := $(call unit_tests,ring)
KILL_TEST := $(call unit_tests,kill)
# These need neither SQLite nor the analyzer, so they are cheap to cross-build.
WRITER_TESTS := $(call unit_tests,ring kill fault codec damage)
SUPPORT := $(BUILD)/obj/libsupport.a
TEST_ENVIRONMENT = PASSTRACE_TEST_BUILD='$(abspath $(BUILD))' PASSTRACE_TEST_SANITIZE='$(SANITIZE)'
KILLS ?= 1000
E2E ?= *

$(SUPPORT): $(call objects,$(wildcard tests/unit/support/*.c))
	@mkdir -p $(@D)
	$(RM) $@
	$(call say,AR)
	$(AR) rcs $@ $^

$(filter-out $(WRITER_TESTS),$(UNIT_TESTS)): $(BUILD)/%: $(BUILD)/obj/%.o $(SUPPORT) \
		$(BUILD)/obj/libanalyzer.a $(STATIC_LIBRARY)
	@mkdir -p $(@D)
	$(call say,LD)
	$(CC) $(ALL_CFLAGS) $(LDFLAGS) -o $@ $^ -lcmocka $(ANALYZER_LIBS)

FOLLOW_READER := $(BUILD)/tests/workloads/follow/reader
benchmarks: $(FOLLOW_READER) $(BUILD)/tests/workloads/follow/service-static
$(FOLLOW_READER): $(BUILD)/%: $(BUILD)/obj/%.o $(BUILD)/obj/libanalyzer.a
	@mkdir -p $(@D)
	$(call say,LD)
	$(CC) $(ALL_CFLAGS) $(LDFLAGS) -o $@ $^ $(ANALYZER_LIBS)

$(WRITER_TESTS): $(BUILD)/%: $(BUILD)/obj/%.o $(SUPPORT) $(call objects,$(call sources,format)) \
		$(STATIC_LIBRARY)
	@mkdir -p $(@D)
	$(call say,LD)
	$(CC) $(ALL_CFLAGS) $(LDFLAGS) $(WRAPPED:%=-Wl,--wrap=%) -o $@ $^ -lcmocka -lzstd

$(call unit_tests,fault): WRAPPED := pwrite sendfile ftruncate mmap posix_fallocate openat flock \
	pthread_create

.PHONY: test-programs test check check-ring check-monotonic test-kills
test-programs: all examples benchmarks $(UNIT_TESTS) $(TEST_PROGRAMS) $(STATIC_PROGRAMS)

test:
	@scripts/need-packages test
	@$(MAKE) --no-print-directory check

check: test-programs
	$(TEST_ENVIRONMENT) $(PYTHON) tests/run.py $(UNIT_TESTS) \
		$(wildcard $(E2E:%=tests/e2e/*/test_%.py))

check-ring: $(RING_TESTS)
	$(TEST_ENVIRONMENT) $(PYTHON) tests/run.py $(RING_TESTS)

# $(call run_each,prefix of the command,programs)
run_each = for program in $(2); do $(1) $$program || exit; done

check-monotonic: $(RING_TESTS) $(KILL_TEST)
	$(call run_each,PASSTRACE_CLOCK=monotonic,$^)

test-kills: $(KILL_TEST) all $(BUILD)/tests/programs/plain/collected
	$< $(KILLS) $(SEED)
	$(TEST_ENVIRONMENT) PASSTRACE_TEST_KILLS=$$(($(KILLS) / 10)) \
		$(PYTHON) tests/run.py tests/e2e/record/test_collector.py -k Kills

.PHONY: test-hosts check-hosts
test-hosts:
	@scripts/need-packages hosts
	@$(MAKE) --no-print-directory check-hosts

check-hosts: all
	$(TEST_ENVIRONMENT) $(PYTHON) tests/run.py \
		$(filter-out %_builds.py,$(wildcard tests/e2e/hosts/real_*.py))

.PHONY: test-builds check-builds
test-builds:
	@scripts/need-packages builds
	@$(MAKE) --no-print-directory check-builds

check-builds: all
	$(TEST_ENVIRONMENT) $(PYTHON) tests/run.py tests/e2e/hosts/real_builds.py

.PHONY: test-aarch64 check-emulated
test-aarch64:
	@scripts/need-packages aarch64
	@$(MAKE) --no-print-directory BUILD=$(BUILD)/aarch64 CC=aarch64-linux-gnu-gcc \
		AR=aarch64-linux-gnu-ar OBJCOPY=aarch64-linux-gnu-objcopy check-emulated

check-emulated: $(WRITER_TESTS)
	$(call run_each,qemu-aarch64,$^)

.PHONY: bench run-bench
bench:
	@scripts/need-packages bench
	@$(MAKE) --no-print-directory run-bench

run-bench: all examples benchmarks
	$(TEST_ENVIRONMENT) $(PYTHON) tests/bench/run.py $(BENCH)

# Of the schema version that is not released yet.
.PHONY: store-samples
store-samples: all $(BUILD)/tests/programs/waiter \
		$(patsubst %.c,$(BUILD)/%,$(wildcard tests/stored/*.c))
	scripts/store-samples $(BUILD) tests/stored/v2
