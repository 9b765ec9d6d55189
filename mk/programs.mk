# Programs that use libpasstrace: examples, benchmarks and what the tests run.

CURRY := $(BUILD)/examples/curry
EXAMPLES := $(CURRY) $(patsubst %.c,$(BUILD)/%,$(wildcard examples/*.c))
BENCHMARKS := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/workloads/*.c))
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
$(call say,CC,$<)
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
	$(call say,LD)
	$(CC) $(ALL_CFLAGS) $(LDFLAGS) -o $@ $(filter %.o,$^) $(LINK_SHARED)

.PHONY: examples benchmarks demo run-demo
examples: $(EXAMPLES)
benchmarks: $(BENCHMARKS)

# Installs what is missing, then starts a second make that can use it.
demo:
	@scripts/need-packages build
	@$(MAKE) --no-print-directory run-demo

run-demo: all $(CURRY)
	$(BUILD)/bin/passtrace record -o $(BUILD)/demo --replace -- \
		$(CURRY) examples/curry/programs/demo.curry
	$(BUILD)/bin/passtrace report $(BUILD)/demo
	@if [ -t 0 ] && [ -t 1 ]; then $(BUILD)/bin/passtrace tui $(BUILD)/demo; fi
